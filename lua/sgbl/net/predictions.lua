---Predictions averaged over draws that need not be kept.
local architecture = require("sgbl.net.architecture")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local encoding = require("sgbl.net.encoding")
local evaluate = require("sgbl.net.evaluate")
local kind_of = require("sgbl.model.class").kind_of
local moments = require("sgbl.draws.moments")
local score = require("sgbl.net.score")
local standard_normal = require("sgbl.dist").normal(0, 1)
local strict = require("sgbl.base.strict")
local supervised = require("sgbl.coding.supervised")

---The running average of a net's predictions for some rows.
---@class sgbl.Predictions
---@field count integer the draws that were added
---@field package net sgbl.Model
---@field package X sgbl.Array
---@field package y? sgbl.Array shaped like the outputs; for classes, 1 at each row's own
---@field package sums table replaced by each draw, and never written to
local Predictions = { __name = "sgbl.Predictions" }
Predictions.__index = Predictions
strict.guard(Predictions)

local SELF = check.instance_of(Predictions)

---@return string
function Predictions:__tostring()
  return ("sgbl.Predictions: %d rows, averaged over %d draws"):format(self.X.rows, self.count)
end

---What one draw predicts: `mean` and `noise_variance`; with y, `log_likelihood` and `rank` too.
---@param caller string
---@param self sgbl.Predictions
---@param x sgbl.Array
---@return table<string, sgbl.Array>
local function predict(caller, self, x)
  local outputs, y = evaluate.outputs(caller, self.net, x, self.X), self.y
  if kind_of(self.net).architecture.output == "softmax" then
    local log_likelihood = y and outputs:emul(y):sum({ over = "columns" })
    return { mean = outputs:exp(), log_likelihood = log_likelihood }
  end
  local sd = evaluate.noise_sd(self.net, x)
  local draw = { mean = outputs, noise_variance = sd ^ 2 }
  if y then
    local z = (y - outputs):ediv(sd)
    draw.log_likelihood = standard_normal:log_pdf(z):sum({ over = "columns" }) - sd:log():sum()
    draw.rank = standard_normal:log_cdf(z):exp()
  end
  return draw
end

---@param caller string
---@param self sgbl.Predictions
---@param points sgbl.Array
---@param weights number|sgbl.Array for all points, or for each
---@return sgbl.Predictions
local function add(caller, self, points, weights)
  for row = 1, points.rows do
    local weight = type(weights) == "number" and weights or weights[row]
    local sums, draw = {}, predict(caller, self, points[row])
    for name, value in pairs(draw) do
      local old = self.sums[name]
      if name == "log_likelihood" then
        value = value + math.log(weight)
        sums[name] = old and arrays.logaddexp(old, value) or value
      else
        sums[name] = moments.add(caller, name, old, value, weight)
      end
    end
    self.sums, self.count = sums, self.count + 1
  end
  return self
end

---@param caller string
---@param self sgbl.Predictions
---@param sums table
---@return boolean
local function are_own_sums(caller, self, sums)
  local draw = predict(caller, self, arrays.zeros(self.net.dimension))
  for name, value in pairs(draw) do
    local fits = moments.are_of(sums[name], value)
    if name == "log_likelihood" then
      fits = check.is_array(sums[name]) and sums[name].is_vector and #sums[name] == #value
    end
    if not fits then
      return false
    end
  end
  for name in pairs(sums) do
    if not draw[name] then
      return false
    end
  end
  return true
end

---Adds draws to the average, and returns the predictions.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:predictions({ { 2 } }):add(net:init({ seed = 1 })))
---```
---@param at table|sgbl.Array draws, one vector of parameters, or a matrix with one in each row
---@param weight? number of each, such as a decreasing step size (default 1)
---@return sgbl.Predictions self
function Predictions:add(at, weight)
  local caller = "Predictions:add"
  check.argument(caller, "self", self, SELF)
  weight = check.argument(caller, "the weight", weight == nil and 1 or weight, check.positive)
  return add(caller, self, evaluate.points(caller, self.net, at), weight)
end

---@param caller string
---@param self any
---@return table
local function sums_of(caller, self)
  if check.argument(caller, "self", self, SELF).count == 0 then
    check.fail(caller, "no draw has been added yet")
  end
  return self.sums
end

---The averaged class probabilities or means, and how far the draws disagree on them.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:predictions({ { 2 } }):add(net:init({ seed = 1 })):get())
---```
---@return sgbl.Array mean
---@return sgbl.Array sd over the draws; zeros for one
---@return sgbl.Array? predictive_sd of a new y, noise included; only for Gaussian outputs
function Predictions:get()
  local sums = sums_of("Predictions:get", self)
  local variance = sums.mean.squared_deviations / sums.mean.weight
  local results = { sums.mean.mean:copy(), variance:sqrt() }
  results[3] = sums.noise_variance and (variance + sums.noise_variance.mean):sqrt()
  for i = 1, kind_of(self.net).architecture.is_vector and #results or 0 do
    results[i] = results[i]:flatten()
  end
  local classes = supervised.classes(kind_of(self.net).encoding.coding)
  for i = 1, classes and #results or 0 do
    results[i]:set_labels({ names = classes })
  end
  return results[1], results[2], results[3]
end

---Accuracy, log loss and calibration of the average, against the y that was given.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:predictions({ { 2 } }, { 1 }):add(net:init({ seed = 1 })):score())
---```
---@return sgbl.NetScore
function Predictions:score()
  local caller = "Predictions:score"
  local sums = sums_of(caller, self)
  if not self.y then
    check.fail(caller, "these predictions were made without y")
  end
  local losses = math.log(sums.mean.weight) - sums.log_likelihood
  if sums.rank then
    return score.gaussian(losses, sums.mean.mean, sums.rank.mean, self.y)
  end
  return score.softmax(losses, sums.mean.mean, self.y)
end

---The running sums, for a checkpoint.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:predictions({ { 2 } }):state().count)
---```
---@return table
function Predictions:state()
  check.argument("Predictions:state", "self", self, SELF)
  return { count = self.count, sums = self.sums }
end

---Goes back to a state of predictions for the same net and rows.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---local predictions = net:predictions({ { 2 } })
---predictions:restore(predictions:state())
---```
---@param state table
---@return sgbl.Predictions self
function Predictions:restore(state)
  local caller = "Predictions:restore"
  check.argument(caller, "self", self, SELF)
  check.argument(caller, "state", state, check.table)
  local count = check.argument(caller, "the state's count", state.count, check.size)
  local sums = check.argument(caller, "the state's sums", state.sums, check.table)
  if count > 0 and not are_own_sums(caller, self, sums) then
    check.fail(caller, "the state is of other predictions")
  end
  self.count, self.sums = count, count > 0 and sums or {}
  return self
end

---@param caller string
---@param plan sgbl.NetArchitecture
---@param y sgbl.Array
---@param rows integer
---@return sgbl.Array
local function targets_of(caller, plan, y, rows)
  local width = plan.output == "softmax" and 1 or plan.outputs
  if y.rows ~= rows or y.cols ~= width or rows == 0 then
    check.fail(caller, "expected y with %d rows of %d, got %s", rows, width, check.describe(y))
  elseif plan.output == "softmax" then
    architecture.check_classes(caller, y, plan.outputs)
    local labels = y:to("double"):flatten()
    return arrays
      .sparse(rows, plan.outputs, arrays.range(rows), labels, arrays.ones(rows))
      :to("double")
  end
  y = y:to("double"):reshape(rows, width):copy()
  local row = y:isfinite():all({ over = "columns" }):eq(0):find():totable()[1]
  if row then
    check.fail(caller, "row %d of y is not finite", row)
  end
  return y
end

local predictions = {}

---@param caller string
---@param net sgbl.Model
---@param X any
---@param y any may be nil
---@param at any points to start with; may be nil
---@param weights? sgbl.Array of those points
---@return sgbl.Predictions
function predictions.new(caller, net, X, y, at, weights)
  local plan, coded = kind_of(net).architecture, kind_of(net).encoding
  X = encoding.inputs(caller, coded, X)
  y = y ~= nil and targets_of(caller, plan, encoding.targets(caller, coded, y), X.rows) or nil
  local new = setmetatable({ net = net, X = X, y = y, count = 0, sums = {} }, Predictions)
  return at and add(caller, new, at, weights or 1) or new
end

return predictions

---What training or sampling a net leaves: enough to predict, without the data.
local architecture = require("sgbl.net.architecture")
local array_argument = require("sgbl.array.argument")
local check = require("sgbl.check")
local class = require("sgbl.net.class")
local deep_copy = require("sgbl.base.deep_copy")
local encoding = require("sgbl.net.encoding")
local evaluate = require("sgbl.net.evaluate")
local join = require("sgbl.base.join")
local kind_of = require("sgbl.model.class").kind_of
local predictions = require("sgbl.net.predictions")
local provenance = require("sgbl.model.provenance")
local strict = require("sgbl.base.strict")

---A net's layers with one or more vectors of parameters. `sgbl.save` stores those and, as it does
---for draws, the run's `method`, `seed` and `warnings`.
---@class sgbl.FittedNet
---@field positions sgbl.Array one vector of parameters in each row: an optimizer's last, or draws
---@field weights sgbl.Array of the positions: equal, unless the step size decayed
---@field net sgbl.Net the same layers and prior with no rows; it can `unpack` a position
---@field coding sgbl.Coding of the X that it was fitted to, with a `target` if y was text
---@field reading? table how the file of X was read, for the option `like` of `sgbl.load`
---@field predictions? sgbl.Predictions for the option `test`, averaged over every draw
---@field losses? sgbl.Array an optimizer's mean log loss on its batches, for each epoch
---@field method? string the optimizer or the sampler
---@field iterations? integer steps taken in all
---@field seconds? number
---@field stopped? boolean whether `on_step` ended the run
---@field seed? sgbl.Seed
---@field warnings string[]
local FittedNet = { __name = "sgbl.FittedNet", __kind = "net" }
FittedNet.__index = FittedNet
strict.guard(FittedNet)

local SELF = check.instance_of(FittedNet)

---@return string
function FittedNet:__tostring()
  local count = self.positions.rows
  local text = ("sgbl.FittedNet (%s): %d position%s of %d parameters"):format(
    architecture.describe(kind_of(self.net).architecture),
    count,
    count == 1 and "" or "s",
    self.net.dimension
  )
  return text
    .. (self.seconds and (", %d steps in %.1f s"):format(self.iterations, self.seconds) or "")
    .. (count > 1 and "; uncorrected: the step size biases these draws" or "")
end

---@param caller string
---@param net sgbl.Net
---@param positions any
---@param weights any
---@return sgbl.Array positions
---@return sgbl.Array weights
local function check_positions(caller, net, positions, weights)
  positions = evaluate.points(caller, net, positions)
  weights = array_argument(caller, "the weights", weights)
  local fits = weights.is_vector and #weights == positions.rows
  if not (fits and weights:isfinite():all() and weights:min() > 0) then
    check.fail(caller, "expected a positive weight for each of %d positions", positions.rows)
  end
  return positions, weights
end

---@param caller string
---@param self any
---@param X any
---@param y any
---@return sgbl.Predictions
local function average(caller, self, X, y)
  check.argument(caller, "self", self, SELF)
  return predictions.new(
    caller,
    self.net,
    X,
    y,
    check_positions(caller, self.net, self.positions, self.weights)
  )
end

---Class probabilities, one row for each row of X, or the means of Gaussian outputs. They are
---averaged over the positions.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:sample({ iterations = 10, seed = 1 }):predict({ { 2 }, { 0 } }))
---```
---@param X sgbl.Array
---@return sgbl.Array mean
---@return sgbl.Array sd over the positions; zeros for one
---@return sgbl.Array? predictive_sd of a new y, noise included; only for Gaussian outputs
function FittedNet:predict(X)
  return average("FittedNet:predict", self, X):get()
end

---Accuracy, log loss and calibration of the positions' averaged predictions.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:fit({ iterations = 10, seed = 1 }):score({ { 2 }, { -2 } }, { 1, 2 }))
---```
---@param X sgbl.Array
---@param y sgbl.Array
---@return sgbl.NetScore
function FittedNet:score(X, y)
  check.argument("FittedNet:score", "y", y, check.array)
  return average("FittedNet:score", self, X, y):score()
end

---A copy of what `sgbl.save` stores.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:fit({ iterations = 10, seed = 1 }):state().positions)
---```
---@return table
function FittedNet:state()
  local caller = "FittedNet:state"
  check.argument(caller, "self", self, SELF)
  local positions, weights = check_positions(caller, self.net, self.positions, self.weights)
  return join(encoding.state(kind_of(self.net).encoding), {
    architecture = architecture.restore(caller, kind_of(self.net).architecture),
    positions = positions:copy():set_labels({}),
    weights = weights:copy(),
    method = self.method,
    seed = deep_copy(self.seed),
    warnings = deep_copy(self.warnings),
  })
end

local fitted = {}

local RUN_RULES = {
  method = { check.string },
  seed = { check.seed },
  warnings = { check.strings },
}

---@param caller string
---@param stored table the net's layers and its encoding
---@param fields table with `positions` and `weights`
---@return sgbl.FittedNet
function fitted.new(caller, stored, fields)
  fields.net, fields.warnings = class.from_state(caller, stored), fields.warnings or {}
  fields.coding, fields.reading = fields.net.coding, fields.net.reading
  fields.positions, fields.weights =
    check_positions(caller, fields.net, fields.positions, fields.weights)
  provenance.mark(fields.positions, kind_of(fields.net).fitted_on)
  return setmetatable(fields, FittedNet)
end

---@param caller string
---@param state table
---@return sgbl.FittedNet
function fitted.from_state(caller, state)
  local run = { method = state.method, seed = state.seed, warnings = state.warnings }
  local fields = check.options(caller, run, RUN_RULES)
  fields.positions, fields.weights = state.positions, state.weights
  return fitted.new(caller, state, fields)
end

fitted.rule = SELF

return fitted

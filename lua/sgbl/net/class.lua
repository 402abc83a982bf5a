---The methods that a neural net has beside those of every model.
local architecture = require("sgbl.net.architecture")
local array_argument = require("sgbl.array.argument")
local check = require("sgbl.check")
local checksum = require("sgbl.native.checksum")
local evaluate = require("sgbl.net.evaluate")
local join = require("sgbl.base.join")
local kind_of = require("sgbl.model.class").kind_of
local models = require("sgbl.model.class")
local native = require("sgbl.native.net")
local predictions = require("sgbl.net.predictions")
local sharded = require("sgbl.model.sharded")

---A neural net with its data and its prior.
---@class sgbl.Net: sgbl.Model
local Net = {}

local SELF = check.rule("a neural net", function(value)
  return models.rule.accepts(value) and kind_of(value).architecture ~= nil
end)

---Class probabilities, one row for each row of X, or the means of Gaussian outputs. They are
---averaged over the draws.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:predict(net:init({ seed = 1 }), { { 2 }, { 0 } }))
---```
---@param at table|sgbl.Array draws, one vector of parameters, or a matrix with one in each row
---@param X sgbl.Array
---@return sgbl.Array mean
---@return sgbl.Array sd over the draws; zeros for one
---@return sgbl.Array? predictive_sd of a new y, noise included; only for Gaussian outputs
function Net:predict(at, X)
  local caller = "Net:predict"
  check.argument(caller, "self", self, SELF)
  return predictions.new(caller, self, X, nil, evaluate.points(caller, self, at)):get()
end

---Accuracy, log loss and calibration of the predictions averaged over the draws.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---print(net:score(net:init({ seed = 1 }), { { 2 }, { 0 } }, { 1, 2 }))
---```
---@param at table|sgbl.Array draws, one vector of parameters, or a matrix with one in each row
---@param X sgbl.Array
---@param y sgbl.Array
---@return sgbl.NetScore
function Net:score(at, X, y)
  local caller = "Net:score"
  check.argument(caller, "self", self, SELF)
  check.argument(caller, "y", y, check.array)
  return predictions.new(caller, self, X, y, evaluate.points(caller, self, at)):score()
end

---An empty average of predictions, for a sampling loop of one's own to add its draws to.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---local sgld = sgbl.mcmc.sgld(net, { step_size = 0.01, seed = 1 })
---local predictions = net:predictions({ { 2 }, { -2 } }, { 1, 2 })
---predictions:add(sgld:run(10).position):add(sgld:run(10).position)
---print(predictions:score())
---```
---@param X sgbl.Array
---@param y? sgbl.Array needed for a score
---@return sgbl.Predictions
function Net:predictions(X, y)
  check.argument("Net:predictions", "self", self, SELF)
  return predictions.new("Net:predictions", self, X, y)
end

---Trains the net by an optimizer, toward the mode of its posterior.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---local fitted = net:fit({ optimizer = "adam", iterations = 20, seed = 1 })
---print(fitted:predict({ { 2 } }))
---```
---@param options? sgbl.NetFitOptions
---@return sgbl.FittedNet
function Net:fit(options)
  check.argument("Net:fit", "self", self, SELF)
  return require("sgbl.net.fit")(self, options)
end

---Samples the net's posterior by one stochastic-gradient chain. It keeps a few evenly spaced draws,
---and averages the predictions for `test` over all of them.
---```lua
---local net = sgbl.models.mlp({ X = { { 1 }, { -1 } }, y = { 1, 2 }, hidden = { 3 } })
---local fitted = net:sample({ iterations = 20, test = { X = { { 2 } }, y = { 1 } }, seed = 1 })
---print(fitted.predictions:score(), fitted:predict({ { 0 } }))
---```
---@param options? sgbl.NetSampleOptions
---@return sgbl.FittedNet
function Net:sample(options)
  check.argument("Net:sample", "self", self, SELF)
  return require("sgbl.net.sample")(self, options)
end

---@param net sgbl.Model
---@param seed sgbl.Seed
---@return sgbl.Array
local function start(net, seed)
  return native.start(kind_of(net).base or net, seed)
end

local class = {}

---@param caller string
---@param plan sgbl.NetArchitecture
---@param X? sgbl.Array without it the net has no rows, and serves to predict
---@param y? sgbl.Array
---@return sgbl.Net
function class.new(caller, plan, X, y)
  local handle, problem = native.new(plan, X, y)
  if not handle then
    check.fail(caller, "%s", problem)
  end
  return models.wrap(handle, {
    label = "net " .. architecture.describe(plan),
    methods = Net,
    methods_take_derived = true,
    start = start,
    architecture = plan,
    data_checksum = X and ("%08x %08x"):format(checksum(X), checksum(y)),
  }) --[[@as sgbl.Net]]
end

---@param caller string
---@param options table checked; without `shape`, rows are no images
---@return sgbl.Net
local function from_options(caller, options)
  if options.data and options.output == "softmax" and not options.classes then
    check.fail(caller, 'option "data" needs "classes", since a shard may lack some')
  end
  return sharded.from_columns(caller, options, function(X, y)
    X, y = array_argument(caller, "X", X), array_argument(caller, "y", y)
    if X.rows == 0 or X.cols == 0 then
      check.fail(caller, "X is empty: it is %s", check.describe(X))
    end
    return class.new(caller, architecture.new(caller, options, X, y), X, y)
  end)
end

---@param given any
---@return sgbl.Net
function class.mlp(given)
  local caller = "sgbl.models.mlp"
  local own_rules = { hidden = { architecture.list, default = { 100 } } }
  local options = check.options(caller, given, join(architecture.rules, own_rules))
  options.layers = architecture.dense_layers(caller, options.hidden)
  return from_options(caller, options)
end

---@param given any
---@return sgbl.Net
function class.convnet(given)
  local caller = "sgbl.models.convnet"
  local own_rules =
    { shape = { check.table, required = true }, layers = { architecture.list, required = true } }
  return from_options(caller, check.options(caller, given, join(architecture.rules, own_rules)))
end

return class

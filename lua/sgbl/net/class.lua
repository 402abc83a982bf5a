---The methods that a neural net has beside those of every model.
local architecture = require("sgbl.net.architecture")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local checksum = require("sgbl.native.checksum")
local encoding = require("sgbl.net.encoding")
local evaluate = require("sgbl.net.evaluate")
local join = require("sgbl.base.join")
local kind_of = require("sgbl.model.class").kind_of
local models = require("sgbl.model.class")
local native = require("sgbl.native.net")
local predictions = require("sgbl.net.predictions")
local sharded = require("sgbl.model.sharded")
local supervised = require("sgbl.coding.supervised")

---A neural net with its data and its prior.
---@class sgbl.Net: sgbl.Model
---@field coding sgbl.Coding of X, with a `target` if y is text
---@field reading? table how the file of X was read, for the option `like` of `sgbl.load`
local Net = {}

local class = {}

local SELF = check.rule("a neural net", function(value)
  return models.rule.accepts(value) and kind_of(value).architecture ~= nil
end)

---Draws know the net that they came from, which counts even if this one has other rows.
---@param caller string
---@param net any
---@param at any
---@return sgbl.Net
local function net_for(caller, net, at)
  local coded = kind_of(check.argument(caller, "self", net, SELF)).encoding
  local is_recoded = coded.inputs or next(coded.coding.levels)
  local remedy = is_recoded and "make the net of X:codes(), with standardize = false" or nil
  local stored = supervised.known_to(caller, at, remedy)
  local is_other = stored.architecture and stored ~= kind_of(net).fitted_on
  return is_other and class.from_state(caller, stored) or net
end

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
  local net = net_for(caller, self, at)
  return predictions.new(caller, net, X, nil, evaluate.points(caller, net, at)):get()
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
  local net = net_for(caller, self, at)
  check.argument(caller, "y", y, check.array)
  return predictions.new(caller, net, X, y, evaluate.points(caller, net, at)):score()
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

---@param caller string
---@param plan sgbl.NetArchitecture
---@param coded sgbl.NetEncoding
---@param rows? sgbl.Supervised without them the net serves to predict
---@return sgbl.Net
local function new(caller, plan, coded, rows)
  local noise_sd = plan.noise_sd and coded.targets and plan.noise_sd / coded.targets.scale[1]
  local X, y = encoding.scaled(coded, rows)
  local handle = call_as(caller, native.new, join(plan, { noise_sd = noise_sd }), X, y)
  local net = models.wrap(handle, {
    label = "net " .. architecture.describe(plan),
    methods = Net,
    methods_take_derived = true,
    start = start,
    architecture = plan,
    encoding = coded,
    fitted_on = join(
      supervised.fitted_on(coded.coding),
      encoding.state(coded),
      { architecture = plan }
    ),
    data_checksum = rows and ("%08x %08x"):format(checksum(rows.X), checksum(rows.y)),
  }) --[[@as sgbl.Net]]
  net.coding, net.reading = coded.coding, coded.coding.reading
  return net
end

---The net without its rows.
---@param caller string
---@param state table with the fields of a stored net that tell its layers and its encoding
---@return sgbl.Net
function class.from_state(caller, state)
  local plan = architecture.restore(caller, state.architecture)
  return new(caller, plan, encoding.restore(caller, state, plan))
end

---@param caller string
---@param options table checked
---@param rows sgbl.Supervised
---@param scales? table<string, sgbl.ColumnMoments>
---@return sgbl.Net
local function build(caller, options, rows, scales)
  local classes = supervised.count_classes(caller, rows.coding, options.classes)
  if options.data and options.output == "softmax" and not classes then
    check.fail(caller, 'option "data" needs "classes", since a shard may lack some')
  end
  local plan = architecture.new(caller, join(options, { classes = classes }), rows.X, rows.y)
  plan.names = rows.coding.names
  local net = new(caller, plan, encoding.new(rows, plan, scales), rows)
  -- A shard's rows are not kept, since that would double their memory.
  require("sgbl.net.outcomes")(net, not options.data and rows or nil)
  kind_of(net).has_default_prior = scales ~= nil and not options.prior_sd
  return net
end

---@param caller string
---@param options table checked; without `shape`, rows are no images
---@return sgbl.Net
local function from_options(caller, options)
  local is_scaled = options.standardize or options.standardize == nil and not options.prior_sd
  return sharded.from_columns(caller, options, {
    read = function(data)
      return encoding.read(caller, options, data)
    end,
    measure = is_scaled and function(rows)
      return encoding.measure(options, rows)
    end or nil,
    build = function(rows, scales)
      return build(caller, options, rows, scales)
    end,
  })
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

---What the built-in regression models share: their options, and their predictions.
local arrays = require("sgbl.array")
local bare = require("sgbl.array.levels").bare
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local codings = require("sgbl.coding.class")
local default_prior = require("sgbl.models.default_prior")
local indicators = require("sgbl.coding.indicators")
local join = require("sgbl.base.join")
local match = require("sgbl.coding.match")
local native = require("sgbl.native.glm")
local points_of_draws = require("sgbl.draws.points")
local seeds = require("sgbl.seeds")
local sharded = require("sgbl.model.sharded")
local supervised = require("sgbl.coding.supervised")

---A built-in regression model, which can also predict.
---@class sgbl.Regression: sgbl.Model
---@field coding sgbl.Coding of X, with a `target` if y is text
---@field predictors? string[] what each row of `beta` stands for, such as "age" or "town=Lund"
---@field reading? table how the file of X was read, for the option `like` of `sgbl.load`
local Regression = {}

---@param caller string
---@param model sgbl.Model
---@param at any
---@return sgbl.Array
local function points_of(caller, model, at)
  if type(at) == "table" and type(at.matrix) == "function" then
    return points_of_draws(caller, model, at)
  end
  return check.argument(caller, "the draws or parameter vector", at, check.array)
end

---@param values table
---@return table
local function unconstrain(values)
  local log_sigma = values.sigma and math.log(values.sigma)
  return { beta = values.beta, intercept = values.intercept, sigma = log_sigma }
end

---The intercept stands for each first level. Without one, the first column of text has all of its.
---@param options table
---@return sgbl.Baseline
local function baseline_of(options)
  return options.intercept and "all" or "later"
end

---@param caller string
---@param coding sgbl.Coding
---@param X sgbl.Array in the coding's order and codes
---@param options table
---@return sgbl.Array
local function design_of(caller, coding, X, options)
  return bare(indicators.of(caller, coding, X, baseline_of(options)))
end

local IS_REGRESSION = check.rule("a built-in regression", function(value)
  return class.rule.accepts(value) and class.kind_of(value).regression ~= nil
end)

---Draws know the columns that they were fitted to, which count even if the model has other rows.
---@param caller string
---@param model any
---@param at any
---@param X any
---@return sgbl.Model model whose parameters are those of `at`
---@return sgbl.Array design
---@return sgbl.Coding
local function prepare(caller, model, at, X)
  local own = class.kind_of(check.argument(caller, "self", model, IS_REGRESSION)).regression
  local remedy = next(own.coding.levels) and "make the model of X:codes()"
  local stored = supervised.known_to(caller, at, remedy).coding
  local coding = stored and codings.from_state(caller, stored) or own.coding
  local rows = match.rows(caller, coding, match.to_array(caller, "X", X))
  supervised.refuse_gaps(caller, rows)
  local design = design_of(caller, coding, rows, own.options)
  if stored and (next(coding.levels) or coding.target) then
    local classes = supervised.classes(coding)
    local options = join(own.options, { classes = classes and #classes or model.blocks[1].cols })
    local handle = native[own.name](arrays.zeros(1, design.cols), { own.least_y }, options)
    model = class.wrap(handle, { label = own.name, unconstrain = unconstrain })
  end
  return model, design, coding
end

---The expected response at each row of X, averaged over the draws, and its posterior standard
---deviation. It is the probability of a 1 for logistic regression, and a matrix with the
---probability of each class for softmax. The classes of a text y name the columns.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:predict({ 0.5 }, { { 2 }, { 0 } }))
---```
---@param at table|sgbl.Array draws, one unconstrained vector, or a matrix with one in each row
---@param X sgbl.Array rows to predict, which are matched as by `Coding:match`
---@return sgbl.Array mean
---@return sgbl.Array sd zeros for a single parameter vector
function Regression:predict(at, X)
  local model, design, coding = prepare("Regression:predict", self, at, X)
  local mean, sd = native.predict(model, points_of("Regression:predict", model, at), design)
  local classes = supervised.classes(coding)
  local labels = { names = classes and (mean.is_vector and { classes[2] } or classes) }
  return mean:set_labels(labels), sd:set_labels(labels)
end

---Posterior predictive draws of y: one row for each draw, one column for each row of X. A single
---parameter vector gives a vector. For a text y, they are 0 and 1, or the codes of softmax classes.
---```lua
---local model = sgbl.models.poisson_regression({ X = { { 1 }, { -1 } }, y = { 3, 0 } })
---print(model:simulate({ 0.5 }, { { 2 }, { 0 } }, { seed = 1 }))
---```
---@param at table|sgbl.Array draws, one unconstrained vector, or a matrix with one in each row
---@param X sgbl.Array
---@param options? { seed?: sgbl.Seed }
---@return sgbl.Array
function Regression:simulate(at, X, options)
  local caller = "Regression:simulate"
  local seed = check.options(caller, options, { seed = { check.seed } }).seed
  local model, design = prepare(caller, self, at, X)
  return native.simulate(model, points_of(caller, model, at), design, seeds.resolve(caller, seed))
end

---For spike and slab: the posterior probability that each value of `beta` is not 0, which is the
---share of such draws, and its Monte Carlo standard error. Where all draws agree that is 1 / draws.
---```lua
---local model = sgbl.models.spike_and_slab({ X = { { 1, 0 }, { 2, 1 } }, y = { 1, 2 } })
---local gibbs = sgbl.mcmc.gibbs(model, { warmup = 10, draws = 50, seed = 1 })
---print(model:inclusion(gibbs:run(60):draws()))
---```
---@param draws sgbl.Draws
---@return sgbl.Array probabilities
---@return sgbl.Array stderr
function Regression:inclusion(draws)
  return require("sgbl.models.inclusion")("Regression:inclusion", self, draws)
end

---The first of two texts becomes 0, and the second 1.
---@param caller string
---@param rows sgbl.Supervised changed in place
local function make_binary(caller, rows)
  local target, classes = assert(rows.coding.target), assert(supervised.classes(rows.coding))
  local codes = #classes == 2 and { 1, 2 } or rows.y:take(rows.y:isfinite()):unique():totable()
  if #codes ~= 2 then
    local problem = "y must have 2 different texts, but has %d; softmax_regression takes more"
    check.fail(caller, problem, #codes)
  end
  target.levels[target.names[1]] = { classes[codes[1]], classes[codes[2]] }
  rows.y = (rows.y - codes[1]) / (codes[2] - codes[1])
end

---@param caller string
---@param name string
---@param options table
---@param data { X: any, y: any }
---@return sgbl.Supervised rows whose X is all numbers
local function read(caller, name, options, data)
  local is_logistic = name == "logistic_regression"
  local rows = supervised.read(caller, data.X, data.y, is_logistic or name == "softmax_regression")
  if is_logistic and rows.coding.target then
    make_binary(caller, rows)
  end
  rows.numeric = indicators.numeric(rows.coding, baseline_of(options), rows.X.cols)
  rows.X = design_of(caller, rows.coding, rows.X, options)
  return rows
end

---@param caller string
---@param name string
---@param given table the options, without the data
---@param rows sgbl.Supervised
---@param scales? table<string, sgbl.ColumnMoments>
---@return sgbl.Regression
local function build(caller, name, given, rows, scales)
  local coding, options = rows.coding, join(given)
  options.classes = supervised.count_classes(caller, coding, options.classes)
  local layout = coding.names and indicators.layout(coding, baseline_of(options))
  local prior, units = default_prior.choose(name, options, rows, scales)
  prior = join(options, prior)
  local handle = native[name](rows.X, rows.y, prior)
  local model = class.wrap(handle, {
    label = name:gsub("_", " "),
    methods = Regression,
    unconstrain = unconstrain,
    regression = { name = name, options = options, coding = coding, least_y = rows.y:min() },
    fitted_on = supervised.fitted_on(coding),
  }) --[[@as sgbl.Regression]]
  class.kind_of(model).frame = units and require("sgbl.models.frame")(model, units)
  class.kind_of(model).tail_bound = default_prior.tail_bound(model, prior)
  model.coding, model.reading = codings.from_state(caller, coding:state()), coding.reading
  model.predictors = layout and layout.names
  return model
end

---@param name string such as "linear_regression"
---@param options any
---@param own_rules table<string, sgbl.OptionRule> options that only this model has
---@return sgbl.Regression
return function(name, options, own_rules)
  local rules = {
    X = { check.array },
    y = { check.array },
    data = { check.callback },
    prior_sd = { check.positive },
    intercept = { check.boolean, default = false },
    intercept_sd = { check.positive },
  }
  local caller = "sgbl.models." .. name
  options = check.options(caller, options, join(rules, own_rules))
  local settings = join(options)
  settings.X, settings.y, settings.data = nil, nil, nil
  return sharded.from_columns(caller, options, {
    read = function(data)
      return read(caller, name, settings, data)
    end,
    measure = default_prior.is_needed(name, settings) and function(rows)
      return default_prior.measure(name, settings, rows)
    end or nil,
    build = function(rows, scales)
      return build(caller, name, settings, rows, scales)
    end,
  }) --[[@as sgbl.Regression]]
end

---What the built-in regression models share: their options, and their predictions.
local array_argument = require("sgbl.array.argument")
local check = require("sgbl.check")
local check_names = require("sgbl.array.check_names")
local class = require("sgbl.model.class")
local join = require("sgbl.base.join")
local native = require("sgbl.native.glm")
local seeds = require("sgbl.seeds")
local sharded = require("sgbl.model.sharded")

---A built-in regression model, which can also predict.
---@class sgbl.Regression: sgbl.Model
local Regression = {}

---@param caller string
---@param at any
---@return sgbl.Array
local function points_of(caller, at)
  if type(at) == "table" and type(at.matrix) == "function" then
    return at:matrix({ unconstrained = true })
  end
  return check.argument(caller, "the draws or parameter vector", at, check.array)
end

---@param caller string
---@param model any
---@param X any
---@return any X in which a vector is one row, unless the model has one predictor
local function predictors_for(caller, model, X)
  local kind = class.rule.accepts(model) and class.kind_of(model) or {}
  local rows = array_argument(caller, "X", X)
  if rows.is_vector and #rows == kind.predictors then
    return rows:t()
  end
  check_names(caller, kind.column_names, X)
  return rows
end

---The expected response at each row of X, averaged over the draws, and its posterior standard
---deviation. It is the probability of a 1 for logistic regression, and a matrix with the
---probability of each class for softmax.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:predict({ 0.5 }, { { 2 }, { 0 } }))
---```
---@param at table|sgbl.Array draws, one unconstrained vector, or a matrix with one in each row
---@param X sgbl.Array rows to predict, with the model's columns; or one row as a vector
---@return sgbl.Array mean
---@return sgbl.Array sd zeros for a single parameter vector
function Regression:predict(at, X)
  X = predictors_for("Regression:predict", self, X)
  return native.predict(self, points_of("Regression:predict", at), X)
end

---Posterior predictive draws of y: one row for each draw, one column for each row of X. A single
---parameter vector gives a vector.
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
  X = predictors_for(caller, self, X)
  return native.simulate(self, points_of(caller, at), X, seeds.resolve(caller, seed))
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

---@param values table
---@return table
local function unconstrain(values)
  local log_sigma = values.sigma and math.log(values.sigma)
  return { beta = values.beta, intercept = values.intercept, sigma = log_sigma }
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
    prior_sd = { check.positive, default = 1 },
    intercept = { check.boolean, default = false },
    intercept_sd = { check.positive, default = 10 },
  }
  rules = join(rules, own_rules)
  local caller = "sgbl.models." .. name
  options = check.options(caller, options, rules)
  return sharded.from_columns(caller, options, function(X, y)
    local kind = { label = name:gsub("_", " "), methods = Regression, unconstrain = unconstrain }
    kind.column_names = check.is_array(X) and X.names or nil
    local handle = native[name](X, y, options)
    kind.predictors = array_argument(caller, "X", X).cols
    return class.wrap(handle, kind)
  end) --[[@as sgbl.Regression]]
end

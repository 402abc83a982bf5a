---Exponential families, whose members are values that can be multiplied and divided: the
---approximations of variational Bayes and expectation propagation. Models use `sgbl.dist`.
local check = require("sgbl.check")
local fitting = require("sgbl.family.fitting")
local store = require("sgbl.family.store")

require("sgbl.family.member")

local family = {}

---@param name string
---@param options any
---@return sgbl.Member
local function build(name, options)
  return store.build("sgbl.family." .. name, require("sgbl.family." .. name), options)
end

---A table that can be called, and can hold `fit`.
---@param call fun(options: any): sgbl.Member
---@return any
local function constructor(call)
  return setmetatable({}, {
    __call = function(_, options)
      return call(options)
    end,
    __tostring = function()
      return "a family: call it with parameters, or call its fit with draws"
    end,
  })
end

---@class sgbl.FamilyFitOptions
---@field row_weights? sgbl.Values one for each draw (default equal, or those of an sgbl.Draws)

---@class sgbl.NormalOptions
---@field mean? sgbl.Operand with one of `covariance`, `variance` and `second_moment`
---@field covariance? sgbl.Operand a positive definite matrix
---@field variance? sgbl.Operand a vector or a number, for a diagonal member
---@field second_moment? sgbl.Operand the mean of x x', or a vector of the means of x^2
---@field precision? sgbl.Operand a symmetric matrix, or its diagonal as a vector; with `shift`
---@field shift? sgbl.Operand the precision times the mean

---A normal member, full or diagonal, with density exp(shift . x - x' precision x / 2 - A).
---```lua
---local g = sgbl.family.normal({ mean = { 0, 1 }, covariance = { { 2, 1 }, { 1, 3 } } })
---local site = sgbl.family.normal({ precision = { 0.1, 0.2 }, shift = { 0, 1 } })
---print(g / site)
---```
---@param options sgbl.NormalOptions
---@return sgbl.Member
family.normal = constructor(function(options)
  return build("normal", options)
end)

---@class sgbl.NormalFitOptions: sgbl.FamilyFitOptions
---@field covariance? "full"|"diagonal" "diagonal" fits variances only (default "full")
---@field unbiased_precision? boolean scales the precision of T independent draws of d values by
---(T - d - 2) / (T - 1), with d = 1 if diagonal (default false)

---The normal member with the mean and the sample covariance (divisor T - 1) of T draws. Those of an
---sgbl.Draws are taken on the unconstrained scale.
---```lua
---print(sgbl.family.normal.fit(sgbl.rng(1):normal(100, 2), { unbiased_precision = true }))
---```
---@param draws sgbl.Draws|sgbl.Values one in each row, or a vector of single values
---@param options? sgbl.NormalFitOptions
---@return sgbl.Member
function family.normal.fit(draws, options)
  return fitting(require("sgbl.family.normal"), draws, options, {
    covariance = { check.one_of("full", "diagonal"), default = "full" },
    unbiased_precision = { check.boolean, default = false },
  })
end

---@class sgbl.DirichletOptions
---@field concentration? sgbl.Values positive
---@field exponent? sgbl.Values the natural parameter, concentration - 1
---@field mean_log? sgbl.Values the mean parameter, the mean of log x

---A Dirichlet member, from one of its three forms. The rows of a matrix are independent.
---```lua
---print(sgbl.family.dirichlet({ concentration = { 1, 2, 3 } }):mean_parameters().mean_log)
---```
---@param options sgbl.DirichletOptions
---@return sgbl.Member
family.dirichlet = constructor(function(options)
  return build("dirichlet", options)
end)

---The Dirichlet member of greatest likelihood.
---```lua
---print(sgbl.family.dirichlet.fit(sgbl.rng(1):dirichlet({ 1, 2, 3 }, 100)))
---```
---@param draws sgbl.Draws|sgbl.Values rows of positive values that sum to 1
---@param options? sgbl.FamilyFitOptions
---@return sgbl.Member
function family.dirichlet.fit(draws, options)
  return fitting(require("sgbl.family.dirichlet"), draws, options)
end

---@class sgbl.GammaOptions
---@field shape? sgbl.Operand positive; with `rate`
---@field rate? sgbl.Operand the natural parameter of -x
---@field exponent? sgbl.Operand the natural parameter of log x, shape - 1; with `rate`
---@field mean? sgbl.Operand with `mean_log`
---@field mean_log? sgbl.Operand the mean of log x

---A gamma member, with density proportional to x ^ (shape - 1) exp(-rate x).
---```lua
---print(sgbl.family.gamma({ shape = 3, rate = 2 }):entropy())
---```
---@param options sgbl.GammaOptions
---@return sgbl.Member
family.gamma = constructor(function(options)
  return build("gamma", options)
end)

---The gamma member of greatest likelihood.
---```lua
---print(sgbl.family.gamma.fit(sgbl.rng(1):gamma(3, 2, 100)))
---```
---@param draws sgbl.Draws|sgbl.Values a vector, or a matrix with a column for each variable
---@param options? sgbl.FamilyFitOptions
---@return sgbl.Member
function family.gamma.fit(draws, options)
  return fitting(require("sgbl.family.gamma"), draws, options)
end

---@class sgbl.BetaOptions
---@field a? sgbl.Operand positive; with `b`
---@field b? sgbl.Operand positive
---@field exponent? sgbl.Operand the natural parameter of log x, a - 1; with `complement_exponent`
---@field complement_exponent? sgbl.Operand that of log(1 - x), b - 1
---@field mean_log? sgbl.Operand the mean of log x; with `mean_log_complement`
---@field mean_log_complement? sgbl.Operand the mean of log(1 - x)

---A beta member, with density proportional to x ^ (a - 1) (1 - x) ^ (b - 1).
---```lua
---print(sgbl.family.beta({ a = 3, b = 2 }):variance())
---```
---@param options sgbl.BetaOptions
---@return sgbl.Member
family.beta = constructor(function(options)
  return build("beta", options)
end)

---The beta member of greatest likelihood.
---```lua
---print(sgbl.family.beta.fit(sgbl.rng(1):beta(3, 2, 100)))
---```
---@param draws sgbl.Draws|sgbl.Values a vector, or a matrix with a column for each variable
---@param options? sgbl.FamilyFitOptions
---@return sgbl.Member
function family.beta.fit(draws, options)
  return fitting(require("sgbl.family.beta"), draws, options)
end

---@class sgbl.BernoulliOptions
---@field probability? sgbl.Operand of a 1: the mean parameter
---@field logit? sgbl.Operand the natural parameter

---A Bernoulli member, whose draws are 0 or 1.
---```lua
---print(sgbl.family.bernoulli({ probability = 0.8 }) ^ 2)
---```
---@param options sgbl.BernoulliOptions
---@return sgbl.Member
family.bernoulli = constructor(function(options)
  return build("bernoulli", options)
end)

---The Bernoulli member of greatest likelihood.
---```lua
---print(sgbl.family.bernoulli.fit({ 1, 0, 1, 1 }))
---```
---@param draws sgbl.Draws|sgbl.Values a vector, or a matrix with a column for each variable
---@param options? sgbl.FamilyFitOptions
---@return sgbl.Member
function family.bernoulli.fit(draws, options)
  return fitting(require("sgbl.family.bernoulli"), draws, options)
end

---@class sgbl.CategoricalOptions
---@field probabilities? sgbl.Values the mean parameters; they are scaled to sum to 1
---@field logits? sgbl.Values the natural parameters, of which only the differences matter

---A categorical member, whose draws are 1 to K. The rows of a matrix are independent.
---```lua
---print(sgbl.family.categorical({ probabilities = { 0.2, 0.3, 0.5 } }):sample({ seed = 1 }))
---```
---@param options sgbl.CategoricalOptions
---@return sgbl.Member
family.categorical = constructor(function(options)
  return build("categorical", options)
end)

---@class sgbl.CategoricalFitOptions: sgbl.FamilyFitOptions
---@field categories? integer (default the largest draw)

---The categorical member of greatest likelihood.
---```lua
---print(sgbl.family.categorical.fit({ 1, 3, 1, 2 }, { categories = 4 }):mean())
---```
---@param draws sgbl.Draws|sgbl.Values a vector, or a matrix with a column for each variable
---@param options? sgbl.CategoricalFitOptions
---@return sgbl.Member
function family.categorical.fit(draws, options)
  return fitting(
    require("sgbl.family.categorical"),
    draws,
    options,
    { categories = { check.integer_from(1, 1 << 24) } }
  )
end

return family

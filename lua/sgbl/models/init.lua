---Built-in models. They meet the same protocol as `sgbl.model`, with fused gradients.
local check = require("sgbl.check")
local regression = require("sgbl.models.regression")

local models = {}

---@class sgbl.GaussianMixtureOptions
---@field components integer at most 10,000; those that the data does not need tend to empty
---@field covariance? "full"|"diagonal" (default "full")
---@field concentration? number of the weights' Dirichlet prior, each (default 1 / components)
---@field prior_mean? sgbl.Operand of each component's mean (default the data's mean)
---@field mean_weight? number the rows that `prior_mean` is worth (default 0.01)
---@field prior_sd? sgbl.Operand the root of a component's expected variance in each column (default
---the data's sd over components ^ (1 / columns))
---@field degrees? number of the precisions' Wishart prior (default columns + 2, or 3 if diagonal)
---@field seed? sgbl.Seed for `fit`, unless that has its own

---A Bayesian mixture of Gaussians, to be fitted by batch VB or SVI.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:means())
---```
---@param options sgbl.GaussianMixtureOptions
---@return sgbl.GaussianMixture
function models.gaussian_mixture(options)
  return require("sgbl.mixture.class").new("sgbl.models.gaussian_mixture", options)
end

---@class sgbl.FormulaOptions
---@field data any an array with named columns, a table of columns, or a list of records
---@field family? string "gaussian", "student", "lognormal", "gamma", "poisson", "negbinomial",
---"bernoulli", "binomial", "ordinal" or "categorical" (default "gaussian")
---@field link? string such as "probit" (default: the family's usual one)
---@field priors? table<string, string|sgbl.Distribution> by parameter or by class, as in
---`{ b = "normal(0, 1)", sd = "exponential(2)" }` (default: they follow the data's scale)

---A regression that is written as in R's lme4 and brms, with factors, interactions and groups.
---Incomplete rows are left out. `print(model)` shows the priors.
---```lua
---local data = { y = { 1, 2, 4, 3, 7, 6 }, x = { 1, 2, 1, 2, 1, 2 }, g = { 1, 1, 2, 2, 3, 3 } }
---print(sgbl.models.regression("y ~ x + (1 | g)", { data = data, family = "poisson" }))
---```
---@param formula string|sgbl.Draws or the draws of one, which give back their model
---@param options? sgbl.FormulaOptions
---@return sgbl.FormulaModel
function models.regression(formula, options)
  return require("sgbl.formula").new("sgbl.models.regression", formula, options)
end

---@class sgbl.RegressionOptions
---@field X? sgbl.Array predictors, one row for each observation; dense, sparse or bit-packed. A
---column of text becomes indicators
---@field y? sgbl.Array responses; classes may be text
---@field data? fun(j: integer, m: integer): table in place of X and y: gives `{ X =, y = }` for
---shard j out of m, which makes an `sgbl.ShardedModel`
---@field prior_sd? number of the normal prior on each value of `beta` (default: for each, 2.5 sds
---of y over its predictor's, with t tails under a link; for spike and slab, 1)
---@field intercept? boolean whether to add the parameter `intercept` (default false)
---@field intercept_sd? number of its normal prior around 0 (default: 10 sds of y, around y's mean
---at the predictors' means, with t tails under a link)

---@class sgbl.LinearRegressionOptions: sgbl.RegressionOptions
---@field noise_sd? number the noise, if it is known; otherwise it is the parameter `sigma`
---@field sigma_scale? number of the half-Cauchy prior on `sigma` (default: 2.5 sds of y)

---@class sgbl.SoftmaxRegressionOptions: sgbl.RegressionOptions
---@field classes? integer (default the largest y, or the levels of its text)

---Linear regression: y is normal around `X * beta`.
---```lua
---print(sgbl.models.linear_regression({ X = { { 1 }, { 2 } }, y = { 1, 3 }, intercept = true }))
---```
---@param options sgbl.LinearRegressionOptions
---@return sgbl.Regression
function models.linear_regression(options)
  return regression("linear_regression", options, {
    noise_sd = { check.positive },
    sigma_scale = { check.positive },
  })
end

---@class sgbl.SpikeAndSlabOptions: sgbl.LinearRegressionOptions
---@field inclusion? number|number[] the prior probability that a coefficient is not 0, or the two
---shapes of a beta prior on it (default { 1, 1 }: every number of predictors is equally likely)

local INCLUSION = check.rule("a probability above 0 and below 1, or two shapes", function(value)
  if type(value) == "table" then
    return #value == 2 and check.positive.accepts(value[1]) and check.positive.accepts(value[2])
  end
  return type(value) == "number" and value > 0 and value < 1
end)

---Linear regression in which each value of `beta` is exactly 0 (the spike) or else normal with
---`prior_sd` (the slab). `sgbl.sample` runs its Gibbs sampler.
---```lua
---local model = sgbl.models.spike_and_slab({ X = { { 1, 0 }, { 2, 1 } }, y = { 1, 2 } })
---print(model:inclusion(sgbl.sample(model, { chains = 1, warmup = 50, draws = 300, seed = 1 })))
---```
---@param options sgbl.SpikeAndSlabOptions
---@return sgbl.Regression
function models.spike_and_slab(options)
  return regression("spike_and_slab", options, {
    noise_sd = { check.positive },
    sigma_scale = { check.positive },
    inclusion = { INCLUSION, default = { 1, 1 } },
  })
end

---Logistic regression: y is 1 with probability `sigmoid(X * beta)`, and otherwise 0. Labels of -1
---and 1 work too, and so do two texts, of which the second level is 1.
---```lua
---print(sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 }, prior_sd = 2 }))
---```
---@param options sgbl.RegressionOptions
---@return sgbl.Regression
function models.logistic_regression(options)
  return regression("logistic_regression", options, {})
end

---Softmax regression: y is a class from 1 to K, and `beta` has one column for each class.
---```lua
---print(sgbl.models.softmax_regression({ X = { { 1 }, { 0 }, { -1 } }, y = { 1, 2, 3 } }))
---```
---@param options sgbl.SoftmaxRegressionOptions
---@return sgbl.Regression
function models.softmax_regression(options)
  return regression("softmax_regression", options, { classes = { check.integer_from(2) } })
end

---Poisson regression: y is a count with mean `exp(X * beta)`.
---```lua
---print(sgbl.models.poisson_regression({ X = { { 1 }, { -1 } }, y = { 3, 0 } }))
---```
---@param options sgbl.RegressionOptions
---@return sgbl.Regression
function models.poisson_regression(options)
  return regression("poisson_regression", options, {})
end

---@class sgbl.NetOptions
---@field X? sgbl.Array inputs, one row for each observation; a column of text becomes indicators
---@field y? sgbl.Array classes, from 1 or as text; for Gaussian outputs, a vector or a matrix of
---numbers
---@field data? fun(j: integer, m: integer): table gives the `X` and `y` of shard j out of m, in
---place of all rows, for `sgbl.distributed` (default none)
---@field activation? "relu"|"tanh"|"identity" of the hidden layers (default "relu")
---@field output? "softmax"|"gaussian" (default "softmax")
---@field classes? integer (default the largest y, or the levels of its text)
---@field noise_sd? number of Gaussian outputs (default: the parameter `log_noise_sd`)
---@field prior_sd? number|"scaled" of the normal prior on each weight and bias; "scaled" divides
---a weight's variance by its unit's inputs (default 1, on standardized data)
---@field standardize? boolean the net works on X, and a Gaussian y, brought to a size of about 1,
---and predicts in y's own units (default: true unless `prior_sd` is given)

---@class sgbl.MlpOptions: sgbl.NetOptions
---@field hidden? integer[] the units of each hidden layer (default { 100 })

---A neural net of dense layers, in floats.
---```lua
---print(sgbl.models.mlp({ X = { { 1, 0 }, { 0, 1 } }, y = { 1, 2 }, hidden = { 5, 3 } }))
---```
---@param options sgbl.MlpOptions
---@return sgbl.Net
function models.mlp(options)
  return require("sgbl.net.class").mlp(options)
end

---@class sgbl.ConvnetOptions: sgbl.NetOptions
---@field shape { channels?: integer, height: integer, width: integer } of an image; a row of X
---holds one channel after another, each by row
---@field layers table[] `{ "convolution", filters, size = 3, stride = 1, padding, activation }`,
---`{ "max_pool", size = 2, stride }`, "mean_pool" likewise, and last
---`{ "dense", units, activation }`

---A convolutional net, in floats. A dense layer for the outputs follows the given layers.
---```lua
---print(sgbl.models.convnet({
---  X = sgbl.eye(2, 16),
---  y = { 1, 2 },
---  shape = { height = 4, width = 4 },
---  layers = { { "convolution", filters = 2, size = 3 }, { "max_pool" }, { "dense", units = 3 } },
---}))
---```
---@param options sgbl.ConvnetOptions
---@return sgbl.Net
function models.convnet(options)
  return require("sgbl.net.class").convnet(options)
end

---Latent Dirichlet allocation: each document is a mixture of topics, and each topic a distribution
---over words. It has its own `fit`, and is not a model for `sgbl.sample`.
---```lua
---local lda = sgbl.models.lda({ topics = 2, words = 4, seed = 1 })
---lda:fit({ { 3, 2, 0, 0 }, { 0, 0, 4, 1 } }, { method = "vb", seed = 2 })
---print(lda, lda:topics())
---```
---@param options sgbl.LdaOptions
---@return sgbl.Lda
function models.lda(options)
  return (require("sgbl.lda")(options))
end

---@class sgbl.FactorizationOptions
---@field rank? integer factors of each user and item; 0 leaves only the biases (default 20)
---@field noise? "by_user"|"shared" whether each user's noise sd is learned (default "by_user")
---@field noise_sd? number fixes the noise (default: learned; for MAP, 0.8 sds of the ratings)
---@field bias_sd? number fixes the prior on biases, with mean 0 (default: learned; MAP: 0.4 sds)
---@field factor_sd? number fixes the prior on factors, with mean 0 (default: learned for each
---factor; for MAP, 0.22 times the root of the ratings' sd)
---@field seed? sgbl.Seed for fits that give none

---Matrix factorization of ratings, with a bias for each user and each item.
---```lua
---print(sgbl.models.matrix_factorization({ rank = 10, seed = 1 }))
---```
---@param options? sgbl.FactorizationOptions
---@return sgbl.Factorization
function models.matrix_factorization(options)
  return require("sgbl.factorization.class").new("sgbl.models.matrix_factorization", options)
end

return models

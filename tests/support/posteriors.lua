-- Posteriors that are known exactly, and checks of draws against them.
local assert = require("luassert")
local log = require("sgbl.log")
local sgbl = require("sgbl")

local posteriors = {}

-- Errors of over this many standard errors fail: once in 150,000 checks by chance.
posteriors.Z = 4.5

-- N(0, sd^2) with exact gradients: a regression whose one row says nothing.
function posteriors.normal(dimension, sd)
  local X = sgbl.zeros(1, dimension)
  return sgbl.models.linear_regression({ X = X, y = { 0 }, noise_sd = 1, prior_sd = sd or 1 })
end

-- A linear regression with correlated predictors of unlike scales, and its mean and covariance.
function posteriors.regression(rows, seed)
  local rng = sgbl.rng(seed or 1)
  local X = rng:normal(rows, 3) * sgbl.matrix({ { 1, 9, 0.05 }, { 0, 3, -0.1 }, { 0, 0, 0.1 } })
  local y = X * sgbl.vector({ 1, -0.2, 3 }) + 2 * rng:normal(rows)
  local covariance = (X:t() * X / 4 + sgbl.eye(3) / 9):inverse()
  local model = sgbl.models.linear_regression({ X = X, y = y, noise_sd = 2, prior_sd = 3 })
  return model, covariance * (X:t() * y) / 4, (covariance + covariance:t()) / 2
end

-- y ~ N(x, 1) and x ~ N(0, 1), with data of mean 0 and variance 1. The posterior has mean 0 and
-- precision rows + 1, and a batch of n adds rows^2 / n to the variance of the gradient.
function posteriors.normal_mean(rows)
  local X, y = sgbl.ones(rows, 1), sgbl.range(rows) % 2 * 2 - 1
  return sgbl.models.linear_regression({ X = X, y = y, noise_sd = 1, prior_sd = 1 })
end

-- Calls a function with its messages kept off stderr.
function posteriors.quietly(action, ...)
  local info = log.info
  log.info = function() end
  local _ <close> = setmetatable({}, {
    __close = function()
      log.info = info
    end,
  })
  return action(...)
end

function posteriors.sample(model, options)
  return posteriors.quietly(sgbl.sample, model, options)
end

-- Checks the mean of a series, whose error must be known to `precision`, so that a chain that
-- hardly moves cannot pass. `bias` is what the method is allowed beyond chance.
function posteriors.assert_mean(expected, series, precision, bias)
  local row = posteriors.quietly(function()
    return sgbl.draws(series, { names = { "series" } }):summary().series
  end)
  assert.is_true(row.mcse < precision, ("the standard error is %g"):format(row.mcse))
  assert.near(expected, row.mean, posteriors.Z * row.mcse + (bias or 0))
end

-- Whitened by the true moments, the draws have mean 0 and the identity as covariance.
function posteriors.assert_gaussian(draws, mean, covariance, bias)
  local white = (draws:matrix({ unconstrained = true }) - mean)
    * covariance:cholesky():inverse():t()
  white:set_labels({})
  for i = 1, #mean do
    posteriors.assert_mean(0, white:column(i), 0.04)
    for j = 1, i do
      posteriors.assert_mean(i == j and 1 or 0, white:column(i):emul(white:column(j)), 0.05, bias)
    end
  end
end

function posteriors.assert_warns(result, pattern)
  assert.matches(pattern, table.concat(result.warnings, "\n"))
end

return posteriors

-- Problems with known answers for the posterior server and the parameter server.
local cases = {}

-- Sets the threads until the result is closed.
function cases.use_threads(count)
  local before = sgbl.threads()
  sgbl.threads(count)
  return setmetatable({}, {
    __close = function()
      sgbl.threads(before)
    end,
  })
end

cases.SIZES = { 20, 80, 300 }

-- A tight, correlated regression whose shards see different predictors, and its exact posterior.
function cases.linear()
  local rng, rows, noise, prior_sd = sgbl.rng(1), 400, 0.02, 0.01
  local X = rng:normal(rows, 3)
  X:set_column(2, X:column(2) + X:column(1) + sgbl.linspace(-2, 2, rows))
  local y = X * sgbl.vector({ 0.3, -0.2, 0.1 }) + noise * rng:normal(rows)
  local options = { X = X, y = y, noise_sd = noise, prior_sd = prior_sd }
  local exact = sgbl.family.normal({
    precision = X:t() * X / noise ^ 2 + sgbl.eye(3) / prior_sd ^ 2,
    shift = X:t() * y / noise ^ 2,
  })
  return sgbl.models.linear_regression(options), exact, options
end

-- The Laplace start is exact for a Gaussian, so tests start five sds off, wide and uncorrelated.
function cases.wrong_start(exact)
  local variance = exact:variance()
  return sgbl.family.normal({ mean = exact:mean() + 5 * variance:sqrt(), variance = 3 * variance })
end

-- The largest error of q's mean and covariance, where the exact posterior is standard normal.
function cases.whitened_error(q, exact)
  local root = exact:natural().precision:cholesky()
  local gap = root:t() * (q:mean() - exact:mean())
  local spread = root:t() * q:covariance() * root - sgbl.eye(#gap)
  return math.max(gap:abs():max(), spread:abs():max())
end

-- An update has about 10 independent draws for each shard, whose errors add, and half of the
-- updates are averaged. This is 4.5 standard errors, and the 2% that the sampler may add.
function cases.tolerance(iterations)
  return 4.5 * math.sqrt(2 / (10 * iterations / 2)) + 0.02
end

-- Two classes that no line separates.
function cases.net()
  local X = sgbl.rng(2):normal(400, 2)
  local y = X:column(1):emul(X:column(2)):gt(0) + 1
  return sgbl.models.mlp({ X = X, y = y, hidden = { 12 } }), X, y
end

return cases

-- Normal models whose predictive densities have a closed form.
local sgbl = require("sgbl")
local dist = sgbl.dist

local checking = {}

checking.quietly = require("sgbl.log").quietly

function checking.sample(model, options)
  local usual = { chains = 2, warmup = 200, draws = 500, seed = 1 }
  return checking.quietly(sgbl.sample, model, sgbl.merge(usual, options or {}))
end

function checking.loo(draws, options)
  return checking.quietly(draws.loo, draws, options)
end

function checking.stan(source, data)
  local path = os.tmpname()
  sgbl.fs.write(path, source)
  local model = sgbl.stan(path, { data = data })
  os.remove(path)
  return model
end

-- log p(y of each unit | y of the others), where y is normal with mean 0.
function checking.exact(y, covariance, unit_of_row)
  unit_of_row = unit_of_row or sgbl.range(#y)
  local function log_density(rows)
    local own = covariance:take(rows):columns(rows)
    return dist.multivariate_normal(sgbl.zeros(#rows), own):log_pdf(y:take(rows))
  end
  local values = sgbl.zeros(unit_of_row:max())
  for unit = 1, #values do
    values[unit] = log_density(sgbl.range(#y)) - log_density(unit_of_row:ne(unit):find())
  end
  return values
end

-- y ~ normal(X beta, 1), with beta ~ normal(0, 3).
function checking.regression(X, y)
  local model = sgbl.models.linear_regression({ X = X, y = y, prior_sd = 3, noise_sd = 1 })
  return model, 9 * X * X:t() + sgbl.eye(#y)
end

-- Independent draws of that posterior.
function checking.regression_draws(X, y, count, seed)
  local covariance = (X:t() * X + sgbl.eye(X.cols) / 9):inverse()
  local law = dist.multivariate_normal(covariance * (X:t() * y), covariance)
  local points = law:sample({ count = count, seed = seed or 1 })
  return sgbl.draws(points, { model = (checking.regression(X, y)) }), points
end

return checking

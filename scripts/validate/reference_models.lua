---The models that the checks and benchmarks of the samplers share. Each takes the data's folder.
local models = {}

---By short name, the files of four posteriors of posteriordb.
models.POSTERIORDB = {
  eight_schools = "eight_schools-eight_schools_noncentered",
  kidiq = "kidiq-kidscore_momiq",
  arK = "arK-arK",
  mixture = "low_dim_gauss_mix-low_dim_gauss_mix",
}

---@param folder string
---@param name string
---@return table
local function data_of(folder, name)
  return sgbl.load(("%s/posteriordb/%s.data.json"):format(folder, models.POSTERIORDB[name]))
end

---@param folder string
---@return sgbl.Model
function models.eight_schools(folder)
  local data, dist = data_of(folder, "eight_schools"), sgbl.dist
  return sgbl.model({
    parameters = { z = sgbl.real(8), mu = sgbl.real(), tau = sgbl.positive() },
    log_prior = function(p)
      return {
        dist.normal(0, 1):log_pdf(p.z),
        dist.normal(0, 5):log_pdf(p.mu),
        dist.half_cauchy(5):log_pdf(p.tau),
      }
    end,
    log_likelihood = function(p)
      return dist.normal(p.mu + p.tau * p.z, data.sigma):log_pdf(data.y)
    end,
    generated = function(p)
      return { theta = p.mu + p.tau * p.z }
    end,
  })
end

---@param folder string
---@return sgbl.Model
function models.kidiq(folder)
  local data, dist = data_of(folder, "kidiq"), sgbl.dist
  return sgbl.model({
    parameters = { beta = sgbl.real(2), sigma = sgbl.positive() },
    data = { x = data.mom_iq, y = data.kid_score },
    log_prior = function(p)
      return dist.half_cauchy(2.5):log_pdf(p.sigma)
    end,
    log_likelihood = function(p, d)
      return dist.normal(p.beta[1] + p.beta[2] * d.x, p.sigma):log_pdf(d.y)
    end,
  })
end

---@param folder string
---@return sgbl.Model
function models.arK(folder)
  local data, dist = data_of(folder, "arK"), sgbl.dist
  local lagged = sgbl.zeros(data.T - data.K, data.K)
  for lag = 1, data.K do
    lagged:set_column(lag, data.y:slice(data.K + 1 - lag, data.T - lag))
  end
  return sgbl.model({
    parameters = { alpha = sgbl.real(), beta = sgbl.real(data.K), sigma = sgbl.positive() },
    data = { lagged = lagged, y = data.y:slice(data.K + 1, data.T) },
    log_prior = function(p)
      return {
        dist.normal(0, 10):log_pdf(p.alpha),
        dist.normal(0, 10):log_pdf(p.beta),
        dist.half_cauchy(2.5):log_pdf(p.sigma),
      }
    end,
    log_likelihood = function(p, d)
      return dist.normal(p.alpha + d.lagged * p.beta, p.sigma):log_pdf(d.y)
    end,
  })
end

---@param folder string
---@return sgbl.Model
function models.mixture(folder)
  local dist = sgbl.dist
  return sgbl.model({
    parameters = { mu = sgbl.ordered(2), sigma = sgbl.positive(2), theta = sgbl.bounded(0, 1) },
    data = { y = data_of(folder, "mixture").y },
    log_prior = function(p)
      return {
        dist.normal(0, 2):log_pdf(p.mu),
        dist.half_normal(2):log_pdf(p.sigma),
        dist.beta(5, 5):log_pdf(p.theta),
      }
    end,
    log_likelihood = function(p, d)
      local components = { dist.normal(p.mu[1], p.sigma[1]), dist.normal(p.mu[2], p.sigma[2]) }
      return dist.mixture({ p.theta, 1 - p.theta }, components):log_pdf(d.y)
    end,
  })
end

---Logistic regression with a standard normal prior.
---@param folder string
---@return sgbl.Model
---@return sgbl.Array labels
function models.a9a(folder)
  local data = sgbl.load(folder .. "/a9a/a9a", { format = "libsvm", cols = 123 })
  return sgbl.models.logistic_regression({ X = data.X, y = (data.y + 1) / 2, prior_sd = 1 }), data.y
end

return models

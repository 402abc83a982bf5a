-- The exact spike-and-slab posterior, by a sum over every set of predictors and a grid of sigma.
local oracle = {}

local function log_beta(a, b)
  return sgbl.lgamma(a) + sgbl.lgamma(b) - sgbl.lgamma(a + b)
end

local function log_prior_of_set(inclusion, included, count)
  if type(inclusion) == "number" then
    return included * math.log(inclusion) + (count - included) * math.log(1 - inclusion)
  end
  return log_beta(inclusion[1] + included, inclusion[2] + count - included)
end

-- The log of the integral over the chosen coefficients, and their means and mean squares.
local function integrate(problem, chosen, sigma)
  local X, y, count = problem.X, problem.y, problem.X.cols
  local prior_power, power = problem.prior_power or 1, problem.likelihood_power or 1
  local weight, u, sd = power / sigma ^ 2, math.log(sigma), problem.prior_sd
  local precision = X:t() * X * weight + sgbl.eye(count) * (prior_power / sd ^ 2)
  local shift = X:t() * y * weight
  local log_mass = -power * #y * u - weight * y:dot(y) / 2
  local gaussian = problem.gaussian
  if gaussian then
    local rows = gaussian.precision:slice(1, count):t()
    precision = precision + rows:slice(1, count)
    shift = shift + gaussian.shift:slice(1, count)
    if not problem.noise_sd then
      shift = shift - rows[count + 1] * u
      log_mass = log_mass + gaussian.shift[count + 1] * u
      log_mass = log_mass - gaussian.precision[count + 1][count + 1] * u ^ 2 / 2
    end
  end
  if not problem.noise_sd then
    log_mass = log_mass + prior_power * math.log(sigma / (1 + (sigma / 2.5) ^ 2))
  end
  log_mass = log_mass + prior_power * log_prior_of_set(problem.inclusion, #chosen, count)

  local means, squares = sgbl.zeros(count), sgbl.zeros(count)
  if #chosen > 0 then
    local covariance = precision:take(chosen):t():take(chosen):inverse()
    local mean = covariance * shift:take(chosen)
    log_mass = log_mass + (mean:dot(shift:take(chosen)) + covariance:log_det()) / 2
    log_mass = log_mass + #chosen * (math.log(2 * math.pi) / 2)
    log_mass = log_mass - #chosen * prior_power * math.log(2 * math.pi * sd ^ 2) / 2
    for place, j in ipairs(chosen) do
      means[j], squares[j] = mean[place], mean[place] ^ 2 + covariance[place][place]
    end
  end
  return log_mass, means, squares
end

-- `problem` has the model's options, and may have prior_power, likelihood_power and a `gaussian`
-- with a dense precision. `sigmas` are evenly spaced in their logs.
function oracle.posterior(problem, sigmas)
  local count, log_masses, rows = problem.X.cols, {}, {}
  for set = 0, (1 << count) - 1 do
    local chosen = {}
    for j = 1, count do
      chosen[#chosen + 1] = set >> (j - 1) & 1 == 1 and j or nil
    end
    for _, sigma in ipairs(sigmas or { problem.noise_sd }) do
      local log_mass, means, squares = integrate(problem, chosen, sigma)
      log_masses[#log_masses + 1] = log_mass
      rows[#rows + 1] = sgbl.concat({ squares:gt(0), means, squares, sgbl.vector({ sigma }) })
    end
  end
  local all = sgbl.matrix(rows):t() * sgbl.vector(log_masses):softmax()
  return {
    inclusion = all:slice(1, count),
    mean = all:slice(count + 1, 2 * count),
    square = all:slice(2 * count + 1, 3 * count),
    sigma = all[#all],
  }
end

return oracle

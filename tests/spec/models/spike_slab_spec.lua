local oracle = require("support.spike_slab_oracle")
local posteriors = require("support.posteriors")
local program = require("support.program")

local spike_and_slab = sgbl.models.spike_and_slab

-- Predictors 1 and 2 are nearly the same, and the signals are weak enough to leave doubt.
local function data(rows, count)
  local rng = sgbl.rng({ 5, count })
  local X = rng:normal(rows, count)
  X:set_column(2, X:column(1) + 0.15 * X:column(2))
  X:set_column(3, 2 * X:column(3))
  local beta = sgbl.concat({ sgbl.vector({ 0.8, 0, -0.2 }), sgbl.zeros(count - 3) })
  return X, X * beta + 1.3 * rng:normal(rows)
end

local function assert_matches(exact, model)
  local draws = posteriors.sample(model, { chains = 2, warmup = 100, draws = 4000, seed = 1 })
  assert.equal("gibbs", draws.method)
  local shares, errors = model:inclusion(draws)
  for j = 1, #shares do
    assert.is_true(errors[j] < 0.03)
    assert.near(exact.inclusion[j], shares[j], posteriors.Z * errors[j])
    local beta = draws:get(("beta[%d]"):format(j))
    posteriors.assert_mean(exact.mean[j], beta, 0.03)
    posteriors.assert_mean(exact.square[j], beta ^ 2, 0.05)
  end
  if model.dimension > #shares then
    posteriors.assert_mean(exact.sigma, draws:get("sigma"), 0.02)
  end
end

describe("spike and slab", function()
  for name, inclusion in pairs({ fixed = 0.3, learned = { 1.5, 3 } }) do
    it("matches enumeration at 8 predictors, with a " .. name .. " rate", function()
      local X, y = data(40, 8)
      local problem = { X = X, y = y, noise_sd = 1.3, prior_sd = 0.7, inclusion = inclusion }
      assert_matches(oracle.posterior(problem), spike_and_slab(problem))
    end)
  end

  local sigmas = sgbl.linspace(math.log(0.5), math.log(4), 25):exp()

  it("matches enumeration and quadrature at 8 predictors with unknown noise", function()
    local X, y = data(30, 8)
    local problem = { X = X, y = y, prior_sd = 1.5, inclusion = 0.4 }
    assert_matches(oracle.posterior(problem, sigmas), spike_and_slab(problem))
  end)

  local root = sgbl.rng(2):normal(5, 5)
  local gaussian = { precision = root * root:t() + sgbl.eye(5), shift = sgbl.range(5) / 3 }

  it("samples a shard with powers, under a Gaussian that ties beta to the noise", function()
    local X, y = data(60, 4)
    local options = { X = X, y = y, prior_sd = 2, inclusion = { 1, 2 } }
    local model = spike_and_slab(options):shard(2, 3):with_likelihood_power(1.5)
    options.X, options.y = X:slice(21, 40), y:slice(21, 40)
    options.likelihood_power, options.prior_power, options.gaussian = 1.5, 0.4, gaussian
    model = model:with_prior_power(0.4):with_prior_times(gaussian)
    assert_matches(oracle.posterior(options, sigmas), model)
  end)

  it("goes from a Gaussian prior to the spikes alone under a cavity", function()
    local X, y = data(20, 5)
    local options = { X = X, y = y, noise_sd = 2, prior_sd = 1, inclusion = 0.5 }
    local model = spike_and_slab(options)
    local covariance = (X:t() * X / 4 + gaussian.precision):inverse()
    local draws = posteriors.sample(model:with_prior(gaussian), { warmup = 1, seed = 1 })
    local mean = covariance * (X:t() * y / 4 + gaussian.shift)
    posteriors.assert_gaussian(draws, mean, (covariance + covariance:t()) / 2)

    local gibbs =
      sgbl.mcmc.gibbs(model:with_prior(gaussian), { warmup = 9, draws = 4000, seed = 1 })
    gibbs:run(5):set_model(model:with_likelihood_power(0):with_prior_times(gaussian)):run(4004)
    options.likelihood_power, options.gaussian = 0, gaussian
    local exact, shares, errors = oracle.posterior(options), model:inclusion(gibbs:draws())
    assert.is_true((shares - exact.inclusion):abs():le(posteriors.Z * errors):all())
  end)

  it("never leaves out the intercept, and takes sparse predictors", function()
    local X, y = data(25, 3)
    local options = { X = X:to("sparse"), y = y + 3, noise_sd = 1.3, inclusion = 0.5, prior_sd = 1 }
    options.intercept, options.intercept_sd = true, 2
    local model = spike_and_slab(options)
    -- Integrating the intercept out leaves correlated noise, which this whitens.
    local white = (sgbl.eye(25) + sgbl.ones(25, 25) * (2 / 1.3) ^ 2):cholesky():inverse()
    options.X, options.y = white * X, white * (y + 3)
    local draws = posteriors.sample(model, { warmup = 50, seed = 1 })
    local shares, errors = model:inclusion(draws)
    local gaps = (shares - oracle.posterior(options).inclusion):abs()
    assert.is_true(gaps:le(posteriors.Z * errors):all())
    assert.is_true(draws:get("intercept"):ne(0):all())
  end)

  it("finds a few of more predictors than rows, under tiny noise, without a warning", function()
    local rng = sgbl.rng(3)
    local X = rng:normal(40, 100)
    local y = 2 * X:column(7) - X:column(60) + 1e-6 * rng:normal(40)
    local model = spike_and_slab({ X = X, y = y })
    local draws = sgbl.sample(model, { chains = 2, warmup = 200, draws = 1000, seed = 1 })
    assert.same({}, draws.warnings)
    assert.same({ 7, 60 }, model:inclusion(draws):gt(0.5):find():totable())
    assert.near(1e-6, draws:get("sigma"):mean(), posteriors.Z * 1e-6 / math.sqrt(2 * 38))
    assert.near(y[1], model:predict(draws, X:slice(1, 1))[1], 1e-5)
  end)

  it("counts a zero as a probability in its prior", function()
    local model = spike_and_slab({ X = sgbl.eye(3), y = { 1, 2, 3 }, noise_sd = 1, prior_sd = 2 })
    -- One chosen predictor of three has probability 1/4 / 3.
    local expected = math.log(1 / 12) + sgbl.dist.normal(0, 2):log_pdf(1.5)
    assert.near(expected, model:log_prior({ 0, 1.5, 0 }), 1e-12)
  end)

  it("resumes exactly", function()
    local X, y = data(20, 4)
    local folder <close> = program.scratch_folder()
    local model = spike_and_slab({ X = X, y = y })
    local options = { chains = 2, warmup = 5, draws = 40, seed = 1 }
    local whole = posteriors.sample(model, options)
    options.checkpoint, options.draws = folder.path .. "/run.npz", 15
    posteriors.sample(model, options)
    options.draws = 40
    assert.same(whole:matrix():totable(), posteriors.sample(model, options):matrix():totable())
  end)

  it("refuses methods that would miss the spikes, and models that Gibbs cannot sample", function()
    local X, y = data(10, 3)
    local model = spike_and_slab({ X = X, y = y, noise_sd = 1 })
    local smooth = model:with_prior({ precision = { 1, 1, 1 }, shift = { 0, 0, 0 } })
    local improper = model:with_prior({ precision = { -99, 1, 1 }, shift = { 0, 0, 0 } })
    local logistic = sgbl.models.logistic_regression({ X = X, y = y:gt(0) })
    local nuts = sgbl.mcmc.nuts(smooth, { seed = 1 })
    for _, case in ipairs({
      { "point masses", sgbl.sample, model, { method = "nuts", seed = 1 } },
      { "point masses", sgbl.mcmc.sgld, model:shard(1, 2), { seed = 1 } },
      { "point masses", sgbl.find_mode, model },
      { "point masses", nuts.set_model, nuts, model },
      { "or a linear regression", sgbl.mcmc.gibbs, logistic, { seed = 1 } },
      { "beta%[1%] is not positive", sgbl.sample, improper, { seed = 1 } },
      { "above 0 and below 1", spike_and_slab, { X = X, y = y, inclusion = 1 } },
    }) do
      assert.error_matches(function()
        case[2](table.unpack(case, 3))
      end, case[1])
    end
  end)
end)

describe("Gibbs on a table too wide for its X'X", function()
  it("draws from the exact posterior of predictors that stand beside columns of zeros", function()
    local noise = sgbl.rng(5)
    local pair = noise:normal(20, 2) * sgbl.matrix({ { 1, 0.6 }, { 0, 0.8 } })
    local response = pair * { 4, -4 } + noise:normal(20)
    local covariance = (pair:t() * pair + sgbl.eye(2) / 9):inverse()
    local mean, sd = covariance * (pair:t() * response), covariance:diag():sqrt()
    local wide = sgbl.concat({ pair, sgbl.zeros(20, 3000) }, { over = "columns" })
    -- So many idle predictors come and go in the first case that the held rows run out.
    for design, inclusion in pairs({ [wide] = 0.004, [wide:to("sparse")] = 1e-4 }) do
      local options =
        { X = design, y = response, noise_sd = 1, prior_sd = 3, inclusion = inclusion }
      local chain =
        sgbl.mcmc.gibbs(sgbl.models.spike_and_slab(options), { warmup = 5, draws = 300, seed = 1 })
      local beta = chain:run(305):draws():get("beta"):columns({ 1, 2 })
      local gaps = (beta:mean({ over = "rows" }) - mean):ediv(sd)
      assert.near(0, gaps:norm("max"), 4.5 / math.sqrt(300))
      assert.near(0, (beta:sd({ over = "rows" }):ediv(sd) - 1):norm("max"), 4.5 / math.sqrt(600))
    end
  end)
end)

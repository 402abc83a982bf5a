local posteriors = require("support.posteriors")
local sgbl = require("sgbl")

local sample, assert_mean = posteriors.sample, posteriors.assert_mean
local METHODS = { "metropolis", "mala", "hmc", "nuts" }

local function one_dimensional(log_density)
  return sgbl.model({
    dimension = 1,
    log_density = function(x)
      local value, slope = log_density(x[1])
      return value, { slope }
    end,
  })
end

describe("a full-batch sampler", function()
  local model, mean, covariance = posteriors.regression(30)

  for _, method in ipairs(METHODS) do
    it(method .. " recovers a correlated Gaussian", function()
      local draws = sample(model, { method = method, draws = 3000, seed = 1 })
      posteriors.assert_gaussian(draws, mean, covariance)
      assert.same({}, draws.warnings)
    end)

    it(method .. " is exact on a skewed target, with a step too large to ignore", function()
      -- The logarithm of an exponential variable has mean -0.5772 and variance pi^2 / 6.
      local skewed = one_dimensional(function(x)
        return x - math.exp(x), 1 - math.exp(x)
      end)
      local options = { method = method, step_size = method == "metropolis" and 6 or 1 }
      options.chains, options.warmup, options.draws, options.seed = 1, 20, 12000, 2
      local x = sample(skewed, options):get("x[1]")
      assert_mean(-0.5772156649, x, 0.04)
      assert_mean(math.pi ^ 2 / 6, (x + 0.5772156649) ^ 2, 0.15)
    end)
  end

  for _, mass in ipairs({ "diagonal", "identity", covariance:inverse(), { 5, 500, 0.3 } }) do
    local name = type(mass) == "string" and mass
      or "a given " .. (mass.rows and "matrix" or "diagonal")
    it("nuts recovers it with the mass " .. name, function()
      local draws = sample(model, { mass = mass, warmup = 300, draws = 3000, seed = 3 })
      posteriors.assert_gaussian(draws, mean, covariance)
    end)
  end

  it("learns the covariance as its inverse mass", function()
    local learned = sgbl.mcmc.nuts(model, { seed = 4 }):run(1000).inverse_mass
    local whitener = covariance:cholesky():inverse()
    -- The estimate from gradients is exact for a Gaussian, but for its shrinkage of about 1%.
    assert.near(0, (whitener * learned * whitener:t() - sgbl.eye(3)):norm("max"), 0.02)
  end)

  it("learns scales twelve orders of magnitude apart", function()
    local scales = sgbl.vector({ 1e-6, 1, 1e6 })
    local wide = sgbl.models.linear_regression({
      X = sgbl.diag(scales ^ -1),
      y = { 0, 0, 0 },
      noise_sd = 1,
      prior_sd = 1e12,
    })
    for _, mass in ipairs({ "diagonal", "full" }) do
      local draws = sample(wide, { mass = mass, draws = 2000, seed = 5 })
      posteriors.assert_gaussian(draws, sgbl.zeros(3), sgbl.diag(scales ^ 2))
    end
  end)

  it("tunes the step toward the target acceptance, then holds it", function()
    local function tuned(target)
      return sgbl.mcmc
        .nuts(posteriors.normal(20), { target_acceptance = target, seed = 6 })
        :run(1001)
    end
    for _, target in ipairs({ 0.7, 0.95 }) do
      local nuts = tuned(target)
      local step_size = nuts.step_size
      assert.near(target, nuts:run(1000).acceptance_rate, (1 - target) / 3)
      assert.equal(step_size, nuts.step_size)
    end
  end)

  it("treats the step of Metropolis as a variance", function()
    -- On N(0, 1), proposals of sd s are accepted at the rate (2 / pi) atan(2 / s).
    local draws =
      sample(posteriors.normal(1), { method = "metropolis", step_size = 9, draws = 5000, seed = 7 })
    assert_mean(2 / math.pi * math.atan(2 / 3), draws.statistics:column("acceptance"), 0.01)
  end)

  it("treats the step of MALA as a variance", function()
    -- With step 2 on N(0, 1) the proposal is N(0, 2) from anywhere, and is accepted at the rate
    -- 2 P(|proposal| < |x|), where their ratio is a Cauchy variable.
    local draws =
      sample(posteriors.normal(1), { method = "mala", step_size = 2, draws = 5000, seed = 8 })
    assert_mean(
      4 / math.pi * math.atan(math.sqrt(0.5)),
      draws.statistics:column("acceptance"),
      0.01
    )
  end)

  it("stays inside a region whose outside is impossible or NaN", function()
    for _, outside in ipairs({ -math.huge, 0 / 0 }) do
      local half_normal = one_dimensional(function(x)
        return x > 0 and -x * x / 2 or outside, -x
      end)
      local draws = sample(half_normal, { method = "mala", chains = 1, draws = 8000, seed = 9 })
      assert.is_true(draws:get("x[1]"):min() > 0)
      assert_mean(math.sqrt(2 / math.pi), draws:get("x[1]"), 0.03)
    end
  end)

  it("reports divergences with the first one's iteration", function()
    local quartic = one_dimensional(function(x)
      return -x ^ 4, -4 * x ^ 3
    end)
    local draws = sample(
      quartic,
      { step_size = 0.9, init = { 0 }, chains = 1, warmup = 10, draws = 300, seed = 10 }
    )
    local divergent = draws.statistics:column("divergent"):gt(0):find()
    assert.equal(#divergent, draws.divergences)
    posteriors.assert_warns(
      draws,
      ("%d of 300 steps diverged, the first at iteration %d of chain 1"):format(
        #divergent,
        10 + divergent[1]
      )
    )
  end)

  for _, method in ipairs({ "mala", "hmc", "nuts" }) do
    it(method .. " ends with an error when a huge step diverges every time", function()
      assert.error_matches(function()
        sample(model, { method = method, step_size = 1e12, seed = 11 })
      end, "chain %d: the chain diverged at every step from 1 to 100: the step size, 1e%+12")
    end)
  end

  it("warns when paths are cut short by max_depth", function()
    local draws =
      sample(model, { step_size = 1e-4, max_depth = 2, warmup = 0, draws = 50, seed = 12 })
    assert.equal(3, draws.statistics:column("leapfrog_steps"):max())
    posteriors.assert_warns(draws, "200 of 200 steps stopped at max_depth")
  end)

  it("names the parameter whose gradient is NaN at the start", function()
    local broken = sgbl.model({
      dimension = 2,
      log_density = function(x)
        return -x:dot(x), { -2 * x[1], 0 / 0 }
      end,
    })
    for _, options in ipairs({ { seed = 1 }, { seed = 1, init = { 0, 0 } } }) do
      assert.error_matches(function()
        sgbl.sample(broken, options)
      end, "the gradient for x%[2%] is nan")
    end
    local nuts = sgbl.mcmc.nuts(posteriors.normal(2), { seed = 1 }):set_model(broken)
    assert.error_matches(function()
      nuts:step()
    end, "step 1 cannot start: the gradient for x%[2%] is nan")
  end)

  it("refuses a flat density as improper", function()
    assert.error_matches(function()
      sample(
        one_dimensional(function()
          return 0, 0
        end),
        { seed = 1 }
      )
    end, "improper")
  end)
end)

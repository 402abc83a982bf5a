local posteriors = require("support.posteriors")
local sgbl = require("sgbl")

local function sample(model, options)
  options.method, options.chains, options.seed = "recipe", options.chains or 1, 1
  return posteriors.sample(model, options)
end

describe("the complete recipe", function()
  it("is SGLD when D is 1", function()
    local model, options =
      posteriors.regression(50),
      { step_size = 1e-4, batch_size = 5, control_variates = true, seed = 1 }
    local sgld = sgbl.mcmc.sgld(model, options):run(100)
    options.D = 1
    assert.near(
      0,
      (sgbl.mcmc.recipe(model, options):run(100).position - sgld.position):norm(),
      1e-12
    )
  end)

  it("recovers a correlated Gaussian with a constant D and Q", function()
    local model, mean, covariance = posteriors.regression(30)
    local root = covariance:cholesky()
    local curl = root * sgbl.matrix({ { 0, 1, 0 }, { -1, 0, 0.5 }, { 0, -0.5, 0 } }) * root:t()
    local options = {
      D = covariance,
      Q = (curl - curl:t()) / 2,
      step_size = 0.04,
      chains = 2,
      draws = 2000,
      thin = 50,
    }
    -- Euler's steps inflate a variance by at most step (1 + |Q|^2) / 4.
    posteriors.assert_gaussian(sample(model, options), mean, covariance, 0.04 * 2.25 / 4)
  end)

  it("runs Hamiltonian dynamics through an auxiliary momentum and a singular D", function()
    local options = {
      D = { 0, 1 },
      Q = { { 0, 1 }, { -1, 0 } },
      auxiliary = 1,
      step_size = 0.02,
      draws = 4000,
      thin = 100,
    }
    local draws = sample(posteriors.normal(1, 2), options)
    posteriors.assert_mean(4, draws:get("beta[1]") ^ 2, 0.25, 4 * 0.02)
  end)

  it("needs the correction when D depends on the position", function()
    local function mean_with(correction)
      local function diffusion(z)
        return 1.5 + math.sin(z[1])
      end
      return sample(
        posteriors.normal(1),
        { D = diffusion, correction = correction, step_size = 0.1, warmup = 0, draws = 15000 }
      ):get("beta[1]")
    end
    posteriors.assert_mean(
      0,
      mean_with(function(z)
        return math.cos(z[1])
      end),
      0.06,
      0.02
    )
    -- Without it the density is divided by D, whose mean under the target is found by quadrature.
    local grid = sgbl.linspace(-8, 8, 801)
    local density = sgbl.exp(-grid ^ 2 / 2):ediv(1.5 + sgbl.sin(grid))
    posteriors.assert_mean(grid:dot(density) / density:sum(), mean_with(0), 0.06, 0.02)
  end)

  it("finds the correction by finite differences", function()
    local options = { step_size = 0.01, init = { 0.3, -0.8 }, seed = 2 }
    function options.D(z)
      return { { 2 + z[1] ^ 2, math.sin(z[2]) }, { math.sin(z[2]), 3 } }
    end
    function options.Q(z)
      return { { 0, z[1] * z[2] }, { -z[1] * z[2], 0 } }
    end
    local numeric = sgbl.mcmc.recipe(posteriors.normal(2), options):run(20)
    function options.correction(z)
      return sgbl.vector({ 2 * z[1] + math.cos(z[2]) + z[1], -z[2] })
    end
    local exact = sgbl.mcmc.recipe(posteriors.normal(2), options):run(20)
    assert.near(0, (numeric.position - exact.position):norm(), 1e-8)
  end)

  for message, terms in pairs({
    ["D is not positive semidefinite"] = { D = { { 1, 2 }, { 2, 1 } } },
    ["D is not finite and symmetric %(row 2, column 1%)"] = { D = { { 1, 0.5 }, { 0, 1 } } },
    ["Q is not finite and skew%-symmetric"] = { D = 1, Q = { { 0, 1 }, { 1, 0 } } },
    ["a 2 x 2 matrix as D, got a vector of 3"] = { D = sgbl.ones(3) },
    ["as D, got nil"] = { D = function() end },
    ["my own fault"] = {
      D = function()
        error("my own fault")
      end,
    },
  }) do
    it("refuses with: " .. message, function()
      terms.step_size, terms.seed = 0.1, 1
      assert.error_matches(function()
        sgbl.mcmc.recipe(posteriors.normal(2), terms):step()
      end, message)
    end)
  end

  it("keeps a term from using the sampler that called it", function()
    local sampler
    local function meddle()
      return sampler:step()
    end
    sampler = sgbl.mcmc.recipe(posteriors.normal(1), { D = meddle, step_size = 0.1, seed = 1 })
    assert.error_matches(function()
      sampler:step()
    end, "running")
    assert.equal(0, sampler.steps)
  end)
end)

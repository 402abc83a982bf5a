local posteriors = require("support.posteriors")
local program = require("support.program")
local sgbl = require("sgbl")

local function distance_in_sds(x, mean, covariance)
  return covariance:cholesky():solve(x - mean):norm()
end

describe("sgbl.find_mode", function()
  it("finds the mean of a Gaussian posterior by L-BFGS", function()
    for seed = 1, 20 do
      local model, mean, covariance = posteriors.regression(10 * seed, seed)
      local x, info = sgbl.find_mode(model)
      assert.is_true(info.converged)
      assert.near(0, distance_in_sds(x, mean, covariance), 1e-5)
      assert.same(x:totable(), info.parameters.beta:totable())
      assert.near(model:log_density(mean), info.log_density, 1e-9)
    end
  end)

  it("copes with predictors whose scales are far apart", function()
    local rng = sgbl.rng(1)
    local scales = 10 ^ sgbl.linspace(-2, 5, 30)
    local Z, y = rng:normal(200, 30) + 1, rng:normal(200)
    local model =
      sgbl.models.linear_regression({ X = Z:emul(scales), y = y, noise_sd = 1, prior_sd = 1e9 })
    local x, info = sgbl.find_mode(model)
    assert.is_true(info.converged)
    assert.near(0, (x:emul(scales) - Z:least_squares(y)):norm(), 1e-5)
  end)

  it("follows Rosenbrock's valley", function()
    local valley = sgbl.model({
      dimension = 2,
      log_density = function(x)
        local gap = x[2] - x[1] ^ 2
        return -100 * gap ^ 2 - (1 - x[1]) ^ 2, { 400 * gap * x[1] + 2 * (1 - x[1]), -200 * gap }
      end,
    })
    local x, info = sgbl.find_mode(valley, { init = { -1.2, 1 } })
    assert.near(0, (x - 1):norm(), 1e-7)
    assert.is_true(info.iterations < 100)
  end)

  it("warns, naming the parameter, when the density rises without end", function()
    local ramp = sgbl.model({
      dimension = 2,
      log_density = function(x)
        return x[2] - x[1] ^ 2, { -2 * x[1], 1 }
      end,
    })
    local _, info = posteriors.quietly(sgbl.find_mode, ramp, { init = { 0, 0 } })
    assert.is_false(info.converged)
    posteriors.assert_warns(info, "no mode was found.*along x%[2%]")
  end)

  it("climbs by minibatches with any optimizer", function()
    local model, mean, covariance = posteriors.regression(400)
    for _, optimizer in ipairs({
      { "adam", learning_rate = 0.05, schedule = { "linear", iterations = 4000 } },
      { "adagrad", learning_rate = 1 },
    }) do
      local x = sgbl.find_mode(
        model,
        { optimizer = optimizer, batch_size = 40, iterations = 4000, seed = 1 }
      )
      assert.near(0, distance_in_sds(x, mean, covariance), 0.5)
    end
  end)

  it("resumes from a checkpoint exactly", function()
    local folder <close> = program.scratch_folder()
    local model, options = posteriors.regression(50), { batch_size = 7, iterations = 60, seed = 2 }
    local whole = sgbl.find_mode(model, options)
    options.checkpoint, options.iterations = folder.path .. "/mode.npz", 25
    sgbl.find_mode(model, options)
    options.iterations = 60
    assert.same(whole:totable(), posteriors.quietly(sgbl.find_mode, model, options):totable())
  end)

  it("names the step at which an optimizer blows up", function()
    assert.error_matches(function()
      sgbl.find_mode(
        posteriors.regression(50),
        { optimizer = { "sgd", learning_rate = 100 }, seed = 1 }
      )
    end, "not finite at step %d+")
  end)
end)

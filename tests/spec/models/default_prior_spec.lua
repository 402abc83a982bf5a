-- The default priors of regressions and nets follow the data's scale.
local files = require("support.files")
local gradients = require("support.gradients")
local log = require("sgbl.log")

local dist, models, rng = sgbl.dist, sgbl.models, sgbl.rng(1)
local ROWS = 60
local X = rng:normal(ROWS, 2)
local eta = X * { 1, -0.5 }
local RESPONSES = {
  linear = eta + 0.5 * rng:normal(ROWS),
  logistic = rng:uniform(ROWS):lt(eta:sigmoid()) + 0,
  softmax = (eta + rng:normal(ROWS)):round():clamp(-1, 1) + 2,
  poisson = (eta + 0.3 * rng:normal(ROWS)):exp():round(),
}
local y = RESPONSES.linear
local FAR_X, FAR_Y = X:emul({ 1e6, 1e-7 }) + sgbl.vector({ -3e9, 1e-4 }), 1e8 * y + 5e10

local function sds_of(values)
  return values:sd({ over = "rows", ddof = 0 })
end

describe("a regression's default prior", function()
  it("is the documented density", function()
    local model = models.linear_regression({ X = FAR_X, y = FAR_Y, intercept = true })
    local x = sgbl.find_mode(model) * 1.01
    local p, size = model:constrain(x), FAR_Y:sd({ ddof = 0 })
    local at_center = p.intercept + FAR_X:mean({ over = "rows" }):dot(p.beta)
    local expected = dist.normal(0, 2.5 * size * sds_of(FAR_X) ^ -1):log_pdf(p.beta):sum()
      + dist.normal(FAR_Y:mean(), 10 * size):log_pdf(at_center)
      + dist.half_cauchy(2.5 * size):log_pdf(p.sigma)
      + math.log(p.sigma)
    assert.near(expected, (model:log_prior(x)), 1e-9)
  end)

  for name, response in pairs(RESPONSES) do
    it("gives the same answers in other units: " .. name, function()
      local make, is_linear = models[name .. "_regression"], name == "linear"
      local near = make({ X = X + 1, y = response, intercept = true })
      local far = make({ X = FAR_X, y = is_linear and FAR_Y or response, intercept = true })
      assert(near:check_gradient())
      local function in_near_units(values)
        return is_linear and (values - 5e10) / 1e8 or values
      end
      local expected = near:predict(sgbl.find_mode(near), X + 1)
      gradients.assert_close(expected, in_near_units(far:predict(sgbl.find_mode(far), FAR_X)), 1e-5)

      local run = { chains = 2, warmup = 200, draws = 400, seed = 1 }
      local mean, sd = near:predict(log.quietly(sgbl.sample, near, run), X + 1)
      local gap = in_near_units(far:predict(log.quietly(sgbl.sample, far, run), FAR_X)) - mean
      -- Each mean is of at least 200 effective draws.
      assert.near(0, gap:ediv(sd):norm("max"), 5 * math.sqrt(2 / 200))
    end)
  end

  it("lets batches climb to the mode, far from 0", function()
    local model = models.linear_regression({ X = FAR_X, y = FAR_Y, intercept = true })
    local _, exact = sgbl.find_mode(model)
    local _, by_batches = sgbl.find_mode(model, { batch_size = 20, seed = 1 })
    assert.near(exact.log_density, by_batches.log_density, 0.5)
  end)

  it("lets Gibbs draws find the exact posterior, far from 0", function()
    local model =
      models.linear_regression({ X = FAR_X, y = FAR_Y, intercept = true, noise_sd = 2e9 })
    local draws = sgbl.sample(model, { method = "gibbs", chains = 1, draws = 2000, seed = 1 })
    local mean, sd = model:predict(draws, FAR_X)
    local gap = mean - model:predict(sgbl.find_mode(model), FAR_X)
    assert.near(0, gap:ediv(sd):norm("max"), 4.5 / math.sqrt(2000))
  end)

  it("includes the same predictors in other units", function()
    local function inclusion(rows, response)
      local model = models.spike_and_slab({ X = rows, y = response, intercept = true })
      return model:inclusion(sgbl.sample(model, { chains = 1, draws = 2000, seed = 1 }))
    end
    local noisy = 3 * sgbl.rng(2):normal(ROWS)
    local near, stderr = inclusion(X, y + noisy)
    local far = inclusion(FAR_X, FAR_Y + 1e8 * noisy)
    assert.is_true((far - near):abs():le(6 * stderr):all())
  end)

  it("leaves room for a column of ones that stands in for the intercept", function()
    local design = sgbl.concat({ X + 2000, sgbl.ones(ROWS, 1) }, { over = "columns" })
    local mode = sgbl.find_mode(models.linear_regression({ X = design, y = y }))
    gradients.assert_close(design:least_squares(y):slice(1, 2), mode:slice(1, 2), 0.01)
  end)

  it("is the same for every storage, and for every shard", function()
    local bits, labels = X:gt(0) + 0, RESPONSES.logistic
    local function shard(j)
      local first, last = j == 1 and 1 or 11, j == 1 and 10 or ROWS
      return { X = bits:slice(first, last), y = labels:slice(first, last) }
    end
    local x = { 0.3, -2, 1 }
    local expected =
      models.logistic_regression({ X = bits, y = labels, intercept = true }):log_prior(x)
    for _, model in ipairs({
      models.logistic_regression({ X = bits:to("sparse"), y = labels, intercept = true }),
      models.logistic_regression({ X = bits:to("bits"), y = labels, intercept = true }),
      models.logistic_regression({ data = shard, intercept = true }):shard(1, 2),
      models.logistic_regression({ data = shard, intercept = true }):shard(2, 2),
    }) do
      assert.near(expected, (model:log_prior(x)), 1e-12)
    end
  end)

  it("gives way to the fixed one that a checkpoint's run began with", function()
    local scratch <close> = files.scratch()
    local function sample(options, draws, path)
      options.X, options.y, options.intercept = X, y, true
      local run = { chains = 1, warmup = 50, draws = draws, seed = 1, checkpoint = path }
      return log.quietly(sgbl.sample, models.linear_regression(options), run):matrix()
    end
    local fixed, path =
      { prior_sd = 1, intercept_sd = 10, sigma_scale = 2.5 }, scratch.path("a.npz")
    sample(fixed, 10, path)
    files.assert_values(sample(fixed, 20), sample({}, 20, path))
    sample({}, 10, scratch.path("b.npz"))
    files.assert_values(sample({}, 20), sample({}, 20, scratch.path("b.npz")))
  end)
end)

describe("a net's default", function()
  it("gives the same answers in other units, noise included", function()
    local function predict(rows, response, noise_sd)
      local options = { X = rows, y = response, output = "gaussian", noise_sd = noise_sd }
      options.hidden, options.activation = { 4 }, "tanh"
      local mean, _, sd = models.mlp(options):fit({ iterations = 100, seed = 1 }):predict(rows)
      return mean, sd
    end
    for _, noise_sd in ipairs({ false, 0.5 }) do
      local mean, sd = predict(X, y, noise_sd or nil)
      local far_mean, far_sd = predict(FAR_X, FAR_Y, noise_sd and 1e8 * noise_sd or nil)
      gradients.assert_close(mean, (far_mean - 5e10) / 1e8, 1e-3)
      gradients.assert_close(sd, far_sd / 1e8, 1e-3)
    end
  end)

  it("does not keep the noise of a mode that fits its rows' noise", function()
    local rows = rng:normal(1060, 8)
    local response = rows:column(1) + rng:normal(1060)
    local net =
      models.mlp({ X = rows:slice(1, 60), y = response:slice(1, 60), output = "gaussian" })
    local posterior = log.quietly(net.sample, net, { init = net:fit({ seed = 1 }), seed = 1 })
    -- The sd of 60 residuals is known to 9%, and 0.75 is the coverage of one that is 30% too small.
    assert.is_true(posterior:score(rows:slice(61), response:slice(61)).coverage > 0.75)
  end)
end)

-- Default priors yield to data that determine a slope, and still hold where none do.
local log = require("sgbl.log")

local models, ROWS = sgbl.models, 200

local function beside(...)
  return sgbl.concat({ ... }, { over = "columns" })
end

local function slopes_of(name, X, y, prior_sd)
  local options = { X = X, y = y, intercept = true, prior_sd = prior_sd }
  return select(2, sgbl.find_mode(models[name .. "_regression"](options))).parameters.beta
end

describe("the default prior, on a hard design,", function()
  local rng = sgbl.rng(1)
  local z, w, noise = rng:normal(ROWS), rng:normal(ROWS), 0.3 * rng:normal(ROWS)
  local year = 2010 + 5 * z

  it("samples the least-squares posterior of a year and its square", function()
    local y = z ^ 2 + noise
    local centered = beside(sgbl.ones(ROWS), 5 * z, (5 * z) ^ 2)
    local exact = centered:least_squares(y)
    local sigma = (y - centered * exact):norm() / math.sqrt(ROWS - 3)
    local sd = sigma * math.sqrt((centered:t() * centered):inverse()[3][3])
    for _, options in ipairs({
      { X = beside(year, year ^ 2), y = y, intercept = true },
      { X = beside(year, year ^ 2, sgbl.ones(ROWS)), y = y },
    }) do
      local draws = sgbl.sample(models.linear_regression(options), { chains = 2, seed = 1 })
      assert.same({}, draws.warnings)
      -- There are at least 400 effective draws.
      assert.near(exact[3], draws:mean("beta[2]"), 5 * sd / math.sqrt(400))
      assert.near(sd, draws:sd("beta[2]"), 5 * sd / math.sqrt(800))
    end
  end)

  it("lets a diagonal variational fit find the mean of those slopes", function()
    local model =
      models.linear_regression({ X = beside(year, year ^ 2), y = z ^ 2 + noise, intercept = true })
    local fit = log.quietly(sgbl.variational.fit, model, { seed = 1 })
    local stderr = 0.3 / (25 * math.sqrt(2 * ROWS))
    assert.near(0.04, fit:mean()[2], 5 * stderr)
  end)

  it("knows the mode of those slopes when it has reached it, from any start", function()
    local model =
      models.linear_regression({ X = beside(year, year ^ 2), y = z ^ 2 + noise, intercept = true })
    for seed = 1, 60 do
      assert.same({}, select(2, sgbl.find_mode(model, { seed = seed })).warnings)
    end
  end)

  it("finds the effect of a difference in every model, beside duplicates", function()
    local other = rng:normal(ROWS)
    local X = beside(1e4 * z, 1e4 * z + 100 * w, other, other)
    for name, y in pairs({
      linear = w + noise,
      logistic = rng:bernoulli(w:sigmoid()),
      poisson = rng:poisson(w:exp()),
    }) do
      -- The same fit, of uncorrelated columns under a flat prior.
      local expected = slopes_of(name, beside(z, w, other), y, 1e3)[2] / 100
      local slopes = slopes_of(name, X, y)
      assert.near(expected, slopes[2], 0.02 * expected)
      assert.near(slopes[3], slopes[4], 1e-4)
    end
    local classes = (w + noise):round():clamp(-1, 1) + 2
    local flat = slopes_of("softmax", beside(z, w, other), classes, 1e3)[2] / 100
    local slopes = slopes_of("softmax", X, classes)[2]
    assert.near(1, (slopes[3] - slopes[1]) / (flat[3] - flat[1]), 0.25)
  end)

  it("finds a difference among more columns than rows, and in a wide sparse table", function()
    local pair = beside(1e4 * z, 1e4 * z + 100 * w)
    local wide = beside(pair, rng:normal(ROWS, 230))
    local model = models.spike_and_slab({ X = wide, y = w + noise, intercept = true })
    local draws = log.quietly(sgbl.sample, model, { chains = 1, draws = 300, seed = 1 })
    local stderr = 0.003 / math.sqrt(ROWS)
    assert.near(0.01, draws:mean("beta[2]"), 5 * stderr)
    local sparse = beside(sgbl.zeros(ROWS, 400), pair):to("sparse")
    assert.near(0.01, slopes_of("linear", sparse, w + noise)[402], 5 * stderr)
  end)

  it("follows the bulk of a skewed column", function()
    local outlier = z + 3
    outlier[1] = 9999
    for _, x in ipairs({ (3 * z):exp(), (3 * z):exp():emul(w:gt(0.2)), outlier }) do
      local y = rng:bernoulli((x - 2):sigmoid())
      local expected = slopes_of("logistic", beside(x), y, 1e3)[1]
      assert.near(expected, slopes_of("logistic", beside(x), y)[1], 0.05 * expected)
    end
  end)

  it("keeps its usual width under separation", function()
    local model = models.logistic_regression({ X = beside(z, w), y = z:gt(0) })
    local _, gradient = model:log_prior({ 1, 0 })
    local precision = z:variance({ ddof = 0 }) / 2.5 ^ 2
    assert.near(-precision / (1 + precision / 5), gradient[1], 1e-9)
  end)

  it("is the same for shards as for all the rows", function()
    local X, y = beside(year, year ^ 2), z ^ 2 + noise
    local whole = models.linear_regression({ X = X, y = y, intercept = true })
    local sharded = models.linear_regression({
      intercept = true,
      data = function(j)
        local rows = (j == 1 and z:lt(0.5) or z:ge(0.5)):find()
        return { X = X:take(rows), y = y:take(rows) }
      end,
    })
    local x, info = sgbl.find_mode(whole)
    assert.is_true(info.converged)
    assert.near(whole:log_prior(x), (sharded:shard(1, 2):log_prior(x)), 1e-6)
  end)
end)

describe("a net's default fit", function()
  it("is about level with least squares on a small noisy table", function()
    local rng = sgbl.rng(1)
    local X = rng:normal(1100, 8)
    local y = X:column(1) + rng:normal(1100)
    local data = { X = X:slice(1, 100), y = y:slice(1, 100), output = "gaussian", hidden = { 30 } }
    local net = models.mlp(data)
    local function error_of(options)
      return net:fit(options):score(X:slice(101), y:slice(101)).rmse
    end
    -- The noise's sd is 1, and that of y is 1.41.
    assert.is_true(error_of({ seed = 1 }) < 1.25)
    assert.is_true(error_of({ seed = 1, iterations = 2000 }) > 1.41)
  end)
end)

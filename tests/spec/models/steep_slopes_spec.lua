-- Under a link, default priors have t tails, which leave a steep slope to its data.
local gradients = require("support.gradients")
local log = require("sgbl.log")
local native = require("sgbl.native.model")

local dist, models, ROWS = sgbl.dist, sgbl.models, 3000

local function beside(...)
  return sgbl.concat({ ... }, { over = "columns" })
end

local function t_law(degrees, center, sd)
  return dist.student_t(degrees, center, sd * math.sqrt(1 + 1 / degrees))
end

-- The mean and sd of one slope, on a grid.
local function by_quadrature(grid, log_density)
  local logs = sgbl.zeros(#grid)
  for index = 1, #grid do
    logs[index] = log_density(grid[index])
  end
  local weights = (logs - logs:max()):exp()
  local mean = weights:dot(grid) / weights:sum()
  return mean, math.sqrt(weights:dot((grid - mean) ^ 2) / weights:sum())
end

describe("the default prior under a link", function()
  local rng = sgbl.rng(1)
  local z, edge = rng:normal(ROWS), -3.5 * rng:uniform(ROWS)
  local labels, counts = rng:bernoulli((17 * z):sigmoid()), rng:poisson((17 * edge):exp())

  local function of_labels(slope)
    return dist.bernoulli_logit(slope * z):log_pdf(labels):sum()
  end
  local function of_counts(slope)
    return slope * counts:dot(edge) - (slope * edge):exp():sum()
  end

  for name, case in pairs({
    logistic = { x = z, y = labels, likelihood = of_labels, sd = 2.5 },
    softmax = { x = z, y = labels + 1, likelihood = of_labels, sd = 2.5 * math.sqrt(2) },
    poisson = { x = edge, y = counts, likelihood = of_counts, sd = 2.5 },
  }) do
    it("leaves a steep slope to its data: " .. name, function()
      local grid, law = sgbl.linspace(5, 35, 100), t_law(4, 0, case.sd / case.x:sd({ ddof = 0 }))
      local mean, sd = by_quadrature(grid, function(slope)
        return case.likelihood(slope) + law:log_pdf(slope)
      end)
      assert.near((by_quadrature(grid, case.likelihood)), mean, 0.7 * sd)
      local model = models[name .. "_regression"]({ X = beside(case.x), y = case.y })
      local values =
        sgbl.sample(model, { chains = 2, warmup = 200, draws = 600, seed = 1 }):matrix()
      local slopes = name == "softmax" and values:column(2) - values:column(1) or values:column(1)
      -- There are at least 300 effective draws.
      assert.near(mean, slopes:mean(), 5 * sd / math.sqrt(300))
      assert.near(sd, slopes:sd(), 5 * sd / math.sqrt(600))
    end)
  end

  it("has a posterior mean under separation, which the sampler finds", function()
    local x = z:slice(1, 40)
    local law = t_law(4, 0, 2.5 / x:sd({ ddof = 0 }))
    local mean, sd = by_quadrature(sgbl.linspace(0, 500, 1000), function(slope)
      return (slope * x:abs()):sigmoid():log():sum() + law:log_pdf(slope)
    end)
    local draws =
      sgbl.sample(models.logistic_regression({ X = beside(x), y = x:gt(0) }), { seed = 1 })
    assert.near(mean, draws:mean("beta[1]"), 5 * sd / math.sqrt(400))
  end)

  it("keeps the posterior of a consensus shard proper, though its rows separate", function()
    local x = z:slice(1, 60)
    local model = models.logistic_regression({ X = beside(x), y = x:gt(0) })
    local options = { shards = 6, correct = false, seed = 1 }
    local shard = log.quietly(sgbl.distributed.consensus, model, options).shard_draws[1]
    local width = 2.5 / x:sd({ ddof = 0 })
    local law, bound = t_law(4, 0, width), dist.normal(0, 5 * width)
    local mean, sd = by_quadrature(sgbl.linspace(-5, 200, 400), function(slope)
      local prior = law:log_pdf(slope) + bound:log_pdf(slope)
      return (slope * x:slice(1, 10):abs()):sigmoid():log():sum() + prior / 6
    end)
    assert.near(mean, shard:mean("beta[1]"), 5 * sd / math.sqrt(100))
  end)

  local X = beside(z, edge:gt(-1) + 0)
  local sds, centers = 2.5 * sgbl.vector({ 1 / z:sd({ ddof = 0 }), 1 }), X:mean({ over = "rows" })
  local at = sgbl.vector({ 17, -9, 30 })

  it("is the documented density, for sparse rows and for shards too", function()
    local expected = t_law(4, 0, sds):log_pdf(at:slice(1, 2)):sum()
      + t_law(4, 0, 10):log_pdf(at[3] + centers:dot(at:slice(1, 2)))
    local function shard(j)
      local rows = (j == 1 and X:column(2) or 1 - X:column(2)):find()
      return { X = X:take(rows), y = labels:take(rows) }
    end
    for _, model in ipairs({
      models.logistic_regression({ X = X, y = labels, intercept = true }),
      models.logistic_regression({ X = X:to("sparse"), y = 2 * labels - 1, intercept = true }),
      models.logistic_regression({ data = shard, intercept = true }):shard(1, 2),
      models.logistic_regression({ data = shard, intercept = true }):shard(2, 2),
    }) do
      assert.near(expected, (model:log_prior(at)), 1e-9)
    end
  end)

  it("is a t law of the differences among classes, and a normal of their mean", function()
    local model = models.softmax_regression({ X = beside(z), y = 1 + labels + X:column(2) })
    local beta = sgbl.vector({ 20, -3, 7 })
    local u = beta / sds[1]
    local squares = ((u - u:mean()) ^ 2):sum()
    -- In 2 dimensions, a t law with 4 degrees and the squared scale 6 / 4 has the peak 1 / (3 pi).
    local expected = -math.log(3 * math.pi) - 3 * math.log(1 + squares / 6)
    expected = expected + dist.normal(0, 1):log_pdf(math.sqrt(3) * u:mean()) - 3 * math.log(sds[1])
    assert.near(expected, (model:log_prior(beta)), 1e-9)
  end)

  it("has the gradient and the curvature of its density, far out", function()
    local function differences(of, x)
      local rows = {}
      for index = 1, #x do
        local step = sgbl.zeros(#x)
        step[index] = 1e-4
        rows[index] = (of(x + step) - of(x - step)) / 2e-4
      end
      return rows
    end
    local classes = 1 + labels + X:column(2)
    local softmax = models.softmax_regression({ X = X, y = classes, intercept = true })
    local x = 20 * sgbl.rng(2):normal(9)
    local slopes = differences(function(point)
      return (softmax:log_prior(point))
    end, x)
    gradients.assert_close(sgbl.vector(slopes), select(2, softmax:log_prior(x)), 1e-6)

    local logistic = models.logistic_regression({ X = X, y = labels, intercept = true })
    local bends = differences(function(point)
      return -select(2, logistic:log_density(point))
    end, at)
    for index, row in ipairs(bends) do
      gradients.assert_close(row, native.curvature(logistic, at)[index], 1e-5)
    end
  end)

  it("fades to a normal with few outcomes, and leaves a given prior normal", function()
    local x = z:slice(1, 50)
    local sd = 2.5 / x:sd({ ddof = 0 })
    for ones, law in pairs({ [1] = dist.normal(0, sd), [5] = t_law(16, 0, sd) }) do
      local model = models.logistic_regression({ X = beside(x), y = sgbl.range(50):le(ones) })
      assert.near(law:log_pdf(17), (model:log_prior({ 17 })), 1e-9)
    end
    local given = models.logistic_regression({ X = beside(z), y = labels, prior_sd = 3 })
    assert.near(dist.normal(0, 3):log_pdf(17), (given:log_prior({ 17 })), 1e-9)
  end)
end)

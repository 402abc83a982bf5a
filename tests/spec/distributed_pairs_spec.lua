-- One test for each "yes" in the table of docs/distributed.md. All but spike and slab have the same
-- Gaussian posterior, whose mean is 5 sds from the prior's.
local posteriors = require("support.posteriors")
local sgbl = require("sgbl")
local assert_fails = require("support.files").assert_fails

local dist, distributed = sgbl.dist, sgbl.distributed

local signs = sgbl.range(24) % 2 * 2 - 1
local X = sgbl.concat({ sgbl.ones(24), signs }, { over = "columns" })
local y = X * sgbl.vector({ 1, -1 }) + sgbl.rng(1):normal(24)
local exact = { mean = X:t() * y / 25, sd = sgbl.ones(2) / 5 }

local function written(trace)
  return sgbl.model({
    parameters = { beta = sgbl.real(2) },
    data = { X = X, y = y },
    log_prior = function(p)
      return dist.normal(0, 1):log_pdf(p.beta)
    end,
    log_likelihood = function(p, d)
      return dist.normal(d.X * p.beta, 1):log_pdf(d.y)
    end,
    trace = trace,
  })
end

local regression = sgbl.models.linear_regression({ X = X, y = y, noise_sd = 1 })

local DRAWS = 600

-- Each gives the mean, and the sd if it has one.
local METHODS = {
  consensus = function(model, sampler)
    sampler.draws, sampler.warmup = DRAWS, sampler.method ~= "metropolis" and 100 or nil
    local options = { shards = 2, sampler = sampler, correct = false, seed = 1 }
    local draws = distributed.consensus(model, options)
    return draws:mean(), draws:sd()
  end,
  ep = function(model, sampler)
    local is_noisy = sampler.method == "metropolis" or sampler.method == "gibbs"
    sampler.draws, sampler.warmup = is_noisy and DRAWS or 30, not is_noisy and 30 or nil
    local options = { shards = 2, iterations = 4, sampler = sampler, correct = false, seed = 1 }
    local q = distributed.ep(model, options)
    return q:mean(), q:variance():sqrt()
  end,
  snep = function(model, sampler)
    local options = { shards = 2, iterations = DRAWS, sampler = sampler, seed = 1 }
    options.schedule, options.correct = "cyclic", false
    options.init = sgbl.family.normal({ mean = { 0.5, -0.5 }, variance = 0.2 })
    options.draws_per_step = rawget(model, "needs_main_thread") and 1 or nil
    local q = distributed.snep(model, options)
    return q:mean(), q:variance():sqrt()
  end,
}

-- The slowest of these chains has an effective draw in about five.
local TOLERANCE = posteriors.Z * math.sqrt(5 / DRAWS)

local function assert_reaches(expected, method, model, sampler)
  local mean, sd = posteriors.quietly(METHODS[method], model, sampler)
  assert.near(0, (mean - expected.mean):ediv(expected.sd):abs():max(), TOLERANCE)
  assert.near(0, (sd:ediv(expected.sd) - 1):abs():max(), TOLERANCE / math.sqrt(2))
end

describe("with the sampler", function()
  local names = { "nuts", "hmc", "mala", "metropolis", "sgld", "sghmc", "sgnht", "recipe", "gibbs" }
  for _, name in ipairs(names) do
    for _, method in ipairs({ "consensus", "ep", "snep" }) do
      it(("%s, %s reaches the posterior"):format(name, method), function()
        local sampler = { method = name }
        if name == "recipe" then
          sampler.D, sampler.step_size, sampler.thin = 1, 0.01, method ~= "snep" and 20 or nil
        end
        assert_reaches(exact, method, regression, sampler)
      end)
    end
  end
end)

describe("on", function()
  local net_options = { hidden = {}, output = "gaussian", noise_sd = 1, prior_sd = 1 }
  net_options.X, net_options.y = signs:as_column(), y
  local models = {
    ["a built-in regression"] = regression,
    ["a traced model"] = written(true),
    ["a model that calls Lua"] = written(false),
    ["a neural net"] = sgbl.models.mlp(net_options),
    ["a model whose data is a function"] = sgbl.models.linear_regression({
      data = function(j)
        return { X = X:slice(12 * j - 11, 12 * j), y = y:slice(12 * j - 11, 12 * j) }
      end,
      noise_sd = 1,
    }),
  }
  for name, model in pairs(models) do
    for _, method in ipairs({ "consensus", "ep", "snep" }) do
      it(("%s, %s reaches the posterior"):format(name, method), function()
        assert_reaches(exact, method, model, { method = "mala" })
      end)
    end

    it(name .. ", downpour reaches the mode", function()
      local options = { shards = 2, iterations = 300, sync_every = 1, seed = 1 }
      options.optimizer, options.schedule = { "sgd", learning_rate = 0.1 }, "cyclic"
      local x = posteriors.quietly(distributed.downpour, model, options)
      assert.near(0, (x - exact.mean):ediv(exact.sd):abs():max(), TOLERANCE)
    end)
  end

  local problem = {
    X = X,
    y = y + (0.4 - signs:dot(y) / 24) * signs,
    noise_sd = 1,
    prior_sd = 1,
    inclusion = 0.3,
  }
  local summed = require("support.spike_slab_oracle").posterior(problem)
  local sparse = sgbl.models.spike_and_slab(problem)

  it("spike and slab, ep reaches the sum over all sets of predictors", function()
    local expected = { mean = summed.mean, sd = (summed.square - summed.mean ^ 2):sqrt() }
    assert.is_true(summed.inclusion[2] > 0.2 and summed.inclusion[2] < 0.8)
    assert_reaches(expected, "ep", sparse, { method = "gibbs" })
  end)

  it("spike and slab, only Gibbs is taken", function()
    assert_fails('"gibbs"', distributed.ep, sparse, { shards = 2, sampler = "nuts", seed = 1 })
    assert_fails('"gibbs"', distributed.downpour, sparse, { shards = 2, seed = 1 })
  end)

  it("a model without rows, every method stops", function()
    local rowless = sgbl.model({ parameters = { x = sgbl.real() } })
    for _, method in ipairs({ "consensus", "ep", "snep", "downpour" }) do
      assert_fails("has no `data`", distributed[method], rowless, { shards = 2, seed = 1 })
    end
  end)
end)

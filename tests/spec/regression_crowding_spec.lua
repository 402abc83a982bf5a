-- The default priors of classes, where the columns are many for the rows.
local default_prior = require("sgbl.models.default_prior")
local log = require("sgbl.log")
local sgbl = require("sgbl")

local function prior_sds(name, X, y)
  local rows = { X = X, y = y, numeric = sgbl.range(X.cols), coding = { levels = {} } }
  local options = { intercept = true }
  local scales = default_prior.measure(name, options, rows)
  return default_prior.choose(name, options, rows, scales).prior_sds:emul(X:sd({ over = "rows" }))
end

local function noise(seed, rows, columns)
  local rng = sgbl.rng(seed)
  return rng:normal(rows, columns), rng:bernoulli(0.5, rows):to("double"), rng
end

describe("a crowded logistic regression", function()
  it("predicts noise about as a coin does", function()
    local X, y, rng = noise(1, 60, 36)
    local model = sgbl.models.logistic_regression({ X = X, y = y, intercept = true })
    local options = { chains = 1, warmup = 100, draws = 150, seed = 1 }
    local chances = model:predict(log.quietly(sgbl.sample, model, options), rng:normal(200, 36))
    -- The expected loss on fair coins: 0.69 at best, and about 1.8 under sds of 2.5.
    assert.is_true(-(chances:log() + (1 - chances):log()):mean() / 2 < 1)
  end)

  it("leaves a slope that stands out its wide prior", function()
    local X, _, rng = noise(2, 200, 100)
    local y = rng:bernoulli((2 * X:column(7)):sigmoid()):to("double")
    local sds = prior_sds("logistic_regression", X, y)
    assert.near(2.5, sds[7], 0.02)
    assert.is_true(sds:median() < 1)
  end)

  it("gives many slopes about their own size", function()
    local X, _, rng = noise(3, 600, 200)
    local slopes = 0.15 * rng:normal(200)
    local y = rng:bernoulli((X * slopes):sigmoid()):to("double")
    -- The share that they explain is known to about 15%, and the prior errs on the wide side.
    local ratio = prior_sds("logistic_regression", X, y):median() / slopes:sd()
    assert.is_true(ratio > 0.6 and ratio < 3)
  end)

  it("does not depend on the columns' units, nor on which class is which", function()
    local X, y, rng = noise(4, 150, 300)
    local sds = prior_sds("logistic_regression", X, y)
    local moved = X:emul(rng:normal(300):exp()) + 10 * rng:normal(300)
    assert.near(0, (prior_sds("logistic_regression", moved, 1 - y) - sds):norm("max"), 1e-6)
    assert.is_true(sds:median() < 1)
  end)

  it("bears constant and repeated columns, one that separates, and a single class", function()
    local X, y = noise(5, 20, 10)
    local odd = sgbl.concat({ X, X, sgbl.ones(20, 1) }, { over = "columns" })
    local separating = sgbl.concat({ odd, y:as_column() }, { over = "columns" })
    for _, case in ipairs({ { odd, y }, { separating, y }, { odd, 0 * y } }) do
      local model = sgbl.models.logistic_regression({ X = case[1], y = case[2], intercept = true })
      assert.is_true(math.abs((model:log_density(sgbl.ones(model.dimension)))) < math.huge)
    end
  end)
end)

describe("the default priors", function()
  it("narrow for softmax too, but not for other responses or with room to spare", function()
    local X, y, rng = noise(6, 150, 60)
    assert.is_true(prior_sds("softmax_regression", X, rng:integer(1, 3, 150)):median() < 1)
    assert.is_true(prior_sds("logistic_regression", X:slice(1, 14), y:slice(1, 14)):median() > 2)
    assert.is_true(prior_sds("poisson_regression", X, y):min() > 2.4)
    assert.is_true(prior_sds("logistic_regression", X:columns(sgbl.range(10)), y):min() > 2.4)
  end)
end)

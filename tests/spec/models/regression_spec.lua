local gradients = require("support.gradients")

local dist, models = sgbl.dist, sgbl.models
local rng = sgbl.rng(21)

local ROWS, CLASSES = 1300, 3

-- Seven categorical predictors of four levels each, which is enough to be split into patterns.
local function one_hot()
  local parts = {}
  for i = 1, 7 do
    parts[i] = rng:integer(1, 4, ROWS):as_column():eq(sgbl.range(4):t())
  end
  return sgbl.concat(parts, { over = "columns" })
end

local DESIGNS = {
  narrow = rng:normal(ROWS, 3),
  wide = rng:normal(ROWS, 13):to("float"),
  sparse = rng:normal(ROWS, 9):emul(rng:bernoulli(0.1, ROWS, 9)):to("sparse"),
  ["long rows of ones"] = sgbl.concat(
    { sgbl.eye(ROWS, 1) * sgbl.ones(1, 70), rng:bernoulli(0.2, ROWS, 3) },
    { over = "columns" }
  ),
  ["one-hot"] = one_hot():to("bits"),
}

-- Each family's responses, and its log likelihood in plain array arithmetic.
local FAMILIES = {
  linear = {
    y = rng:normal(ROWS),
    pointwise = function(eta, y, p)
      return -0.5 * ((y - eta) / p.sigma) ^ 2 - math.log(p.sigma * math.sqrt(2 * math.pi))
    end,
  },
  logistic = {
    y = rng:bernoulli(0.4, ROWS),
    pointwise = function(eta, y)
      return y:emul(eta) - sgbl.log(1 + eta:exp())
    end,
  },
  poisson = {
    y = rng:poisson(2, ROWS),
    pointwise = function(eta, y)
      return y:emul(eta) - eta:exp() - sgbl.lgamma(y + 1)
    end,
  },
  softmax = {
    y = rng:integer(1, CLASSES, ROWS),
    pointwise = function(eta, y)
      return eta:log_softmax():emul(y:as_column():eq(sgbl.range(CLASSES):t()))
    end,
  },
}

describe("a built-in regression", function()
  for name, family in pairs(FAMILIES) do
    for form, X in pairs(DESIGNS) do
      it(("matches its formula and finite differences: %s, %s"):format(name, form), function()
        local options = { X = X, y = family.y, prior_sd = 2, intercept = true, intercept_sd = 3 }
        options.sigma_scale = name == "linear" and 2.5 or nil
        local model = models[name .. "_regression"](options)
        local x = model:init({ seed = 1, radius = 0.3 })
        local p = model:constrain(x)
        for _, rows in ipairs({ sgbl.range(ROWS), rng:integer(1, ROWS, 1001), { 9, 2, 9 } }) do
          local expected =
            family.pointwise(X:take(rows) * p.beta + p.intercept, family.y:take(rows), p)
          local value = model:log_likelihood(x, #rows < ROWS and rows or nil)
          gradients.assert_close(expected:sum(), value, 1e-12)
          gradients.assert_gradient(model, x, name, #rows < ROWS and rows or nil)
        end

        local prior = dist.normal(0, 2):log_pdf(p.beta):sum()
          + sgbl.concat({ dist.normal(0, 3):log_pdf(p.intercept) }):sum()
          + (p.sigma and dist.half_cauchy(2.5):log_pdf(p.sigma) + math.log(p.sigma) or 0)
        assert.near(prior, (model:log_prior(x)), 1e-11)
        gradients.assert_close(x, model:unconstrain(p), 1e-14)
      end)
    end
  end

  it("agrees with the traced model, by patterns and by batches", function()
    local X, y = DESIGNS["one-hot"], FAMILIES.logistic.y
    local built_in = models.logistic_regression({ X = X, y = 2 * y - 1, prior_sd = 1 })
    local traced = sgbl.model({
      parameters = { beta = sgbl.real(X.cols) },
      data = { X = X, y = y },
      log_prior = function(p)
        return dist.normal(0, 1):log_pdf(p.beta)
      end,
      log_likelihood = function(p, d)
        return dist.bernoulli_logit(d.X * p.beta):log_pdf(d.y)
      end,
    })
    local x = traced:init({ seed = 2 })
    for _, rows in ipairs({ false, { 4, 8 }, rng:integer(1, ROWS, 999) }) do
      local expected = sgbl.concat({ built_in:log_density(x, rows or nil) })
      gradients.assert_close(expected, sgbl.concat({ traced:log_density(x, rows or nil) }), 1e-11)
    end
  end)

  it("gives minus its Hessian as curvature", function()
    for _, name in ipairs({ "linear", "logistic", "poisson" }) do
      for _, X in pairs(DESIGNS) do
        local noise_sd = name == "linear" and 0.7 or nil
        local options = { X = X, y = FAMILIES[name].y, intercept = true, noise_sd = noise_sd }
        local model = models[name .. "_regression"](options)
        local x = model:init({ seed = 3, radius = 0.2 })
        local hessian = gradients.jacobian(function(point)
          return select(2, model:log_density(point))
        end, x)
        gradients.assert_close(-hessian, require("sgbl.native.model").curvature(model, x), 1e-6)
      end
    end
  end)

  it("is exact where the sigmoid saturates", function()
    local model =
      models.logistic_regression({ X = sgbl.ones(8, 1), y = { 1, 0, 1, 0, 1, 0, 1, 0 } })
    local value, gradient = model:log_likelihood({ 900 })
    assert.same({ -3600, -4 }, { value, gradient[1] })
  end)

  it("names the row or shape that is wrong", function()
    local X = { { 1 }, { 2 }, { 3 } }
    local cases = {
      ["row 2 of y is 2, but must be 0 or 1"] = { "logistic", X = X, y = { 1, 2, 0 } },
      ["row 3 of y is %-1"] = { "logistic", X = X, y = { 1, 0, -1 } },
      ["row 1 of y is 0.5"] = { "poisson", X = X, y = { 0.5, 0, 1 } },
      ["row 2 of y is 0"] = { "softmax", X = X, y = { 1, 0, 2 } },
      ["row 3 of y is 3"] = { "softmax", X = X, y = { 1, 2, 3 }, classes = 2 },
      ["row 3 of y is nan"] = { "linear", X = X, y = { 1, 0, 0 / 0 } },
      ["in X, row 2, column 1 is inf"] = { "linear", X = { { 1 }, { 1 / 0 } }, y = { 1, 0 } },
      ["3 x 1 matrix, so y must be a vector of 3"] = { "linear", X = X, y = { 1 } },
      ['unknown option "noise_sd"'] = { "poisson", X = X, y = { 1, 1, 1 }, noise_sd = 1 },
    }
    for message, options in pairs(cases) do
      local make = models[table.remove(options) .. "_regression"]
      assert.error_matches(function()
        make(options)
      end, message)
    end
  end)
end)

describe("predictions", function()
  local X = sgbl.matrix({ { 1, 0.5 }, { -2, 1 }, { 0, 0 } })
  local points = sgbl.matrix({ { 0.3, -0.2, 0.1 }, { -0.4, 0.6, 0.5 } })
  local logistic = models.logistic_regression({ X = X, y = { 1, 0, 0 }, intercept = true })

  it("average the mean response over draws", function()
    local each = sgbl.sigmoid(X * points:columns({ 1, 2 }):t() + points:column(3))
    gradients.assert_close(each:column(1), (logistic:predict(points[1], X)), 1e-14)
    local mean, sd = logistic:predict(sgbl.draws({ points }, { model = logistic }), X:to("sparse"))
    gradients.assert_close(each:mean({ over = "columns" }), mean, 1e-14)
    gradients.assert_close(each:sd({ over = "columns" }), sd, 1e-14)
  end)

  it("give a probability for each class", function()
    local model = models.softmax_regression({ X = X, y = { 1, 3, 2 } })
    local beta = rng:normal(2, 3)
    gradients.assert_close((X * beta):softmax(), (model:predict(beta:flatten(), X)), 1e-14)
  end)

  it("simulate responses with the model's mean and variance", function()
    local count, eta = 5000, X * { 0.3, -0.2 }
    local p = eta:sigmoid()
    local cases = {
      { "linear", { 0.3, -0.2, math.log(2) }, eta, sgbl.ones(3) * 4 },
      { "logistic", { 0.3, -0.2 }, p, p:emul(1 - p) },
      { "poisson", { 0.3, -0.2 }, eta:exp(), eta:exp() },
      { "softmax", { 0, 0.3, 0, -0.2 }, 1 + p, p:emul(1 - p) },
    }
    for _, case in ipairs(cases) do
      local name, x, mean, variance = table.unpack(case)
      local model =
        models[name .. "_regression"]({ X = X, y = { 1, 1, name == "softmax" and 2 or 0 } })
      local draws = model:simulate(sgbl.zeros(count, #x) + x, X, { seed = 1 })
      local z = (draws - mean):ediv(variance:sqrt())
      assert.is_true(z:mean({ over = "rows" }):abs():max() < 5 / math.sqrt(count))
      assert.near(1, (z ^ 2):mean(), 5 * (z ^ 2):sd() / math.sqrt(3 * count))
    end
  end)

  it("refuse other shapes", function()
    assert.error_matches(function()
      logistic:predict(points, sgbl.zeros(4, 3))
    end, "rows of 2 values, but got a 4 x 3 matrix")
    assert.error_matches(function()
      logistic:predict({ 1, 2 }, X)
    end, "model's 3 parameters, got a vector of 2")
  end)
end)

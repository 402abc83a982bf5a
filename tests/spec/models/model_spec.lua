local gradients = require("support.gradients")

local dist = sgbl.dist

local function normal_log_pdf(x, mean, sd)
  return -0.5 * ((x - mean) / sd) ^ 2 - math.log(sd * math.sqrt(2 * math.pi))
end

local function regression(options)
  local rng = sgbl.rng(1)
  local data = { X = rng:normal(7, 2), y = rng:normal(7) }
  local model = sgbl.model({
    parameters = { sigma = sgbl.positive(), beta = sgbl.real(2) },
    data = data,
    trace = options and options.trace,
    log_prior = function(p)
      return { dist.normal(0, 10):log_pdf(p.beta), dist.exponential(2):log_pdf(p.sigma) }
    end,
    log_likelihood = function(p, d)
      return dist.normal(d.X * p.beta, p.sigma):log_pdf(d.y)
    end,
    generated = function(p)
      return { variance = p.sigma ^ 2, outer = p.beta:outer(p.beta) }
    end,
  })
  return model, data
end

for _, trace in ipairs({ true, false }) do
  describe("a model with trace = " .. tostring(trace), function()
    local model, data = regression({ trace = trace })
    local x = sgbl.vector({ 0.4, -0.3, math.log(1.5) })

    it("lays out and names its values", function()
      assert.same({ 3, 7, not trace }, { model.dimension, model.rows, model.needs_main_thread })
      assert.same({ "beta[1]", "beta[2]", "sigma" }, model.names)
      assert.same(
        { "sigma", "outer[1,1]", "outer[1,2]" },
        { table.unpack(model.output_names, 3, 5) }
      )
      assert.near(2.25, model:constrain(x).variance, 1e-14)
      assert.matches("beta%[2%], sigma, outer%[2,2%], variance", tostring(model))
    end)

    it("gives the prior with its Jacobian, the plain sum, and the scaled density", function()
      local prior = normal_log_pdf(0.4, 0, 10) + normal_log_pdf(-0.3, 0, 10) + math.log(2) - 3
      prior = prior + math.log(1.5)
      local sum = 0
      for _, i in ipairs({ 2, 6 }) do
        sum = sum + normal_log_pdf(data.y[i], 0.4 * data.X[i][1] - 0.3 * data.X[i][2], 1.5)
      end
      assert.near(prior, (model:log_prior(x)), 1e-12)
      assert.near(sum, (model:log_likelihood(x, { 2, 6 })), 1e-12)
      assert.near(prior + 3.5 * sum, (model:log_density(x, { 2, 6 })), 1e-12)
      gradients.assert_gradient(model, x, "regression", { 2, 6 })
    end)

    it("has batch gradients whose size-weighted mean is the full gradient", function()
      local mean = 0
      for _, rows in ipairs({ { 1, 2, 3 }, { 4, 5, 6 }, { 7 } }) do
        mean = mean + select(2, model:log_density(x, rows)) * #rows / 7
      end
      gradients.assert_close(select(2, model:log_density(x)), mean, 1e-12)
    end)

    it("keeps its own copy of the data", function()
      local other, given = regression({ trace = trace })
      given.y:fill(0)
      given.X:fill(0)
      assert.equal(model:log_density(x), (other:log_density(x)))
    end)

    it("refuses bad points and rows", function()
      assert.error_matches(function()
        model:log_density({ 1, 2 })
      end, "model's 3 unconstrained parameters, got a vector of 2")
      for _, row in ipairs({ 0, 8, 1.5, 0 / 0 }) do
        assert.error_matches(function()
          model:log_likelihood(x, { row })
        end, "row numbers from 1 to 7")
      end
      assert.error_matches(function()
        model:log_density(x, {})
      end, "list of rows is empty")
    end)
  end)
end

describe("a model", function()
  it("orders blocks by bytes, and unpacks live views", function()
    local model =
      sgbl.model({ parameters = { b = sgbl.real(), a = sgbl.real(2), Z = sgbl.real(2, 3) } })
    local x = sgbl.range(9)
    local views = model:unpack(x)
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, views.Z:totable())
    views.b[1] = -1
    assert.equal(-1, x[9])
  end)

  it("starts from a seed", function()
    local model = regression()
    assert.same(model:init({ seed = 1 }):totable(), model:init({ seed = 1 }):totable())
    assert.not_same(model:init({ seed = 0 }):totable(), model:init({ seed = 1 }):totable())
  end)

  it("takes a matrix with named columns as data", function()
    local model = sgbl.model({
      parameters = { a = sgbl.real() },
      data = sgbl.matrix({ { 1, 2 }, { 3, 4 } }):set_labels({ names = { "x", "y" } }),
      log_likelihood = function(p, d)
        return p.a * d.x + d.y
      end,
    })
    assert.equal(46, (model:log_likelihood({ 10 })))
  end)

  it("replays a scalar loop of thousands of steps", function()
    local y = sgbl.rng(2):normal(3000)
    local function garch(p, log_pdf)
      local variance, total = 1, 0
      for t = 2, #y do
        variance = 0.1 + p.alpha * (y[t - 1] - p.mu) ^ 2 + p.beta * variance
        total = total + log_pdf(y[t], p.mu, variance ^ 0.5)
      end
      return total
    end
    local model = sgbl.model({
      parameters = {
        mu = sgbl.real(),
        alpha = sgbl.bounded(0, 1),
        beta = sgbl.bounded(0, function(p)
          return 1 - p.alpha
        end),
      },
      log_likelihood = function(p)
        return garch(p, function(x, mean, sd)
          return dist.normal(mean, sd):log_pdf(x)
        end)
      end,
    })
    local x = model:init({ seed = 1 })
    assert.near(garch(model:constrain(x), normal_log_pdf), (model:log_likelihood(x)), 1e-8)
    gradients.assert_gradient(model, x, "garch")
    assert.error_matches(function()
      model:log_density(x, { 1 })
    end, "cannot be split into rows")
  end)

  it("may branch on a parameter when it is recorded at each call", function()
    local model = sgbl.model({
      parameters = { x = sgbl.real() },
      trace = false,
      log_prior = function(p)
        return p.x < 0 and 3 * p.x or -p.x ^ 2
      end,
    })
    for _, case in ipairs({ { -2, -6, 3 }, { 2, -4, -4 } }) do
      local value, gradient = model:log_density({ case[1] })
      assert.same(case, { case[1], value, gradient[1] })
    end
  end)

  it("may choose with a test on a scalar", function()
    local model = sgbl.model({
      parameters = { x = sgbl.real() },
      log_prior = function(p)
        return { sgbl.where(p.x:lt(0) | p.x:gt(5), 3 * p.x, -p.x:exp()), p.x:ge(1) * 10 }
      end,
    })
    assert.equal(-6, (model:log_density({ -2 })))
    assert.near(10 - math.exp(2), (model:log_density({ 2 })), 1e-14)
    assert.is_nil(getmetatable(0))
  end)

  it("gives NaN, not an error, where a matrix cannot be factored", function()
    local model = sgbl.model({
      parameters = { r = sgbl.real() },
      log_prior = function(p)
        local R = sgbl.matrix({ { 1, p.r }, { p.r, 1 } })
        return { R:cholesky()[2][2], R:solve({ 1, 2 }), (R:log_det()) }
      end,
    })
    for _, r in ipairs({ 1, 2, math.huge, 0 / 0 }) do
      local value = model:log_density({ r })
      assert.is_true(value ~= value)
    end
  end)
end)

describe("a hand-written gradient", function()
  local function bowl(slope)
    return sgbl.model({
      dimension = 3,
      log_density = function(x)
        return -x:dot(x), x:emul({ -2, slope, -2 })
      end,
    })
  end

  it("is used as given, and checked on request", function()
    local value, gradient = bowl(-2):log_density({ 1, 2, 3 })
    assert.same({ -14, { -2, -4, -6 } }, { value, gradient:totable() })
    assert.is_true((bowl(-2):check_gradient()))
    local ok, report = bowl(-2.001):check_gradient({ x = { 1, 2, 3 } })
    assert.same({ false, "x[2]" }, { ok, report.name })
    assert.near(-4, report.estimate, 1e-6)
  end)

  it("may be called from a coroutine", function()
    assert.equal(-14, (coroutine.wrap(bowl(-2).log_density)(bowl(-2), { 1, 2, 3 })))
  end)

  it("reports what its function does wrong", function()
    local cases = {
      ["my own error"] = function()
        error("my own error")
      end,
      ["vector of 2 values as the gradient.*got nil"] = function()
        return 1
      end,
      ["got a vector of 1"] = function()
        return 1, { 1 }
      end,
      ["the gradient for x%[2%] is nan"] = function()
        return 1, { 1, 0 / 0 }
      end,
    }
    for message, log_density in pairs(cases) do
      assert.error_matches(function()
        sgbl.model({ dimension = 2, log_density = log_density }):init({ seed = 1 })
      end, message)
    end
  end)
end)

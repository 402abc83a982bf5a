local files = require("support.files")
local oracle = require("support.family_oracle")
local Z = require("support.posteriors").Z

local family, flat, fails = sgbl.family, oracle.flat, files.assert_fails

local function assert_close(expected, actual, tolerance)
  expected, actual =
    flat(type(expected) == "table" and sgbl.vector(expected) or expected), flat(actual)
  assert.equal(#expected, #actual)
  assert.near(0, (expected - actual):norm("max"), tolerance)
end

-- The family, and two of its members.
local MEMBERS = {
  normal = { "normal", { mean = 0.7, variance = 1.3 }, { mean = -0.4, variance = 2 } },
  diagonal = {
    "normal",
    { mean = { 0.7, -1 }, variance = { 1.3, 0.6 } },
    { precision = { 0.5, 0.7 }, shift = { 0.1, 0.3 } },
  },
  full = {
    "normal",
    { mean = { 0.7, -1 }, covariance = { { 1.3, 0.4 }, { 0.4, 0.8 } } },
    { precision = { { 0.5, 0.1 }, { 0.1, 0.7 } }, shift = { 0.1, 0.3 } },
  },
  gamma = { "gamma", { shape = 3.5, rate = 2 }, { shape = 0.8, rate = 0.6 } },
  beta = { "beta", { a = 2.5, b = 4 }, { a = 1.2, b = 1.7 } },
  dirichlet = {
    "dirichlet",
    { concentration = { 2.5, 4, 1.5 } },
    { concentration = { 1.2, 2, 1.1 } },
  },
  bernoulli = { "bernoulli", { probability = 0.3 }, { logit = 1.2 } },
  categorical = { "categorical", { probabilities = { 2, 5, 3 } }, { logits = { 1, -1, 0.5 } } },
}

-- Central differences of f along one entry of a table of parameters, keeping a matrix symmetric.
local function slope(f, parameters, name, index)
  local function at(nudge)
    local moved = {}
    for key, value in pairs(parameters) do
      moved[key] = value
    end
    if type(moved[name]) == "number" then
      moved[name] = moved[name] + nudge
    else
      local array = moved[name]:copy()
      array:flatten()[index] = array:flatten()[index] + nudge
      moved[name] = array.is_vector and array or (array + array:t()) / 2
    end
    return f(moved)
  end
  return (at(1e-5) - at(-1e-5)) / 2e-5
end

for label, members in pairs(MEMBERS) do
  describe("the family " .. label, function()
    local new, case = family[members[1]], oracle.cases[label]
    local g, h = new(members[2]), new(members[3])
    local grid = oracle.tabulate(case)
    local log_normalizer, log_pdf, mass = oracle.integrate(grid, g:natural())
    local values = label == "categorical" and grid.statistics.logits or grid.points
    values = values:reshape(values.rows, values.cols)

    it("agrees with quadrature", function()
      assert.near(log_normalizer, g:log_normalizer(), 1e-8)
      assert_close(log_pdf, g:log_pdf(grid.points), 1e-8)
      assert.near(-mass:dot(log_pdf), g:entropy(), 1e-8)
      assert.near(mass:dot(log_pdf - select(2, oracle.integrate(grid, h:natural()))), g:kl(h), 1e-8)
      assert.near(0, g:kl(g), 1e-14)
      local mean = values:t() * mass
      local covariance = (values - mean):t() * (values - mean):emul(mass:as_column())
      assert_close(mean, g:mean(), 1e-8)
      assert_close(covariance:diag(), g:variance(), 1e-8)
      assert_close(covariance, g:covariance(), 1e-8)
      for name, statistic in pairs(case.statistics) do
        assert_close(grid.statistics[name]:t() * mass, g:mean_parameters()[statistic[1]], 1e-8)
      end
    end)

    it(
      "has the mean parameters as the gradient of A, and the natural ones as that of A*",
      function()
        local natural, moments, inner_product = g:natural(), g:mean_parameters(), 0
        local function normalizer(moved)
          return g:with_natural(moved):log_normalizer()
        end
        local function dual(moved)
          return new(moved):dual_log_normalizer()
        end
        for name, statistic in pairs(case.statistics) do
          local own, factor = flat(natural[name]), statistic[2]
          local mean = flat(moments[statistic[1]])
          inner_product = inner_product + factor * own:dot(mean)
          -- Probabilities are scaled to sum to 1, which takes their mean off the gradient.
          local offset = label == "categorical" and own:dot(mean) or 0
          for index = 1, #own do
            assert.near(factor * mean[index], slope(normalizer, natural, name, index), 1e-7)
            assert.near(
              factor * own[index] - offset,
              slope(dual, moments, statistic[1], index),
              1e-5
            )
          end
        end
        assert.near(inner_product, g:log_normalizer() + g:dual_log_normalizer(), 1e-12)
      end
    )

    it("comes back from natural and from mean parameters, and from a file", function()
      local scratch <close> = files.scratch()
      local loaded = scratch.round_trip("g.npz", g)
      for _, again in ipairs({ new(g:natural()), new(g:mean_parameters()), loaded }) do
        assert_close(g:log_pdf(grid.points), again:log_pdf(grid.points), 1e-9)
      end
      files.assert_values(flat(g:variance()), flat(loaded:variance()))
    end)

    it("multiplies, divides and raises densities", function()
      local a, b = g:log_pdf(grid.points), h:log_pdf(grid.points)
      for member, expected in pairs({ [g * h] = a + b, [g / h] = a - b, [g ^ 0.3] = 0.3 * a }) do
        local gaps = member:log_pdf(grid.points) - expected
        assert.near(gaps:min(), gaps:max(), 1e-10)
      end
      assert.near(0, (g ^ 0 * h):kl(h), 1e-13)
    end)

    it("draws with the right mean log densities, and fits the draws", function()
      local count = 20000
      local draws = g:sample({ count = count, seed = 1 })
      local own, ratios = g:log_pdf(draws), g:log_pdf(draws) - h:log_pdf(draws)
      assert.near(-g:entropy(), own:mean(), Z * own:sd() / math.sqrt(count))
      assert.near(g:kl(h), ratios:mean(), Z * ratios:sd() / math.sqrt(count))
      -- 2 count KL is chi-squared with at most 5 degrees of freedom.
      local fitted = new.fit(draws, label == "diagonal" and { covariance = "diagonal" } or nil)
      assert.is_true(2 * count * g:kl(fitted) < 32)
      assert.is_true(fitted:log_pdf(draws):sum() > own:sum())
      assert.equal("number", type(g:log_pdf(g:sample({ seed = 2 }))))
    end)

    it("fits weighted points", function()
      local options = { row_weights = mass, covariance = label == "diagonal" and label or nil }
      local fitted = new.fit(grid.points, options)
      assert_close(g:mean(), fitted:mean(), 1e-7)
      local correction = members[1] == "normal" and 1 - mass:dot(mass) or 1
      assert_close(g:variance(), fitted:variance() * correction, 1e-7)
    end)
  end)
end

describe("arrays of parameters", function()
  local A, B =
    sgbl.matrix({ { 1, 2, 3 }, { 0.5, 4, 2 } }), sgbl.matrix({ { 2, 2, 1 }, { 3, 1, 5 } })
  local builders = {
    gamma = function(a)
      return family.gamma({ shape = a, rate = 2 })
    end,
    beta = function(a)
      return family.beta({ a = 1.5, b = a })
    end,
    bernoulli = function(a)
      return family.bernoulli({ logit = a - 2 })
    end,
    dirichlet = function(a)
      return family.dirichlet({ concentration = a })
    end,
    categorical = function(a)
      return family.categorical({ logits = a })
    end,
  }
  for name, build in pairs(builders) do
    it("of the family " .. name .. " are independent rows", function()
      local g, first, second = build(A), build(A[1]), build(A[2])
      assert.near(first:entropy() + second:entropy(), g:entropy(), 1e-12)
      assert.near(first:log_normalizer() + second:log_normalizer(), g:log_normalizer(), 1e-12)
      assert.near(first:kl(build(B[1])) + second:kl(build(B[2])), g:kl(build(B)), 1e-12)
      assert_close(second:mean(), g:mean()[2], 1e-15)
      assert_close(second:covariance(), g:covariance():slice(4, 6):columns({ 4, 5, 6 }), 1e-15)
      assert.equal(0, g:covariance():slice(1, 3):columns({ 4, 5, 6 }):norm("max"))
      assert.near(0, family[name](g:mean_parameters()):kl(g), 1e-12)
      local x = g:sample({ seed = 1 })
      assert.near(first:log_pdf(x[1]) + second:log_pdf(x[2]), g:log_pdf(x), 1e-12)
      local densities = g:log_pdf(g:sample({ count = 4000, seed = 2 }))
      assert.near(-g:entropy(), densities:mean(), Z * densities:sd() / math.sqrt(4000))
    end)
  end

  it("come back from mean parameters over many orders of magnitude", function()
    local rng = sgbl.rng(1)
    local a, b = ((rng:uniform(200, 4) - 0.5) * 20):exp(), ((rng:uniform(200, 4) - 0.5) * 20):exp()
    for g, name in pairs({
      [family.gamma({ shape = a, rate = b })] = "shape",
      [family.beta({ a = a, b = b })] = "a",
      [family.dirichlet({ concentration = a })] = "concentration",
    }) do
      local again = family[g.family](g:mean_parameters()):state().parameters[name]
      -- With parameters e^20 apart, a mean log of 2e-9 is the difference of digammas near 10.
      assert.near(0, again:ediv(a):log():norm("max"), 1e-5)
    end
  end)

  it("keep a concentration that its natural parameter would round away", function()
    local g = family.dirichlet({ concentration = { 1e-20, 3e-20 } })
    assert_close({ 0.25, 0.75 }, g:mean(), 1e-15)
    assert_close({ 0.25, 0.75 }, (g ^ 1):mean(), 1e-15)
  end)
end)

describe("a normal member", function()
  it("meets a full one as a full one when it is diagonal", function()
    local full = family.normal(MEMBERS.full[2])
    local diagonal = family.normal({ mean = { 1, 2 }, variance = { 3, 4 } })
    local same = family.normal({ mean = { 1, 2 }, covariance = sgbl.diag({ 3, 4 }) })
    assert.near(full:kl(same), full:kl(diagonal), 1e-14)
    assert.near(same:kl(full), diagonal:kl(full), 1e-14)
    assert_close((full / same):covariance(), (full / diagonal):covariance(), 1e-14)
  end)

  it("inverts a precision whose scales are far apart", function()
    local g = family.normal({ precision = { { 2e20, 1 }, { 1, 2e-20 } }, shift = 0 })
    assert_close({ 1, 1 }, g:variance():ediv({ 2e-20 / 3, 2e20 / 3 }), 1e-14)
  end)

  it("can be fitted with an unbiased precision", function()
    local g = family.normal(MEMBERS.full[2])
    local draws, count = g:sample({ count = 12 * 1000, seed = 1 }), 1000
    for diagonal, expected in pairs({ [false] = g:natural().precision[1][1], [true] = 1 / 1.3 }) do
      local estimates = sgbl.zeros(count)
      for index = 1, count do
        local options =
          { unbiased_precision = true, covariance = diagonal and "diagonal" or "full" }
        local fitted = family.normal.fit(draws:slice(12 * index - 11, 12 * index), options)
        estimates[index] = fitted:natural().precision:flatten()[1]
      end
      assert.near(expected, estimates:mean(), Z * estimates:sd() / math.sqrt(count))
    end
  end)

  it("refuses draws that give no covariance", function()
    local X = sgbl.rng(1):normal(5, 3)
    fails("needs more than 5 draws, got 5", family.normal.fit, X, { unbiased_precision = true })
    fails("needs more than 3 draws, got 3", family.normal.fit, X:slice(1, 3))
    fails("column 2 of the draws is constant", family.normal.fit, X:copy():set_column(2, 0.1))
    fails("singular", family.normal.fit, X:copy():set_column(2, X:column(1) - X:column(3)))
    fails("draws[1][2] is", family.normal.fit, X:copy():set_column(2, 0 / 0))
  end)
end)

describe("an improper quotient", function()
  for _, label in ipairs({ "normal", "diagonal", "full", "gamma", "beta", "dirichlet" }) do
    it("of the family " .. label .. " is held, stored and multiplied back", function()
      local members = MEMBERS[label]
      local g, h = family[members[1]](members[2]), family[members[1]](members[3])
      local quotient = h / g
      local is_proper, reason = quotient:is_proper()
      assert.is_false(is_proper)
      assert.matches("^improper", tostring(quotient))
      assert.equal(math.huge, quotient:log_normalizer())
      for _, method in ipairs({ "mean", "variance", "entropy", "sample", "mean_parameters" }) do
        fails("is improper: " .. reason, quotient[method], quotient)
      end
      fails("is improper", g.kl, g, quotient)
      local scratch <close> = files.scratch()
      assert.near(0, (scratch.round_trip("q.npz", quotient) * g):kl(h), 1e-12)
    end)
  end
end)

describe("a member", function()
  it("may give an outcome probability 0", function()
    local sure, fair = family.bernoulli({ probability = 1 }), family.bernoulli({ logit = 0 })
    assert.same({ 0, math.log(2), math.huge }, { sure:entropy(), sure:kl(fair), fair:kl(sure) })
    assert.equal(0.5, (sure ^ 0):mean())
    fails("cannot divide", sure.__div, fair, sure)
    fails("every outcome", sure.__mul, sure, family.bernoulli.fit({ 0, 0 }))
    local g = family.categorical.fit({ 1, 3, 3, 3 }, { categories = 4 })
    assert_close({ 0.1, 0, 0.9, 0 }, (g * g):mean(), 1e-15)
    assert.near(family.bernoulli({ probability = 0.25 }):entropy(), g:entropy(), 1e-15)
    fails("every outcome", g.__mul, g, family.categorical({ probabilities = { 0, 1, 0, 1 } }))
  end)

  it("has density 0 off its support", function()
    local points = { gamma = -1, beta = 1.5, dirichlet = { 0.5, 0.5, 0.5 }, bernoulli = 2 }
    points.categorical, points.full = 1.5, { math.huge, math.huge }
    for label, x in pairs(points) do
      assert.equal(-math.huge, family[MEMBERS[label][1]](MEMBERS[label][2]):log_pdf(x))
    end
  end)

  it("shares no memory with its user", function()
    local mean = sgbl.vector({ 1, 2 })
    local g = family.normal({ mean = mean, variance = 1 })
    mean:fill(0)
    g:mean():fill(0)
    g:natural().shift:fill(0)
    g:state().parameters.mean:fill(0)
    assert.same({ { 1, 2 }, { 1, 2 } }, { g:mean():totable(), g:natural().shift:totable() })
    fails("never changes", g.__newindex, g, "mean", 1)
  end)

  it("names what is wrong with its parameters", function()
    local g = family.gamma({ shape = 1, rate = 1 })
    fails("rate must be positive, but rate[2] is -1", family.gamma, { shape = 1, rate = { 1, -1 } })
    fails("{ shape, rate } or", family.gamma, { shape = 1 })
    fails("below the log of the mean", family.gamma, { mean = 1, mean_log = 0 })
    fails("sum to less than 1", family.dirichlet, { mean_log = { -0.1, -0.1 } })
    fails("symmetric", family.normal, { mean = 0, covariance = { { 2, 1 }, { 0, 2 } } })
    fails("positive definite", family.normal, { mean = 0, covariance = { { 1, 2 }, { 2, 1 } } })
    fails("is given as variance", family.normal, { mean = { 0, 0 }, covariance = { 1, 2 } })
    fails("one family and size", g.__mul, g, family.beta({ a = 1, b = 1 }))
    fails("one family and size", g.kl, g, family.gamma({ shape = { 1, 2 }, rate = 1 }))
    fails("draws[2] is 0", family.gamma.fit, { 1, 0 })
    fails("each draw's sum must be 1", family.dirichlet.fit, { { 0.5, 0.6 }, { 0.2, 0.8 } })
  end)
end)

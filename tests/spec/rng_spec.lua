local program = require("support.program")

local N = 20000

-- By the Dvoretzky-Kiefer-Wolfowitz inequality, a true law fails this once in a million.
local function assert_has_cdf(draws, cdf)
  local sorted, largest = draws:sort():totable(), 0
  for rank, value in ipairs(sorted) do
    local gap = math.abs(cdf(value) - (rank - 0.5) / #sorted)
    largest = gap <= largest and largest or gap
  end
  assert.near(0, largest, math.sqrt(math.log(2e6) / (2 * #sorted)))
end

local function assert_has_mean(draws, mean, variance)
  assert.near(mean, draws:mean(), 5 * math.sqrt(variance / draws.rows))
end

local function assert_is_standard(draws)
  assert_has_mean(draws, 0, 1)
  assert_has_mean(draws:emul(draws), 1, 2)
end

describe("the laws of sgbl.rng", function()
  local rng
  before_each(function()
    rng = sgbl.rng(1)
  end)

  local exp = math.exp
  -- stylua: ignore
  local closed_forms = {
    { "uniform", {}, function(x) return x end },
    { "exponential", { 3 }, function(x) return 1 - exp(-3 * x) end },
    { "gamma", { 1, 0.5 }, function(x) return 1 - exp(-x / 2) end },
    { "gamma", { 3, 2 }, function(x) return 1 - exp(-2 * x) * (1 + 2 * x + 2 * x * x) end },
    { "beta", { 0.5, 0.5 }, function(x) return 2 / math.pi * math.asin(math.sqrt(x)) end },
    { "beta", { 2, 3 }, function(x) return x * x * (6 - 8 * x + 3 * x * x) end },
    { "beta", { 0.02, 1 }, function(x) return x ^ 0.02 end },
    { "beta", { 1, 1e9 }, function(x) return 1 - exp(-1e9 * x) end },
    { "student_t", { 1 }, function(x) return 0.5 + math.atan(x) / math.pi end },
    { "student_t", { 2 }, function(x) return 0.5 + x / (2 * math.sqrt(2 + x * x)) end },
  }
  for _, case in ipairs(closed_forms) do
    local law, parameters, cdf = table.unpack(case)
    it(("match the CDF of %s(%s)"):format(law, table.concat(parameters, ", ")), function()
      table.insert(parameters, N)
      assert_has_cdf(rng[law](rng, table.unpack(parameters)), cdf)
    end)
  end

  it("give small gamma shapes that add up to an exponential", function()
    assert_has_cdf(rng:gamma(0.05, 1, N) + rng:gamma(0.95, 1, N), function(x)
      return 1 - exp(-x)
    end)
  end)

  it("keep their mean and variance at huge parameters", function()
    assert_is_standard(rng:normal(N))
    assert_is_standard((rng:gamma(1e20, 1, N) - 1e20) / 1e10)
    assert_is_standard((rng:poisson(1e15, N) - 1e15) / math.sqrt(1e15))
    assert_is_standard((rng:binomial(1e15, 0.25, N) - 0.25e15) / math.sqrt(0.1875e15))
    assert_is_standard(rng:student_t(1e300, N))
    assert_has_mean(rng:binomial(1e15, 2e-15, N), 2, 2)
    assert.near(0.5, rng:beta(1e308, 1e308), 1e-12)
  end)

  it("never give NaN at tiny parameters", function()
    for _, tiny in ipairs({ 1e-3, 1e-300, 1e-320 }) do
      assert_has_mean(rng:beta(tiny, 3 * tiny, N), 0.25, 0.1875)
      assert.near(100, rng:dirichlet({ tiny, tiny, tiny }, 100):sum(), 1e-9)
      assert.is_true(rng:gamma(tiny, 1, 100):min() >= 0)
    end
  end)

  it("are exact at the ends of their ranges", function()
    assert.equal(0, rng:bernoulli(0, N):sum() + rng:poisson(0, N):sum())
    assert.equal(N, rng:bernoulli(1, N):sum())
    assert.same({ 0, 7, 0 }, rng:binomial({ 7, 7, 0 }, { 0, 1, 0.5 }):totable())
    assert.equal(-4, rng:integer(-4, -4))
  end)

  it("give each integer and category its share", function()
    local dice, many, single = rng:integer(-1, 2, N), rng:categorical({ 1, 0, 2, 5 }, N), {}
    for i = 1, N do
      single[i] = rng:categorical({ 1, 0, 2, 5 })
    end
    local by_row = rng:categorical(sgbl.zeros(N, 4) + sgbl.vector({ 1, 0, 2, 5 }))
    for index, p in ipairs({ 1 / 8, 0, 2 / 8, 5 / 8 }) do
      assert_has_mean(dice:eq(index - 2), 0.25, 0.1875)
      assert_has_mean(rng:bernoulli(p, N), p, p * (1 - p))
      for _, draws in ipairs({ many, sgbl.vector(single), by_row }) do
        assert_has_mean(draws:eq(index), p, p * (1 - p))
      end
    end
  end)

  it("give Dirichlet draws with beta margins", function()
    assert_has_cdf(rng:dirichlet({ 0.7, 2, 2.3 }, N):column(2), function(x)
      return x * x * (6 - 8 * x + 3 * x * x)
    end)
  end)

  local S = { { 2, -0.6, 0.3 }, { -0.6, 1, 0.2 }, { 0.3, 0.2, 0.5 } }

  it("give multivariate normal draws with their mean and covariance", function()
    local mean = sgbl.vector({ 1, -2, 3 })
    local X = rng:multivariate_normal(mean, S, N) - mean
    for i = 1, 3 do
      assert_has_mean(X:column(i), 0, S[i][i])
      for j = 1, i do
        assert_has_mean(X:column(i):emul(X:column(j)), S[i][j], S[i][j] ^ 2 + S[i][i] * S[j][j])
      end
    end
    local one = sgbl.rng(5):multivariate_normal(mean, S)
    assert.near(0, (one - sgbl.rng(5):multivariate_normal(mean, S, 1)[1]):norm(), 1e-12)
  end)

  it("give Wishart draws whose quadratic forms are chi-square", function()
    local direction, forms = sgbl.vector({ 1, -2, 3 }), {}
    for i = 1, 2000 do
      forms[i] = direction:dot(rng:wishart(4, S) * direction)
    end
    assert_has_cdf(sgbl.vector(forms) / direction:dot(sgbl.matrix(S) * direction), function(x)
      return 1 - exp(-x / 2) * (1 + x / 2)
    end)
  end)

  it("give permutations", function()
    assert.same(sgbl.range(50):totable(), rng:permutation(50):sort():totable())
    assert.equal(3, #rng:permutation(50, 3))
    assert.equal(0, #rng:permutation(0))
  end)

  it("take their shape from the sizes or from an array", function()
    assert.equal("integer", math.type(rng:poisson(3)))
    assert.same({ { 0, 1 }, { 1, 0 } }, rng:bernoulli({ { 0, 1 }, { 1, 0 } }):totable())
    assert.same({ { 0, 1, 1 }, { 0, 1, 1 } }, rng:bernoulli({ 0, 1, 1 }, 2, 3):totable())
    assert.same({ { 0, 5 }, { 4, 0 } }, rng:binomial({ 4, 5 }, { { 0, 1 }, { 1, 0 } }):totable())
    assert.equal(4, rng:normal(0, 4).cols)
  end)

  it("name a bad parameter", function()
    for pattern, call in pairs({
      ["Rng:gamma: expected a positive number as shape, got 0"] = { "gamma", 0, 1 },
      ["as rate, got nil"] = { "gamma", 1 },
      ["as element 2 of p, got 1.5"] = { "bernoulli", { 0, 1.5 } },
      ["from 0 to 1e15 as mean"] = { "poisson", 0 / 0 },
      ["as trials, got 2.5"] = { "binomial", 2.5, 0.5 },
      ["low %(3%) is above high %(2%)"] = { "integer", 3, 2 },
      ["p is a vector of 2, which does not fit a 2 x 3 matrix"] = { "bernoulli", { 0, 1 }, 2, 3 },
      ["too many arguments"] = { "normal", 0, 1, 10 },
      ["weight 2 is %-1"] = { "categorical", { 1, -1 } },
      ["row 2: the weights are all zero"] = { "categorical", { { 1 }, { 0 } } },
      ["element 1 of alpha"] = { "dirichlet", { 0, 1 } },
      ["cannot take 4 different numbers from 3"] = { "permutation", 3, 4 },
      ["positive definite"] = { "multivariate_normal", { 0, 0 }, { { 1, 2 }, { 2, 1 } } },
      ["must be a symmetric"] = { "multivariate_normal", { 0, 0 }, { { 1, 0.5 }, { 0, 1 } } },
      ["mean has 2 values"] = { "multivariate_normal", { 0, 0 }, S },
      ["degrees must be above 2"] = { "wishart", 2, S },
    }) do
      assert.error_matches(function()
        rng[call[1]](rng, table.unpack(call, 2))
      end, pattern)
    end
  end)
end)

describe("a generator", function()
  it("has sub-streams that are independent, and ignore earlier draws", function()
    local rng = sgbl.rng(1)
    local first = rng:stream("chain", 1):normal(N)
    assert_has_mean(first:emul(rng:stream("chain", 2):normal(N)), 0, 1)
    assert_has_mean(first:emul(rng:normal(N)), 0, 1)
    assert.equal(first[1], rng:stream("chain"):stream(1):normal())
    assert.equal(first[1], sgbl.rng({ 1, "chain", 1 }):normal())
  end)

  it("comes back from a state or a file, sub-streams included", function()
    local folder <close> = program.scratch_folder()
    local rng, other = sgbl.rng({ 3, "a" }), sgbl.rng(9)
    rng:normal(7)
    other:restore(rng:state())
    sgbl.save(folder.path .. "/rng.npz", rng)
    local expected = { rng:uniform(), rng:stream(1):uniform() }
    for _, copy in ipairs({ other, sgbl.load(folder.path .. "/rng.npz") }) do
      assert.same(expected, { copy:uniform(), copy:stream(1):uniform() })
    end
    assert.error_matches(function()
      rng:restore({ seed = 1, words = { 1, 2 } })
    end, "damaged")
  end)

  it("logs and keeps a seed that it drew", function()
    local code =
      "local r = sgbl.rng() assert(r:uniform() == sgbl.rng(r.seed):uniform()) print(r.seed)"
    local result = program.run({ "-e", code })
    assert.equal("sgbl: sgbl.rng: using seed = " .. result.stdout, result.stderr)
  end)
end)

describe("a mean and an sd given as sizes", function()
  it("are pointed to sgbl.dist", function()
    local rng = sgbl.rng(1)
    for _, given in ipairs({ { 1.5, 2 }, { 0, 0.5 }, { sgbl.ones(2), 1 } }) do
      assert.error_matches(function()
        rng:normal(table.unpack(given))
      end, "sizes.*sgbl%.dist%.normal")
    end
    assert.equal(6, rng:uniform(2.0, 3):flatten().rows)
  end)
end)

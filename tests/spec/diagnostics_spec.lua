local posteriors = require("support.posteriors")
local sgbl = require("sgbl")

local Z = posteriors.Z

local function diagnosed(chains, options)
  local draws = sgbl.draws(chains, options)
  return posteriors.quietly(draws.diagnose, draws)
end

local function row_of(chains, options)
  return diagnosed(chains, options):summary()["x[1]"]
end

-- A stationary autoregression of variance 1, in each column.
local function autoregression(rng, length, columns, correlation)
  local x = rng:normal(length, columns)
  for t = 2, length do
    x[t] = correlation * x[t - 1] + math.sqrt(1 - correlation ^ 2) * x[t]
  end
  return x
end

describe("the summary", function()
  it("has the moments and interpolated quantiles of all chains", function()
    local row = row_of({ { 5, 1, 4, 2 }, { 3, 9, 7, 6 } })
    assert.near(37 / 8, row.mean, 1e-14)
    assert.near(math.sqrt((221 - 37 ^ 2 / 8) / 7), row.sd, 1e-14)
    assert.near(
      0,
      (sgbl.vector({ row.q05, row.q50, row.q95 }) - sgbl.vector({ 1.35, 4.5, 8.3 })):norm(),
      1e-14
    )
  end)

  it("has the R-hat of the normal scores of the ranks", function()
    -- The halves have ranks (1, 2) and (3, 4), at the levels (rank - 3/8) / (4 + 1/4).
    local outer, inner = 1.0491313979639711, 0.29930691046566704
    local within, gap = (outer - inner) ^ 2 / 2, outer + inner
    assert.near(math.sqrt(0.5 + gap ^ 2 / 2 / within), row_of({ { -7, 0, 0.5, 100 } }).rhat, 1e-9)
  end)

  for _, correlation in ipairs({ 0, 0.8, -0.4 }) do
    it("has the ESS and MCSE of an autoregression with correlation " .. correlation, function()
      local rng, chains = sgbl.rng(1), {}
      for chain = 1, 3 do
        chains[chain] = autoregression(rng, 2001, 20, correlation)
      end
      local ess, sizes, errors = 6003 * (1 - correlation) / (1 + correlation), {}, {}
      for _, row in pairs(diagnosed(chains):summary()) do
        sizes[#sizes + 1], errors[#errors + 1] = row.ess_bulk / ess, row.mcse * math.sqrt(ess)
      end
      for _, ratios in ipairs({ sgbl.vector(sizes), sgbl.vector(errors) }) do
        assert.near(1, ratios:mean(), Z * ratios:sd() / math.sqrt(20))
        assert.is_true(ratios:sd() < 0.15)
      end
    end)
  end

  it("has a tail ESS that falls when only the tail is sticky", function()
    -- Extremes come in runs of 10, while the rest is independent.
    local rng = sgbl.rng(2)
    local x = rng:uniform(20000)
    for _, start in ipairs(rng:uniform(2000):lt(0.05):find()) do
      x:slice(10 * start - 9, 10 * start):assign(2 + rng:uniform(10))
    end
    local row = row_of({ x })
    assert.near(2000, row.ess_tail, 600)
    assert.is_true(row.ess_bulk > 2 * row.ess_tail)
  end)

  it("gives one independent chain an R-hat near 1, even without a mean", function()
    local rng = sgbl.rng(3)
    for _, chain in ipairs({ rng:normal(2000), rng:normal(2000):ediv(rng:normal(2000)) }) do
      local draws = diagnosed({ chain })
      -- With two halves of n draws, n (R-hat^2 - 1) + 1 is chi-squared on one degree.
      assert.near(1, draws:summary()["x[1]"].rhat, Z ^ 2 / 2000)
      assert.same({}, draws.warnings)
    end
  end)

  it("warns of chains that differ in place or spread, or that drift", function()
    local rng = sgbl.rng(4)
    for _, chains in ipairs({
      { rng:normal(1000), rng:normal(1000) + 1 },
      { rng:normal(1000), rng:normal(1000) * 3 },
      { rng:normal(1000) + sgbl.linspace(0, 2, 1000) },
    }) do
      assert.is_true(row_of(chains).rhat > 1.05)
      posteriors.assert_warns(diagnosed(chains), "not mixed.* for x%[1%]")
    end
  end)

  it("does not change when the draws are shifted far and scaled", function()
    local x = autoregression(sgbl.rng(5), 500, 1, 0.5)
    local plain, moved = row_of({ x }), row_of({ 1e-9 * x + 1e-3 })
    for _, name in ipairs({ "ess_bulk", "ess_tail", "rhat" }) do
      assert.near(1, moved[name] / plain[name], 1e-3)
    end
    assert.near(1e-9, moved.mcse / plain.mcse, 1e-15)
  end)

  local good = { 1, 3, 2, 5, 4, 0 }
  for reason, chains in pairs({
    ["every draw is the same constant"] = { { 2, 2, 2, 2, 2, 2 }, { 2, 2, 2, 2, 2, 2 } },
    ["chain 2 is constant"] = { good, { 2, 2, 2, 2, 2, 2 } },
    ["chain 2 holds a NaN or an infinity"] = { good, { 1, 2, 0 / 0, 4, 5, 6 } },
    ["chain 1 holds a NaN or an infinity"] = { { 1, 2, 3, 4, 5, -math.huge }, good },
    ["a chain has under 4 draws"] = { good, { 1, 2, 3 } },
  }) do
    it("is undefined, and says why, when " .. reason, function()
      local draws = diagnosed(chains)
      local row = draws:summary()["x[1]"]
      assert.equal(reason, row.undefined)
      for _, name in ipairs({ "mcse", "ess_bulk", "ess_tail", "rhat" }) do
        assert.not_equal(row[name], row[name])
      end
      assert.matches("undefined  undefined\n.*" .. reason, tostring(draws:summary()))
      posteriors.assert_warns(draws, reason)
    end)
  end

  it("does not warn of a constant beside values that move", function()
    local x = sgbl.rng(6):normal(1000, 2)
    assert.same({}, diagnosed({ x:set_column(2, 0) }).warnings)
  end)

  it("takes the moments of unequal chains from all their draws", function()
    local rng = sgbl.rng(7)
    local long, short = rng:normal(300), rng:normal(200)
    local row = row_of({ long, short })
    assert.near(sgbl.concat({ long, short }):mean(), row.mean, 1e-14)
    assert.near(row_of({ short, long }).rhat, row.rhat, 1e-12)
  end)

  it("sees a jump that comes after the shortest chain has ended", function()
    local rng = sgbl.rng(7)
    local row = row_of({ sgbl.concat({ rng:normal(300), 10 + rng:normal(700) }), rng:normal(300) })
    assert.is_true(row.rhat > 1.2 and row.ess_bulk < 50 and row.mcse > 0.5)
  end)

  it("counts every draw of unequal chains in their effective size", function()
    -- The autocorrelation time of x[t] = 0.5 x[t - 1] + noise is 3, and its variance 4 / 3.
    local rng, chains = sgbl.rng(9), {}
    for chain, length in ipairs({ 30001, 500, 500, 9000 }) do
      chains[chain] = rng:normal(length)
      for t = 2, length do
        chains[chain][t] = chains[chain][t] + 0.5 * chains[chain][t - 1]
      end
    end
    local row = row_of(chains)
    assert.near(1, row.ess_bulk / (40001 / 3), 0.15)
    assert.near(1, row.mcse / math.sqrt(4 / 40001), 0.08)
    assert.near(1, row.rhat, 0.002)
  end)

  it("follows the weights", function()
    -- Uniform draws weighted by x have density 2 x, and their mean has variance 8 / 135 / n.
    local x = sgbl.rng(8):uniform(20000)
    local row = row_of({ x }, { weights = x })
    assert.near(1, row.mcse / math.sqrt(8 / 135 / 20000), 0.1)
    assert.near(2 / 3, row.mean, Z * row.mcse)
    assert.near(math.sqrt(1 / 18), row.sd, Z * row.mcse)
    assert.near(math.sqrt(0.5), row.q50, 2 * Z * row.mcse)
  end)
end)

describe("the Stein discrepancy", function()
  it("equals the Stein operator applied to the kernel by finite differences", function()
    local points, nudge = sgbl.vector({ -0.5, 0.4, 2 }), 1e-4
    local sd, total = points:sd(), 0
    local function kernel(x, y)
      return (1 + (x - y) ^ 2) ^ -0.5
    end
    -- In units of the draws' sd, the score of N(0, 1) at x is -sd^2 x.
    local function operate(f, x)
      return (f(x + nudge) - f(x - nudge)) / (2 * nudge) - sd ^ 2 * x * f(x)
    end
    for _, a in ipairs(points / sd) do
      for _, b in ipairs(points / sd) do
        total = total
          + operate(function(x)
            return operate(function(y)
              return kernel(x, y)
            end, b)
          end, a)
      end
    end
    assert.near(
      math.sqrt(total) / 3,
      sgbl.draws(points):stein_discrepancy(posteriors.normal(1)),
      1e-6
    )
  end)

  it("has the baseline as its root mean square over exact samples", function()
    local model, mean, covariance = posteriors.regression(20)
    local rng, squares = sgbl.rng(1), sgbl.zeros(100)
    for trial = 1, #squares do
      local draws = sgbl.draws(rng:multivariate_normal(mean, covariance, 3000))
      local discrepancy, info = draws:stein_discrepancy(model, { draws = 30 })
      squares[trial] = (discrepancy / info.baseline) ^ 2
    end
    posteriors.assert_mean(1, squares, 0.1)
  end)

  it("sees the bias of a large step, which R-hat does not", function()
    local function ratio_at(step_size)
      local options =
        { method = "sgld", step_size = step_size, thin = math.ceil(8 / step_size), seed = 2 }
      local draws = posteriors.sample(posteriors.normal(3), options)
      assert.same({}, draws.warnings)
      local discrepancy, info = draws:stein_discrepancy()
      return discrepancy / info.baseline
    end
    assert.is_true(ratio_at(0.1) < 2)
    assert.is_true(ratio_at(2) > 3)
  end)
end)

local close = require("support.gradients").assert_close
local posteriors = require("support.posteriors")
local sgbl = require("sgbl")
local assert_fails = require("support.files").assert_fails

local match, Z = sgbl.distributed.match_moments, posteriors.Z

-- Standard normal columns whose neighboring rows have this correlation.
local function correlated(rng, rows, cols, correlation)
  local draws = rng:normal(rows, cols)
  for row = 2, rows do
    draws[row]:scale(math.sqrt(1 - correlation ^ 2)):add_scaled(correlation, draws[row - 1])
  end
  return draws
end

describe("Sampler:gradients", function()
  it("gives the model's gradient over all rows at each draw", function()
    local model = posteriors.regression(30)
    for method, options in pairs({
      nuts = {},
      mala = { mass = "diagonal" },
      metropolis = {},
      sgld = { batch_size = 5 },
    }) do
      options.warmup, options.draws, options.thin, options.seed = 50, 4, 2, 1
      options.keep_gradients = true
      local sampler = sgbl.mcmc[method](model, options):run(70)
      local draws, gradients = sampler:draws():matrix(), sampler:gradients()
      assert.equal(4, gradients.rows)
      for row = 1, 4 do
        close(select(2, model:log_density(draws[row])), gradients[row], 1e-10, method)
      end
    end
    local plain = sgbl.mcmc.nuts(model, { seed = 1 })
    assert_fails("keep_gradients", plain.gradients, plain)
  end)
end)

describe("sgbl.distributed.match_moments", function()
  it("is exact for a Gaussian with gradients, wherever the draws lie", function()
    local _, mean, covariance = posteriors.regression(30)
    local draws = sgbl.rng(1):uniform(40, 3)
    local gradients = (mean - draws) * covariance:inverse()
    local member, noise = match(draws, { gradients = gradients })
    close(mean, member:mean(), 1e-10)
    close(covariance, member:covariance(), 1e-10)
    assert.near(0, noise, 1e-10)
    local margins = match(draws, { gradients = gradients, covariance = "diagonal" })
    close(covariance:diag():diag(), margins:covariance(), 1e-10)
  end)

  it("matches a skewed density's moments with gradients, not its mode's curvature", function()
    -- The log of an exponential variable has mean -0.5772 and variance pi^2 / 6; its mode is 0.
    local values = sgbl.rng(1):gamma(1, 1, 40000)
    local member = match(values:log(), { gradients = 1 - values })
    assert.near(-0.5772157, member:mean()[1], Z * math.sqrt(1.645 / 40000))
    assert.near(math.pi ^ 2 / 6, member:variance()[1], Z * 1.645 * math.sqrt(4.4 / 40000))
  end)

  it(
    "gives a precision without most of the bias of correlated draws, and knows its noise",
    function()
      local rng, repeats, size = sgbl.rng(1), 150, 6
      local exact = sgbl.family.normal({ mean = sgbl.zeros(size), variance = 1 })
      local ours, usual, noises, errors = {}, {}, {}, {}
      for trial = 1, repeats do
        local draws = correlated(rng, 400, size, 0.7)
        local member, noise = match(draws)
        local textbook = sgbl.family.normal.fit(draws, { unbiased_precision = true })
        ours[trial] = member:natural().precision:trace() / size
        usual[trial] = textbook:natural().precision:trace() / size
        noises[trial], errors[trial] = noise, exact:kl(member)
      end
      local error = sgbl.vector(ours):sd() / math.sqrt(repeats)
      -- Squares and products of the draws have correlation times of (1 + r^2) / (1 - r^2) steps,
      -- and the draws themselves (1 + r) / (1 - r). What is left is of second order.
      local bias = ((size + 1) * (1.49 / 0.51 - 1) + (1.7 / 0.3 - 1)) / 400
      assert.near(1 + bias, sgbl.vector(usual):mean(), Z * error)
      assert.near(1, sgbl.vector(ours):mean(), bias / 5 + Z * error)
      assert.is_true(bias / 5 + Z * error < 0.7 * bias)
      assert.near(1, sgbl.vector(noises):mean() / sgbl.vector(errors):mean(), 0.2)
    end
  )

  it("fits other families", function()
    local member = match(sgbl.rng(1):gamma(3, 2, 5000), { family = "gamma" })
    -- Twice the divergence, times the draws, is chi-squared with 2 degrees of freedom.
    assert.is_true(sgbl.family.gamma({ shape = 3, rate = 2 }):kl(member) < Z ^ 2 / 2 / 5000)
  end)

  it("refuses draws that give no moments", function()
    local draws = sgbl.rng(1):normal(30, 2)
    assert_fails("12 columns need at least 30 draws, got 14", match, sgbl.rng(1):normal(14, 12))
    assert_fails("constant", match, draws:emul({ 1, 0 }))
    assert_fails("depends on the others", match, draws * sgbl.matrix({ { 1, 3 }, { 0, 0 } }))
    assert_fails("range", match, draws, { family = "gamma" })
    assert_fails("finite", match, draws / 0)
    assert_fails("but the gradients", match, draws, { gradients = draws:t() })
  end)
end)

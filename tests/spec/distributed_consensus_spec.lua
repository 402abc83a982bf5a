local mpi = require("support.mpi")
local posteriors = require("support.posteriors")
local program = require("support.program")
local sgbl = require("sgbl")

local dist, Z = sgbl.dist, posteriors.Z

local function consensus(model, options)
  options.seed, options.correct = options.seed or 1, false
  return posteriors.quietly(sgbl.distributed.consensus, model, options)
end

local function recombine(method, draws, options)
  options = options or {}
  options.seed = 1
  return posteriors.quietly(sgbl.combine[method], draws.shard_draws, options)
end

local function fewest_effective_draws(parts)
  local least = math.huge
  for _, part in ipairs(parts) do
    for _, row in pairs(part:summary()) do
      least = math.min(least, row.ess_bulk, row.ess_tail)
    end
  end
  return least
end

describe("a Gaussian linear model in unequal shards", function()
  local model, mean, covariance = posteriors.regression(120)
  local sampled

  setup(function()
    sampled =
      consensus(model, { shards = { 20, 35, 65 }, sampler = { draws = 20000, warmup = 500 } })
  end)

  -- The shards' means, their precisions and the combiner's own draws each add an error of about
  -- 1 / sqrt(effective draws), and a rejection or a kernel uses only some of those.
  local function assert_moments(draws, expected_mean, expected_covariance, share_used)
    local error = math.sqrt(4 / (share_used * fewest_effective_draws(sampled.shard_draws)))
    assert.is_true(error < 0.04)
    local white = (draws:matrix() - expected_mean) * expected_covariance:cholesky():inverse():t()
    assert.near(0, white:mean({ over = "rows" }):abs():max(), Z * error)
    assert.near(0, (white:covariance() - sgbl.eye(3)):abs():max(), Z * error)
  end

  it("is recovered by consensus and by the parametric product", function()
    assert.same({}, sampled.warnings)
    assert_moments(sampled, mean, covariance, 1)
    assert_moments(recombine("parametric", sampled), mean, covariance, 1)
  end)

  it("is recovered by Weierstrass and by the semiparametric product", function()
    assert_moments(recombine("weierstrass", sampled), mean, covariance, 0.3)
    local options = { bandwidth = 0.5, draws = 10000, thin = 50 }
    assert_moments(recombine("semiparametric", sampled, options), mean, covariance, 0.3)
  end)

  it("is recovered by the nonparametric product, up to the kernel's smoothing", function()
    -- Each shard's covariance grows by bandwidth^2 times that of a typical shard.
    local precision, shift = 0, 0
    for _, part in ipairs(sampled.shard_draws) do
      local smoothed = (part:matrix():covariance() + 0.25 * 3 * covariance):inverse()
      precision, shift = precision + smoothed, shift + smoothed * part:mean()
    end
    local widened = precision:inverse()
    local draws = recombine("nonparametric", sampled, { bandwidth = 0.5, draws = 10000, thin = 50 })
    assert_moments(draws, widened * shift, (widened + widened:t()) / 2, 0.3)
    assert.near(1.25, covariance:solve(widened):trace() / 3, 0.1)
  end)
end)

describe("the prior and the Jacobian are counted once", function()
  -- With log(rate) normal under both prior and likelihood, every shard is exactly Gaussian in it.
  local y = 2 + sgbl.rng(1):normal(36)
  local model = sgbl.model({
    parameters = { rate = sgbl.positive() },
    data = { y = y },
    log_prior = function(p)
      return dist.log_normal(1.5, 0.2):log_pdf(p.rate)
    end,
    log_likelihood = function(p, d)
      return dist.normal(sgbl.log(p.rate), 1):log_pdf(d.y)
    end,
  })
  local precision = 25 + #y
  local mean, sd = (25 * 1.5 + y:sum()) / precision, precision ^ -0.5

  for _, sizes in ipairs({ { 36 }, { 4, 12, 20 }, { 1, 2, 3, 4, 5, 6, 7, 8 } }) do
    it(("with %d shards"):format(#sizes), function()
      local sampled = consensus(model, { shards = sizes, sampler = { draws = 8000, warmup = 200 } })
      -- A Jacobian counted in each of 3 shards would move the mean by 2 / precision: 0.26 sd.
      local error = math.sqrt(3 / fewest_effective_draws(sampled.shard_draws))
      assert.is_true(Z * error < 0.2)
      for _, draws in ipairs({ sampled, recombine("parametric", sampled) }) do
        local white = (draws:get("rate"):log() - mean) / sd
        assert.near(0, white:mean(), Z * error)
        assert.near(1, white:sd(), Z * error)
      end
    end)
  end
end)

describe("a skewed posterior", function()
  -- The log odds of a rare event: one shard has 2 of them, and the others none or 1.
  local y = sgbl.zeros(200)
  y[{ 1, 2, 51 }] = 1
  local model = sgbl.models.logistic_regression({ X = sgbl.ones(200, 1), y = y, prior_sd = 5 })
  local grid = sgbl.linspace(-15, 2, 3401)
  local density = sgbl.exp(3 * grid - 200 * grid:softplus() - grid ^ 2 / 50)
  local cdf = density:cumsum() / density:sum()

  -- The Wasserstein distance: the area between the two distribution functions.
  local function error_of(draws)
    local sorted, below, area = draws:matrix():flatten():sort(), 0, 0
    for index, x in ipairs(grid) do
      while below < #sorted and sorted[below + 1] <= x do
        below = below + 1
      end
      area = area + math.abs(below / #sorted - cdf[index]) * (grid[2] - grid[1])
    end
    return area
  end

  it(
    "is at least twice as close under kernel products and Weierstrass as under consensus",
    function()
      local sampled = consensus(model, { shards = 4, sampler = { draws = 10000, warmup = 300 } })
      for _, method in ipairs({ "nonparametric", "semiparametric", "weierstrass" }) do
        local ratio = error_of(recombine(method, sampled, { draws = 4000 })) / error_of(sampled)
        assert.is_true(ratio < 0.5, ("%s: %g"):format(method, ratio))
      end
    end
  )
end)

describe("one corrupted shard", function()
  local sizes, y = { 30, 40, 50, 60, 70, 50, 50, 50 }, sgbl.rng(1):normal(400)
  local clean_mean, sd = y:slice(1, 350):mean(), 401 ^ -0.5
  y:slice(351):add_scaled(100, sgbl.ones(50))
  local model = sgbl.models.linear_regression({ X = sgbl.ones(400, 1), y = y, noise_sd = 1 })

  it("drags consensus away, with a warning", function()
    local draws = consensus(model, { shards = sizes, sampler = { warmup = 200 } })
    assert.is_true(draws:mean()[1] - clean_mean > 100 * sd)
    posteriors.assert_warns(draws, "barely overlap: in beta%[1%], shard 8")
  end)

  it("is left out of the median posterior, whose shards each stand for all rows", function()
    local draws =
      consensus(model, { shards = sizes, sampler = { warmup = 200 }, combiner = "median" })
    assert.equal(0, draws.combination.weights[8])
    assert.not_matches("most shards", table.concat(draws.warnings))
    -- A median of 7 means errs by about 1.25 times the error of their mean.
    assert.near(clean_mean, draws:mean()[1], Z * 1.25 * sd)
    for _, part in ipairs(draws.shard_draws) do
      assert.near(1, part:sd()[1] / sd, Z / math.sqrt(fewest_effective_draws({ part })))
    end
  end)
end)

describe("the median posterior's need of a random split", function()
  local function warnings_of(y, shards)
    local model = sgbl.models.linear_regression({ X = sgbl.ones(#y, 1), y = y })
    local options =
      { shards = shards, sampler = { warmup = 100, draws = 100 }, combiner = "median" }
    return table.concat(consensus(model, options).warnings)
  end

  it("is warned of when the rows are sorted", function()
    for _, shards in ipairs({ 2, 3, 8 }) do
      local warnings = warnings_of(sgbl.rng(1):normal(400):sort(), shards)
      assert.matches("most of all in beta%[1%]. The median needs most shards to agree", warnings)
    end
  end)

  it("is met by random shards of any sizes", function()
    for seed, shards in ipairs({ 1, 2, 3, 8, { 10, 10, 380 }, { 20, 380 } }) do
      assert.not_matches("most shards", warnings_of(sgbl.rng(seed):normal(400), shards))
    end
  end)
end)

describe("sgbl.distributed.consensus", function()
  local model, mean, covariance = posteriors.regression(300)

  it("takes any sampler, though each shard's tuning gives it another length", function()
    for _, method in ipairs({ "hmc", "mala", "metropolis", "sgld", "sghmc" }) do
      local draws =
        consensus(model, { shards = { 60, 240 }, sampler = { method = method, draws = 400 } })
      assert.same(
        { 400, 400, 400 },
        { draws.count, draws.shard_draws[1].count, draws.shard_draws[2].count }
      )
      local gaps = (draws:mean() - mean):ediv(covariance:diag():sqrt())
      assert.near(0, gaps:abs():max(), Z * math.sqrt(2 / fewest_effective_draws(draws.shard_draws)))
    end
  end)

  it("estimates the combiner's bias from the whole posterior's gradient", function()
    local options = { shards = { 30, 270 }, sampler = { warmup = 200, draws = 2000 } }
    local draws = consensus(model, options)
    local actual = (draws:mean() - mean):ediv(draws:sd())
    -- What is left is the covariance's error, 1 / sqrt(2000), times the probes' own, 1 / sqrt(64).
    assert.near(0, (draws.combination.bias - actual):abs():max(), 0.03)
    assert.same({}, draws.warnings)
  end)

  it("warns of shards that overlap but are too small", function()
    local rng = sgbl.rng(1)
    local X = rng:normal(200, 4)
    local y = rng:bernoulli(sgbl.sigmoid(X * sgbl.vector({ 2, -2, 1, 0 })))
    local small = sgbl.models.logistic_regression({ X = X, y = y, prior_sd = 2.5 })
    local draws = consensus(small, { shards = 20, sampler = { warmup = 150, draws = 300 } })
    local mode = sgbl.find_mode(small)
    assert.is_true((draws:mean() - mode):ediv(draws:sd()):abs():max() > 2)
    posteriors.assert_warns(draws, "combined mean of beta%[%d%] is off")
    assert.is_true(draws.combination.bias[1] * (draws:mean()[1] - mode[1]) > 0)
  end)

  it("uses a model's own sampler", function()
    local rng = sgbl.rng(1)
    local X = rng:normal(200, 2)
    local y = X * sgbl.vector({ 1, -2 }) + rng:normal(200)
    local sparse = sgbl.models.spike_and_slab({ X = X, y = y, noise_sd = 1 })
    local draws, whole = consensus(sparse, { shards = 3 }), posteriors.sample(sparse, { seed = 1 })
    assert.equal("gibbs", draws.shard_draws[1].method)
    local gaps = (draws:mean() - whole:mean()):ediv(whole:sd())
    assert.near(0, gaps:abs():max(), Z * math.sqrt(3 / fewest_effective_draws(draws.shard_draws)))
  end)

  it("passes options to the combiner, and runs several chains of a shard", function()
    local sampler = { chains = 2, warmup = 100, draws = 50 }
    local draws = consensus(
      model,
      { shards = 2, sampler = sampler, combiner = { "consensus", weights = "equal" } }
    )
    assert.same({ 50, 50 }, draws.lengths)
    local average = (draws.shard_draws[1]:matrix() + draws.shard_draws[2]:matrix()) / 2
    assert.near(0, (draws:matrix() - average):abs():max(), 1e-12)
    assert.not_equal(draws:matrix()[1][1], draws:matrix()[51][1])
    posteriors.assert_warns(draws, "chains of 2 of 2 shards are doubtful.*shard 1: ")
  end)

  it("resumes to the draws of an unbroken run, with more draws or another combiner", function()
    local folder <close> = program.scratch_folder()
    local function run(options)
      options.shards, options.checkpoint =
        3, options.checkpoint ~= false and folder.path .. "/c.npz" or nil
      options.sampler = options.sampler or { warmup = 150, draws = 250 }
      options.correct = false
      return posteriors.quietly(sgbl.distributed.consensus, model, options)
    end
    local stopped = run({
      sampler = { warmup = 150, draws = 100 },
      on_step = function(iteration, chains)
        assert.equal(iteration, chains[3][1].steps)
        return iteration < 200
      end,
    })
    assert.equal(50, stopped.count)
    local resumed = run({ combiner = "weierstrass" })
    local whole = run({ combiner = "weierstrass", checkpoint = false, seed = stopped.seed })
    assert.same(whole:matrix():totable(), resumed:matrix():totable())

    assert.error_matches(function()
      run({ combiner = "median" })
    end, "from another run: power")
    assert.error_matches(function()
      run({ sampler = { warmup = 10 } })
    end, "from another run: sampler.warmup")
  end)

  it("refuses bad options before it samples", function()
    local function on_step()
      error("it sampled")
    end
    for problem, options in pairs({
      ['option "combiner"'] = { combiner = "mean" },
      ['unknown option "weight"'] = { combiner = { "consensus", weight = "full" } },
      ["takes no `model`"] = { combiner = { "median", model = model } },
      ["at least 2 draws"] = { sampler = { draws = 0 } },
      ["needs more than 5 draws of each shard"] = { sampler = { draws = 5 } },
    }) do
      options.shards, options.on_step = 2, on_step
      assert.error_matches(function()
        consensus(model, options)
      end, problem, 1, true)
    end
  end)
end)

describe("consensus under mpirun", function()
  -- Prints, on every rank, a checksum of three runs. With an argument, the first run stops early.
  local JOB = [[
    local rng = sgbl.rng(1)
    local X = rng:normal(150, 2)
    local y = rng:bernoulli(X:column(1):sigmoid())
    local model = sgbl.models.logistic_regression({ X = X, y = y })
    local in_parts = sgbl.models.logistic_regression({
      data = function(j, m)
        assert(sgbl.cluster.owner(j, m) == sgbl.cluster.rank)
        return { X = X:slice(30 * j - 29, 30 * j), y = y:slice(30 * j - 29, 30 * j) }
      end,
    })
    local sums = {}
    for index, combiner in ipairs({ "consensus", "weierstrass", "median" }) do
      local draws = sgbl.distributed.consensus(index == 2 and in_parts or model, {
        shards = ({ { 20, 25, 30, 35, 40 }, 5, 2 })[index],
        sampler = { warmup = 100, draws = 200 },
        combiner = combiner,
        correct = false,
        seed = 1,
        checkpoint = index == 1 and "run.npz" or nil,
        on_step = function(iteration)
          return not (arg[1] and iteration == 200)
        end,
      })
      sums[index] = ("%d:%a"):format(draws.count, draws:matrix():sum())
    end
    print(table.concat(sums, " "))]]

  it("gives every rank the draws of one process, and resumes on other ranks", function()
    local alone <close> = program.scratch_folder()
    program.write_file(alone.path .. "/job.lua", JOB)
    local expected = program.run({ "--threads", "2", "job.lua" }, { folder = alone.path })
    assert.matches("^200:%S+ 200:%S+ 200:%S+\n$", expected.stdout)

    local folder <close> = program.scratch_folder()
    assert.matches("^100:", (mpi.output(2, JOB, { folder = folder.path, arguments = { "stop" } })))
    local stdout, stderr = mpi.output(3, JOB, { folder = folder.path })
    assert.equal(expected.stdout:rep(3), stdout)
    assert.matches("holds 200 of 300", stderr)
    local function count_warnings(text)
      return select(2, text:gsub("warning", ""))
    end
    assert.equal(count_warnings(expected.stderr), count_warnings(stderr))
  end)

  it("runs the example written by hand, with the same result", function()
    local path = "examples/consensus_by_hand.lua"
    assert.equal(program.run({ path }).stdout, (mpi.output(2, program.read_file(path))))
  end)
end)

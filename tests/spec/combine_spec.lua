-- The combiners on exact draws of known shards. The driver's tests add models and samplers.
local posteriors = require("support.posteriors")
local program = require("support.program")
local sgbl = require("sgbl")

local Z, ROWS = posteriors.Z, { over = "rows" }
local PRODUCTS = { "consensus", "parametric", "nonparametric", "semiparametric", "weierstrass" }

local function combine(method, shards, options)
  options = options or {}
  options.seed = options.seed or 1
  return posteriors.quietly(sgbl.combine[method], shards, options)
end

local function assert_close(expected, actual, tolerance)
  assert.near(0, (actual - expected):abs():max(), tolerance)
end

local function normal_shards(count, rows, cols, seed)
  local rng, shards = sgbl.rng(seed or 1), {}
  for j = 1, count do
    shards[j] = rng:normal(rows, cols) * (sgbl.eye(cols) + 0.3 * rng:uniform(cols, cols))
  end
  return shards
end

describe("consensus", function()
  local shards = normal_shards(3, 50, 2)

  it("is the weighted mean of the draws, for each kind of weight", function()
    local weight_of = {
      full = function(X)
        return X:covariance():inverse()
      end,
      diagonal = function(X)
        return (1 / X:variance(ROWS)):diag()
      end,
      equal = function()
        return sgbl.eye(2)
      end,
    }
    for weights, weigh in pairs(weight_of) do
      local sum, total = 0, 0
      for _, X in ipairs(shards) do
        sum, total = sum + weigh(X) * X:t(), total + weigh(X)
      end
      local draws = combine("consensus", shards, { weights = weights })
      assert_close(total:solve(sum):t(), draws:matrix(), 1e-12)
    end
  end)

  it("thins longer shards evenly, and keeps chains that all shards have", function()
    local draws = combine("consensus", { { 1, 2, 3, 4, 5, 6 }, { 10, 20 } }, { weights = "equal" })
    assert_close({ 6, 12.5 }, draws:get("x[1]"), 1e-12)
    local chains = { sgbl.draws({ shards[1], shards[2] }), sgbl.draws({ shards[3], shards[1] }) }
    assert.same({ 50, 50 }, combine("consensus", chains).lengths)
  end)

  it("warns of shards that shared a seed, and mends them by shuffling", function()
    local X = sgbl.rng(1):normal(2000)
    posteriors.assert_warns(combine("consensus", { X, X + 1 }), "move together.*about 2%.0")
    local shuffled = combine("consensus", { X, X + 1 }, { shuffle = true })
    assert.same({}, shuffled.warnings)
    assert.near(0.5, shuffled:matrix():variance(), Z * 0.5 * math.sqrt(2 / 2000))
  end)
end)

describe("a kernel product", function()
  local points = { { -1, 0, 0.4, 0.9, 3 }, { -0.5, 0.2, 1, 1.5, 2, 4 }, { -2, -1, 0, 0.5, 2.5 } }

  -- The density on a grid, from its definition. Five draws leave it far from any Gaussian.
  local function moments_by_quadrature(is_semiparametric, bandwidth)
    local grid, precision, fits = sgbl.linspace(-8, 8, 1601), 0, {}
    for j, list in ipairs(points) do
      local x = sgbl.vector(list)
      local variance = x:variance() * (#x - 1) / (#x - 3)
      fits[j], precision = sgbl.dist.normal(x:mean(), math.sqrt(variance)), precision + 1 / variance
    end
    local width, density = bandwidth * math.sqrt(#points / precision), sgbl.ones(#grid)
    for j, list in ipairs(points) do
      local estimate = 0
      for _, x in ipairs(list) do
        local correction = is_semiparametric and fits[j]:log_pdf(grid) - fits[j]:log_pdf(x) or 0
        estimate = estimate + sgbl.exp(sgbl.dist.normal(x, width):log_pdf(grid) + correction)
      end
      density = density:emul(estimate)
    end
    density = density / density:sum()
    return { density:dot(grid), density:dot(grid ^ 2), density:dot(sgbl.sin(3 * grid)) }
  end

  for _, method in ipairs({ "nonparametric", "semiparametric" }) do
    it("samples the " .. method .. " estimate exactly", function()
      local draws = combine(method, points, { bandwidth = 0.3, draws = 20001, thin = 10 })
      local x, exact = draws:get("x[1]"), moments_by_quadrature(method == "semiparametric", 0.3)
      assert.same({ 5001, 5000, 5000, 5000 }, draws.lengths)
      posteriors.assert_mean(exact[1], x, 0.02)
      posteriors.assert_mean(exact[2], x ^ 2, 0.04)
      posteriors.assert_mean(exact[3], sgbl.sin(3 * x), 0.01)
    end)
  end

  it("is not trapped by two shards' outliers", function()
    local shards = { sgbl.rng(1):normal(2000), sgbl.rng(2):normal(2000) }
    shards[1][1], shards[2][1] = 8, 8
    assert.is_true(combine("semiparametric", shards, { draws = 400 }):matrix():max() < 5)
  end)

  it("warns when there are too many parameters for it", function()
    local draws = combine("nonparametric", normal_shards(8, 200, 15), { draws = 20, thin = 50 })
    posteriors.assert_warns(draws, "rests on few draws")
  end)
end)

describe("Weierstrass", function()
  it("keeps the stated share of the closest pairs", function()
    -- Two uniform draws are within r of each other with probability 1 - (1 - r)^2.
    local left, right = sgbl.linspace(0, 1, 3000), sgbl.linspace(0, 1, 2000)
    local of_left, of_right =
      require("sgbl.native.combine").close_pairs({ left, right }, 0.19, 10001, 1)
    local gaps = (left:take(of_left) - right:take(of_right)):abs()
    assert.equal(10001, #gaps)
    assert.near(1 - math.sqrt(1 - 0.095), gaps:median(), Z * 0.1 / math.sqrt(#gaps))
  end)

  it("keeps two modes that consensus fills in", function()
    local rng, shards = sgbl.rng(1), {}
    for j = 1, 5 do
      shards[j] = rng:normal(2000) + 10 * rng:bernoulli(0.5, 2000) - 5
    end
    assert.equal(0, combine("weierstrass", shards):matrix():abs():lt(2):sum())
    assert.is_true(combine("consensus", shards):matrix():abs():lt(2):mean() > 0.5)
  end)
end)

describe("the median posterior", function()
  it("uses the exact mean kernel between shards", function()
    local shards = { sgbl.rng(1):normal(3, 2), sgbl.rng(2):normal(131, 2) }
    local gram, total = require("sgbl.native.combine").mean_kernels(shards), 0
    for _, x in ipairs(shards[1]) do
      total = total + sgbl.exp(-((shards[2] - x) ^ 2):sum({ over = "columns" }) / 2):mean() / 3
    end
    assert_close({ total, total }, sgbl.vector({ gram[1][2], gram[2][1] }), 1e-14)
  end)

  it("shares the weight among shards that lie alike, and takes their own draws", function()
    local x = sgbl.linspace(-1, 1, 100)
    local draws = combine("median", { x - 1, x + 1 }, { draws = 200 })
    assert_close({ 0.5, 0.5 }, draws.combination.weights, 1e-6)
    assert_close(sgbl.concat({ x - 1, x + 1 }):sort(), draws:get("x[1]"):sort(), 1e-12)
  end)

  it("drops shards that are far off, wide or stuck, up to almost half of them", function()
    local rng, shards = sgbl.rng(1), {}
    for j = 1, 4 do
      shards[j] = rng:normal(100, 2) + rng:normal(2)
    end
    shards[5], shards[6] = rng:normal(100, 2) + 1e9, 1e6 * rng:normal(100, 2)
    shards[7] = 50 * sgbl.ones(100, 2)
    assert.same({ 0, 0, 0 }, combine("median", shards).combination.weights:slice(5):totable())
  end)
end)

describe("every combiner", function()
  local ALL = { "median", table.unpack(PRODUCTS) }

  it("follows a change of units, however large", function()
    local shards, scale, shift = normal_shards(3, 80, 2), sgbl.vector({ 1e-9, 1e9 }), { 1e-6, -1e9 }
    local moved = {}
    for j, X in ipairs(shards) do
      moved[j] = X:emul(scale) + shift
    end
    for _, method in ipairs(ALL) do
      local back = (combine(method, moved):matrix() - shift):ediv(scale)
      assert_close(combine(method, shards):matrix(), back, 1e-8)
    end
  end)

  it("gives the same draws on any number of threads, and others for another seed", function()
    local script = [[
      local rng = sgbl.rng(1)
      local shards = { rng:normal(300, 2), rng:normal(200, 2), rng:normal(250, 2) }
      for _, method in ipairs({ "nonparametric", "semiparametric", "weierstrass", "median" }) do
        print(("%a"):format(sgbl.combine[method](shards, { seed = SEED }):matrix():sum()))
      end]]
    local function sums(threads, seed)
      local child = program.run({ "--threads", threads, "-e", (script:gsub("SEED", seed)) })
      assert.equal(0, child.status, child.stderr)
      return child.stdout
    end
    assert.equal(sums("1", "1"), sums("3", "1"))
    assert.not_equal(sums("1", "1"), sums("1", "2"))
  end)

  it("leaves its input as it was, and gives draws that can be stored", function()
    local folder <close> = program.scratch_folder()
    local shards = normal_shards(2, 60, 2)
    for _, method in ipairs(ALL) do
      local draws = combine(method, shards)
      sgbl.save(folder.path .. "/draws.npz", draws)
      local loaded = sgbl.load(folder.path .. "/draws.npz")
      assert.equal(method, loaded.method)
      assert_close(draws:matrix(), loaded:matrix(), 0)
    end
    assert_close(normal_shards(2, 60, 2)[1], shards[1], 0)
  end)

  it("warns of shards that barely overlap, naming the parameter", function()
    local shards = normal_shards(3, 200, 2)
    shards[2] = shards[2] + { 0, 9 }
    for _, method in ipairs(PRODUCTS) do
      posteriors.assert_warns(combine(method, shards), "barely overlap: in x%[2%], shard 2 lies")
    end
  end)

  it("sees a gap across a ridge, which no single parameter shows", function()
    local rng, ridge = sgbl.rng(1), sgbl.matrix({ { 1, 1 }, { 0.02, -0.02 } })
    local shards = { rng:normal(200, 2) * ridge, rng:normal(200, 2) * ridge + { 0.2, -0.2 } }
    posteriors.assert_warns(combine("consensus", shards), "barely overlap.*over all parameters")
  end)

  it("seldom warns of a random split", function()
    local rng, warned = sgbl.rng(1), 0
    for trial = 1, 100 do
      local shards, dimension = {}, 1 + trial % 6
      for j = 1, 2 + trial % 5 do
        shards[j] = (rng:normal(300, dimension) + rng:normal(dimension)) * j
      end
      warned = warned + #combine("parametric", shards, { draws = 2 }).warnings
    end
    assert.is_true(warned <= 4, warned .. " warnings")
  end)
end)

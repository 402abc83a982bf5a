-- Draws that were made elsewhere, constraints, and bad input.
local posteriors = require("support.posteriors")
local program = require("support.program")
local sgbl = require("sgbl")

local EQUAL = { weights = "equal" }

local function consensus(shards, options)
  return posteriors.quietly(sgbl.combine.consensus, shards, options)
end

local function named(rows, names)
  return sgbl.matrix(rows):set_labels({ names = names })
end

local function assert_close(expected, actual, tolerance)
  assert.near(0, (actual - expected):abs():max(), tolerance or 1e-12)
end

describe("the inputs of a combiner", function()
  it("are matched by name, and by position where they have none", function()
    local draws = consensus({
      { { 0, 0 }, { 3, 3 } },
      named({ { 1, 10 }, { 2, 20 } }, { "a", "b" }),
      named({ { 20, -7, 2 }, { 40, -8, 4 } }, { "b", "lp__", "a" }),
    }, EQUAL)
    assert.same({ "a", "b" }, draws.names)
    assert_close({ { 1, 10 }, { 3, 21 } }, draws:matrix())
  end)

  it("come from Stan CSV and NPY, and are averaged on the declared scale", function()
    local folder <close> = program.scratch_folder()
    program.write_file(
      folder.path .. "/one.csv",
      "# method = sample\nlp__,sigma,beta.1,beta.2,y_rep\n-1,1,1,2,7\n-2,4,3,4,8\n"
    )
    sgbl.save(folder.path .. "/two.npy", sgbl.matrix({ { 3, 4, 9 }, { 5, 6, 16 } }):to("float"))
    local draws = consensus({
      sgbl.load(folder.path .. "/one.csv", { format = "stan_csv" }),
      sgbl.load(folder.path .. "/two.npy"),
    }, {
      parameters = { beta = sgbl.real(2), sigma = sgbl.positive() },
      names = { "beta.1", "beta.2", "sigma" },
      weights = "equal",
    })
    assert.same({ "beta[1]", "beta[2]", "sigma" }, draws.names)
    assert_close({ { 2, 3, 3 }, { 4, 5, 8 } }, draws:matrix())
  end)

  describe("under every kind of constraint", function()
    local model = sgbl.model({
      parameters = {
        L = sgbl.correlation_cholesky(3),
        cuts = sgbl.ordered(2),
        scale = sgbl.positive(),
        shares = sgbl.simplex(3),
        under = sgbl.bounded(0, function(p)
          return p.scale
        end),
      },
      generated = function(p)
        return { variance = p.scale ^ 2 }
      end,
    })
    local free, own, rounded = {}, {}, {}
    for j = 1, 2 do
      free[j] = 0.5 * sgbl.rng(j):normal(40, model.dimension)
      own[j] = sgbl.draws(free[j], { model = model })
      rounded[j] = (own[j]:matrix() * 1e6):round() / 1e6
    end
    local expected = sgbl.draws((free[1] + free[2]) / 2, { model = model }):matrix()

    it("use the model that the draws know, and generate values anew", function()
      assert_close(expected, consensus(own, EQUAL):matrix())
    end)

    it("are taken back to the free scale from six digits", function()
      assert_close(
        expected,
        consensus(rounded, { model = model, weights = "equal" }):matrix(),
        1e-4
      )
    end)

    it("stay valid after smoothing", function()
      local options = { model = model, bandwidth = 5, seed = 1, thin = 2 }
      local draws = posteriors.quietly(sgbl.combine.nonparametric, rounded, options)
      assert_close(1, draws:get("shares"):sum({ over = "columns" }))
      assert.is_true(draws:get("shares"):min() > 0 and draws:get("under"):min() > 0)
      assert.is_true(draws:get("under"):lt(draws:get("scale")):all())
    end)

    it("need the model again after they were stored", function()
      local folder <close> = program.scratch_folder()
      sgbl.save(folder.path .. "/one.npz", own[1])
      local loaded = sgbl.load(folder.path .. "/one.npz")
      assert.error_matches(function()
        consensus({ loaded, loaded }, EQUAL)
      end, 'shard 1 has constrained or generated values: give option "model"')
      assert_close(expected, consensus({ loaded, own[2] }, EQUAL):matrix())
    end)
  end)

  it("are resampled if they have weights", function()
    local weighted = sgbl.draws(sgbl.vector({ 1, 2, 3, 4 }), { weights = { 1e-9, 1, 1e-9, 3 } })
    assert_close({ 2, 4, 4, 4 }, consensus({ weighted }, EQUAL):get("x[1]"))
  end)

  it("draw a warning if an undeclared positive value turns negative", function()
    local shards = { sgbl.rng(1):exponential(1, 500), sgbl.rng(2):exponential(1, 500) }
    local draws = posteriors.quietly(sgbl.combine.parametric, shards, { seed = 1, names = { "r" } })
    posteriors.assert_warns(draws, "r is positive in every shard")
  end)

  it("are refused with the shard and the cause", function()
    local X = sgbl.rng(1):normal(20, 2)
    local function altered(change)
      local copy = X:copy()
      change(copy)
      return copy
    end
    local positive = { parameters = { x = sgbl.positive(2) } }
    local simplex = { parameters = { x = sgbl.simplex(2) } }
    local moments = posteriors.sample(posteriors.normal(2), { keep = false, draws = 9, seed = 1 })
    local cases = {
      { "expected a list with the draws of each shard", {} },
      { "expected a list with the draws of each shard", X },
      { "expected a list with the draws of each shard", sgbl.draws(X) },
      { 'has a field "weights"', { X, X, weights = "equal" } },
      { "as shard 2, got", { X, "draws.csv" } },
      { "shard 2: ", { X, { { 1, 2 }, { 3 } } } },
      { "shard 2 has only running moments", { X, moments } },
      { "shard 2 needs at least 2 draws", { X, X:slice(1, 1) } },
      { "shard 2 has 1 columns, where 2", { X, X:column(1) } },
      { "shard 2: an unbiased precision of 2 values needs more than 4", { X, X:slice(1, 4) } },
      { "shard 2: x[2] is constant", { X, X:emul({ 1, 0 }) } },
      { "shard 2: the draws' covariance is singular", { X, X:columns({ 1, 1 }) } },
      { "shard 1: the variance of x[1] overflows", { X * 1e200, X } },
      { 'shard 2 has no column "b"', { named(X, { "a", "b" }), named(X, { "a", "c" }) } },
      { "there are 1 names, and shard 1 has 2 columns", { X }, { names = { "a" } } },
      {
        'shard 2: "x" is not strictly inside its constraint in draw 1',
        { X:exp(), X * 0 },
        positive,
      },
      { 'shard 1: "x[1]" is not strictly inside', { X:exp() + 1 }, simplex },
      { "shard 1 has 1 columns without names", { X:column(1) }, positive },
      { "has a gap before 9", { X, [9] = X } },
      { 'give option "names"', { X }, { parameters = { b = sgbl.real(), a = sgbl.real() } } },
      { "not both", { X }, { model = posteriors.normal(2), parameters = {} } },
      { 'as parameter "x", got 3', { X }, { parameters = { x = 3 } } },
      {
        "shard 2: x[2] is inf in draw 7",
        { X, altered(function(copy)
          copy[7][2] = math.huge
        end) },
      },
    }
    for _, case in ipairs(cases) do
      local ok, problem = pcall(consensus, case[2], case[3])
      assert.is_false(ok, case[1])
      assert.matches("sgbl.combine.consensus: ", problem, 1, true)
      assert.matches(case[1], problem, 1, true)
    end
  end)
end)

local pictures = require("support.pictures")
local posteriors = require("support.posteriors")
local program = require("support.program")
local sgbl = require("sgbl")

local NAMES = { "W[1,1]", "W[1,2]", "W[1,3]", "W[2,1]", "W[2,2]", "W[2,3]", "s" }

local function counted(first, rows)
  return sgbl.range(first, first + 7 * rows - 1):reshape(rows, 7)
end

local function small()
  return sgbl.draws({ counted(1, 2), counted(101, 3) }, { names = NAMES })
end

local function sampled(options)
  local model =
    sgbl.models.linear_regression({ X = { { 1, 0 }, { 1, 1 }, { 1, 2 } }, y = { 1, 3, 4 } })
  options.chains, options.warmup, options.draws, options.seed = options.chains or 2, 50, 20, 1
  return posteriors.sample(model, options)
end

local function assert_same_draws(expected, actual)
  assert.same(expected.names, actual.names)
  assert.same(expected.lengths, actual.lengths)
  assert.same(expected:matrix():totable(), actual:matrix():totable())
  for _, part in ipairs({ "statistics", "weights" }) do
    assert.same(
      expected[part] and expected[part]:totable(),
      actual[part] and actual[part]:totable()
    )
    assert.same(expected[part] and expected[part].names, actual[part] and actual[part].names)
  end
end

describe("draws", function()
  it("give values, arrays and chains by name", function()
    local draws = small()
    assert.same({ 7, 14, 107, 114, 121 }, draws:get("s"):totable())
    assert.same({ 104, 111, 118 }, draws:get("W[2,1]", { chain = 2 }):totable())
    assert.same({ 8, 9, 10, 11, 12, 13 }, draws:get("W")[2]:totable())
    assert.same(NAMES, draws:matrix({ chain = 1 }).names)
    assert.near(68.6, draws:mean("W")[1][3], 1e-12)
    assert.equal(5, draws.count)
    assert.matches("5 draws in 2 chains of W%[1,1%]", tostring(draws))
  end)

  it("share no memory with what they took or gave", function()
    local chain = counted(1, 2)
    local draws = sgbl.draws(chain)
    chain[1][1], draws:matrix()[1][1], draws:get("x[1]")[1], draws:state().values[1][1] = 0, 0, 0, 0
    assert.equal(1, draws:get("x[1]")[1])
  end)

  it("are constrained and named by a model", function()
    local model = sgbl.models.linear_regression({ X = { { 1 } }, y = { 1 } })
    local draws = sgbl.draws({ { { 1, 0 }, { 2, 1 } } }, { model = model })
    assert.near(math.exp(1), draws:get("sigma")[2], 1e-14)
    assert.equal(1, draws:matrix({ unconstrained = true })[2][2])
  end)

  it("hand each draw to predict in its own shape", function()
    local results = small():predict(function(p)
      return p.W * sgbl.vector({ 0, 1, 0 }) + p.s
    end, { seed = 1 })
    assert.same({ 102 + 107, 105 + 107 }, results[3]:totable())
  end)

  it("give the exact posterior predictive of a regression", function()
    local model, mean, covariance = posteriors.regression(10)
    local row = sgbl.vector({ 2, 1, -1 })
    local y = posteriors.sample(model, { seed = 1 }):predict(function(p, rng)
      return p.beta:dot(row) + 2 * rng:normal()
    end, { draws = 3000, seed = 2 })
    local variance = row:dot(covariance * row) + 4
    assert.equal(3000, #y)
    posteriors.assert_mean(1, (y - mean:dot(row)) ^ 2 / variance, 0.05)
  end)

  it("resample by weight for predict", function()
    local draws = sgbl.draws(
      { { 10, 20, 30, 40 } },
      { names = { "a" }, weights = { 5, 0.5, 0.5, 2 } }
    )
    assert.same(
      { 10, 10, 10, 40 },
      draws
        :predict(function(p)
          return p.a
        end, { seed = 1 })
        :totable()
    )
  end)

  for _, kind in ipairs({ "trace", "density", "autocorrelation", "pairs" }) do
    it("draw a " .. kind .. " plot of the values asked for", function()
      local draws = sampled({})
      local svg = pictures.draw("svg", function(_, options)
        draws:plot(kind, options)
      end, nil, { names = "beta" })
      assert.matches("beta%[1%].*beta%[2%]", svg)
      assert.not_matches("sigma", svg)
    end)
  end

  it("plot a density at its full height at a bound, and leave constants out", function()
    local panels = stub(sgbl.plot, "panels")
    finally(function()
      panels:revert()
    end)
    local even = sgbl.linspace(0, 1, 2000)
    local values = sgbl.concat({ sgbl.ones(2000), even }, { over = "columns" })
    sgbl.draws(values, { names = { "one", "uniform" } }):plot("density")
    local drawn = panels.calls[1].refs[1]
    assert.same({ 1, "uniform" }, { #drawn, drawn[1].title })
    assert.near(0, (drawn[1][2][1].y - 1):norm("max"), 0.01)
  end)

  it("print enough digits to tell the quantiles apart", function()
    local draws = sgbl.draws(19876 + sgbl.linspace(0.5, 0.6, 101))
    local text = tostring(posteriors.quietly(draws.summary, draws))
    assert.matches(" 19876.55 .* 19876.505 +19876.55 +19876.595 ", text)
  end)

  it("take a value that varies only by rounding for a constant", function()
    local function chain(seed, last_digit)
      local rng = sgbl.rng(seed)
      local near_one = 1 + 2 ^ -52 * (last_digit + rng:bernoulli(0.5, 1000))
      return sgbl.concat({ rng:normal(1000), near_one }, { over = "columns" })
    end
    local draws = sgbl.draws({ chain(1, 0), chain(2, 1) })
    assert.matches("constant", draws:summary()["x[2]"].undefined)
    assert.same({}, draws.warnings)
  end)

  it("plot the right density and autocorrelation", function()
    local panels = stub(sgbl.plot, "panels")
    finally(function()
      panels:revert()
    end)
    sgbl.draws({ { 1, 2, 4, 1 } }):plot("autocorrelation")
    assert.near(
      0,
      (panels.calls[1].refs[1][1][2][1].y - sgbl.vector({ 6, -2, -2, 1 }) / 6):norm(),
      1e-14
    )
    sgbl.draws(sgbl.rng(1):normal(20000)):plot("density")
    local curve = panels.calls[2].refs[1][1][2][1]
    local exact = sgbl.exp(-curve.x ^ 2 / 2) / math.sqrt(2 * math.pi)
    -- At the peak the estimate has an sd of 0.007, and smoothing takes off 0.003.
    assert.near(0, (curve.y - exact):norm("max"), posteriors.Z * 0.007 + 0.003)
  end)

  for message, action in pairs({
    ['no "w".*"W"'] = function()
      small():get("w")
    end,
    ["from 1 to 2"] = function()
      small():matrix({ chain = 3 })
    end,
    ["chain 2 has 1 columns, and chain 1 has 7"] = function()
      sgbl.draws({ counted(1, 2), { 1, 2 } })
    end,
    ["chain 1 is empty"] = function()
      sgbl.draws({ {} })
    end,
    ["1 names for 7 columns"] = function()
      sgbl.draws(counted(1, 2), { names = { "a" } })
    end,
    ['"a" is given twice'] = function()
      sgbl.draws(sgbl.eye(2), { names = { "a", "a" } })
    end,
    ["weights must be positive"] = function()
      sgbl.draws(sgbl.eye(2), { weights = { 1, 0 } })
    end,
    ["records nothing"] = function()
      sgbl.mcmc.nuts(posteriors.normal(1), { seed = 1 }):draws()
    end,
    ["not got past warm%-up"] = function()
      sgbl.mcmc.nuts(posteriors.normal(1), { draws = 5, seed = 1 }):draws():summary()
    end,
  }) do
    it("refuse with: " .. message, function()
      assert.error_matches(action, message)
    end)
  end
end)

describe("stored draws", function()
  local VARIANTS = { {}, { chains = 1 }, { method = "sgld", step_size = 0.01, decay = 0.5 } }

  for _, file in ipairs({ "fit.npz", "fit.stan.csv", "fit.stan.csv.gz" }) do
    it("come back exactly from " .. file, function()
      for index = 0, #VARIANTS do
        local folder <close> = program.scratch_folder()
        local draws = index == 0 and small() or sampled(VARIANTS[index])
        sgbl.save(folder.path .. "/" .. file, draws)
        assert_same_draws(draws, sgbl.load(folder.path .. "/" .. file))
      end
    end)
  end

  it("keep their moments, tracked values, seed and warnings in .npz", function()
    local folder <close> = program.scratch_folder()
    local track = {
      length = function(x)
        return x:norm()
      end,
    }
    local draws = sampled({ method = "sgld", step_size = 1e-8, keep = false, track = track })
    sgbl.save(folder.path .. "/fit.npz", draws)
    local loaded = sgbl.load(folder.path .. "/fit.npz")
    assert.equal(tostring(draws:summary()), tostring(loaded:summary()))
    assert.same(
      { draws.tracked, 1, draws.warnings },
      { loaded.tracked, loaded.seed, loaded.warnings }
    )
  end)

  it("are written with Stan's names and order, one file for each chain", function()
    local folder <close> = program.scratch_folder()
    sgbl.save(folder.path .. "/fit.csv", sampled({ chains = 3 }), { format = "stan_csv" })
    sgbl.save(folder.path .. "/fit.csv", small(), { format = "stan_csv" })
    local text = program.read_file(folder.path .. "/fit_2.csv")
    assert.matches(
      "\nlp__,W.1.1,W.2.1,W.1.2,W.2.2,W.1.3,W.2.3,s\n0,101,104,102,105,103,106,107\n",
      text,
      1,
      true
    )
    assert.equal(2, sgbl.load(folder.path .. "/fit.csv", { format = "stan_csv" }).chains)
  end)

  local function load_text(text)
    local folder <close> = program.scratch_folder()
    program.write_file(folder.path .. "/fit.stan.csv", text)
    return sgbl.load(folder.path .. "/fit.stan.csv")
  end

  it("are read from CmdStan's layout, without its saved warm-up", function()
    local draws = load_text(table.concat({
      "#     num_warmup = 3",
      "#     save_warmup = true",
      "#     thin = 2 (Default)",
      "lp__,divergent__,mu,z.1,z.2",
      "-9,1,9,9,9\n-9,1,9,9,9",
      "# Adaptation terminated",
      "-1.5,0,1e-3,inf,2\n-2,1,0.25,-inf,nan\n\n#  Elapsed Time: 0.01 seconds",
    }, "\r\n"))
    assert.same({ "mu", "z[1]", "z[2]" }, draws.names)
    assert.same({ 1e-3, math.huge, 2 }, draws:matrix()[1]:totable())
    assert.same({ -1.5, -2 }, draws.statistics:column("log_density"):totable())
    assert.equal(1, draws.divergences)
  end)

  for message, text in pairs({
    ["csv:3: expected 2 values, got 1"] = "a,b\n1,2\n3",
    ['csv:2: expected a number for b, got "x"'] = "a,b\n1,x\n",
    ["csv:1: expected Stan's names"] = "1,2\n3,4\n",
    ['csv:3: expected a number for a, got "#N/A"'] = "a,b\n1,2\n#N/A,3\n",
    ["no draws"] = "# thin = 1\na,b\n",
  }) do
    it("refuse a Stan file with: " .. message, function()
      assert.error_matches(function()
        load_text(text)
      end, message)
    end)
  end

  it("have Stan's names in the header, and give back any others", function()
    local folder <close> = program.scratch_folder()
    local names = { "=1,2", "a.b", "a_b", "lp__", "r[A,x]", "r[A,z]", "r[B, C,x]", "r[B, C,z]" }
    local path, values = folder.path .. "/fit.stan.csv", sgbl.range(8):reshape(1, 8)
    sgbl.save(path, sgbl.draws(values, { names = names }))
    local lines = "\nlp__,x_1_2,a_b_2,a_b,lp,r.1.1,r.2.1,r.1.2,r.2.2\n0,1,2,3,4,5,7,6,8\n"
    local file <close> = assert(io.open(path))
    assert.matches(lines, file:read("a"), 1, true)
    local loaded = sgbl.load(path)
    assert.same({ names, values:totable() }, { loaded.names, loaded:matrix():totable() })
  end)
end)

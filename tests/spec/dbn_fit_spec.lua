local lfs = require("lfs")
local oracle = require("support.dbn_oracle")
local program = require("support.program")

local PATTERNS = sgbl.matrix({
  { 1, 1, 1, 1, 0, 0, 0, 0 },
  { 0, 0, 1, 1, 1, 1, 0, 0 },
  { 0, 0, 0, 0, 0, 1, 1, 1 },
})

local function noisy_patterns(rows)
  local rng = sgbl.rng(1)
  return (PATTERNS:take(rng:integer(1, 3, rows)) - rng:bernoulli(0.05, rows, 8)):abs()
end

local DATA = noisy_patterns(300)

local function new_dbn()
  return sgbl.dbn.new({ visible = 8, hidden = { 5, 3, 2 }, seed = 1 })
end

local function weights_of(dbn)
  local lists = {}
  for level, rbm in ipairs(dbn.layers) do
    lists[level] = rbm.weights:totable()
  end
  return lists
end

local function short(options)
  options.iterations, options.gibbs_steps, options.draws_per_row = 20, 2, 2
  return options
end

describe("Dbn:fit", function()
  it("trains an 8-5-3-2 network that saves, loads and is bounded by its likelihood", function()
    local scratch <close> = program.scratch_folder()
    local dbn = new_dbn()
    local fit = dbn:fit(DATA, { iterations = 500, gibbs_steps = 5, seed = 2 })
    assert.matches("^layer 1: 500 updates.*\nlayer 3: 500 updates", tostring(fit))
    sgbl.save(scratch.path .. "/dbn.npz", dbn)
    local loaded = sgbl.load(scratch.path .. "/dbn.npz")
    assert.same(weights_of(dbn), weights_of(loaded))

    local bounds, info = loaded:lower_bound(DATA, { draws_per_row = 50, seed = 3 })
    assert.same(bounds:totable(), dbn:lower_bound(DATA, { draws_per_row = 50, seed = 3 }):totable())
    local probability, likelihood = oracle.probability(dbn.layers), 0
    for _, row in ipairs(DATA:totable()) do
      likelihood = likelihood + math.log(probability(row)) / DATA.rows
    end
    assert.is_true(bounds:mean() <= likelihood + 4 * info.stderr)
    -- The data have an entropy of 2.7 nats; independent units need 5.1.
    assert.is_true(bounds:mean() > -3.9, bounds:mean())
  end)

  it("trains an upper layer on weighted draws from the one below", function()
    local bottom = sgbl.rbm.new({ weights = { { 3, -1 }, { -2, 1 } } })
    local top = sgbl.rbm.new({ weights = sgbl.zeros(2, 1) })
    local rows, copies = { { 1, 0 }, { 0, 1 } }, 20000
    -- With no updates, a fit only sets the visible biases to the log odds of its data.
    sgbl.dbn.new({ layers = { bottom, top } }):fit(rows, {
      first_layer = 2,
      iterations = 0,
      draws_per_row = copies,
      row_weights = { 3, 1 },
      seed = 1,
    })
    local expected = 0.75 * sgbl.sigmoid({ 3, -1 }) + 0.25 * sgbl.sigmoid({ -2, 1 })
    assert.near(0, (top.visible_bias:sigmoid() - expected):norm("max"), 2 / math.sqrt(copies))
  end)

  it("leaves the layers below first_layer, and ends as one whole fit would", function()
    local whole, parts = new_dbn(), new_dbn()
    whole:fit(DATA, short({ validation = DATA:slice(1, 20), seed = 2 }))
    sgbl.dbn.new({ layers = { parts.layers[1] } }):fit(DATA, short({ seed = 2 }))
    local fit = parts:fit(DATA, short({ first_layer = 2, seed = 2 }))
    assert.is_nil(fit.layers[1])
    assert.same(weights_of(whole), weights_of(parts))
  end)

  it("gives single layers their own options", function()
    local layers = { [2] = { iterations = 7, validation = DATA:slice(1, 20) } }
    local fit = new_dbn():fit(DATA, short({ layers = layers, seed = 2 }))
    assert.same({ 20, 7 }, { fit.layers[3].iterations, fit.layers[2].iterations })
    assert.is_nil(fit.layers[1].history[1].validation_ll)
    assert.is_true(fit.layers[2].history[1].validation_ll < 0)
  end)

  it("trains layers of spins", function()
    local options = { visible = 8, hidden = { 3, 2 }, hidden_units = "spin", seed = 1 }
    local dbn = sgbl.dbn.new(options)
    dbn:fit(DATA, { iterations = 300, gibbs_steps = 5, seed = 2 })
    assert.is_true(dbn:lower_bound(DATA, { seed = 3 }):mean() > -3.9)
  end)

  it("resumes in an upper layer to the same weights, with the checkpoint's seed", function()
    local scratch <close> = program.scratch_folder()
    local path = scratch.path .. "/run.npz"
    local function stop(iteration, _, layer)
      return not (layer == 2 and iteration == 9)
    end
    local cut = new_dbn():fit(DATA, short({ checkpoint = path, on_step = stop, seed = 5 }))
    assert.same({ true, 9 }, { cut.stopped, cut.layers[2].iterations })
    assert.is_nil(lfs.attributes(scratch.path .. "/run.layer3.npz"))

    local resumed, unbroken, steps = new_dbn(), new_dbn(), 0
    local function count()
      steps = steps + 1
    end
    assert.equal(5, resumed:fit(DATA, short({ checkpoint = path, on_step = count })).seed)
    assert.equal(11 + 20, steps)
    unbroken:fit(DATA, short({ seed = 5 }))
    assert.same(weights_of(unbroken), weights_of(resumed))
    assert.error_matches(function()
      new_dbn():fit(DATA:slice(1, 100), short({ checkpoint = path }))
    end, "run.layer1.npz.* is from another run")
  end)

  it("refuses a slip in any layer's options before it trains the first", function()
    for _, case in ipairs({
      { 'layer 3: unknown option "iteratons"', { layers = { [3] = { iteratons = 5 } } } },
      { "layer 2: .*sdg", { layers = { [2] = { optimizer = "sdg" } } } },
      { "layer 2: .*validation", { layers = { [2] = { validation = { { 1 } } } } } },
      { "row_weights", { layers = { [2] = { row_weights = { 1, 2 } } } } },
      { "from 1 to 3", { layers = { [4] = {} } } },
      { "from 1 to 3", { first_layer = 4 } },
      { "for the whole fit", { layers = { { seed = 1 } } } },
    }) do
      local dbn = new_dbn()
      assert.error_matches(function()
        dbn:fit(DATA, case[2])
      end, case[1])
      assert.same(weights_of(new_dbn()), weights_of(dbn))
    end
  end)
end)

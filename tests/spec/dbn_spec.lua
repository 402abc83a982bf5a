local oracle = require("support.dbn_oracle")

local ERRORS = 4.5

local function random_dbn(options)
  options.weight_sd, options.seed = options.weight_sd or 1, 1
  local dbn, rng = sgbl.dbn.new(options), sgbl.rng(2)
  for _, rbm in ipairs(dbn.layers) do
    rbm.visible_bias = 0.5 * rng:normal(#rbm.visible_bias)
    rbm.hidden_bias = 0.5 * rng:normal(rbm.hidden)
  end
  return dbn
end

local DISCRETE = {
  ["one layer"] = random_dbn({ visible = 4, hidden = { 3 } }),
  ["two layers"] = random_dbn({ visible = 4, hidden = { 3, 2 } }),
  ["four layers"] = random_dbn({ visible = 3, hidden = { 4, 2, 3, 1 } }),
  ["spins"] = random_dbn({
    visible = 3,
    hidden = { 2, 4, 1 },
    visible_units = "spin",
    hidden_units = "spin",
    weight_sd = 0.5,
  }),
  ["bits under spins"] = random_dbn({ visible = 3, hidden = { 2, 3 }, hidden_units = "spin" }),
  ["categories"] = random_dbn({
    visible = 2,
    hidden = { 4, 2 },
    visible_units = "categorical",
    categories = 3,
  }),
}

local GAUSSIAN = random_dbn({
  visible = 2,
  hidden = { 3, 2 },
  visible_units = "gaussian",
  visible_sd = { 0.5, 3 },
})

local function assert_bound_is_enumerated(dbn, rows)
  local bounds, info = dbn:lower_bound(rows, { draws_per_row = 2000, seed = 3 })
  local exact, probability = oracle.bound(dbn.layers), oracle.probability(dbn.layers)
  for index, row in ipairs(rows) do
    assert.near(exact(row), bounds[index], ERRORS * info.row_stderr[index] + 1e-9)
    assert.is_true(exact(row) <= math.log(probability(row)) + 1e-9)
  end
  assert.is_true(info.row_stderr:max() < 0.1)
end

describe("Dbn:lower_bound", function()
  for name, dbn in pairs(DISCRETE) do
    it("matches its enumerated value with " .. name, function()
      assert_bound_is_enumerated(dbn, oracle.visible_states(dbn.layers[1]))
    end)
  end

  it("matches its enumerated value with Gaussian units", function()
    assert_bound_is_enumerated(GAUSSIAN, { { 0, 0 }, { 0.7, -4 }, { -1, 2.5 } })
  end)

  it("is the RBM's likelihood when the layer above is its mirror image", function()
    local rbm = DISCRETE["one layer"].layers[1]
    local mirror = sgbl.rbm.new({
      weights = rbm.weights:t(),
      visible_bias = rbm.hidden_bias,
      hidden_bias = rbm.visible_bias,
    })
    local rows = oracle.visible_states(rbm)
    local bounds, info = sgbl.dbn.new({ layers = { rbm, mirror } }):lower_bound(rows, { seed = 1 })
    assert.near(0, (bounds - rbm:log_likelihood(rows)):norm("max"), 1e-9)
    assert.near(0, info.stderr, 1e-9)
  end)

  it("reports the spread that other seeds show", function()
    local dbn, runs = DISCRETE["two layers"], 300
    local rows = oracle.visible_states(dbn.layers[1])
    local means, variances = sgbl.zeros(runs), sgbl.zeros(runs)
    for seed = 1, runs do
      local bounds, info = dbn:lower_bound(rows, { draws_per_row = 2, seed = seed })
      means[seed], variances[seed] = bounds:mean(), info.monte_carlo_stderr ^ 2
    end
    assert.near(1, means:sd() / math.sqrt(variances:mean()), ERRORS / math.sqrt(2 * runs))
  end)

  it("scores every row of data that takes several chunks", function()
    local dbn, half = DISCRETE["two layers"], 50000
    local states = { { 0, 1, 1, 0 }, { 1, 0, 1, 1 } }
    local data = sgbl.matrix(states):take(sgbl.range(0, 2 * half - 1) // half + 1):to("bits")
    local bounds, exact =
      dbn:lower_bound(data, { draws_per_row = 2, seed = 1 }), oracle.bound(dbn.layers)
    for index, state in ipairs(states) do
      local part = bounds:slice((index - 1) * half + 1, index * half)
      assert.near(exact(state), part:mean(), ERRORS * part:sd() / math.sqrt(half))
    end
  end)

  it("takes the top layer's log Z as given, or from AIS with its error", function()
    local dbn, rows = DISCRETE["two layers"], { { 0, 1, 1, 0 }, { 1, 0, 0, 0 } }
    local exact, exact_info = dbn:lower_bound(rows, { seed = 1 })
    local shifted = dbn:lower_bound(rows, { log_z = exact_info.log_z + 1, seed = 1 })
    assert.near(exact[2] - 1, shifted[2], 1e-12)
    local annealed, info = dbn:lower_bound(rows, { method = "ais", temperatures = 50, seed = 1 })
    assert.is_true(info.log_z_stderr > 0)
    assert.near(exact[2], annealed[2], ERRORS * info.log_z_stderr)
    assert.near(info.stderr ^ 2, info.log_z_stderr ^ 2 + info.monte_carlo_stderr ^ 2, 1e-12)
  end)
end)

describe("Dbn:sample", function()
  local count = 20000

  for name, dbn in pairs(DISCRETE) do
    it("has the enumerated frequencies with " .. name, function()
      local samples = dbn:sample({ count = count, gibbs_steps = 30, seed = 4 })
      local probability = oracle.probability(dbn.layers)
      for _, state in ipairs(oracle.visible_states(dbn.layers[1])) do
        local p, seen = probability(state), samples:eq(state):all({ over = "columns" }):sum()
        assert.near(count * p, seen, ERRORS * math.sqrt(count * p * (1 - p)) + 1)
      end
    end)
  end

  it("has the first two moments of the mixture with Gaussian units", function()
    local samples = GAUSSIAN:sample({ count = count, gibbs_steps = 30, seed = 4 })
    local rbm, prior = GAUSSIAN.layers[1], oracle.probability(GAUSSIAN.layers, 2)
    local moments = { sgbl.zeros(2), sgbl.zeros(2) }
    for _, h in ipairs(oracle.hidden_states(rbm)) do
      local mean = (rbm.visible_bias + rbm.weights * sgbl.vector(h)):emul(rbm.visible_sd)
      moments[1]:add_scaled(prior(h), mean)
      moments[2]:add_scaled(prior(h), mean ^ 2 + rbm.visible_sd ^ 2)
    end
    for power, expected in ipairs(moments) do
      for unit = 1, 2 do
        local values = samples:column(unit) ^ power
        assert.near(expected[unit], values:mean(), ERRORS * values:sd() / math.sqrt(count))
      end
    end
  end)

  it("starts from data that it passes up", function()
    local function copier()
      local biases = { -20, -20 }
      return sgbl.rbm.new({
        weights = 40 * sgbl.eye(2),
        visible_bias = biases,
        hidden_bias = biases,
      })
    end
    local dbn, rows = sgbl.dbn.new({ layers = { copier(), copier() } }), { { 1, 0 }, { 0, 1 } }
    assert.same(rows, dbn:sample({ init = rows, gibbs_steps = 3, seed = 1 }):totable())
  end)
end)

describe("Dbn:transform", function()
  it("gives each layer the means of the one below", function()
    local dbn, data = DISCRETE["four layers"], sgbl.rng(1):bernoulli(0.5, 70000, 3)
    local expected = data
    for level, rbm in ipairs(dbn.layers) do
      expected = rbm:transform(expected)
      assert.near(0, (dbn:transform(data, { layer = level }) - expected):norm("max"), 1e-12)
    end
    assert.near(0, (dbn:transform(data:to("sparse")) - expected):norm("max"), 1e-12)
  end)

  it("passes the means of spins", function()
    local layers = {}
    for level, weight in ipairs({ 0.5, -2 }) do
      layers[level] =
        sgbl.rbm.new({ weights = { { weight } }, visible_units = "spin", hidden_units = "spin" })
    end
    local features = sgbl.dbn.new({ layers = layers }):transform({ { 1 } })
    assert.near(sgbl.tanh(-2 * sgbl.tanh(0.5)), features[1][1], 1e-12)
  end)
end)

describe("a DBN", function()
  it("shares the RBMs it is given, and they outlast it", function()
    local bottom = sgbl.rbm.new({ weights = { { 1 }, { 2 } } })
    local dbn = sgbl.dbn.new({ layers = { bottom, sgbl.rbm.new({ weights = { { 3, 4 } } }) } })
    bottom.weights[1][1] = 5
    assert.equal(5, dbn.layers[1].weights[1][1])

    local alive = setmetatable({ sgbl.dbn.new({ visible = 3, hidden = { 2, 4 }, seed = 1 }) }, {})
    local top = alive[1].layers[2]
    local before = top:free_energy({ { 1, 0 } })[1]
    getmetatable(alive).__mode = "v"
    collectgarbage()
    collectgarbage()
    assert.is_nil(alive[1])
    assert.equal(before, top:free_energy({ { 1, 0 } })[1])
  end)

  it("restores a state whole or not at all", function()
    local dbn = DISCRETE["two layers"]:copy()
    local state, weight = dbn:state(), dbn.layers[1].weights[1][1]
    dbn.layers[1].weights[1][1] = 9
    assert.equal(weight, DISCRETE["two layers"].layers[1].weights[1][1])
    assert.error_matches(function()
      dbn:restore(sgbl.dbn.new({ visible = 4, hidden = { 3, 5 }, seed = 1 }):state())
    end, "layer 2 of the state")
    assert.equal(9, dbn.layers[1].weights[1][1])
    dbn:restore(state)
    assert.equal(weight, dbn.layers[1].weights[1][1])
  end)

  it("names what is wrong with its input", function()
    local dbn = DISCRETE["two layers"]
    local bottom, square = dbn.layers[1], sgbl.rbm.new({ weights = { { 1 } } })
    local spins = sgbl.rbm.new({ weights = sgbl.zeros(3, 2), visible_units = "spin" })
    local late_fault = sgbl.zeros(100000, 4)
    late_fault[99999][2] = 255
    for _, case in ipairs({
      { "a list of sizes", sgbl.dbn.new, { visible = 3, hidden = 2 } },
      { "a list of sizes", sgbl.dbn.new, { visible = 3, hidden = { 2, 0 } } },
      { 'option "visible"', sgbl.dbn.new, { hidden = { 2 } } },
      { "an RBM as layers%[1%]", sgbl.dbn.new, { layers = {} } },
      { "an RBM as layers%[2%]", sgbl.dbn.new, { layers = { bottom, nil, square } } },
      { "layer 1 has 3 binary hidden units", sgbl.dbn.new, { layers = { bottom, square } } },
      { "layer 1 has 3 binary hidden units", sgbl.dbn.new, { layers = { bottom, spins } } },
      { "the same RBM", sgbl.dbn.new, { layers = { square, square } } },
      { '"seed" does not go with', sgbl.dbn.new, { layers = { bottom }, seed = 1 } },
      { "with a colon", dbn.sample, {} },
      { "from 1 to 2", dbn.transform, dbn, { { 0, 0, 0, 0 } }, { layer = 3 } },
      { "each of the 4 visible units", dbn.lower_bound, dbn, { { 0, 1 } } },
      { "Dbn:transform.*99999", dbn.transform, dbn, late_fault },
      { "1 or 3 rows", dbn.sample, dbn, { count = 3, init = sgbl.zeros(2, 4), seed = 1 } },
    }) do
      assert.error_matches(function()
        case[2](table.unpack(case, 3))
      end, case[1])
    end
  end)
end)

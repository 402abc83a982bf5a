local files = require("support.files")
local oracle = require("support.dbm_oracle")

local ERRORS = 4.5

local function random_dbm(sizes, sd)
  local rng, options = sgbl.rng(2), { weights = {}, biases = {} }
  for place, size in ipairs(sizes) do
    options.biases[place] = 0.5 * rng:normal(size)
    options.weights[place] = sizes[place + 1] and sd * rng:normal(size, sizes[place + 1])
  end
  return sgbl.dbm.new(options)
end

local TINY = {
  ["one hidden layer"] = random_dbm({ 3, 2 }, 1.5),
  ["two hidden layers"] = random_dbm({ 3, 2, 3 }, 1.5),
  ["three hidden layers"] = random_dbm({ 3, 2, 2, 1 }, 1.5),
  ["four hidden layers"] = random_dbm({ 3, 1, 2, 2, 1 }, 1.5),
}
local ROWS = oracle.states(3)

local function probabilities(machine)
  local z, chances = math.exp(oracle.log_z(machine)), {}
  for code, row in ipairs(ROWS) do
    chances[code] = oracle.weight(machine, { row }) / z
  end
  return chances
end

local function assert_frequencies(chances, samples)
  local codes = samples * sgbl.vector({ 1, 2, 4 }) + 1
  for code, chance in ipairs(chances) do
    local stderr = math.sqrt(chance * (1 - chance) / samples.rows)
    assert.near(chance, codes:eq(code):mean(), ERRORS * stderr)
  end
end

for name, dbm in pairs(TINY) do
  local machine = oracle.read(dbm)
  local chances, log_z = probabilities(machine), oracle.log_z(machine)

  describe("a DBM with " .. name, function()
    it("has the enumerated log Z", function()
      assert.near(log_z, dbm:log_z(), 1e-10)
    end)

    it("has a mean-field bound that is entropy less energy, below the likelihood", function()
      local _, info = dbm:lower_bound(ROWS, { seed = 1 })
      for code, row in ipairs(ROWS) do
        local means = oracle.mean_field(machine, row)
        local expected = oracle.minus_energy(machine, means) + oracle.entropy(means) - log_z
        assert.near(expected, info.mean_field[code], 1e-6)
        assert.is_true(info.mean_field[code] <= math.log(chances[code]) + 1e-9)
      end
    end)

    it("has a bound that reaches the likelihood with many draws", function()
      for code, row in ipairs(ROWS) do
        local bound, info = dbm:lower_bound(row, { draws_per_row = 5000, seed = code })
        assert.near(math.log(chances[code]), bound[1], ERRORS * info.stderr + 1e-6)
        assert.is_true(info.stderr < 0.03)
      end
    end)

    it("is sampled in its true proportions, exactly and by chains", function()
      assert_frequencies(chances, dbm:sample({ count = 4000, seed = 1 }))
      local start = { count = 4000, init = ROWS[1], gibbs_steps = 40, seed = 1 }
      assert_frequencies(chances, dbm:sample(start))
    end)
  end)
end

describe("a DBM", function()
  local dbm = TINY["three hidden layers"]
  local machine = oracle.read(dbm)

  it("anneals to the enumerated log Z", function()
    local estimate, info = dbm:log_z({ method = "ais", data = ROWS, seed = 1 })
    assert.near(oracle.log_z(machine), estimate, ERRORS * info.stderr)
  end)

  it("has a bound between the mean field's and the likelihood with few draws", function()
    local copies = sgbl.matrix(ROWS):take(sgbl.ones(3000):fill(4))
    local bounds, info = dbm:lower_bound(copies, { draws_per_row = 2, seed = 1 })
    local slack = ERRORS * bounds:sd() / math.sqrt(#bounds)
    assert.is_true(bounds:mean() > info.mean_field[1] + slack)
    assert.is_true(bounds:mean() < math.log(probabilities(machine)[4]) + slack)
  end)

  it("fills in the units that are not clamped", function()
    local chances = probabilities(machine)
    local total = chances[2] + chances[4] + chances[6] + chances[8]
    for code = 1, 8 do
      chances[code] = code % 2 == 0 and chances[code] / total or 0
    end
    local options = { count = 2000, init = { 1, 0, 0 }, clamp = { 1, 0, 0 }, seed = 1 }
    assert_frequencies(chances, dbm:sample(options))
  end)

  it("comes back whole from a file, and shows each layer as an RBM", function()
    local scratch <close> = files.scratch()
    sgbl.save(scratch.path("dbm.npz"), dbm)
    local loaded = sgbl.load(scratch.path("dbm.npz"))
    assert.same(machine, oracle.read(loaded))
    assert.same({ 3, { 2, 2, 1 } }, { loaded.visible, loaded.hidden })
    assert.same(machine.weights[2], loaded:layer(2).weights:totable())
    assert.same(machine.biases[4], loaded:layer(3).hidden_bias:totable())
  end)

  it("names the cause of a mistake", function()
    local function refused(pattern, action, ...)
      local arguments = table.pack(...)
      assert.error_matches(function()
        action(table.unpack(arguments, 1, arguments.n))
      end, pattern)
    end
    local new, rbm = sgbl.dbm.new, sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
    refused('expected option "hidden"', new, { visible = 3 })
    refused('option "visible"', new, { hidden = { 2 } })
    refused("at most 16 hidden", new, { visible = 3, hidden = sgbl.ones(17):totable() })
    refused("2 x 1 matrix as weights%[2%]", new, { weights = { { { 1, 2 } }, { { 1 } } } })
    refused("expected 2 vectors", new, { weights = { { { 1 } } }, biases = { { 1 } } })
    refused("must be finite", new, { weights = { { { 0 / 0 } } } })
    refused("have 3 and 4 units", new, { first_layer = rbm, hidden = { 4, 2 }, seed = 1 })
    refused("row 2", dbm.transform, dbm, { { 0, 1, 0 }, { 0, 255, 0 } })
    refused("row 2", dbm.lower_bound, dbm, { { 0, 1, 0 }, { 0, 0 / 0, 0 } })
    refused("3 visible units", dbm.fit, dbm, { { 0, 1 } })
    refused("the state is of a DBM", dbm.restore, dbm, TINY["one hidden layer"]:state())
  end)
end)

describe("mean field on layers that fill no whole vectors", function()
  local dbm = random_dbm({ 70, 131, 200, 33 }, 0.12)
  local rng, state = sgbl.rng(3), dbm:state()
  -- Sparse rows go by lists, and the others by dense products.
  local rows = sgbl.concat({ rng:bernoulli(0.1, 101, 70):to("double"), rng:uniform(101, 70) })

  it("reaches a fixed point", function()
    local means = { rows }
    for layer = 1, 3 do
      means[layer + 1] = dbm:transform(rows, { layer = layer })
    end
    for place = 2, 4 do
      local fields = means[place - 1] * state.weights[place - 1] + state.biases[place]
      fields = place < 4 and fields + means[place + 1] * state.weights[place]:t() or fields
      assert.near(0, (fields:sigmoid() - means[place]):norm("max"), 1e-4)
    end
  end)

  it("draws the same states on any number of threads", function()
    local threads, found = sgbl.threads(), {}
    finally(function()
      sgbl.threads(threads)
    end)
    for _, count in ipairs({ 1, 5 }) do
      sgbl.threads(count)
      found[count] = dbm:lower_bound(rows, { log_z = 0, draws_per_row = 2, seed = 1 }):totable()
    end
    assert.same(found[1], found[5])
  end)

  it("gives a row the same bits in any company", function()
    local together = dbm:transform(rows)
    for _, row in ipairs({ 1, 101, 102, 202 }) do
      assert.same(together[row]:totable(), dbm:transform(rows:slice(row, row))[1]:totable())
    end
  end)
end)

describe("an update of a DBM", function()
  local COPIES, RATE = 10000, 1e-3
  local DATA = { ROWS[2], ROWS[7] }

  -- The bound, but for the entropy, with the second layer drawn from fixed means and the odd ones
  -- summed out.
  local function expected_bound(machine, means)
    local total = 0
    for index, row in ipairs(DATA) do
      for _, second in ipairs(oracle.states(#machine.biases[3])) do
        local chance = 1
        for unit, is_on in ipairs(second) do
          chance = chance * (is_on == 1 and means[index][unit] or 1 - means[index][unit])
        end
        total = total + chance * math.log(oracle.weight(machine, { row, nil, second })) / #DATA
      end
    end
    return total - oracle.log_z(machine)
  end

  for _, name in ipairs({ "two hidden layers", "three hidden layers" }) do
    it("follows the bound's gradient with " .. name, function()
      local dbm = TINY[name]:copy()
      local machine, means = oracle.read(dbm), {}
      for index, row in ipairs(DATA) do
        means[index] = oracle.mean_field(machine, row)[3]
      end
      dbm:fit(sgbl.matrix(DATA):to("bits"):take(sgbl.range(2 * COPIES) % 2 + 1), {
        iterations = 1,
        batch_size = 2 * COPIES,
        optimizer = { "sgd", learning_rate = RATE },
        method = "exact",
        centered = false,
        weight_decay = 0,
        evaluate_every = false,
        seed = 1,
      })
      local moved = oracle.read(dbm)
      local function check(values, after)
        for index, value in ipairs(values) do
          if type(value) == "table" then
            check(value, after[index])
          else
            values[index] = value + 1e-5
            local higher = expected_bound(machine, means)
            values[index] = value - 1e-5
            local slope = (higher - expected_bound(machine, means)) / 2e-5
            values[index] = value
            assert.near(slope, (after[index] - value) / RATE, ERRORS * 0.5 / math.sqrt(2 * COPIES))
          end
        end
      end
      check(machine.weights, moved.weights)
      check(machine.biases, moved.biases)
    end)
  end
end)

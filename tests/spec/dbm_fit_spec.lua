local files = require("support.files")
local fs = require("sgbl.native.fs")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local oracle = require("support.dbm_oracle")

-- Four noisy copies each of three bits with an even sum. Three hidden units can stand for the bits,
-- but it takes a layer above to know their parity.
local function clustered(rows, seed)
  local rng, bits = sgbl.rng(seed), { { 0, 0, 0 }, { 0, 1, 1 }, { 1, 0, 1 }, { 1, 1, 0 } }
  local patterns = sgbl.matrix(bits):columns(sgbl.range(0, 11) // 4 + 1)
  return patterns:take(rng:integer(1, 4, rows)):ne(rng:bernoulli(0.05, rows, 12))
end

local TRAIN, TEST = clustered(500, 2), clustered(500, 3)

local function new_dbm(hidden)
  return sgbl.dbm.new({ visible = 12, hidden = hidden or { 3, 4 }, seed = 1 })
end

local function fit(dbm, options)
  return dbm:fit(TRAIN, join({ iterations = 10, evaluate_every = false, seed = 2 }, options))
end

describe("Dbm:fit", function()
  local rbm = sgbl.rbm.new({ visible = 12, hidden = 3, seed = 1 })
  rbm:fit(TRAIN, { iterations = 300, method = "exact", evaluate_every = false, seed = 2 })
  local alone = rbm:log_likelihood(TEST):mean()
  local function on_top()
    return sgbl.dbm.new({ first_layer = rbm, hidden = { 3, 8 }, seed = 1 })
  end

  it("improves on the RBM of its first layer, and leaves that alone", function()
    local dbm = on_top()
    assert.same({}, fit(dbm, { iterations = 300, method = "exact" }).warnings)
    assert.is_true(dbm:lower_bound(TEST, { seed = 1 }):mean() > alone + 0.2)
    assert.equal(alone, rbm:log_likelihood(TEST):mean())
  end)

  it("goes back to that RBM if joint training does harm, also after resuming", function()
    local scratch <close> = files.scratch()
    local options = { iterations = 100, method = "pcd", gibbs_steps = 1 }
    options.optimizer, options.checkpoint = { "sgd", learning_rate = 30 }, scratch.path("run.npz")
    local function is_early(iteration)
      return iteration < 50
    end
    log.quietly(fit, on_top(), join(options, { on_step = is_early }))
    local dbm = on_top()
    local warnings = log.quietly(fit, dbm, options).warnings
    assert.matches("was undone", warnings[#warnings])
    assert.near(alone, dbm:lower_bound(TEST, { seed = 1 }):mean(), 1e-9)
  end)

  it("first fits a fresh bottom layer just as an RBM would", function()
    local dbm, twin = new_dbm(), sgbl.rbm.new({ visible = 12, hidden = 3, seed = 1 })
    twin:fit(TRAIN, { iterations = 20, evaluate_every = false, seed = 2 })
    fit(dbm, { iterations = 0, pretraining = 20 })
    assert.same(twin.weights:totable(), dbm:layer(1).weights:totable())
  end)

  it("joins no layers but neighbors, with any optimizer", function()
    for _, optimizer in ipairs({ "ssd", "adam", sgbl.optim.sgd }) do
      local dbm = new_dbm({ 2, 2, 1, 2 })
      fit(dbm, { optimizer = optimizer, pretraining = 0 })
      -- A copy is built from the neighbors' weights alone.
      assert.near(dbm:copy():log_z(), dbm:log_z(), 1e-12)
      assert.is_true(dbm:layer(4).weights:norm() > 0)
    end
  end)

  it("takes a rate for each layer's weights", function()
    local started, frozen = new_dbm(), new_dbm()
    local options = { optimizer = { "ssd", learning_rate = { weights2 = 0 } }, pretraining = 5 }
    fit(started, join(options, { iterations = 0 }))
    fit(frozen, options)
    assert.near(0, (started:layer(2).weights - frozen:layer(2).weights):norm(), 1e-12)
    assert.is_true((started:layer(1).weights - frozen:layer(1).weights):norm() > 0.01)
  end)

  it("learns a single row, and refuses none", function()
    local dbm = new_dbm()
    dbm:fit(TRAIN:slice(1, 1), { iterations = 20, evaluate_every = false, seed = 1 })
    assert.is_true(dbm:lower_bound(TRAIN:slice(1, 1), { seed = 1 })[1] > 12 * math.log(2 / 3))
    assert.error_matches(function()
      dbm:fit(sgbl.zeros(0, 12))
    end, "no rows")
  end)

  it("scores the bound, keeps the best model and takes snapshots", function()
    local dbm = new_dbm()
    local options = { validation = TEST, evaluate_every = 5, patience = 9, snapshots = 5 }
    local result = fit(dbm, join(options, { iterations = 20 }))
    local place = result.best_iteration // 5
    assert.same(oracle.read(result.snapshots[place].dbm), oracle.read(dbm))
    local bounds, info = dbm:lower_bound(TEST, { draws_per_row = 16, seed = 1 })
    local slack = 4.5 * math.sqrt(2) * info.stderr
    assert.near(bounds:mean(), result.history[place].validation_ll, slack)
    assert.matches("lower bound at update", tostring(result))
  end)

  it("resumes a run that was ended in its first layer, with the seed that was drawn", function()
    local scratch <close> = files.scratch()
    local options = { iterations = 6, checkpoint = scratch.path("run.npz"), checkpoint_every = 1 }
    local steps = 0
    local function failing(parameters)
      local sgd = sgbl.optim.sgd(parameters)
      return {
        step = function(_, gradient)
          steps = steps + 1
          assert(steps ~= 4, "ended")
          sgd:step(gradient)
        end,
        state = function()
          return sgd:state()
        end,
        restore = function(_, state)
          sgd:restore(state)
        end,
      }
    end
    options.optimizer, options.evaluate_every = failing, false
    local dbm, unbroken = new_dbm(), new_dbm()
    assert.error_matches(function()
      log.quietly(dbm.fit, dbm, TRAIN, options)
    end, "ended")
    local seed = log.quietly(dbm.fit, dbm, TRAIN, options).seed
    assert.equal(4 + 3 + 6, steps)
    fit(unbroken, { iterations = 6, optimizer = failing, seed = seed })
    assert.same(oracle.read(unbroken), oracle.read(dbm))
    assert.is_false(fs.exists(scratch.path("run.first.npz")))
  end)

  it("takes any storage alike, and draws values between 0 and 1", function()
    local found = {}
    for _, storage in ipairs({ "bits", "double", "sparse" }) do
      local dbm = new_dbm()
      dbm:fit(TRAIN:to(storage), { iterations = 5, evaluate_every = false, seed = 2 })
      found[#found + 1] = dbm:layer(2).weights
      assert.near(0, (found[1] - found[#found]):norm("max"), 1e-9)
    end
    local dbm = sgbl.dbm.new({ visible = 2, hidden = { 1, 1 }, seed = 1 })
    local options = { iterations = 99, batch_size = 400, method = "exact", seed = 2 }
    dbm:fit(sgbl.ones(400):outer({ 0.2, 0.9 }), options)
    local chance = dbm:lower_bound({ 0, 1 }, { seed = 1 }):exp()[1]
    assert.near(0.8 * 0.9, chance, 4.5 * 0.5 / math.sqrt(400 * 10))
  end)

  it("finds its columns by name, and names those of its samples", function()
    local scratch <close> = files.scratch()
    local function table_of(text)
      require("support.program").write_file(scratch.path("t.csv"), text)
      return sgbl.load(scratch.path("t.csv"))
    end
    local named, swapped = table_of("a,b\n1,0\n1,1\n"), table_of("b,a\n0,1\n1,1\n")
    local dbm = sgbl.dbm.new({ visible = 2, hidden = { 3, 2 }, seed = 1 })
    dbm:fit(named, { iterations = 2, evaluate_every = false, seed = 1 })
    files.assert_values(dbm:transform(named), dbm:copy():transform(swapped))
    assert.same({ "a", "b" }, dbm:sample({ count = 1, seed = 1 }).names)
  end)
end)

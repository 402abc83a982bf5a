-- Trajectory tempering, and the default fit on data with separate clusters.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local modes = require("support.rbm_modes")
local native = require("sgbl.native.rbm")
local program = require("support.program")
local rbm_model = require("sgbl.rbm.model")

local SHARES = { 0.6, 0.3, 0.1 }
local data, truth, shares_in = modes.clusters(1, 2000, SHARES)

local function fit(options)
  local rbm = sgbl.rbm.new({ visible = data.cols, hidden = 5, seed = 1 })
  options.iterations, options.seed = options.iterations or 800, 2
  options.evaluate_every = options.evaluate_every or false
  return rbm, rbm:fit(data, options)
end

describe("the default fit on separate clusters", function()
  local rbm, outcome
  setup(function()
    rbm, outcome = fit({})
  end)

  it("turns to the trajectory and finds the clusters' weights", function()
    assert.same({ "trajectory", {} }, { outcome.method, outcome.warnings })
    -- Losing the smallest cluster would cost 7 nats, and equal weights 0.2.
    assert.near(truth, rbm:log_likelihood(data):mean(), 0.15)
    checks.near(shares_in(data), shares_in(rbm:sample({ count = 10000, seed = 1 })), 0.05)
  end)

  it("sets the shares of the model that patience keeps", function()
    local _ <close> = checks.silence()
    -- These rows favor a model that overrates the smallest cluster.
    local skewed = modes.clusters(1, 200, { 0.01, 0.01, 0.98 })
    local kept, report = fit({ validation = skewed, evaluate_every = 20, patience = 30 })
    assert.is_true(report.best_iteration < 800)
    checks.near(shares_in(data), shares_in(kept:sample({ count = 10000, seed = 1 })), 0.05)
  end)

  it("keeps to a method that was asked for", function()
    local plain, plain_outcome = fit({ method = "pcd", iterations = 200 })
    assert.equal("pcd", plain_outcome.method)
    assert.is_nil(plain.ladder)
  end)

  it("resumes bit for bit, from before it has turned and from after", function()
    local _ <close> = checks.silence()
    local folder <close> = program.scratch_folder()
    local path = folder.path .. "/run.npz"
    for stop, method in pairs({ [10] = "pcd", [450] = "trajectory" }) do
      os.remove(path)
      local _, first = fit({
        checkpoint = path,
        on_step = function(iteration)
          return iteration < stop
        end,
      })
      assert.equal(method, first.method)
      local resumed = fit({ checkpoint = path })
      checks.identical(rbm, resumed)
      checks.identical(rbm.ladder.rungs, resumed.ladder.rungs)
    end
  end)

  it("leaves a ladder that is stored and copied with the model", function()
    local folder <close> = program.scratch_folder()
    sgbl.save(folder.path .. "/rbm.npz", rbm)
    assert.is_true(#rbm.ladder.rungs > 5)
    for _, twin in ipairs({ sgbl.load(folder.path .. "/rbm.npz"), rbm:copy():fix_gauge() }) do
      checks.identical(rbm.ladder.rungs, twin.ladder.rungs)
    end
  end)

  it("drops the ladder however the parameters are changed", function()
    local changed = { rbm:copy(), rbm:copy(), rbm:copy() }
    changed[1].weights[1][1] = 0
    changed[2].hidden_bias = sgbl.zeros(5)
    sgbl.optim.sgd(changed[3].parameters, { learning_rate = 1 }):step(rbm.parameters)
    local state = rbm:state()
    state.visible_bias[1] = 9
    table.insert(changed, sgbl.rbm.new(state))
    for _, twin in ipairs(changed) do
      assert.is_nil(twin.ladder)
      assert.is_nil(twin:state().ladder)
    end
  end)
end)

describe("a fit with too many hidden units to sum over", function()
  it("scores its snapshots as a thorough estimate does, and keeps every cluster", function()
    local rbm = sgbl.rbm.new({ visible = data.cols, hidden = 32, seed = 1 })
    local outcome = rbm:fit(data, {
      method = "trajectory",
      iterations = 400,
      chains = 100,
      gibbs_steps = 5,
      weight_decay = 1e-4,
      validation = data,
      evaluate_every = 200,
      snapshots = 200,
      seed = 2,
    })
    for place, entry in ipairs(outcome.history) do
      local snapshot = outcome.snapshots[place].rbm
      assert.near(snapshot:log_likelihood(data, { seed = 3 }):mean(), entry.validation_ll, 0.3)
    end
    assert.near(truth, outcome.history[2].validation_ll, 1)
  end)
end)

describe("a trajectory", function()
  local threads = sgbl.threads()
  after_each(function()
    sgbl.threads(threads)
  end)

  for _, kind in ipairs(cases.ALL) do
    it("keeps chains and reservoir in their own distributions, with " .. kind.name, function()
      math.randomseed(1)
      local live, frozen = cases.small_model(kind, 0.4), cases.small_model(kind, 0.4)
      local rbms, count = { sgbl.rbm.new(live), sgbl.rbm.new(frozen) }, 4000
      local chains = rbms[1]:sample({ count = count, seed = 1 })
      local reservoir = rbms[2]:sample({ count = count, seed = 2 })
      local held = {
        chains = chains,
        reservoir = reservoir,
        partners = chains:copy(),
        chain_energies = rbms[1]:free_energy(chains),
        reservoir_energies = rbms[2]:free_energy(reservoir),
      }
      local owns = { rbm_model.of("test", rbms[1]), rbm_model.of("test", rbms[2]) }
      for step = 1, 3 do
        local overlap = native.follow_trajectory(
          owns[1],
          owns[2],
          held,
          { seed = 3, step = step, sweeps = step - 1 }
        )
        assert.is_true(overlap.swap_rate > 0.05 and overlap.effective_share > 0.99)
        checks.drawn_from(live, chains)
        checks.drawn_from(frozen, reservoir)
      end
      checks.near(rbms[2]:free_energy(reservoir), held.reservoir_energies, 1e-9)
    end)
  end

  for _, kind in ipairs({ cases.BINARY, cases.SPINS, cases.CATEGORICAL, cases.GAUSSIAN }) do
    it("gives the same model on 1 and 3 threads, with " .. kind.name, function()
      math.randomseed(1)
      local model = cases.model(kind, 33, 32, 0.02)
      local rows, results = modes.two(kind, 0.5):sample({ count = 50, seed = 1 }), {}
      for index, count in ipairs({ 1, 3 }) do
        sgbl.threads(count)
        results[index] = sgbl.rbm.new(model)
        results[index]:fit(rows:columns(sgbl.range(33)), {
          method = "trajectory",
          iterations = 12,
          chains = 10,
          gibbs_steps = 2,
          evaluate_every = false,
          seed = 1,
        })
      end
      checks.identical(results[1], results[2])
    end)
  end

  it("takes back a change that its chains cannot follow", function()
    local before, after
    fit({
      method = "trajectory",
      iterations = 52,
      on_step = function(iteration, rbm)
        if iteration == 50 then
          before = rbm.weights:norm("max")
          rbm.weights:add_scaled(20, sgbl.rng(1):normal(60, 5))
        end
        after = rbm.weights:norm("max")
      end,
    })
    assert.is_true(after < before + 1)
  end)

  it("gives up when that happens 30 times in a row", function()
    local function spoil(iteration, rbm)
      rbm.weights:add_scaled(20, sgbl.rng(iteration):normal(60, 5))
    end
    local options = { method = "trajectory", iterations = 200, on_step = spoil }
    checks.fails("its step was halved 30 times", fit, options)
  end)
end)

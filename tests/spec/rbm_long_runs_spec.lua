-- Rbm:fit over a long run: checkpoints, monitoring, early stopping and warnings.
local checks = require("support.rbm_checks")
local program = require("support.program")

local rng = sgbl.rng(1)
local train, validation = rng:bernoulli(0.3, 30, 12), rng:bernoulli(0.3, 200, 12)

local function fit(options, rbm, data)
  rbm = rbm or sgbl.rbm.new({ visible = 12, hidden = 6, seed = 1 })
  options.iterations, options.seed = options.iterations or 40, options.seed or 2
  return rbm, rbm:fit(data or train, options)
end

local function column(entries, name)
  local values = {}
  for index, entry in ipairs(entries) do
    values[index] = entry[name]
  end
  return values
end

local quiet
setup(function()
  quiet = checks.silence()
end)
teardown(function()
  local _ <close> = quiet
end)

-- Kills itself at update $KILL_AT, and otherwise prints all that it found.
local JOB = [[
local rbm = sgbl.rbm.new({ visible = 12, hidden = 5, seed = 1 })
local fit = rbm:fit(sgbl.rng(1):bernoulli(0.3, 70, 12), {
  iterations = 40, batch_size = 20, evaluate_every = 6, snapshots = 9, seed = 2,
  checkpoint = os.getenv("CHECKPOINT"), checkpoint_every = 10,
  on_step = function(iteration)
    if iteration == tonumber(os.getenv("KILL_AT")) then
      os.execute("kill -9 " .. io.open("/proc/self/stat"):read("n"))
    end
  end,
})
for _, model in ipairs({ rbm, fit.snapshots[1].rbm, fit.snapshots[4].rbm }) do
  for _, value in ipairs(sgbl.concat({ model.weights:flatten(), model.visible_bias })) do
    print(("%a"):format(value))
  end
end
for _, entry in ipairs(fit.history) do
  print(entry.iteration, ("%a"):format(entry.train_ll))
end
]]

describe("a fit with a checkpoint", function()
  it("resumes after kill -9, on other threads, to the same bits", function()
    local folder <close> = program.scratch_folder()
    local function run(checkpoint, kill_at, threads)
      local env = { CHECKPOINT = checkpoint, KILL_AT = kill_at }
      return program.run({ "--threads", threads, "-e", JOB }, { folder = folder.path, env = env })
    end
    local unbroken = run("whole.npz", 0, "1")
    assert.equal(0, unbroken.status, unbroken.stderr)
    assert.equal(137, run("broken.npz", 17, "2").status)
    assert.equal(137, run("broken.npz", 35, "3").status)
    local resumed = run("broken.npz", 0, "2")
    assert.matches("holds 30 of 40", resumed.stderr)
    assert.equal(unbroken.stdout, resumed.stdout)
  end)

  local function codes(count)
    return (sgbl.rng(2):uniform(count, 12) * 3):floor() + 1
  end
  for name, case in pairs({
    ["CD with dropout"] = { { method = "cd", dropout = 0.2, batch_size = 7 } },
    ["tempering"] = { { method = "tempering", temperatures = 3, gibbs_steps = 1 } },
    ["the exact gradient and Adam"] = { { method = "exact", optimizer = "adam" } },
    ["the paper's preset and row weights"] = {
      { preset = "paper", row_weights = sgbl.range(1, 30) },
    },
    ["spins"] = {
      {},
      { visible_units = "spin", hidden_units = "spin" },
      train:to("double") * 2 - 1,
    },
    ["Gaussian units"] = {
      {},
      { visible_units = "gaussian", visible_sd = 0.7 },
      rng:normal(30, 12),
    },
    ["categories"] = { {}, { visible_units = "categorical", categories = 3 }, codes(30) },
  }) do
    it("resumes after an error to the same bits, with " .. name, function()
      local folder <close> = program.scratch_folder()
      local options, units, data = case[1], case[2] or {}, case[3]
      units.visible, units.hidden, units.seed = 12, 4, 1
      local unbroken, whole = fit(options, sgbl.rbm.new(units), data)
      options.checkpoint, options.checkpoint_every = folder.path .. "/run.npz", 13
      options.on_step = function(iteration)
        assert(iteration < 20, "power cut")
      end
      checks.fails("power cut", fit, options, sgbl.rbm.new(units), data)
      options.on_step = function(iteration)
        assert(iteration > 13)
      end
      local resumed, rest = fit(options, sgbl.rbm.new(units), data)
      checks.identical(unbroken, resumed)
      checks.identical(whole.swap_rates or 0, rest.swap_rates or 0)
    end)
  end

  it(
    "takes the checkpoint's seed, and refuses other data or options with the RBM untouched",
    function()
      local folder <close> = program.scratch_folder()
      local path = folder.path .. "/run.npz"
      local first = fit({ checkpoint = path, seed = 5 })
      local rbm = sgbl.rbm.new({ visible = 12, hidden = 6, seed = 9 })
      local before = rbm:copy()
      checks.fails("batch_size was", fit, { checkpoint = path, seed = 5, batch_size = 3 }, rbm)
      checks.fails("data was", fit, { checkpoint = path, seed = 5 }, rbm, validation)
      checks.identical(before, rbm)
      assert.equal(5, rbm:fit(train, { checkpoint = path, iterations = 40 }).seed)
      checks.identical(first, rbm)
    end
  )

  it("can be moved, and resumed with other monitoring", function()
    local folder <close> = program.scratch_folder()
    local first, second = folder.path .. "/first.npz", folder.path .. "/second.npz"
    fit({
      checkpoint = first,
      on_step = function(iteration)
        return iteration < 15
      end,
    })
    assert(os.rename(first, second))
    local resumed =
      fit({ checkpoint = second, checkpoint_every = 7, evaluate_every = 5, snapshots = 10 })
    checks.identical(fit({}), resumed)
  end)

  it("stops with the cause when it diverges, and leaves the checkpoint as it was", function()
    local folder <close> = program.scratch_folder()
    local options = { checkpoint = folder.path .. "/run.npz", checkpoint_every = 10 }
    local saved
    for text, spoiled in pairs({ ["diverged at update 16"] = 1e6, ["weights[1][1] is"] = 0 / 0 }) do
      options.on_step = function(iteration, rbm)
        if iteration == 15 then
          saved, rbm.weights[1][1] = program.read_file(options.checkpoint), spoiled
        end
      end
      checks.fails(text, fit, options)
      assert.equal(saved, program.read_file(options.checkpoint))
    end
    options.on_step = nil
    checks.identical(fit({}), (fit(options)))
  end)
end)

describe("a fit that goes wrong", function()
  it("stops at once on a step of 1e6, if nothing bounds it", function()
    for _, name in ipairs({ "ssd", "sgd", "adam" }) do
      local options = { preset = "paper", optimizer = { name, learning_rate = 1e6 } }
      checks.fails("Lower the learning rate", fit, options)
    end
  end)

  it("names an infinity in the data before it changes anything", function()
    local spoiled, rbm =
      train:to("double"):copy(), sgbl.rbm.new({ visible = 12, hidden = 6, seed = 1 })
    local before = rbm:copy()
    spoiled[29][4] = math.huge
    checks.fails("row 29, column 4 is inf", fit, {}, rbm, spoiled)
    checks.fails("validation: row 29, column 4 is inf", fit, { validation = spoiled }, rbm)
    checks.identical(before, rbm)
  end)

  it("warns once of chains that are stuck in their modes", function()
    local rbm = sgbl.rbm.new({
      weights = sgbl.ones(12, 6) * 8,
      visible_bias = sgbl.ones(12) * -24,
      hidden_bias = sgbl.ones(6) * -48,
    })
    local modes = sgbl.concat({ sgbl.ones(5, 12), sgbl.zeros(5, 12) })
    local _, outcome = fit(
      { method = "pcd", optimizer = { "sgd", learning_rate = 1e-6 }, evaluate_every = 10 },
      rbm,
      modes
    )
    assert.equal(1, #outcome.warnings)
    assert.matches("at update 10 the chains are stuck", outcome.warnings[1])
    assert.matches("warning: .*stuck", tostring(outcome))
  end)

  it("warns once of a likelihood that collapses", function()
    local _, outcome = fit({
      optimizer = { "sgd", learning_rate = 0.01 },
      evaluate_every = 10,
      on_step = function(iteration, rbm)
        if iteration == 25 then
          rbm.visible_bias:fill(2)
        end
      end,
    })
    assert.equal(1, #outcome.warnings)
    assert.matches("at update 30 the model is collapsing", outcome.warnings[1])
  end)

  it("takes that warning back once the likelihood has recovered", function()
    local biases
    local _, outcome = fit({
      optimizer = { "sgd", learning_rate = 0.01 },
      evaluate_every = 10,
      on_step = function(iteration, rbm)
        if iteration == 29 then
          biases = rbm.visible_bias:copy()
          rbm.visible_bias:fill(2)
        elseif iteration == 30 then
          rbm.visible_bias = biases
        end
      end,
    })
    assert.is_true(outcome.history[3].train_ll < outcome.history[2].train_ll - 2)
    assert.same({}, outcome.warnings)
  end)
end)

describe("monitoring", function()
  it("never changes the weights, whether log Z is exact or annealed", function()
    for _, size in ipairs({ { 12, 6, 3 }, { 32, 32, 20 } }) do
      local data = rng:bernoulli(0.3, 30, size[1])
      local rbm = sgbl.rbm.new({ visible = size[1], hidden = size[2], seed = 1 })
      local unwatched, silent = fit({ evaluate_every = false }, rbm:copy(), data)
      local watched, outcome = fit({
        evaluate_every = size[3],
        validation = data:slice(1, 9),
        snapshots = 7,
        on_step = function(_, model)
          model:sample({ count = 2, gibbs_steps = 1, seed = 3 })
        end,
      }, rbm, data)
      checks.identical(unwatched, watched)
      assert.same({}, silent.history)
      assert.equal(size[1] == 32, outcome.history[1].stderr > 0)
    end
  end)

  it("keeps snapshots, which have the scores of the history", function()
    local seen = {}
    local _, outcome = fit({
      snapshots = { 15, 30, 40 },
      evaluate_every = 15,
      validation = validation,
      on_step = function(iteration, rbm)
        seen[iteration] = rbm:copy()
      end,
    })
    assert.same({ 15, 30, 40 }, column(outcome.snapshots, "iteration"))
    assert.same({ 15, 30, 40 }, column(outcome.history, "iteration"))
    for index, snapshot in ipairs(outcome.snapshots) do
      local entry = outcome.history[index]
      checks.identical(seen[snapshot.iteration], snapshot.rbm)
      assert.near(snapshot.rbm:log_likelihood(train):mean(), entry.train_ll, 1e-10)
      assert.near(snapshot.rbm:log_likelihood(validation):mean(), entry.validation_ll, 1e-10)
    end
  end)

  it("stops when on_step returns false", function()
    local _, outcome = fit({
      on_step = function(iteration)
        return iteration ~= 7
      end,
    })
    assert.same({ 7, true }, { outcome.iterations, outcome.stopped })
  end)

  it("stops when the validation score stalls, keeps the best model, and stays stopped", function()
    local folder <close> = program.scratch_folder()
    local options = { iterations = 2000, validation = validation, evaluate_every = 5, patience = 3 }
    options.checkpoint = folder.path .. "/run.npz"
    local rbm, outcome = fit(options)
    local scores = sgbl.vector(column(outcome.history, "validation_ll"))
    assert.is_true(outcome.stopped)
    assert.equal(5 * scores:argmax(), outcome.best_iteration)
    assert.equal(outcome.best_iteration + 15, outcome.iterations)
    assert.near(scores:max(), rbm:log_likelihood(validation):mean(), 1e-10)

    local again, repeated = fit(options)
    checks.identical(rbm, again)
    assert.equal(outcome.iterations, repeated.iterations)
  end)
end)

describe("Rbm:fit's advice", function()
  it("warns when the checkpoint is past the updates asked for", function()
    local folder <close> = program.scratch_folder()
    local path = folder.path .. "/run.npz"
    fit({ iterations = 4, checkpoint = path })
    local _, shorter = fit({ iterations = 2, checkpoint = path })
    assert.matches("past the 2 updates asked for, so the RBM has had 4", shorter.warnings[1])
    local _, same = fit({ iterations = 4, checkpoint = path })
    assert.same({}, same.warnings)
  end)

  it("warns of real values far from the scale of their units", function()
    local values = sgbl.rng(3):normal(50, 3)
    local function warnings(scale, sd)
      local options =
        { visible = 3, hidden = 2, visible_units = "gaussian", visible_sd = sd, seed = 1 }
      return select(2, fit({ iterations = 0 }, sgbl.rbm.new(options), values * scale)).warnings
    end
    assert.matches("Standardize", warnings(100, 1)[1])
    assert.matches("Standardize", warnings(0.01, 1)[1])
    assert.same({}, warnings(100, 100))
  end)

  it("points from the option names of other toolkits to its own", function()
    local names = { l2 = "weight_decay", n_iter = "iterations", momentum = "optimizer" }
    for name, own in pairs(names) do
      assert.error_matches(function()
        fit({ [name] = 1 })
      end, ('unknown option "%s"; [^;]*%s'):format(name, own))
    end
  end)
end)

-- How the default `fit` treats wide tables of bits, and rare ones.
local easing = require("sgbl.rbm.easing")
local program = require("support.program")
local sgbl = require("sgbl")

local VISIBLE, HIDDEN, ROWS = 360, 34, 20000

---Each of 30 rare causes turns on about half of its own 12 bits. Nothing else is on.
local function rare_features(rng, rows)
  local causes = rng:bernoulli(0.01, rows, 30):to("double")
  local owners = (sgbl.range(VISIBLE) - 1) // 12 + 1
  return rng:bernoulli(causes:columns(owners) * 0.5):to("bits")
end

local DISTINCT = rare_features(sgbl.rng(1), 2000)
local BITS = DISTINCT:take(sgbl.range(ROWS) % DISTINCT.rows + 1)

local function fit(options, rows)
  local rbm = sgbl.rbm.new({ visible = VISIBLE, hidden = HIDDEN, seed = 1 })
  options.seed, options.evaluate_every = 2, false
  return rbm, rbm:fit(rows or BITS, options)
end

describe("the fading penalty", function()
  local rows = sgbl.matrix({ { 1 }, { 0 } }):to("bits")
  local function l1(weight, done, iterations)
    local parameters = { weights = sgbl.matrix({ { weight } }), hidden_bias = sgbl.zeros(1) }
    return easing.l1(parameters, rows, done, iterations)
  end

  it("is a share of the covariance of a unit with its field, over the weights' size", function()
    -- The fields are w and 0, so that covariance is w (sigmoid(w) - 1 / 2) / 4.
    assert.near(0.08 * (sgbl.sigmoid(0.2) - 0.5) / 4, l1(0.2, 0, 100), 1e-15)
    assert.equal(0, l1(0, 0, 100))
    assert.equal(0.0025, l1(10, 0, 100))
  end)

  it("is gone by the end of a short run, and early in a long one", function()
    assert.equal(0.0025 / 4, l1(10, 50, 100))
    assert.equal(0, l1(10, 100, 100))
    assert.equal(0, l1(10, 2000, 30000))
  end)
end)

describe("an eased fit", function()
  it("goes from two sweeps to as many as the chains need", function()
    assert.same(
      { 2, 5, 25 },
      { easing.sweeps(25, 0), easing.sweeps(25, 0.5), easing.sweeps(25, 1) }
    )
  end)

  it("resumes between two settings of the penalty, bit for bit", function()
    local folder <close> = program.scratch_folder()
    local path = folder.path .. "/run.npz"
    fit({
      iterations = 40,
      checkpoint = path,
      on_step = function(iteration)
        return iteration < 27
      end,
    })
    assert.is_true(sgbl.load(path).objects.optimizer.rbm_fit.fading_l1 > 0)
    local resumed = fit({ iterations = 40, checkpoint = path })
    assert.equal(0, (resumed.weights - fit({ iterations = 40 }).weights):norm())
  end)

  it("turns to the trajectory if the chains are slow even under the penalty", function()
    local mixing = require("sgbl.rbm.mixing")
    local probe = mixing.probe
    finally(function()
      mixing.probe = probe
    end)
    -- Without easing, no correlation under 0.97 counts as stuck.
    local cases = { { 0.9, {}, "pcd" }, { 0.94, {}, "trajectory" }, { 0.94, { l1 = 0 }, "pcd" } }
    for _, case in ipairs(cases) do
      local memory, options, method = table.unpack(case)
      mixing.probe = function()
        return memory
      end
      options.iterations = 100
      options.on_step = function(iteration)
        return iteration < 26
      end
      assert.equal(method, select(2, fit(options)).method)
    end
  end)

  it("gives way to a penalty of one's own, and is not for few rows", function()
    local folder <close> = program.scratch_folder()
    for index, case in ipairs({ { { l1 = 0 }, BITS }, { {}, DISTINCT } }) do
      local options, path = case[1], ("%s/%d.npz"):format(folder.path, index)
      options.iterations, options.checkpoint = 2, path
      fit(options, case[2])
      assert.equal(0, sgbl.load(path).objects.optimizer.rbm_fit.fading_l1)
    end
  end)
end)

describe("a fit of rare bits", function()
  local test = rare_features(sgbl.rng(3), 1000)
  -- Independent bits lose 11.3 nats a row in pseudo-likelihood, and the true model under 3. Both
  -- scale with the number of causes in these rows.
  local independent = sgbl.dist.bernoulli(0.005):log_pdf(test:to("double")):sum() / test.rows

  it("finds their causes in many rows, and in few under a given penalty", function()
    for rows, options in pairs({ [BITS] = {}, [DISTINCT] = { weight_decay = 1e-5 } }) do
      options.iterations = 399
      assert.is_true(fit(options, rows):log_pseudo_likelihood(test):mean() > independent / 2)
    end
  end)

  it("does not learn few rows by heart in a run too short for trials", function()
    local noise = sgbl.rng(4):bernoulli(0.005, 300, VISIBLE):to("bits")
    local rbm = fit({ iterations = 399 }, noise)
    local baseline = fit({ iterations = 0 }, noise):log_pseudo_likelihood(noise):mean()
    assert.near(baseline, rbm:log_pseudo_likelihood(noise):mean(), 0.3)
  end)

  it("weakens only the default penalty, and is the same for bits that are rarely off", function()
    local function decay(rows, options)
      options.iterations, options.evaluate_every, options.seed = 1, false, 1
      local rbm = sgbl.rbm.new({ visible = rows.cols, hidden = 2, seed = 1 })
      return rbm:fit(rows, options).penalty.weight_decay
    end
    -- With one made-up row of each kind, every column has a mean of 2 / 100.
    local rows = sgbl.eye(98):columns({ 1, 2, 3 })
    local expected = 1e-4 / (0.125 / (0.02 * 0.98)) ^ 0.75
    assert.near(expected, decay(rows, {}), 1e-12)
    assert.near(expected, decay(1 - rows, {}), 1e-12)
    assert.equal(1e-4, decay(rows, { weight_decay = 1e-4 }))
    assert.equal(1e-4, decay(sgbl.eye(98), {}))
  end)
end)

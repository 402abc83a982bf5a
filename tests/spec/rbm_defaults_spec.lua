-- What `fit` does unasked: it bounds its step, chooses a penalty and learns sds.
local checks = require("support.rbm_checks")
local modes = require("support.rbm_modes")
local program = require("support.program")

local BY_ROW = { over = "rows" }

local function fit(data, hidden, options, settings)
  settings = settings or {}
  settings.visible, settings.hidden, settings.seed = data.cols, hidden, 1
  local rbm = sgbl.rbm.new(settings)
  options.seed, options.evaluate_every = 2, options.evaluate_every or false
  return rbm, rbm:fit(data, options)
end

describe("a step", function()
  local data = modes.clusters(1, 400, { 0.5, 0.3, 0.2 })

  for _, method in ipairs({ "pcd", "cd", "tempering", "trajectory", "exact" }) do
    it("moves the distribution a few nats at most, at any rate, with " .. method, function()
      local energies, largest = nil, 0
      fit(data, 4, {
        method = method,
        iterations = 20,
        learning_rate = 1e5,
        on_step = function(_, rbm)
          local now = rbm:free_energy(data)
          largest, energies = math.max(largest, energies and (now - energies):sd() or 0), now
        end,
      })
      assert.is_true(largest > 0.1 and largest < 6, largest)
    end)
  end

  it("lets the exact gradient converge where one direction is very stiff", function()
    local rng = sgbl.rng(1)
    local flips = rng:bernoulli(0.1, 1000, 200)
    local rows = flips:ne(rng:bernoulli(0.5, 1000):as_column())
    local truth = 200 * (flips:mean() * math.log(0.1 / 0.9) + math.log(0.9)) - math.log(2)
    local rbm = fit(rows, 3, { method = "exact", iterations = 2000, weight_decay = 1e-4 })
    assert.near(truth, rbm:log_likelihood(rows):mean(), 1.5)
  end)
end)

describe("the penalty", function()
  -- Independent bits: whatever the weights learn is noise.
  local rng = sgbl.rng(1)
  local few, test = rng:bernoulli(0.3, 60, 30), rng:bernoulli(0.3, 2000, 30)
  local SHORT = { iterations = 400, gibbs_steps = 2 }

  local function with(options)
    return require("sgbl.base.join")(SHORT, options)
  end

  it("is chosen where rows are few, and curbs the overfitting", function()
    local means = (few:sum(BY_ROW) + 1) / (few.rows + 2)
    local independent = (test * means:log() + (1 - test) * (1 - means):log()):mean()
    local chosen, outcome = fit(few, 8, with({}))
    local plain = fit(few, 8, with({ weight_decay = 1e-4 }))
    assert.is_true(outcome.penalty.weight_decay > 1e-3 or outcome.penalty.l1 > 1e-3)
    assert.is_true(chosen:log_likelihood(test):mean() > independent - 0.5)
    assert.is_true(plain:log_likelihood(test):mean() < independent - 1)
  end)

  it("costs nothing where rows are plentiful", function()
    local rbm, outcome = fit(test, 8, with({}))
    assert.same({ weight_decay = 1e-4, l1 = 0, l1_squared = 0 }, outcome.penalty)
    checks.identical(rbm, (fit(test, 8, with({ weight_decay = 1e-4 }))))
  end)

  it("comes back from a checkpoint, and takes no hint from the validation rows", function()
    local _ <close> = checks.silence()
    local folder <close> = program.scratch_folder()
    local options = with({ checkpoint = folder.path .. "/run.npz", validation = test })
    function options.on_step(iteration)
      return iteration ~= 150
    end
    fit(few, 8, options)
    checks.identical(fit(few, 8, with({})), (fit(few, 8, options)))
    options.weight_decay = 1e-4
    checks.fails("is from another run", fit, few, 8, options)
  end)

  it("l1 leaves exact zeros for idle columns, and a fresh model still learns", function()
    local signal, truth = modes.clusters(1, 3000, { 0.5, 0.5 })
    local rows = sgbl.concat({ signal, rng:bernoulli(0.5, 3000, 40) }, { over = "columns" })
    local rbm = fit(rows, 2, { l1 = 0.02, iterations = 800 })
    assert.is_true(rbm.weights:slice(61, 100):eq(0):mean() > 0.9)
    -- Independent units would lose 14 nats.
    assert.near(truth - 40 * math.log(2), rbm:log_likelihood(rows):mean(), 2)
  end)
end)

describe("validation_weights", function()
  local rows = sgbl.rng(1):bernoulli(0.3, 4, 6)

  it("count a row as that many copies of it", function()
    local function score(validation, weights)
      local options = { iterations = 5, evaluate_every = 5, validation = validation }
      options.validation_weights = weights
      return select(2, fit(rows, 2, options)).history[1].validation_ll
    end
    assert.near(score(rows:take({ 1, 1, 1, 2, 4, 4 })), score(rows, { 3, 1, 0, 2 }), 1e-12)
  end)

  it("are refused if they do not fit the rows", function()
    checks.fails('needs option "validation"', fit, rows, 2, { validation_weights = { 1 } })
    local options = { validation = rows, validation_weights = { 1, 2 } }
    checks.fails("expected 4 finite weights", fit, rows, 2, options)
  end)
end)

describe("Gaussian units", function()
  local rng, sds = sgbl.rng(1), sgbl.vector({ 0.02, 1, 300, 5 })
  local noise = rng:normal(2000, 4)
  local rows = (noise + 4 * rng:bernoulli(0.3, 2000):as_column()):emul(sds) + 1000

  it("learn the sds within clusters, on any scale and far from zero", function()
    local rbm = fit(rows, 2, { iterations = 1500 }, { visible_units = "gaussian" })
    -- An sd from 2000 rows has a relative error of 1.6%.
    checks.near(sgbl.ones(4), rbm.visible_sd:ediv(sds), 0.08)
  end)

  it("keep an sd that was given, unless asked to learn it", function()
    for _, learns in ipairs({ false, true }) do
      local settings =
        { visible_units = "gaussian", visible_sd = 2 * sds, learn_sd = learns or nil }
      local rbm = fit(rows, 2, { iterations = 10 }, settings)
      assert.equal(learns, rbm.visible_sd:ne(2 * sds):any())
      assert.equal(learns, rbm:copy().learn_sd)
    end
  end)

  it("refuse a column whose mean is too many sds from zero", function()
    local settings = { visible_units = "gaussian" }
    checks.fails("the mean of column 1 is 2.", fit, rows + 1e6, 2, {}, settings)
  end)

  it("keep a finite density for columns with one or two values", function()
    local tied = sgbl.concat({ noise:gt(0):to("double"), sgbl.ones(2000) }, { over = "columns" })
    local rbm = fit(tied, 3, { iterations = 300 }, { visible_units = "gaussian" })
    assert.is_true(rbm.visible_sd:min() >= 0.02)
    assert.is_true(rbm:log_likelihood(tied):isfinite():all())
  end)
end)

describe("a model fitted with dropout", function()
  it("has the data's means with every unit in", function()
    local truth = sgbl.rbm.new({ visible = 12, hidden = 3, weight_sd = 1.5, seed = 1 })
    local rows = truth:sample({ count = 3000, seed = 1 })
    local rbm = fit(rows, 8, { dropout = 0.5, iterations = 1000, gibbs_steps = 5 })
    assert.is_true(sgbl.rbm.exact(rbm):gradient(rows).visible_bias:norm("max") < 0.03)
    assert.near(truth:log_likelihood(rows):mean(), rbm:log_likelihood(rows):mean(), 0.15)
  end)
end)

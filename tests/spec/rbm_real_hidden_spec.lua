-- Gaussian, ReLU and dReLU hidden units, against enumeration and quadrature.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")
local program = require("support.program")

local KINDS = { "gaussian", "relu", "drelu" }
local CHAINS, SWEEPS = 2000, 10

local quiet
setup(function()
  quiet = checks.silence()
end)
teardown(function()
  local _ <close> = quiet
end)

local function model_of(visible_kind, hidden_units, visible, scale)
  math.randomseed(1)
  return cases.real_model(visible_kind, hidden_units, visible, 2, scale)
end

for _, units in ipairs(KINDS) do
  for _, kind in ipairs({ cases.BINARY, cases.SPINS, cases.CATEGORICAL }) do
    describe(("%s visible and %s hidden units"):format(kind.visible_units, units), function()
      local model =
        model_of(kind, units, kind.categories and 2 or 3, kind == cases.SPINS and 0.6 or 1)
      local rbm, rows = sgbl.rbm.new(model), cases.rows(model, 3)
      local log_z, gradient = oracle.log_z(model), oracle.gradient(model, rows)
      local _, chances = oracle.distribution(model)

      it(
        "have the free energies, features, log Z and gradient of quadrature",
        checks.on_each_kernel(function()
          checks.near(-oracle.log_marginal(model, rows[1]), rbm:free_energy(rows)[1], 1e-9)
          checks.near(oracle.hidden_means(model, rows[2]), rbm:transform(rows)[2], 1e-9)
          local pseudo = oracle.log_pseudo_likelihood(model, rows[3])
          checks.near(pseudo, rbm:log_pseudo_likelihood(rows)[3], 1e-9)
          checks.near(log_z, (rbm:log_z()), 1e-9)
          checks.near(gradient, sgbl.rbm.exact(rbm):gradient(rows), 1e-7)
        end)
      )

      it(
        "are sampled in their true proportions",
        checks.on_each_kernel(function()
          local options = { count = CHAINS, gibbs_steps = SWEEPS, seed = 1 }
          local samples = rbm:sample(options)
          checks.drawn_from(model, samples, chances)
          local _, hotter = oracle.distribution(model, 1 / 4)
          assert.is_true(checks.deviate(model, samples, hotter) > 5)
          options.temperature = 4
          checks.drawn_from(model, rbm:sample(options), hotter)
        end)
      )

      it("are sampled exactly, and under tempering", function()
        checks.drawn_from(model, rbm:sample({ count = CHAINS, seed = 2 }), chances)
        local _, colder = oracle.distribution(model, 1.25)
        checks.drawn_from(
          model,
          rbm:sample({ count = CHAINS, temperature = 0.8, seed = 2 }),
          colder
        )
        local chains = sgbl.rbm.tempering(rbm, { chains = 1000, temperatures = 3, seed = 3 })
        checks.drawn_from(model, chains:run(SWEEPS).visible, chances)
      end)
    end)
  end

  describe(units .. " hidden units", function()
    local model = model_of(cases.BINARY, units, 3, 1)
    local rbm, rows = sgbl.rbm.new(model), cases.rows(model, 3)

    it("get the exact gradient from chains, on average", function()
      local chains = sgbl.rbm.pcd(rbm, { chains = 200, gibbs_steps = 5, seed = 1 }):run(SWEEPS)
      local gradients = sgbl.matrix(oracle.tabulate(20, function()
        return checks.values(chains:gradient(rows))
      end))
      local means, sds = gradients:mean({ over = "rows" }), gradients:sd({ over = "rows" })
      for index, expected in ipairs(checks.values(oracle.gradient(model, rows))) do
        checks.within_errors(expected, means[index], sds[index] / math.sqrt(gradients.rows), 6)
      end
    end)

    it(
      "are annealed to their log Z",
      checks.on_each_kernel(function()
        local log_z, info = rbm:log_z({ method = "ais", seed = 1 })
        checks.within_errors(oracle.log_z(model), log_z, info.stderr)
      end)
    )

    it("give the free units their law, with a visible or a hidden one held", function()
      local states, log_weights = oracle.log_marginals(model)
      for index, state in ipairs(states) do
        log_weights[index] = state[2] == 1 and log_weights[index] or -math.huge
      end
      local options = { count = CHAINS, init = { 0, 1, 0 }, clamp = { 0, 1, 0 }, seed = 1 }
      checks.drawn_from(model, rbm:sample(options), oracle.normalize(log_weights))

      for index, state in ipairs(states) do
        local field = oracle.log_joint(model, state, { 0, 1 })
          - oracle.log_joint(model, state, { 0, 0 })
        log_weights[index] = oracle.log_joint(model, state, { 1.5, 0 })
          + math.log((oracle.integrate_unit(model, 2, field, 1)))
      end
      local held = rbm:sample({ count = CHAINS, hold = { 1.5 }, seed = 1 })
      checks.drawn_from(model, held, oracle.normalize(log_weights))
    end)

    it("are annealed to log Z and sampled over Gaussian visible units", function()
      local real = model_of(cases.GAUSSIAN, units, 1, 0.6)
      local both = sgbl.rbm.new(real)
      local log_z, info = both:log_z({ seed = 1 })
      checks.within_errors(oracle.log_z(real), log_z, info.stderr)
      local states, chances = oracle.distribution(real)
      local samples = both:sample({ count = CHAINS, gibbs_steps = 20, seed = 1 }):column(1)
      for power = 1, 2 do
        local expected = oracle.expectation(states, chances, function(v)
          return { v[1] ^ power }
        end)[1]
        local values = samples ^ power
        checks.within_errors(expected, values:mean(), values:sd() / math.sqrt(CHAINS))
      end
    end)

    it("are saved whole", function()
      local folder <close> = program.scratch_folder()
      sgbl.save(folder.path .. "/rbm.npz", rbm)
      checks.identical(model, sgbl.load(folder.path .. "/rbm.npz").parameters)
    end)
  end)
end

describe("many dReLU units", function()
  math.randomseed(1)
  local model = cases.real_model(cases.CATEGORICAL, "drelu", 2, 150, 0.12)
  local rbm = sgbl.rbm.new(model)

  it("are summed out and drawn block by block", function()
    checks.near(oracle.log_z(model), (rbm:log_z()), 1e-9)
    checks.drawn_from(model, rbm:sample({ count = 1000, gibbs_steps = SWEEPS, seed = 1 }))
  end)

  it("give a chain the same draws whatever chains run beside it", function()
    local many = rbm:sample({ count = 60, gibbs_steps = 3, seed = 1 })
    checks.identical(many:slice(1, 7), rbm:sample({ count = 7, gibbs_steps = 3, seed = 1 }))
  end)

  it("give the same law in any gauge", function()
    for _, scale in ipairs({ 1e-4, 1e4 }) do
      local scaled = rbm:copy()
      for name, values in pairs(scaled.parameters) do
        values:scale(name:find("precision") and scale ^ 2 or name == "visible_bias" and 1 or scale)
      end
      checks.near(rbm:log_z() - 150 * math.log(scale), (scaled:log_z()), 1e-11)
      checks.drawn_from(model, scaled:sample({ count = 500, gibbs_steps = SWEEPS, seed = 1 }))
    end
  end)
end)

describe("a fit with real hidden units", function()
  local truth = sgbl.rbm.new({
    weights = { { 4 }, { 4 }, { -4 }, { 3 }, { 0 } },
    visible_bias = { -2, -2, 2, -1.5, 1 },
    hidden_bias = { -3.5 },
  })
  local data = truth:sample({ count = 400, seed = 1 })
  local function fit(units, options, rows, visible_units)
    rows = rows or data
    local rbm = sgbl.rbm.new({
      visible = rows.cols,
      visible_units = visible_units,
      hidden = 3,
      hidden_units = units,
      seed = 1,
    })
    options.iterations, options.seed = options.iterations or 100, 2
    options.evaluate_every = false
    return rbm, rbm:fit(rows, options)
  end

  it("comes near the truth with every negative phase", function()
    local best = truth:log_likelihood(data):mean()
    local gain = best - fit("drelu", { iterations = 0 }):log_likelihood(data):mean()
    assert.is_true(gain > 0.1)
    for index, method in ipairs({ "exact", "pcd", "cd", "tempering", "trajectory" }) do
      local options = { method = method, gibbs_steps = method ~= "exact" and 2 or nil }
      options.chains = (index == 4 or index == 5) and 30 or nil
      options.temperatures = index == 4 and 3 or nil
      local rbm = fit(KINDS[index % 3 + 1], options)
      assert.is_true(rbm:log_likelihood(data):mean() > best - gain / 3, method)
    end
  end)

  it("stays on course under the paper's preset", function()
    local rbm =
      fit("drelu", { preset = "paper", iterations = 250, batch_size = 30, gibbs_steps = 2 })
    assert.is_true(rbm:log_likelihood(data):mean() > truth:log_likelihood(data):mean() - 0.5)
  end)

  it("keeps each unit's variance at 1, and a Gaussian one's mean at 0", function()
    local rbm = fit("gaussian", { method = "exact", iterations = 300 })
    local features = rbm:transform(data)
    local variances = features:variance({ over = "rows" }) + rbm.hidden_precision ^ -1
    checks.near({ 1, 1, 1 }, variances, 0.2)
    checks.near({ 0, 0, 0 }, features:mean({ over = "rows" }), 0.1)
    assert.is_true(rbm.hidden_precision:max() > 1.4)
  end)

  it("balances the squared L1 penalty against the data's pull", function()
    local options = { method = "exact", batch_size = data.rows, centered = false }
    options.optimizer = { "adam", learning_rate = 0.05 }
    options.l1_squared, options.weight_decay, options.iterations = 0.05, 0, 300
    options.seed = 1
    local rbm = sgbl.rbm.new({ visible = 5, hidden = 1, hidden_units = "gaussian", seed = 1 })
    rbm:fit(data, options)
    local pull = sgbl.rbm.exact(rbm):gradient(data).weights
    local limits = 0.05 * rbm.weights:abs():mean({ over = "rows" })
    local is_zero = rbm.weights:eq(0)
    assert.is_true(is_zero:any() and limits:max() > 0.02)
    local excess = pull:abs() - limits
    assert.is_true(excess:emul(is_zero):max() < 0.005)
    assert.is_true((pull + rbm.weights:sign():emul(limits)):emul(1 - is_zero):norm("max") < 0.005)
  end)

  it("resumes to the same bits", function()
    local folder <close> = program.scratch_folder()
    local options = { iterations = 12, gibbs_steps = 2, l1_squared = 0.1, method = "pcd" }
    local whole = fit("drelu", options)
    options.checkpoint = folder.path .. "/run.npz"
    function options.on_step(iteration)
      return iteration < 6
    end
    fit("drelu", options)
    options.on_step = nil
    checks.identical(whole.parameters, fit("drelu", options).parameters)
  end)

  it("keeps Z finite on real columns that are copies of each other", function()
    local column = sgbl.rng(1):normal(100, 1) + 50
    local rows = sgbl.concat({ column, 2 * column }, { over = "columns" })
    for _, units in ipairs(KINDS) do
      local options, largest = { method = "pcd", gibbs_steps = 3, learning_rate = 3 }, 0
      function options.on_step(_, rbm)
        local least = sgbl.minimum(rbm.hidden_precision, rbm.hidden_negative_precision or math.huge)
        local _, values = rbm.weights:ediv(least:sqrt()):svd()
        largest = math.max(largest, values[1])
      end
      fit(units, options, rows, "gaussian")
      assert.is_true(largest > 0.95 and largest < 1, units)
    end
  end)
end)

describe("real hidden units refuse", function()
  local function new(options)
    options.weights, options.hidden_units =
      options.weights or { { 1 } }, options.hidden_units or "relu"
    return sgbl.rbm.new(options)
  end

  it("a coupling to Gaussian visible units that leaves Z infinite", function()
    local rbm = new({ weights = { { 0.8 }, { 0.7 } }, visible_units = "gaussian" })
    checks.fails("Z may be infinite", rbm.log_z, rbm, { seed = 1 })
    checks.fails("Z may be infinite", rbm.sample, rbm, { gibbs_steps = 1, seed = 1 })
    checks.fails("both layers", rbm.log_z, rbm, { method = "exact" })
  end)

  it("parameters and options that they do not have", function()
    checks.fails("hidden_precision[1] is 0", new, { hidden_precision = { 0 } })
    checks.fails('"hidden_threshold" does not go with', new, { hidden_threshold = { 1 } })
    local rbm = new({})
    checks.fails("never below 0", rbm.inverse_transform, rbm, { { -1 } })
    checks.fails("hold[1] is -1", rbm.sample, rbm, { hold = { -1 }, seed = 1 })
    checks.fails("needs binary hidden units", sgbl.rbm.pcd, rbm, { dropout = 0.5 })
    checks.fails("binary or spin", sgbl.rbm.pcd, rbm, { sparsity_target = 0.1 })
    checks.fails("binary or spin", sgbl.dbn.new, { layers = { rbm } })
    rbm.hidden_bias[1] = 1e200
    checks.fails("hidden_bias[1] is over", rbm.sample, rbm, { gibbs_steps = 1, seed = 1 })
    rbm.hidden_precision[1] = -1
    checks.fails("hidden_precision[1] is -1", rbm.transform, rbm, { { 1 } })
  end)
end)

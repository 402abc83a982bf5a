-- The states that chains visit, against enumeration.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")

local CHAINS, SWEEPS = 4000, 12

local function sample(model, options)
  options = options or {}
  options.count, options.seed = options.count or CHAINS, 1
  options.gibbs_steps = options.gibbs_steps or SWEEPS
  return sgbl.rbm.new(model):sample(options)
end

-- Spins couple four times as strongly as bits, and would need more sweeps at the same scale.
local function mixing_model(kind)
  return cases.small_model(kind, kind == cases.BINARY and 2 or 0.8)
end

for _, kind in ipairs(cases.ALL) do
  describe("chains with " .. kind.name, function()
    it(
      "visit each state as often as they should",
      checks.on_each_kernel(function()
        local model = mixing_model(kind)
        local samples = sample(model)
        checks.drawn_from(model, samples)
        local _, hotter = oracle.distribution(model, 0.7)
        assert.is_true(checks.deviate(model, samples, hotter) > 5)
      end)
    )

    it(
      "divide the energy by the temperature",
      checks.on_each_kernel(function()
        local model = cases.small_model(kind, 0.6)
        for _, temperature in ipairs({ 0.8, 2.5 }) do
          local _, chances = oracle.distribution(model, 1 / temperature)
          checks.drawn_from(model, sample(model, { temperature = temperature }), chances)
        end
      end)
    )

    it(
      "draw the free units given the clamped ones",
      checks.on_each_kernel(function()
        local model = mixing_model(kind)
        local states, log_weights = oracle.log_marginals(model)
        local init, clamp = states[#states // 2 + 3], cases.values(model.visible, 0)
        clamp[2] = 1
        for index, state in ipairs(states) do
          log_weights[index] = state[2] == init[2] and log_weights[index] or -math.huge
        end
        local samples = sample(model, { init = init, clamp = clamp })
        assert.equal(CHAINS, samples:column(2):eq(init[2]):sum())
        checks.drawn_from(model, samples, oracle.normalize(log_weights))
      end)
    )

    it(
      "start from the visible biases alone",
      checks.on_each_kernel(function()
        local model = cases.small_model(kind)
        local independent = cases.model(kind, model.visible, 1, 0)
        independent.visible_bias, independent.visible_sd = model.visible_bias, model.visible_sd
        for _, temperature in ipairs({ 1, 2 }) do
          local _, chances = oracle.distribution(independent, 1 / temperature)
          local samples = sample(model, { gibbs_steps = 0, temperature = temperature })
          checks.drawn_from(model, samples, chances)
        end
      end)
    )

    it(
      "go on from run to run in PCD",
      checks.on_each_kernel(function()
        local model = mixing_model(kind)
        local options = { chains = CHAINS, init = cases.rows(model, 1), seed = 2 }
        local chains = sgbl.rbm.pcd(sgbl.rbm.new(model), options)
        for _ = 1, SWEEPS do
          chains:run(1)
        end
        checks.drawn_from(model, chains.visible)
      end)
    )

    it(
      "keep the RBM's distribution under tempering",
      checks.on_each_kernel(function()
        local model = mixing_model(kind)
        local options = { chains = 2000, temperatures = 3, data = cases.rows(model, 5), seed = 3 }
        checks.drawn_from(
          model,
          sgbl.rbm.tempering(sgbl.rbm.new(model), options):run(SWEEPS).visible
        )
      end)
    )
  end)
end

describe("chains on large weights", function()
  -- 16-bit sums hold a load of 256. The step shows how wide the sums are: the coarser side sets it.
  local LOADS = {
    { "that just fit 16 bits", { visible = 248, hidden = 248 }, step = 124 / 32767 },
    { "that need 32 bits on the hidden side", { hidden = 300 }, step = 75 / 32767 },
    { "that need 32 bits on the visible side", { visible = 300 }, step = 75 / 32767 },
    { "that need 32 bits on both sides", { visible = 3000, hidden = 3000 }, step = 2 ^ -16 },
  }
  for _, case in ipairs(LOADS) do
    for _, kind in ipairs({ cases.BINARY, cases.SPINS, cases.CATEGORICAL }) do
      it(
        ("%s are exact, with %s"):format(case[1], kind.name),
        checks.on_each_kernel(function()
          local model = cases.loaded_model(kind, case[2])
          assert.near(case.step, sgbl.rbm.new(model):rounding_step(), 0.1 * case.step)
          checks.drawn_from(model, sample(model))
        end)
      )
    end
  end

  it(
    "never leave the one state that huge biases allow",
    checks.on_each_kernel(function()
      for _, bias in ipairs({ 300, 1e5, 1e300 }) do
        local model = cases.model(cases.BINARY, 3, 2, 60)
        model.visible_bias, model.hidden_bias = { bias, -bias, bias }, { -bias, bias }
        checks.identical({ 1, 0, 1 }, sample(model, { count = 500 }):mean({ over = "rows" }))
      end
    end)
  )
end)

describe("chains beside a wide hidden layer", function()
  for _, hidden in ipairs({ 33, 100, 150, 200, 450 }) do
    it(
      ("are exact with %d units"):format(hidden),
      checks.on_each_kernel(function()
        local model = cases.model(cases.BINARY, 3, hidden, 3 / math.sqrt(hidden))
        for i, row in ipairs(model.weights) do
          for _, weight in ipairs(row) do
            model.visible_bias[i] = model.visible_bias[i] - weight / 2
          end
        end
        checks.drawn_from(model, sample(model, { count = 2000, gibbs_steps = 8 }))
      end)
    )
  end
end)

describe("Rbm:sample", function()
  it("takes a start between 0 and 1 as a probability", function()
    local model = cases.model(cases.BINARY, 2, 1, 1)
    local samples = sample(model, { init = { 0.25, 0.9 }, gibbs_steps = 0 })
    checks.drawn_from(model, samples, { 0.75 * 0.1, 0.25 * 0.1, 0.75 * 0.9, 0.25 * 0.9 })
  end)

  it("clamps each chain by its own row", function()
    local rbm = sgbl.rbm.new({ weights = { { 0 }, { 0 } }, visible_bias = { 50, 50 } })
    local init, clamp = sgbl.zeros(3, 2), { { 1, 0 }, { 0, 1 }, { 0, 0 } }
    local samples = rbm:sample({ init = init, clamp = clamp, gibbs_steps = 2, seed = 1 })
    checks.identical({ { 0, 1 }, { 1, 0 }, { 1, 1 } }, samples)
  end)
end)

describe("the flips of PCD", function()
  it("count the hidden units that change in a sweep", function()
    local rbm = sgbl.rbm.new({ weights = sgbl.zeros(2, 3), hidden_bias = { 0, math.log(3), 40 } })
    local flips = sgbl.rbm.pcd(rbm, { chains = 1000, seed = 1 }):run(21).flips
    -- One sweep's count has variance under 1/2, and is correlated only with its two neighbors'.
    checks.within_errors(1 / 2 + 3 / 8, flips, math.sqrt(1.5 / 20000))
  end)
end)

describe("sgbl.rbm.tempering", function()
  local function exact_swap_rate(model, cold_beta, hot_beta)
    local _, cold = oracle.distribution(model, cold_beta)
    local _, hot = oracle.distribution(model, hot_beta)
    local rate = 0
    for a = 1, #cold do
      for b = 1, #hot do
        rate = rate + math.min(cold[a] * hot[b], cold[b] * hot[a])
      end
    end
    return rate
  end

  for _, kind in ipairs(cases.DISCRETE) do
    it(
      "swaps at the exact rates, with " .. kind.name,
      checks.on_each_kernel(function()
        local model, betas, count = mixing_model(kind), { 1, 0.6, 0.25, 0 }, 1200
        local options = { chains = count, betas = betas, seed = 4 }
        local chains = sgbl.rbm.tempering(sgbl.rbm.new(model), options):run(10)
        local burn_in = chains.swap_rates:copy()
        local rates = chains:run(2).swap_rates * 2 - burn_in
        for k = 1, 3 do
          local rate = exact_swap_rate(model, betas[k], betas[k + 1])
          checks.within_errors(rate, rates[k], math.sqrt(rate * (1 - rate) / count))
        end
      end)
    )
  end

  it(
    "weighs two modes rightly where Gibbs chains stay in one",
    checks.on_each_kernel(function()
      local model = cases.model(cases.SPINS, 4, 3, 0.1)
      for _, row in ipairs(model.weights) do
        row[1], row[2], row[3] = 2, 2, 2
      end
      local rbm, options = sgbl.rbm.new(model), { chains = 500, init = { 1, 1, 1, 1 }, seed = 5 }
      local _, chances = oracle.distribution(model)
      local function share_down(chains)
        return chains:run(100).visible:column(1):lt(0):sum() / 500
      end
      assert.is_true(share_down(sgbl.rbm.pcd(rbm, options)) < 0.02)
      local stderr = math.sqrt(0.25 / 500)
      checks.within_errors(chances[1], share_down(sgbl.rbm.tempering(rbm, options)), stderr)
    end)
  )
end)

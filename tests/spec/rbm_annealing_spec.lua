-- AIS and reverse AIS against exact log Z.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")

local function check_ais(model, options)
  options.method, options.seed = "ais", 1
  local log_z, info = sgbl.rbm.new(model):log_z(options)
  assert.is_true(info.stderr < 0.05)
  checks.within_errors(oracle.log_z(model), log_z, info.stderr)
  assert.same({}, info.warnings)
end

for _, kind in ipairs(cases.ALL) do
  describe("with " .. kind.name, function()
    it(
      "the mean AIS weight is Z at any number of temperatures",
      checks.on_each_kernel(function()
        local model = kind == cases.BINARY and cases.model(kind, 6, 4, 1.5)
          or cases.small_model(kind, 0.6)
        local data = cases.rows(model, 20)
        check_ais(model, { temperatures = 2, particles = 10000 })
        check_ais(model, { temperatures = 3, particles = 10000, data = data })
        check_ais(model, { betas = { 0, 0.1, 0.1, 0.7, 1 }, particles = 10000, data = data })
      end)
    )

    it(
      "the mean reverse weight of the RBM's own samples is 1 / Z",
      checks.on_each_kernel(function()
        local model, count = cases.small_model(kind, 0.6), 10000
        local rbm = sgbl.rbm.new(model)
        local starts = rbm:sample({ count = count, gibbs_steps = 10, seed = 2 })
        local run = {
          init = starts,
          betas = sgbl.vector({ 0, 0.3, 0.6, 1 }),
          base_bias = sgbl.vector(cases.values(#model.weights, 0.3)),
          seed = 3,
        }
        local own = require("sgbl.rbm.model").of("test", rbm)
        local estimates = require("sgbl.native.rbm").anneal(own, starts:copy(), run)
        local ratios = sgbl.exp(oracle.log_z(model) - estimates)
        checks.within_errors(1, ratios:mean(), ratios:sd() / math.sqrt(count))
      end)
    )

    it("both directions meet at log Z, with no warning", function()
      math.randomseed(4)
      local model = cases.small_model(kind)
      local options = { method = "reverse_ais", temperatures = 1000, particles = 40, seed = 5 }
      local log_z, info = sgbl.rbm.new(model):log_z(options)
      assert.same(
        { "reverse_ais", info.reverse_ais.log_z, {} },
        { info.method, log_z, info.warnings }
      )
      assert.is_true(info.stderr < 0.02)
      checks.within_errors(oracle.log_z(model), log_z, info.stderr)
      checks.within_errors(oracle.log_z(model), info.ais.log_z, info.ais.stderr)
    end)
  end)
end

describe("AIS", function()
  it(
    "is right on weights that need 32-bit sums, and on coarsely rounded ones",
    checks.on_each_kernel(function()
      local betas = oracle.tabulate(1000, function(k)
        return k == 1 and 0 or 1e-5 ^ ((1000 - k) / 998)
      end)
      for _, loads in ipairs({
        { hidden = 300 },
        { visible = 300 },
        { visible = 248, hidden = 248 },
      }) do
        check_ais(cases.loaded_model(cases.BINARY, loads), { betas = betas, particles = 100 })
      end
    end)
  )

  it(
    "is not biased by the rounding of the weights",
    checks.on_each_kernel(function()
      -- The large weight makes the step coarse, and all 2000 small ones then round to zero.
      local model = cases.model(cases.BINARY, 2, 2001, 0)
      for j = 1, 2000 do
        model.weights[1][j] = 0.0005
      end
      model.weights[2][2001] = -250
      assert.is_true(sgbl.rbm.new(model):rounding_step() > 0.002)
      check_ais(model, { temperatures = 2, particles = 4000, data = { { 0, 0 }, { 1, 0 } } })
    end)
  )

  it(
    "is right on layers of several blocks",
    checks.on_each_kernel(function()
      for _, kind in ipairs({ cases.BINARY, cases.CATEGORICAL, cases.GAUSSIAN }) do
        local rbm = sgbl.rbm.new(cases.model(kind, 203, 7, 0.15))
        local log_z, info =
          rbm:log_z({ method = "ais", temperatures = 200, particles = 40, seed = 6 })
        assert.is_true(info.stderr < 0.05)
        checks.within_errors(rbm:log_z(), log_z, info.stderr)
      end
    end)
  )

  it("reports a standard error as large as its real one", function()
    math.randomseed(7)
    local model, runs = cases.model(cases.BINARY, 8, 5, 1.5), 200
    local rbm, exact, data = sgbl.rbm.new(model), oracle.log_z(model), cases.rows(model, 30)
    local squares = 0
    for seed = 1, runs do
      local log_z, info = rbm:log_z({ method = "ais", temperatures = 40, data = data, seed = seed })
      squares = squares + ((log_z - exact) / info.stderr) ^ 2
      assert.same({}, info.warnings)
    end
    checks.within_errors(1, squares / runs, math.sqrt(2 / runs))
  end)

  it("warns when its weights collapse", function()
    local _ <close> = checks.silence()
    local rbm = sgbl.rbm.new({ visible = 60, hidden = 12, weight_sd = 2, seed = 1 })
    local options = { method = "ais", temperatures = 2, data = sgbl.eye(60), seed = 2 }
    local log_z, info = rbm:log_z(options)
    assert.is_true(log_z < rbm:log_z() - 5)
    assert.matches("weights collapsed", info.warnings[1])
  end)

  it("is caught by reverse AIS when it misses the mode that holds the data", function()
    local _ <close> = checks.silence()
    -- Twenty hidden units turn on only when nearly all 40 visible ones are, and then gain much.
    local rbm = sgbl.rbm.new({ weights = sgbl.ones(40, 20), hidden_bias = sgbl.ones(20) * -37 })
    rbm.visible_bias = sgbl.ones(40) * -0.5
    local data = sgbl.concat({ sgbl.ones(10, 40), sgbl.zeros(10, 40) })
    local options = { method = "reverse_ais", temperatures = 30, data = data, seed = 3 }
    local _, info = rbm:log_z(options)
    assert.is_true(info.ais.log_z < rbm:log_z() - 5)
    assert.matches("mixes slowly", table.concat(info.warnings))
  end)
end)

describe("Rbm:log_z", function()
  it("anneals both ways when the sum is too long", function()
    -- Blocks that do not interact multiply their Z.
    math.randomseed(8)
    local weights, expected = sgbl.zeros(44, 33), 0
    for block = 0, 10 do
      local model = cases.model(cases.BINARY, 4, 3, 1)
      model.visible_bias, model.hidden_bias = cases.values(4, 0), cases.values(3, 0)
      expected = expected + oracle.log_z(model)
      for i, row in ipairs(model.weights) do
        for j, weight in ipairs(row) do
          weights[4 * block + i][3 * block + j] = weight
        end
      end
    end
    local rbm = sgbl.rbm.new({ weights = weights })
    local log_z, info = rbm:log_z({ temperatures = 500, seed = 1 })
    assert.same({ "ais", 1, {} }, { info.method, info.seed, info.warnings })
    checks.within_errors(expected, log_z, info.stderr)
    checks.within_errors(expected, info.reverse_ais.log_z, info.reverse_ais.stderr)
    checks.fails("too large to sum exactly", rbm.log_z, rbm, { method = "exact" })
  end)
end)

-- Annealing, in both directions and along every kind of route, against exact log Z.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")

local Route = require("sgbl.rbm.route")
local native = require("sgbl.native.rbm")
local rbm_model = require("sgbl.rbm.model")

local function own_of(model)
  return rbm_model.of("test", sgbl.rbm.new(model))
end

local function assert_mean_weight(log_z, estimates)
  local ratios = sgbl.exp(estimates - log_z)
  local stderr = ratios:sd() / math.sqrt(#ratios)
  assert.is_true(stderr < 0.05)
  checks.within_errors(1, ratios:mean(), stderr)
end

-- One plain run, with none of the checks that would make up for a fault in it.
local function check_ais(model, betas, particles, run)
  local own = own_of(model)
  run = run or {}
  run.betas, run.seed = sgbl.vector(betas), 1
  run.base_bias = run.base_bias or sgbl.zeros(#model.weights)
  local estimates = native.anneal(own, rbm_model.new_states(own, particles), run)
  assert_mean_weight(oracle.log_z(model), estimates)
end

-- Two other models of the same shape lead to this one.
local function ladder_to(kind, model)
  local models = { own_of(cases.small_model(kind, 0.2)), own_of(cases.small_model(kind, 0.4)) }
  table.insert(models, own_of(model))
  return Route.new("test", models, sgbl.matrix(cases.rows(model, 20)))
end

for _, kind in ipairs(cases.ALL) do
  describe("with " .. kind.name, function()
    it(
      "the mean AIS weight is Z at any number of temperatures",
      checks.on_each_kernel(function()
        local model = kind == cases.BINARY and cases.model(kind, 6, 4, 1.5)
          or cases.small_model(kind, 0.6)
        check_ais(model, { 0, 1 }, 10000)
        check_ais(model, { 0, 0.1, 0.1, 0.7, 1 }, 10000, {
          base_bias = sgbl.vector(cases.values(#model.weights, 0.3)),
          base_hidden_odds = sgbl.vector(cases.values(model.hidden, 1)),
        })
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
          is_reverse = true,
          seed = 3,
        }
        assert_mean_weight(-oracle.log_z(model), -native.anneal(own_of(model), starts:copy(), run))
      end)
    )

    it("a ladder gives Z forward and 1 / Z in reverse", function()
      math.randomseed(2)
      local model = cases.small_model(kind, 0.6)
      local route, states = ladder_to(kind, model), sgbl.zeros(4000, model.visible)
      assert_mean_weight(oracle.log_z(model), route:travel(states, { sweeps = 200, seed = 1 }))
      states = sgbl.rbm.new(model):sample({ count = 4000, seed = 2 })
      local estimates = route:travel(states, { sweeps = 200, seed = 3, is_reverse = true })
      assert_mean_weight(-oracle.log_z(model), -estimates)
    end)

    it("both directions meet at log Z, with no warning", function()
      math.randomseed(4)
      local model = cases.small_model(kind)
      local options = { method = "reverse_ais", temperatures = 200, particles = 100, seed = 5 }
      local log_z, info = sgbl.rbm.new(model):log_z(options)
      assert.same(
        { "reverse_ais", info.reverse_ais.log_z, {} },
        { info.method, log_z, info.warnings }
      )
      assert.is_true(info.stderr < 0.03)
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
        check_ais(cases.loaded_model(cases.BINARY, loads), betas, 100)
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
      check_ais(model, { 0, 1 }, 4000)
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

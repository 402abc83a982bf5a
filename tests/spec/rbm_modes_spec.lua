-- log Z and samples of models whose modes no Gibbs chain crosses between.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local log_z = require("sgbl.rbm.log_z")
local modes = require("support.rbm_modes")
local oracle = require("support.rbm_oracle")

local KINDS = { cases.BINARY, cases.SPINS, cases.CATEGORICAL, cases.GAUSSIAN }
local IDLE_LOG_Z = modes.IDLE * math.log(2)

local function share_on(rbm, samples)
  return rbm:transform(samples):column(1):mean()
end

-- Drawing from weighted particles at most doubles the variance of independent draws.
local function assert_share(expected, actual, count)
  checks.within_errors(expected, actual, math.sqrt(2 * expected * (1 - expected) / count), 4)
end

for _, kind in ipairs(KINDS) do
  describe("two modes of " .. kind.visible_units .. " units", function()
    local small = modes.two(kind, 0.7)
    local rbm = modes.padded(small)

    it("both count in log Z, with no data to show them", function()
      local estimate, info = rbm:log_z({ seed = 1 })
      assert.is_true(info.stderr < 0.1)
      checks.within_errors(small:log_z() + IDLE_LOG_Z, estimate, info.stderr, 4)
      checks.within_errors(estimate, info.reverse_ais.log_z, info.reverse_ais.stderr, 4)
    end)

    it("get their shares of the samples, which plain chains do not give them", function()
      assert_share(0.7, share_on(rbm, rbm:sample({ count = 300, seed = 2 })), 300)
      assert.is_true(share_on(rbm, rbm:sample({ count = 300, gibbs_steps = 50, seed = 2 })) < 0.1)
    end)
  end)
end

describe("clamped samples of two modes", function()
  local small = modes.two(cases.BINARY, 0.5)
  local rbm = modes.padded(small)

  -- A held unit that is on multiplies the odds of the narrow mode by sigmoid(5) / 0.5.
  local function chance_given(on)
    local odds = (2 / (1 + math.exp(-5))) ^ on
    return odds / (1 + odds)
  end

  it("have the shares that the held units leave them", function()
    local options = { init = sgbl.ones(48), clamp = sgbl.range(48):le(2), count = 300, seed = 1 }
    assert_share(chance_given(2), share_on(rbm, rbm:sample(options)), 300)
  end)

  it("have them too if each row holds other units", function()
    local count = 47
    local clamp = sgbl.eye(count, 48) + sgbl.range(48):eq(48)
    local total = 0
    for seed = 1, 3 do
      local samples = rbm:sample({ init = sgbl.ones(count, 48), clamp = clamp, seed = seed })
      assert.equal(clamp:sum(), samples:emul(clamp):sum())
      total = total + share_on(rbm, samples)
    end
    assert_share(chance_given(2), total / 3, 3 * count)
  end)
end)

for _, kind in ipairs(cases.ALL) do
  describe("exact samples with " .. kind.name, function()
    it("have the model's frequencies, whichever layer is summed, at any temperature", function()
      math.randomseed(1)
      for _, hidden in ipairs({ 1, 9 }) do
        local model = cases.model(kind, kind.enumerable, hidden, 0.7)
        for _, temperature in ipairs({ 1, 0.6 }) do
          local options = { count = 4000, temperature = temperature, seed = hidden }
          local _, chances = oracle.distribution(model, 1 / temperature)
          checks.drawn_from(model, sgbl.rbm.new(model):sample(options), chances)
        end
      end
    end)

    it("follow the conditional of a clamp, and keep the held values", function()
      math.randomseed(2)
      local model = cases.small_model(kind)
      local row, grid = cases.rows(model, 1)[1], oracle.visible_values(model, 1)
      local chances = oracle.normalize(oracle.tabulate(#grid, function(place)
        return oracle.log_marginal(model, { grid[place], table.unpack(row, 2) }, 1)
      end))
      local clamp = sgbl.range(model.visible):gt(1)
      local samples =
        sgbl.rbm.new(model):sample({ count = 4000, init = row, clamp = clamp, seed = 1 })
      local first = samples:column(1)
      checks.within_errors(
        sgbl.vector(grid):dot(chances),
        first:mean(),
        first:sd() / math.sqrt(4000)
      )
      assert.equal(0, (samples - sgbl.vector(row)):emul(clamp):norm("max"))
    end)
  end)
end

describe("exact samples of many bits", function()
  it("have the means of the exact gradient", function()
    local rbm = sgbl.rbm.new({ visible = 20, hidden = 11, weight_sd = 0.7, seed = 1 })
    local errors = sgbl.rbm.exact(rbm):gradient(rbm:sample({ count = 10000, seed = 2 })).weights
    assert.is_true(errors:norm("max") < 5 * 0.5 / math.sqrt(10000))
  end)
end)

describe("an estimate of log Z", function()
  it("has intervals that cover the truth, and are not far too wide", function()
    local runs, covered, squares = 40, 0, 0
    for seed = 1, runs do
      local rbm = sgbl.rbm.new({ visible = 20, hidden = 8, weight_sd = 1.5, seed = seed })
      local estimate, info = rbm:log_z({ method = "ais", seed = seed })
      local errors = (estimate - rbm:log_z()) / info.stderr
      covered, squares = covered + (math.abs(errors) <= 1.96 and 1 or 0), squares + errors ^ 2
    end
    -- True 95% intervals miss 8 or more of 40 less than once in a thousand.
    assert.is_true(covered >= runs - 7)
    assert.is_true(squares / runs > 0.1)
  end)

  it("does not rest on too few temperatures", function()
    local rbm = sgbl.rbm.new({ visible = 60, hidden = 12, weight_sd = 2, seed = 1 })
    local estimate, info =
      rbm:log_z({ method = "ais", temperatures = 2, data = sgbl.eye(60), seed = 2 })
    checks.within_errors(rbm:log_z(), estimate, info.stderr, 4)
  end)

  it("is an error if the checks still fail when the effort is spent", function()
    local thorough = log_z.THOROUGH
    finally(function()
      log_z.THOROUGH = thorough
    end)
    log_z.THOROUGH = require("sgbl.base.join")(thorough, { most_sweeps = 1000, sampling_cost = 0 })
    local rbm = modes.padded(modes.two(cases.BINARY, 0.7))
    checks.fails("no estimate of log Z can be trusted", rbm.log_z, rbm, { seed = 1 })
    checks.fails("no samples can be trusted", rbm.sample, rbm, { count = 1, seed = 1 })
  end)
end)

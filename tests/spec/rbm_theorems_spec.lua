-- The bounds behind Stochastic Spectral Descent (Carlson, Cevher and Carin), on random models.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")

local TRIALS, ROUNDING = 200, 1e-10

local function log_uniform(low, high)
  return low * (high / low) ^ math.random()
end

local function random_rbm()
  local scale = log_uniform(0.01, 30)
  local model = cases.model(cases.BINARY, math.random(6), math.random(6), scale)
  return sgbl.rbm.new(model), cases.rows(model, math.random(5))
end

-- For each block: the curvature of its bound, and the norm that the bound is in.
local function bound_of(rbm, block)
  if block == "weights" then
    return rbm.visible * rbm.hidden, "spectral"
  end
  return rbm[block].rows ^ 2, "max"
end

-- How far log Z lies above its tangent after a move in one block.
local function excess_over_tangent(rbm, block, move)
  -- The loss of the all-zero row is log Z less a term in the hidden biases alone.
  local slope = sgbl.rbm.exact(rbm):gradient(sgbl.zeros(1, rbm.visible))[block]
  slope = block == "hidden_bias" and slope + sgbl.sigmoid(rbm.hidden_bias) or slope
  local moved = rbm:copy()
  moved[block] = rbm[block] + move
  return moved:log_z() - rbm:log_z() - slope:emul(move):sum()
end

describe("Theorem 1", function()
  it("bounds a weighted log-sum-exp by its tangent and the largest move", function()
    math.randomseed(1)
    for _ = 1, TRIALS do
      local count = math.random(12)
      local log_weights = sgbl.vector(cases.values(count, 10))
      local u = log_weights + cases.values(count, log_uniform(0.01, 100))
      local move = sgbl.vector(cases.values(count, log_uniform(0.01, 100)))
      local excess = (u + move):logsumexp() - u:logsumexp() - move:dot(oracle.normalize(u))
      assert.is_true(excess >= -ROUNDING and excess <= move:norm("max") ^ 2 / 2 + ROUNDING)
    end
  end)
end)

describe("Theorems 2 and 3", function()
  for _, block in ipairs(checks.PARAMETERS) do
    it("bound log Z along " .. block, function()
      math.randomseed(2)
      local tightest = 0
      for trial = 1, TRIALS do
        local rbm = random_rbm()
        local move = sgbl.rng(trial):normal(#checks.values(rbm[block]))
        move = (trial % 2 == 0 and move or move:sign()) * log_uniform(0.01, 10)
        move = block == "weights" and move:reshape(rbm.visible, rbm.hidden) or move
        local curvature, norm = bound_of(rbm, block)
        local excess, bound =
          excess_over_tangent(rbm, block, move), curvature / 2 * move:norm(norm) ^ 2
        assert.is_true(excess >= -ROUNDING and excess <= bound + ROUNDING)
        tightest = math.max(tightest, excess / bound)
      end
      assert.is_true(tightest > 0.1)
    end)
  end

  it("need the square of the layer's size, where the paper prints the size", function()
    local rbm = sgbl.rbm.new({
      weights = sgbl.ones(1, 8) * 10,
      visible_bias = { -40 },
      hidden_bias = sgbl.ones(8) * -5,
    })
    local excess = excess_over_tangent(rbm, "hidden_bias", sgbl.ones(8) * 0.1)
    assert.is_true(excess > 8 / 2 * 0.1 ^ 2 and excess < 8 ^ 2 / 2 * 0.1 ^ 2)
  end)
end)

describe("an SSD step of the bound's own size, on the exact gradient", function()
  for _, block in ipairs(checks.PARAMETERS) do
    it("of " .. block .. " lowers the loss by at least what the bound promises", function()
      math.randomseed(3)
      for _ = 1, TRIALS do
        local rbm, rows = random_rbm()
        local gradient, before =
          sgbl.rbm.exact(rbm):gradient(rows)[block], rbm:log_likelihood(rows):mean()
        local curvature = bound_of(rbm, block)
        -- SSD itself divides by the square root of the curvature.
        local ssd = sgbl.optim.ssd({ [block] = rbm[block] }, { learning_rate = curvature ^ -0.5 })
        ssd:step({ [block] = gradient })
        local promised = gradient:norm(block == "weights" and "nuclear" or 1) ^ 2 / (2 * curvature)
        assert.is_true(rbm:log_likelihood(rows):mean() - before >= promised * (1 - 1e-4) - ROUNDING)
      end
    end)
  end
end)

-- What keeps the shares of a model's modes right: the last step of a fit, and the main axes.
local main_axes = require("sgbl.rbm.main_axes")
local modes = require("support.rbm_modes")
local rbm_model = require("sgbl.rbm.model")
local set_shares = require("sgbl.rbm.shares")

describe("setting the shares", function()
  it("gives a mode the data's share, though it was all but lost or had all the weight", function()
    local kind = { visible_units = "binary" }
    local data = modes.two(kind, 0.3):sample({ count = 4000, seed = 1 })
    for _, start in ipairs({ 1e-6, 0.2, 0.999 }) do
      local rbm = modes.two(kind, start)
      local own = rbm_model.of("test", rbm)
      set_shares({ caller = "test", own = own, data = data, rungs = {}, chosen = { seed = 1 } })
      -- With the unit off, Z is 2^48. The data and the samples each have an error of 0.007.
      assert.near(0.3, 1 - math.exp(48 * math.log(2) - rbm:log_z()), 0.04)
    end
  end)
end)

describe("the main axes", function()
  local function axes_of(data)
    local rbm = sgbl.rbm.new({ visible = data.cols, hidden = 1, seed = 1 })
    return main_axes(rbm_model.of("test", rbm), data, { seed = 1 })
  end

  it("are one fewer than the clusters", function()
    assert.is_nil((axes_of(sgbl.rng(1):bernoulli(0.3, 100, 60))))
    assert.equal(1, axes_of((modes.clusters(1, 500, { 0.6, 0.4 }))).cols)
    assert.equal(3, axes_of((modes.clusters(1, 500, { 0.3, 0.3, 0.2, 0.2 }))).cols)
  end)

  it("feel no penalty that the fit chose, while the other directions do", function()
    local data = modes.clusters(1, 40, { 0.5, 0.5 })
    local rbm = sgbl.rbm.new({ visible = data.cols, hidden = 4, seed = 1 })
    local settings = { method = "exact", batch_size = 40, iterations = 1500, seed = 1 }
    local penalty = rbm:fit(data, settings).penalty
    local axis, weights = axes_of(data):column(1), rbm.weights
    local pull = penalty.weight_decay * weights + penalty.l1 * weights:sign()
    local gradient = sgbl.rbm.exact(rbm):gradient(data).weights
    assert.is_true((gradient:t() * axis):norm() < (pull:t() * axis):norm() / 4)
  end)
end)

-- Gradients of many rows of bits take their own path, through floats and 16-bit sums.
local sgbl = require("sgbl")

local BY_ROW = { over = "rows" }

local function moments(rbm, inputs, weights)
  local shares = (weights / weights:sum()):as_column()
  local chances = sgbl.sigmoid(inputs * rbm.weights + rbm.hidden_bias):emul(shares)
  return {
    weights = inputs:t() * chances,
    visible_bias = inputs:emul(shares):sum(BY_ROW),
    hidden_bias = chances:sum(BY_ROW),
  }
end

local function case(visible, hidden, rows, density)
  local rng = sgbl.rng({ visible, hidden })
  local rbm = sgbl.rbm.new({ visible = visible, hidden = hidden, weight_sd = 0.2, seed = 1 })
  rbm.visible_bias:fill(math.log(density / (1 - density)))
  -- Units that are almost never on, and almost always.
  rbm.hidden_bias[1], rbm.hidden_bias[2] = -20, 20
  local batch = rng:bernoulli(density, rows, visible):to("bits")
  return rbm, batch, sgbl.rbm.pcd(rbm, { chains = rows, gibbs_steps = 1, seed = 2 }), rng
end

describe("the gradient of many rows of bits", function()
  it("is within a fiftieth of its noise, for every hidden unit", function()
    local shapes =
      { { 70, 33, 100, 0.7 }, { 40, 530, 30, 0.5 }, { 2100, 15, 50, 0.1 }, { 20, 80, 700, 0.5 } }
    for _, shape in ipairs(shapes) do
      local rbm, batch, chains, rng = case(table.unpack(shape))
      local weights = rng:uniform(batch.rows)
      local gradient = chains:gradient(batch, { row_weights = weights })
      local rounded, step = rbm:copy(), rbm:rounding_step()
      rounded.weights:assign((rbm.weights / step):round() * step)
      for _, reference in ipairs({ rbm, rounded }) do
        local model = moments(reference, chains.visible:to("double"), sgbl.ones(batch.rows))
        local data = moments(reference, batch:to("double"), weights)
        local errors = (gradient.weights - model.weights + data.weights):ediv(
          model.hidden_bias + data.hidden_bias
        )
        -- Over a unit's mean, the noise of a product is at least about this.
        local noise = 0.3 / math.sqrt(batch.rows)
        assert.is_true(errors:sd() > 0 and errors:sd(BY_ROW):max() < 0.02 * noise)
        assert.is_true(math.abs(errors:mean()) < 0.002 * noise)
        local tolerance = reference == rounded and 1e-5 or 0.02 * noise
        for _, name in ipairs({ "visible_bias", "hidden_bias" }) do
          assert.is_true((gradient[name] - model[name] + data[name]):norm("max") < tolerance)
        end
        assert.is_true((chains.means.visible - data.visible_bias):norm("max") < 1e-12)
      end
    end
  end)

  it("does not depend on how the rows are stored, nor on who moves the chains", function()
    local _, batch, chains = case(130, 70, 600, 0.3)
    local expected = chains:gradient(batch).weights
    for _, storage in ipairs({ "double", "sparse" }) do
      local _, _, same_chains = case(130, 70, 600, 0.3)
      assert.equal(0, (same_chains:gradient(batch:to(storage)).weights - expected):norm())
    end
    local _, _, moved = case(130, 70, 600, 0.3)
    assert.is_true(moved:run(1).visible:eq(chains.visible):all())
  end)

  it("has no more singular values than rows", function()
    local _, batch, chains = case(200, 100, 10, 0.5)
    local _, values = chains:gradient(batch).weights:svd()
    assert.is_true(values[20] > 1e-4 and values[21] < 1e-12)
  end)

  it("is the same on any number of threads", function()
    local threads, gradients = sgbl.threads(), {}
    finally(function()
      sgbl.threads(threads)
    end)
    for count = 1, 3 do
      sgbl.threads(count)
      local _, batch, chains = case(100, 150, 40, 0.5)
      gradients[count] = chains:gradient(batch).weights
      assert.equal(0, (gradients[count] - gradients[1]):norm())
    end
  end)
end)

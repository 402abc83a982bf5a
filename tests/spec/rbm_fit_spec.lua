-- What Rbm:fit learns, and the faults that other tools' training has had.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")

-- Rows drawn exactly from the oracle's distribution, and that model's loss on them.
local function planted_rows(model, count)
  local states, chances = oracle.distribution(model)
  local rows = oracle.tabulate(count, function()
    local point, index = math.random(), 1
    while index < #states and point > chances[index] do
      point, index = point - chances[index], index + 1
    end
    return states[index]
  end)
  return sgbl.matrix(rows), oracle.loss(model, rows)
end

-- Two hidden units, each on about half of the time, that drive the visible ones in and out of step.
local function planted_model(kind)
  local model = cases.model(kind, kind.visible_units == "gaussian" and 2 or 5, 2, 0)
  local is_spin = kind.hidden_units == "spin"
  for i, row in ipairs(model.weights) do
    local size = (kind.visible_units == "binary" and 4 or 2) / (is_spin and 2 or 1)
    size = kind.visible_units == "gaussian" and 2 * size or size
    row[1 + i % 2] = kind.categories and (i % 3 - 1) * size or size
    model.visible_bias[i] = is_spin and 0 or -row[1 + i % 2] / 2
  end
  if kind.visible_units == "binary" then
    local totals = sgbl.matrix(model.weights):sum({ over = "rows" })
    model.hidden_bias = (totals / -2):totable()
  end
  return model
end

local function untrained(model, hidden)
  local options = oracle.copy(model)
  options.weights, options.visible_bias, options.hidden_bias = nil, nil, nil
  options.hidden, options.seed = hidden, 1
  return sgbl.rbm.new(options)
end

-- The fit must gain nine tenths of what the planted model gains over no weights at all.
local function check_learns(kind, options)
  math.randomseed(1)
  local model = planted_model(kind)
  local data, planted_loss = planted_rows(model, 300)
  local rbm = untrained(model, 3)
  rbm:fit(data, { iterations = 0, seed = 1 })
  local gain = -planted_loss - rbm:log_likelihood(data):mean()
  assert.is_true(gain > 0.2, "gain " .. gain)

  options.iterations, options.seed = options.iterations or 600, 2
  local fit = rbm:fit(data, options)
  local reached = rbm:log_likelihood(data):mean()
  assert.is_true(
    reached > -planted_loss - gain / 10,
    ("%g short of %g"):format(-planted_loss - reached, gain)
  )
  assert.same({}, fit.warnings)
  assert.near(reached, fit.history[#fit.history].train_ll, 1e-9)
  return rbm, fit
end

describe("Rbm:fit learns a planted model", function()
  for _, kind in ipairs(cases.ALL) do
    it("with " .. kind.name, function()
      local rbm = check_learns(kind, { gibbs_steps = 5 })
      if kind.categories then
        checks.near({ 0, 0, 0 }, rbm.weights:slice(4, 6):sum({ over = "rows" }), 1e-12)
      end
    end)
  end

  for name, options in pairs({
    ["its defaults"] = {},
    ["CD"] = { method = "cd", gibbs_steps = 5 },
    ["tempering"] = { method = "tempering", temperatures = 3 },
    ["the exact gradient"] = { method = "exact" },
    ["centered SGD"] = { optimizer = { "sgd", learning_rate = 2 }, gibbs_steps = 5 },
    ["plain Adam"] = { optimizer = { "adam", learning_rate = 0.1 }, centered = false },
  }) do
    it("by " .. name, function()
      local _, fit = check_learns(cases.BINARY, options)
      assert.equal(options.method == "tempering", fit.swap_rates ~= nil)
    end)
  end
end)

describe("Rbm:fit", function()
  local data = sgbl.rng(1):bernoulli(0.3, 13, 6)
  local function new_rbm()
    return sgbl.rbm.new({ visible = 6, hidden = 4, weight_sd = 0.1, seed = 1 })
  end

  it("with the paper's preset is the plain loop of PCD and SSD", function()
    local fitted, looped = new_rbm(), new_rbm()
    fitted:fit(data, { preset = "paper", iterations = 20, seed = 2 })
    local chains = sgbl.rbm.pcd(looped, { gibbs_steps = 25, chains = 8, seed = 2 })
    local ssd = sgbl.optim.ssd(looped.parameters)
    local options = { batch_size = 8, iterations = 20, drop_last = true, seed = 2 }
    for batch in sgbl.batches(data, options) do
      ssd:step(chains:gradient(batch))
    end
    checks.identical(looped, fitted)
  end)

  it("takes a short last batch, one row, and a batch beyond the rows", function()
    for _, method in ipairs({ "pcd", "cd", "tempering", "exact" }) do
      local one_row = data:slice(1, 1)
      for _, case in ipairs({ { data, 10 }, { one_row, 10 }, { data, 100 }, { data, 1 } }) do
        local rbm, rows = new_rbm(), case[1]
        local before = rbm:log_likelihood(rows):mean()
        local options = { method = method, batch_size = case[2], iterations = 30, seed = 2 }
        options.optimizer = { "sgd", learning_rate = 0.1 }
        assert.equal(30, rbm:fit(rows, options).iterations)
        assert.is_true(rbm:log_likelihood(rows):mean() > before)
      end
    end
  end)

  it("learns two categories as well as it learns the same data as bits", function()
    local rng = sgbl.rng(1)
    local traits = rng:bernoulli(0.5, 600, 3):columns((sgbl.range(12) + 3) // 4)
    local bits = traits:ne(rng:bernoulli(0.1, 600, 12)) + 0
    local function score(rows, units, categories)
      local rbm = sgbl.rbm.new({
        visible = 12,
        hidden = 10,
        visible_units = units,
        categories = categories,
        seed = 1,
      })
      assert.same({}, rbm:fit(rows, { iterations = 200, gibbs_steps = 5, seed = 2 }).warnings)
      return rbm:log_likelihood(rows):mean()
    end
    assert.is_true(score(bits + 1, "categorical", 2) > score(bits, "binary") - 0.1)
  end)

  it("never learns from rows of weight zero", function()
    local rows, rbm =
      { { 1, 0 }, { 1, 0 }, { 0, 1 }, { 0, 0 } },
      sgbl.rbm.new({ visible = 2, hidden = 2, seed = 1 })
    rbm:fit(
      rows,
      { row_weights = { 0, 0, 1, 3 }, batch_size = 2, chains = 20, iterations = 1000, seed = 2 }
    )
    checks.near({ 0, 0, 0.25, 0.75 }, sgbl.exp(rbm:log_likelihood(rows)), 0.05)
    for text, weights in pairs({
      ["row_weights sum to 0"] = { 0, 0, 0, 0 },
      ["row_weights[2] is -1"] = { 1, -1, 1, 1 },
      ["expected 4 values as row_weights"] = { 1, 1 },
    }) do
      checks.fails(text, rbm.fit, rbm, rows, { row_weights = weights, seed = 2 })
    end
  end)

  it("moves the hidden units toward a sparsity target", function()
    local function distance_at(cost)
      local rbm = new_rbm()
      rbm:fit(data, { sparsity_target = 0.1, sparsity_cost = cost, iterations = 300, seed = 2 })
      return (rbm:transform(data):mean({ over = "rows" }) - 0.1):norm("max")
    end
    assert.is_true(distance_at(5) < distance_at(0) / 4)
  end)

  it("shrinks the weights under either penalty", function()
    local function size_after(options)
      local rbm = new_rbm()
      options.iterations, options.seed = 200, 2
      rbm:fit(data, options)
      return rbm.weights:norm("frobenius")
    end
    local free = size_after({})
    assert.is_true(size_after({ weight_decay = 0.1 }) < free / 4)
    assert.is_true(size_after({ l1 = 0.1 }) < free / 4)
  end)

  it("gives features that vary on wide, sparse data", function()
    math.randomseed(1)
    -- Each of ten topics has its own 2,000 of the 20,000 columns, and a row has 20 ones.
    local wide = sgbl.zeros(1000, 20000, { storage = "bits" })
    for row = 1, 1000 do
      for _ = 1, 20 do
        wide:set(row, row % 10 * 2000 + math.random(2000), 1)
      end
    end
    wide = wide:to("sparse")
    local rbm = sgbl.rbm.new({ visible = 20000, hidden = 4, seed = 1 })
    rbm:fit(wide, { iterations = 60, gibbs_steps = 1, evaluate_every = false, seed = 2 })
    local features = rbm:transform(wide)
    assert.is_true(features:sd({ over = "rows" }):min() > 0.01)
    assert.is_true((features:mean({ over = "rows" }) - 0.5):norm("max") < 0.49)
  end)
end)

describe("constant columns", function()
  it("keep the parameters small over 100,000 sign steps", function()
    local rbm, rows =
      sgbl.rbm.new({ visible = 3, hidden = 1, seed = 1 }), sgbl.matrix({ { 0, 1, 0 }, { 0, 1, 1 } })
    local chains = sgbl.rbm.pcd(rbm, { chains = 1, gibbs_steps = 1, seed = 2 })
    local ssd, options = sgbl.optim.ssd(rbm.parameters), { out = chains:gradient(rows) }
    for _ = 1, 100000 do
      ssd:step(chains:gradient(rows, options))
    end
    assert.is_true(sgbl.vector(checks.values(rbm)):norm("max") < 1000)
    local means = rbm:sample({ count = 100, gibbs_steps = 5, seed = 3 }):mean({ over = "rows" })
    assert.same({ 0, 1 }, { means[1], means[2] })
  end)
end)

describe("the bound on a step", function()
  it("also shortens one that an L1 penalty takes to zero", function()
    local rbm = sgbl.rbm.new({ visible = 40, hidden = 3, weight_sd = 2, seed = 1 })
    local options = { method = "trajectory", chains = 30, gibbs_steps = 1, iterations = 80 }
    options.l1, options.learning_rate, options.evaluate_every, options.seed = 5, 1000, false, 1
    rbm:fit(rbm:sample({ count = 100, seed = 1 }), options)
    assert.equal(0, rbm.weights:norm())
  end)
end)

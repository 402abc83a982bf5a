-- Gradients against finite differences and enumeration.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")

local function exact_gradient(rbm, rows, options)
  return sgbl.rbm.exact(rbm):gradient(rows, options)
end

-- The mean of `count` independent gradients against the expected one, entry by entry.
local function check_mean(expected, count, next_gradient)
  local draws = sgbl.matrix(oracle.tabulate(count, function(index)
    local gradient = next_gradient(index)
    return sgbl.concat({ gradient.weights:flatten(), gradient.visible_bias, gradient.hidden_bias })
  end))
  local means = draws:mean({ over = "rows" })
  local stderrs = draws:sd({ over = "rows", ddof = 1 }) / math.sqrt(count)
  assert.is_true(stderrs:max() < 0.06)
  for index, value in ipairs(checks.values(expected)) do
    -- Student's t passes 7 with a chance of 1e-7 at 30 draws, and there are 1e4 entries in all.
    checks.within_errors(value, means[index], stderrs[index] + 1e-8, 7)
  end
end

for _, kind in ipairs(cases.ALL) do
  describe("with " .. kind.name, function()
    it("the exact gradient matches finite differences, also with row weights", function()
      math.randomseed(1)
      local is_gaussian = kind.visible_units == "gaussian"
      for _, size in ipairs({
        { is_gaussian and 1 or kind.enumerable, 3 },
        { is_gaussian and 1 or 2, 5 },
      }) do
        for _, scale in ipairs({ 1, is_gaussian and 1.2 or 20 }) do
          local weights = scale > 1 and { 0, 2, 0.5, 1 } or nil
          local model = cases.model(kind, size[1], size[2], scale)
          local rows, options = cases.rows(model, 4), { row_weights = weights }
          local expected = oracle.gradient(model, rows, options.row_weights)
          checks.on_each_kernel(function()
            checks.near(expected, exact_gradient(sgbl.rbm.new(model), rows, options), 1e-7)
          end)()
        end
      end
    end)

    it(
      "the mean gradient of each kind of chain is the exact one",
      checks.on_each_kernel(function()
        local model = cases.small_model(kind, 0.6)
        local rbm, rows = sgbl.rbm.new(model), sgbl.matrix(cases.rows(model, 100))
        local expected = exact_gradient(rbm, rows)
        for _, chains in ipairs({
          sgbl.rbm.cd(rbm, { gibbs_steps = 10, seed = 1 }),
          sgbl.rbm.pcd(rbm, { gibbs_steps = 10, chains = 10, seed = 2 }),
          sgbl.rbm.tempering(rbm, { gibbs_steps = 10, chains = 10, temperatures = 2, seed = 3 }),
        }) do
          check_mean(expected, chains.method == "cd" and 60 or 200, function()
            return chains:gradient(rows)
          end)
        end
      end)
    )

    it("centering moves the parameters as a step in centered coordinates does", function()
      math.randomseed(2)
      local model = cases.small_model(kind, 0.7)
      local rbm, rows, rate = sgbl.rbm.new(model), cases.rows(model, 6), 0.3
      local source = sgbl.rbm.exact(rbm)
      local sgd =
        sgbl.rbm.centered(sgbl.optim.sgd(rbm.parameters, { learning_rate = rate }), source)
      local gradient = source:gradient(rows)
      sgd:step(gradient)

      local shares = sgbl.ones(6) / 6
      local m = sgbl.vector(oracle.expectation(rows, shares, function(v)
        return oracle.inputs(model, v)
      end))
      local n = sgbl.vector(oracle.expectation(rows, shares, function(v)
        return oracle.hidden_means(model, v)
      end))
      local W = sgbl.matrix(model.weights)
      local c, b = model.visible_bias + W * n, model.hidden_bias + W:t() * m
      W = W
        - rate
          * (gradient.weights - m:outer(gradient.hidden_bias) - gradient.visible_bias:outer(n))
      c, b = c - rate * gradient.visible_bias, b - rate * gradient.hidden_bias
      checks.near({ W, c - W * n, b - W:t() * m }, rbm, 1e-12)
    end)
  end)
end

describe("the mean gradient of PCD", function()
  for _, case in ipairs({
    { cases.BINARY, 230, 3 },
    { cases.BINARY, 3, 230 },
    { cases.BINARY, 35, 10 },
    { cases.CATEGORICAL, 70, 2 },
    { cases.GAUSSIAN, 70, 5 },
  }) do
    local kind, visible, hidden = table.unpack(case)
    it(
      ("is exact for %d x %d with %s"):format(visible, hidden, kind.name),
      checks.on_each_kernel(function()
        local model = cases.model(kind, visible, hidden, 0.2)
        local rbm, rows = sgbl.rbm.new(model), cases.rows(model, 3)
        local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = 5, chains = 40, seed = 1 }):run(10)
        check_mean(exact_gradient(rbm, rows), 30, function()
          return chains:gradient(rows)
        end)
      end)
    )
  end
end)

describe("the gradient", function()
  local model, rbm, rows
  before_each(function()
    math.randomseed(3)
    model = cases.small_model(cases.BINARY, 1.5)
    rbm, rows = sgbl.rbm.new(model), cases.rows(model, 4)
  end)

  -- The means of v h', v and h over states with these chances, in the order of checks.values.
  local function moments(of_model, states, chances)
    return sgbl.vector(oracle.expectation(states, chances, function(v)
      local h = oracle.hidden_means(of_model, v)
      return checks.values({ sgbl.vector(v):outer(h), v, h })
    end))
  end

  -- The chance of each visible state after one sweep from rows with these shares.
  local function after_one_sweep(of_model, shares)
    local states, hidden_states = oracle.visible_states(of_model), oracle.hidden_states(of_model)
    local function given(list, log_weight)
      return oracle.normalize(oracle.tabulate(#list, log_weight))
    end
    local hidden_chances = oracle.expectation(rows, shares, function(v)
      return given(hidden_states, function(k)
        return oracle.log_joint(of_model, v, hidden_states[k])
      end)
    end)
    return states,
      oracle.expectation(hidden_states, hidden_chances, function(h)
        return given(states, function(k)
          return oracle.log_joint(of_model, states[k], h)
        end)
      end)
  end

  local function cd_1_gradient(of_model, shares)
    return moments(of_model, after_one_sweep(of_model, shares)) - moments(of_model, rows, shares)
  end

  local function repeated(list, times)
    return sgbl.matrix(list):take(sgbl.range(0, #list * times - 1) % #list + 1)
  end

  it("of CD-1 weighs each chain as its row", function()
    local shares, batch = { 0.1, 0, 0.6, 0.3 }, repeated(rows, 100)
    local weights = repeated({ { 1 }, { 0 }, { 6 }, { 3 } }, 100):flatten()
    local chains = sgbl.rbm.cd(rbm, { gibbs_steps = 1, seed = 1 })
    check_mean(cd_1_gradient(model, shares), 100, function()
      return chains:gradient(batch, { row_weights = weights })
    end)
  end)

  it("with dropout is the mean over the RBMs that lack some hidden units", function()
    local dropout, expected = 0.3, 0
    for _, kept in ipairs(oracle.hidden_states(model)) do
      local thinned, chance = oracle.copy(model), 1
      for j, is_kept in ipairs(kept) do
        thinned.hidden_bias[j] = is_kept == 1 and model.hidden_bias[j] or -1000
        chance = chance * (is_kept == 1 and 1 - dropout or dropout)
      end
      expected = expected + chance * cd_1_gradient(thinned, { 0.25, 0.25, 0.25, 0.25 })
    end
    local chains = sgbl.rbm.cd(rbm, { gibbs_steps = 1, dropout = dropout, seed = 1 })
    local batch = repeated(rows, 100)
    check_mean(expected, 100, function()
      return chains:gradient(batch)
    end)
  end)

  it("with dropout leaves out the same units for a row and its chain", function()
    local chains =
      sgbl.rbm.cd(sgbl.rbm.new({ weights = sgbl.zeros(4, 20) }), { dropout = 0.5, seed = 1 })
    checks.identical(sgbl.zeros(20), chains:gradient(rows[1]).hidden_bias)
    assert.is_true(chains.means.hidden:min() == 0 and chains.means.hidden:max() == 0.5)
  end)

  it("pushes each hidden unit by its excess over the sparsity target", function()
    local source = sgbl.rbm.exact(rbm, { sparsity_target = 0.1, sparsity_cost = 2 })
    local means = moments(model, rows, sgbl.ones(4) / 4)
    local push = 2 * (means:slice(17, 19) - 0.1)
    local plain = oracle.gradient(model, rows)
    local weights = plain.weights + means:slice(13, 16):outer(push)
    checks.near(
      { weights, plain.visible_bias, plain.hidden_bias + push },
      source:gradient(rows),
      1e-8
    )
  end)

  it("of a batch that spans several chunks is that of its distinct rows", function()
    checks.near(oracle.gradient(model, rows), exact_gradient(rbm, repeated(rows, 700)), 1e-8)
  end)

  it("writes over `out`", function()
    local out = exact_gradient(rbm, rows[1])
    assert.equal(out, exact_gradient(rbm, rows, { out = out }))
    checks.identical(exact_gradient(rbm, rows), out)
  end)

  it("leaves every probability alone when only the centering offsets move", function()
    local source = sgbl.rbm.exact(rbm)
    local centered =
      sgbl.rbm.centered(sgbl.optim.sgd(rbm.parameters, { learning_rate = 1 }), source)
    local states, chances = oracle.distribution(model)
    for _, row in ipairs(rows) do
      local gradient = source:gradient(row)
      for _, array in pairs(gradient) do
        array:fill(0)
      end
      centered:step(gradient)
    end
    checks.near(sgbl.matrix(rows):mean({ over = "rows" }), centered.offsets.visible, 1e-15)
    checks.near(chances, sgbl.exp(rbm:log_likelihood(states)), 1e-14)
  end)
end)

describe("a gradient that is cut into blocks, bands and chunks", function()
  local function moments(rbm, rows)
    local visible = rows:to("double")
    local hidden = sgbl.sigmoid(visible * rbm.weights + rbm.hidden_bias)
    return {
      weights = visible:t() * hidden / rows.rows,
      visible_bias = visible:mean({ over = "rows" }),
      hidden_bias = hidden:mean({ over = "rows" }),
    }
  end

  for _, sizes in ipairs({ { 2100, 40, 9 }, { 30, 1030, 5 }, { 30, 7, 1030 } }) do
    local visible, batch_size, count = table.unpack(sizes)
    local name = ("equals dense products at %d units, %d rows and %d chains"):format(
      table.unpack(sizes)
    )
    it(
      name,
      checks.on_each_kernel(function()
        local rbm = sgbl.rbm.new({ visible = visible, hidden = 37, weight_sd = 0.05, seed = 1 })
        local chains =
          sgbl.rbm.pcd(rbm, { chains = count, gibbs_steps = 1, rounded = false, seed = 2 })
        local bits = sgbl.rng(3):bernoulli(0.2, batch_size, visible):to("bits")
        for _, batch in ipairs({ bits, (bits:to("double") * 0.5):to("sparse") }) do
          local gradient = chains:gradient(batch)
          local model, data = moments(rbm, chains.visible), moments(rbm, batch)
          for key, actual in pairs(gradient) do
            assert.near(0, (model[key] - data[key] - actual):norm("max"), 1e-12)
          end
        end
      end)
    )
  end
end)

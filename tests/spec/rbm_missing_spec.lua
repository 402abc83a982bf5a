local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")
local tables = require("support.rbm_tables")

local NAN = 0 / 0
local UNITS = { "binary", 3, "gaussian", "binary", 2, "gaussian" }
local ROWS = {
  { NAN, 2, 0.3, 1, NAN, -1 },
  { 1, NAN, NAN, 0, 1, 0.5 },
  { 0, 3, 1.5, 1, 2, 2 },
  { NAN, NAN, NAN, NAN, NAN, NAN },
}

local function take(list, places)
  return sgbl.vector(list):take(places)
end

-- Two clusters that no chain can cross between: the last columns follow the first hidden unit, and
-- the first two hint at it. The other hidden unit varies within each cluster.
local function clustered(columns)
  local model = tables.random(
    oracle.tabulate(columns, function()
      return "binary"
    end),
    2,
    0.5
  )
  model.hidden_bias[1] = 0
  for input, weights in ipairs(model.weights) do
    weights[1] = input <= 2 and 1 or 5
    model.visible_bias[input] = -weights[1] / 2 - weights[2] / 2
    model.hidden_bias[1] = model.hidden_bias[1] - weights[1] / 2
  end
  return model
end

local function with_holes(known, columns)
  return oracle.tabulate(columns, function(column)
    return known[column] or NAN
  end)
end

describe("an RBM's missing values", function()
  it("are summed out exactly, over either layer", function()
    for seed, idle in ipairs({ 0, 9 }) do
      math.randomseed(seed)
      local model = tables.random(UNITS, 3, 1)
      local rbm = sgbl.rbm.new(tables.padded(model, idle))
      local scores, features = rbm:log_likelihood(ROWS), rbm:transform(ROWS)
      local filled, details = rbm:impute(ROWS)
      for index, row in ipairs(ROWS) do
        local truth = tables.posterior(model, row)
        checks.near(tables.log_likelihood(model, row), scores[index], 1e-9)
        checks.near(truth.hidden, features[index]:slice(1, 3), 1e-9)
        checks.near(take(truth.means, { 1, 2, 3, 4, 6, 7, 8 }), details.probabilities[index], 1e-9)
        checks.near(take(truth.means, { 5, 9 }), filled[index]:take({ 3, 6 }), 1e-9)
        checks.near(take(truth.sds, { 5, 9 }), details.sds[index], 1e-6)
        assert.equal(take(truth.means, { 2, 3, 4 }):argmax(), filled[index][2])
      end
      assert.equal(0, details.stderr:max())
    end
  end)

  it("are summed out for spins, and for real hidden units", function()
    for _, units in ipairs({ { "spin", "spin" }, { "binary", "drelu" } }) do
      local options = { visible = 3, hidden = 2, weight_sd = 0.7, seed = 1 }
      options.visible_units, options.hidden_units = units[1], units[2]
      local rbm, off = sgbl.rbm.new(options), units[1] == "spin" and -1 or 0
      local both = { { off, 1, off }, { 1, 1, off } }
      local log_weights, row = -rbm:free_energy(both), { NAN, 1, off }
      checks.near(log_weights:logsumexp(), -rbm:free_energy(row), 1e-12)
      checks.near(rbm:transform(both):t() * log_weights:softmax(), rbm:transform(row), 1e-12)
      checks.near(
        { log_weights:softmax()[2], 1, 0 },
        select(2, rbm:impute(row)).probabilities,
        1e-12
      )
    end
  end)

  it("are integrated out beside Gaussian hidden units, as a normal law has it", function()
    local weights = sgbl.matrix({ { 0.7, 0.1 }, { 0.6, -0.3 }, { 0.3, 0.6 }, { 0.1, 0.5 } })
    local bias, precision = sgbl.vector({ 1, -1, 0.5, 0 }), sgbl.eye(4) - weights * weights:t()
    local rbm = sgbl.rbm.new({
      visible_units = "gaussian",
      hidden_units = "gaussian",
      weights = weights,
      visible_bias = bias,
      hidden_precision = { 1, 1 },
    })
    for count, tolerance in ipairs({ 1e-9, 0.08, 0.08 }) do
      local free, row = sgbl.range(count), sgbl.vector({ 0.3, 2, -1, 1 })
      row:slice(1, count):fill(0)
      local own, fields = precision:take(free):columns(free), (bias - precision * row):take(free)
      local mean, sds = own:solve(fields), own:inverse():diag():sqrt()
      local log_weight = (mean:dot(fields) + count * math.log(2 * math.pi) - own:log_det()) / 2
        - rbm:free_energy(row)[1]
      row:slice(1, count):fill(NAN)
      local filled, details = rbm:impute(row, { tolerance = 0.01 })
      checks.near(0 * mean, (filled[1]:take(free) - mean):ediv(sds), tolerance)
      checks.near(sds, details.sds[1]:take(free), tolerance)
      assert.near(log_weight, -rbm:free_energy(row, { tolerance = 0.004 })[1], tolerance)
    end
  end)

  it("give the exact gradient, and chains give it on average", function()
    math.randomseed(3)
    local model = tables.random(UNITS, 2, 1)
    local rbm, weights = sgbl.rbm.new(model), { 1, 2, 1, 0.5 }
    local truth = tables.gradient(model, ROWS, weights)
    checks.near(truth, sgbl.rbm.exact(rbm):gradient(ROWS, { row_weights = weights }), 1e-7)

    local places, copies = sgbl.range(0, 199) % 4 + 1, {}
    local chains = sgbl.rbm.pcd(rbm, { chains = 200, gibbs_steps = 10, seed = 1 })
    for copy = 1, 20 do
      local options = { row_weights = take(weights, places) }
      copies[copy] = checks.values(chains:gradient(sgbl.matrix(ROWS):take(places), options))
    end
    for index, value in ipairs(checks.values(truth)) do
      local own = sgbl.matrix(copies):column(index)
      checks.within_errors(value, own:mean(), own:sd() / math.sqrt(#own), 6)
    end
  end)

  it(
    "are annealed where no sum is cheap, with the right weights of modes that chains stick in",
    function()
      math.randomseed(4)
      local model = clustered(40)
      for _, unit in ipairs({ "gaussian", 3 }) do
        local more = tables.random({ unit }, 2, 1)
        table.insert(model.column_units, unit)
        table.move(more.weights, 1, #more.weights, #model.weights + 1, model.weights)
        table.move(more.visible_bias, 1, #more.weights, #model.visible_bias + 1, model.visible_bias)
      end
      model.visible_sd = sgbl.ones(44):totable()
      local rbm, row = sgbl.rbm.new(tables.padded(model, 22)), with_holes({ 1, 0 }, 42)
      local truth, options = tables.posterior(model, row), { tolerance = 0.01 }
      assert.is_true(truth.hidden[1] > 0.1 and truth.hidden[1] < 0.9)
      local filled, details = rbm:impute(row, options)
      assert.is_true(details.stderr[1] > 0 and details.stderr[1] <= 0.01)
      checks.near(take(truth.means, sgbl.range(40)), details.probabilities[1]:slice(1, 40), 0.04)
      checks.near({ truth.means[41], truth.sds[41] }, { filled[1][41], details.sds }, 0.08)
      checks.near(truth.hidden, rbm:transform(row, options)[1]:slice(1, 2), 0.04)
      checks.within_errors(truth.log_weight, -rbm:free_energy(row, options)[1], 0.05)

      -- Rows that differ in a known value are drawn one by one.
      local rows = sgbl.matrix({ row }):take(sgbl.ones(150))
      rows:set_column(41, 0.5 + 1e-9 * sgbl.range(150))
      local share = tables.posterior(model, rows[1]:totable()).hidden[1]
      local drawn = rbm:transform(rbm:sample({ init = rows, seed = 1 })):column(1)
      checks.within_errors(share, drawn:mean(), math.sqrt(share * (1 - share) / 150))
    end
  )

  it("move between such modes in a fit, in the right shares", function()
    math.randomseed(5)
    local model = clustered(30)
    local rbm, row = sgbl.rbm.new(tables.padded(model, 8)), with_holes({ 1, 1 }, 30)
    local own = require("sgbl.rbm.model").of("test", rbm)
    local data = sgbl.concat({
      sgbl.matrix({ row }):take(sgbl.ones(300)),
      rbm:sample({ count = 100, seed = 1 }),
    })
    local fills = require("sgbl.rbm.fills").new(
      "test",
      own,
      data,
      { seed = 1, iterations = 40, batch_size = 400 }
    )
    fills.rows:slice(1, 300):fill(0)
    for iteration = 1, 8 do
      fills:next(iteration, sgbl.range(300))
    end
    local share = tables.posterior(model, row).hidden[1]
    local found = rbm:transform(fills.rows:slice(1, 300)):column(1):mean()
    checks.within_errors(share, found, math.sqrt(share * (1 - share) / 300))
  end)

  it(
    "are learned from, though no row is complete and what is missing depends on the rest",
    function()
      local rng = sgbl.rng(1)
      local group = rng:bernoulli(0.5, 400):to("double")
      local X = sgbl.zeros(400, 4)
      X:set_column(1, group)
      X:set_column(
        2,
        sgbl.where(rng:bernoulli(0.1 + 0.7 * group):eq(1), NAN, 10 + 4 * group + rng:normal(400))
      )
      X:set_column(3, sgbl.where(sgbl.range(400):le(200), NAN, group))
      X:set_column(4, sgbl.where(sgbl.range(400):le(200), group, NAN))
      local rbm = sgbl.rbm.new({ data = X, hidden = 2, seed = 1 })
      rbm:fit(
        X,
        { iterations = 1500, method = "exact", weight_decay = 0, evaluate_every = false, seed = 1 }
      )
      local means, sds = rbm:predict({ { 0, NAN, NAN }, { 1, NAN, NAN } }, 2)
      -- The known values alone have a mean of 10.7, and some 40 of them are of the second group.
      assert.near(12, rbm:impute({ NAN, NAN, NAN, NAN })[1][2], 0.6)
      checks.near({ 10, 14 }, means, 0.05)
      checks.near({ 1, 1 }, sds, 0.4)
    end
  )

  it("classify by the exact conditional, whether or not the rows have the label", function()
    math.randomseed(6)
    local model = tables.random(UNITS, 3, 1)
    model.names, model.levels =
      { "a", "kind", "b", "c", "d", "e" }, { kind = { "ant", "bee", "cod" } }
    local rbm, truth = sgbl.rbm.new(model), tables.posterior(model, ROWS[2])
    local named =
      sgbl.matrix({ { 0.5, 1, 0, NAN, 1 } }):set_labels({ names = { "e", "d", "c", "b", "a" } })
    for _, rows in ipairs({ named, { { 1, 3, NAN, 0, 1, 0.5 } }, { 1, NAN, 0, 1, 0.5 } }) do
      local kinds, chances = rbm:predict(rows, "kind")
      checks.near(take(truth.means, { 2, 3, 4 }), chances, 1e-9)
      assert.same(model.levels.kind, chances.names)
      assert.is_true(kinds:eq(chances.names[chances[1]:argmax()]):all())
    end
    checks.fails('no column "kinds"', rbm.predict, rbm, named, "kinds")
  end)

  it("do not hide a bad value, or a column with nothing to learn from", function()
    local rbm = sgbl.rbm.new({ visible = 2, hidden = 1, seed = 1 })
    for _, method in ipairs({ "fit", "impute", "transform", "log_likelihood" }) do
      checks.fails("row 2, column 2 is 7", rbm[method], rbm, { { 0, NAN }, { NAN, 7 } })
    end
    checks.fails("every value of column 2 is missing", rbm.fit, rbm, { { 0, NAN }, { 1, NAN } })
  end)
end)

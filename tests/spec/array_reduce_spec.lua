local oracle = require("support.array_oracle")
local same, fails = oracle.same, oracle.fails
local NAN, INF = 0 / 0, math.huge

before_each(function()
  math.randomseed(3)
end)

local function total(list, term)
  local sum = 0
  for _, value in ipairs(list) do
    sum = sum + (term and term(value) or value)
  end
  return sum
end

local function sorted(list)
  local copy = table.move(list, 1, #list, 1, {})
  table.sort(copy)
  return copy
end

local by_hand = { sum = total }

function by_hand.mean(list)
  return total(list) / #list
end

function by_hand.min(list)
  return sorted(list)[1]
end

function by_hand.max(list)
  return sorted(list)[#list]
end

function by_hand.median(list)
  local order = sorted(list)
  return (order[(#list + 1) // 2] + order[#list // 2 + 1]) / 2
end

function by_hand.norm(list)
  return math.sqrt(total(list, function(value)
    return value * value
  end))
end

function by_hand.variance(list)
  return (by_hand.norm(list) ^ 2 - total(list) ^ 2 / #list) / (#list - 1)
end

function by_hand.logsumexp(list)
  return math.log(total(list, math.exp))
end

describe("reductions", function()
  it("match plain loops over all, rows and columns in every storage", function()
    for _, storage in ipairs(oracle.STORAGES) do
      local A, rows = oracle.random(19, 70, storage)
      local tolerance = storage == "float" and 1e-5 or 1e-11
      local all = {}
      for _, row in ipairs(rows) do
        table.move(row, 1, #row, #all + 1, all)
      end
      for name, expected in pairs(by_hand) do
        same(expected(all), A[name](A), tolerance)
        for over, lists in pairs({ columns = rows, rows = oracle.transpose(rows, 70) }) do
          local results = {}
          for i, list in ipairs(lists) do
            results[i] = expected(list)
          end
          same(results, A[name](A, { over = over }), tolerance)
        end
      end
      same(rows, A)
    end
  end)

  it("find an extreme or NaN anywhere in a long array", function()
    for _, storage in ipairs({ "double", "float" }) do
      for _, place in ipairs({ 1, 256, 257, 2048, 2049, 5000 }) do
        local x = sgbl.ones(5000):to(storage)
        x[place] = 3
        same({ 3, place, -3, 5002 }, { x:max(), x:argmax(), (-x):min(), x:sum() })
        x[place] = NAN
        same({ NAN, place, 1 }, { x:max(), x:argmin(), x:max({ skip_nan = true }) })
        local of_columns = x:reshape(500, 10):min({ over = "rows" })
        same({ (place - 1) % 10 + 1 }, of_columns:isnan():find())
      end
    end
  end)

  it("summarize each column", function()
    local X = sgbl.matrix({ { 1, 1, NAN }, { NAN, 2, NAN }, { 3, 1, NAN }, { 5, NAN, NAN } })
    X:set_labels({ names = { "x", "town", "empty" }, levels = { town = { "a", "b" } } })
    local summary = X:summary()
    assert.same(X.names, summary.row_names)
    same({ 3, 1, 3, 2, 1, 2, 3, 4, 5 }, summary[1])
    same({ { 3, 1, NAN }, { 0, 4, NAN } }, summary:slice(2):columns({ "count", "missing", "mean" }))
  end)

  it("spread NaN unless told to skip it", function()
    for _, storage in ipairs({ "double", "float", "sparse" }) do
      local A = sgbl.matrix({ { 1, NAN, 5 }, { NAN, NAN, NAN }, { 0, 2, 4 } }):to(storage)
      for name, expected in pairs(by_hand) do
        same(NAN, A[name](A))
        same(expected({ 1, 5, 0, 2, 4 }), A[name](A, { skip_nan = true }), 1e-12)
        same(expected({ 5, 4 }), A[name](A, { over = "rows", skip_nan = true })[3], 1e-6)
      end
    end
  end)

  it("keep their digits", function()
    assert.near(1e5, (0.1 * sgbl.ones(1e6)):sum(), 1e-9)
    assert.near(1, (sgbl.range(3) + 1e9):sd(), 1e-12)
    assert.near(2 / 3, sgbl.range(3):variance({ ddof = 0 }), 1e-15)
    assert.near(5, sgbl.vector({ 3e200, -4e200 }):norm() / 1e200, 1e-14)
    assert.near(5, sgbl.vector({ 3e-200, 4e-200 }):norm() / 1e-200, 1e-14)
    assert.near(1000 + math.log(2), sgbl.logsumexp({ 1000, 1000 }), 1e-12)
    same({ -INF, INF }, { sgbl.logsumexp({ -INF, -INF }), sgbl.logsumexp({ 1, INF }) })
    same({ 0.25, 0.75, 0 }, sgbl.softmax({ 1000, 1000 + math.log(3), -INF }), 1e-13)
    same({ -math.exp(-50), -50 }, sgbl.log_softmax({ 1000, 950 }), 1e-30)
  end)

  it("interpolate quantiles", function()
    local x = sgbl.vector({ 40, 10, 30, 20 })
    same({ 10, 17.5, 37, 40 }, x:quantile({ 0, 0.25, 0.9, 1 }), 1e-13)
    same({ { 30, 10 }, { 35, 15 } }, x:reshape(2, 2):quantile({ 0, 0.5 }, { over = "rows" }))
    assert.equal(INF, sgbl.vector({ 1, INF, INF }):quantile(0.75))
    fails("probability from 0 to 1, got 95", x.quantile, x, 95)
  end)

  it("find the first extreme", function()
    local A = sgbl.matrix({ { 1, 9, 9 }, { 7, 0, 9 } })
    assert.same({ 1, 2 }, { A:argmax() })
    assert.same({ 2 }, { A[2]:argmin() })
    same({ 2, 1, 1 }, A:argmax({ over = "rows" }))
    assert.equal(2, sgbl.vector({ 1, NAN, 3 }):argmax())
    same({ { 1, 9, 9 } }, A[A:all({ over = "columns" })])
  end)

  it("give the norms of vectors and matrices", function()
    local x, A = sgbl.vector({ 3, -4 }), sgbl.matrix({ { 0, -4, 0 }, { 3, 0, 0 } })
    same({ 7, 5, 91 ^ (1 / 3), 4 }, { x:norm(1), x:norm(), x:norm(3), x:norm(INF) }, 1e-14)
    same({ 5, 4, 7, 4 }, { A:norm(), A:norm("spectral"), A:norm("nuclear"), A:norm("max") }, 1e-14)
    fails("name the norm of a matrix", A.norm, A, 2)
  end)

  it("give covariances and correlations, far from the origin too", function()
    local X = sgbl.matrix({ { 1, 2 }, { 2, 1 }, { 3, 6 } }) + 1e8
    same({ { 1, 2 }, { 2, 7 } }, X:covariance(), 1e-12)
    same({ { 1, 2 / 7 ^ 0.5 }, { 2 / 7 ^ 0.5, 1 } }, X:correlation(), 1e-12)
    same({ { NAN, NAN }, { NAN, NAN } }, X:slice(1, 1):covariance())
  end)

  it("explain their options", function()
    local A = sgbl.ones(2, 2)
    fails('unknown option "axis"', A.sum, A, { axis = 0 })
    fails("expected options such as { over = ... } as argument 1, got 1", A.sum, A, 1)
    fails('expected "rows" or "columns" as option "over"', A.sum, A, { over = "cols" })
  end)
end)

describe("sorting and running sums", function()
  it("sort stably, short lists and long", function()
    for _, length in ipairs({ 1, 30, 500 }) do
      local values = {}
      for i = 1, length do
        values[i] = math.random(-20, 20) / 7 * 10.0 ^ math.random(-1, 1)
      end
      local x = sgbl.vector(values)
      same(sorted(values), x:sort())
      for _, sign in ipairs({ 1, -1 }) do
        local order = sgbl.range(length):totable()
        table.sort(order, function(i, j)
          return sign * values[i] < sign * values[j] or (values[i] == values[j] and i < j)
        end)
        same(order, x:argsort({ descending = sign < 0 }))
      end
    end
  end)

  it("order values that differ only in their last bits", function()
    local values = {}
    for i = 1, 3000 do
      values[i] = math.random(-2, 2) * (1 + math.random(1 << 20) * 2.0 ^ -math.random(36, 52))
    end
    same(sorted(values), sgbl.vector(values):sort())
  end)

  it("put NaN last", function()
    local x = sgbl.vector({ NAN, INF, 0, -0.0, -INF, -NAN })
    same({ 5, 3, 4, 2, 1, 6 }, x:argsort())
    same({ INF, 0, 0, -INF, NAN, NAN }, x:sort({ descending = true }))
    local values, counts = x:unique()
    same({ -INF, 0, INF, NAN }, values)
    same({ 1, 2, 1, 2 }, counts)
  end)

  it("go down columns or along rows", function()
    local A = sgbl.matrix({ { 3, 1, 2 }, { 1, 5, 4 } })
    same({ { 1, 1, 2 }, { 3, 5, 4 } }, A:sort())
    same({ { 2, 3, 1 }, { 1, 3, 2 } }, A:argsort({ over = "columns" }))
    same({ { 3, 1, 2 }, { 4, 6, 6 } }, A:cumsum())
    same({ { 3, 3, 6 }, { 1, 5, 20 } }, A:cumprod({ over = "columns" }))
    same({ { 0.5, 1 / 6, 1 / 3 }, { 0.1, 0.5, 0.4 } }, A:log():softmax(), 1e-15)
  end)
end)

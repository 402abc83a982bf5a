-- Arrays as plain Lua tables, and slow, obvious versions of what the library computes.
local assert = require("luassert")

local oracle = {}

oracle.STORAGES = { "double", "float", "bits", "sparse" }

function oracle.tabulate(rows, cols, entry)
  local result = {}
  for i = 1, rows do
    result[i] = {}
    for j = 1, cols do
      result[i][j] = entry(i, j)
    end
  end
  return result
end

-- A matrix and its values. They are small whole numbers, so every storage computes exactly.
function oracle.random(rows, cols, storage)
  local values = oracle.tabulate(rows, cols, function()
    return math.random(0, 1) * (storage == "bits" and 1 or math.random(-4, 4))
  end)
  local matrix = sgbl.zeros(rows, cols)
  for i = 1, rows do
    matrix[i] = values[i]
  end
  return matrix:to(storage or "double"), values
end

function oracle.transpose(values, cols)
  return oracle.tabulate(cols, #values, function(i, j)
    return values[j][i]
  end)
end

function oracle.product(a, b, cols)
  return oracle.tabulate(#a, cols, function(i, j)
    local sum = 0
    for k = 1, #b do
      sum = sum + a[i][k] * b[k][j]
    end
    return sum
  end)
end

local function compare(expected, actual, tolerance, place)
  if type(expected) == "table" then
    if type(actual) ~= "table" or #expected ~= #actual then
      assert.same(expected, actual, "the shapes differ at " .. place)
    end
    for i = 1, #expected do
      if expected[i] ~= actual[i] then
        compare(expected[i], actual[i], tolerance, ("%s[%d]"):format(place, i))
      end
    end
  elseif expected ~= expected then
    assert(actual ~= actual, ("%s is %s, not NaN"):format(place, actual))
  elseif expected ~= actual then
    assert.near(expected, actual, tolerance, place)
  end
end

-- Asserts equal shapes, and values within the tolerance. NaN equals NaN.
function oracle.same(expected, actual, tolerance)
  local function plain(value)
    return type(value) == "userdata" and value:totable() or value
  end
  compare(plain(expected), plain(actual), tolerance or 0, "result")
end

-- Asserts that a call fails with a message that contains `text`.
function oracle.fails(text, call, ...)
  local succeeded, message = pcall(call, ...)
  assert(not succeeded, "expected an error with: " .. text)
  assert.matches(text, message, 1, true)
end

return oracle

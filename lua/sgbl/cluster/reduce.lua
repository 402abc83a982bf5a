---Sums, minima and maxima of the ranks' values.
local check = require("sgbl.check")

local CALLER = "sgbl.cluster.allreduce"

---@param take fun(first: number, second: number): number
---@return fun(first: number, second: number): number
local function keeping_nan(take)
  return function(first, second)
    return second ~= second and second or take(first, second)
  end
end

local function add(first, second)
  return first + second
end

local arrays = require("sgbl.array")
local OF_NUMBERS = { sum = add, min = keeping_nan(math.min), max = keeping_nan(math.max) }
local OF_ARRAYS = { sum = add, min = arrays.minimum, max = arrays.maximum }

---Values can be reduced together only if these texts are equal.
---@param value any
---@param place string
---@return string
local function form_of(value, place)
  if type(value) == "number" then
    return "a number"
  elseif check.is_array(value) then
    return check.describe(value)
  elseif type(value) == "table" and not getmetatable(value) then
    return "a table"
  elseif value ~= nil or place == "value" then
    local format = "expected a number, an array or a table of them as %s, got %s"
    check.fail(CALLER, format, place, check.describe(value))
  end
  return "nil"
end

---@param values any[] by rank
---@param count integer
---@param operation "sum"|"min"|"max"
---@param place string the keys that lead to these values
---@return any
local function reduce(values, count, operation, place)
  local form = form_of(values[1], place)
  for index = 2, count do
    local other = form_of(values[index], place)
    if other ~= form then
      check.fail(CALLER, "%s is %s on rank 0 but %s on rank %d", place, form, other, index - 1)
    end
  end
  if form ~= "a table" then
    local total, merge = values[1], (form == "a number" and OF_NUMBERS or OF_ARRAYS)[operation]
    for index = 2, count do
      total = merge(total, values[index])
    end
    return total
  end

  local by_key, totals = {}, {}
  for index = 1, count do
    for key, item in pairs(values[index]) do
      by_key[key] = by_key[key] or {}
      by_key[key][index] = item
    end
  end
  for key, items in pairs(by_key) do
    totals[key] = reduce(items, count, operation, place .. "." .. tostring(key))
  end
  return totals
end

return reduce

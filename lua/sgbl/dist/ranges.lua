---The values that a distribution's parameters and outcomes may take.
local check = require("sgbl.check")
local tape = require("sgbl.trace.tape")

---@class sgbl.Range
---@field text string such as "a positive number"
---@field low number
---@field high number
---@field is_whole? boolean
---@field sums_to_one? boolean for a vector, or each row of a matrix

local LARGEST, SMALLEST = 0x1.fffffffffffffp1023, 0x1p-1074

local ranges = {
  real = { text = "a finite number", low = -LARGEST, high = LARGEST },
  logit = { text = "a number", low = -math.huge, high = math.huge },
  positive = { text = "a positive number", low = SMALLEST, high = LARGEST },
  nonnegative = { text = "a number of at least 0", low = 0, high = LARGEST },
  probability = { text = "a number from 0 to 1", low = 0, high = 1 },
  fraction = { text = "a number between 0 and 1", low = SMALLEST, high = 1 - 0x1p-53 },
  count = { text = "a whole number of at least 0", low = 0, high = LARGEST, is_whole = true },
  category = { text = "a category from 1 up", low = 1, high = LARGEST, is_whole = true },
  binary = { text = "0 or 1", low = 0, high = 1, is_whole = true },
  simplex = { text = "a number from 0 to 1", low = 0, high = 1, sums_to_one = true },
}

---How far from 1 probabilities may sum; data is often rounded to single precision.
ranges.SUM_TOLERANCE = 1e-6

---@param array sgbl.Array
---@param range sgbl.Range
---@return string?
local function find_in_array(array, range)
  array = array.storage == "double" and array or array:to("double")
  local values = array:flatten()
  local is_inside = ~values:isnan() & values:ge(range.low) & values:le(range.high)
  if range.is_whole then
    is_inside = is_inside & values:eq(values:floor())
  end
  local position = math.tointeger((~is_inside):find()[1] or 0)
  if position > 0 then
    local row, column = (position - 1) // array.cols + 1, (position - 1) % array.cols + 1
    local place = array.is_vector and "" or (", column %d"):format(column)
    local value = values[position] == values[position] and values[position] or "NaN"
    return ("%s in row %d%s"):format(tostring(value):gsub("%.0$", ""), row, place)
  end
  if range.sums_to_one then
    local sums = (array.is_vector and array:t() or array):sum({ over = "columns" })
    local row = (sums - 1):abs():gt(ranges.SUM_TOLERANCE):find()[1]
    local place = row and not array.is_vector and (" in row %d"):format(row) or ""
    return row and ("values that sum to %.8g, not 1%s"):format(sums[row], place)
  end
  return nil
end

---Words on the first value outside the range, such as "-1 in row 3". It is nil if there is none,
---or if the values are not known yet.
---@param value sgbl.Value a number, an array or a symbol
---@param range sgbl.Range
---@return string?
function ranges.find_outside(value, range)
  if type(value) == "number" then
    local is_inside = value >= range.low and value <= range.high
    if is_inside and (not range.is_whole or value == value // 1) then
      return nil
    end
    return value == value and check.describe(value) or "NaN"
  elseif tape.is_symbol(value) then
    return value.is_constant and find_in_array(tape.value(value), range) or nil
  end
  return find_in_array(value, range)
end

return ranges

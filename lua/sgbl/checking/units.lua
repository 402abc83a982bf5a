---What is left out at a time: a row, or a group of rows.
local array = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local levels = require("sgbl.array.levels")
local sum_by = require("sgbl.groups").sum_by

---@class (private) sgbl.Units
---@field count integer
---@field word "row"|"group"
---@field of_row? sgbl.Array nil if they are the rows
---@field names? string[] of the groups
local Units = {}
Units.__index = Units

local units = {}

---The most log likelihoods that are held at once.
units.MOST_VALUES = 1 << 20

---Calls `action` with one run of 1 to `count` after another.
---@param count integer
---@param height integer the values that each takes
---@param action fun(run: sgbl.Array)
function units.in_blocks(count, height, action)
  local size = math.max(1, units.MOST_VALUES // height)
  for first = 1, count, size do
    action(array.range(first, math.min(count, first + size - 1)))
    if count > size then
      collectgarbage()
    end
  end
end

---@param list sgbl.Array
---@return sgbl.Array rows of those units
---@return sgbl.Array places in the list, for each row
function Units:rows_of(list)
  if not self.of_row then
    return list, array.range(#list)
  end
  local places = array.zeros(self.count)
  places[list] = array.range(#list)
  places = places:take(self.of_row)
  local rows = places:find()
  return rows, places:take(rows)
end

---Adds up columns that are worked out block by block.
---@param total sgbl.Array with a row for each draw, changed in place
---@param items sgbl.Array
---@param places sgbl.Array the column of `total` for each item
---@param values_of fun(items: sgbl.Array): sgbl.Array
---@return sgbl.Array total
function units.add_columns(total, items, places, values_of)
  units.in_blocks(#items, total.rows, function(run)
    total:add_scaled(1, sum_by(values_of(items:take(run)):t(), places:take(run), total.cols):t())
  end)
  return total
end

---@param sample sgbl.LooSample
---@param list sgbl.Array
---@return sgbl.Array terms the sum of each unit's rows, at each draw
function Units:terms(sample, list)
  if not self.of_row then
    return sample.terms(list)
  end
  local rows, places = self:rows_of(list)
  return units.add_columns(array.zeros(sample.count, #list), rows, places, sample.terms)
end

---@param texts string[]
---@return sgbl.Array codes
---@return string[] levels
local function coded(texts)
  local code_of, list, codes = {}, {}, array.zeros(#texts)
  for _, text in ipairs(texts) do
    list[#list + 1] = not code_of[text] and tostring(text) or nil
    code_of[text] = true
  end
  table.sort(list)
  code_of = levels.codes_in(list)
  for row, text in ipairs(texts) do
    codes[row] = code_of[tostring(text)]
  end
  return codes, list
end

---@param subject sgbl.Subject
---@param given any a column's name, or a label for each row
---@return sgbl.Array codes
---@return string[]? levels
local function labels_of(subject, given)
  local caller, column = subject.caller, given
  if type(given) == "string" then
    column = subject.source and subject.source:column(given)
    if type(column) ~= "table" and not check.is_array(column) then
      local text = "the model's data has no column %s: give each row's group as option \"groups\""
      check.fail(caller, text, check.describe(given))
    end
  end
  local codes, list
  if type(column) == "table" and type(column[1]) == "string" then
    codes, list = coded(column)
  else
    column = check.argument(caller, 'option "groups"', column, check.array)
    list = check.is_array(column) and column.cols == 1 and column:levels(1) or nil
    codes = check.is_array(column) and levels.bare(column) or call_as(caller, array.array, column)
    codes = codes:to("double")
  end
  local numbers = subject.row_numbers
  if numbers and codes.rows ~= subject.count and codes.rows >= numbers:max() then
    codes = codes:take(numbers)
  end
  if codes.rows ~= subject.count or codes.cols ~= 1 then
    local text = "expected a group for each of the %d rows, got %s"
    check.fail(caller, text, subject.count, check.describe(codes))
  elseif codes:isnan():any() then
    check.fail(caller, "the group of row %d is missing", codes:isnan():argmax())
  end
  return codes:flatten():set_labels({}), list
end

---@param subject sgbl.Subject
---@param groups? any
---@return sgbl.Units
function units.of(subject, groups)
  if groups == nil then
    return setmetatable({ count = subject.count, word = "row" }, Units)
  end
  local codes, list = labels_of(subject, groups)
  local distinct, sizes = codes:unique()
  if #distinct < 2 then
    check.fail(subject.caller, "all rows are in one group, so none would be left to fit")
  end
  local starts, of_row, names = array.zeros(#codes), array.zeros(#codes), {}
  starts[sizes:cumsum() - sizes + 1] = 1
  of_row[codes:argsort()] = starts:cumsum()
  for index, code in ipairs(distinct:totable()) do
    names[index] = list and list[code] or ("%.15g"):format(code)
  end
  return setmetatable({ count = #names, word = "group", of_row = of_row, names = names }, Units)
end

return units

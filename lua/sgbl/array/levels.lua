---Matches columns of text by their texts, whatever codes they have for them.
local check = require("sgbl.check")
local labels = require("sgbl.array.labels")
local native = require("sgbl.native.array")
local spelling = require("sgbl.base.spelling")
local text_index = require("sgbl.base.text_index")

local arrays = native.functions

local levels = {}

local NAN = 0 / 0
local TRUTHS = { ["true"] = 1, ["false"] = 0 }

---Lists of levels never change, and a prediction looks in the same one at every draw.
---@type table<string[], table<string, integer>>
local known_codes = setmetatable({}, { __mode = "k" })

---@param list string[]
---@return table<string, integer> codes by text, which the caller must leave as they are
function levels.codes_in(list)
  known_codes[list] = known_codes[list] or text_index(list)
  return known_codes[list]
end

---@param a? string[]
---@param b? string[]
---@return boolean
function levels.same(a, b)
  if a == b or not (a and b) or #a ~= #b then
    return a == b
  end
  for code, text in ipairs(a) do
    if b[code] ~= text then
      return false
    end
  end
  return true
end

---The first list, and after it the texts that only the second has.
---@param first string[]
---@param second string[]
---@return string[] list the first itself, if it has them all
function levels.extended(first, second)
  local codes, all = levels.codes_in(first), nil
  for _, text in ipairs(first == second and {} or second) do
    if not codes[text] then
      all = all or labels.copy_list(first) --[[@as string[] ]]
      all[#all + 1] = text
    end
  end
  return all or first
end

---@param list string[]
---@return boolean
function levels.is_sorted(list)
  for code = 2, #list do
    if list[code] < list[code - 1] then
      return false
    end
  end
  return true
end

---The texts of both lists. Sorted lists give a sorted one, as a file with all the rows would.
---@param first string[]
---@param second string[]
---@return string[]
function levels.merged(first, second)
  local all = levels.extended(first, second)
  if all ~= first and levels.is_sorted(first) and levels.is_sorted(second) then
    table.sort(all)
  end
  return all
end

---The name and the levels of the first column that holds text.
---@param array sgbl.Array
---@param among? string[] the names of the columns that count (default: all)
---@return string? name
---@return string[]? levels
function levels.first_text(array, among)
  local own = labels.of(array)
  -- In a row of a table, the names of the columns have become those of the elements.
  for _, name in ipairs(own.levels and (among or own.names or own.row_names) or {}) do
    if own.levels[name] then
      return name, own.levels[name]
    end
  end
  return nil
end

---The error for text where numbers are needed.
---@param array sgbl.Array with text
---@return string
function levels.not_numbers(array)
  local name, list = levels.first_text(array)
  local example = check.describe(list and list[1] or "a")
  local way = array.cols == 1
      and labels.of(array).names
      and ("compare it, as in x:eq(%s)"):format(example)
    or "leave it out by X:columns{ ... }"
  local problem = "column %s holds text, not numbers: %s, or ask for its codes by codes()"
  return problem:format(check.describe(name), way)
end

---@param caller string
---@param value any
function levels.refuse_text(caller, value)
  if check.is_array(value) and levels.first_text(value) then
    check.fail(caller, "%s", levels.not_numbers(value))
  end
end

---A view without labels, in which text is its own codes.
---@param array sgbl.Array
---@return sgbl.Array
function levels.bare(array)
  return native.set_labels(array:slice(1), nil)
end

---Refuses a number that is neither missing nor a code.
---@param caller string
---@param name string
---@param codes sgbl.Array plain
---@param count integer of the levels
function levels.check_codes(caller, name, codes, count)
  local row = codes:ne(codes:round():clamp(1, math.max(count, 1))):find()[1]
  if row then
    local problem = "column %s holds text, and %s is the code of none of its %d levels"
    check.fail(caller, problem, check.describe(name), ("%g"):format(codes[row]), count)
  end
end

---The number that a reader would have made of a text, had its column held no other.
---@param text string
---@return number?
function levels.number_of(text)
  return tonumber(text) or TRUTHS[text:lower()]
end

---The code of the level that spells each number, as "007" does 7. False where several do.
---@param list string[]
---@return table<number, integer|false>
function levels.codes_by_number(list)
  local code_of = {}
  for code, text in ipairs(list) do
    local number = levels.number_of(text)
    if number then
      code_of[number] = code_of[number] == nil and code
    end
  end
  return code_of
end

---@param numbers sgbl.Array a plain vector
---@param code_of table<number, integer|false>
---@return sgbl.Array codes NaN for a number that has none
function levels.from_numbers(numbers, code_of)
  local codes = arrays.zeros(#numbers)
  for row, number in ipairs(numbers) do
    codes[row] = code_of[number] or NAN
  end
  return codes
end

---@param codes sgbl.Array a plain vector of codes of `list`, or NaN
---@param list string[]
---@param wanted? string[] other levels; without them, each text becomes the number that it spells
---@return sgbl.Array values NaN for a text that has none
function levels.from_texts(codes, list, wanted)
  local by_code = arrays.zeros(#list + 1):fill(NAN)
  for code, text in ipairs(list) do
    by_code[code] = wanted and levels.codes_in(wanted)[text]
      or not wanted and levels.number_of(text)
      or NAN
  end
  return by_code:take(arrays.where(codes:isnan(), #list + 1, codes))
end

---@param before sgbl.Array
---@param after sgbl.Array
---@return integer? row the first whose value has become missing
function levels.first_lost(before, after)
  return math.tointeger(after:isnan():gt(before:isnan()):find()[1] or NAN)
end

---The codes that a column's texts have in another list of levels. Missing values stay missing.
---@param caller string
---@param column sgbl.Array a vector of text
---@param wanted string[]
---@param lack? string how the error on another text goes on after "which"
---@return sgbl.Array codes plain, and maybe a view of the column
function levels.recode(caller, column, wanted, lack)
  local name, own = levels.first_text(column)
  ---@cast name -?
  ---@cast own -?
  local codes = levels.bare(column)
  if levels.same(own, wanted) then
    return codes
  end
  levels.check_codes(caller, name, codes, #own)
  local recoded = levels.from_texts(codes, own, wanted)
  local row = levels.first_lost(codes, recoded)
  if row then
    local text = own[codes[row]]
    check.fail(
      caller,
      "column %s has %s in row %d, which %s%s",
      check.describe(name),
      check.describe(text),
      row,
      lack or "the model was not fitted on",
      spelling.short_hint(text, levels.codes_in(wanted))
    )
  end
  return recoded
end

---The plain codes of an array, with some of its columns of text coded by other levels.
---@param caller string
---@param array sgbl.Array
---@param lists table<integer, string[]> by the position of a column
---@return sgbl.Array codes with the array's other labels, and maybe a view of it
function levels.recode_columns(caller, array, lists)
  local result = nil
  for position, list in pairs(lists) do
    local own = labels.levels_at(array, position)
    if own and not levels.same(own, list) then
      result = result or levels.bare(array):to(array.storage == "float" and "float" or "double")
      native.set_column(result, position, levels.recode(caller, array:column(position), list))
    end
  end
  result = native.set_labels(result or levels.bare(array), native.labels(array))
  return labels.change(result, "levels", nil)
end

return levels

---Takes the columns that a formula reads out of a user's table.
local axes = require("sgbl.array.axes")
local check = require("sgbl.check")
local codings = require("sgbl.coding.class")
local factors = require("sgbl.formula.factors")
local labels = require("sgbl.array.labels")
local levels = require("sgbl.array.levels")
local match = require("sgbl.coding.match")
local positions = require("sgbl.base.positions")
local sorted_keys = require("sgbl.base.sorted_keys")
local spelling = require("sgbl.base.spelling")
local syntax = require("sgbl.formula.syntax")
local text_index = require("sgbl.base.text_index")

local columns = {}

---@class (private) sgbl.FormulaTable
---@field names string[]
---@field rows integer
---@field reading? table
---@field get fun(name: string): sgbl.Variable? a column as it stands

local IS_TRUTH = { ["true"] = true, ["false"] = true, TRUE = true, FALSE = true }

---@param X sgbl.Array
---@param position integer
---@param is_from_lists boolean then its levels are in order of appearance, which means nothing
---@return sgbl.Variable
local function variable_at(X, position, is_from_lists)
  local list = labels.levels_at(X, position)
  local values = levels.bare(X.is_vector and X or X:column(position)):to("double") + 0
  if not list then
    return { values = values, is_logical = labels.is_mask_at(X, position) or nil }
  elseif is_from_lists and #list <= 2 and IS_TRUTH[list[1]] and IS_TRUTH[list[#list]] then
    return { values = levels.from_texts(values, list), is_logical = true }
  end
  local told = labels.of(X).reading and labels.of(X).reading.told or {}
  local is_chosen = (labels.of(X).ordered or told.levels or {})[labels.of(X).names[position]]
  local is_alphabetical = is_from_lists or not is_chosen and levels.is_sorted(list)
  return { values = values, levels = list, is_alphabetical = is_alphabetical }
end

---A gap in a list is a missing value, wherever Lua puts the list's length.
---@param column any
---@return integer
local function length_of(column)
  local last = check.is_array(column) and column.rows or 0
  for key in pairs(type(column) == "table" and column or {}) do
    last = math.max(last, math.type(key) == "integer" and key or 0)
  end
  return last
end

---@param caller string
---@param data table<string, any>
---@return sgbl.FormulaTable
local function of_columns(caller, data)
  local rows = 0
  for name, column in pairs(data) do
    check.argument(caller, "a column's name", name, check.string)
    rows = math.max(rows, length_of(column))
  end
  local names = sorted_keys(data)
  local index = text_index(names)
  local function get(name)
    local column = data[names[index[name]]]
    if column == nil then
      return nil
    elseif type(column) ~= "table" and not check.is_array(column) then
      local one = variable_at(match.to_array(caller, name, { [name] = { column } }), 1, true)
      one.values = axes.full({ math.max(rows, 1) }, one.values[1])
      return one
    elseif rows == 0 then
      check.fail(caller, "column %s has no values", check.describe(name))
    elseif length_of(column) ~= rows then
      local problem = "column %s has %d values, and another has %d"
      check.fail(caller, problem, check.describe(name), length_of(column), rows)
    elseif check.is_array(column) then
      if #column.shape > 2 or column.cols ~= 1 then
        check.fail(caller, "column %s is %s", check.describe(name), check.describe(column))
      end
      return variable_at(column, 1, false)
    end
    local cells = {}
    for row = 1, rows do
      cells[row] = column[row] == nil and 0 / 0 or column[row]
    end
    return variable_at(match.to_array(caller, "the data", { [name] = cells }), 1, true)
  end
  return { names = names, rows = math.max(rows, 1), get = get }
end

---@param caller string
---@param data any an array with names, a list of records, a table of columns, or one record
---@return sgbl.FormulaTable
function columns.table_of(caller, data)
  if type(data) == "table" and not getmetatable(data) and data[1] == nil and next(data) then
    return of_columns(caller, data)
  end
  local X = match.to_array(caller, "the data", data)
  X = X.is_vector
      and not X.names
      and X.row_names
      and labels.set(labels.row_as_table(X), {
        names = X.row_names,
        levels = labels.of(X).levels,
      })
    or X
  if not X.names or X.rows == 0 then
    check.fail(caller, "expected rows with named columns as the data, got %s", check.describe(X))
  end
  local names = X.names --[[@as string[] ]]
  local index, count = text_index(names), {}
  for _, name in ipairs(names) do
    count[name] = (count[name] or 0) + 1
  end
  local function get(name)
    if (count[name] or 0) > 1 then
      check.fail(caller, "two columns are named %s", check.describe(name))
    end
    return index[name] and variable_at(X, index[name], not check.is_array(data))
  end
  return { names = names, rows = X.rows, reading = X.reading, get = get }
end

---@param caller string
---@param source sgbl.FormulaTable
---@param name string
---@return sgbl.Variable
local function needed(caller, source, name)
  local column = source.get(name)
  if not column then
    local hint = spelling.short_hint(name, positions(source.names))
    check.fail(
      caller,
      "there is no column %s, which the formula needs%s",
      check.describe(name),
      hint
    )
  end
  return column --[[@as sgbl.Variable]]
end

---The columns of the fit. Text whose order nobody chose gets R's.
---@param caller string
---@param source sgbl.FormulaTable
---@param names string[]
---@return table<string, sgbl.Variable>
function columns.read(caller, source, names)
  local read = {}
  for _, name in ipairs(names) do
    local column = needed(caller, source, name)
    if column.levels then
      levels.check_codes(caller, name, column.values, #column.levels)
    end
    if column.is_alphabetical then
      column = factors.with_levels(column, factors.sorted(column.levels))
      column.is_alphabetical = true
    end
    read[name] = column
  end
  return read
end

---@param name string
---@param column sgbl.Variable
---@return sgbl.Array view with the name and the levels
function columns.labeled(name, column)
  return labels.set(
    column.values:slice(1),
    { names = { name }, levels = { [name] = column.levels } }
  )
end

---The fit's levels, and after them what only the new rows have.
---@param fitted string[]
---@param column sgbl.Variable
---@return string[]
local function with_unseen(fitted, column)
  local texts, code_of = column.levels or {}, levels.codes_by_number(fitted)
  for _, number in ipairs(column.levels and {} or column.values:unique()) do
    local is_unseen = number == number and code_of[number] == nil
    texts[#texts + 1] = is_unseen and syntax.number_text(number) or nil
  end
  return levels.extended(fitted, texts)
end

---New rows, brought to the codes of the fit. A text that the fit lacked gets a further code: only
---the term that reads it knows whether that will do.
---@param caller string
---@param source sgbl.FormulaTable
---@param fitted table<string, sgbl.Variable> the fit's columns
---@param names string[]
---@param may_be_text table<string, boolean> the columns that only name groups
---@return table<string, sgbl.Variable>
function columns.match(caller, source, fitted, names, may_be_text)
  local matched = {}
  for _, name in ipairs(names) do
    local column, like = needed(caller, source, name), fitted[name]
    local wanted = like.levels and with_unseen(like.levels, column)
      or may_be_text[name] and not like.is_logical and column.levels
      or nil
    local state = { cols = 1, names = { name }, levels = { [name] = wanted } }
    local coding = codings.from_state(caller, state)
    local values = levels.bare(match.rows(caller, coding, columns.labeled(name, column)))
    if like.is_logical and (values:ne(0) & values:ne(1)):any() then
      check.fail(caller, "column %s must be true or false, as in the fit", check.describe(name))
    end
    matched[name] = { values = values, levels = wanted, is_logical = like.is_logical }
  end
  return matched
end

return columns

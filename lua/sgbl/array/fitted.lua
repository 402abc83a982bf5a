---The levels that a model was fitted on. While its functions run, or a prediction from its draws,
---a column of text has the codes that the column of that name had in the fit.
local check = require("sgbl.check")
local labels = require("sgbl.array.labels")
local levels = require("sgbl.array.levels")

local fitted = {}

---What a model knew of its data, which its draws and posteriors keep. It is plain and storable, and
---each kind of model may add fields of its own.
---@class sgbl.FittedOn
---@field levels? table<string, string[]> of the columns of text that its functions use
---@field indexed? table<string, string> by parameter, the column whose levels its rows stand for
---@field reading? table how the file of its data was read
---@field numbered? table<string, boolean> the columns of numbers that its functions index by
---@field coding? table the state of a built-in model's coding
---@field formula? table all that the model of a formula was made from
---@field signature? string tells apart the coordinates of the models of formulas
---@field is_derived? boolean whether the model is another than `formula` gives
---@field inputs? table how a net scales its inputs

---@type { levels: table<string, string[]>, numbered: table<string, boolean>, learns: boolean? }?
local current

---Puts levels in force until the result, which must be held in a to-be-closed variable, is closed.
---@param known? sgbl.FittedOn
---@param learns? boolean whether to add to it each column that is used
---@return table
function fitted.use(known, learns)
  local outer = current
  current = known
    and known.levels
    and { levels = known.levels, numbered = known.numbered or {}, learns = learns }
  return setmetatable({}, {
    __close = function()
      current = outer
    end,
  })
end

---@return boolean
function fitted.is_in_force()
  return current ~= nil
end

---The levels by which a column of text is coded now.
---@param name string
---@param own string[]
---@return string[]
function fitted.levels(name, own)
  if current and current.learns then
    current.levels[name] = current.levels[name] or own
  end
  return current and current.levels[name] or own
end

---@param array sgbl.Array
---@return table<integer, string[]> lists by position, for the columns of text
function fitted.lists(array)
  local own, lists = labels.of(array), {}
  for position, name in ipairs(own.levels and own.names or {}) do
    lists[position] = own.levels[name] and fitted.levels(name, own.levels[name])
  end
  return lists
end

---@param caller string
---@param array sgbl.Array
---@return sgbl.Array codes with the array's other labels, and maybe a view of it
function fitted.codes(caller, array)
  if not labels.of(array).names then
    fitted.check_own_codes(array)
  end
  local codes = levels.recode_columns(caller, array, fitted.lists(array))
  local names = labels.of(array).levels and labels.copy_list(labels.of(array).names) --[[@as any]]
  if names then
    names.are_codes = true
    labels.change(codes, "names", names)
  end
  return codes
end

local WAS_TEXT = "column %s was text in the fit, and %s in row %d is not one level of it: give "
  .. "sgbl.load the option text = { %s }"

---A file in which all of a column's texts look like numbers, such as "10" of "09" and "10", is read
---as numbers. This gives such a column back the levels of the fit.
---@param caller string
---@param column sgbl.Array
---@param list? string[] the levels to go by (default those of the column's name)
---@return sgbl.Array column
function fitted.as_in_fit(caller, column, list)
  local own = labels.of(column)
  if not own.names or own.levels or not column.is_vector or labels.is_mask_at(column, 1) then
    return column
  end
  local name = own.names[1]
  if current and current.learns then
    current.numbered[name] = true
    return column
  end
  list = list or current and not current.numbered[name] and current.levels[name] or nil
  local code_of = list and not own.names.are_codes and levels.codes_by_number(list) or {}
  if not (list and next(code_of)) then
    return column
  end
  local numbers, quoted = levels.bare(column), check.describe(name)
  local codes = levels.from_numbers(numbers, code_of)
  local row = levels.first_lost(numbers, codes)
  if row then
    check.fail(caller, WAS_TEXT, quoted, ("%.15g"):format(numbers[row]), row, quoted)
  end
  return labels.set(codes, { names = { name }, levels = { [name] = list } })
end

local OTHER_CODES = "column %s has other codes than in the fit, so its numbers cannot be read one "
  .. "by one here: index by the whole column, as in p.a[x][i], or read those of x:codes()"

---A number that is read from a column has lost its text, and could not be matched later.
---@param array sgbl.Array
---@param position? number of the column, or of the element in a row of a table (default all)
function fitted.check_own_codes(array, position)
  if not current then
    return
  end
  local own = labels.of(array)
  local names = own.names or own.row_names or {}
  position = own.names and #names == 1 and 1 or position
  for _, name in ipairs(position and { names[position] } or names) do
    local list = own.levels[name]
    if list and not levels.same(list, fitted.levels(name, list)) then
      check.fail("array index", OTHER_CODES, check.describe(name))
    end
  end
end

---@param row_names string[]
---@param list string[]
---@return boolean
local function shares_a_text(row_names, list)
  local rows = levels.codes_in(row_names)
  for _, text in ipairs(list) do
    if rows[text] then
      return true
    end
  end
  return false
end

local UNKNOWN_COLUMN = "the model was fitted on no column of text named %s, so its texts cannot be "
  .. "matched: give it the name that it had in the fit, such as %s, or index by codes()"
local WAS_NUMBERS = "column %s holds text, but the model was fitted on numbers in it: index by "
  .. "those, or by codes() if they are the same"
local TOO_FEW_ROWS = "column %s had %d levels in the fit, but the array has %d rows: give the "
  .. "array row_names to match the texts by"

---Refuses to guess what the rows of an array without names stand for.
---@param caller string
---@param name string of the column that indexes it
---@param own string[] its levels
---@param rows integer
local function check_rows_are_known(caller, name, own, rows)
  local list = fitted.levels(name, own)
  if current and current.numbered[name] and not current.levels[name] then
    check.fail(caller, WAS_NUMBERS, check.describe(name))
  elseif rows < #list and not levels.same(own, list) then
    check.fail(caller, TOO_FEW_ROWS, check.describe(name), #list, rows)
  end
  for other, known in pairs(current and not current.levels[name] and current.levels or {}) do
    if rows == #known and not levels.same(own, known) then
      check.fail(caller, UNKNOWN_COLUMN, check.describe(name), check.describe(other))
    end
  end
end

---The rows that a vector of text selects: those named by its texts, or else those of its codes.
---Rows with other names go by the codes only if there is one for each level.
---@param caller string
---@param column sgbl.Array
---@param rows integer
---@param row_names? any
---@return sgbl.Array positions
function fitted.rows_for(caller, column, rows, row_names)
  local name, own = levels.first_text(column)
  ---@cast name -?
  ---@cast own -?
  local missing = levels.bare(column):isnan():find()[1]
  if missing then
    local problem = "column %s is missing (NaN) in row %d, so it selects nothing there: drop such "
      .. "rows, or give them a level, as in sgbl.where(x:isnan(), %s, x)"
    check.fail(caller, problem, check.describe(name), missing, check.describe(own[1] or "a"))
  elseif row_names and row_names.fitted then
    return levels.recode(caller, column, row_names.fitted)
  elseif row_names and (shares_a_text(row_names, own) or rows ~= #fitted.levels(name, own)) then
    return levels.recode(caller, column, row_names, "names no row (codes() goes by position)")
  end
  check_rows_are_known(caller, name, own, rows)
  return levels.recode(caller, column, fitted.levels(name, own))
end

---For a stored `fitted_on`.
fitted.rule = check.rule("a table of what the model was fitted on", function(value)
  if
    type(value) ~= "table"
    or type(value.levels or {}) ~= "table"
    or type(value.numbered or {}) ~= "table"
  then
    return false
  end
  for _, list in pairs(value.levels or {}) do
    if not check.strings.accepts(list) then
      return false
    end
  end
  return value.indexed == nil or type(value.indexed) == "table" and value.levels ~= nil
end)

return fitted

---What the functions of arrays do with columns of text. C sends every call that meets one here, and
---one without a rule is refused: the codes of texts are no quantities.
local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")
local fitted = require("sgbl.array.fitted")
local labels = require("sgbl.array.labels")
local levels = require("sgbl.array.levels")
local native = require("sgbl.native.array")
local spelling = require("sgbl.base.spelling")
local writes = require("sgbl.array.text_writes")

---`run` is the function itself, which takes codes for numbers.
---@alias sgbl.TextRule fun(caller: string, run: function, ...: any): any

---@type table<string, sgbl.TextRule>
local rules = {}

---@param value any
---@return boolean
local function has_text(value)
  return check.is_array(value) and levels.first_text(value) ~= nil
end

---@param value any
---@return boolean whether it is a row of a table, whose elements are of different kinds
local function is_text_row(value)
  return has_text(value) and not labels.of(value).names
end

---Runs the function unless one of its arguments, or of their entries, has text.
---@type sgbl.TextRule
local function only_numbers(caller, run, ...)
  for _, argument in pairs({ ... }) do
    for _, value in ipairs(type(argument) == "table" and argument or { argument }) do
      levels.refuse_text(caller, value)
    end
  end
  return run(...)
end

---These move values along with their labels, or look only at which are missing.
for name in ("slice copy to vector as_column isnan isfinite"):gmatch("%S+") do
  rules[name] = function(_, run, ...)
    return run(...)
  end
end

function rules.matrix(caller, run, rows, ...)
  if check.is_array(rows) then
    return run(rows, ...)
  elseif type(rows) ~= "table" or not is_text_row(rows[1]) then
    return only_numbers(caller, run, rows, ...)
  end
  local parts = table.move(rows, 2, #rows, 2, { labels.row_as_table(rows[1]) })
  return run(native.functions.concat(parts), ...)
end

---Rows come in the order of the levels.
function rules.sort(caller, run, array, options)
  if is_text_row(array) or type(options) == "table" and options.over == "columns" then
    return only_numbers(caller, run, array, options)
  end
  return run(array, options)
end

rules.argsort = rules.sort

---One column is still that column as a vector or as a matrix.
function rules.reshape(caller, run, array, ...)
  local result = run(array, ...)
  if has_text(array) and array.cols == 1 and result.cols == 1 then
    return native.set_labels(result, labels.of(array))
  end
  return only_numbers(caller, run, array, ...)
end

rules.flatten = rules.reshape

function rules.totable(_, run, array)
  fitted.check_own_codes(array)
  return run(array)
end

function rules.get(_, run, array, row, col)
  local code = run(array, row, col)
  fitted.check_own_codes(array, array.is_vector and row or col)
  return code
end

---@param caller string
---@param selector any
---@param rows integer
---@param row_names? any
---@return any selector without labels
local function as_positions(caller, selector, rows, row_names)
  if is_text_row(selector) or has_text(selector) and not selector.is_vector then
    check.fail(caller, "%s", levels.not_numbers(selector))
  end
  if not check.is_array(selector) then
    return selector
  end
  selector = fitted.as_in_fit(caller, selector, row_names and row_names.fitted)
  return has_text(selector) and fitted.rows_for(caller, selector, rows, row_names)
    or levels.bare(selector)
end

function rules.take(caller, run, array, selector)
  if not check.is_array(array) then
    return run(array, selector)
  elseif check.is_array(selector) and not selector.is_vector and has_text(array) then
    return only_numbers(caller, run, array, selector)
  end
  local row_names, fitted_on = labels.of(array).row_names, labels.of(array).fitted_on
  local _ <close> = fitted_on and fitted.use(fitted_on)
  local rows = as_positions(caller, selector, array.rows, row_names)
  -- The rows of a parameter are named after its levels, but those of the data are not.
  return run(row_names and row_names.fitted and levels.bare(array) or array, rows)
end

function rules.sparse(caller, run, rows, cols, i, j, values)
  i, j = as_positions(caller, i, math.maxinteger), as_positions(caller, j, math.maxinteger)
  return only_numbers(caller, run, rows, cols, i, j, values)
end

local MIXED = "column %s holds text, which cannot be set beside numbers: use its texts, as in %s, "
  .. "or ask for its codes by codes()"

---@param value any
---@return boolean
local function is_all_missing(value)
  return value ~= value or check.is_array(value) and value:isnan():all()
end

---The levels of one column across several operands, if any has text there.
---@param caller string
---@param operands any[] arrays of one width, strings and numbers
---@param position integer
---@return string[]?
local function common_levels(caller, operands, position)
  local all, name, plain = nil, nil, {}
  for _, operand in ipairs(operands) do
    local list = check.is_array(operand) and labels.levels_at(operand, position)
    if list then
      all, name = levels.merged(all or list, list), name or labels.of(operand).names[position]
    elseif type(operand) ~= "string" then
      plain[#plain + 1] = operand
    end
  end
  if not all then
    return nil
  end
  for _, operand in ipairs(plain) do
    if not is_all_missing(check.is_array(operand) and operand:column(position) or operand) then
      check.fail(caller, MIXED, check.describe(name), check.describe(all[1] or "a"))
    end
  end
  for _, operand in ipairs(operands) do
    all = type(operand) == "string" and levels.merged(all, { operand }) or all
  end
  return all
end

---Plain operands in which equal texts have equal codes.
---@param caller string
---@param given any[] some of which have text
---@return any[] operands
---@return table<integer, string[]> lists the levels of those codes, by column
---@return sgbl.Array first the first operand with text
local function aligned(caller, given)
  local operands, lists, first = {}, {}, nil
  for i, operand in ipairs(given) do
    operands[i] = check.array.accepts(operand) and coerce(operand) or operand
    first = first or has_text(operand) and operand
  end
  for _, operand in ipairs(operands) do
    local is_alike = not check.is_array(operand)
      or operand.cols == first.cols and operand.is_vector == first.is_vector
    if not is_alike or is_text_row(operand) then
      check.fail(caller, "%s", levels.not_numbers(has_text(operand) and operand or first))
    end
  end
  for position = 1, first.cols do
    lists[position] = common_levels(caller, operands, position)
  end
  for i, operand in ipairs(operands) do
    if type(operand) == "string" then
      local codes = {}
      for position = 1, first.cols do
        local problem = "only columns with levels can be compared with %s, and column %d has none"
        codes[position] = lists[position] and levels.codes_in(lists[position])[operand]
          or check.fail(caller, problem, check.describe(operand), position)
      end
      operands[i] = first.cols == 1 and codes[1] or codes
    elseif has_text(operand) then
      operands[i] = levels.recode_columns(caller, operand, lists)
    end
  end
  return operands, lists, first
end

---@param result sgbl.Array
---@param names string[]
---@param lists table<integer, string[]>
---@return sgbl.Array result
local function with_levels(result, names, lists)
  local by_name = {}
  for position, list in pairs(lists) do
    by_name[names[position]] = list
  end
  return labels.change(labels.change(result, "names", names), "levels", by_name)
end

---A text that no column has is a slip, and in a prediction one that the fit lacked is an error.
---@param caller string
---@param array sgbl.Array
---@param text string
local function check_known(caller, array, text)
  local all = {}
  for _, list in pairs(fitted.lists(array)) do
    if levels.codes_in(list)[text] then
      return
    end
    all = levels.extended(all, list)
  end
  local hint = spelling.short_hint(text, levels.codes_in(all))
  check.fail(caller, "no level is named %s%s", check.describe(text), hint)
end

function rules.eq(caller, run, a, b, options)
  if not (has_text(a) or has_text(b)) or b == nil or not check.is_array(a) then
    return run(a, b, options)
  end
  local operands = aligned(caller, { a, b })
  if type(b) == "string" then
    fitted.codes(caller, a)
    check_known(caller, a, b)
  end
  return run(operands[1], operands[2], options)
end

rules.ne = rules.eq

function rules.where(caller, run, condition, a, b, options)
  if has_text(condition) or options or a == nil or b == nil or not (has_text(a) or has_text(b)) then
    return only_numbers(caller, run, condition, a, b, options)
  end
  local operands, lists, first = aligned(caller, { a, b })
  local result = run(condition, operands[1], operands[2])
  if result.cols ~= first.cols then
    check.fail(caller, "%s", levels.not_numbers(first))
  end
  return with_levels(result, labels.of(first).names, lists)
end

function rules.concat(caller, run, list, options)
  local is_side_by_side = type(options) == "table" and options.over == "columns"
  local parts, any_matrix, any_text = {}, false, false
  for i, part in ipairs(type(list) == "table" and list or {}) do
    parts[i] = check.array.accepts(part) and coerce(part) or part
    if is_text_row(part) and is_side_by_side then
      check.fail(caller, "%s", levels.not_numbers(part))
    end
    any_matrix = any_matrix or is_text_row(part) or check.is_array(part) and not part.is_vector
    any_text = any_text or has_text(part)
  end
  -- The function itself finds the faults in its arguments, and joins columns with their labels.
  local joined = run(list, options)
  if is_side_by_side or not any_text then
    return joined
  end

  for i, part in ipairs(any_matrix and parts or {}) do
    local is_row = check.is_array(part) and part.is_vector
    if is_row and has_text(part) and (joined.is_vector or not is_text_row(part)) then
      check.fail(caller, "%s", levels.not_numbers(part))
    end
    parts[i] = is_row and labels.row_as_table(part) or part
  end
  local operands, lists, first = aligned(caller, parts)
  return with_levels(run(operands, options), labels.of(first).names, lists)
end

function rules.assign(caller, run, target, value)
  if is_text_row(target) and not has_text(value) or not check.is_array(target) then
    return run(target, value)
  elseif is_text_row(target) then
    local row = is_text_row(value) and labels.row_as_table(value) or value
    return run(target, writes.translated(caller, labels.row_as_table(target), row)[1])
  end
  if type(value) ~= "string" then
    run(target:copy(), value) -- so that a write that fails changes no label
  end
  local is_alike = check.is_array(value) and value.is_vector == target.is_vector
  for position = 1, value == value and target.cols or 0 do
    if is_alike or not has_text(value) then
      writes.adopt(target, position, value, is_alike and math.min(position, value.cols) or 1)
    end
  end
  return run(target, writes.translated(caller, target, value))
end

rules.fill = rules.assign

function rules.set(caller, run, target, row, col, value)
  if check.is_array(target) and type(col) == "number" and labels.levels_at(target, col) then
    value = writes.codes_for(caller, target, col, value)
  end
  return run(target, row, col, value)
end

---`target[key] = value`.
function rules.newindex(caller, run, target, key, value)
  if check.is_array(key) and not key.is_vector or type(key) == "string" then
    return only_numbers(caller, run, target, key, value)
  elseif is_text_row(target) and type(key) == "number" then
    value = writes.codes_for(caller, labels.row_as_table(target), key, value)
  elseif is_text_row(target) then
    return only_numbers(caller, run, target, key, value)
  elseif has_text(target) or has_text(value) then
    value = writes.translated(caller, target, value)
  end
  return run(target, as_positions(caller, key, target.rows, labels.of(target).row_names), value)
end

return {
  ---@param name string of the function
  ---@param caller string
  ---@param run function
  ---@param ... any
  ---@return any ...
  apply = function(name, caller, run, ...)
    return (rules[name] or only_numbers)(caller, run, ...)
  end,
}

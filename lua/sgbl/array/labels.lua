---Names of columns and rows, and the levels of categories. An array's table of labels is shared
---with the arrays made from it, so it is never changed and never handed to the user.
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local native = require("sgbl.native.array")
local positions = require("sgbl.base.positions")
local spelling = require("sgbl.base.spelling")
local text_index = require("sgbl.base.text_index")

local labels = {}

local COLUMNS = check.rule("a list of names or positions, or a mask", check.array.accepts)

---What is said of a list of names is a field of that list, so that it goes wherever the list does:
---`are_codes` after `codes()`, and `fitted`, the levels that the rows of a parameter stand for.
---@class sgbl.OwnLabels: sgbl.Labels
---@field names? any
---@field row_names? any
---@field reading? table how the file was read, which only the readers understand
---@field ordered? table<string, any> the columns whose order of levels a host's table declared
---@field fitted_on? sgbl.FittedOn of the parameters of a model, as flat vectors

---@param array sgbl.Array
---@return sgbl.OwnLabels
function labels.of(array)
  return native.labels(array) or {}
end

---Gives the array that very table. A vector that it calls a mask then selects rows.
---@param array sgbl.Array
---@param own sgbl.OwnLabels
---@return sgbl.Array array
function labels.set(array, own)
  own.levels = own.levels and next(own.levels) and own.levels or nil
  own.masks = own.masks and next(own.masks) and own.masks or nil
  if own.masks and array.is_vector then
    native.set_mask(array, true)
    own.masks = nil
  end
  return native.set_labels(array, next(own) and own or nil)
end

---Replaces one of the labels.
---@param array sgbl.Array
---@param key string
---@param value? table
---@return sgbl.Array array
function labels.change(array, key, value)
  local own = {}
  for other, label in pairs(labels.of(array)) do
    own[other] = label
  end
  own[key] = value
  return labels.set(array, own)
end

---@param list? string[]
---@return string[]?
function labels.copy_list(list)
  return list and table.move(list, 1, #list, 1, {})
end

---@param given sgbl.Labels
---@return sgbl.Labels
function labels.copy(given)
  local copy = {
    names = labels.copy_list(given.names),
    masks = deep_copy(given.masks),
    row_names = labels.copy_list(given.row_names),
  }
  if given.levels and next(given.levels) then
    copy.levels = {}
    for name, levels in pairs(given.levels) do
      copy.levels[name] = labels.copy_list(levels)
    end
  end
  return copy
end

---`X.names`, `X.row_names` and `X.reading`.
---@param array sgbl.Array
---@param key string
---@return table?
function labels.field(array, key)
  local label = labels.of(array)[key]
  return key == "reading" and deep_copy(label) or labels.copy_list(label)
end

---The levels of these columns, if all have the same and each is one letter.
---@param names? string[]
---@param levels? table<string, string[]>
---@return string[]?
function labels.shared_letters(names, levels)
  if not (names and levels) then
    return nil
  end
  local first = levels[names[1]] or {}
  local alphabet = table.concat(first)
  for _, name in ipairs(names) do
    if levels[name] ~= first and table.concat(levels[name] or {}) ~= alphabet then
      return nil
    end
  end
  return #alphabet == #first and #first > 0 and first or nil
end

---@param caller string
---@param key string
---@param list any
---@param length? integer
local function check_words(caller, key, list, length)
  check.argument(caller, key, list, check.table)
  if length and #list ~= length then
    check.fail(caller, "expected %d %s, got %d", length, key, #list)
  end
  for position = 1, #list do
    if type(list[position]) ~= "string" then
      check.argument(caller, ("entry %d of %s"):format(position, key), list[position], check.string)
    end
  end
end

local LABEL_RULES = {
  names = { check.table },
  levels = { check.table },
  masks = { check.table },
  row_names = { check.table },
}

---A checked copy of a user's labels.
---@param caller string
---@param array sgbl.Array
---@param given any
---@return sgbl.OwnLabels
function labels.checked(caller, array, given)
  given = check.options(caller, given, LABEL_RULES)
  if given.names then
    check_words(caller, "names", given.names, array.cols)
  end
  if given.row_names then
    check_words(caller, "row_names", given.row_names, array.rows)
  end
  local columns = positions(given.names)
  for _, key in ipairs({ "levels", "masks" }) do
    for name in pairs(given[key] or {}) do
      if not columns[name] then
        local problem = "%s are given for %s, which is no column%s"
        check.fail(caller, problem, key, check.describe(name), spelling.short_hint(name, columns))
      end
    end
  end
  for name, levels in pairs(given.levels or {}) do
    check_words(caller, ('levels of "%s"'):format(name), levels)
  end
  local copy =
    labels.copy({ names = given.names, levels = given.levels, row_names = given.row_names })
  copy.masks = given.masks and {}
  for name, is_mask in pairs(given.masks or {}) do
    check.argument(caller, ('the entry "%s" of masks'):format(name), is_mask, check.boolean)
    copy.masks[name] = is_mask or nil
  end
  return copy --[[@as sgbl.OwnLabels]]
end

---@param array sgbl.Array
---@param name string
---@return integer? position
---@return string? hint to follow a message, if there is none
function labels.find(array, name)
  local names = labels.of(array).names
  for position, own in ipairs(names or {}) do
    if own == name then
      return position
    end
  end
  local index = text_index(names or {})
  if index[name] then
    return index[name]
  end
  return nil, names and spelling.short_hint(name, index) or "; the columns have no names"
end

---The position of a column that is given by name or position.
---@param caller string
---@param array sgbl.Array
---@param column any
---@return integer
function labels.position(caller, array, column)
  if type(column) ~= "string" then
    return check.argument(caller, "the column", column, check.integer_from(1, array.cols))
  end
  local position, hint = labels.find(array, column)
  if not position then
    check.fail(caller, "no column is named %s%s", check.describe(column), hint)
  end
  return position --[[@as integer]]
end

---The positions of columns that are given by names, positions or a mask.
---@param caller string
---@param array sgbl.Array
---@param columns any
---@return integer[]
function labels.positions(caller, array, columns)
  check.argument(caller, "the columns", columns, COLUMNS)
  if check.is_array(columns) or type(columns[1]) == "boolean" then
    local all = native.functions.range(array.cols)
    columns = labels.set(all, { row_names = labels.of(array).names }):take(columns)
  end
  local chosen, cols = {}, array.cols
  for i = 1, #columns do
    -- The full check takes most of the time on a wide table.
    local position = type(columns[i]) == "number" and math.tointeger(columns[i]) or 0
    local is_plain = position >= 1 and position <= cols
    chosen[i] = is_plain and position or labels.position(caller, array, columns[i])
  end
  return chosen
end

---@param array sgbl.Array
---@param position integer
---@return string[]?
function labels.levels_at(array, position)
  local own = labels.of(array)
  return own.names and own.levels and own.levels[own.names[position]]
end

---@param array sgbl.Array
---@param position integer
---@return boolean
function labels.is_mask_at(array, position)
  local own = labels.of(array)
  return native.is_mask(array) or (own.masks and own.masks[own.names[position]]) or false
end

---A vector as a matrix of one row. A row of a table gets back the table's names and levels.
---@param row sgbl.Array
---@return sgbl.Array
function labels.row_as_table(row)
  local own = labels.of(row)
  local matrix = native.set_labels(row:slice(1), nil):reshape(1, #row)
  local is_of_table = own.levels and not own.names
  return is_of_table and labels.set(matrix, { names = own.row_names, levels = own.levels })
    or matrix
end

---Gives `result` the labels of those columns of `source`.
---@param result sgbl.Array
---@param source sgbl.Array
---@param columns integer[]
---@return sgbl.Array result
function labels.of_columns(result, source, columns)
  local own = native.labels(source)
  if not own then
    return result
  end
  local kept = { row_names = own.row_names, reading = own.reading, names = own.names and {} }
  kept.levels, kept.masks = {}, {}
  for i, position in ipairs(own.names and columns or {}) do
    kept.names.are_codes = own.names.are_codes
    kept.names[i] = own.names[position]
    kept.levels[kept.names[i]] = labels.levels_at(source, position)
    kept.masks[kept.names[i]] = own.masks and own.masks[kept.names[i]]
  end
  return labels.set(result, kept)
end

---@param a? string[]
---@param b? string[]
---@return boolean
local function same_words(a, b)
  return a == b
    or (a and b and #a == #b and table.concat(a, "\0") == table.concat(b, "\0"))
    or false
end

---Columns without names are named by their position, as in a loaded file.
---@param parts sgbl.Array[]
---@return sgbl.OwnLabels
local function side_by_side(parts)
  local names, levels, any_names, row_names = {}, {}, false, nil
  local seen, masks = {}, {}
  for _, part in ipairs(parts) do
    local own = labels.of(part)
    any_names = any_names or own.names ~= nil
    row_names = row_names or own.row_names
    for position = 1, part.cols do
      local name = own.names and own.names[position] or "column" .. #names + 1
      while seen[name] do
        name = name .. "_" .. #names + 1
      end
      seen[name] = true
      names[#names + 1] = name
      levels[name] = labels.levels_at(part, position)
      masks[name] = labels.is_mask_at(part, position) or nil
    end
  end
  if not any_names then
    return { row_names = row_names }
  end
  return { names = names, levels = levels, masks = masks, row_names = row_names }
end

---Stacking columns that mean different things would give plausible nonsense, so it is refused.
---@param first sgbl.Array
---@param part sgbl.Array
local function check_same_columns(first, part)
  local names = labels.of(first).names or {}
  if not first.is_vector and not same_words(names, labels.of(part).names) then
    check.fail("sgbl.concat", "the parts have different column names; set_labels{} drops them")
  end
end

---@param whole sgbl.Array
---@param parts sgbl.Array[]
---@return sgbl.OwnLabels
local function stacked(whole, parts)
  local first, row_names = nil, {}
  for _, part in ipairs(parts) do
    local own = labels.of(part)
    if part.is_vector == whole.is_vector then
      if own.names then
        first = first or part
        check_same_columns(first, part)
      end
      table.move(own.row_names or {}, 1, #(own.row_names or {}), #row_names + 1, row_names)
    end
  end
  local shared = first and labels.of(first) or {}
  return {
    names = shared.names,
    masks = shared.masks,
    row_names = #row_names == whole.rows and row_names or nil,
  }
end

---Gives the result of `sgbl.concat` the labels of its parts.
---@param whole sgbl.Array
---@param parts sgbl.Array[]
---@param is_side_by_side boolean
---@return sgbl.Array whole
function labels.joined(whole, parts, is_side_by_side)
  local own = is_side_by_side and side_by_side(parts) or stacked(whole, parts)
  for _, part in ipairs(parts) do
    own.reading = own.reading or labels.of(part).reading
  end
  return labels.set(whole, own)
end

return labels

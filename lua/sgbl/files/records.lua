---Turns plain Lua tables, with text in them, into labeled arrays.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local labels = require("sgbl.array.labels")
local texts = require("sgbl.array.levels")

local records = {}

local TABLE = check.rule("an array, a list of rows or a table of columns", function(value)
  return type(value) == "table" and not (getmetatable(value) or {}).__name
end)

local DRAWS_ARE_NO_TABLE = "draws are not one table: save draws:matrix() or draws:summary(), or "
  .. "end the name in .npz or .stan.csv"

---@param value any
---@return boolean
local function is_list(value)
  return check.is_array(value) or type(value) == "table" and value[1] ~= nil
end

---@param tables table[]
---@return string[]
local function sorted_keys(tables)
  local seen, names = {}, {}
  for _, fields in ipairs(tables) do
    for name in pairs(fields) do
      check.argument("sgbl.save", "a column's name", name, check.string)
      names[#names + 1] = not seen[name] and name or nil
      seen[name] = true
    end
  end
  table.sort(names)
  return names
end

---An entry of a list, of a column or of a row of a table. Text is given as text.
---@param list table|sgbl.Array
---@param index any
---@return any
local function entry_of(list, index)
  local own = check.is_array(list) and labels.of(list) or {}
  local name = own.levels and (own.names and own.names[1] or own.row_names[index])
  return name and (own.levels[name] or {})[list[index]] or list[index]
end

---@class sgbl.Cells
---@field rows integer
---@field cols integer
---@field names? string[]
---@field get fun(row: integer, col: integer): any

---@param columns table<string, table|sgbl.Array>
---@param names? string[]
---@return sgbl.Cells
local function cells_of_columns(columns, names)
  names = names or sorted_keys({ columns })
  local rows
  for _, name in ipairs(names) do
    local column =
      check.argument("sgbl.save", ('column "%s"'):format(name), columns[name], check.array)
    if check.is_array(column) and not column.is_vector then
      local text = 'column "%s" is a matrix: give each of its columns a name, as `:column(1)`'
      check.fail("sgbl.save", text, name)
    end
    rows = rows or #column
    if #column ~= rows then
      check.fail(
        "sgbl.save",
        'column "%s" has %d values, but "%s" has %d',
        name,
        #column,
        names[1],
        rows
      )
    end
  end
  local function get(row, col)
    return entry_of(columns[names[col]], row)
  end
  return { rows = rows or 0, cols = #names, names = names, get = get }
end

---@param rows (table|sgbl.Array)[] records, or lists in the order of the columns
---@param names? string[]
---@return sgbl.Cells
local function cells_of_rows(rows, names)
  local are_lists = is_list(rows[1])
  if check.is_array(rows[1]) and texts.first_text(rows[1]) and not rows[1].names then
    names = names or rows[1].row_names
  end
  local cols = names and #names or are_lists and #rows[1]
  for index = 1, #rows do
    local row = rows[index]
    if type(row) ~= "table" and not check.is_array(row) or is_list(row) ~= are_lists then
      check.fail(
        "sgbl.save",
        "expected row %d to be like row 1, got %s",
        index,
        check.describe(row)
      )
    elseif are_lists and #row ~= cols then
      check.fail("sgbl.save", "expected %d values in row %d, got %d", cols, index, #row)
    end
  end
  if not are_lists then
    names = names or sorted_keys(rows)
  end
  local function get(row, col)
    return entry_of(rows[row], are_lists and col or (names or {})[col])
  end
  return { rows = #rows, cols = cols or #(names or {}), names = names, get = get }
end

---An integer that no double equals, such as a seed, keeps its digits as text.
---@param cells sgbl.Cells
---@param col integer
---@return boolean
local function holds_text(cells, col)
  local found = false
  for row = 1, cells.rows do
    local cell = cells.get(row, col)
    if type(cell) == "number" then
      found = found or math.type(cell) == "integer" and cell + 0.0 ~= cell
    elseif type(cell) == "string" or type(cell) == "boolean" then
      found = true
    elseif cell ~= nil then
      check.fail("sgbl.save", "row %d, column %d holds %s", row, col, check.describe(cell))
    end
  end
  return found
end

---@param cell number|string|boolean
---@return string
function records.text_of(cell)
  local text = tostring(cell)
  if math.type(cell) == "float" then
    text = tonumber(text) == cell and text or ("%.17g"):format(cell)
    return (text:gsub(",", "."):gsub("%.0$", ""))
  end
  return text
end

---@param matrix sgbl.Array
---@param cells sgbl.Cells
---@param col integer
---@return string[]? levels
local function fill_column(matrix, cells, col)
  local levels, codes = holds_text(cells, col) and {} or nil, {}
  for row = 1, cells.rows do
    local cell = cells.get(row, col)
    if cell == nil then
      cell = 0 / 0
    elseif levels and cell == cell then
      local text = records.text_of(cell)
      if not codes[text] then
        levels[#levels + 1] = text
        codes[text] = #levels
      end
      cell = codes[text]
    end
    matrix[row][col] = cell
  end
  return levels
end

---@param value any a list of values, of lists or of records, or a table of named columns
---@param names? string[] the columns to take, in order
---@return sgbl.Array
function records.to_array(value, names)
  if type(value) == "table" and (getmetatable(value) or {}).__name == "sgbl.Draws" then
    check.fail("sgbl.save", DRAWS_ARE_NO_TABLE)
  end
  check.argument("sgbl.save", "value", value, TABLE)
  local cells
  if value[1] == nil and next(value) ~= nil then
    cells = cells_of_columns(value, names)
  elseif value[1] == nil or type(value[1]) == "table" or check.is_array(value[1]) then
    cells = cells_of_rows(value, names)
  else
    cells = cells_of_columns({ column1 = value })
    cells.names = nil
  end

  local matrix = arrays.zeros(cells.rows, cells.cols)
  local found = { names = {}, levels = {} }
  for col = 1, cells.cols do
    found.names[col] = cells.names and cells.names[col] or "column" .. col
    found.levels[found.names[col]] = fill_column(matrix, cells, col)
  end
  if cells.names or next(found.levels) then
    matrix:set_labels(found)
  end
  return matrix
end

---An array with text as plain Lua: a column as a list, a row as a record, and a table as a list of
---records.
---@param array sgbl.Array
---@return table
function records.from_array(array)
  local plain, names = {}, array.is_vector and not array.names and array.row_names
  for index = 1, array.rows do
    local key = names and names[index] or index
    plain[key] = array.is_vector and entry_of(array, index) or records.from_array(array[index])
  end
  return plain
end

local HOLDS_NO_TEXT = "column %s holds text, which %s cannot: save it as CSV, JSON or NPZ, or save "
  .. "its codes()"

---@param format string such as "NPY", which holds only numbers
---@param value any an array, or a list of rows
---@return any value
function records.without_text(format, value)
  for _, part in ipairs(type(value) == "table" and value or { value }) do
    local name = check.is_array(part) and texts.first_text(part)
    if name then
      check.fail("sgbl.save", HOLDS_NO_TEXT, check.describe(name), format)
    end
  end
  return value
end

return records

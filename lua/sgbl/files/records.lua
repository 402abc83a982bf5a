---Turns plain Lua tables, with text in them, into labeled arrays.
local arrays = require("sgbl.array")
local check = require("sgbl.check")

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
  local rows, levels = nil, {}
  for col, name in ipairs(names) do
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
    levels[col] = check.is_array(column) and select(2, next(column:labels().levels or {}))
  end
  local function get(row, col)
    local cell = columns[names[col]][row]
    return levels[col] and levels[col][cell] or cell
  end
  return { rows = rows or 0, cols = #names, names = names, get = get }
end

---@param rows (table|sgbl.Array)[] records, or lists in the order of the columns
---@param names? string[]
---@return sgbl.Cells
local function cells_of_rows(rows, names)
  local are_lists = is_list(rows[1])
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
    return rows[row][are_lists and col or (names or {})[col]]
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
  local labels = { names = {}, levels = {} }
  for col = 1, cells.cols do
    labels.names[col] = cells.names and cells.names[col] or "column" .. col
    labels.levels[labels.names[col]] = fill_column(matrix, cells, col)
  end
  if cells.names or next(labels.levels) then
    matrix:set_labels(labels)
  end
  return matrix
end

return records

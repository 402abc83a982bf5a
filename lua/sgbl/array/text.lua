---Arrays as text: the shape, then the corners of the values under their labels.
local bare = require("sgbl.array.levels").bare
local check = require("sgbl.check")
local holds_symbol = require("sgbl.native.graph").holds_symbol
local labels = require("sgbl.array.labels")
local runtime = require("sgbl.native.runtime")

local text = {}

local LINE_WIDTH, WIDEST_WORD, MOST_ROWS, EDGE_ROWS, MOST_LEGENDS = 100, 20, 20, 5, 6
local MOST_DECIMALS, MOST_MATRICES, GAP = 7, 6, "..."

---@param word string
---@return integer
local function width_of(word)
  return utf8.len(word) or #word
end

---A label that is short and cannot steer the terminal.
---@param word any
---@return string
local function shown(word)
  word = runtime.printable(tostring(word))
  if width_of(word) > WIDEST_WORD then
    return word:sub(1, utf8.offset(word, WIDEST_WORD - #GAP + 1) - 1) .. GAP
  end
  return word
end

---The fewest decimals that show about five digits of a column, or nil if it needs exponents.
---@param values number[]
---@return integer?
local function decimals_for(values)
  local largest, smallest, whole = 0, math.huge, true
  for _, value in ipairs(values) do
    local size = math.abs(value)
    if size > 0 and size < math.huge then
      largest, smallest = math.max(largest, size), math.min(smallest, size)
      whole = whole and size % 1 == 0
    end
  end
  if whole then
    return largest < 1e15 and 0 or nil
  end
  local magnitude = math.floor(math.log(largest, 10))
  local most = math.max(1, (largest < 1 and 3 or 4) - magnitude)
  if largest >= 1e9 or most > MOST_DECIMALS or smallest < 10 ^ -most then
    return nil
  end
  local needed = 1
  for _, value in ipairs(values) do
    local digits = ("%." .. most .. "f"):format(value):match("%.(%d-)0*$")
    needed = math.max(needed, digits and #digits or 0)
  end
  return needed
end

---@param value number
---@param decimals? integer
---@return string
local function number_text(value, decimals)
  if value ~= value then
    return "nan"
  end
  return (decimals and "%." .. decimals .. "f" or "%.5g"):format(value + 0.0)
end

---The rows to show; 0 marks the gap.
---@param count integer
---@return integer[]
local function shown_rows(count)
  local rows = {}
  for i = 1, count <= MOST_ROWS and count or EDGE_ROWS do
    rows[i] = i
  end
  if count > MOST_ROWS then
    rows[#rows + 1] = 0
    for i = count - EDGE_ROWS + 1, count do
      rows[#rows + 1] = i
    end
  end
  return rows
end

---Pads the cells of a column to one width.
---@param cells string[]
---@param to_the_left? boolean
---@return string[]
local function aligned(cells, to_the_left)
  local width = 0
  for _, cell in ipairs(cells) do
    width = math.max(width, width_of(cell))
  end
  for i, cell in ipairs(cells) do
    local padding = (" "):rep(width - width_of(cell))
    cells[i] = to_the_left and cell .. padding or padding .. cell
  end
  return cells
end

---@param array sgbl.Array
---@param rows integer[]
---@param col integer
---@return string[]
local function column_cells(array, rows, col)
  local names, levels = labels.of(array).names, labels.levels_at(array, col)
  local codes, values = bare(array), {}
  for i, row in ipairs(rows) do
    values[i] = row > 0 and codes:get(row, col) or 0
  end
  local decimals = decimals_for(values)
  local cells = { names and shown(names[col]) }
  for i, row in ipairs(rows) do
    local level = levels and levels[values[i]]
    cells[#cells + 1] = row == 0 and ":"
      or level and shown(level)
      or number_text(values[i], decimals)
  end
  return aligned(cells)
end

---@param array sgbl.Array
---@param rows integer[]
---@return string[]?
local function row_name_cells(array, rows)
  local own = labels.of(array)
  if not own.row_names then
    return nil
  end
  local cells = { own.names and "" }
  for _, row in ipairs(rows) do
    cells[#cells + 1] = row == 0 and ":" or shown(own.row_names[row])
  end
  return aligned(cells, true)
end

---Takes columns from both ends in turn until the line is full.
---@param array sgbl.Array
---@param rows integer[]
---@return string[][]
local function fitting_columns(array, rows)
  local left, right = { row_name_cells(array, rows) }, {}
  local room = LINE_WIDTH - #GAP - 2 - (left[1] and width_of(left[1][1]) + 2 or 0)
  for taken = 0, array.cols - 1 do
    local from_left = taken % 2 == 0
    local cells = column_cells(array, rows, from_left and taken // 2 + 1 or array.cols - taken // 2)
    room = room - width_of(cells[1]) - 2
    if room < 0 then
      local gap = {}
      for i = 1, #cells do
        gap[i] = GAP
      end
      left[#left + 1] = gap
      break
    end
    table.insert(from_left and left or right, from_left and #left + 1 or 1, cells)
  end
  return table.move(right, 1, #right, #left + 1, left)
end

---@param array sgbl.Array
---@return string
local function heading(array)
  local shape = check.describe(array):sub(#"a " + 1)
  if array.storage == "sparse" then
    return ("%s (sparse, %d nonzero)"):format(shape, bare(array):count_nonzero())
  end
  return array.storage == "double" and shape or ("%s (%s)"):format(shape, array.storage)
end

---@param name string
---@param levels string[]
---@return string
local function levels_line(name, levels)
  local line, ending = shown(name) .. ":", (", ... (%d levels)"):format(#levels)
  for code, level in ipairs(levels) do
    local longer = ("%s%s %d %s"):format(line, code > 1 and "," or "", code, shown(level))
    if width_of(longer) + (code < #levels and #ending or 0) > LINE_WIDTH then
      return line .. ending
    end
    line = longer
  end
  return line
end

---@param array sgbl.Array
---@param lines string[]
local function add_levels(array, lines)
  local listed = 0
  for col, name in ipairs(labels.of(array).names or {}) do
    local levels = labels.levels_at(array, col)
    listed = listed + (levels and 1 or 0)
    if listed > MOST_LEGENDS then
      lines[#lines + 1] = GAP
      return
    elseif levels then
      lines[#lines + 1] = levels_line(name, levels)
    end
  end
end

---@param array sgbl.Array
---@param lines string[]
local function add_values(array, lines)
  if array.cols == 0 or array.rows == 0 and not labels.of(array).names then
    return
  end
  local columns = fitting_columns(array, shown_rows(array.rows))
  for i = 1, #columns[1] do
    local cells = {}
    for j, column in ipairs(columns) do
      cells[j] = column[i]
    end
    lines[#lines + 1] = "  " .. table.concat(cells, "  ")
  end
end

---The matrices of the last two axes, each under its indices; of many, the first and the last few.
---@param array sgbl.Array
---@param lines string[]
local function add_matrices(array, lines)
  local shape, count = array.shape, 1
  for axis = 1, #shape - 2 do
    count = count * shape[axis]
  end
  for shown_before = 0, math.min(count, MOST_MATRICES) - 1 do
    local is_late = count > MOST_MATRICES and shown_before >= MOST_MATRICES // 2
    if is_late and shown_before == MOST_MATRICES // 2 then
      lines[#lines + 1] = GAP
    end
    local before = is_late and count - MOST_MATRICES + shown_before or shown_before
    local matrix, title, step = array, "", count
    for axis = 1, #shape - 2 do
      step = step // shape[axis]
      local index = before // step % shape[axis] + 1
      matrix, title = matrix[index], ("%s[%d]"):format(title, index)
    end
    lines[#lines + 1] = title
    add_values(matrix, lines)
  end
end

---@param codes sgbl.Array of one sequence
---@param letters string[]
---@param room integer
---@return string word with a gap in its middle, if it is too long
local function spell(codes, letters, room)
  local function stretch(first, last)
    local word = {}
    for site = first, last do
      word[#word + 1] = shown(letters[codes[site]] or "?")
    end
    return table.concat(word)
  end
  if #codes <= room then
    return stretch(1, #codes)
  end
  local kept = (room - #GAP) // 2
  return stretch(1, kept) .. GAP .. stretch(#codes - kept + 1, #codes)
end

---@param array sgbl.Array a matrix, or one of its rows
---@param letters string[]
---@param lines string[]
local function add_sequences(array, letters, lines)
  local codes = array.is_vector and labels.row_as_table(bare(array)) or bare(array)
  local rows = shown_rows(codes.rows)
  local names = not array.is_vector and row_name_cells(array, rows)
  for i, row in ipairs(rows) do
    local start = names and ("  %s  "):format(names[i + 1]) or "  "
    local word = row == 0 and ":" or spell(codes[row], letters, LINE_WIDTH - width_of(start))
    lines[#lines + 1] = start .. word
  end
end

---The letters of an alignment, or of one of its rows: the levels that its numbered sites share.
---@param array sgbl.Array
---@return string[]?
local function letters_of(array)
  local own = labels.of(array)
  local sites = array.is_vector and own.row_names or not array.is_vector and own.names or {}
  return (sites[1] or ""):find("^site%d+$") and labels.shared_letters(sites, own.levels) or nil
end

---@param array sgbl.Array
---@return string
function text.of(array)
  local lines, letters = { heading(array) }, letters_of(array)
  if holds_symbol(array) then
    return lines[1] .. " (symbolic)"
  elseif letters then
    lines[1] = ("%s, coding %s"):format(lines[1], runtime.printable(table.concat(letters)))
    add_sequences(array, letters, lines)
  elseif #array.shape > 2 then
    add_matrices(array, lines)
  else
    add_values(array, lines)
    add_levels(array, lines)
  end
  return table.concat(lines, "\n")
end

---@param array sgbl.Array
---@return sgbl.PrintedCells? cells nil unless it prints as a table
function text.cells(array)
  if holds_symbol(array) or array.rank > 2 or array.rows * array.cols == 0 or letters_of(array) then
    return nil
  end
  local own, rows = labels.of(array), {}
  for position, column in ipairs(fitting_columns(array, shown_rows(array.rows))) do
    for row, cell in ipairs(column) do
      rows[row] = rows[row] or {}
      rows[row][position] = cell
    end
  end
  return {
    rows = rows,
    has_header = own.names ~= nil,
    has_row_names = own.row_names ~= nil,
    notes = { heading(array) },
  }
end

return text

---Indexing, slicing and reshaping symbols, as arrays do.
local arrays = require("sgbl.array")
local building = require("sgbl.trace.building")
local check = require("sgbl.check")
local levels = require("sgbl.array.levels")
local tape = require("sgbl.trace.tape")

local indexing = {}

---@param value any
---@param what string what would be done to the rows
---@return sgbl.Value
local function lift_whole(value, what)
  value = building.lift_array(value)
  return value.by_row and tape.refuse_rows(what) or value
end

---@param index any
---@param limit integer
---@return integer
local function check_position(index, limit)
  local position = type(index) == "number" and math.tointeger(index)
  if not position or position < 1 or position > limit then
    tape.fail("index %s is outside 1 to %d", check.describe(index), limit)
  end
  return position --[[@as integer]]
end

---@param first any
---@param second any
local function check_fixed(first, second)
  if tape.holds_symbol(first) or tape.holds_symbol(second) then
    tape.fail("sizes and positions must be numbers, not symbolic values")
  end
end

---An element of a vector, or a row of a matrix.
---@param array any
---@param index any
---@return sgbl.Value
function indexing.at(array, index)
  array = building.lift_array(array)
  if array.by_row then
    tape.refuse_rows("index", array.rank == 2 and ", such as A:column(j)" or nil)
  end
  local offset = (check_position(index, array.height) - 1) * array.width
  return tape.view(array, offset, array.rank == 1 and tape.SCALAR or tape.shape(1, array.width))
end

---@param matrix any
---@param row any
---@param column any
---@return sgbl.Value
function indexing.get(matrix, row, column)
  matrix = lift_whole(matrix, "index")
  if tape.is_symbol(row) or tape.is_symbol(column) then
    tape.fail(
      "get takes two numbers; to gather by data, write A[d.i]:column(j), or for two columns of "
        .. "indices A:flatten()[(d.i - 1) * A.cols + d.j]"
    )
  end
  local start = (check_position(row, matrix.height) - 1) * matrix.width
  return tape.view(matrix, start + check_position(column, matrix.width) - 1, tape.SCALAR)
end

---@param array any
---@param first any
---@param last any
---@return sgbl.Value
function indexing.slice(array, first, last)
  array = lift_whole(array, "slice")
  check_fixed(first, last)
  local rows = arrays.range(array.height):slice(first, last)
  local offset = #rows > 0 and (math.tointeger(rows[1]) - 1) * array.width or 0
  return tape.view(array, offset, tape.shape(array.rank, #rows, array.width))
end

---A constant vector of positions, from indices or a real mask.
---@param selector any
---@param limit integer
---@return sgbl.Value
local function lift_positions(selector, limit)
  local text = tape.text_of(selector)
  if text then
    return tape.constant(arrays.range(limit):take(text), text ~= selector and selector.by_row)
  elseif not tape.holds_symbol(selector) then
    return tape.constant(arrays.range(limit):take(selector))
  end
  selector = building.lift(selector)
  if selector.is_mask or not selector.is_constant then
    tape.fail("an index must be a number or data, not a mask or a parameter: use sgbl.where")
  end
  return building.lift_rank(selector, 1)
end

---@param array any
---@param selector any
---@return sgbl.Value
function indexing.take(array, selector)
  array = lift_whole(array, "index")
  if check.is_array(selector) and not selector.is_vector and array.rank == 2 then
    local places = arrays.range(array.height * array.width):reshape(array.height, array.width)
    return indexing.take(indexing.flatten(array), places:take(selector))
  end
  local rows = lift_positions(selector, array.height)
  local text = tape.text_of(selector)
  if text then
    table.insert(tape.current().text_indices, { array = array, column = levels.first_text(text) })
  end
  local shape = tape.shape(array.rank, rows.height, array.width, rows.by_row)
  return tape.apply("take_rows", shape, { array, rows })
end

---@param matrix any
---@param selector any
---@param rank integer
---@return sgbl.Value
local function take_columns(matrix, selector, rank)
  local columns = lift_positions(selector, matrix.width)
  local shape = tape.shape(rank, matrix.height, columns.height, matrix.by_row)
  return rawset(tape.apply("take_columns", shape, { matrix, columns }), "rows_from", matrix)
end

---@param matrix any
---@param column any
---@return sgbl.Value
function indexing.column(matrix, column)
  matrix = building.lift_array(matrix)
  if matrix.source then
    return tape.constant(matrix.source:column(column), matrix.by_row)
  end
  return take_columns(matrix, { check_position(column, matrix.width) }, 1)
end

---@param matrix any
---@param columns any
---@return sgbl.Value
function indexing.columns(matrix, columns)
  matrix = building.lift_array(matrix)
  if matrix.source then
    return tape.constant(matrix.source:columns(columns), matrix.by_row)
  end
  return take_columns(matrix, columns, 2)
end

---@param array any
---@param rows any -1 for whatever fits
---@param cols any likewise; nil for a vector
---@return sgbl.Value
function indexing.reshape(array, rows, cols)
  array = building.lift_array(array)
  check_fixed(rows, cols)
  local rank = cols and 2 or 1
  if array.by_row then
    if rows ~= -1 or (cols or 1) ~= array.width then
      tape.refuse_rows("reshape")
    end
    return tape.view(array, 0, tape.shape(rank, array.height, array.width, true))
  end
  local like = arrays.zeros(array.height, array.width):reshape(rows, cols)
  return tape.view(array, 0, tape.shape(rank, like.rows, like.cols))
end

---@param array any
---@return sgbl.Value
function indexing.flatten(array)
  return indexing.reshape(array, -1)
end

---@param vector any
---@return sgbl.Value
function indexing.as_column(vector)
  return indexing.reshape(building.lift_rank(vector, 1), -1, 1)
end

---@param array any
---@return sgbl.Value
function indexing.t(array)
  array = lift_whole(array, "transpose")
  local shape = tape.shape(2, array.width, array.height)
  if array.width == 1 or array.height == 1 then
    return tape.view(array, 0, shape)
  end
  return tape.apply("transpose", shape, { array })
end

---The diagonal of a matrix, or the matrix with a given diagonal.
---@param array any
---@return sgbl.Value
function indexing.diag(array)
  array = lift_whole(array, "take a diagonal of")
  local size = array.height
  if array.rank == 2 then
    local places = arrays.range(size * array.width):reshape(size, array.width):diag()
    return indexing.take(indexing.flatten(array), places)
  end
  local places = arrays.diag(arrays.range(size)):flatten() + 1
  return indexing.reshape(indexing.take(building.concat({ 0, array }), places), size, size)
end

---@param array any
---@return table
function indexing.totable(array)
  array = lift_whole(array, "list")
  local list = {}
  for i = 1, array.height do
    local entry = indexing.at(array, i)
    list[i] = array.rank == 2 and indexing.totable(entry) or entry
  end
  return list
end

---Symbols never change and are always doubles, so a copy is the symbol itself.
indexing.copy = building.lift
indexing.to = building.lift
indexing.codes = building.lift

return indexing

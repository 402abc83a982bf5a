---The tape that is being recorded, and the symbolic values that stand for its nodes. A scalar that
---is constant is always a plain number, never a symbol.
local check = require("sgbl.check")
local levels = require("sgbl.array.levels")
local native = require("sgbl.native.tape")
local native_array = require("sgbl.native.array")
local runtime = require("sgbl.native.runtime")

---A number, an array, a list or a symbol.
---@alias sgbl.Value any

---@class sgbl.Shape
---@field rank integer 0 for a scalar, 1 for a vector, 2 for a matrix
---@field height integer
---@field width integer
---@field by_row boolean whether it has one row for each row of the data

---@class sgbl.Recording
---@field handle any the tape in C
---@field caller string for errors
---@field place? string the user's line, where the stack has lost it
---@field is_eager boolean whether values are worked out as they are recorded
---@field has_floats boolean
---@field text_indices { array: sgbl.Value, column: string }[] what was indexed by columns of text
---@field package cache table nodes of numbers, and symbols of large arrays, and their designs
---@field package maps table[] the symbols of elementwise functions: by rank, then the summed ones
---@field package outer? sgbl.Recording

local tape = {}

---Its behavior is filled in by sgbl.trace.
---@type table<string, any>
local Symbol = { __name = "sgbl.Symbol" }
tape.Symbol = Symbol

---Arrays up to this size are copied at each use, so that a loop may reuse one as a buffer.
local SMALL = 256

---Enough for SGBL_MOST_NODES, so that three nodes fit in one integer.
local NODE_BITS = 21

tape.SCALAR = { rank = 0, height = 1, width = 1, by_row = false }

---@type any
local current

local CLOSER = {
  __close = function(recording)
    current = recording.outer
    recording.handle:close()
  end,
}

---Starts a recording, which must be held in a to-be-closed variable.
---@param caller string
---@param dimension integer
---@param rows integer
---@param point? sgbl.Array where to work values out as they are recorded
---@return sgbl.Recording
function tape.open(caller, dimension, rows, point)
  current = setmetatable({
    handle = native.new(dimension, rows, point),
    caller = caller,
    is_eager = point ~= nil,
    has_floats = false,
    text_indices = {},
    cache = {},
    maps = { {}, {}, {}, {} },
    outer = current,
  }, CLOSER)
  return current
end

---@return any recording nil outside a model's functions
function tape.current()
  return current
end

---For a recording that has failed. It allocates nothing.
function tape.forget_symbols()
  current.maps = false
end

---@param format string
---@param ... any
---@return any never
function tape.fail(format, ...)
  local place = current and current.place or runtime.user_line()
  error(place .. (current and current.caller or "sgbl.model") .. ": " .. format:format(...), 0)
end

---@param value any
---@return boolean
function tape.is_symbol(value)
  return getmetatable(value) == Symbol
end

---Whether a value is a symbol, or a list that has one in it or in its rows.
---@param value any
---@param depth? integer
---@return boolean
function tape.holds_symbol(value, depth)
  if type(value) ~= "table" or getmetatable(value) == Symbol then
    return type(value) == "table"
  end
  for _, entry in ipairs(depth == 2 and {} or value) do
    if tape.holds_symbol(entry, (depth or 0) + 1) then
      return true
    end
  end
  return false
end

---@param rank integer
---@param height integer
---@param width? integer
---@param by_row? boolean
---@return sgbl.Shape
function tape.shape(rank, height, width, by_row)
  return { rank = rank, height = height, width = width or 1, by_row = by_row or false }
end

---@param value sgbl.Value a number or a symbol
---@return sgbl.Shape
function tape.shape_of(value)
  return type(value) == "number" and tape.SCALAR or value
end

---@param value sgbl.Value a number, a symbol or a shape
---@return string
function tape.describe(value)
  local shape = tape.shape_of(value)
  local source = shape.by_row and " (by row of `data`)" or ""
  if shape.rank == 2 then
    return ("a %d x %d matrix%s"):format(shape.height, shape.width, source)
  end
  return shape.rank == 0 and "a scalar" or ("a vector of %d%s"):format(shape.height, source)
end

---@param what string such as "index"
---@param example? string
---@return any never
function tape.refuse_rows(what, example)
  return tape.fail(
    "cannot %s the rows of `data`, which are split into batches: use operations on whole columns"
      .. "%s. If the rows cannot be split, as in a time series, leave out `data` and close over "
      .. "the arrays",
    what,
    example or ""
  )
end

---A symbol for a node, or its value if that is a constant scalar.
---@param shape sgbl.Shape
---@param reads_rows boolean
---@param node integer|false
---@param is_constant boolean
---@return sgbl.Value
function tape.symbol(shape, reads_rows, node, is_constant)
  if is_constant and shape.rank == 0 then
    return current.handle:value(node, 0)
  end
  return setmetatable({
    recording = current,
    node = node,
    rank = shape.rank,
    height = shape.height,
    width = shape.width,
    by_row = shape.by_row,
    reads_rows = reads_rows or shape.by_row,
    is_constant = is_constant,
    source = false, -- the real array that it stands for
    origin = false, -- the elementwise function and arguments that made it
    density = false, -- how it was made from log densities
    is_mask = false,
  }, Symbol)
end

---A symbol for a real array. It is copied to the tape only if it is needed there.
---@param array sgbl.Array
---@param by_row? boolean
---@return sgbl.Value
function tape.constant(array, by_row)
  local is_large = not by_row and array.rows * array.cols > SMALL
  local symbol = is_large and current.cache[array]
  if not symbol then
    local shape = tape.shape(array.is_vector and 1 or 2, array.rows, array.cols, by_row)
    symbol = tape.symbol(shape, false, false, true)
    symbol.source, symbol.is_mask = array, native_array.is_mask(array)
    current.has_floats = current.has_floats or array.storage == "float"
    current.cache[array] = is_large and symbol or nil
  end
  return symbol
end

---@param symbol sgbl.Value
function tape.check_live(symbol)
  if symbol.recording ~= current then
    tape.fail("a symbolic value was kept from one trace and used outside it")
  end
end

---The real array behind a value, if it has text.
---@param value any
---@return sgbl.Array?
function tape.text_of(value)
  local array = tape.is_symbol(value) and value.source or value
  return check.is_array(array) and levels.first_text(array) and array or nil
end

---The tape computes with numbers, so text must not reach it.
---@param symbol sgbl.Value
local function refuse_text(symbol)
  if tape.text_of(symbol) then
    tape.fail("%s", levels.not_numbers(symbol.source))
  end
end

---@param value sgbl.Value a number or a symbol
---@return integer
function tape.node(value)
  if type(value) ~= "number" then
    tape.check_live(value)
    if not value.node then
      refuse_text(value)
      value.node = current.handle:constant(value.source, value.by_row)
    end
    return value.node
  end
  -- NaN cannot be a key, and -0 would share the key of 0.
  local key = value ~= value and "NaN" or value == 0 and 1 / value < 0 and "-0" or value
  current.cache[key] = current.cache[key] or current.handle:constant(value)
  return current.cache[key]
end

---The number or real array behind a constant, or behind any value of an eager recording.
---@param value sgbl.Value
---@return any
function tape.value(value)
  if type(value) == "number" then
    return value
  end
  return value.source or current.handle:value(tape.node(value), value.rank)
end

---Records an operation of src/autodiff.
---@param operation string
---@param shape sgbl.Shape of the result
---@param inputs sgbl.Value[] numbers and symbols
---@return sgbl.Value
function tape.apply(operation, shape, inputs)
  local nodes, reads_rows = {}, false
  for i, input in ipairs(inputs) do
    nodes[i] = tape.node(input)
    reads_rows = reads_rows or type(input) ~= "number" and input.reads_rows
  end
  local node, is_constant =
    current.handle:apply(operation, nodes, shape.height, shape.width, shape.by_row)
  return tape.symbol(shape, reads_rows, node, is_constant)
end

---Records an elementwise function, or its sum. Arguments are scalars or have the given shape.
---@param name string
---@param shape sgbl.Shape
---@param is_summed boolean
---@param arguments table a list, which the result keeps
---@return sgbl.Value
function tape.map(name, shape, is_summed, arguments)
  local nodes, reads_rows, key = {}, false, 0
  for i = 1, #arguments do
    local argument = arguments[i]
    nodes[i] = tape.node(argument)
    key = key << NODE_BITS | nodes[i]
    reads_rows = reads_rows or type(argument) ~= "number" and argument.reads_rows
  end

  -- Loops repeat such things as log(sigma) at every step.
  local by_name = current.maps[is_summed and #current.maps or shape.rank + 1]
  local made = by_name[name] or {}
  by_name[name] = made
  if not made[key] then
    local node, is_constant = current.handle:map(name, is_summed, table.unpack(nodes))
    made[key] = tape.symbol(is_summed and tape.SCALAR or shape, reads_rows, node, is_constant)
    if not is_summed and not is_constant then
      arguments.name, made[key].origin = name, arguments
    end
  end
  return made[key]
end

---Values that lie next to each other, under a new shape. Views cost nothing when replayed.
---@param value sgbl.Value
---@param offset integer
---@param shape sgbl.Shape
---@return sgbl.Value
function tape.view(value, offset, shape)
  if shape.by_row then
    return tape.symbol(shape, true, tape.node(value), value.is_constant)
  end
  local node, is_constant = current.handle:view(tape.node(value), offset, shape.height, shape.width)
  return tape.symbol(shape, type(value) ~= "number" and value.reads_rows, node, is_constant)
end

---The product of a constant matrix, kept in its fastest form, and a symbol.
---@param matrix sgbl.Value
---@param right sgbl.Value
---@param shape sgbl.Shape
---@return sgbl.Value
function tape.constant_product(matrix, right, shape)
  tape.check_live(matrix)
  refuse_text(matrix)
  if not matrix.by_row and matrix.height * matrix.width <= SMALL then
    return tape.apply("product", shape, { matrix, right })
  end
  if not current.cache[matrix] then
    local design, fault = current.handle:add_design(tape.value(matrix))
    current.cache[matrix] = design or tape.fail("in the matrix of a product, %s", fault)
  end
  local node, is_constant =
    current.handle:design_product(current.cache[matrix], matrix.by_row, tape.node(right))
  return tape.symbol(shape, right.reads_rows, node, is_constant)
end

---The rows in the current chunk of data, as a scalar.
---@return sgbl.Value
function tape.row_count()
  current.cache.row_count = current.cache.row_count or tape.apply("count_rows", tape.SCALAR, { 0 })
  current.cache.row_count.reads_rows = true
  return current.cache.row_count
end

---Checks a table of options in the name of the function being traced.
---@param options any
---@param rules table<string, sgbl.OptionRule>
---@return any
function tape.options(options, rules)
  return check.options(current.caller, options, rules)
end

return tape

---Sums and other summaries of symbols, as arrays have them.
local building = require("sgbl.trace.building")
local check = require("sgbl.check")
local elementwise = require("sgbl.trace.elementwise")
local indexing = require("sgbl.trace.indexing")
local tape = require("sgbl.trace.tape")

local map = elementwise.map

local reductions = {}

local OVER = { over = { check.one_of("rows", "columns") } }

---The argument as an array, and what to go over: "rows", "columns", or nil for everything.
---@param value any
---@param over? string
---@return sgbl.Value
---@return string?
local function lift_with_axis(value, over)
  value = building.lift(value)
  if tape.shape_of(value).rank == 0 then
    value = tape.view(value, 0, tape.shape(1, 1))
  end
  if value.rank == 1 and over == "columns" then
    tape.fail("a vector has no columns to go over")
  end
  return value, value.rank == 2 and over or nil
end

---How many times `piece` counts when it is broadcast to the shape of `whole`.
---@param piece sgbl.Shape
---@param whole sgbl.Shape
---@return sgbl.Value
local function repeats(piece, whole)
  local piece_size = piece.width * (piece.by_row and 1 or piece.height)
  local times = whole.width * (whole.by_row and 1 or whole.height) / math.max(piece_size, 1)
  return whole.by_row and not piece.by_row and tape.row_count() * times or times
end

---The sum of all the elements. The last elementwise step is fused with it, and the pieces of a log
---density are summed one by one, so that the pointwise values are never stored.
---@param value sgbl.Value
---@return sgbl.Value
local function total(value)
  if tape.shape_of(value).rank == 0 then
    return value
  end
  local density, sum = value.density, nil
  for _, piece in ipairs(density and density.pieces or {}) do
    local times = repeats(tape.shape_of(piece), value)
    local part = times == 1 and total(piece) or map("multiply", total(piece), times)
    sum = sum and elementwise.plus(sum, part) or part
  end
  if not sum then
    local origin = not value.is_constant and value.origin or { name = "identity", value }
    sum = tape.map(origin.name, value, true, origin)
  end
  if density and type(sum) ~= "number" then
    density.total = sum
    sum = tape.symbol(sum, sum.reads_rows, sum.node, false)
    sum.density = { summands = { value } }
  end
  return sum
end

---@param value any
---@param options? table
---@return sgbl.Value
function reductions.sum(value, options)
  local array, over = lift_with_axis(value, options and tape.options(options, OVER).over)
  if not over then
    return total(tape.is_symbol(value) and value or array)
  end
  local sums
  if over == "columns" then
    sums = tape.apply("row_sum", tape.shape(1, array.height, 1, array.by_row), { array })
  else
    local row = tape.apply("column_sum", tape.shape(2, 1, array.width), { array })
    sums = indexing.flatten(row)
  end
  sums.density = array.density and { summands = { array } }
  return sums
end

---A matrix with one row for each result, and a function that gives the results their shape.
---@param value any
---@param over? string
---@return sgbl.Value matrix
---@return fun(results: sgbl.Value): sgbl.Value
local function as_rows(value, over)
  value, over = lift_with_axis(value, over)
  if value.by_row and over ~= "columns" then
    tape.refuse_rows("summarize")
  end
  local matrix = over == "rows" and indexing.t(value) or value
  if not over then
    matrix = indexing.reshape(value, 1, -1)
  end
  if matrix.width == 0 then
    tape.fail("cannot summarize %s", tape.describe(value))
  end
  return matrix, function(results)
    return over and results or indexing.at(results, 1)
  end
end

---@param operation string
---@param matrix sgbl.Value
---@return sgbl.Value
local function for_each_row(operation, matrix)
  return tape.apply(operation, tape.shape(1, matrix.height, 1, matrix.by_row), { matrix })
end

---@param matrix sgbl.Value
---@param combine fun(a: sgbl.Value, b: sgbl.Value): sgbl.Value
---@return sgbl.Value[] results after each column
local function fold_columns(matrix, combine)
  local results = { indexing.column(matrix, 1) }
  for j = 2, matrix.width do
    results[j] = combine(results[j - 1], indexing.column(matrix, j))
  end
  return results
end

---@param matrix sgbl.Value
---@param options table
---@return sgbl.Value
local function row_variances(matrix, options)
  local centered = matrix - indexing.as_column(for_each_row("row_sum", matrix) / matrix.width)
  return for_each_row("row_sum", centered ^ 2) / (matrix.width - options.ddof)
end

---A row with nothing true and something missing gives NaN, as its sum does.
---@param mask sgbl.Value
---@return sgbl.Value
local function any_in_rows(mask)
  return for_each_row("row_max", elementwise.known_or(mask, 0)) | for_each_row("row_sum", mask)
end

---Each takes a matrix, and gives one value for each of its rows.
---@type table<string, fun(matrix: sgbl.Value, options: table): sgbl.Value>
local SUMMARIES = {
  mean = function(matrix)
    return for_each_row("row_sum", matrix) / matrix.width
  end,
  max = function(matrix)
    return for_each_row("row_max", matrix)
  end,
  min = function(matrix)
    return -for_each_row("row_max", -matrix)
  end,
  logsumexp = function(matrix)
    return for_each_row("row_logsumexp", matrix)
  end,
  prod = function(matrix)
    return fold_columns(matrix, elementwise.operations.emul)[matrix.width]
  end,
  any = function(matrix)
    return any_in_rows(matrix:ne(0))
  end,
  all = function(matrix)
    return ~any_in_rows(matrix:eq(0))
  end,
  variance = row_variances,
  sd = function(matrix, options)
    return map("sqrt", row_variances(matrix, options))
  end,
}

local SPREAD = { over = OVER.over, ddof = { check.nonnegative, default = 1 } }

for name, summarize in pairs(SUMMARIES) do
  reductions[name] = function(value, options)
    options = tape.options(options, (name == "variance" or name == "sd") and SPREAD or OVER)
    local matrix, finish = as_rows(value, options.over)
    return finish(summarize(matrix, options))
  end
end

---@param value any
---@param kind any an order, "frobenius" or "max"
---@param options? table
---@return sgbl.Value
function reductions.norm(value, kind, options)
  if type(kind) == "table" then
    kind, options = nil, kind
  end
  value = building.lift(value)
  if kind == "max" or kind == math.huge then
    return reductions.max(map("abs", value), options)
  elseif kind == nil or kind == "frobenius" or kind == 2 then
    return map("sqrt", reductions.sum(value ^ 2, options))
  elseif not check.positive.accepts(kind) then
    tape.fail("the norm %s is not available on symbolic values", check.describe(kind))
  end
  return reductions.sum(map("abs", value) ^ kind, options) ^ (1 / kind)
end

---@param matrix any
---@return sgbl.Value
function reductions.trace(matrix)
  return total(indexing.diag(building.lift_rank(matrix, 2)))
end

---@param value any
---@param options? table
---@return sgbl.Value
function reductions.cumsum(value, options)
  local array, over = lift_with_axis(value, tape.options(options, OVER).over)
  if over == "columns" then
    return building.concat(fold_columns(array, elementwise.plus), options)
  end
  return array.by_row and tape.refuse_rows("run along") or tape.apply("cumsum", array, { array })
end

---@param value any
---@param options? table
---@return sgbl.Value
function reductions.cumprod(value, options)
  local array, over = lift_with_axis(value, tape.options(options, OVER).over)
  local matrix = over == "columns" and array or indexing.t(array)
  local columns = fold_columns(matrix, elementwise.operations.emul)
  if over == "columns" then
    return building.concat(columns, options)
  end
  return array.rank == 1 and building.concat(columns) or building.matrix(columns)
end

---@param value any
---@param options? table
---@return sgbl.Value
function reductions.log_softmax(value, options)
  local array, over = lift_with_axis(value, tape.options(options, OVER).over)
  over = over or array.rank == 2 and "columns" or nil
  local totals = reductions.logsumexp(array, { over = over })
  return array - (over == "columns" and indexing.as_column(totals) or totals)
end

---@param value any
---@param options? table
---@return sgbl.Value
function reductions.softmax(value, options)
  return map("exp", reductions.log_softmax(value, options))
end

return reductions

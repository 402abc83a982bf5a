---Products, factorizations and solves of symbols, as arrays have them.
local arrays = require("sgbl.array")
local building = require("sgbl.trace.building")
local elementwise = require("sgbl.trace.elementwise")
local indexing = require("sgbl.trace.indexing")
local reductions = require("sgbl.trace.reductions")
local tape = require("sgbl.trace.tape")

local matrices = {}

---@param a any
---@param b any
---@return sgbl.Value
function matrices.mul(a, b)
  a, b = building.lift(a), building.lift(b)
  if tape.shape_of(a).rank == 0 or tape.shape_of(b).rank == 0 then
    return elementwise.operations.emul(a, b)
  elseif a.rank == 1 and b.rank == 1 then
    tape.fail("vector * vector is ambiguous; use x:dot(y), x:emul(y) or x:outer(y)")
  elseif b.by_row then
    tape.refuse_rows("multiply from the left across")
  end

  local is_row = a.rank == 1 and not a.by_row and (b.height ~= 1 or a.height == 1)
  if (is_row and a.height or a.width) ~= b.height or b.height * b.width == 0 then
    tape.fail("cannot multiply %s by %s", tape.describe(a), tape.describe(b))
  elseif is_row then
    return matrices.mul(b.source and b.source:t() or indexing.t(b), a)
  end
  local shape = tape.shape(b.rank, a.height, b.width, a.by_row)
  if a.is_constant then
    return tape.constant_product(a, b, shape)
  end
  return rawset(tape.apply("product", shape, { a, b }), "rows_from", a)
end

---@param a any
---@param b any
---@return sgbl.Value
function matrices.dot(a, b)
  return reductions.sum(
    elementwise.map("multiply", building.lift_rank(a, 1), building.lift_rank(b, 1))
  )
end

---@param a any
---@param b any
---@return sgbl.Value
function matrices.outer(a, b)
  return matrices.mul(indexing.as_column(a), building.as_row(building.lift_rank(b, 1)))
end

---@param matrix any
---@return sgbl.Value
local function lift_square(matrix)
  matrix = building.lift_rank(matrix, 2)
  if matrix.by_row or matrix.height ~= matrix.width or matrix.height == 0 then
    tape.fail("expected a square matrix, got %s", tape.describe(matrix))
  end
  return matrix
end

---@param operation string
---@param matrix any
---@param side any
---@return sgbl.Value
local function solve_by(operation, matrix, side)
  matrix, side = lift_square(matrix), building.lift_array(side)
  if side.by_row or side.height ~= matrix.height then
    tape.fail("cannot solve %s for %s", tape.describe(matrix), tape.describe(side))
  end
  return tape.apply(operation, side, { matrix, side })
end

---@param matrix any
---@param side any
---@return sgbl.Value
function matrices.solve(matrix, side)
  local is_factor = tape.is_symbol(matrix) and rawget(matrix, "is_lower")
  return solve_by(is_factor and "solve_lower" or "solve", matrix, side)
end

---The same matrix, with the promise that it is lower triangular, which makes solves cheaper.
---@param matrix any
---@return sgbl.Value
local function as_lower(matrix)
  return rawset(tape.view(matrix, 0, matrix), "is_lower", true)
end

---@param matrix any
---@return sgbl.Value
function matrices.inverse(matrix)
  matrix = lift_square(matrix)
  return matrices.solve(matrix, arrays.eye(matrix.height))
end

---@param matrix any
---@return sgbl.Value lower
function matrices.cholesky(matrix)
  matrix = lift_square(matrix)
  return as_lower(tape.apply("cholesky", matrix, { matrix }))
end

---@param matrix any
---@return sgbl.Value log_magnitude
---@return sgbl.Value sign
function matrices.log_det(matrix)
  local inputs = { lift_square(matrix) }
  return tape.apply("log_determinant", tape.SCALAR, inputs),
    tape.apply("determinant_sign", tape.SCALAR, inputs)
end

return {
  operations = matrices,
  ---@type fun(matrix: any): sgbl.Value
  as_lower = function(matrix)
    return as_lower(lift_square(matrix))
  end,
}

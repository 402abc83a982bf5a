---Elementwise operations on symbols, under the names and broadcasting rules of arrays.
local building = require("sgbl.trace.building")
local check = require("sgbl.check")
local native = require("sgbl.native.tape")
local tape = require("sgbl.trace.tape")

local lift, shape_of = building.lift, tape.shape_of

local elementwise = {}

---@param a sgbl.Shape
---@param b sgbl.Shape
---@return any never
local function refuse_shapes(a, b)
  local hint = ""
  local vector, matrix = a.rank == 1 and a or b, a.rank == 1 and b or a
  if a.rank ~= b.rank and matrix.width == 1 then
    local same_rows = vector.height == matrix.height and vector.by_row == matrix.by_row
    hint = (same_rows and "; A:flatten() makes the column a vector" or "")
      .. (vector.by_row and "" or "; to get every pair, make the vector a row with x:t()")
  elseif a.height == b.height and a.rank ~= b.rank then
    hint = "; beside a matrix a vector is a row, and x:as_column() is a column"
  elseif a.height == b.height and a.by_row ~= b.by_row then
    hint = ": a batch has only some of the rows. Put the other array in `data` too; if it holds "
      .. "parameters, gather it by a column of row numbers, as in p.z[d.row], or leave out `data`"
  end
  return tape.fail("%s and %s do not match%s", tape.describe(a), tape.describe(b), hint)
end

---The shape that two shapes broadcast to.
---@param a sgbl.Shape
---@param b sgbl.Shape
---@return sgbl.Shape
function elementwise.join(a, b)
  local same_rows = a.height == b.height and a.by_row == b.by_row
  if b.rank == 0 or (same_rows and a.rank == b.rank and a.width == b.width) then
    return a
  elseif a.rank == 0 then
    return b
  elseif a.rank == 1 or b.rank == 1 then
    local vector, matrix = a.rank == 1 and a or b, a.rank == 1 and b or a
    local fits = matrix.rank == 2 and not vector.by_row and vector.height == matrix.width
    return fits and matrix or refuse_shapes(a, b)
  end

  local a_stretches, b_stretches = a.height == 1 and not a.by_row, b.height == 1 and not b.by_row
  local columns_fit = a.width == b.width or a.width == 1 or b.width == 1
  if not (columns_fit and (same_rows or a_stretches or b_stretches)) then
    refuse_shapes(a, b)
  end
  local tall = a_stretches and b or a
  return tape.shape(2, tall.height, a.width == 1 and b.width or a.width, tall.by_row)
end

---@param value sgbl.Value
---@param shape sgbl.Shape
---@return sgbl.Value
local function stretch(value, shape)
  local own = shape_of(value)
  if own.rank == 0 then
    return value
  elseif own.rank < shape.rank then
    value = building.as_row(value)
  end
  if
    value.height == shape.height
    and value.width == shape.width
    and value.by_row == shape.by_row
  then
    return value
  end
  return tape.apply("broadcast", shape, { value })
end

---Applies a function of src/prob, by name.
---@param name string
---@param ... any
---@return sgbl.Value
function elementwise.map(name, ...)
  local arguments, shape, any_symbol = { ... }, tape.SCALAR, false
  for i = 1, select("#", ...) do
    if type(arguments[i]) ~= "number" then
      arguments[i] = lift(arguments[i])
      shape = elementwise.join(shape, shape_of(arguments[i]))
      any_symbol = any_symbol or type(arguments[i]) ~= "number"
    end
  end
  if not any_symbol then
    return native.evaluate(name, table.unpack(arguments))
  end
  for i = 1, shape.rank > 0 and #arguments or 0 do
    arguments[i] = stretch(arguments[i], shape)
  end
  return tape.map(name, shape, false, arguments)
end

local map = elementwise.map

---The arguments of `value`, if the function `name` made it and it is not worked out already.
---@param value sgbl.Value
---@param name string
---@return sgbl.Value[]|false
function elementwise.made_by(value, name)
  local origin = tape.is_symbol(value) and not value.is_constant and value.origin
  return origin and origin.name == name and origin
end

---@param value sgbl.Value
---@return table|false
local function density_of(value)
  return type(value) ~= "number" and value.density
end

---Notes that `result` is a log density if one of its parts is.
---@param result sgbl.Value
---@param parts sgbl.Value[]
---@param is_sum boolean whether a fault in any part is a fault in the result
---@return sgbl.Value result
local function carry_density(result, parts, is_sum)
  if type(result) ~= "number" and (density_of(parts[1]) or density_of(parts[2])) then
    result.density = { summands = is_sum and parts or nil }
  end
  return result
end

---Operations by the names that arrays forward.
local operations = {}
elementwise.operations = operations

---The sum, fused with a product if one side is one.
---@param a sgbl.Value
---@param b sgbl.Value
---@return sgbl.Value
function elementwise.plus(a, b)
  -- A small product is cheaper by itself than repeated for every element.
  local factors = elementwise.made_by(b, "multiply")
  if factors and b.rank >= shape_of(a).rank then
    return map("multiply_add", factors[1], factors[2], a)
  end
  factors = elementwise.made_by(a, "multiply")
  if factors and a.rank >= shape_of(b).rank then
    return map("multiply_add", factors[1], factors[2], b)
  end
  return map("add", a, b)
end

---@param a any
---@param b any
---@return sgbl.Value
function operations.add(a, b)
  a, b = lift(a), lift(b)
  if density_of(a) and density_of(b) and a.rank ~= b.rank then
    tape.fail(
      "adding the log densities of %s and %s would count the smaller once for each element. "
        .. "List them instead, as in `return { a, b }`. If it is a weight for each element, use "
        .. "dist.mixture, or write it out, as in sgbl.log(p.theta)",
      tape.describe(a),
      tape.describe(b)
    )
  end
  return carry_density(elementwise.plus(a, b), { a, b }, true)
end

---@param a any
---@param b any
---@return sgbl.Value
function operations.sub(a, b)
  a, b = lift(a), lift(b)
  return carry_density(map("subtract", a, b), { a, 0 }, true)
end

---@param a any
---@param b any
---@return sgbl.Value
function operations.emul(a, b)
  a, b = lift(a), lift(b)
  return carry_density(map("multiply", a, b), { a, b }, false)
end

---@param a any
---@param b any
---@return sgbl.Value
function operations.div(a, b)
  a, b = lift(a), lift(b)
  if shape_of(a).rank > 0 and shape_of(b).rank > 0 then
    tape.fail("one side of / must be a scalar; a:ediv(b) divides elementwise")
  end
  return carry_density(map("divide", a, b), { a, 0 }, false)
end

---@param base any
---@param power any
---@return sgbl.Value
function operations.pow(base, power)
  base, power = lift(base), lift(power)
  if power == 2 then
    return map("multiply", base, base)
  end
  local is_fixed = type(power) == "number" or power.is_constant
  return map(is_fixed and "fixed_power" or "power", base, power)
end

---@param a any
---@return sgbl.Value
function operations.unm(a)
  return map("multiply", a, -1)
end

---@param a any
---@param b any
---@return sgbl.Value
function operations.idiv(a, b)
  return map("floor", map("divide", a, b))
end

---@param a any
---@param b any
---@return sgbl.Value
function operations.mod(a, b)
  return map("subtract", a, map("multiply", operations.idiv(a, b), b))
end

---@param x any
---@return sgbl.Value
function operations.ceil(x)
  return -map("floor", operations.unm(x))
end

---@param p any
---@return sgbl.Value
function operations.logit(p)
  return map("log", p) - map("log1p", operations.unm(p))
end

---@param x any
---@param low any
---@param high any
---@return sgbl.Value
function operations.clamp(x, low, high)
  return map("minimum", map("maximum", x, low), high)
end

---@param condition any
---@param a any
---@param b any
---@return sgbl.Value
function operations.where(condition, a, b)
  a, b = lift(a), lift(b)
  return carry_density(map("where", condition, a, b), { a, b }, false)
end

---@param a any
---@param b any
---@return sgbl.Value
function operations.logaddexp(a, b)
  a, b = lift(a), lift(b)
  return carry_density(map("logaddexp", a, b), { a, b }, false)
end

---@param name string
---@param arity integer
---@return function
local function direct(name, arity)
  return function(...)
    local arguments = { ... }
    if arguments[arity + 1] ~= nil then
      tape.fail("%s takes no options on symbolic values", name)
    end
    return map(name, table.unpack(arguments, 1, arity))
  end
end

operations.ediv = direct("divide", 2)
operations.maximum = direct("maximum", 2)
operations.minimum = direct("minimum", 2)
local UNARY = "abs sign floor round sqrt exp expm1 log log1p sin cos tanh sigmoid softplus lgamma"
for name in UNARY:gmatch("%S+") do
  operations[name] = direct(name, 1)
end

---The value with another in place of NaN.
---@param value any
---@param otherwise number
---@return sgbl.Value
function elementwise.known_or(value, otherwise)
  return map("where", map("is_nan", value), otherwise, value)
end

local known_or = elementwise.known_or

---Tests give 1 or 0, or NaN where a missing value leaves the answer open.
---@type table<string, fun(a: any, b: any): sgbl.Value>
local TESTS = {
  lt = function(a, b)
    return map("less", a, b)
  end,
  le = function(a, b)
    return map("less_or_equal", a, b)
  end,
  gt = function(a, b)
    return map("less", b, a)
  end,
  ge = function(a, b)
    return map("less_or_equal", b, a)
  end,
  eq = function(a, b)
    if type(b) == "string" then
      tape.fail("only columns with levels can be compared with %s", check.describe(b))
    end
    return map("equal", a, b)
  end,
  ne = function(a, b)
    return operations.bnot(operations.eq(a, b))
  end,
  bnot = function(a)
    return map("equal", a, 0)
  end,
  band = function(a, b)
    local product = map("multiply", operations.ne(a, 0), operations.ne(b, 0))
    return map("where", known_or(a, 1), map("where", known_or(b, 1), product, 0), 0)
  end,
  bor = function(a, b)
    return operations.bnot(operations.band(operations.bnot(a), operations.bnot(b)))
  end,
  isnan = function(a)
    return map("is_nan", a)
  end,
  isfinite = function(a)
    return known_or(map("less", map("abs", a), math.huge), 0)
  end,
}

for name, test in pairs(TESTS) do
  operations[name] = function(a, b)
    local mask = test(a, b)
    if type(mask) ~= "number" then
      mask.is_mask = true
    end
    return mask
  end
end

return elementwise

---Making symbols from numbers, arrays, lists and each other.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local tape = require("sgbl.trace.tape")

local building = {}

---A number or a symbol for anything that may stand where an array does.
---@param value any
---@return sgbl.Value
function building.lift(value)
  if type(value) == "number" then
    return value
  elseif tape.is_symbol(value) then
    tape.check_live(value)
    return value
  elseif type(value) == "boolean" then
    return value and 1 or 0
  elseif check.is_array(value) then
    return tape.constant(value)
  elseif not check.array.accepts(value) then
    local hint = value == nil and "; an index one past the end of an array gives nil" or ""
    tape.fail("expected a number or an array, got %s%s", check.describe(value), hint)
  end

  local first = value[1]
  local is_flat = first == nil
    or type(first) == "number"
    or tape.is_symbol(first) and first.rank == 0
  if tape.holds_symbol(value) then
    return is_flat and building.vector(value) or building.matrix(value)
  end
  return tape.constant(is_flat and arrays.vector(value) or arrays.matrix(value))
end

---Like `lift`, but the value must have one of the given ranks.
---@param value any
---@param rank integer
---@param other_rank? integer
---@return sgbl.Value
function building.lift_rank(value, rank, other_rank)
  value = building.lift(value)
  local actual = tape.shape_of(value).rank
  if actual ~= rank and actual ~= other_rank then
    local wanted = other_rank and "an array" or ({ "a scalar", "a vector", "a matrix" })[rank + 1]
    tape.fail("expected %s, got %s", wanted, tape.describe(value))
  end
  return value
end

---@param value any
---@return sgbl.Value
function building.lift_array(value)
  return building.lift_rank(value, 1, 2)
end

---@param vector sgbl.Value
---@return sgbl.Value matrix of one row
function building.as_row(vector)
  local shape = tape.shape_of(vector)
  if shape.by_row then
    tape.refuse_rows("transpose")
  end
  return tape.view(vector, 0, tape.shape(2, 1, shape.height))
end

---@param parts sgbl.Value[]
---@return sgbl.Value
local function side_by_side(parts)
  local first, width = tape.shape_of(parts[1]), 0
  for _, part in ipairs(parts) do
    local shape = tape.shape_of(part)
    if shape.height ~= first.height or shape.by_row ~= first.by_row then
      tape.fail("cannot put %s beside %s", tape.describe(shape), tape.describe(first))
    end
    width = width + shape.width
  end
  return tape.apply("join_columns", tape.shape(2, first.height, width, first.by_row), parts)
end

---@param parts sgbl.Value[]
---@param rank integer of the result
---@return sgbl.Value
local function stacked(parts, rank)
  local height = 0
  for i, part in ipairs(parts) do
    if tape.shape_of(part).by_row then
      tape.refuse_rows("stack")
    end
    parts[i] = rank == 2 and tape.shape_of(part).rank < 2 and building.as_row(part) or part
    local shape, width = tape.shape_of(parts[i]), tape.shape_of(parts[1]).width
    if shape.width ~= width then
      tape.fail("part %d has %d columns, but part 1 has %d", i, shape.width, width)
    end
    height = height + shape.height
  end
  return tape.apply("join_rows", tape.shape(rank, height, tape.shape_of(parts[1]).width), parts)
end

---@param list any
---@param lift fun(value: any): sgbl.Value
---@return sgbl.Value[]
local function lift_each(list, lift)
  if type(list) ~= "table" or tape.is_symbol(list) or #list == 0 then
    tape.fail("expected a list of values, got %s", check.describe(list))
  end
  local parts = {}
  for i = 1, #list do
    parts[i] = lift(list[i])
  end
  return parts
end

local CONCAT_OPTIONS = { over = { check.one_of("rows", "columns"), default = "rows" } }

---@param list any[]
---@param options? table
---@return sgbl.Value
function building.concat(list, options)
  local parts = lift_each(list, building.lift)
  if tape.options(options, CONCAT_OPTIONS).over == "columns" then
    return side_by_side(parts)
  end
  local rank = 1
  for _, part in ipairs(parts) do
    rank = math.max(rank, tape.shape_of(part).rank)
  end
  return stacked(parts, rank)
end

---@param list any scalars, or a symbolic vector
---@return sgbl.Value
function building.vector(list)
  if tape.is_symbol(list) then
    return building.lift_rank(list, 1)
  end
  local scalars = lift_each(list, function(value)
    return building.lift_rank(value, 0)
  end)
  return stacked(scalars, 1)
end

---@param list any rows, or a symbolic matrix
---@return sgbl.Value
function building.matrix(list)
  if tape.is_symbol(list) then
    return building.lift_rank(list, 2)
  end
  local rows = lift_each(list, function(row)
    local is_list = type(row) == "table" and not tape.is_symbol(row)
    return is_list and building.vector(row) or building.lift_rank(row, 1)
  end)
  return stacked(rows, 2)
end

return building

---Python's brackets and `@`, on arrays and symbols. Positions come counted from 0.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local fitted = require("sgbl.array.fitted")
local labels = require("sgbl.array.labels")
local levels = require("sgbl.array.levels")
local native_array = require("sgbl.native.array")
local spelling = require("sgbl.base.spelling")
local trace = require("sgbl.trace")

local indexing = {}

---See ops/facts.h.
local MASK_FACT = 1 << 5

---@param python string the class of exception
---@param format string
---@param ... any
local function refuse(python, format, ...)
  errors.raise_with("invalid", nil, nil, format:format(...), { python = python })
end

---@param value any
---@return integer
local function rank_of(value)
  if trace.is_symbol(value) then
    return value.rank
  end
  return check.is_array(value) and #value.shape or 0
end
indexing.rank = rank_of

---@param array any
---@param axis integer
---@return integer
function indexing.size(array, axis)
  if axis > rank_of(array) then
    refuse("IndexError", "too many indices for %d axes", rank_of(array))
  end
  return axis == 1 and #array or rank_of(array) == 2 and array.cols or array.shape[axis]
end

local OUT_OF_RANGE = "index %.15g is out of range for %d items; brackets count from 0"

---Our positions for an array or a symbol that indexes. Text, its codes and masks stay as they are.
---@param key any
---@param size integer
---@return any
local function positions_for(key, size)
  key = trace.is_symbol(key) and key or fitted.as_in_fit("array index", key)
  local known = not trace.is_symbol(key) and key or key.source
  if not known then
    return key.facts & MASK_FACT ~= 0 and key or key + 1
  end
  local is_codes = (labels.of(known).names or {}).are_codes
  if is_codes or levels.first_text(known) or native_array.is_mask(known) then
    return key
  end
  local outside = not trace.holds_symbol(known) and known[known:lt(0) | known:ge(size)]
  if outside and #outside > 0 then
    refuse("IndexError", OUT_OF_RANGE, outside[1], size)
  end
  return key + 1
end

---@param array any
---@param name string
---@return integer
local function row_named(array, name)
  local rows = levels.codes_in(check.is_array(array) and labels.of(array).row_names or {})
  return rows[name] or refuse("KeyError", "nothing is named %q%s", name, spelling.hint(name, rows))
end

---@param array any
---@param axis integer
---@param key any
---@return any positions an integer, a name, a list, an array or a symbol
local function resolve(array, axis, key)
  if type(key) == "string" then
    return axis == 1 and row_named(array, key) or key
  elseif type(key) == "table" then
    local positions = {}
    for i, item in ipairs(key) do
      positions[i] = resolve(array, axis, item)
    end
    return positions
  end
  local size = indexing.size(array, axis)
  if type(key) ~= "number" then
    return positions_for(key, size)
  elseif key < -size or key >= size or not math.tointeger(key) then
    refuse("IndexError", OUT_OF_RANGE, key, size)
  end
  return math.tointeger(key) % size + 1
end

---Names alone stand for columns, or else for rows.
---@param array any
---@param keys any[]
---@return any[]
local function with_columns_second(array, keys)
  local first = type(keys[1]) == "table" and keys[1][1] or keys[1]
  local names_columns = #keys == 1 and type(first) == "string" and rank_of(array) == 2
  local row_names = names_columns and check.is_array(array) and labels.of(array).row_names
  local is_row = row_names and levels.codes_in(row_names)[first]
  local is_column = names_columns and array.names and (not is_row or labels.find(array, first))
  return is_column and { true, keys[1] } or keys
end

---@param array any
---@param position integer
---@return any element with text as text
local function element_of(array, position)
  local own = check.is_array(array) and array.is_vector and labels.of(array) or {}
  local name = own.levels and (own.names and own.names[1] or own.row_names[position])
  local list = name and own.levels[name]
  if list then
    return list[levels.bare(array)[position]]
  end
  return array[position]
end

---@param array any
---@param keys any[] one for each of the first axes: `true` for all, or `{ first =, last = }`
---@return any
function indexing.select(array, keys)
  keys = with_columns_second(array, keys)
  for axis = #keys, 1, -1 do
    local key = keys[axis]
    if type(key) == "table" and key.first then
      array = array:slice(key.first + 1, key.last + 1)
    elseif key ~= true then
      key = resolve(array, axis, key)
      local is_one = type(key) == "number" or type(key) == "string"
      if axis == 1 then
        array = (is_one and element_of or native_array.metatable.take)(array, key)
      elseif rank_of(array) == 2 and not trace.is_symbol(key) then
        array = is_one and array:column(key) or array:columns(key)
      else
        array = array:select(key, { over = axis })
      end
    end
  end
  return array
end

---@param array any
---@param keys any[] as for `select`
---@param value any
function indexing.assign(array, keys, value)
  keys = with_columns_second(array, keys)
  local last = keys[#keys]
  if #keys == 2 and keys[1] == true and (type(last) == "number" or type(last) == "string") then
    array:set_column(resolve(array, 2, last), value)
    return
  end
  for axis = 1, #keys - 1 do
    if type(keys[axis]) ~= "number" then
      refuse("IndexError", "write to A[rows], A[i, columns] or A[:, j]")
    end
    array = array[resolve(array, 1, keys[axis])]
  end
  if last == true then
    array:fill(value)
  else
    array[resolve(array, 1, last)] = value
  end
end

---@param a any
---@param b any
---@return any
function indexing.product(a, b)
  a = type(a) == "table" and arrays.array(a) or a
  b = type(b) == "table" and arrays.array(b) or b
  if rank_of(a) == 0 or rank_of(b) == 0 then
    refuse("TypeError", "@ takes two arrays; use * with a number")
  elseif rank_of(a) == 1 then
    return rank_of(b) == 1 and a:dot(b) or b:t() * a
  end
  return a * b
end

return indexing

---The messages between Lua and its host. python/sgbl/_wire.py is the other end.
---
---A message is a byte for its kind and a list of values. Each value starts with a tag. One that is
---no scalar, list or map travels as an order to the other side: a builder's name and its arguments.
local wire = {}

local pack, unpack = string.pack, string.unpack

---@class (private) sgbl.WireOrder
---@field builder string
---@field n integer
local Order = {}

---@param builder string
---@param ... any
---@return sgbl.WireOrder
function wire.order(builder, ...)
  local order = table.pack(...)
  order.builder = builder
  return setmetatable(order, Order) --[[@as sgbl.WireOrder]]
end

---How a table travels as a copy. One with code in it, or with both positions and names, does not.
---@param value table
---@return "list"|"map"|nil form
---@return integer count
function wire.form_of(value)
  local count, positions, has_names = 0, 0, false
  for key, item in next, value do
    if type(item) == "function" or type(key) ~= "string" and type(key) ~= "number" then
      return nil, 0
    end
    count, has_names = count + 1, has_names or type(key) == "string"
    positions = positions + (value[positions + 1] ~= nil and 1 or 0)
  end
  if positions == count then
    return "list", count
  end
  return not (positions > 0 and has_names) and "map" or nil, count
end

---@param kind string
---@param values table with a count `n`
---@param export fun(value: any): sgbl.WireOrder? asked of floats, and of all that is not copied
---@return string
function wire.write(kind, values, export)
  local parts, is_open = { kind }, {}
  local write_value

  local function write_list(list, count, write)
    parts[#parts + 1] = pack("=c1j", "l", count)
    for i = 1, count do
      write(list[i])
    end
  end

  local function write_argument(value)
    if math.type(value) == "float" then
      parts[#parts + 1] = pack("=c1d", "d", value)
    else
      write_value(value)
    end
  end

  local function write_order(order)
    parts[#parts + 1] = pack("=c1c1s8", "o", "s", order.builder)
    write_list(order, order.n, write_argument)
  end

  local function write_table(value, form, count)
    is_open[value] = true
    if form == "list" then
      write_list(value, count, write_value)
    else
      parts[#parts + 1] = pack("=c1j", "m", count)
      for key, item in next, value do
        write_argument(key)
        write_value(item)
      end
    end
    is_open[value] = nil
  end

  function write_value(value)
    if value == nil or type(value) == "boolean" then
      parts[#parts + 1] = value and "t" or value == nil and "n" or "f"
    elseif math.type(value) == "integer" then
      parts[#parts + 1] = pack("=c1j", "i", value)
    elseif type(value) == "string" then
      parts[#parts + 1] = pack("=c1s8", "s", value)
    else
      local form, count
      if type(value) == "table" and not debug.getmetatable(value) and not is_open[value] then
        form, count = wire.form_of(value)
      end
      local order = not form and (getmetatable(value) == Order and value or export(value))
      if form then
        write_table(value, form, count)
      elseif order then
        write_order(order)
      else
        write_argument(value)
      end
    end
  end

  write_list(values, values.n, write_value)
  return table.concat(parts)
end

local FORMATS = { i = "=j", d = "=d", s = "=s8" }

---@param message string
---@param builders table<string, function>
---@return table values with a count `n`
function wire.read(message, builders)
  local at = 2
  local read_value

  local function take(format)
    local value
    value, at = unpack(format, message, at)
    return value
  end

  local function read_items()
    local list, count = {}, take("=j")
    for i = 1, count do
      list[i] = read_value()
    end
    return list, count
  end

  function read_value()
    local tag = take("c1")
    if FORMATS[tag] then
      return take(FORMATS[tag])
    elseif tag == "l" then
      return (read_items())
    elseif tag == "m" then
      local map = {}
      for _ = 1, take("=j") do
        local key = read_value()
        map[key] = read_value()
      end
      return map
    elseif tag == "o" then
      local build = builders[read_value()]
      take("c1")
      local arguments, count = read_items()
      return (build(table.unpack(arguments, 1, count)))
    elseif tag == "n" then
      return nil
    end
    return tag == "t"
  end

  take("c1")
  local values, count = read_items()
  values.n = count
  return values
end

return wire

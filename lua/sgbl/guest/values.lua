---The values that one side holds for the other: our objects, and the host's arrays and functions.
local check = require("sgbl.check")
local fitted = require("sgbl.array.fitted")
local join = require("sgbl.base.join")
local native_array = require("sgbl.native.array")
local numpy = require("sgbl.native.numpy")
local positions = require("sgbl.base.positions")
local trace = require("sgbl.trace")
local wire = require("sgbl.guest.wire")

---The collector does not see the host's memory, so it is run once this much more has been lent.
local LENT_BYTES_TO_COLLECT = 32 << 20

local values = {}

---Those of src/guest/, and `call_host(id, ...)`. They are set when the guest starts.
---@type table<string, function>
values.native = {}

local held, last_id = {}, 0 ---@type table<integer, any>, integer
local returned, lent_bytes = {}, 0 ---@type integer[], number
local host_ids = setmetatable({}, { __mode = "k" }) ---@type table<function, integer>

local LOAN = {
  __gc = function(loan)
    returned[#returned + 1] = loan.id
  end,
}

---Whether a model's function is running: on symbols, on plain values to check those, or to predict.
---It must behave the same each time, so there the host gets our arrays in place of its own kind.
---@return boolean
function values.is_in_model()
  return trace.current() ~= nil or debug.getmetatable(0) ~= nil or fitted.is_in_force()
end

---@param ids integer[] of our values that the host has let go of
function values.release(ids)
  for _, id in ipairs(ids) do
    held[id] = nil
  end
end

---@return integer[] ids of the host's values that we no longer need
function values.take_returned()
  if lent_bytes > LENT_BYTES_TO_COLLECT then
    lent_bytes = 0
    collectgarbage()
  end
  local ids = returned
  returned = {}
  return ids
end

---@param value any
---@return integer id
local function hold(value)
  last_id = last_id + 1
  held[last_id] = value
  return last_id
end

---@param value any
---@return string?
function values.class_of(value)
  local class = debug.getmetatable(value)
  return class and rawget(class, "__name")
end

---@param value any an array or a symbol
---@return sgbl.WireOrder
function values.as_proxy(value)
  return wire.order("array", hold(value), trace.is_symbol(value), values.is_in_model())
end

---@param array sgbl.Array
---@return sgbl.WireOrder? order nil unless it is dense, and holds numbers
function values.as_memory(array)
  local address, stride, is_writable = values.native.locate(array)
  if not address then
    return nil
  end
  local is_float, is_mask = array.storage == "float", native_array.is_mask(array)
  local id, shape = hold(array), array.shape
  return wire.order("memory", id, address, shape, stride, is_float, is_writable, is_mask)
end

---A guarded table of results is copied as a plain one is, and its fields that are nil become None.
---@param value any
---@return sgbl.WireOrder
local function as_object(value)
  local class = debug.getmetatable(value) or {}
  local record_type = not (class.__name or class.__tostring) and class.__type
  local fields = record_type and join(value)
  if record_type and fields and wire.form_of(fields) == "map" then
    return wire.order("record", fields, require("sgbl.help.fields").public(record_type))
  end
  local can_be_made_again = not (class.__close or values.is_in_model())
  local pickled_as = class.__kind and "file" or can_be_made_again and "call" or nil
  return wire.order("object", hold(value), ("%p"):format(value), class.__name, pickled_as)
end

---What the host is to make of a value that is not copied.
---@param value any
---@return sgbl.WireOrder?
function values.export(value)
  if type(value) == "number" then
    return values.is_in_model() and wire.order("number", value) or nil
  elseif check.is_array(value) then
    local is_plain = not (native_array.labels(value) or values.is_in_model())
    local has_gaps = is_plain and native_array.is_mask(value) and value:isnan():any()
    return is_plain and not has_gaps and values.as_memory(value) or values.as_proxy(value)
  elseif trace.is_symbol(value) then
    return values.as_proxy(value)
  elseif host_ids[value] then
    return wire.order("own", host_ids[value])
  end
  return type(value) == "function" and wire.order("function", hold(value)) or as_object(value)
end

local builders = {}
values.builders = builders

---@param id integer
---@return any
function builders.own(id)
  return held[id]
end

---A model's graph reads an array later, when the host may have changed it, so it gets a copy.
---@param id integer
---@param address integer
---@param shape integer[]
---@param is_float boolean
---@param is_writable boolean
---@param bytes integer
---@return sgbl.Array
function builders.memory(id, address, shape, is_float, is_writable, bytes)
  lent_bytes = lent_bytes + bytes
  local loan = setmetatable({ id = id }, LOAN)
  local view = values.native.borrow(loan, address, shape, is_float, is_writable)
  return trace.current() and view:copy() or view
end

---@param array sgbl.Array
---@return sgbl.Array
function builders.mask(array)
  return native_array.set_mask(array, true)
end

---@param array sgbl.Array
---@param labels sgbl.Labels
---@param ordered? string[] the columns whose levels the user put in order
---@return sgbl.Array
function builders.labeled(array, labels, ordered)
  array:set_labels(labels)
  if ordered and #ordered > 0 then
    native_array.labels(array).ordered = positions(ordered)
  end
  return array
end

---@param ... any the data, indices, starts of rows and number of columns
---@return sgbl.Array
function builders.sparse(...)
  local matrix = numpy.join_sparse(...)
  if not matrix then
    check.fail("sgbl", "the sparse matrix is damaged")
  end
  return matrix --[[@as sgbl.Array]]
end

---`sgbl.model` looks at whether a function takes a second parameter.
---@param id integer
---@param takes_two boolean
---@return function
function builders.callback(id, takes_two)
  local loan = setmetatable({ id = id }, LOAN)
  local callback = function(...)
    return values.native.call_host(loan.id, ...)
  end
  if takes_two then
    callback = function(first, second, ...)
      return values.native.call_host(loan.id, first, second, ...)
    end
  end
  host_ids[callback] = id
  return callback
end

return values

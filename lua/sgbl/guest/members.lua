---The fields, methods and items of an object, as the host sees them.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local indexing = require("sgbl.guest.indexing")
local records = require("sgbl.files.records")
local sorted_keys = require("sgbl.base.sorted_keys")
local spelling = require("sgbl.base.spelling")
local trace = require("sgbl.trace")
local values = require("sgbl.guest.values")

local members = {}

---@param python string the class of exception
---@param format string
---@param ... any
local function refuse(python, format, ...)
  errors.raise_with("invalid", nil, nil, format:format(...), { python = python })
end

---The documented fields and methods of one of our objects, or the keys of any other table.
---@param owner any
---@return table<string, boolean>
local function names_of(owner)
  local names, class = {}, values.class_of(owner)
  class = class == "sgbl.Symbol" and "sgbl.Array" or class
  if class then
    for _, name in ipairs(require("sgbl.help.fields").public(class)) do
      names[name] = name:find("^%a") and true
    end
    local methods =
      require("sgbl.prompt.members").of_object(trace.is_symbol(owner) and arrays.zeros(1) or owner)
    for _, name in ipairs(methods) do
      names[name] = true
    end
  elseif type(owner) == "table" then
    for key in pairs(owner) do
      names[key] = type(key) == "string" or nil
    end
  end
  return names
end

---@param owner any
---@return string[]
function members.names(owner)
  return sorted_keys(names_of(owner))
end

---@param owner any
---@param name string
---@return any value nil only for a field that is documented
---@return boolean is_method
function members.field(owner, name)
  local class = values.class_of(owner)
  local value = owner[name]
  if value == nil and not names_of(owner)[name] then
    local hint = spelling.hint(name, names_of(owner))
    refuse("AttributeError", "%s has no field %q%s", class or "the table", name, hint)
  end
  local is_own = type(owner) == "table" and rawget(owner, name) ~= nil
  return value, type(value) == "function" and class ~= nil and not is_own
end

---A field that the object lacks would be stored, and never read.
---@param owner any
---@param name string
---@param value any
function members.set_field(owner, name, value)
  local class, names = values.class_of(owner), names_of(owner)
  if class and not debug.getmetatable(owner).__newindex and not names[name] then
    refuse("AttributeError", "%s has no field %q to set%s", class, name, spelling.hint(name, names))
  end
  owner[name] = value
end

---@param owner any
---@return sgbl.Array? rows nil unless the object is a table of numbers
function members.as_table(owner)
  local convert = (debug.getmetatable(owner) or {}).__as_table
  local rows = convert and convert(owner)
  return rows and (check.is_array(rows) and rows or records.to_array(rows))
end

---@param owner any
---@return boolean
local function is_sequence(owner)
  local has_length = (debug.getmetatable(owner) or {}).__len ~= nil
  return has_length or type(owner) == "table" and rawget(owner, 1) ~= nil
end

---@param owner any
---@return string[]? keys nil for a sequence
function members.keys(owner)
  if is_sequence(owner) then
    return nil
  end
  local rows = members.as_table(owner)
  if values.class_of(owner) and not rows then
    refuse("TypeError", "%s has no items", values.class_of(owner))
  end
  return rows and rows.row_names or members.names(owner)
end

---@param owner any
---@return integer
function members.length(owner)
  return #(members.keys(owner) or owner)
end

---@param owner any
---@param key any a position from 0, or any other key
---@return any
function members.item(owner, key)
  if math.type(key) == "integer" and is_sequence(owner) then
    if key < -#owner or key >= #owner then
      refuse("IndexError", "index %d is out of range for %d items", key, #owner)
    end
    key = key % #owner + 1
  end
  local value = owner[key]
  local rows = value == nil and type(key) == "string" and members.as_table(owner)
  if rows then
    return indexing.select(rows, { key })
  elseif value == nil then
    local hint = type(key) == "string" and spelling.hint(key, names_of(owner)) or ""
    refuse("KeyError", "there is no item %q%s", tostring(key), hint)
  end
  return value
end

return members

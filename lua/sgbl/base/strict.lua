---Makes a misspelled field of our objects an error in the user's code. sgbl's own code still reads
---nil, since it tells objects apart by their fields.
local is_user_at = require("sgbl.native.runtime").is_user_at

local strict = {}

---To be called by an `__index` that has found nothing. Names that start with "_" are left to other
---libraries, which probe for them.
---@param object any
---@param key any
function strict.missed(object, key)
  if type(key) == "string" and is_user_at(3) and not key:find("^_") then
    require("sgbl.help.fields").check(object, key)
  end
end

---The guarded classes that have been loaded, by name.
---@type table<string, table>
strict.classes = {}

---Wraps the `__index` of a metatable, which may be a function, a table or absent. The annotations
---of the type that `__name` or `__type` names tell which fields may be nil.
---@generic T: table
---@param class T
---@return T class
function strict.guard(class)
  local metatable = class --[[@as table]]
  strict.classes[metatable.__name or metatable.__type or ""] = metatable
  local lookup = rawget(metatable, "__index") or {}
  local is_function = type(lookup) == "function"
  function metatable.__index(object, key)
    local value
    if is_function then
      value = lookup(object, key)
    else
      value = lookup[key]
    end
    if value == nil then
      strict.missed(object, key)
    end
    return value
  end
  return class
end

---Guards a plain table of results.
---@generic T: table
---@param type_name string such as "sgbl.ModeInfo"
---@param fields T
---@return T fields
function strict.record(type_name, fields)
  return setmetatable(fields, strict.classes[type_name] or strict.guard({ __type = type_name }))
end

return strict

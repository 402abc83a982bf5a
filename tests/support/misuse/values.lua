-- Copies, descriptions and classes of the values that calls take and return.
local check = require("sgbl.check")

local values = {}

local DEEPEST = 4

function values.is_plain(value)
  return type(value) == "table" and getmetatable(value) == nil
end

-- The metatable of an array or of any other object.
function values.class_of(value)
  local class = (type(value) == "table" or type(value) == "userdata") and getmetatable(value)
  return type(class) == "table" and class or nil
end

-- The numbers and strings among the keys, in an order that is the same in every run.
function values.keys(container)
  local keys = {}
  for key in next, container do
    if type(key) == "number" or type(key) == "string" then
      table.insert(keys, key)
    end
  end
  table.sort(keys, function(a, b)
    return type(a) < type(b) or (type(a) == type(b) and a < b)
  end)
  return keys
end

-- Arrays and plain tables are copied. Objects are shared, unless `objects_too`.
function values.copy(value, objects_too, copies)
  if check.is_array(value) then
    return value:copy()
  elseif type(value) ~= "table" or not (objects_too or values.is_plain(value)) then
    return value
  end
  copies = copies or {}
  if not copies[value] then
    local copy = {}
    copies[value] = copy
    for key, field in next, value do
      copy[key] = values.copy(field, objects_too, copies)
    end
    setmetatable(copy, values.class_of(value))
  end
  return copies[value]
end

function values.describe(value, depth)
  depth = depth or 1
  if check.is_array(value) then
    return ("<%s, %s>"):format(check.describe(value), value.storage)
  elseif not values.is_plain(value) or depth > DEEPEST then
    return (check.describe(value):gsub("[%c\128-\255]", "?"))
  end
  local fields = {}
  for _, key in ipairs(values.keys(value)) do
    if #fields < 12 then
      local prefix = key == #fields + 1 and "" or key .. " = "
      table.insert(fields, prefix .. values.describe(value[key], depth + 1))
    end
  end
  return "{" .. table.concat(fields, ", ") .. "}"
end

return values

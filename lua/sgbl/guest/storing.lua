---What the host needs for its pickles.
local files = require("sgbl.files")
local strict = require("sgbl.base.strict")
local values = require("sgbl.guest.values")

local storing = {}

---A file holds a report as a plain table, so its class is named beside it.
---@param path string
---@param value any
---@return string? class
---@return string? source the file that defines it
function storing.save(path, value)
  files.save(path, value)
  local class = debug.getmetatable(value)
  if class.__kind == "table" and class.__tostring then
    return class.__name, debug.getinfo(class.__tostring, "S").source
  end
  return nil, nil
end

---@param path string
---@param class? string
---@param source? string
---@return any
function storing.load(path, class, source)
  local value = files.load(path)
  if class and source then
    require((source:match("(sgbl/.*)%.lua$"):gsub("/init$", ""):gsub("/", ".")))
    setmetatable(value, strict.classes[class])
  end
  return value
end

---@param array any
---@return table<string, string>
function storing.checksum(array)
  return require("sgbl").fingerprint({ array = array })
end

---@param object any
---@return table? state if the object can go back to one
function storing.state(object)
  return values.class_of(object) and object.restore and object:state() or nil
end

return storing

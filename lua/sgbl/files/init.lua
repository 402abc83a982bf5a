---sgbl.load and sgbl.save. The formats are the modules in sgbl/formats.
local check = require("sgbl.check")
local registry = require("sgbl.files.registry")

local sgbl = {}

---@param caller string
---@param action "load"|"save"
---@param path any
---@param options any
---@return sgbl.Format
---@return table options checked against the format's rules
local function prepare(caller, action, path, options)
  check.argument(caller, "path", path, registry.path_rule)
  check.argument(caller, "options", options or {}, check.table)
  local name, format = registry.choose(caller, path, options and options.format)
  if not format[action] then
    check.fail(caller, 'cannot %s the format "%s"', action, name)
  end
  local rules = { format = { check.string } }
  for key, rule in pairs(format[action .. "_options"] or {}) do
    rules[key] = rule
  end
  return format, check.options(caller, options, rules)
end

---@class sgbl.LoadOptions
---@field format? string such as "csv" or "ldac" (default: from the extension)

---Reads a file, gzipped or not, in the format that its extension names.
---```lua
---sgbl.save("weights.npy", sgbl.matrix({ { 1, 2 }, { 3, 4 } }))
---print(sgbl.load("weights.npy"))
---```
---@param path string
---@param options? sgbl.LoadOptions
---@return any
function sgbl.load(path, options)
  local format, checked = prepare("sgbl.load", "load", path, options)
  return format.load(path, checked)
end

---@class sgbl.SaveOptions
---@field format? string such as "csv" or "ldac" (default: from the extension)

---Writes a value in the format that the path's extension names, gzipped if it ends in `.gz`.
---```lua
---sgbl.save("run.npz", { step = 3, weights = sgbl.zeros(2, 3) })
---```
---@param path string
---@param value any
---@param options? sgbl.SaveOptions
function sgbl.save(path, value, options)
  local format, checked = prepare("sgbl.save", "save", path, options)
  format.save(path, value, checked)
end

return sgbl

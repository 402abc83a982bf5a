---NAME.npz, which a script writes and --load reads: the fitted `model`, beside all that turns a
---file into its input. docs/scripts.md lists the fields.
local inputs = require("lib.inputs")
local outputs = require("lib.outputs")

local model_file = {}

---@param options table
---@param fields table
---@param format? integer it rises when a field changes its meaning, or when one is added that older
---scripts must not miss (default 1)
function model_file.save(options, fields, format)
  fields.script, fields.format = options.name, format or 1
  sgbl.save(outputs.stage(".npz"), fields)
end

---@param value any
---@return string
local function type_of(value)
  return (getmetatable(value) or {}).__name or type(value)
end

---@param options table
---@param needed table<string, string> the type of each field that must be there
---@param highest_format? integer (default 1)
---@return table fields
function model_file.load(options, needed, highest_format)
  highest_format = highest_format or 1
  local path = options.load
  local fields = inputs.load(path, { format = "npz" })
  if type_of(fields) ~= "table" or type(fields.script) ~= "string" then
    inputs.refuse("%s is not a model that %s.lua wrote", path, options.name)
  elseif fields.script ~= options.name then
    inputs.refuse("%s is a model of %s.lua, not of %s.lua", path, fields.script, options.name)
  elseif math.type(fields.format) ~= "integer" or fields.format < 1 then
    inputs.refuse("%s is damaged: it gives no format", path)
  elseif fields.format > highest_format then
    local text = "%s needs a newer sgbl: it has format %d, and this %s.lua reads up to format %d"
    inputs.refuse(text, path, fields.format, options.name, highest_format)
  end
  for name, wanted in pairs(needed) do
    if type_of(fields[name]) ~= wanted then
      inputs.refuse('%s is damaged: its "%s" is no %s', path, name, wanted)
    end
  end
  return fields
end

return model_file

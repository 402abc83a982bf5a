---What a reader was told and what it found out. It stays with the data and with the models fitted
---to them, so that the option `like` can read another file in the same way.
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local labels = require("sgbl.array.labels")

local reading = {}

local CALLER = "sgbl.load"

---@class sgbl.Reading
---@field format string
---@field told table the options that hold for every file like this one
---@field found table what the format says of the file, which settles what another leaves open

---@param value table|userdata
---@return any
local function field_of(value)
  return value.reading
end

---The reading of an array, a coding or a model. One that was not made from a file has none.
---@param like any
---@return sgbl.Reading?
function reading.of(like)
  local has_fields, found = pcall(field_of, like)
  if like ~= nil and (not has_fields or type(like) == "string") then
    local problem = 'expected loaded data, a coding or a model as option "like", got %s'
    check.fail(CALLER, problem, check.describe(like))
  elseif like == nil or found == nil then
    return nil
  end
  local is_sound = type(found) == "table"
    and type(found.format) == "string"
    and type(found.told) == "table"
    and type(found.found) == "table"
  if not is_sound then
    check.fail(CALLER, 'the field "reading" of option "like" is damaged')
  end
  return found
end

---Those of `fields` that the format has rules for.
---@param fields table
---@param rules table<string, sgbl.OptionRule>
---@return table
local function known_part(fields, rules)
  local part = {}
  for name in pairs(rules) do
    part[name] = fields[name]
  end
  return part
end

---@param format sgbl.Format
---@param like sgbl.Reading
---@return table options that were told
---@return table found checked
function reading.recall(format, like)
  local found = known_part(like.found, format.found_rules or {})
  return known_part(like.told, format.load_options or {}),
    check.options(CALLER .. ', option "like"', found, format.found_rules or {})
end

---Leaves the reading on what was loaded: an array, or a table that may hold one as `X`.
---@param value sgbl.Array|table
---@param name string of the format
---@param format sgbl.Format
---@param options table as they were given
---@param found table
function reading.attach(value, name, format, options, found)
  local told = deep_copy(known_part(options, format.load_options))
  for option in pairs(format.options_of_one_file or {}) do
    told[option] = nil
  end
  local made = { format = name, told = told, found = found }
  if check.is_array(value) then
    labels.change(value, "reading", made)
    return
  end
  value.reading = deep_copy(made)
  if value.X then
    labels.change(value.X, "reading", made)
  end
end

return reading

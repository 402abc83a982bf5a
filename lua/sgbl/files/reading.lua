---What a reader was told and what it found out. It stays with the data and with the models fitted
---to them, so that the option `like` can read another file in the same way.
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local labels = require("sgbl.array.labels")
local registry = require("sgbl.files.registry")

local reading = {}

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
---@param caller string
---@param like any
---@return sgbl.Reading?
function reading.of(caller, like)
  local has_fields, found = pcall(field_of, like)
  if like ~= nil and (not has_fields or type(like) == "string") then
    local problem = 'expected loaded data, a coding or a model as option "like", got %s'
    check.fail(caller, problem, check.describe(like))
  elseif like == nil or found == nil then
    return nil
  end
  local is_sound = type(found) == "table"
    and type(found.format) == "string"
    and type(found.told) == "table"
    and type(found.found) == "table"
  if not is_sound then
    check.fail(caller, 'the field "reading" of option "like" is damaged')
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

---What the earlier reading means for a file in this format.
---@param caller string
---@param name string
---@param format sgbl.Format
---@param earlier? sgbl.Reading
---@return table options that were told
---@return table found checked
function reading.recall(caller, name, format, earlier)
  if not (earlier and registry.are_alike(name, earlier.format)) then
    return {}, {}
  end
  local rules = format.found_rules or {}
  local found = check.options(caller .. ', option "like"', known_part(earlier.found, rules), rules)
  return known_part(earlier.told, format.load_options or {}), found
end

---@param name string
---@param format sgbl.Format
---@param options table as they were given
---@param found table
---@return sgbl.Reading
function reading.new(name, format, options, found)
  local told = known_part(options, format.load_options)
  for option in pairs(format.options_of_one_file or {}) do
    told[option] = nil
  end
  return { format = name, told = deep_copy(told), found = found }
end

---Leaves the reading on what was loaded: an array, or a table that may hold one as `X`.
---@param value sgbl.Array|table
---@param made sgbl.Reading
function reading.attach(value, made)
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

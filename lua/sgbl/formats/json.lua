---JSON, as Stan's data files are written.
local check = require("sgbl.check")
local fs = require("sgbl.native.fs")
local levels = require("sgbl.array.levels")
local native = require("sgbl.native.json")
local records = require("sgbl.files.records")
local values = require("sgbl.files.values")

---The texts that would be read back as numbers.
local SPELLS_A_NUMBER = { nan = true, inf = true, infinity = true }
---The encoder refuses whatever lies this deep.
local REFUSED_DEPTH = 200

---@param array sgbl.Array
local function check_texts(array)
  for name, list in pairs(array:labels().levels) do
    for _, text in ipairs(list) do
      if SPELLS_A_NUMBER[text:lower():gsub("^[+-]", "")] then
        local problem =
          "column %s has the text %s, which is a number in JSON: save it as CSV or NPZ"
        check.fail("sgbl.save", problem, check.describe(name), check.describe(text))
      end
    end
  end
end

---A copy in which arrays with text are plain Lua. What JSON cannot hold is left for it to refuse.
---@param value any
---@param copies table<table, table> of the tables met so far
---@param depth integer
---@return any
local function with_texts(value, copies, depth)
  if check.is_array(value) and levels.first_text(value) then
    check_texts(value)
    return records.from_array(value)
  elseif type(value) ~= "table" or depth > REFUSED_DEPTH then
    return value
  elseif not copies[value] then
    local copy = {}
    copies[value] = copy
    for key, entry in next, value do
      copy[key] = with_texts(entry, copies, depth + 1)
    end
    setmetatable(copy, debug.getmetatable(value))
  end
  return copies[value]
end

---@type sgbl.Format
return {
  patterns = { "%.json$" },
  load_options = { encoding = values.encoding_option },
  load = function(path, options)
    return (native.read(values.source(path, options)))
  end,
  save = function(path, value)
    fs.write_atomically(path, native.encode(with_texts(value, {}, 1)) .. "\n")
  end,
}

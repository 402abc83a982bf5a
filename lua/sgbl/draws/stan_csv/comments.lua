---What draws know beside their values, as comment lines. They hold JSON in hexadecimal, so that
---neither Stan's parsers nor a spreadsheet can take a user's text for something else.
local array = require("sgbl.array")
local json = require("sgbl.native.json")
local native = require("sgbl.native.stan_csv")
local pack = require("sgbl.files.pack")
local unpack = require("sgbl.files.unpack")

local comments = {}

local BYTES_IN_LINE = 1000

---Captures the topic and a part of its text.
comments.PATTERN = "^# sgbl_([%l_]+) (%x+)"

---@param topic "fitted_on"|"notes"|"names"
---@param value table
---@return string lines
function comments.encode(topic, value)
  local prefix = ("# sgbl_%s "):format(topic)
  local meta, entries = pack(value)
  local lists, lines = {}, {}
  for _, entry in ipairs(entries) do
    lists[entry[1]:gsub("%.npy$", "")] = entry[2]:totable()
  end
  local text = json.encode({ meta, (pack(lists)) }, true)
  for first = 1, #text, BYTES_IN_LINE do
    local part = text:sub(first, first + BYTES_IN_LINE - 1)
    lines[#lines + 1] = prefix .. ("%02x"):rep(#part):format(part:byte(1, -1)) .. "\n"
  end
  return table.concat(lines)
end

---@param path string
---@param parts string[] what `PATTERN` found in each line
---@return table
function comments.decode(path, parts)
  local text = table.concat(parts):gsub("..", function(digits)
    return string.char(tonumber(digits, 16))
  end)
  local document, arrays = native.decode_json(text), {}
  for name, list in pairs(unpack(path, document[2], {})) do
    arrays[name] = type(list[1]) == "table" and array.matrix(list) or array.vector(list)
  end
  return unpack(path, document[1], arrays)
end

return comments

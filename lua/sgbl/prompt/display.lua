---Values as the prompt shows them. Tables read as Lua, cut short where they are long or deep.
local check = require("sgbl.check")
local runtime = require("sgbl.native.runtime")

local display = {}

local WIDTH = 80
local DEEPEST = 4
local MOST_ITEMS = 30
local MOST_FIELDS = 100
local MOST_VALUES = 1000 -- in all, since the limits above multiply
local LONGEST_STRING = 200
local LONGEST_VECTOR = 8 -- of a longer one, only the length is shown

---@param text string
---@param longest integer in bytes
---@return string
local function shorten(text, longest)
  if #text <= longest then
    return text
  end
  return text:sub(1, longest - 3):gsub("[\xC0-\xFF][\x80-\xBF]*$", "") .. "..."
end

---@param letter string
---@return string
local function escaped_if_unprintable(letter)
  if runtime.printable(letter) == letter then
    return letter
  end
  return ("\\%d"):rep(#letter):format(letter:byte(1, -1))
end

---@param text string
---@return string
local function quote(text)
  local quoted = ("%q"):format(shorten(text, LONGEST_STRING)):gsub("\\\n", "\\n")
  return (quoted:gsub("[\x80-\xFF][\x80-\xBF]*", escaped_if_unprintable))
end

---@param value any
---@return boolean
local function is_plain_table(value)
  local metatable = debug.getmetatable(value)
  return type(value) == "table" and not (metatable and rawget(metatable, "__tostring"))
end

---@param value function
---@return string
local function describe_function(value)
  local info = debug.getinfo(value, "S")
  if info.what == "C" then
    local _, name = debug.getupvalue(value, 1)
    return type(name) == "string" and "function " .. name or "function"
  end
  return ("function at %s:%d"):format(info.short_src, info.linedefined)
end

---Numbers, then strings, each in order; then the rest.
---@param a any
---@param b any
---@return boolean
local function key_order(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  elseif type(a) == "number" or type(a) == "string" then
    return a < b
  end
  return ("%p"):format(a) < ("%p"):format(b)
end

---@param value table
---@return integer length of its list part
---@return any[] keys the others
local function split_keys(value)
  local length, keys = 0, {}
  while rawget(value, length + 1) ~= nil do
    length = length + 1
  end
  for key in pairs(value) do
    if not (math.type(key) == "integer" and key >= 1 and key <= length) then
      table.insert(keys, key)
    end
  end
  return length, keys
end

---One line on a value.
---@param value any
---@return string
function display.brief(value)
  if type(value) == "string" then
    return quote(shorten(value, WIDTH))
  elseif type(value) == "function" then
    return describe_function(value)
  elseif check.is_array(value) then
    return (check.describe(value):gsub("^a ", ""))
  elseif is_plain_table(value) then
    local length, keys = split_keys(value)
    return (#keys == 0 and "list of %d" or "table of %d"):format(length + #keys)
  end
  return shorten(runtime.printable(tostring(value):match("[^\n]*")), WIDTH)
end

---On one line if it fits; else a line for each entry, or for as many as fit if `filled`.
---@param entries string[]
---@param filled boolean
---@param depth integer
---@return string
local function lay_out(entries, filled, depth)
  local width = WIDTH - 2 * depth
  local flat = "{ " .. table.concat(entries, ", ") .. " }"
  if #flat <= width and not flat:find("\n") then
    return #entries == 0 and "{}" or flat
  end
  local lines = {}
  for _, entry in ipairs(entries) do
    if filled and #lines > 0 and #lines[#lines] + #entry + 2 <= width then
      lines[#lines] = lines[#lines] .. " " .. entry .. ","
    else
      table.insert(lines, entry .. ",")
    end
  end
  return "{\n  " .. table.concat(lines, "\n"):gsub("\n", "\n  ") .. "\n}"
end

---@param vector sgbl.Array
---@return string
local function show_vector(vector)
  local entries = {}
  for position = 1, #vector do
    entries[position] = ("%.6g"):format(vector[position])
  end
  return "vector " .. lay_out(entries, true, 0)
end

---@param value any
---@param depth integer
---@param walk { open: table<table, boolean>, values: integer }
---@return string
local function show_inside(value, depth, walk)
  walk.values = walk.values + 1
  if type(value) == "string" then
    return quote(value)
  elseif check.is_array(value) and value.is_vector and #value <= LONGEST_VECTOR then
    return show_vector(value)
  elseif not is_plain_table(value) then
    return display.brief(value)
  elseif walk.open[value] then
    return "<cycle>"
  elseif depth > DEEPEST or walk.values > MOST_VALUES then
    return "{...}"
  end

  walk.open[value] = true
  local entries, length, keys = {}, split_keys(value)
  local filled = #keys == 0
  for position = 1, math.min(length, MOST_ITEMS) do
    table.insert(entries, show_inside(value[position], depth + 1, walk))
    filled = filled and type(value[position]) ~= "table" and type(value[position]) ~= "userdata"
  end
  if length > MOST_ITEMS then
    table.insert(entries, ("... %d more"):format(length - MOST_ITEMS))
  end
  table.sort(keys, key_order)
  for position = 1, math.min(#keys, MOST_FIELDS) do
    local key = keys[position]
    local is_name = type(key) == "string" and key:find("^[%a_][%w_]*$") and load("local " .. key)
    local label = is_name and key or "[" .. display.brief(key) .. "]"
    table.insert(entries, label .. " = " .. show_inside(value[key], depth + 1, walk))
  end
  if #keys > MOST_FIELDS then
    table.insert(entries, ("... %d more"):format(#keys - MOST_FIELDS))
  end
  walk.open[value] = nil
  return lay_out(entries, filled, depth)
end

---@param value any
---@return string
function display.full(value)
  if type(value) == "function" then
    local topic = require("sgbl.help.catalog").by_value[value]
    local heading = topic and require("sgbl.help.outline").heading(topic)
    return heading and "function " .. heading or describe_function(value)
  elseif is_plain_table(value) then
    value = show_inside(value, 1, { open = {}, values = 0 })
  end
  return runtime.printable(tostring(value), true)
end

---Side by side if each fits on a line.
---@param values table packed
---@return string
function display.values(values)
  local texts = {}
  for position = 1, values.n do
    texts[position] = display.full(values[position])
  end
  return table.concat(texts, table.concat(texts):find("\n") and "\n" or "\t")
end

return display

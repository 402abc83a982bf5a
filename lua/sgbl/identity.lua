---What a run was started with, as short texts that a later run can be compared against.
local check = require("sgbl.check")
local checksum = require("sgbl.native.checksum")

local identity = {}

local MAX_DEPTH = 16
local LONGEST_TEXT = 80
local MOST_DIFFERENCES = 5

---@alias sgbl.Identity table<string, string> by path, such as "optimizer.learning_rate"

---Equal numbers get equal texts, so 1 is 1.0, and unequal ones different texts.
---@param value number
---@return string
local function number_text(value)
  if value ~= value then
    return "nan"
  end
  local whole = math.tointeger(value)
  if whole then
    return tostring(whole)
  end
  local short = ("%.15g"):format(value)
  return tonumber(short) == value and short or ("%.17g"):format(value)
end

---@param value any
---@return boolean
local function is_plain_table(value)
  local class = getmetatable(value)
  return type(value) == "table" and not (type(class) == "table" and class.__name)
end

---@param caller string
---@param depth integer
local function check_depth(caller, depth)
  if depth > MAX_DEPTH then
    check.fail(caller, "cannot compare tables nested over %d deep, or in a cycle", MAX_DEPTH)
  end
end

---Nil for a function. An object stands for its class, since its state changes during a run.
---@param caller string
---@param value any
---@param depth integer
---@return string?
local function text_of(caller, value, depth)
  if type(value) == "number" then
    return number_text(value)
  elseif type(value) == "string" then
    return (
      ("%q"):format(value):gsub("[\128-\255]", function(byte)
        return "\\" .. byte:byte()
      end)
    )
  elseif type(value) == "function" then
    return nil
  elseif check.is_array(value) then
    return ("%s (%s, checksum %08x)"):format(check.describe(value), value.storage, checksum(value))
  elseif not is_plain_table(value) then
    return check.describe(value)
  end

  check_depth(caller, depth)
  local parts, named = {}, {}
  for index, item in ipairs(value) do
    parts[index] = text_of(caller, item, depth + 1) or "function"
  end
  for key, item in pairs(value) do
    local text = not parts[key] and text_of(caller, item, depth + 1)
    named[#named + 1] = text and ("%s = %s"):format(key, text) or nil
  end
  table.sort(named)
  return "{ " .. table.concat(table.move(named, 1, #named, #parts + 1, parts), ", ") .. " }"
end

---@param caller string
---@param texts sgbl.Identity
---@param prefix string
---@param values table
---@param depth integer
local function add_fields(caller, texts, prefix, values, depth)
  check_depth(caller, depth)
  for key, value in pairs(values) do
    local path = prefix .. tostring(key)
    if is_plain_table(value) and value[1] == nil then
      add_fields(caller, texts, path .. ".", value, depth + 1)
    else
      local text = text_of(caller, value, depth + 1)
      if text and #text > LONGEST_TEXT then
        text = ("%s... (checksum %08x)"):format(text:sub(1, 40), checksum(text))
      end
      texts[path] = text
    end
  end
end

---@param caller string
---@param values table options and data, by name
---@return sgbl.Identity
function identity.of(caller, values)
  local texts = {}
  add_fields(caller, texts, "", values, 1)
  return texts
end

---Says what differs, as in "batch_size was 100 and is now 200", or returns nil.
---@param before sgbl.Identity
---@param now sgbl.Identity
---@return string?
function identity.differences(before, now)
  local found = {}
  for path, text in pairs(before) do
    if now[path] ~= text then
      found[#found + 1] = ("%s was %s and is now %s"):format(path, text, now[path] or "not given")
    end
  end
  for path, text in pairs(now) do
    if before[path] == nil then
      found[#found + 1] = ("%s was not given and is now %s"):format(path, text)
    end
  end
  table.sort(found)
  local shown = math.min(#found, MOST_DIFFERENCES)
  local rest = #found > shown and ("; and %d more"):format(#found - shown) or ""
  return shown > 0 and table.concat(found, "; ", 1, shown) .. rest or nil
end

return identity

---Ids of users and items. They are kept as text, so 7, "7" and "7.0" are one id and "007" is
---another.
local array = require("sgbl.array")
local check = require("sgbl.check")
local compose = require("sgbl.native.compose")
local positions = require("sgbl.base.positions")

local ids = {}

---@alias sgbl.Id string|integer

---Nil for a float that is not whole, or that is so large that it may have been rounded.
---@param id any
---@return string?
local function text_of(id)
  if math.type(id) == "float" then
    id = math.abs(id) < 2 ^ 53 and math.tointeger(id)
  end
  if type(id) == "string" then
    local digit, zeros = id:match("^(%d)e%+([01]%d)$") -- as R writes a round number
    return digit and digit .. ("0"):rep(tonumber(zeros) --[[@as integer]])
      or id:match("^(%d+)%.0$")
      or id:find("[\128-\255]") and compose(id)
      or id
  end
  return math.type(id) == "integer" and tostring(id) or nil
end

ids.rule = check.rule("text or an exact integer", function(id)
  return text_of(id) ~= nil
end, text_of)

ids.list_rule = check.rule("a list or vector of ids", function(value)
  if check.is_array(value) then
    return value.is_vector
  end
  return type(value) == "table" and getmetatable(value) == nil and (#value > 0 or not next(value))
end)

---The different ids in order of arrival, and the place among those of each one given.
---@param caller string
---@param role "user"|"item"
---@param given sgbl.Id[]|sgbl.Array
---@return string[]
---@return sgbl.Array
function ids.encode(caller, role, given)
  local list, known, codes = {}, {}, array.zeros(#given)
  local levels = check.is_array(given) and given:levels()
  for row = 1, #given do
    local id = text_of(levels and levels[given[row]] or given[row])
      or check.argument(caller, ("%s %d"):format(role, row), given[row], ids.rule)
    if not known[id] then
      list[#list + 1] = id
      known[id] = #list
    end
    codes[row] = known[id]
  end
  return list, codes
end

---Gives the ids of a file their one spelling, which may make two of them one.
---@param caller string
---@param role "user"|"item"
---@param list string[]
---@param codes sgbl.Array
---@return string[]
---@return sgbl.Array
function ids.respell(caller, role, list, codes)
  for _, id in ipairs(list) do
    if id:find("^%d[.,]%d+E%+1%d$") then
      local text = 'the %s "%s" has lost digits in a spreadsheet; save that column as text'
      check.fail(caller, text, role, id)
    end
  end
  local spelled, places = ids.encode(caller, role, list)
  return spelled, places:take(codes)
end

---The place of each id, under its one spelling too, which a stored list may lack.
---@param list string[]
---@return table<string, integer>
function ids.index(list)
  local index = positions(list)
  for code, id in ipairs(list) do
    local spelled = text_of(id) or id
    index[spelled] = index[spelled] or code
  end
  return index
end

---Turns codes of `list` into those of `index`, with 0 for an id that it lacks.
---@param list string[]
---@param codes sgbl.Array
---@param index table<string, integer>
---@return sgbl.Array
function ids.recode(list, codes, index)
  local translated = array.zeros(#list)
  for code, id in ipairs(list) do
    translated[code] = index[id] or index[text_of(id)] or 0
  end
  return translated:take(codes)
end

---Leaves out the ids that no code stands for.
---@param list string[]
---@param codes sgbl.Array
---@return string[]
---@return sgbl.Array
function ids.compact(list, codes)
  local kept = {}
  for place, code in ipairs(codes:unique()) do
    kept[place] = list[code]
  end
  return kept, ids.recode(list, codes, positions(kept))
end

return ids

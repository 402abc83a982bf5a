---Suggestions for mistyped names.
local spelling = {}

local LONGEST_NAME = 64
local LONGEST_HINT = 300

---Levenshtein distance.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local previous = {}
  for j = 0, #b do
    previous[j] = j
  end
  for i = 1, #a do
    local current = { [0] = i }
    for j = 1, #b do
      local substitution = previous[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
      current[j] = math.min(substitution, previous[j] + 1, current[j - 1] + 1)
    end
    previous = current
  end
  return previous[#b]
end

---@param typed string
---@param names string[]
---@return string? name one that other tools call `typed`
local function translate(typed, names)
  local other_names = require("sgbl.base.other_names")
  for _, name in ipairs(names) do
    for _, other in ipairs(other_names[name] or {}) do
      if other == typed then
        return name
      end
    end
  end
  return nil
end

---Text to append to a message: the nearest key of `known`, or all of them when none is near.
---@param name any
---@param known table<string, any>
---@return string
function spelling.hint(name, known)
  local names = {}
  for candidate in pairs(known) do
    names[#names + 1] = tostring(candidate)
  end
  table.sort(names)

  local typed = tostring(name):sub(1, LONGEST_NAME):lower()
  local nearest, least = nil, math.max(2, #typed // 3) + 1
  for _, candidate in ipairs(names) do
    local edits = distance(typed, candidate:lower())
    if #typed >= 3 and candidate:find(typed, 1, true) then
      edits = math.min(edits, 2)
    end
    if edits < least then
      nearest, least = candidate, edits
    end
  end
  nearest = translate(typed, names) or nearest
  if nearest then
    return ('; did you mean "%s"?'):format(nearest)
  end
  return #names > 0 and "; the choices are " .. table.concat(names, ", ") or ""
end

---The same, with a long list of choices cut short.
---@param name any
---@param known table<string, any>
---@return string
function spelling.short_hint(name, known)
  local hint = spelling.hint(name, known)
  return #hint <= LONGEST_HINT and hint or hint:sub(1, LONGEST_HINT):gsub(",[^,]*$", "") .. ", ..."
end

return spelling

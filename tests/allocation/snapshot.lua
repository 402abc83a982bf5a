-- What an example's variables hold: as text to compare, and as a way back to it.
local check = require("sgbl.check")
local checksum = require("sgbl.native.checksum")

local snapshot = {}

local function state_of(object)
  local has_state, state = pcall(function()
    return getmetatable(object) and object:state()
  end)
  return has_state and type(state) == "table" and state or nil
end

local function describe(value, seen)
  local kind = type(value)
  if check.is_array(value) then
    return ("%s %x"):format(check.describe(value), checksum(value))
  elseif kind ~= "table" and kind ~= "userdata" then
    return (kind == "function" or kind == "thread") and kind or ("%q"):format(value)
  elseif seen[value] then
    return "a cycle"
  end
  seen[value] = true
  local is_plain = kind == "table" and not getmetatable(value)
  local fields = {}
  for key, field in pairs(is_plain and value or state_of(value) or {}) do
    if type(key) == "number" or type(key) == "string" and not key:find("seconds") then
      table.insert(fields, ("%s = %s"):format(key, describe(field, seen)))
    end
  end
  seen[value] = nil
  table.sort(fields)
  return ("%s{%s}"):format(is_plain and "" or check.describe(value), table.concat(fields, ", "))
end

function snapshot.describe(variables)
  local plain = {}
  for name, value in next, variables do
    plain[name] = value
  end
  return describe(plain, {})
end

-- Shows two descriptions around their first difference.
function snapshot.difference(actual, expected)
  local place = 1
  while actual:byte(place) == expected:byte(place) do
    place = place + 1
  end
  local first, last = math.max(place - 60, 1), place + 100
  return ("got %s\n    not %s"):format(actual:sub(first, last), expected:sub(first, last))
end

local function add_steps(value, steps, seen)
  if (type(value) ~= "table" and type(value) ~= "userdata") or seen[value] then
    return
  end
  seen[value] = true
  if check.is_array(value) then
    return table.insert(steps, { value.assign, value, value:copy() })
  end
  local state = state_of(value)
  if state then
    table.insert(steps, {
      function()
        value:restore(state)
      end,
    })
  end
  if type(value) == "table" then
    local kept = {}
    for key, field in next, value do
      kept[key] = field
      add_steps(field, steps, seen)
    end
    -- An object's private fields stay as the failure left them.
    if not getmetatable(value) or seen[1] == value then
      table.insert(steps, {
        function()
          for key in next, value do
            rawset(value, key, nil)
          end
          for key, field in next, kept do
            rawset(value, key, field)
          end
        end,
      })
    end
  end
end

-- Returns a function that puts back the arrays, the plain tables and the states of the objects. A
-- call that fails half way has moved its generator or its chain on, as an interrupted one has.
function snapshot.take(variables)
  local steps = {}
  add_steps(variables, steps, { variables })
  return function()
    for _, step in ipairs(steps) do
      pcall(table.unpack(step)) -- some arrays and objects cannot be written
    end
  end
end

return snapshot

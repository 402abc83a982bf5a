-- Asks a running function what it accepts, by spoiling a valid call and reading the error, which
-- lists the choices. So it sees the checks in C as well as those in Lua.
local join = require("sgbl.base.join")
local sorted_keys = require("sgbl.base.sorted_keys")
local types = require("support.api.types")
local values = require("support.misuse.values")

local accepted = {}

local NO_SUCH_NAME = ("q"):rep(24)
local NO_SUCH_VALUE = coroutine.create(print)

-- Options that take a name whose choices are looked up only after the other checks.
local NAMES = { alphabet = true, combiner = true, format = true, method = true, optimizer = true }
NAMES.sampler, NAMES.schedule = true, true

-- Options whose value decides which other options there are.
local SELECTORS = { "format", "method", "optimizer" }

-- The call with one argument replaced.
local function with_argument(call, position, value)
  local changed = values.copy(call)
  changed[position], changed.n = value, math.max(call.n, position)
  return changed
end

local function with_option(call, position, name, value)
  local options = values.is_plain(call[position]) and values.copy(call[position]) or {}
  options[name] = value
  return with_argument(call, position, options)
end

local function error_of(call)
  local succeeded, message = pcall(call.callee, table.unpack(call, 1, call.n))
  return not succeeded and tostring(message) or ""
end

-- The names that an error offers, as a set.
local function choices_in(message)
  local choices = {}
  for name in (message:match("the choices are (.*)") or ""):gmatch("[%w_]+") do
    choices[name] = true
  end
  local expected = message:match("expected (.-) as ") or message:match("expected (.-), got") or ""
  for name in expected:gmatch('"([^"]*)"') do
    choices[name] = true
  end
  return choices
end

-- The names of the options that `action` accepts, when given an unknown one.
function accepted.names(action)
  return choices_in(error_of({ { [NO_SUCH_NAME] = true }, n = 1, callee = action }))
end

-- `spoil(value)` gives the call with that value in the place that `line` of the record names.
local function compare_choices(findings, line, item, spoil)
  local documented, choices = types.choices(item.type), choices_in(error_of(spoil(NO_SUCH_VALUE)))
  if NAMES[item.name] or next(choices) == nil and next(documented) then
    choices = join(choices, choices_in(error_of(spoil(NO_SUCH_NAME))))
  end
  for choice in pairs(choices) do
    findings.add(("%s = %q"):format(line, choice))
    if not documented[choice] and (next(documented) or not NAMES[item.name]) then
      findings.complain("%s accepts %q, which its type does not list", line, choice)
    end
  end
  return choices, documented
end

local function complain_of_refused(findings, line, documented, choices)
  for choice in pairs(documented) do
    if not choices[choice] then
      findings.complain("%s lists %q, which its error does not offer", line, choice)
    end
  end
end

-- The call, and one for each value of an option such as `method`. The second result has those of
-- them that change `method`.
local function variants_of(call, position, documented)
  local variants, by_method = { call }, {}
  for _, name in ipairs(SELECTORS) do
    local spoiled = documented[name] and with_option(call, position, name, NO_SUCH_NAME)
    for _, choice in ipairs(sorted_keys(spoiled and choices_in(error_of(spoiled)) or {})) do
      local variant = with_option(call, position, name, choice)
      by_method[#by_method + 1] = name == "method" and variant or nil
      table.insert(variants, with_argument(call, position, { [name] = choice }))
    end
  end
  return variants, by_method
end

local function compare_options(findings, topic, call, position, parameter)
  local documented, takers = {}, {}
  for _, field in ipairs(types.fields(parameter.type)) do
    documented[field.name] = field
  end
  local variants, by_method = variants_of(call, position, documented)
  for _, variant in ipairs(variants) do
    for name in pairs(choices_in(error_of(with_option(variant, position, NO_SUCH_NAME, true)))) do
      takers[name] = takers[name] or {}
      table.insert(takers[name], variant)
    end
  end

  for name in pairs(takers) do
    if not documented[name] and not name:find("^%d") then
      findings.complain("%s accepts the option %s, which has no ---@field", topic.name, name)
    end
  end
  for name, field in pairs(documented) do
    local line, offered = topic.name .. " option " .. name, {}
    if not takers[name] then
      findings.complain("%s is documented, but not accepted", line)
    end
    for _, variant in ipairs(takers[name] or {}) do
      local choices = compare_choices(findings, line, field, function(value)
        return with_option(variant, position, name, value)
      end)
      for choice in pairs(choices) do
        offered[choice] = true
      end
    end
    complain_of_refused(findings, line, takers[name] and types.choices(field.type) or {}, offered)
  end
  return by_method
end

-- `call` is a packed list of valid arguments with its `callee`. `offset` of them come before those
-- that the help lists. Returns the same call with each other `method`.
function accepted.compare(findings, topic, call, offset)
  local by_method = {}
  for number, parameter in ipairs(types.parameters(topic)) do
    local position = offset + number
    if parameter.name == "options" then
      by_method = compare_options(findings, topic, call, position, parameter)
    elseif NAMES[parameter.name] or next(types.choices(parameter.type)) then
      local line = ("%s parameter %d %s"):format(topic.name, number, parameter.name)
      local choices, documented = compare_choices(findings, line, parameter, function(value)
        return with_argument(call, position, value)
      end)
      complain_of_refused(findings, line, documented, choices)
    end
  end
  return by_method
end

return accepted

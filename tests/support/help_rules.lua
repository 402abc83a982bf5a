-- What the help of a public name must have. Each rule returns a list of things to mend.
require("sgbl.help.catalog") -- loads every module
local index = require("sgbl.help.index")
local members = require("sgbl.prompt.members")
local sorted_keys = require("sgbl.base.sorted_keys")

local rules = {}

local function complaints_about(topic)
  local comment, found = topic.comment, {}
  local place = comment and ("lua/%s:%d: "):format(comment.file, comment.line) or ""
  return found,
    function(format, ...)
      table.insert(found, place .. topic.name .. " " .. format:format(...))
    end
end

local function check_parameters(comment, complain)
  local documented = { self = true }
  for _, parameter in ipairs(comment.parameters) do
    documented[parameter.name] = true
    local fields = index.fields_in(parameter.type, true)
    if parameter.name == "options" and #fields == 0 and not parameter.type:find("{") then
      complain("needs a ---@class with a ---@field for each option, not %s", parameter.type)
    end
  end
  for _, argument in ipairs(comment.arguments or {}) do
    if not documented[argument] then
      complain("needs a ---@param for %s", argument)
    end
  end
end

function rules.comment(topic)
  local found, complain = complaints_about(topic)
  if not topic.comment then
    local short_name = topic.name:match("[%w_]+%.[%w_]+$") or topic.name
    complain("needs a doc comment above `function %s(` or `%s =`", short_name, short_name)
    return found
  end
  if topic.comment.text == "" then
    complain("needs a sentence that says what it is for")
  end
  if topic.kind == "function" then
    if #topic.comment.examples == 0 then
      complain("needs an example between ---```lua and ---```")
    end
    check_parameters(topic.comment, complain)
  end
  return found
end

-- `accepted` maps each option that the function really takes to whether it has a default.
function rules.options(topic, accepted)
  local found, complain = complaints_about(topic)
  local texts, takes_options = {}, false
  for _, parameter in ipairs(topic.comment and topic.comment.parameters or {}) do
    takes_options = takes_options or parameter.name == "options"
    for name in parameter.type:gmatch("([%w_]+)%??:") do
      texts[name] = parameter.text
    end
    for _, field in ipairs(index.fields_in(parameter.type)) do
      texts[field.name] = texts[field.name] or field.text
    end
  end
  for _, name in ipairs(takes_options and sorted_keys(accepted) or {}) do
    if not texts[name] then
      complain("takes the option %s, which has no ---@field", name)
    elseif accepted[name] and not texts[name]:lower():find("default") then
      complain("has a default for the option %s: add (default ...) to its ---@field", name)
    end
  end
  return found
end

-- Every live table with a __name, found by way of fields and upvalues.
local function live_classes()
  local classes, seen = {}, {}
  local function visit(value)
    if (type(value) ~= "table" and type(value) ~= "function") or seen[value] then
      return
    end
    seen[value] = true
    if type(value) == "function" then
      for position = 1, debug.getinfo(value, "u").nups do
        visit((select(2, debug.getupvalue(value, position))))
      end
      return
    end
    if type(rawget(value, "__name")) == "string" then
      classes[value.__name] = value
    end
    for _, field in next, value do
      visit(field)
    end
  end
  seen[_G], seen[package.loaded], seen[package] = true, true, true
  for name, module in pairs(package.loaded) do
    visit(name:find("^sgbl") and module)
  end
  for name, class in pairs(debug.getregistry()) do
    visit(type(name) == "string" and name:find("^sgbl%.") and class)
  end
  return classes
end

local classes = live_classes()

-- Catches the methods that the sources do not spell out: those in C and those made in a loop.
function rules.methods(topic)
  local found, complain = complaints_about(topic)
  local known = {}
  for _, name in ipairs(index.types_in(topic.type)) do
    for method in pairs(index.types[name].methods) do
      known[method] = true
    end
  end
  local class = classes[topic.type]
  for _, name in ipairs(class and members.of_class(class) or {}) do
    if not known[name] then
      complain("needs a doc comment above `function %s:%s(`, in lua/meta/ if C", topic.name, name)
    end
  end
  return found
end

return rules

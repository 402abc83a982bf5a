---Finds the help for a name or a value.
local catalog = require("sgbl.help.catalog")
local check = require("sgbl.check")
local index = require("sgbl.help.index")
local spelling = require("sgbl.base.spelling")
local text = require("sgbl.help.text")
local workspace = require("sgbl.prompt.workspace")

local lookup = {}

---@param value any
---@return string?
local function class_of(value)
  local metatable = debug.getmetatable(value)
  local name = metatable and rawget(metatable, "__name")
  return type(name) == "string" and name or nil
end

---A method is known by its public name if it is in C, and by its place if it is in Lua.
---@param value function
---@return sgbl.help.Topic?
local function method_topic(value)
  local info = debug.getinfo(value, "S")
  if info.what == "C" then
    return catalog.by_name[select(2, debug.getupvalue(value, 1)) or ""]
  end
  for _, topic in ipairs(catalog.topics) do
    local comment = topic.comment
    if
      comment
      and comment.line == info.linedefined
      and info.source == "=[sgbl] " .. comment.file
    then
      return topic
    end
  end
  return nil
end

---@param value any
---@return sgbl.help.Topic?
function lookup.topic_of_value(value)
  if catalog.by_value[value] then
    return catalog.by_value[value]
  elseif type(value) == "function" then
    return method_topic(value)
  end
  return catalog.by_name[(class_of(value) or ""):gsub("^sgbl%.", "")]
end

---@param object any
---@param name string
---@return sgbl.help.Topic?
function lookup.method_of(object, name)
  local found, method = pcall(function()
    return object[name]
  end)
  local topic = found and type(method) == "function" and lookup.topic_of_value(method)
  return topic or catalog.methods_of(class_of(object) or "")[name]
end

---The value of a global or of a field of one, such as "data.train".
---@param path string
---@return any
local function value_at(path)
  local found, value = pcall(function()
    local value = workspace.environment
    for key in path:gmatch("[^.:]+") do
      value = value[key]
    end
    return value
  end)
  return found and path:find("^[%a_]") and value or nil
end

---@param class string
---@param name string
---@return sgbl.help.Topic?
local function class_with_field(class, name)
  for _, field in ipairs(index.fields_in(class)) do
    if field.name == name then
      return catalog.by_name[class:gsub("^sgbl%.", "")]
    end
  end
  return nil
end

---A public name, with or without "sgbl.", or a variable of the user's, or a member of one.
---@param name string
---@return sgbl.help.Topic?
function lookup.topic_of_name(name)
  local owner, method = name:match("^(.+)[.:]([%w_]+)$")
  local class = owner and (class_of(value_at(owner)) or ("sgbl." .. owner:gsub("^sgbl%.", "")))
  local value = value_at(name)
  return (class and catalog.methods_of(class)[method])
    or (value ~= nil and lookup.topic_of_value(value))
    or catalog.by_name[name]
    or catalog.by_name["sgbl." .. name]
    or catalog.by_name[name:gsub("^sgbl%.", "")]
    or (class and class_with_field(class, method))
end

---@param value any
---@return string
local function describe_unknown(value)
  local info = type(value) == "function" and debug.getinfo(value, "S")
  if info and info.what ~= "C" then
    return ("no help for the function defined at %s:%d"):format(info.short_src, info.linedefined)
  elseif info then
    return "no help for this function; Lua's own are at https://www.lua.org/manual/5.4/"
  end
  return "no help for " .. check.describe(value)
end

---Tries the last part of a name, so that "fit" finds "Rbm:fit".
---@param name string
---@return string
local function describe_by_last_name(name)
  local last_name, matches, last_names = (name:match("[%w_]*$")):lower(), {}, {}
  for _, topic in ipairs(catalog.topics) do
    local candidate = topic.name:match("[%w_]+$")
    last_names[candidate] = true
    if candidate:lower() == last_name then
      table.insert(matches, topic)
    end
  end
  local is_qualified = name:find("[.:]") ~= nil
  if #matches == 1 and not is_qualified then
    return text.page(matches[1])
  elseif #matches > 0 then
    return ("%q may mean:\n%s"):format(name, text.list(matches))
  end
  local hint = spelling.hint(last_name, last_names)
  return ("no help for %q%s"):format(name, hint:find("did you mean") and hint or "; try apropos")
end

---@param subject any a name or a value
---@return string
function lookup.describe(subject)
  if type(subject) ~= "string" then
    local topic = lookup.topic_of_value(subject)
    return topic and text.page(topic) or describe_unknown(subject)
  end
  local topic, value = lookup.topic_of_name(subject), value_at(subject)
  if topic then
    return text.page(topic)
  end
  return value ~= nil and describe_unknown(value) or describe_by_last_name(subject)
end

return lookup

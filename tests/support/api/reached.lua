-- Compares what a user can reach in a value with what its type documents.
local catalog = require("sgbl.help.catalog")
local check = require("sgbl.check")
local index = require("sgbl.help.index")
local members = require("sgbl.prompt.members")
local types = require("support.api.types")
local values = require("support.misuse.values")

local reached = {}

local DEEPEST = 4

-- Lua's metamethods that stand for something that a program can write.
local OPERATORS = "add band bnot bor bxor call close concat div eq idiv le len lt mod mul newindex "
  .. "pairs pow shl shr sub tostring unm"

local function keys_of(value)
  local keys = {}
  for _, iterate in ipairs({
    pairs,
    function()
      return next, value
    end,
  }) do
    pcall(function() -- most userdata have no keys to list
      for key in iterate(value) do
        keys[key] = type(key) == "string" and not key:find("^_") or nil
      end
    end)
  end
  return keys
end

local function is_internal(expression, key)
  for _, name in ipairs(index.types_in(expression)) do
    if index.types[name].is_internal[key] then
      return true
    end
  end
  return false
end

local function compare_fields(findings, place, value, expression, fields, depth)
  local keys = keys_of(value)
  for _, field in ipairs(fields) do
    local _, inner = pcall(function()
      return value[field.name]
    end)
    if inner == nil and not field.optional and not field.type:find("%?$") then
      findings.complain("%s is documented to have the field %s, but has none", place, field.name)
    end
    keys[field.name] = nil
    reached.value(findings, place .. "." .. field.name, inner, field.type, depth + 1)
  end
  for key in pairs(keys) do
    if not is_internal(expression, key) then
      local advice = "document it, or mark its ---@field as package or (internal)"
      findings.complain("%s has the field %s: %s", place, key, advice)
    end
  end
end

-- The class that the help declares, if it extends the one that the object's metatable names.
local function type_of_object(class, expression)
  for name in expression:gmatch("sgbl%.[%w_]+") do
    for _, ancestor in ipairs(index.types_in(name)) do
      if ancestor == class.__name then
        return name
      end
    end
  end
  return class.__name
end

local function add_operators(findings, name, class)
  for operator in OPERATORS:gmatch("%S+") do
    if class["__" .. operator] then
      findings.add(name .. " metamethod __" .. operator)
    end
  end
end

local function compare_object(findings, object, class, expression, depth)
  local type_name = type_of_object(class, expression)
  local name = type_name:gsub("^sgbl%.", "")
  add_operators(findings, class.__name:gsub("^sgbl%.", ""), class)
  for _, method in ipairs(members.of_class(class)) do
    if not catalog.methods_of(type_name)[method] then
      findings.complain("%s:%s can be called, but has no help", name, method)
    end
  end
  if not types.class_of(type_name) then
    findings.complain("%s is a class without help", name)
  elseif not check.is_array(object) or depth == 1 then
    compare_fields(findings, name, object, type_name, types.class_fields(type_name), depth)
  end
end

-- `expression` is the value's documented type, and `place` says where it was found.
function reached.value(findings, place, value, expression, depth)
  local class = values.class_of(value)
  depth = depth or 1
  if depth > DEEPEST then
    return
  elseif class and class.__name then
    return compare_object(findings, value, class, expression, depth)
  elseif type(value) ~= "table" then
    return
  end
  local element = expression:match("^(.*)%[%]%??$") or expression:match("^table<.-, (.*)>%??$")
  local fields = types.fields(expression)
  if element then
    for _, item in pairs(value) do
      reached.value(findings, place .. "[]", item, element, depth + 1)
    end
  elseif #fields > 0 then
    compare_fields(findings, place, value, expression, fields, depth)
  end
end

-- The values of a module that are neither functions nor modules, such as sgbl.cluster.rank.
function reached.module(findings, topic, module)
  local documented = {}
  for _, field in ipairs(index.types[topic.name] and index.types[topic.name].fields or {}) do
    documented[field.name] = true
  end
  for key in pairs(module) do
    local name = topic.name .. "." .. key
    if not catalog.by_name[name] then
      findings.add(name .. " value")
      if not documented[key] then
        findings.complain("%s has no ---@field in ---@class %s", name, topic.name)
      end
    end
  end
end

-- A model's functions get symbolic values, whose methods are documented as those of arrays.
function reached.symbolic(findings, value)
  local class = values.class_of(value)
  add_operators(findings, "Symbolic", class)
  for name in pairs(catalog.methods_of("sgbl.Array")) do
    local _, method = pcall(function()
      return value[name]
    end)
    if type(method) == "function" then
      findings.add("Symbolic:" .. name .. " function")
    end
  end
end

return reached

-- What a type in a doc comment says: the fields of its tables, and the strings that it allows.
local catalog = require("sgbl.help.catalog")
local index = require("sgbl.help.index")

local types = {}

-- The type with its aliases spelled out, and without its function types, whose parameters are not
-- fields.
local function simplified(expression)
  local spelled = expression:gsub("[%w_.]+", function(name)
    local alias = index.types[name] and index.types[name].comment.alias
    return alias and simplified(alias)
  end)
  return (spelled:gsub("fun%b():? ?[^,}|]*", "function"))
end

-- The help's topic for a type that has methods or prints itself.
function types.class_of(name)
  local topic = catalog.by_name[name:gsub("^sgbl%.", "")]
  return topic and topic.kind == "class" and topic or nil
end

-- A list of { name, type, optional }: the fields of the plain tables in a type.
function types.fields(expression)
  local fields = {}
  local plain = simplified(expression):gsub("[%w_.]+", function(name)
    return types.class_of(name) and "object" or nil
  end)
  for braces in plain:gmatch("%b{}") do
    for name, mark, type_name in braces:gmatch("([%w_]+)(%??): ([^,}]*)") do
      local optional = mark == "?" or type_name:find("%? *$") ~= nil
      table.insert(fields, { name = name, type = type_name, optional = optional })
    end
  end
  for _, field in ipairs(index.fields_in((plain:gsub("%b{}", "table")))) do
    fields[#fields + 1] = field.name:find("^[%a_]") and field or nil
  end
  return fields
end

-- The same for a class, with those that it inherits.
function types.class_fields(name)
  local fields = {}
  for _, field in ipairs(index.fields_in(name)) do
    fields[#fields + 1] = field.name:find("^[%a_]") and field or nil
  end
  return fields
end

-- The strings that a type lists, as a set.
function types.choices(expression)
  local choices = {}
  local own = simplified(expression):gsub("%b{}", "table")
  for choice in own:gmatch('"([^"]*)"') do
    choices[choice] = true
  end
  return choices
end

-- A function's parameters as its caller counts them: without `self`.
function types.parameters(topic)
  local parameters = {}
  for _, parameter in ipairs(topic.comment.parameters) do
    parameters[#parameters + 1] = parameter.name ~= "self" and parameter or nil
  end
  return parameters
end

return types

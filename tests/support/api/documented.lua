-- The lines of the record that the doc comments give.
local catalog = require("sgbl.help.catalog")
local types = require("support.api.types")

local DEEPEST = 3

-- Adds "PREFIX.name" for each field, and a line for each string that it allows.
local function add_fields(findings, prefix, fields, depth)
  for _, field in ipairs(fields) do
    local line = prefix .. field.name
    findings.add(line)
    for choice in pairs(types.choices(field.type)) do
      findings.add(("%s = %q"):format(line, choice))
    end
    if depth < DEEPEST then
      add_fields(findings, line .. ".", types.fields(field.type), depth + 1)
    end
  end
end

local function add_function(findings, topic)
  for position, parameter in ipairs(types.parameters(topic)) do
    local line = ("%s parameter %d %s"):format(topic.name, position, parameter.name)
    findings.add(line)
    for choice in pairs(types.choices(parameter.type)) do
      findings.add(("%s = %q"):format(line, choice))
    end
    local prefix = parameter.name == "options" and topic.name .. " option " or line .. "."
    add_fields(findings, prefix, types.fields(parameter.type), 1)
  end
  for position, result in ipairs(topic.comment.results) do
    local line = ("%s result %d"):format(topic.name, position)
    findings.add(line)
    add_fields(findings, line .. " field ", types.fields(result.type), 1)
  end
end

return function(findings)
  for _, topic in ipairs(catalog.topics) do
    findings.add(topic.name .. " " .. topic.kind)
    if topic.kind == "function" then
      add_function(findings, topic)
    elseif topic.kind == "class" then
      add_fields(findings, topic.name .. " field ", types.class_fields(topic.type), 1)
    end
  end
end

---What there is to say on a topic, whether it is shown at the prompt or in the reference.
local catalog = require("sgbl.help.catalog")
local index = require("sgbl.help.index")
local sorted_keys = require("sgbl.base.sorted_keys")

local outline = {}

---@class sgbl.help.Section
---@field title string
---@field items sgbl.help.Item[]

---The first sentence.
---@param topic sgbl.help.Topic
---@return string
function outline.summary(topic)
  local text = topic.comment and topic.comment.text or ""
  local paragraph = (text .. "\n\n"):match("^(.-)\n\n"):gsub("%s+", " ")
  return paragraph:match("^(.-%.) [%u`]") or paragraph
end

---Such as "sgbl.optim.sgd(parameters, options?)".
---@param topic sgbl.help.Topic
---@return string
function outline.heading(topic)
  if topic.kind ~= "function" or not topic.comment then
    return topic.name
  end
  local names = {}
  for _, parameter in ipairs(topic.comment.parameters) do
    if parameter.name ~= "self" then
      table.insert(names, parameter.name .. (parameter.optional and "?" or ""))
    end
  end
  return ("%s(%s)"):format(topic.name, table.concat(names, ", "))
end

---Such as "momentum?: number".
---@param item sgbl.help.Item
---@return string
function outline.label(item)
  if item.name == "" then
    return item.type
  end
  return item.name .. (item.optional and "?: " or ": ") .. item.type
end

---The functions of a module, or the methods of a class with those it inherits.
---@param topic sgbl.help.Topic
---@return sgbl.help.Topic[]
function outline.members(topic)
  if not topic.type then
    return topic.members
  end
  local methods, members = catalog.methods_of(topic.type), {}
  for _, name in ipairs(sorted_keys(methods)) do
    table.insert(members, methods[name])
  end
  return members
end

---Arguments, options, results and fields, leaving out what is empty.
---@param topic sgbl.help.Topic
---@return sgbl.help.Section[]
function outline.sections(topic)
  local sections = {}
  ---@param title string
  ---@param items sgbl.help.Item[]
  local function add(title, items)
    if #items > 0 then
      table.insert(sections, { title = title, items = items })
    end
  end

  if topic.type then
    add("Fields", index.fields_in(topic.type))
  elseif topic.kind == "function" and topic.comment then
    add("Arguments", topic.comment.parameters)
    for _, parameter in ipairs(topic.comment.parameters) do
      local title = parameter.name == "options" and "Options" or "Fields of " .. parameter.name
      add(title, index.fields_in(parameter.type, true))
    end
    add("Returns", topic.comment.results)
    for _, result in ipairs(topic.comment.results) do
      add("Fields of " .. result.type, index.fields_in(result.type, true))
    end
  end
  return sections
end

return outline

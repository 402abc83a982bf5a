---Everything that is public: what can be reached from the table `sgbl`, the classes that those
---functions take or return, and their methods.
local index = require("sgbl.help.index")
local sgbl = require("sgbl")
local sorted_keys = require("sgbl.base.sorted_keys")

local catalog = {}

---@class sgbl.help.Topic
---@field name string "sgbl.optim", "sgbl.optim.sgd", "Rbm" or "Rbm:fit"
---@field kind "module"|"class"|"function"
---@field comment? sgbl.help.Comment
---@field members sgbl.help.Topic[] of a module or class
---@field type? string of a class, such as "sgbl.Rbm"

---@type sgbl.help.Topic[]
catalog.topics = {}

---@type table<string, sgbl.help.Topic>
catalog.by_name = {}

---@type table<any, sgbl.help.Topic>
catalog.by_value = {}

local unvisited_types = {} ---@type string[]

---@param items sgbl.help.Item[]
local function note_types(items)
  for _, item in ipairs(items) do
    table.insert(unvisited_types, item.type)
  end
end

---@param name string
---@param kind "module"|"class"|"function"
---@param comment? sgbl.help.Comment
---@return sgbl.help.Topic
local function add_topic(name, kind, comment)
  local topic = { name = name, kind = kind, comment = comment, members = {} }
  table.insert(catalog.topics, topic)
  catalog.by_name[name] = topic
  if comment and kind == "function" then
    note_types(comment.parameters)
    note_types(comment.results)
  end
  return topic
end

---@param name string
---@param value any
---@return sgbl.help.Topic
local function add_function(name, value)
  local topic = add_topic(name, "function", index.comment_for(name, value))
  catalog.by_value[value] = catalog.by_value[value] or topic
  return topic
end

---@param name string
---@param module table
---@return sgbl.help.Topic
local function add_module(name, module)
  local path = name:gsub("%.", "/")
  local header = index.headers[path .. ".lua"] or index.headers[path .. "/init.lua"]
  local topic = add_topic(name, "module", header or index.comment_for(name, module))
  catalog.by_value[module] = topic
  for _, key in ipairs(sorted_keys(module)) do
    local value, full_name = module[key], name .. "." .. key
    local metatable = type(value) == "table" and getmetatable(value) or {}
    if type(value) == "function" or metatable.__call then
      table.insert(topic.members, add_function(full_name, value))
      -- A table that can be called may hold functions too, as sgbl.family.normal holds `fit`.
      for _, inner_key in ipairs(type(value) == "table" and sorted_keys(value) or {}) do
        if type(value[inner_key]) == "function" then
          table.insert(topic.members, add_function(full_name .. "." .. inner_key, value[inner_key]))
        end
      end
    elseif type(value) == "table" and not catalog.by_value[value] then
      table.insert(topic.members, add_module(full_name, value))
    end
  end
  return topic
end

---@param type_name string
local function add_class(type_name)
  local known = index.types[type_name]
  local topic = add_topic((type_name:gsub("^sgbl%.", "")), "class", known.comment)
  topic.type = type_name
  for _, name in ipairs(sorted_keys(known.methods)) do
    local comment = known.methods[name]
    if not name:find("^_") and not comment.private_use then
      table.insert(topic.members, add_topic(topic.name .. ":" .. name, "function", comment))
    end
  end
end

add_module("sgbl", sgbl)
add_module("prompt", require("sgbl.prompt.tools")).comment = index.headers["sgbl/prompt/tools.lua"]

local visited = {}
while #unvisited_types > 0 do
  for _, type_name in ipairs(index.types_in(table.remove(unvisited_types))) do
    if not visited[type_name] then
      visited[type_name] = true
      note_types(index.types[type_name].fields)
      if index.types[type_name].is_class then
        add_class(type_name)
      end
    end
  end
end
table.sort(catalog.topics, function(a, b)
  return a.name < b.name
end)

---A class's own methods and those it inherits, by their short names.
---@param type_name string
---@return table<string, sgbl.help.Topic>
function catalog.methods_of(type_name)
  local methods = {}
  for _, name in ipairs(index.types_in(type_name)) do
    local class = catalog.by_name[name:gsub("^sgbl%.", "")]
    for _, method in ipairs(class and class.members or {}) do
      local short_name = method.name:match("[%w_]+$")
      methods[short_name] = methods[short_name] or method
    end
  end
  return methods
end

return catalog

---The doc comments of all compiled-in files, by name, by place and by type.
local comments = require("sgbl.help.comments")
local sorted_keys = require("sgbl.base.sorted_keys")
local sources = require("sgbl.native.sources")

local index = {}

---A type, gathered from every place that declares it.
---@class sgbl.help.Type
---@field comment sgbl.help.Comment the declaration that has the description
---@field parents string[]
---@field fields sgbl.help.Item[]
---@field is_internal table<string, boolean> by the name of a field
---@field methods table<string, sgbl.help.Comment>
---@field is_class boolean whether a table of methods stands below a declaration

---@type table<string, sgbl.help.Type>
index.types = {}

---The comment that opens each file.
---@type table<string, sgbl.help.Comment>
index.headers = {}

local by_name = {} ---@type table<string, sgbl.help.Comment[]>
local by_place = {} ---@type table<string, sgbl.help.Comment>

---A public comment has an example, which tells it from an internal namesake.
---@param candidates sgbl.help.Comment[]
---@return sgbl.help.Comment?
local function best_of(candidates)
  for _, comment in ipairs(candidates) do
    if comment.examples[1] then
      return comment
    end
  end
  return candidates[1]
end

---@param comment sgbl.help.Comment
local function add_type(comment)
  local known = index.types[comment.class]
    or {
      comment = comment,
      parents = {},
      fields = {},
      is_internal = {},
      methods = {},
      is_class = false,
    }
  index.types[comment.class] = known
  if known.comment.text == "" and comment.text ~= "" then
    known.comment = comment
  end
  known.is_class = known.is_class or comment.name ~= nil
  table.move(comment.parents, 1, #comment.parents, #known.parents + 1, known.parents)
  table.move(comment.fields, 1, #comment.fields, #known.fields + 1, known.fields)
  for _, name in ipairs(comment.internal_fields) do
    known.is_internal[name] = true
  end
end

local methods = {}
for _, file in ipairs(sorted_keys(sources)) do
  local class_of_table = {}
  for position, comment in ipairs(comments.read(file, sources[file])) do
    if position == 1 and sources[file]:find("^%-%-%-") then
      index.headers[file] = comment
    end
    by_place[file .. ":" .. comment.line] = comment
    if comment.class then
      add_type(comment)
      class_of_table[comment.name or ""] = comment.class
    elseif comment.name then
      by_name[comment.name] = by_name[comment.name] or {}
      table.insert(by_name[comment.name], comment)
      local owner, name = comment.name:match("^([%w_]+)[:.]([%w_]+)$")
      if owner and owner:find("^%u") then
        local class = class_of_table[owner] or ("sgbl." .. owner)
        table.insert(methods, { class = class, name = name, comment = comment })
      end
    end
  end
end
for _, method in ipairs(methods) do
  local known = index.types[method.class]
  if known then
    known.methods[method.name] = best_of({ method.comment, known.methods[method.name] })
  end
end

---The comment of a public function: the one above its code if that has the same last name, else one
---that is written under its public name, as for a function in C or one made by another function.
---@param name string such as "sgbl.optim.sgd"
---@param value any
---@return sgbl.help.Comment?
function index.comment_for(name, value)
  local candidates, above = {}, nil
  if type(value) == "function" then
    local info = debug.getinfo(value, "S")
    above = by_place[("%s:%d"):format(info.source:match("^=%[sgbl%] (.*)$"), info.linedefined)]
  end
  if above and above.name and above.name:match("[%w_]+$") == name:match("[%w_]+$") then
    table.insert(candidates, above)
  end
  for _, spelling in ipairs({ name, name:match("[%w_]+%.[%w_]+$") }) do
    for _, comment in ipairs(by_name[spelling] or {}) do
      table.insert(candidates, comment)
    end
  end
  table.insert(candidates, above)
  return best_of(candidates)
end

---The known types that a type expression mentions, each followed by those it extends.
---@param expression string such as "string|sgbl.SgdOptions"
---@return string[]
function index.types_in(expression)
  local names, seen = {}, {}
  ---@param name string
  local function visit(name)
    if index.types[name] and not seen[name] and name ~= "sgbl" then
      seen[name] = true
      table.insert(names, name)
      for _, parent in ipairs(index.types[name].parents) do
        visit(parent)
      end
    end
  end
  for name in expression:gmatch("[%w_.]+") do
    visit(name)
  end
  return names
end

---The fields of the types in an expression, inherited ones too.
---@param expression string
---@param plain_only? boolean leaves out classes, so that only options and records remain
---@return sgbl.help.Item[]
function index.fields_in(expression, plain_only)
  local fields, seen = {}, {}
  for _, name in ipairs(index.types_in(expression)) do
    local known = index.types[name]
    for _, field in ipairs(plain_only and known.is_class and {} or known.fields) do
      if not seen[field.name] then
        seen[field.name] = true
        table.insert(fields, field)
      end
    end
  end
  return fields
end

return index

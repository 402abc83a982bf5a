---Tells a field that is nil from one that does not exist. It reads only the files that declare the
---type, since a script should not wait for the whole index of the help.
local check = require("sgbl.check")
local comments = require("sgbl.help.comments")
local counterparts = require("sgbl.prompt.counterparts")
local members = require("sgbl.prompt.members")
local sources = require("sgbl.native.sources")
local spelling = require("sgbl.base.spelling")

local fields = {}

---The declarations of a type, and of those that extend it.
---@param type_name string
---@return sgbl.help.Comment[]
---@return string[] methods that stand below them, which only some objects of the type may have
local function declarations_of(type_name)
  local found, methods = {}, {}
  local pattern = "@class [^\n]*" .. type_name:gsub("%.", "%%.") .. "%f[^%w_]"
  for file, source in pairs(sources) do
    local may_declare = source:find(type_name, 1, true) and source:find(pattern)
    for _, comment in ipairs(may_declare and comments.read(file, source) or {}) do
      local family = (" %s %s "):format(comment.class, table.concat(comment.parents, " "))
      if family:find(" " .. type_name .. " ", 1, true) then
        found[#found + 1] = comment
        for method in source:gmatch(("\nfunction %s:([%%w_]+)"):format(comment.name)) do
          methods[#methods + 1] = method
        end
      end
    end
  end
  return found, methods
end

---@type table<string, table<string, "public"|"internal">>
local declared = {}

---@param type_name string
---@return table<string, "public"|"internal"> by the name of a field
local function fields_of(type_name)
  if declared[type_name] then
    return declared[type_name]
  end
  local names, declarations, methods = {}, declarations_of(type_name)
  for _, name in ipairs(methods) do
    names[name] = "internal"
  end
  for _, comment in ipairs(declarations) do
    local is_own = comment.class == type_name
    for _, parent in ipairs(is_own and comment.parents or {}) do
      for name, scope in pairs(fields_of(parent)) do
        names[name] = names[name] or scope
      end
    end
    for _, name in ipairs(comment.internal_fields) do
      names[name] = names[name] or "internal"
    end
    for _, field in ipairs(comment.fields) do
      names[field.name] = is_own and "public" or names[field.name] or "internal"
    end
  end
  declared[type_name] = names
  return names
end

---@param type_name string
---@return string[] names of its documented fields
function fields.public(type_name)
  local names = {}
  for name, scope in pairs(fields_of(type_name)) do
    names[#names + 1] = scope == "public" and name or nil
  end
  table.sort(names)
  return names
end

---What the user may have meant.
---@param object any
---@param class table
---@param own table<string, "public"|"internal">
---@return table<string, boolean>
local function candidates(object, class, own)
  local names = {}
  for name, scope in pairs(own) do
    names[name] = scope == "public" and not name:find("^%[") or nil
  end
  for _, name in ipairs(members.of_object(object)) do
    names[name] = true
  end
  -- Without declared fields, the table is one of results by name.
  for name in next, next(own) == nil and not class.__name and object or {} do
    names[name] = true
  end
  return names
end

---Raises an error unless the object's type has this field.
---@param object any
---@param key string
function fields.check(object, key)
  local class = debug.getmetatable(object)
  local type_name = rawget(class, "__type") or rawget(class, "__name")
  local own = fields_of(type_name)
  if own[key] then
    return
  end
  local advice = counterparts.for_member(object, key)
  local hint = advice and "; try " .. advice
    or spelling.short_hint(key, candidates(object, class, own))
  check.fail(type_name, "there is no field %s%s", check.describe(key), hint)
end

return fields

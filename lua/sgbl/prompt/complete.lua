---What Tab offers. It indexes the user's values, but calls none of their functions.
local members = require("sgbl.prompt.members")
local options_at = require("sgbl.prompt.options")
local sorted_keys = require("sgbl.base.sorted_keys")
local workspace = require("sgbl.prompt.workspace")

local KEYWORDS = "and break do else elseif end false for function goto if in local nil not or "
  .. "repeat return then true until while"

---The end of `text` that names a value, such as `runs[2].model`.
---@param text string
---@return string
local function trailing_path(text)
  local rest = text
  repeat
    local before = rest
    rest = rest:gsub("%[[%w_]+%]$", ""):gsub('%["[^"]*"%]$', ""):gsub("%.?[%w_]+$", "")
  until rest == before or rest:find("[^%w_%]]$")
  return (text:sub(#rest + 1):gsub("^%.", ""))
end

---@param path string
---@return any
local function value_at(path)
  local read = path ~= "" and load("return " .. path, "=path", "t", workspace.environment)
  local found, value = pcall(read or error)
  return found and value or nil
end

---@param names table<string, boolean> to add to
---@param value any
---@param methods_only boolean
local function add_members(names, value, methods_only)
  local class = debug.getmetatable(value) or {}
  local type_name = rawget(class, "__name")
  local is_ours = type(type_name) == "string" and type_name:find("^sgbl%.")
  if type(value) == "table" and not is_ours then
    for key, field in pairs(value) do
      names[key] = (not methods_only or type(field) == "function") or nil
    end
  end
  if is_ours and not methods_only then
    for _, field in ipairs(require("sgbl.help.index").fields_in(type_name)) do
      names[field.name] = true
    end
    return
  end
  for _, name in ipairs(members.of_object(value)) do
    names[name] = true
  end
  for name in pairs(is_ours and require("sgbl.help.catalog").methods_of(type_name) or {}) do
    names[name] = true
  end
end

---The help of the function or method that the code ends with.
---@param code string
---@return sgbl.help.Topic?
local function topic_of_callee(code)
  local callee = code:gsub("%s+$", "")
  local owner, method = callee:match("^(.*):([%w_]+)$")
  local object = value_at(trailing_path(owner or callee))
  local lookup = require("sgbl.help.lookup")
  return object and (method and lookup.method_of(object, method) or lookup.topic_of_value(object))
end

---After `?`, the names that have help, with or without their "sgbl.".
---@param names table<string, boolean> to add to
---@param before string what stands between the `?` and the word
local function add_topics(names, before)
  for name in pairs(require("sgbl.help.catalog").by_name) do
    for _, spelling in ipairs({ name, (name:gsub("^sgbl%.", "")) }) do
      if spelling:sub(1, #before) == before then
        names[spelling:match("^[%w_]*", #before + 1)] = true
      end
    end
  end
end

---@param text string up to the cursor
---@return string[] names that its last word may become
return function(text)
  local before, word = text:match("^(.-)([%w_]*)$")
  local owner, separator = before:match("^(.*[^.])([.:])$")
  local names = options_at(before, topic_of_callee)
  if owner then
    add_members(names, value_at(trailing_path(owner)), separator == ":")
  elseif not next(names) then
    add_members(names, _G, false)
    for keyword in KEYWORDS:gmatch("%S+") do
      names[keyword] = true
    end
  end
  if before:find("^%s*%?") then
    add_topics(names, before:match("^%s*%?+%s*(.*)$"))
  end

  local matches = {}
  for _, name in ipairs(sorted_keys(names)) do
    local is_hidden = word == "" and name:find("^_")
    if name:sub(1, #word) == word and name:find("^[%a_][%w_]*$") and not is_hidden then
      table.insert(matches, name)
    end
  end
  return matches
end

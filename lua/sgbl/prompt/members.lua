---Lists the methods of a class without calling any of its code.
local sorted_keys = require("sgbl.base.sorted_keys")

local members = {}

---The functions in a metatable, in its `__index` and in those it inherits from. Where `__index` is
---written in C, the methods are in a table that it holds as an upvalue.
---@param class table
---@return string[] names sorted, without those that start with an underscore
function members.of_class(class)
  local names, seen = {}, {}
  ---@param holder any
  local function collect(holder)
    if type(holder) ~= "table" or seen[holder] then
      return
    end
    seen[holder] = true
    for name, value in next, holder do
      if type(name) == "string" and type(value) == "function" and not name:find("^_") then
        names[name] = true
      end
    end
    local fallback = rawget(holder, "__index")
    local info = type(fallback) == "function" and debug.getinfo(fallback, "Su")
    for position = 1, info and info.what == "C" and info.nups or 0 do
      collect(select(2, debug.getupvalue(fallback, position)))
    end
    collect(fallback)
    collect(debug.getmetatable(holder))
  end
  collect(class)
  return sorted_keys(names)
end

---Those of an object's class, and those that its kind of model adds.
---@param object any
---@return string[] names
function members.of_object(object)
  local names = members.of_class(debug.getmetatable(object) or {})
  local kind = type(object) == "table" and debug.getmetatable(object) and rawget(object, "kind")
  local added = type(kind) == "table" and members.of_class(rawget(kind, "methods") or {}) or {}
  return table.move(added, 1, #added, #names + 1, names)
end

return members

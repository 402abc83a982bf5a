local check = require("sgbl.check")

---A copy that shares no plain table or array with the value. Other objects are kept as they are.
---@generic T
---@param value T
---@return T
local function deep_copy(value)
  if type(value) ~= "table" or getmetatable(value) then
    return check.is_array(value) and value:copy() or value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = deep_copy(item)
  end
  return copy
end

return deep_copy

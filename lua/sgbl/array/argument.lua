local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")

---An array or a list as an array, with a fault in a list blamed on the caller's argument.
---@param caller string
---@param name string
---@param value any
---@return sgbl.Array
return function(caller, name, value)
  local ok, array = pcall(coerce, check.argument(caller, name, value, check.array))
  if not ok then
    check.fail(caller, "cannot read %s: %s", name, (tostring(array):gsub("^.-sgbl%.%a+: ", "")))
  end
  return array
end

---Calls code that checks what came from a file, and names the file if that fails.
local check = require("sgbl.check")
local runtime = require("sgbl.native.runtime")

---@param text string
---@param start string
---@return string
local function without(text, start)
  return text:sub(1, #start) == start and text:sub(#start + 1) or text
end

---@param caller string
---@param path string
---@param what string what is being built, such as "draws"
---@param action function
---@param ... any
---@return any
return function(caller, path, what, action, ...)
  local line = runtime.user_line()
  local succeeded, result = pcall(action, ...)
  if succeeded then
    return result
  elseif type(result) ~= "string" or result:find("interrupted$") then
    error(result, 0)
  end
  local cause = without(without(result, line), caller .. ": ")
  check.fail(caller, "%s: cannot restore the %s: %s", path, what, cause)
end

---Calls a function of a native module on behalf of a public function, whose name its errors carry.

---@param caller string
---@param ok boolean
---@param ... any
---@return any ...
local function relabel(caller, ok, ...)
  if ok then
    return ...
  end
  local problem = ...
  if type(problem) == "string" then
    problem = problem:gsub("sgbl%.native%.[%w_]+%.[%w_]+", caller, 1)
  end
  error(problem, 0)
end

---@param caller string
---@param native_function function
---@param ... any
---@return any ...
return function(caller, native_function, ...)
  return relabel(caller, pcall(native_function, ...))
end

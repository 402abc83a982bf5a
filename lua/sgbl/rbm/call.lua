---Calls the RBM's C functions on behalf of a public function, whose name their errors then carry.
local native = require("sgbl.native.rbm")

---@param caller string
---@param ok boolean
---@param result any
---@return any
local function relabel(caller, ok, result)
  if ok then
    return result
  elseif type(result) == "string" then
    result = result:gsub("sgbl%.native%.rbm%.[%w_]+", caller, 1)
  end
  error(result, 0)
end

---@param caller string
---@param name string of the C function
---@param ... any
---@return any
return function(caller, name, ...)
  return relabel(caller, pcall(native[name], ...))
end

---Calls the RBM's C functions by name, on behalf of a public function.
local call_as = require("sgbl.base.call_as")
local native = require("sgbl.native.rbm")

---@param caller string
---@param name string of the C function
---@param ... any
---@return any
return function(caller, name, ...)
  return (call_as(caller, native[name], ...))
end

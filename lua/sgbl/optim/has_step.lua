---Whether a value can serve as an optimizer.
---@param value any
---@return boolean
return function(value)
  return type(value) == "table" and type(value.step) == "function"
end

local arrays = require("sgbl.array")
local check = require("sgbl.check")

---An array as it is, a list of numbers as a vector, and a list of rows as a matrix.
---@param value sgbl.Array|table
---@return sgbl.Array
return function(value)
  if check.is_array(value) then
    return value --[[@as sgbl.Array]]
  end
  return type(value[1]) == "number" and arrays.vector(value) or arrays.matrix(value)
end

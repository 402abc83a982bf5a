local array = require("sgbl.array")

---A dense array of doubles, from an array or from a list of numbers or of rows.
---@param value any
---@return sgbl.Array
return function(value)
  if type(value) ~= "table" then
    return value:to("double")
  end
  return (value[1] == nil or type(value[1]) == "number") and array.vector(value)
    or array.matrix(value)
end

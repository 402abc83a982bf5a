local arrays = require("sgbl.array")

---So many rows of an array, in order, starting over whenever they run out.
---@param source sgbl.Array
---@param count integer
---@return sgbl.Array
return function(source, count)
  return source:take(arrays.range(0, count - 1) % source.rows + 1)
end

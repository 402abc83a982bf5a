local seeds = require("sgbl.seeds")

---A seed that shares nothing with the given one, whose list its owner may go on to change.
---@generic T
---@param seed T
---@return T
return function(seed)
  return type(seed) == "table" and seeds.child(seed) or seed
end

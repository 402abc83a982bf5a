---Builds ratings from their stored state.
local kind = { format = 2 }

---@param state table
---@return sgbl.Ratings
function kind.restore(state)
  local class = require("sgbl.ratings.class")
  return class.new(class.check_parts("sgbl.load", state))
end

return kind

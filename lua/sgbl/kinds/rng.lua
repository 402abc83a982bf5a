---Builds a generator from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Rng
function kind.restore(state)
  local rng = require("sgbl.rng").rng(0)
  rng:restore(state)
  return rng
end

return kind

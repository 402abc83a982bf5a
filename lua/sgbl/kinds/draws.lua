---Builds draws from their stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Draws
function kind.restore(state)
  return require("sgbl.draws.class").new("sgbl.load", state)
end

return kind

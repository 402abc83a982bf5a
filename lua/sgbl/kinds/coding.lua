---Builds a coding from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Coding
function kind.restore(state)
  return require("sgbl.coding.class").from_state("sgbl.load", state)
end

return kind

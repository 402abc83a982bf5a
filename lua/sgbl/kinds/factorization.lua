---Builds a matrix factorization from its stored state.
local kind = { format = 2 }

---@param state table
---@return sgbl.Factorization
function kind.restore(state)
  return require("sgbl.factorization.class").from_state("sgbl.load", state)
end

return kind

---Builds a deep Boltzmann machine from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Dbm
function kind.restore(state)
  return (require("sgbl.dbm.class").from_state("sgbl.load", state))
end

return kind

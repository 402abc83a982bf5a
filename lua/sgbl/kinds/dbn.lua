---Builds a deep belief network from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Dbn
function kind.restore(state)
  return (require("sgbl.dbn.class").from_state("sgbl.load", state))
end

return kind

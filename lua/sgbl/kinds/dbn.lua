---Builds a deep belief network from its stored state.
---Its layers are states of RBMs, so its format follows theirs.
local kind = { format = 2 }

---@param state table
---@return sgbl.Dbn
function kind.restore(state)
  return (require("sgbl.dbn.class").from_state("sgbl.load", state))
end

return kind

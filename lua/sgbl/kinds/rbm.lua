---Builds an RBM from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Rbm
function kind.restore(state)
  return require("sgbl.rbm.from_state")("sgbl.load", state)
end

return kind

---Builds an RBM from its stored state.
---Format 1 had no `ladder` and no `learn_sd`, and without them an RBM keeps its sds, as it did.
local kind = { format = 2 }

---@param state table
---@return sgbl.Rbm
function kind.restore(state)
  return require("sgbl.rbm.from_state")("sgbl.load", state)
end

return kind

---Builds an RBM from its stored state.
---Format 1 had no `ladder` and no `learn_sd`, and without them an RBM keeps its sds, as it did.
---Format 2 had no `column_units` and no real hidden units.
local kind = { format = 3 }

---@param state table
---@return sgbl.Rbm
function kind.restore(state)
  return require("sgbl.rbm.from_state")("sgbl.load", state)
end

return kind

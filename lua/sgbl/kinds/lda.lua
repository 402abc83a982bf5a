---Builds a topic model from its stored state.
local kind = { format = 3 }

---@param state table
---@return sgbl.Lda
function kind.restore(state)
  return require("sgbl.lda.class").new("sgbl.load", state)
end

return kind

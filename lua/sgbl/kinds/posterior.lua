---Builds the result of EP or SNEP from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Posterior
function kind.restore(state)
  return require("sgbl.variational.posterior").new(state, nil, "sgbl.load")
end

return kind

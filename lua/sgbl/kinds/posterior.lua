---Builds the result of EP or SNEP from its stored state. Format 1 lacks `fitted_on`.
local kind = { format = 2 }

---@param state table
---@return sgbl.Posterior
function kind.restore(state)
  return require("sgbl.variational.posterior").new(state, nil, "sgbl.load")
end

return kind

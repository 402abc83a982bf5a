---Builds a Gaussian mixture from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.GaussianMixture
function kind.restore(state)
  return require("sgbl.mixture.class").from_state("sgbl.load", state)
end

return kind

---Builds a Gaussian mixture from its stored state.
---Format 1 had no `reading`.
local kind = { format = 2 }

---@param state table
---@return sgbl.GaussianMixture
function kind.restore(state)
  return require("sgbl.mixture.class").from_state("sgbl.load", state)
end

return kind

---Builds a fitted net from its stored state.
---Format 1 had no `coding`, `inputs` and `targets`: its net takes numbers as they come.
local kind = { format = 2 }

---@param state table
---@return sgbl.FittedNet
function kind.restore(state)
  return require("sgbl.net.fitted").from_state("sgbl.load", state)
end

return kind

---Builds a fitted net from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.FittedNet
function kind.restore(state)
  return require("sgbl.net.fitted").from_state("sgbl.load", state)
end

return kind

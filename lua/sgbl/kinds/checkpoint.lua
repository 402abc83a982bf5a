---Builds a checkpoint's record from its stored state.
local kind = { format = 1 }

---@param state table
---@return sgbl.Checkpoint
function kind.restore(state)
  return require("sgbl.loop.record").from_state("sgbl.load", state)
end

return kind

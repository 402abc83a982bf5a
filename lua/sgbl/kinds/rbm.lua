---Builds an RBM from its stored state.
local check = require("sgbl.check")

local kind = { format = 1 }

---@param state table
---@return sgbl.Rbm
function kind.restore(state)
  for _, name in ipairs(require("sgbl.rbm.model").PARAMETERS) do
    check.argument("sgbl.load", "the RBM's " .. name, state[name], check.array)
  end
  return require("sgbl.rbm").new(state)
end

return kind

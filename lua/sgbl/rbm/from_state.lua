---An RBM from a state, which must have every parameter, where `sgbl.rbm.new` would fill one in.
local check = require("sgbl.check")
local class = require("sgbl.rbm.class")
local model = require("sgbl.rbm.model")

---@param caller string
---@param state table
---@return sgbl.Rbm
return function(caller, state)
  for _, name in ipairs(model.PARAMETERS) do
    check.argument(caller, "the RBM's " .. name, state[name], check.array)
  end
  return (class.wrap(model.new(caller, state)))
end

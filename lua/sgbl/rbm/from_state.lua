---An RBM from a state, which must have every parameter, where `sgbl.rbm.new` would fill one in.
local check = require("sgbl.check")
local class = require("sgbl.rbm.class")
local model = require("sgbl.rbm.model")

---@param caller string
---@param state table
---@return sgbl.Rbm
return function(caller, state)
  check.argument(caller, "the RBM's weights", state.weights, check.array)
  local own = model.new(caller, state)
  for _, name in ipairs(model.parameter_names(own)) do
    check.argument(caller, "the RBM's " .. name, state[name], check.array)
  end
  return (class.wrap(own))
end

---A point that a user gave, as the model's flat unconstrained vector of doubles.
local check = require("sgbl.check")
local doubles_of = require("sgbl.mcmc.doubles_of")
local native = require("sgbl.native.model")

---@param caller string
---@param name string the option's name
---@param model sgbl.Model
---@param value sgbl.Array|table a flat vector, or constrained parameters by name
---@return sgbl.Array
return function(caller, name, model, value)
  if not check.array.accepts(value) then
    value = model:unconstrain(value)
  end
  local x = doubles_of(value)
  if not x.is_vector or #x ~= model.dimension then
    local expected =
      'expected a vector of the model\'s %d unconstrained parameters as option "%s", got %s'
    check.fail(caller, expected, model.dimension, name, check.describe(x))
  end
  local fault = native.find_fault(model, x)
  if fault then
    check.fail(caller, 'cannot start at option "%s": %s', name, fault)
  end
  return x
end

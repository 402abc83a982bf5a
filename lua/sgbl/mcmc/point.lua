---A point that a user gave, as the model's flat unconstrained vector of doubles.
local array = require("sgbl.array")
local check = require("sgbl.check")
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
  local x = check.is_array(value) and value:to("double") or array.vector(value)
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

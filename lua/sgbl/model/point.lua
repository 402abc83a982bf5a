---A point that a user gave, as the model's flat unconstrained vector of doubles.
local check = require("sgbl.check")
local doubles_of = require("sgbl.array.doubles_of")
local join = require("sgbl.base.join")
local kind_of = require("sgbl.model.class").kind_of
local native = require("sgbl.native.model")

local ATTEMPTS = 100

---Gives random values to the parameters that `given` leaves out. A bound may tie those to the given
---ones, so it may take several tries.
---@param model sgbl.Model
---@param given table
---@param seed sgbl.Seed
---@return sgbl.Array x
local function complete(model, given, seed)
  local first_fault
  for attempt = 1, ATTEMPTS do
    local values = join(model:constrain(native.random_point(model, seed, attempt, 2)), given)
    local is_inside, x = pcall(model.unconstrain, model, values)
    if is_inside then
      return x
    elseif not tostring(x):find("not strictly inside", 1, true) then
      error(x, 0)
    end
    first_fault = first_fault or x
  end
  error(first_fault, 0)
end

---@param caller string
---@param name string the option's name
---@param model sgbl.Model
---@param value sgbl.Array|table a flat vector, or constrained parameters by name
---@param seed? sgbl.Seed with it, parameters may be left out
---@return sgbl.Array
return function(caller, name, model, value, seed)
  if not check.array.accepts(value) then
    value = seed and complete(model, value, seed) or model:unconstrain(value)
  end
  local x = doubles_of(value)
  if not x.is_vector or #x ~= model.dimension then
    local expected =
      'expected a vector of the model\'s %d unconstrained parameters as option "%s", got %s'
    check.fail(caller, expected, model.dimension, name, check.describe(x))
  end
  local is_trusted = kind_of(model).start and x:isfinite():all()
  local fault = not is_trusted and native.find_fault(model, x)
  if fault then
    check.fail(caller, 'cannot start at option "%s": %s', name, fault)
  end
  return x
end

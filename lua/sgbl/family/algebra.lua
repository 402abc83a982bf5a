---Products, quotients and powers of densities, which are sums of natural parameters.
local check = require("sgbl.check")
local store = require("sgbl.family.store")
local values = require("sgbl.family.values")

local algebra = {}

---The held values of two members, in one shape, or an error.
---@param caller string
---@param a sgbl.FamilyContents
---@param b sgbl.FamilyContents
---@return table<string, sgbl.Array>, table<string, sgbl.Array>
function algebra.align(caller, a, b)
  local law = a.law
  local name = law.shaped_like or law.forms[1].names[1]
  if law ~= b.law or not values.same_shape(a.held[name], b.held[name]) then
    local format = "expected members of one family and size, got a %s and a %s"
    check.fail(caller, format, law.describe(a), b.law.describe(b))
  end
  if law.align then
    return law.align(a.held, b.held)
  end
  return a.held, b.held
end

---@param caller string
---@param law sgbl.FamilyLaw
---@param array sgbl.Array
---@param power number
---@return sgbl.Array
local function scaled(caller, law, array, power)
  if power < 0 and law.is_discrete and not array:isfinite():all() then
    check.fail(caller, "cannot divide by a %s that gives an outcome probability 0", law.name)
  end
  return power == 0 and array:copy():fill(0) or array * power
end

---The member that is proportional to a ^ a_power * b ^ b_power.
---@param caller string
---@param a sgbl.FamilyContents
---@param a_power number
---@param b sgbl.FamilyContents
---@param b_power number
---@return sgbl.Member
function algebra.combine(caller, a, a_power, b, b_power)
  local law, held = a.law, {}
  local first, second = algebra.align(caller, a, b)
  for name in pairs(first) do
    local flat = law.flat and law.flat[name] or 0
    held[name] = scaled(caller, law, first[name], a_power)
      + scaled(caller, law, second[name], b_power)
      + flat * (1 - a_power - b_power)
  end
  return store.wrap(caller, law, held, a.is_scalar and b.is_scalar)
end

return algebra

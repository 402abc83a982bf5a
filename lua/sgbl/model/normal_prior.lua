---Finds whether a prior is Gaussian on the unconstrained scale. It is if its gradient is affine, so
---that a few gradients give the natural parameters and a few more test them.
local array = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local new_rng = require("sgbl.rng").rng
local spikes = require("sgbl.model.spikes")

local MOST_CORRELATED = 2000

---Distances from the mean, in sds, at which the fit is tested: a Student t is nearly normal inside.
local REACHES = { 0.01, 1, 5, 1000 }

---@param model sgbl.Model
---@param x sgbl.Array
---@return sgbl.Array
local function slope_at(model, x)
  return select(2, model:log_prior(x)):to("double")
end

---@param model sgbl.Model
---@param precision sgbl.Array
---@param shift sgbl.Array
---@return boolean
local function fits(model, precision, shift)
  local diagonal = precision.is_vector and precision or array.diag(precision)
  if not (precision:isfinite():all() and shift:isfinite():all() and diagonal:min() > 0) then
    return false
  end
  local rng, sd = new_rng(1), diagonal ^ -0.5
  local tolerance = model.storage == "float" and 1e-4 or 1e-7
  for _, reach in ipairs(REACHES) do
    local offset = reach * rng:normal(#shift):emul(sd)
    for sign = -1, 1, 2 do
      local x = shift:ediv(diagonal) + sign * offset
      local value, slope = model:log_prior(x)
      local pull = precision.is_vector and precision:emul(x) or precision * x
      local allowed = tolerance * (array.abs(shift) + array.abs(pull) + reach * sd ^ -1)
      if not (value > -math.huge and array.abs(slope + pull - shift):le(allowed):all()) then
        return false
      end
    end
  end
  return true
end

---@param model sgbl.Model
---@return { precision: sgbl.Array, shift: sgbl.Array }? natural nil unless the prior is Gaussian
return function(model)
  local size = model.dimension
  local x = array.zeros(size)
  local has_density, shift = attempt(slope_at, model, x)
  if not has_density or spikes.are_in(model) then
    return nil
  end
  local diagonal = shift - slope_at(model, x + 1)
  if fits(model, diagonal, shift) then
    return { precision = diagonal, shift = shift }
  elseif size == 1 or size > MOST_CORRELATED then
    return nil
  end
  local precision = array.zeros(size, size)
  for index = 1, size do
    x[index] = 1
    precision[index] = shift - slope_at(model, x)
    x[index] = 0
  end
  precision = (precision + precision:t()) / 2
  return fits(model, precision, shift) and { precision = precision, shift = shift } or nil
end

---Gaussian hidden units. A fit keeps their variance over the data at 1, which is that of a spin.

---@param states sgbl.Array
---@return sgbl.Array
local function minus_half_square(states)
  return states:emul(states):scale(-0.5)
end

local gaussian = {
  shapes = {
    { name = "hidden_precision", start = 1, is_precision = true, statistic = minus_half_square },
  },
  lowest = -math.huge,
  highest = math.huge,
  is_real = true,
  is_shiftable = true,
  curvature = 4,
  least_barrier = 0,
}

---@param means sgbl.Array
---@return sgbl.Array
function gaussian.as_chances(means)
  return means / 2
end

---The gain is 1 / precision.
---@param parameters sgbl.RbmParameters
---@return table<string, sgbl.Array>
function gaussian.gain_slopes(parameters)
  return { hidden_precision = -assert(parameters.hidden_precision) ^ -1 }
end

return gaussian

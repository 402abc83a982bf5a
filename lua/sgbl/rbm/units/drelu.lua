---Double rectified linear hidden units, which start as Gaussian ones. A threshold above 0 makes a
---unit sparse, and one below 0 gives it two peaks, like a spin.
local join = require("sgbl.base.join")

---@param low number
---@param high number
---@return fun(states: sgbl.Array): sgbl.Array
local function minus_half_square_within(low, high)
  return function(states)
    local part = states:clamp(low, high)
    return part:emul(part):scale(-0.5)
  end
end

---@param states sgbl.Array
---@return sgbl.Array
local function minus_size(states)
  return states:abs():scale(-1)
end

local drelu = join(require("sgbl.rbm.units.hidden_gaussian"), {
  is_shiftable = false,
  least_barrier = 0.02,
  shapes = {
    {
      name = "hidden_precision",
      start = 1,
      is_precision = true,
      statistic = minus_half_square_within(0, math.huge),
    },
    {
      name = "hidden_negative_precision",
      start = 1,
      is_precision = true,
      statistic = minus_half_square_within(-math.huge, 0),
    },
    { name = "hidden_threshold", start = 0, sparse_start = 3, statistic = minus_size },
  },
})

---The gain is about the mean variance of the two sides, plus the square of half the way from peak
---to peak.
---@param parameters sgbl.RbmParameters
---@return table<string, sgbl.Array>
function drelu.gain_slopes(parameters)
  local above = assert(parameters.hidden_precision) ^ -1
  local below = assert(parameters.hidden_negative_precision) ^ -1
  local variance = (above + below) / 2
  local depth = assert(parameters.hidden_threshold):clamp(-math.huge, 0)
  local excess = variance:emul(depth ^ 2)
  local by_variance = (1 + 2 * excess):ediv(variance:emul(1 + excess))
  return {
    hidden_precision = by_variance:emul(above ^ 2):scale(-0.5),
    hidden_negative_precision = by_variance:emul(below ^ 2):scale(-0.5),
    hidden_threshold = variance:emul(depth):ediv(1 + excess):scale(2),
  }
end

return drelu

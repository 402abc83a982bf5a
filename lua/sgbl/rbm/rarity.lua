---SSD's step is safe even if half of the bits are on, and the usual penalties suit such data. Bits
---that are rare bend the loss far less and pull far less on their weights: with those settings, a
---model of them would not leave its start. Real hidden units are standardized, which does as much.
local units = require("sgbl.rbm.units")

local rarity = {}

---Every data set that the usual settings were tried on varies more than this.
local USUAL_VARIANCE = 0.125
---Units grow stiff once they have found a rare cause, so the gain is less than in proportion.
local POWER, LARGEST_GAIN = 0.75, 30
---The hidden biases must keep up with the weights, but they are as stiff as ever.
local LARGEST_HIDDEN_GAIN = 4

---Each column counts by its variance, so a few common bits among rare ones keep the step short.
---@param own sgbl.RbmModel
---@param bias sgbl.Array that of independent units with the data's means
---@return number gain at least 1
function rarity.of(own, bias)
  local kind = units.visible(own)
  if not kind.is_two_valued or units.hidden(own).is_real then
    return 1
  end
  local chances = kind.as_chances(kind.means(bias))
  local variances = chances:emul(1 - chances)
  local typical = variances:dot(variances) / variances:sum()
  return math.min(math.max(USUAL_VARIANCE / typical, 1) ^ POWER, LARGEST_GAIN)
end

---Lengthens the default steps, and weakens the default penalties.
---@param own sgbl.RbmModel
---@param bias sgbl.Array
---@param chosen table the checked options of the fit, changed in place
function rarity.adapt(own, bias, chosen)
  local gain = rarity.of(own, bias)
  chosen.curvatures[1] = chosen.curvatures[1] / gain
  chosen.plain_gains = { hidden_bias = math.min(gain, LARGEST_HIDDEN_GAIN) }
  for name, size in pairs(chosen.chooses_penalty and chosen.penalty or {}) do
    chosen.penalty[name] = size / gain
  end
end

return rarity

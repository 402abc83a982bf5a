---SSD's step is safe even if half of the bits are on, and the usual penalties suit such data. Bits
---that are rare bend the loss far less and pull far less on their weights: with those settings, a
---model of them would not leave its start. Real hidden units are standardized, which does as much.
local penalty = require("sgbl.rbm.penalty")
local units = require("sgbl.rbm.units")

local rarity = {}

---Every data set that the usual settings were tried on varies more than this.
local USUAL_VARIANCE = 0.125
---Units grow stiff once they have found a rare cause, so the gain is less than in proportion.
local POWER, LARGEST_GAIN = 0.75, 30
---The hidden biases must keep up with the weights, but they are as stiff as ever.
local LARGEST_HIDDEN_GAIN = 4
---With fewer rare values than these in a column, most of what there is to learn is chance.
local ENOUGH_EVENTS = 10

---Each column counts by its variance, so a few common bits among rare ones keep the step short.
---@param own sgbl.RbmModel
---@param bias sgbl.Array that of independent units with the data's means
---@return number
local function typical_variance(own, bias)
  local kind = units.visible(own)
  if not kind.is_two_valued or units.hidden(own).is_real then
    return USUAL_VARIANCE
  end
  local chances = kind.as_chances(kind.means(bias))
  local variances = chances:emul(1 - chances)
  return variances:dot(variances) / variances:sum()
end

---Lengthens the default steps. Few rows would soon be learned by heart, so their default penalty is
---not weakened, and they get longer steps only under one that is chosen or given.
---@param own sgbl.RbmModel
---@param bias sgbl.Array
---@param rows integer
---@param chosen table the checked options of the fit, changed in place
function rarity.adapt(own, bias, rows, chosen)
  local variance = typical_variance(own, bias)
  local gain = math.min(math.max(USUAL_VARIANCE / variance, 1) ^ POWER, LARGEST_GAIN)
  if penalty.has_few_rows(own, rows, chosen) then
    local is_unchecked = chosen.chooses_penalty and not penalty.is_worth_choosing(own, rows, chosen)
    local events = variance * penalty.effective_rows(rows, chosen.row_weights)
    gain = is_unchecked and 1 or math.min(gain, math.max(events ^ 2 / ENOUGH_EVENTS, 1))
  elseif chosen.chooses_penalty then
    for name, size in pairs(chosen.penalty) do
      chosen.penalty[name] = size / gain
    end
  end
  chosen.curvatures[1] = chosen.curvatures[1] / gain
  chosen.plain_gains = { hidden_bias = math.min(gain, LARGEST_HIDDEN_GAIN) }
end

return rarity

---Weighted particles.
local arrays = require("sgbl.array")

local weighted = {}

---How many equal weights would be as good.
---@param log_weights sgbl.Array
---@return number
function weighted.effective_count(log_weights)
  local weights = log_weights:softmax()
  return 1 / weights:dot(weights)
end

---Places drawn by weight, in a random order. They are evenly spaced along the running total, which
---adds less noise than independent draws do.
---@param log_weights sgbl.Array
---@param count integer
---@param rng sgbl.Rng
---@return sgbl.Array
function weighted.resample(log_weights, count, rng)
  local totals, places = log_weights:softmax():cumsum(), arrays.zeros(count)
  local spacing, offset, place = totals[#totals] / count, rng:uniform(), 1
  for draw = 1, count do
    while totals[place] <= (draw - 1 + offset) * spacing and place < #totals do
      place = place + 1
    end
    places[draw] = place
  end
  return places:take(rng:permutation(count))
end

return weighted

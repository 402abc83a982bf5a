---The shape k of the tail of importance weights (Vehtari and others, Pareto smoothed importance
---sampling), by Zhang and Stephens's estimate. Weights have 1 / k finite moments.
local arrays = require("sgbl.array")

---@param log_weights sgbl.Array at least 25
---@return number? k nil if the tail has too many ties to tell
return function(log_weights)
  local count = math.ceil(math.min(#log_weights / 5, 3 * math.sqrt(#log_weights)))
  local largest = (log_weights:sort():slice(-count - 1) - log_weights:max()):exp()
  local excess = largest:slice(2) - largest[1]
  local quartile = excess[math.floor(count / 4 + 0.5)]
  if quartile < 1e-300 then
    -- Weights that underflow beside the largest are as heavy a tail as can be.
    return largest[1] < 1e-300 and math.huge or nil
  end

  local points = 30 + math.floor(math.sqrt(count))
  ---@type sgbl.Array
  local thetas = 1 / excess[count]
    + (1 - (points / (arrays.range(points) - 0.5)):sqrt()) / (3 * quartile)
  local shapes = (-thetas):outer(excess):log1p():mean({ over = "columns" })
  local log_likelihoods = count * ((-thetas):ediv(shapes):log() - shapes - 1)
  local k = (-log_likelihoods:softmax():dot(thetas) * excess):log1p():mean()
  -- A weak prior at 0.5 steadies the estimate.
  return (count * k + 5) / (count + 10)
end

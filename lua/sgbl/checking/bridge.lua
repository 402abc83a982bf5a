---The ratio of two densities' integrals, from draws of both (Bennett 1976; Meng and Wong 1996).
local array = require("sgbl.array")

local bridge = {}

local HALVINGS = 60

---@param values sgbl.Array
---@return sgbl.Array
local function without_nan(values)
  return array.where(values:isnan(), -math.huge, values)
end

---Both vectors hold log(upper / lower), at draws of the one that they are named after.
---@param of_upper sgbl.Array
---@param of_lower sgbl.Array
---@return number log_ratio
---@return number variance as if the draws were independent
function bridge.between(of_upper, of_lower)
  local shift = math.log(#of_upper / #of_lower)
  of_upper, of_lower = without_nan(of_upper) + shift, without_nan(of_lower) + shift
  local all = array.concat({ of_upper, of_lower })
  local finite = all:take(all:isfinite())
  if #finite == 0 then
    return 0 / 0, math.huge
  end
  local reach = math.log(#all) + 1
  local low, high = finite:min() - reach, finite:max() + reach
  for _ = 1, HALVINGS do
    local middle = (low + high) / 2
    ---@type sgbl.Array, sgbl.Array
    local from_lower, from_upper = (middle - of_lower):softplus(), (of_upper - middle):softplus()
    local is_low = (-from_lower):logsumexp() > (-from_upper):logsumexp()
    low, high = is_low and middle or low, is_low and high or middle
  end
  local overlap = (all - low):sigmoid():dot((low - all):sigmoid())
  local variance = math.max(0, 1 / overlap - 1 / #of_upper - 1 / #of_lower)
  -- With no overlap at all, the ratio still lies between the two samples.
  return low, math.min(variance, (finite:max() - finite:min()) ^ 2 / 4)
end

---The log of a density's integral, by a bridge to a normal that is fitted to half of its draws. It
---raises an error if their covariance is singular.
---@param log_densities fun(points: sgbl.Array): sgbl.Array
---@param points sgbl.Array
---@param rng sgbl.Rng
---@return number log_integral
---@return number variance
function bridge.evidence(log_densities, points, rng)
  local half = points.rows // 2
  local fitted, others = points:slice(1, half), points:slice(half + 1)
  local center, root = fitted:mean({ over = "rows" }), fitted:covariance():cholesky()
  local height = -root:diag():log():sum() - points.cols * math.log(2 * math.pi) / 2
  local function ratios(standard)
    local normal = height - (standard ^ 2):sum({ over = "columns" }) / 2
    return log_densities(standard * root:t() + center) - normal
  end
  local own = (others - center) * root:inverse():t()
  return bridge.between(ratios(own), ratios(rng:normal(own.rows, own.cols)))
end

return bridge

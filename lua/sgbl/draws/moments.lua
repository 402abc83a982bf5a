---Weighted running means and variances of arrays, one set for each chain.
local array = require("sgbl.array")
local check = require("sgbl.check")
local doubles_of = require("sgbl.array.doubles_of")

local moments = {}

---@class (private) sgbl.Moments
---@field weight number
---@field squared_weight number
---@field mean sgbl.Array
---@field squared_deviations sgbl.Array
---@field is_number? boolean the arrays hold one value, which was given as a number

---Each field has the shape of the value. The last two compare chains, and are NaN for a single one.
---@class sgbl.Estimate
---@field mean number|sgbl.Array
---@field sd number|sgbl.Array
---@field mcse number|sgbl.Array the standard error of the mean
---@field rhat number|sgbl.Array Gelman and Rubin's, neither split nor ranked

---Returns new moments, and leaves the old ones as they are.
---@param caller string
---@param what string the value's name
---@param old? sgbl.Moments
---@param value number|sgbl.Array|table
---@param weight number
---@return sgbl.Moments
function moments.add(caller, what, old, value, weight)
  local is_number = type(value) == "number"
  local values = doubles_of(is_number and { value } or value)
  local zeros = not old and values:copy():fill(0)
  old = old or { weight = 0, squared_weight = 0, mean = zeros, squared_deviations = zeros }
  if check.describe(values) ~= check.describe(old.mean) then
    check.fail(
      caller,
      "%s was %s and is now %s",
      what,
      check.describe(old.mean),
      check.describe(values)
    )
  end
  local share, deviation = weight / (old.weight + weight), values - old.mean
  return {
    weight = old.weight + weight,
    squared_weight = old.squared_weight + weight ^ 2,
    mean = old.mean + share * deviation,
    squared_deviations = old.squared_deviations + weight * (1 - share) * deviation:emul(deviation),
    is_number = is_number,
  }
end

---Whether stored moments are those of arrays with the shape of `value`.
---@param stored any
---@param value sgbl.Array
---@return boolean
function moments.are_of(stored, value)
  local shape = check.describe(doubles_of(value))
  return type(stored) == "table"
    and check.positive.accepts(stored.weight)
    and check.nonnegative.accepts(stored.squared_weight)
    and check.describe(stored.mean) == shape
    and check.describe(stored.squared_deviations) == shape
end

---@param chains sgbl.Moments[]
---@return sgbl.Estimate
function moments.pool(chains)
  local zeros = chains[1].mean:copy():fill(0)
  local weight, squared_weight, total, within = 0, 0, zeros, zeros
  for _, chain in ipairs(chains) do
    weight, squared_weight = weight + chain.weight, squared_weight + chain.squared_weight
    total, within = total + chain.weight * chain.mean, within + chain.squared_deviations
  end
  local mean, between = total / weight, zeros
  for _, chain in ipairs(chains) do
    between = between + chain.weight * (chain.mean - mean) ^ 2
  end
  local spare_chains = #chains > 1 and #chains - 1 or 0 / 0
  local estimate = {
    mean = mean,
    sd = array.sqrt((within + between) / (weight - squared_weight / weight)),
    mcse = array.sqrt(between / (weight * spare_chains)),
    rhat = array.sqrt(1 + (between * (#chains / spare_chains)):ediv(within)),
  }
  for name, values in pairs(chains[1].is_number and estimate or {}) do
    estimate[name] = values[1]
  end
  return estimate
end

return moments

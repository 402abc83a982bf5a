---The default priors of a design's coefficients, and the coordinates in which a sampler sees them.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local default_prior = require("sgbl.models.default_prior")
local sorted_keys = require("sgbl.base.sorted_keys")

local LEVEL_SD = 10

---The priors are on u = origin + scale * z, where z is the sampler's. That is the basis's
---coefficients, except that those of its level are predictions at the `centers` of the others.
---@class (private) sgbl.CoefficientScaling
---@field origin sgbl.Array the priors' means
---@field sds sgbl.Array
---@field centers sgbl.Array
---@field is_level sgbl.Array
---@field scale sgbl.Array sparse

---Those of the built-in regressions. Of several that suit, the widest counts.
---@param caller string
---@param basis sgbl.Basis
---@param slopes sgbl.Array the columns outside its level
---@param of sgbl.ResponseScale
---@return sgbl.Array sds
---@return sgbl.RegressionUnits
local function slope_defaults(caller, basis, slopes, of)
  local is_numeric = arrays.zeros(basis.W.cols)
  is_numeric[basis.numeric] = 1
  local rows = { X = basis.W:columns(slopes), coding = { levels = {} } }
  rows.numeric = is_numeric:take(slopes):find()
  local options, sds, units = { intercept = basis.level[1] ~= nil }, arrays.zeros(#slopes), nil
  for _, name in ipairs(sorted_keys(of.like)) do
    rows.y = of.like[name]
    local moments = default_prior.measure(name, options, rows)
    local prior, own = default_prior.choose(name, options, rows, moments)
    if not own then
      check.fail(caller, "the data's values are so large that their squares overflow")
    end
    ---@cast own -?
    sds = arrays.maximum(sds, prior.prior_sds * (of.size / own.intercept))
    own.slopes, units = own.slopes * (of.unit / own.intercept), own
  end
  return sds, units --[[@as sgbl.RegressionUnits]]
end

---@param units sgbl.Array of each coefficient
---@param slopes sgbl.Array
---@param mixings sgbl.Mixing[] among the slopes
---@return sgbl.Array sparse
local function scale_of(units, slopes, mixings)
  local rows, cols, values, is_alone = {}, {}, {}, arrays.ones(#units)
  for number, mixing in ipairs(mixings) do
    local own, ones = slopes:take(mixing.columns), arrays.ones(#mixing.columns)
    rows[number], cols[number] = own:outer(ones):flatten(), ones:outer(own):flatten()
    values[number] = mixing.matrix:emul(units:take(own):as_column()):flatten()
    is_alone[own] = 0
  end
  local alone, concat = is_alone:find(), arrays.concat
  rows[#rows + 1], cols[#cols + 1], values[#values + 1] = alone, alone, units:take(alone)
  return arrays.sparse(#units, #units, concat(rows), concat(cols), concat(values))
end

---@param caller string
---@param basis sgbl.Basis with at least one column
---@param of sgbl.ResponseScale
---@return sgbl.CoefficientScaling
return function(caller, basis, of)
  local is_level = arrays.zeros(basis.W.cols)
  is_level[basis.level] = 1
  local sds, centers = LEVEL_SD * of.size * is_level, 0 * is_level
  local slopes, units, mixings = is_level:eq(0):find(), of.unit * is_level, {}
  if #slopes > 0 then
    local slope_sds, own = slope_defaults(caller, basis, slopes, of)
    sds[slopes], units[slopes], centers[slopes] = slope_sds, own.slopes, own.centers or 0
    mixings = own.mixings or {}
  end
  return {
    origin = of.center * is_level,
    sds = sds,
    centers = centers,
    is_level = is_level,
    scale = scale_of(units, slopes, mixings),
  }
end

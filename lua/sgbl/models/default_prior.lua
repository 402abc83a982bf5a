---The priors of a regression that the user left open. They are fixed for standardized data, so the
---units of a predictor or of the response, and with an intercept their zeros, change no answer.
local arrays = require("sgbl.array")
local moments = require("sgbl.coding.moments")

local default_prior = {}

---In units of the data. A slab is narrower, since its width sets the bar that a predictor must
---pass.
local SLOPE_SD, SLAB_SD, INTERCEPT_SD, SIGMA_SCALE = 2.5, 1, 10, 2.5

local IS_LINEAR = { linear_regression = true, spike_and_slab = true }

---@param name string of the model
---@param options table
---@return boolean
function default_prior.is_needed(name, options)
  local needs_noise = IS_LINEAR[name] and not (options.noise_sd or options.sigma_scale)
  return needs_noise or not options.prior_sd or options.intercept and not options.intercept_sd
end

---@param rows sgbl.Supervised
---@return table<string, sgbl.ColumnMoments> moments none of data that the model is about to refuse
function default_prior.measure(rows)
  local X, y = rows.X, rows.y
  if X.rows * X.cols == 0 or y.rows ~= X.rows or y.cols ~= 1 then
    return {}
  end
  return { X = moments.of(X), y = moments.of(y:to("double"):reshape(y.rows, 1)) }
end

---The center and the size of X * beta.
---@param name string
---@param options table
---@param y sgbl.ColumnMoments
---@return number
---@return number
local function response_of(name, options, y)
  local mean = y.mean[1]
  if not IS_LINEAR[name] then
    return name == "poisson_regression" and math.log(math.max(mean, 1 / y.rows)) or 0, 1
  end
  local spread = options.intercept and moments.sd(y)[1] or math.sqrt(y.variance[1] + mean ^ 2)
  spread = math.max(spread, options.noise_sd or 0)
  return mean, spread > 0 and spread or mean ~= 0 and math.abs(mean) or 1
end

---Under a link, the few rows with a rare indicator may all have one outcome, and then only the
---prior bounds its coefficient. So a column of two values counts by their distance, and not its
---small sd.
---@param name string
---@param X sgbl.ColumnMoments
---@return sgbl.Array
local function spreads_of(name, X)
  local spreads = moments.sd(X)
  if not IS_LINEAR[name] then
    spreads = arrays.where(moments.has_two_values(X), X.max - X.min, spreads)
  end
  return arrays.where(spreads:gt(0), spreads, arrays.where(X.mean:eq(0), 1, X.mean:abs()))
end

---The columns that do an intercept's work where there is none: constants, and the first text's.
---@param coding sgbl.Coding
---@param X sgbl.ColumnMoments
---@return sgbl.Array values the one that each has where it counts; 0 for the other columns
local function stand_ins(coding, X)
  local values = arrays.where(X.max:eq(X.min), X.max, 0)
  for col, name in ipairs(coding.names or {}) do
    if coding.levels[name] then
      values:slice(col, col + #coding.levels[name] - 1):fill(1)
      break
    end
  end
  return values
end

---@param name string
---@param options table
---@param rows sgbl.Supervised
---@param scales? table<string, sgbl.ColumnMoments> without them, C takes its fixed defaults
---@return table prior options for C
---@return sgbl.RegressionUnits?
function default_prior.choose(name, options, rows, scales)
  local X, y = (scales or {}).X, (scales or {}).y
  if not (X and #X.mean == rows.X.cols and moments.are_finite(X) and moments.are_finite(y)) then
    return {}
  end
  local center, size = response_of(name, options, y)
  local slopes, prior = size * spreads_of(name, X) ^ -1, {}
  local units = { slopes = slopes, intercept = size, intercept_mean = 0, noise = size }
  if options.prior_sd then
    units.slopes = arrays.minimum(slopes, options.prior_sd)
  else
    prior.prior_sds = (name == "spike_and_slab" and SLAB_SD or SLOPE_SD) * slopes
  end
  if prior.prior_sds and not options.intercept then
    local values, reach = stand_ins(rows.coding, X), prior.prior_sds:emul(X.mean):norm()
    local sd = arrays.vector({ INTERCEPT_SD * size, center, reach }):norm()
    prior.prior_sds = arrays.where(values:eq(0), prior.prior_sds, sd * values:abs() ^ -1)
  end
  if options.intercept_sd then
    units.intercept = math.min(size, options.intercept_sd)
  elseif options.intercept then
    prior.intercept_sd, prior.intercept_mean, prior.centers = INTERCEPT_SD * size, center, X.mean
    units.intercept_mean, units.centers = center, X.mean
  end
  prior.sigma_scale = options.sigma_scale or SIGMA_SCALE * size
  return prior, units
end

return default_prior

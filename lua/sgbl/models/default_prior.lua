---The priors of a regression that the user left open. They are fixed for standardized data, so the
---units of a predictor or of the response, and with an intercept their zeros, change no answer.
local arrays = require("sgbl.array")
local collinearity = require("sgbl.models.collinearity")
local column_groups = require("sgbl.models.column_groups")
local crowding = require("sgbl.models.crowding")
local moments = require("sgbl.coding.moments")
local native = require("sgbl.native.glm")

local default_prior = {}

---In units of the data. The priors of C, which are fixed, serve in those units too, except for a
---slope. A slab stays narrow, since its width sets the bar that a predictor must pass.
local SLOPE_SD, SLAB_SD = 2.5, native.PRIOR_SD
local INTERCEPT_SD, SIGMA_SCALE = native.INTERCEPT_SD, native.SIGMA_SCALE

local IS_LINEAR = { linear_regression = true, spike_and_slab = true }
local HAS_CLASSES = { logistic_regression = true, softmax_regression = true }

---Rows for each column with which a fit needs no prior. Under a link, they count rare outcomes. A
---slab is widened only for effects that show, since its width is the bar.
local ENOUGH_ROWS = { linear_regression = 3, spike_and_slab = math.huge }
local ENOUGH_OUTCOMES = 10

---A column's sd starts to give way to its bulk once it is this many median distances.
local SKEWED_FROM = 3

---In sds of the prior.
local BOUND_WIDTH = 5

---Under a link, the steeper a slope is, the fewer rows tell of it, while a normal's pull grows. So
---there the priors have the tails of a t law with these degrees.
default_prior.DEGREES = 4

---An indicator alone is steep only where its rows all have one outcome, and then needs a bound.
---@param X sgbl.ColumnMoments
---@return sgbl.Array flags by column
function default_prior.may_be_steep(X)
  return 1 - moments.has_two_values(X)
end

---@param name string of the model
---@param options table
---@return boolean
function default_prior.is_needed(name, options)
  local needs_noise = IS_LINEAR[name] and not (options.noise_sd or options.sigma_scale)
  return needs_noise or not options.prior_sd or options.intercept and not options.intercept_sd
end

---@param name string
---@param options table
---@param rows sgbl.Supervised
---@return table<any, sgbl.ColumnMoments> moments also by the number of each group of columns; none
---of data that the model is about to refuse
function default_prior.measure(name, options, rows)
  local X, y = rows.X, rows.y
  if X.rows * X.cols == 0 or y.rows ~= X.rows or y.cols ~= 1 then
    return {}
  end
  y = y:to("double"):reshape(y.rows, 1)
  local scales = { X = moments.of(X), y = moments.of(y) }
  if options.prior_sd and (options.intercept_sd or not options.intercept or IS_LINEAR[name]) then
    return scales
  end
  local groups = column_groups.of(X, rows.numeric)
  for number, group in ipairs(options.prior_sd and {} or groups) do
    scales[number] = column_groups.measure(name, X, y, group)
  end
  if not IS_LINEAR[name] and #groups > 0 then
    scales.medians, scales.distances, scales.varies = column_groups.measure_bulk(X, groups)
  end
  return scales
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

---Under a link, a few far values set a column's mean and sd, while the bulk of the rows determines
---its slope. So a skewed column counts by its median and the median distance from that.
---@param scales table<any, sgbl.ColumnMoments>
---@param groups sgbl.Array[]
---@param spreads sgbl.Array
---@return sgbl.Array centers
---@return sgbl.Array spreads
local function for_bulk(scales, groups, spreads)
  local centers, columns = scales.X.mean:copy(), scales.medians and arrays.concat(groups)
  if not columns or #columns ~= #scales.medians.mean then
    return centers, spreads
  end
  local typical = scales.distances.mean:ediv(scales.varies.mean):exp()
  typical = (typical ^ 2 + scales.medians.variance):sqrt()
  local ratios = typical:ediv(spreads:take(columns))
  ratios = arrays.where(ratios:isfinite(), ratios, 1)
  local shares = arrays.minimum(arrays.maximum(ratios, (SKEWED_FROM * ratios) ^ 2), 1)
  spreads = spreads:copy()
  spreads[columns] = spreads:take(columns):emul(shares)
  centers[columns] = centers:take(columns):emul(shares) + scales.medians.mean:emul(1 - shares)
  return centers, spreads
end

---@param name string
---@param of sgbl.ColumnMoments of a group's columns and then the responses
---@param count integer of those columns
---@return sgbl.ResponseUnits
local function units_of_response(name, of, count)
  local sd, mean = moments.sd(of):slice(count + 1), of.mean:slice(count + 1)
  local per_sd = name == "poisson_regression" and sd:ediv(mean) or sd ^ -1
  return {
    per_sd = IS_LINEAR[name] and arrays.ones(1) or per_sd,
    rows_per_column = ENOUGH_ROWS[name] or ENOUGH_OUTCOMES,
  }
end

---@param name string
---@param scales table<any, sgbl.ColumnMoments>
---@param groups sgbl.Array[]
---@return sgbl.Array factors by which correlations widen each slope's prior
---@return sgbl.Mixing[]
local function widen(name, scales, groups)
  local factors, mixings = arrays.ones(#scales.X.mean), {}
  local all_columns = #groups > 0 and #arrays.concat(groups) or 0
  for number, group in ipairs(groups) do
    local of = scales[number]
    if of and #of.mean > #group then
      local units = units_of_response(name, of, #group)
      -- Columns that nearly fill the rows' space explain each other by chance, and hide real ties.
      local width = #group <= of.rows / 2 and #group or math.max(of.rows // 4, math.min(#group, 8))
      for first = 1, #group, width do
        local part = arrays.range(first, math.min(first + width - 1, #group))
        local own, correlation = collinearity.widening(of, part, units, all_columns)
        factors[group:take(part)] = own
        mixings[#mixings + 1] = collinearity.mixing(group:take(part), own, correlation)
      end
    end
  end
  return factors, mixings
end

---@param name string of a model with a link
---@param y sgbl.ColumnMoments
---@return number count of the rarer outcome, of a class on average, or of events up to one a row
local function outcomes_of(name, y)
  local mean, min, max = y.mean[1], y.min[1], y.max[1]
  local share = name == "softmax_regression" and 1 / math.max(max, 2) or math.min(mean, 1)
  if name == "logistic_regression" then
    share = max > min and math.min(mean - min, max - mean) / (max - min) or 0
  end
  return (share * y.rows + 0.25) // 1 -- whole, however shards rounded the mean
end

---With few outcomes for each column, the rows separate by chance, and heavy tails would make the
---predictions far too sure. So the tails fade to a normal's.
---@param name string
---@param X sgbl.ColumnMoments
---@param y sgbl.ColumnMoments
---@return number? degrees of the t laws; none for normals
local function degrees_of(name, X, y)
  if IS_LINEAR[name] or not default_prior.may_be_steep(X):any() then
    return nil
  end
  local per_column = outcomes_of(name, y) / #X.mean
  local shortage = math.max(ENOUGH_OUTCOMES / per_column, 1)
  return per_column > 1 and default_prior.DEGREES * shortage ^ 2 or nil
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
---@param scales? table<any, sgbl.ColumnMoments> without them, C takes its fixed defaults
---@return table prior options for C
---@return sgbl.RegressionUnits?
function default_prior.choose(name, options, rows, scales)
  local X, y = (scales or {}).X, (scales or {}).y
  if not (X and #X.mean == rows.X.cols and moments.are_finite(X) and moments.are_finite(y)) then
    return {}
  end
  local center, size = response_of(name, options, y)
  ---@cast scales -?
  local groups, whole_spreads = column_groups.of(rows.X, rows.numeric), spreads_of(name, X)
  local centers, spreads = for_bulk(scales, groups, whole_spreads)
  -- A start of the bulk's size would overflow a Poisson mean at the far values.
  local slopes = size * (name == "poisson_regression" and whole_spreads or spreads) ^ -1
  local units, prior = { slopes = slopes, intercept = size, intercept_mean = 0, noise = size }, {}
  if options.prior_sd then
    units.slopes = arrays.minimum(slopes, options.prior_sd)
  else
    local factors, mixings = widen(name, scales, groups)
    local sds = size * arrays.maximum(factors:ediv(whole_spreads), spreads ^ -1)
    sds = (name == "spike_and_slab" and SLAB_SD or SLOPE_SD) * sds
    prior.prior_sds = sds
    if HAS_CLASSES[name] then
      prior.prior_sds = crowding.narrow(sds, scales, groups, factors:gt(1), outcomes_of(name, y))
      slopes:assign(arrays.minimum(slopes, prior.prior_sds))
    end
    for _, mixing in ipairs(mixings) do
      slopes[mixing.columns] = size * whole_spreads:take(mixing.columns) ^ -1
    end
    units.mixings = mixings
  end
  if prior.prior_sds and not options.intercept then
    local values, reach = stand_ins(rows.coding, X), prior.prior_sds:emul(X.mean):norm()
    local sd = arrays.vector({ INTERCEPT_SD * size, center, reach }):norm()
    prior.prior_sds = arrays.where(values:eq(0), prior.prior_sds, sd * values:abs() ^ -1)
  end
  if options.intercept_sd then
    units.intercept = math.min(size, options.intercept_sd)
  elseif options.intercept then
    prior.intercept_sd, prior.intercept_mean, prior.centers = INTERCEPT_SD * size, center, centers
    units.intercept_mean, units.centers = center, centers
  end
  -- The intercept and the indicators shift a steep slope's threshold, so they grow with it.
  local degrees = degrees_of(name, X, y)
  prior.slope_degrees = prior.prior_sds and degrees
  prior.intercept_degrees = prior.intercept_sd and degrees
  prior.sigma_scale = options.sigma_scale or SIGMA_SCALE * size
  return prior, units
end

---A root of a t law is improper, and so is the posterior of a shard that separates under it. This
---normal, several times as wide as the prior, bounds such a shard and hardly pulls on the whole.
---@param model sgbl.Model a regression
---@param prior table its options for C
---@return { precision: sgbl.Array, shift: sgbl.Array }? natural none without t laws
function default_prior.tail_bound(model, prior)
  if not (prior.slope_degrees or prior.intercept_degrees) then
    return nil
  end
  local precision = arrays.zeros(model.dimension)
  local count = model.blocks[1].rows
  local rows = precision:reshape(count + (prior.intercept and 1 or 0), model.blocks[1].cols)
  local sds = prior.prior_sds or prior.prior_sd * arrays.ones(count)
  if prior.slope_degrees then
    rows:slice(1, count):assign((sds ^ -2):outer(arrays.ones(rows.cols)))
  end
  if prior.intercept_degrees then
    local reach = prior.centers:emul(sds):norm()
    rows:slice(count + 1):fill(1 / (prior.intercept_sd ^ 2 + prior.intercept_mean ^ 2 + reach ^ 2))
  end
  return { precision = precision / BOUND_WIDTH ^ 2, shift = 0 * precision }
end

return default_prior

---How much narrower the slopes' priors must be where columns are many for the rows. Classes then
---separate by chance, and wide priors make the fit sure of what is only noise. Other responses do
---not separate, and their intervals hold better under the wide priors.
---
---Columns whose effects stand out from chance keep their priors. The rest share one sd, from the
---posterior of a linear fit of each class's indicator with normal slopes.
local arrays = require("sgbl.array")
local moments = require("sgbl.coding.moments")

local crowding = {}

---Narrowing starts below the first of these outcomes for each column, and is whole at the second.
local ROOMY, CROWDED, FEWEST_COLUMNS = 5, 2.5, 8
---With several columns for each row, most directions keep their wide priors, which makes new
---predictions unsure as it is. So narrowing fades out between these.
local VERY_WIDE, WIDEST = 2, 4
---Of the sd's posterior. A prior that is too narrow does more harm than one that is too wide.
local QUANTILE = 0.75
local LEAST_VARIANCE, MOST_STEEPENING = 1e-10, 8

---@class (private) sgbl.Leftover
---@field variances sgbl.Array along the principal directions of the columns that are left
---@field explained sgbl.Array the share of y's variance that each direction explains
---@field residual number the share that the columns which stand out leave
---@field freedom integer the degrees that they leave

---@param correlation sgbl.Array of columns and then y, changed in place
---@param column integer
local function regress_out(correlation, column)
  local own = correlation[column]:copy()
  if own[column] > LEAST_VARIANCE then
    correlation:add_scaled(-1 / own[column], own:outer(own))
  end
end

---@param correlation sgbl.Array of columns and then y, given those that stand out
---@param freedom integer
---@return sgbl.Leftover? none if nothing is left to explain, or to explain it by
local function leftover_of(correlation, freedom)
  local count = correlation.rows - 1
  local with_y, residual = correlation[count + 1]:slice(1, count), correlation[count + 1][count + 1]
  local variances, directions = correlation:slice(1, count):columns(arrays.range(count)):eigh()
  local varies = variances:gt(LEAST_VARIANCE)
  if residual <= LEAST_VARIANCE or not varies:any() then
    return nil
  end
  local along = arrays.product(directions, with_y, { transpose_a = true })
  return {
    variances = variances[varies],
    explained = (along[varies] ^ 2):ediv(variances[varies]),
    residual = residual,
    freedom = freedom,
  }
end

---Adds to `is_kept` the columns that stand out, each given those before it.
---@param correlation sgbl.Array of a group's columns and then y, which is spoiled
---@param is_kept sgbl.Array
---@param rows integer
---@param all_columns integer
---@return sgbl.Leftover? none if too many stand out to judge the rest
local function set_aside(correlation, is_kept, rows, all_columns)
  local count, bar = #is_kept, 2 + 2 * math.log(all_columns)
  for _, column in ipairs(is_kept:find()) do
    regress_out(correlation, column)
  end
  while 2 * is_kept:sum() < rows do
    local freedom, residual = rows - 1 - is_kept:sum(), correlation[count + 1][count + 1]
    local own = arrays.diag(correlation):slice(1, count)
    local gains = (correlation[count + 1]:slice(1, count) ^ 2):ediv(own)
    gains = arrays.where(own:gt(LEAST_VARIANCE), gains, 0)
    if residual <= LEAST_VARIANCE or gains:max() <= residual * (1 - math.exp(-bar / freedom)) then
      return leftover_of(correlation, freedom)
    end
    is_kept[gains:argmax()] = 1
    regress_out(correlation, gains:argmax())
  end
  return nil
end

---Between the points of a grid, so that rounding cannot make the prior jump.
---@param values sgbl.Array
---@param weights sgbl.Array that add up to 1
---@param share number
---@return number
local function quantile(values, weights, share)
  local totals = weights:cumsum()
  local place = math.max(totals:ge(share):argmax(), 2)
  local back = math.min((totals[place] - share) / weights[place], 1)
  return values[place] + back * (values[place - 1] - values[place])
end

---Groups count as independent evidence. The share of the residual that the slopes explain has a
---uniform prior, and the noise's sd is integrated out.
---@param leftovers sgbl.Leftover[]
---@param rows integer
---@return number sd of a slope, for standardized columns and y
---@return number share of y's variance that all the columns explain
local function shared_sd(leftovers, rows)
  local total, standing_out = 0, 0
  for _, left in ipairs(leftovers) do
    total, standing_out = total + left.variances:sum(), standing_out + 1 - left.residual
  end
  local log_odds = arrays.linspace(-8, 16, 241)
  local ratios, shares = log_odds:exp() / total, log_odds:sigmoid()
  local log_weights, noises = 2 * shares:log() - log_odds, arrays.zeros(#ratios)
  for _, left in ipairs(leftovers) do
    local inflation = 1 + rows * ratios:outer(left.variances)
    local unexplained = math.max(left.residual - left.explained:sum(), 0)
    local misfit = inflation ^ -1 * left.explained + unexplained
    log_weights:add_scaled(-1 / 2, inflation:log():sum({ over = "columns" }))
    log_weights:add_scaled(-left.freedom / 2, misfit:log())
    noises:add_scaled(rows / left.freedom / #leftovers, misfit)
  end
  local weights = log_weights:softmax()
  local share = standing_out + math.max(1 - standing_out, 0) * quantile(shares, weights, 0.5)
  return math.sqrt(quantile(ratios:emul(noises), weights, QUANTILE)), share
end

---A linear fit of an indicator sees slopes flattened, the more as it nears the most that it can
---explain: 2 / pi for even outcomes, and less for uneven ones.
---@param mean number of the indicator
---@param share number
---@return number
local function steepening(mean, share)
  local most = 2 / math.pi * (4 * mean * (1 - mean)) ^ 0.6
  return 1 / math.max(1 - share / most, 1 / MOST_STEEPENING)
end

---@param measured table<any, sgbl.ColumnMoments> by group: of its columns and then the indicators
---@param groups sgbl.Array[]
---@param is_wide sgbl.Array
---@return number sd of a slope times its column's sd, or 0 if none could be found
---@return sgbl.Array is_kept by column: whether its prior stays as it is
local function judge(measured, groups, is_wide)
  local rows, width, widest = measured[1].rows, #groups[1], 0
  local class_sds, is_kept = moments.sd(measured[1]):slice(width + 1), arrays.ones(#is_wide)
  is_kept[arrays.concat(groups)] = 0
  local correlations = {}
  for number in ipairs(groups) do
    correlations[number] = moments.correlation(measured[number])
  end
  for _, class in ipairs(class_sds:find()) do
    local leftovers = {}
    for number, group in ipairs(groups) do
      local chosen = arrays.concat({ arrays.range(#group), arrays.vector({ #group + class }) })
      local correlation = correlations[number]:take(chosen):columns(chosen)
      local own = is_wide:take(group):to("double")
      local left = set_aside(correlation, own, rows, #is_wide)
      leftovers[#leftovers + 1] = left
      is_kept[group] = left and arrays.maximum(is_kept:take(group), own) or 1
    end
    if leftovers[1] then
      local sd, share = shared_sd(leftovers, rows)
      local slope = sd / class_sds[class] * steepening(measured[1].mean[width + class], share)
      widest = math.max(widest, slope)
    end
  end
  return widest, is_kept
end

---@param sds sgbl.Array of the slopes' priors
---@param scales table<any, sgbl.ColumnMoments> of X, and by the number of each group
---@param groups sgbl.Array[]
---@param is_wide sgbl.Array by column: whether its prior must stay as it is
---@param outcomes number of the rarer class, or of an average one
---@return sgbl.Array sds
function crowding.narrow(sds, scales, groups, is_wide, outcomes)
  local by_outcomes = math.log(ROOMY * #sds / outcomes) / math.log(ROOMY / CROWDED)
  local by_rows = math.log(WIDEST * scales.X.rows / #sds) / math.log(WIDEST / VERY_WIDE)
  local weight = math.min(by_outcomes, by_rows, 1)
  local is_measured = #groups > 0 and #scales == #groups and 2 * #arrays.concat(groups) > #sds
  if weight <= 0 or #sds < FEWEST_COLUMNS or not is_measured then
    return sds
  end
  local shared, is_kept = judge(scales, groups, is_wide)
  local factors = arrays.minimum(shared * moments.sd(scales.X):emul(sds) ^ -1, 1) ^ weight
  return shared > 0 and arrays.where(is_kept:eq(0), sds:emul(factors), sds) or sds
end

return crowding

---How much wider the priors of correlated columns must be. Along a direction in which the columns
---hardly vary, such as the difference of a start and an end, an ordinary effect on y takes slopes
---far larger than any column would need alone.
local arrays = require("sgbl.array")
local moments = require("sgbl.coding.moments")

local collinearity = {}

---A direction with less variance is an exact tie, such as a duplicate's. No data tell of it.
local LEAST_VARIANCE = 1e-12

---The prior's sd is at least this many times what a linear fit of y suggests.
local MARGIN = 2

---With enough rows, the prior also leaves room for this many standard errors of that fit. Under a
---link the true ones are larger, where the rows with far values tell little.
local STANDARD_ERRORS = 4

---@class (private) sgbl.ResponseUnits
---@field per_sd sgbl.Array what one sd of each response is in the model's unit of X * beta
---@field rows_per_column number enough rows for a fit to need no prior

---The squared effect on one response to allow for in each direction. Where rows are few, a prior is
---what prevents overfitting, so only effects that stand out from chance count.
---@param explained sgbl.Array the share of its variance that each direction explains
---@param rows integer
---@param rows_per_column number
---@param all_columns integer in this group and the others
---@return sgbl.Array
local function effects_of(explained, rows, rows_per_column, all_columns)
  local spare_rows = rows - 1 - #explained
  local chance = spare_rows > 2 and math.max(1 - explained:sum(), 0) / (spare_rows - 2) or 1 / rows
  if rows > rows_per_column * all_columns then
    return explained + STANDARD_ERRORS ^ 2 * chance
  end
  return arrays.maximum(explained - (2 + 2 * math.log(all_columns)) * chance, 0)
end

---@param of sgbl.ColumnMoments of a group's columns and then the responses, with covariance
---@param part sgbl.Array the columns of the group to take
---@param units sgbl.ResponseUnits
---@param all_columns integer
---@return sgbl.Array factors at least 1, for each of those
---@return sgbl.Array correlation of those columns
function collinearity.widening(of, part, units, all_columns)
  local count, sd = #of.mean - #units.per_sd, moments.sd(of)
  local whole = moments.correlation(of)
  local correlation = whole:take(part):columns(part)
  correlation = (correlation + correlation:t()) / 2
  local variances, directions = correlation:eigh()
  local kept = variances:gt(LEAST_VARIANCE):find()
  if #kept == 0 then
    return arrays.ones(#part), correlation
  end
  variances, directions = variances:take(kept), directions:columns(kept)

  local needed = arrays.zeros(#kept)
  for response, per_sd in ipairs(units.per_sd) do
    if sd[count + response] > 0 then
      local with_y = whole[count + response]:take(part)
      local explained = (arrays.product(directions, with_y, { transpose_a = true }) ^ 2):ediv(
        variances
      )
      local effects =
        effects_of(explained, of.rows, units.rows_per_column * per_sd ^ 2, all_columns)
      needed = arrays.maximum(needed, per_sd ^ 2 * effects)
    end
  end
  local excess = needed:emul(arrays.maximum(variances ^ -1 - 1, 0))
  return arrays.maximum(MARGIN * (directions ^ 2 * excess):sqrt(), 1), correlation
end

---@class (private) sgbl.Mixing
---@field columns sgbl.Array
---@field matrix sgbl.Array symmetric; it turns independent values into those columns' slopes
---@field inverse sgbl.Array

---Coordinates in which the slopes of the widened columns are about independent.
---@param group sgbl.Array
---@param factors sgbl.Array
---@param correlation sgbl.Array
---@return sgbl.Mixing?
function collinearity.mixing(group, factors, correlation)
  local widened = factors:gt(1):find()
  if #widened < 2 then
    return nil
  end
  local precision = correlation:take(widened):columns(widened)
    + arrays.diag(factors:take(widened) ^ -2)
  local values, vectors = precision:eigh()
  local roots = arrays.maximum(values, LEAST_VARIANCE):sqrt()
  return {
    columns = group:take(widened),
    matrix = vectors:ediv(roots) * vectors:t(),
    inverse = vectors:emul(roots) * vectors:t(),
  }
end

return collinearity

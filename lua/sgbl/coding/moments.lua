---The size and the spread of each column, in a form that parts of a table can be pooled in.
local arrays = require("sgbl.array")

local moments = {}

---@class (private) sgbl.ColumnMoments
---@field rows integer
---@field mean sgbl.Array
---@field variance sgbl.Array with the divisor `rows`
---@field min sgbl.Array
---@field max sgbl.Array
---@field at_min? sgbl.Array how many values equal the least
---@field covariance? sgbl.Array with the divisor `rows`

local OVER_ROWS = { over = "rows" }

local VALUES_AT_ONCE = 1 << 18

---Goes through rows a few at a time, so that no second copy of a large table is made in doubles.
---@param rows integer
---@param width integer
---@return fun(): integer?, integer the first and the last row of each part
function moments.parts(rows, width)
  local step, last = math.max(VALUES_AT_ONCE // width, 16), 0
  return function()
    local first = last + 1
    last = math.min(last + step, rows)
    return first <= rows and first or nil, last
  end
end

---@param X sgbl.Array a matrix with rows, and without labels
---@return sgbl.ColumnMoments
function moments.of(X)
  X = X.storage == "float" and X:to("double") or X
  return {
    rows = X.rows,
    mean = X:mean(OVER_ROWS),
    variance = X:variance({ over = "rows", ddof = 0 }),
    min = X:min(OVER_ROWS),
    max = X:max(OVER_ROWS),
  }
end

---@param a? sgbl.ColumnMoments
---@param b sgbl.ColumnMoments
---@return sgbl.ColumnMoments those of both parts' rows
function moments.pooled(a, b)
  if not a then
    return b
  end
  local share, gap = b.rows / (a.rows + b.rows), b.mean - a.mean
  local min = arrays.minimum(a.min, b.min)
  return {
    rows = a.rows + b.rows,
    mean = a.mean + share * gap,
    variance = (1 - share) * a.variance + share * b.variance + share * (1 - share) * gap ^ 2,
    min = min,
    max = arrays.maximum(a.max, b.max),
    covariance = a.covariance
      and (1 - share) * a.covariance + share * b.covariance + share * (1 - share) * gap:outer(gap),
    at_min = a.at_min and a.at_min:emul(a.min:eq(min)) + assert(b.at_min):emul(b.min:eq(min)),
  }
end

---@param of sgbl.ColumnMoments
---@return boolean
function moments.are_finite(of)
  return of.variance:isfinite():all()
end

---Each column's sd, which is exactly 0 for a constant one, whatever its mean was rounded to.
---@param of sgbl.ColumnMoments
---@return sgbl.Array
function moments.sd(of)
  return arrays.where(of.max:gt(of.min), of.variance:sqrt(), 0)
end

---@param of sgbl.ColumnMoments with covariance
---@return sgbl.Array correlation which is 0 for a constant column
function moments.correlation(of)
  local sd = moments.sd(of)
  local inverse_sd = arrays.where(sd:gt(0), sd ^ -1, 0)
  return assert(of.covariance):emul(inverse_sd):emul(inverse_sd:as_column())
end

---Whether each column has at most two values. Only then is its variance all that its ends allow.
---@param of sgbl.ColumnMoments
---@return sgbl.Array
function moments.has_two_values(of)
  return of.variance:ge(0.999999 * (of.max - of.mean):emul(of.mean - of.min))
end

return moments

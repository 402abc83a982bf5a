---Operations on matrices of draws that several combiners use.
local array = require("sgbl.array")

local rows = {}

---`count` evenly spaced rows, which repeat only if there are too few.
---@param points sgbl.Array
---@param count integer
---@return sgbl.Array
function rows.spaced(points, count)
  return points:take(((array.range(count) - 0.5) * (points.rows / count)):ceil())
end

---Row by row, the mean of the matrices under their weights.
---@param matrices sgbl.Array[]
---@param weights any[] symmetric matrices, or their diagonals
---@return sgbl.Array
function rows.weighted_mean(matrices, weights)
  local sum, total = array.zeros(matrices[1].rows, matrices[1].cols), weights[1] * 0
  for j, weight in ipairs(weights) do
    sum:add_scaled(1, weight.is_vector and matrices[j]:emul(weight) or matrices[j] * weight)
    total:add_scaled(1, weight)
  end
  return total.is_vector and sum:ediv(total) or total:least_squares(sum:t()):t()
end

---With C = R R', rows times `inward` have the identity where they had C as their covariance.
---@param covariance sgbl.Array
---@return sgbl.Array inward the inverse of R'
---@return sgbl.Array outward R'
function rows.whitening(covariance)
  local outward = covariance:cholesky():t()
  return outward:inverse(), outward
end

return rows

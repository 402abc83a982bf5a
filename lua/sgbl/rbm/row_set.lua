---Weighted rows and their moments. The rows keep their storage, so wide data stays compact.
local arrays = require("sgbl.array")

---@class (private) sgbl.RowSet
---@field rows sgbl.Array
---@field weights sgbl.Array they sum to 1
---@field means sgbl.Array
---@field size number how many rows of equal weight would be as good
local RowSet = {}
RowSet.__index = RowSet

---Subspace iteration: each round shrinks the error by the ratio of the 13th variance to the 2nd.
local SUBSPACE_WIDTH, ROUNDS = 12, 12

local TRANSPOSED = { transpose_a = true }

---@param rows sgbl.Array
---@param weights sgbl.Array positive, in any scale
---@return sgbl.RowSet
function RowSet.new(rows, weights)
  weights = weights / weights:sum()
  local means = arrays.product(rows, weights, TRANSPOSED)
  local size = 1 / weights:dot(weights)
  return setmetatable({ rows = rows, weights = weights, means = means, size = size }, RowSet)
end

---@param first integer
---@param last integer
---@return sgbl.RowSet
function RowSet:slice(first, last)
  return RowSet.new(self.rows:slice(first, last), self.weights:slice(first, last))
end

---Corrected for the bias of small sets, so that sets of different sizes compare.
---@param columns sgbl.Array
---@return sgbl.Array
function RowSet:covariance(columns)
  local spread = self.rows:columns(columns):to("double") - self.means:take(columns)
  spread:emul(self.weights:sqrt():as_column(), { out = spread })
  return arrays.product(spread, spread, TRANSPOSED) / (1 - 1 / self.size)
end

---The places of any rows along the axes, measured from this set's means.
---@param rows sgbl.Array
---@param axes sgbl.Array
---@return sgbl.Array
function RowSet:project(rows, axes)
  return rows * axes - arrays.product(axes, self.means, TRANSPOSED)
end

---The directions of greatest variance.
---@param rng sgbl.Rng
---@return sgbl.Array axes as columns, from the first on
---@return sgbl.Array variances along them
function RowSet:principal_axes(rng)
  local columns = self.rows.cols
  local width = math.min(columns, SUBSPACE_WIDTH)
  local image, basis = rng:normal(columns, width), nil --[[@as sgbl.Array]]
  for _ = 1, ROUNDS do
    basis = (image --[[@as sgbl.Array]]):qr()
    local scores = self:project(self.rows, basis):emul(self.weights:as_column())
    image = arrays.product(self.rows, scores, TRANSPOSED)
      - self.means:outer(scores:sum({ over = "rows" }))
  end
  local within = arrays.product(basis, image, TRANSPOSED)
  local variances, rotation = ((within + within:t()) / 2):eigh()
  local order = variances:argsort({ descending = true })
  return basis * rotation:columns(order), variances:take(order)
end

return RowSet

---Kernel Stein discrepancy of draws from a model.
local array = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local native = require("sgbl.native.diagnostics")

local DRAWS_FOR_CORRELATIONS = 10

---A square root of the draws' covariance, or of its diagonal if they are too few for more.
---@param all sgbl.Array
---@return sgbl.Array
local function root_of(all)
  if all.rows >= DRAWS_FOR_CORRELATIONS * all.cols then
    local is_full_rank, root = attempt(all.cholesky, all:covariance())
    if is_full_rank then
      return root
    end
  end
  local sds = all:sd({ over = "rows" })
  return array.where(sds:gt(0) & ~sds:isnan(), sds, 1)
end

---The draws are whitened and scaled so that two of them lie about 1 apart, the kernel's width.
---@param model sgbl.Model
---@param all sgbl.Array unconstrained, one draw a row
---@param rows sgbl.Array those to use
---@return number discrepancy
---@return number baseline
return function(model, all, rows)
  local points = all:take(rows)
  local scores = array.zeros(points.rows, points.cols)
  for row = 1, points.rows do
    scores[row] = select(2, model:log_density(points[row]))
  end
  local root = root_of(all) * math.sqrt(all.cols)
  if root.is_vector then
    return native.stein_discrepancy(points:ediv(root), scores:emul(root))
  end
  return native.stein_discrepancy(points * root:inverse():t(), scores * root)
end

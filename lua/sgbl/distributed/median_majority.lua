---The median posterior outvotes odd shards, so most must agree. A shard with a random n of the N
---rows stands in for them all, and its mean errs by about sqrt(N / n) of its own sds.
local array = require("sgbl.array")
local log = require("sgbl.log")
local normal_limit = require("sgbl.combine.normal_limit")

local OVER_ROWS, OVER_COLUMNS = { over = "rows" }, { over = "columns" }

local NO_MAJORITY = "the shards differ more than a random split would make them, most of all in "
  .. "%s. The median needs most shards to agree: shuffle the rows before they are split, or use "
  .. "sgbl.distributed.ep"

---Warns unless some shard is close to over half of them, itself included.
---@param job sgbl.Shards
---@param parts sgbl.Draws[]
---@param warnings string[]
return function(job, parts, warnings)
  local count, dimension, rows = #parts, job.model.dimension, array.vector(job.sizes):sum()
  local means, variances = array.zeros(count, dimension), array.zeros(count, dimension)
  for j, part in ipairs(parts) do
    local points = part:matrix({ unconstrained = true })
    means[j], variances[j] =
      points:mean(OVER_ROWS), points:variance(OVER_ROWS) * rows / job.sizes[j]
  end
  local limit, totals = normal_limit(count * dimension), array.zeros(dimension)
  for j = 1, count do
    local spread = (variances + variances[j]):sqrt()
    local scores = array.where(spread:gt(0), (means - means[j]):abs():ediv(spread), 0)
    if 2 * scores:max(OVER_COLUMNS):le(limit):sum() > count then
      return
    end
    totals:add_scaled(1, scores:sum(OVER_ROWS))
  end
  log.warn(warnings, NO_MAJORITY, job.model.names[totals:argmax()])
end

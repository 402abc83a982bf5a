---Checks combined draws against the whole posterior, whose gradient is 0 on average over exact
---draws. Small shards may overlap well and still combine to a mean that is many sds off.
local array = require("sgbl.array")
local rows = require("sgbl.combine.rows")

local PROBES, DRAWS_FOR_A_PARAMETER = 64, 10
local OVER_ROWS = { over = "rows" }

---The combined mean less the end of one Newton step, in sds. It is exact for a Gaussian posterior
---if the combined covariance is right, and otherwise tells only the order of the error.
---@param job sgbl.Shards
---@param targets table<integer, sgbl.Sampler[]> chains whose models multiply to the posterior
---@param draws sgbl.Draws
---@return sgbl.Array? bias nil if the draws are too few for their covariance
return function(job, targets, draws)
  local points = draws:matrix({ unconstrained = true }):set_labels({})
  if points.rows < math.max(PROBES, DRAWS_FOR_A_PARAMETER * points.cols) then
    return nil
  end
  local probes = rows.spaced(points, PROBES)
  local by_shard = job:map(function(j)
    local sum = array.zeros(points.cols)
    for _, x in ipairs(probes) do
      sum:add_scaled(1, select(2, targets[j][1].model:log_density(x)))
    end
    return sum / PROBES
  end)
  local gradient = array.matrix(by_shard):sum(OVER_ROWS)
  local target = points:covariance() * gradient + probes:mean(OVER_ROWS)
  local bias = points:mean(OVER_ROWS) - target ---@type any
  return bias:ediv(points:sd(OVER_ROWS))
end

---Consensus Monte Carlo (Scott and others, 2013): weighted means of one draw from each shard.
local array = require("sgbl.array")
local fit_and_compare = require("sgbl.combine.overlap")
local new_rng = require("sgbl.rng").rng
local rows = require("sgbl.combine.rows")

local OVER_ROWS = { over = "rows" }
local FEWEST_TO_JUDGE, MOST_INFLATION = 100, 1.5

local IN_STEP = "the shards' draws move together, as those of chains with one seed do, which "
  .. 'multiplies the variance by about %.1f: use other seeds, or option "shuffle"'

---The variance of a sum of independent, standardized columns is their number.
---@param job sgbl.CombineJob
---@param paired sgbl.Array[]
local function check_independence(job, paired)
  if job.count < FEWEST_TO_JUDGE then
    return
  end
  local sum = array.zeros(job.count, #job.names)
  for _, points in ipairs(paired) do
    sum:add_scaled(1, points:ediv(points:sd(OVER_ROWS)))
  end
  local inflation = sum:variance(OVER_ROWS):mean() / #paired
  if inflation > MOST_INFLATION then
    job:warn(IN_STEP, inflation)
  end
end

---Equal weights need no fit, so they also take shards that have none.
---@param job sgbl.CombineJob
---@return boolean
local function can_fit(job)
  for j = 1, #job.points do
    if job:constant_column(j) then
      return false
    end
  end
  return job.count > 3
end

---@param job sgbl.CombineJob
---@param options table
---@return sgbl.Array points
---@return integer[]? lengths
return function(job, options)
  local is_equal = options.weights == "equal"
  local fits = (not is_equal or can_fit(job)) and fit_and_compare(job, options.weights ~= "full")

  local rng = options.shuffle and new_rng(options.seed)
  local paired, weights = {}, {}
  for j, points in ipairs(job.points) do
    paired[j] = rng and points:take(rng:permutation(points.rows, job.count))
      or rows.spaced(points, job.count)
    weights[j] = fits and not is_equal and fits[j]:natural().precision or array.ones(points.cols)
  end
  check_independence(job, paired)
  return rows.weighted_mean(paired, weights), not rng and job.inputs.lengths or nil
end

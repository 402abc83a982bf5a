---Warns when a shard's posterior lies farther from the others' than a random split of the rows
---would put it. Under such a split, the gap between a shard's mean and that of the others' product
---is about normal, and its covariance is the sum of theirs.
local array = require("sgbl.array")
local normal_limit = require("sgbl.combine.normal_limit")

local ADVICE = ". The combination rests on tails that the draws do not show: shuffle the rows "
  .. "before they are split, or use sgbl.distributed.ep"
local IN_ONE = "the shards' posteriors barely overlap: in %s, shard %d lies %.1f sd from the others"
local JOINTLY = "the shards' posteriors barely overlap: shard %d lies %.1f sd from the others over "
  .. "all parameters, where up to %.1f is usual"

---The like of `normal_limit` for the length of a standard normal vector (Wilson and Hilferty).
---@param tests integer
---@param dimension integer
---@return number
local function length_limit(tests, dimension)
  local variance = 2 / (9 * dimension)
  return math.sqrt(dimension * (1 - variance + normal_limit(tests) * math.sqrt(variance)) ^ 3)
end

---Fits the shards' Gaussians, and compares them.
---@param job sgbl.CombineJob
---@param is_diagonal boolean
---@return sgbl.Member[] fits
---@return sgbl.Member product
return function(job, is_diagonal)
  local fits, product = job:fit(is_diagonal)
  local count, dimension = #fits, #job.names
  local conflict, lengths, columns = array.zeros(count), array.zeros(count), {}
  for j, fit in ipairs(fits) do
    local others = product / fit
    if count > 1 and others:is_proper() then
      local gap = fit:mean() - others:mean()
      local scores = gap:abs():ediv((fit:variance() + others:variance()):sqrt())
      conflict[j], columns[j] = scores:max(), scores:argmax()
      if not is_diagonal then
        lengths[j] = gap:dot((fit:covariance() + others:covariance()):least_squares(gap)) ^ 0.5
      end
    end
  end

  job.found.conflict = conflict
  local worst, usual = conflict:argmax(), length_limit(count, dimension)
  if conflict[worst] > normal_limit(count * dimension) then
    job:warn(IN_ONE .. ADVICE, job.names[columns[worst]], worst, conflict[worst])
  elseif lengths:max() > usual then
    job:warn(JOINTLY .. ADVICE, lengths:argmax(), lengths:max(), usual)
  end
  return fits, product
end

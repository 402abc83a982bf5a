---The Weierstrass rejection sampler (Wang and Dunson, 2013), merging shards in pairs up a tree.
local fit_and_compare = require("sgbl.combine.overlap")
local native = require("sgbl.native.combine")
local rows = require("sgbl.combine.rows")
local seeds = require("sgbl.seeds")

---A merge is doubtful if it rests on under this share of the draws that it could have used.
local LEAST_SUPPORT = 0.1

local THIN_SUPPORT = "a merge rests on only about %.0f distinct draws of one side: give the shards "
  .. "more draws, or raise acceptance"

---How many distinct rows, equally often taken, would be worth as much.
---@param taken sgbl.Array
---@return number
local function effective_count(taken)
  local _, times = taken:unique()
  return taken.rows ^ 2 / times:dot(times)
end

---The draws of a shard or of several merged, and the product of their Gaussians.
---@alias sgbl.MergedShards { points: sgbl.Array, fit: sgbl.Member }

---For Gaussians, the weighted mean of a pair is independent of its gap, so any acceptance is exact.
---@param left sgbl.MergedShards
---@param right sgbl.MergedShards
---@param count integer
---@param acceptance number
---@param seed sgbl.Seed
---@return sgbl.MergedShards
---@return number support
local function merge(left, right, count, acceptance, seed)
  local inward = rows.whitening(left.fit:covariance() + right.fit:covariance())
  local white = { left.points * inward, right.points * inward }
  local of_left, of_right = native.close_pairs(white, acceptance, count, seed)
  local points = rows.weighted_mean(
    { left.points:take(of_left), right.points:take(of_right) },
    { left.fit:natural().precision, right.fit:natural().precision }
  )
  local support = math.min(effective_count(of_left), effective_count(of_right))
  return { points = points, fit = left.fit * right.fit }, support
end

---@param job sgbl.CombineJob
---@param options table
---@return sgbl.Array
return function(job, options)
  local fits = fit_and_compare(job, false)
  local draws, queue = options.draws or job.count, {}
  for j, points in ipairs(job.points) do
    queue[j] = { points = points, fit = fits[j] }
  end

  -- Like a bandwidth, it falls as the draws grow, so that the bias vanishes with the noise.
  local acceptance = options.acceptance or math.min(#job.names / math.sqrt(job.count), 0.1)

  -- Each merge joins the end of the queue, which makes the tree as low as it can be.
  local count, least = math.max(draws, job.count), job.count
  for index = 1, #fits - 1 do
    local left, right, seed = 2 * index - 1, 2 * index, seeds.child(options.seed, "merge", index)
    local merged, support = merge(queue[left], queue[right], count, acceptance, seed)
    queue[#fits + index], queue[left], queue[right] = merged, nil, nil
    least = math.min(least, support)
  end
  job.found.support = least
  if least < LEAST_SUPPORT * job.count then
    job:warn(THIN_SUPPORT, least)
  end
  return rows.spaced(queue[2 * #fits - 1].points, draws)
end

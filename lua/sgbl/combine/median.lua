---The median posterior (Minsker, Srivastava, Lin and Dunson, 2014): the mixture of the shards'
---posteriors that is their geometric median in the Hilbert space of a Gaussian kernel.
local array = require("sgbl.array")
local native = require("sgbl.native.combine")
local new_rng = require("sgbl.rng").rng
local rows = require("sgbl.combine.rows")

local MOST_STEPS, TOLERANCE = 1000, 1e-9

---Keeps a weight finite when the median is one of the shards.
local LEAST_SQUARED_DISTANCE = 1e-14

---The kernel's cost is the square of the draws that it sees, so it sees about this many in all.
local DRAWS_IN_ALL, FEWEST_OF_SHARD, MOST_OF_SHARD = 10000, 30, 500

---The root mean square distance between two draws of typical shards.
---@param shards sgbl.Array[] centered
---@return number
local function typical_distance(shards)
  local squares = array.zeros(#shards)
  for j, points in ipairs(shards) do
    squares[j] = points:norm() ^ 2 / points.rows
  end
  return squares:median() > 0 and math.sqrt(2 * squares:median()) or 1
end

---Weiszfeld's iteration.
---@param gram sgbl.Array the shards' inner products
---@return sgbl.Array weights
local function median_weights(gram)
  local weights, norms = array.ones(gram.rows) / gram.rows, gram:diag()
  for _ = 1, MOST_STEPS do
    local pulls = gram * weights
    local squares = array.maximum(norms - 2 * pulls + weights:dot(pulls), LEAST_SQUARED_DISTANCE)
    local closeness, before = squares ^ -0.5, weights
    weights = closeness / closeness:sum()
    if (weights - before):abs():max() < TOLERANCE then
      break
    end
  end
  return weights
end

---@param job sgbl.CombineJob
---@param options table
---@return sgbl.Array
return function(job, options)
  local count = #job.points
  local seen = math.max(FEWEST_OF_SHARD, math.min(DRAWS_IN_ALL // count, MOST_OF_SHARD))
  local width, scaled = options.bandwidth * typical_distance(job.points), {}
  for j, points in ipairs(job.points) do
    scaled[j] = rows.spaced(points, math.min(seen, points.rows)) / width
  end
  local weights = median_weights(native.mean_kernels(scaled))
  weights = array.where(weights:lt(1 / (2 * count)), 0, weights)
  weights = weights / weights:sum()
  job.found.weights, job.found.bandwidth = weights, options.bandwidth

  local draws, parts, taken = options.draws or job.count, {}, 0
  local ends = (weights:cumsum() * draws):round()
  for j, points in ipairs(job.points) do
    parts[#parts + 1] = ends[j] > taken and rows.spaced(points, ends[j] - taken) or nil
    taken = ends[j]
  end
  return array.concat(parts):take(new_rng(options.seed):permutation(draws))
end

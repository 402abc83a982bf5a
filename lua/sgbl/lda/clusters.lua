---Groups documents by spherical k-means on the roots of their counts.
local arrays = require("sgbl.array")
local native = require("sgbl.native.lda")

local CANDIDATES, REFINEMENTS = 8, 4

---With few clusters, one that is missed matters more and another try costs less.
local MOST_TRIES, CENTERS_IN_ALL = 6, 60

---Greedy k-means++: each center is the most useful of a few documents, drawn by their distance
---from the centers so far. Returns each document's nearest center.
---@param points sgbl.Array sparse rows of length 1
---@param by_word sgbl.Array their transpose
---@param centers integer
---@param rng sgbl.Rng
---@return sgbl.Array
local function first_clusters(points, by_word, centers, rng)
  local nearest, closeness = arrays.ones(points.rows), arrays.zeros(points.rows)
  for center = 1, centers do
    local best = closeness
    for _, row in ipairs(rng:categorical((1 - closeness) ^ 2 + 1e-12, CANDIDATES)) do
      local _, words, values = native.entries(points:slice(row, row))
      local improved = #words > 0 and arrays.maximum(closeness, values * by_word:take(words))
      best = improved and improved:sum() > best:sum() and improved or best
    end
    nearest, closeness = arrays.where(best:gt(closeness), center, nearest), best
  end
  return nearest
end

---@param counts sgbl.Array sparse
---@param clusters integer
---@param rng sgbl.Rng
---@return sgbl.Array cluster of each document, from 1
return function(counts, clusters, rng)
  local rows, cols, values = native.entries(counts)
  local tokens = native.tokens(counts)
  values = values:ediv((tokens + tokens:eq(0)):take(rows)):sqrt()
  local points = arrays.sparse(counts.rows, counts.cols, rows, cols, values)
  local by_word, centers = points:t(), math.min(clusters, counts.rows)
  local best, best_fit = arrays.ones(counts.rows), -math.huge
  for _ = 1, math.max(math.min(CENTERS_IN_ALL // clusters, MOST_TRIES), 1) do
    local nearest, cosines = first_clusters(points, by_word, centers, rng), nil
    for _ = 1, REFINEMENTS do
      local members = arrays.zeros(counts.rows, centers)
      for row, center in ipairs(nearest) do
        members:set(row, center, 1)
      end
      local sums = by_word * members
      local lengths = sums:emul(sums):sum({ over = "rows" }):sqrt()
      cosines = (points * sums):ediv(lengths + lengths:eq(0))
      nearest = cosines:argmax({ over = "columns" })
    end
    local fit = cosines:max({ over = "columns" }):sum()
    if fit > best_fit then
      best, best_fit = nearest, fit
    end
  end
  return best
end

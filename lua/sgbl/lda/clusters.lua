---Groups documents by spherical k-means on the roots of their counts.
local arrays = require("sgbl.array")
local first_centers = require("sgbl.first_centers")
local native = require("sgbl.native.lda")

local CANDIDATES, REFINEMENTS = 8, 4

---With few clusters, one that is missed matters more and another try costs less.
local MOST_TRIES, CENTERS_IN_ALL = 6, 60

---k-means would sooner split a large theme than part two small ones. So it makes up to this many
---times the clusters, of so many documents on average, and the most alike are then joined.
local SURPLUS, LEAST_DOCUMENTS, MOST_CENTERS = 3, 12, 200
local TINY = 1e-10

---Each document's nearest first center. Minus the cosine stands for the distance.
---@param points sgbl.Array sparse rows of length 1
---@param by_word sgbl.Array their transpose
---@param centers integer
---@param rng sgbl.Rng
---@return sgbl.Array
local function first_clusters(points, by_word, centers, rng)
  local function draw(nearest)
    return rng:categorical((1 + nearest) ^ 2 + 1e-12, CANDIDATES)
  end
  local _, labels = first_centers(centers, arrays.zeros(points.rows), draw, function(rows)
    local distances = arrays.zeros(#rows, points.rows)
    for place, row in ipairs(rows) do
      local _, words, values = native.entries(points:slice(row, row))
      if #words > 0 then
        distances[place] = -values * by_word:take(words)
      end
    end
    return distances
  end)
  return labels
end

---@param labels sgbl.Array
---@param centers integer
---@return sgbl.Array members documents x centers
local function members_of(labels, centers)
  local members = arrays.zeros(#labels, centers)
  for row, center in ipairs(labels) do
    members:set(row, center, 1)
  end
  return members
end

---Joins clusters by Ward's rule, on the directions in which they depart from the corpus's mean.
---A length leaves out each document's product with itself, or noise would keep small ones apart.
---@param by_word sgbl.Array words x documents
---@param is_filled sgbl.Array 1 for each document that has words
---@param labels sgbl.Array
---@param centers integer
---@param clusters integer how many are to remain
---@return sgbl.Array labels
local function join_alike(by_word, is_filled, labels, centers, clusters)
  local members = members_of(labels, centers)
  local sums, sizes = by_word * members, is_filled * members
  local mean = sums:sum({ over = "columns" }) / sizes:sum()
  local with_themselves = sizes * (1 + mean:dot(mean)) - 2 * mean * sums
  sums = sums - mean:outer(sizes)
  local products = sums:t() * sums
  for count = centers, clusters + 1, -1 do
    local squares = products:diag() - with_themselves
    squares = squares:emul(sizes):ediv(arrays.maximum(sizes - 1, 1))
    -- Clusters of one document or none have no length, and so go first.
    local lengths = arrays.maximum(squares, TINY ^ 6):sqrt()
    local cosines = (products + TINY):ediv(lengths:outer(lengths))
    local inverses = ((sizes + TINY) ^ -1):outer(arrays.ones(count))
    local costs = (1 - cosines):ediv(inverses + inverses:t())
    for place = 1, count do
      costs:set(place, place, math.huge)
    end
    local one = costs:min({ over = "columns" }):argmin()
    local other = costs[one]:argmin()
    local kept, gone = math.min(one, other), math.max(one, other)
    local places = arrays.range(count)
    places = places - places:gt(gone)
    places[gone] = kept
    local joining = members_of(places, count - 1)
    products, sizes = joining:t() * products * joining, sizes * joining
    with_themselves, labels = with_themselves * joining, places:take(labels)
  end
  return labels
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
  local by_word = points:t()
  local affordable = math.min(SURPLUS * clusters, counts.rows // LEAST_DOCUMENTS, MOST_CENTERS)
  local centers = math.min(math.max(clusters, affordable), counts.rows)
  local best, best_fit = arrays.ones(counts.rows), -math.huge
  for _ = 1, math.max(math.min(CENTERS_IN_ALL // centers, MOST_TRIES), 1) do
    local nearest, cosines = first_clusters(points, by_word, centers, rng), nil
    for _ = 1, REFINEMENTS do
      local sums = by_word * members_of(nearest, centers)
      local lengths = sums:emul(sums):sum({ over = "rows" }):sqrt()
      cosines = (points * sums):ediv(lengths + lengths:eq(0))
      nearest = cosines:argmax({ over = "columns" })
    end
    local fit = cosines:max({ over = "columns" }):sum()
    if fit > best_fit then
      best, best_fit = nearest, fit
    end
  end
  if centers <= clusters then
    return best
  end
  return join_alike(by_word, tokens:gt(0):to("double"), best, centers, clusters)
end

---Totals over many units from a cheap guess for each, and its errors on a random few (Magnusson,
---Andersen, Jonasson and Vehtari 2020).
local array = require("sgbl.array")
local pick = require("sgbl.draws.pick")
local units_of = require("sgbl.checking.units")

local subsample = {}

---@class sgbl.Subsample
---@field units sgbl.Array the random rows or groups, which depend only on their count and the seed
---@field errors sgbl.Array of the guess for each
---@field among integer how many they were drawn from

local GUESSED_DRAWS = 16
local BY_COLUMN = { over = "rows" }

---@param job sgbl.LooJob
---@return sgbl.LooSample sample a few draws, and then their mirror images about the mean
local function mirrored_sample(job)
  local subject = job.subject
  local picks = pick.spaced_rows(subject.draws, GUESSED_DRAWS)
  local sample = { count = 2 * #picks }
  function sample.points()
    local points = subject:points(picks)
    local center = subject:points(pick.spaced_rows(subject.draws)):mean(BY_COLUMN)
    return array.concat({ points, 2 * center - points })
  end
  local points = not subject.stored and sample.points()
  function sample.terms(rows)
    return points and assert(subject.source):terms(points, rows)
      or subject:log_likelihood(rows, array.concat({ picks, picks }))
  end
  return sample
end

---To second order, elpd is the mean of the log likelihood less half its variance. Mirror images
---cancel the noise of that mean, unless the posterior is far from symmetric.
---@param terms sgbl.Array at a mirrored sample
---@return sgbl.Array plain
---@return sgbl.Array mirrored
---@return sgbl.Array variance
local function guesses_from(terms)
  local own = terms:slice(1, terms.rows // 2)
  local variance = own:variance(BY_COLUMN):flatten()
  local plain = own:mean(BY_COLUMN):flatten() - variance / 2
  local mirrored = terms:mean(BY_COLUMN):flatten() - variance / 2
  plain = array.where(plain:isfinite(), plain, 0)
  return plain,
    array.where(mirrored:isfinite(), mirrored, plain),
    array.where(variance:isfinite(), variance, math.huge)
end

---@param job sgbl.LooJob
---@param random sgbl.Array units
---@param exact sgbl.Array their elpd
---@return sgbl.Array guesses for all units
---@return sgbl.Array influential the units whose log likelihoods vary most, half as many
function subsample.guess(job, random, exact)
  local sample = mirrored_sample(job)
  local plain, mirrored = guesses_from(job.scorer(sample, random))
  local is_symmetric = (exact - mirrored):abs():median() <= (exact - plain):abs():median()
  local guesses, most = array.zeros(job.units.count), (#random + 1) // 2
  local top, top_variances = array.zeros(0), array.zeros(0)
  units_of.in_blocks(job.units.count, 4 * sample.count, function(run)
    local own_plain, own_mirrored, variances = guesses_from(job.scorer(sample, run))
    guesses[run] = is_symmetric and own_mirrored or own_plain
    top, top_variances = array.concat({ top, run }), array.concat({ top_variances, variances })
    ---@cast top_variances sgbl.Array
    local order = (-top_variances):argsort():slice(1, math.min(most, #top))
    top, top_variances = top:take(order), top_variances:take(order)
  end)
  return guesses, top:sort()
end

---A subsample as a total sees it.
---@class (private) sgbl.TotalErrors
---@field places sgbl.Array of its units among the pointwise values; 0 for one that is not there
---@field errors sgbl.Array
---@field among integer

---@param pointwise sgbl.Array exact in the subsamples, and perhaps guesses elsewhere
---@param subsamples sgbl.TotalErrors[] independent of each other
---@return number total
---@return number stderr from the spread of the units
---@return number subsampling_stderr
function subsample.total(pointwise, subsamples)
  local count, total, variance = #pointwise, pointwise:sum(), 0
  local mean = total / count
  local squares = count > 1 and pointwise:variance() * (count - 1) or 0 / 0
  for _, some in ipairs(subsamples) do
    local errors = array.where(some.places:gt(0), some.errors, 0)
    local unseen = some.among / #errors - 1
    local exact = pointwise:take(array.maximum(some.places, 1)) - mean
    total = total + unseen * errors:sum()
    squares = squares + unseen * (exact ^ 2 - (exact - errors) ^ 2):sum()
    variance = variance + some.among * unseen * errors:variance()
  end
  return total, math.sqrt(math.max(squares, 0) * count / (count - 1)), math.sqrt(variance)
end

return subsample

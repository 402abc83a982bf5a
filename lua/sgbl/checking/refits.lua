---Scores units by sampling the model without them.
local array = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local bridge = require("sgbl.checking.bridge")
local contents = require("sgbl.draws.class").contents
local errors = require("sgbl.errors")
local integrals = require("sgbl.checking.integrals")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local new_rng = require("sgbl.rng").rng
local pick = require("sgbl.draws.pick")
local seeds = require("sgbl.seeds")
local spikes = require("sgbl.model.spikes")
local units_of = require("sgbl.checking.units")

local refits = {}

local FEWEST_DRAWS, MOST_DRAWS, MOST_CHAINS = 250, 1000, 4

---With more variance than this, the two posteriors overlap so little that a normal may do better.
local POOR_OVERLAP, MOST_NORMAL_DIMENSIONS = 0.003, 300

---Units of one group go to different folds, so that each keeps its neighbors.
---@param job sgbl.LooJob
---@param list sgbl.Array
---@param count integer
---@return sgbl.Array[]
local function deal(job, list, count)
  local factor = not job.units.of_row and job.factors()[1]
  if factor then
    list = list:take(integrals.group_of_row(job.subject, factor):take(list):argsort())
  end
  local folds = {}
  for fold = 1, count do
    folds[fold] = list:take(array.range(fold, #list, count)):sort()
  end
  return folds
end

---@param job sgbl.LooJob
---@param model any
---@param options table
---@return sgbl.Draws
local function sample_again(job, model, options)
  local draws = job.subject.draws
  local chains = math.min(draws.chains, MOST_CHAINS)
  local starts = job.subject:points(pick.spaced_rows(draws, chains))
  local usual = {
    chains = chains,
    draws = math.max(FEWEST_DRAWS, math.min(MOST_DRAWS, draws.count // chains)),
    init = function(chain)
      return starts[(chain - 1) % starts.rows + 1]
    end,
  }
  local chosen = join(usual, job.options.sample or {}, options)
  return log.quietly(require("sgbl.sample").sample, model, chosen)
end

---@param source sgbl.RowSource
---@param points sgbl.Array
---@return sgbl.LooSample
local function sample_at(source, points)
  local sample = { count = points.rows }
  function sample.points()
    return points
  end
  function sample.terms(rows)
    return source:terms(points, rows)
  end
  return sample
end

---The predictive density of one unit is the ratio of the integrals with and without it.
---@param job sgbl.LooJob
---@param score sgbl.LooScorer
---@param unit sgbl.Array
---@param refit sgbl.LooSample
---@param rng sgbl.Rng
---@return number elpd
---@return number variance
local function score_alone(job, score, unit, refit, rng)
  local subject, source = job.subject, assert(job.subject.source)
  local picks, model = pick.spaced_rows(subject.draws), assert(source.model)
  local of_whole = score(job.sample, unit):flatten():take(picks)
  local elpd, variance = bridge.between(of_whole, score(refit, unit):flatten())
  if
    variance < POOR_OVERLAP
    or model.dimension > MOST_NORMAL_DIMENSIONS
    or spikes.are_in(model)
  then
    return elpd, variance
  end
  local function with_unit(points)
    return source:log_densities(points)
  end
  local function without_unit(points)
    return with_unit(points) - job.plain_scorer(sample_at(source, points), unit):flatten()
  end
  local has_normals, other = attempt(function()
    local above, above_variance = bridge.evidence(with_unit, subject:points(picks), rng)
    local below, below_variance = bridge.evidence(without_unit, refit.points(), rng)
    return { above - below, above_variance + below_variance }
  end)
  if has_normals and other[2] < variance then
    return other[1], other[2]
  end
  return elpd, variance
end

---@param job sgbl.LooJob
---@param fold sgbl.Array
---@param seed sgbl.Seed
---@return sgbl.Array? elpd nil if the model cannot leave rows out
---@return sgbl.Array? variance
---@return string? warning of the sampler's
local function score_fold(job, fold, seed)
  local source = assert(job.subject.source)
  local model, options = source:without((job.units:rows_of(fold)))
  if not model then
    return nil
  end
  local draws = sample_again(job, model, join(options or {}, { seed = seed }))
  local sample = sample_at(source, assert(contents(draws).unconstrained))

  local score = nil
  for _, factor in ipairs(job.factors()) do
    score = score or integrals.scorer(job.subject, job.units, factor, fold)
  end
  score = score or job.plain_scorer
  local elpd, variance = array.zeros(#fold), array.zeros(#fold)
  if #fold == 1 then
    elpd[1], variance[1] = score_alone(job, score, fold, sample, new_rng(seed))
  end
  units_of.in_blocks(#fold > 1 and #fold or 0, sample.count, function(run)
    local terms = score(sample, fold:take(run)):t()
    local by_row = { over = "columns" }
    elpd[run] = terms:logsumexp(by_row) - math.log(sample.count)
    variance[run] = (terms:softmax(by_row) ^ 2):sum(by_row) - 1 / sample.count
  end)
  return elpd, variance, draws.warnings[1]
end

---Samples the model at most `options.refits` times, so a fold may have to leave out several units.
---@param job sgbl.LooJob
---@param list sgbl.Array of units
---@param take fun(fold: sgbl.Array, elpd: sgbl.Array, variance: sgbl.Array)
---@return integer fits that were made
function refits.run(job, list, take)
  local folds, caller = deal(job, list, math.min(#list, job.options.refits)), job.subject.caller
  local word = job.units.word .. (#list > 1 and "s" or "")
  local doubts, first_doubt = 0, nil
  log.info("%s: weights cannot leave out %d %s, so refits follow: %d", caller, #list, word, #folds)
  for index, fold in ipairs(folds) do
    local seed = seeds.child(job.options.seed, "refit", index)
    local ok, elpd, variance, doubt = pcall(score_fold, job, fold, seed)
    if not ok then
      errors.reword(elpd, caller, "refit %d: %s", index, errors.quote(elpd, caller))
    elseif not elpd then
      return 0
    end
    take(fold, assert(elpd), assert(variance))
    doubts, first_doubt = doubts + (doubt and 1 or 0), first_doubt or doubt
    collectgarbage()
  end
  if first_doubt then
    log.warn(job.warnings, "%d of %d refits had warnings, such as: %s", doubts, #folds, first_doubt)
  end
  return #folds
end

return refits

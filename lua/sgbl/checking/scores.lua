---The scores of left-out units: by weights, mended where those fail, and the error of their total.
local array = require("sgbl.array")
local contents = require("sgbl.draws.class").contents
local integrals = require("sgbl.checking.integrals")
local native = require("sgbl.native.diagnostics")
local refits = require("sgbl.checking.refits")
local standing = require("sgbl.draws.standing")
local units_of = require("sgbl.checking.units")

---The columns of `native.leave_one_out`, and one for how a unit was mended.
local ELPD, LPD, PARETO_K, VARIANCE, REMEDY = 1, 2, 3, 4, 5
local BY_INTEGRALS, BY_REFIT = 1, 2

local MOST_ROUNDS = 10

---The estimate of k is noisy, so once some weights fail, integrals take all those above this.
local FINITE_VARIANCE = 0.5

---@param job sgbl.LooJob
---@param scorer sgbl.LooScorer
---@param list sgbl.Array of units
---@param sign? 1|-1 adds them to the job's `errors`, or takes them out
---@return sgbl.Array scores with a row for each
local function weigh(job, scorer, list, sign)
  local draws, scores = job.subject.draws, array.zeros(#list, VARIANCE)
  local log_weights = draws.weights and draws.weights:log()
  units_of.in_blocks(#list, draws.count, function(run)
    local terms = scorer(job.sample, list:take(run))
    local own, raw = native.leave_one_out(terms, draws.lengths, log_weights, sign and job.errors)
    scores[run] = own
    if sign and raw then
      local shares = log_weights and log_weights:softmax() or 1 / draws.count
      job.errors:add_scaled(sign, #run * shares - raw:sum({ over = "rows" }))
    end
  end)
  return array.concat({ scores, array.zeros(#list) }, { over = "columns" })
end

---@param job sgbl.LooJob
---@param list sgbl.Array
---@param scores sgbl.Array
---@param threshold? number
---@return sgbl.Array units
local function in_doubt(job, list, scores, threshold)
  local is_high = scores:column(PARETO_K):gt(threshold or job.threshold)
  return list:take((is_high & scores:column(REMEDY):eq(0)):find())
end

---@param job sgbl.LooJob
---@param list sgbl.Array
---@param scores sgbl.Array changed in place
---@return integer refits
local function mend(job, list, scores)
  local subject, place_of = job.subject, {}
  if job.options.refits == 0 or not subject.source or #in_doubt(job, list, scores) == 0 then
    return 0
  end
  for place, unit in ipairs(list:totable()) do
    place_of[unit] = place
  end
  local function put(unit, elpd, variance, remedy)
    local row = scores[place_of[unit]]
    row[ELPD], row[VARIANCE], row[REMEDY] = elpd, variance, remedy
  end

  for _, factor in ipairs(job.scorer == job.plain_scorer and job.factors() or {}) do
    local bad = in_doubt(job, list, scores, FINITE_VARIANCE)
    for _, round in
      ipairs(#bad > 0 and integrals.rounds(subject, job.units, factor, bad, MOST_ROUNDS) or {})
    do
      local scorer = integrals.scorer(subject, job.units, factor, round)
      local again, rejected = scorer and weigh(job, scorer, round, 1), {}
      for index = 1, again and #round or 0 do
        ---@cast again -?
        local before = scores[place_of[round[index]]][PARETO_K]
        if again[index][PARETO_K] <= math.min(before, job.threshold) then
          put(round[index], again[index][ELPD], again[index][VARIANCE], BY_INTEGRALS)
        else
          rejected[#rejected + 1] = round[index]
        end
      end
      if scorer and job.errors then
        weigh(job, scorer, array.vector(rejected), -1)
      end
    end
  end

  -- Exact refits would not be of the same posterior as an approximation.
  local bad = in_doubt(job, list, scores)
  if #bad == 0 or standing.flaw((contents(subject.draws))) then
    return 0
  end
  return refits.run(job, bad, function(fold, elpd, variance)
    for index = 1, #fold do
      put(fold[index], elpd[index], variance[index], BY_REFIT)
    end
  end)
end

---The units share their draws, so their errors are added up draw by draw. A refit has its own.
---@param job sgbl.LooJob
---@param scores sgbl.Array of all units
---@return number
local function error_of_total(job, scores)
  local errors, remedies = assert(job.errors), scores:column(REMEDY)
  weigh(job, job.scorer, remedies:find(), -1)
  local of_mean = native.summary(errors:as_column(), job.subject.draws.lengths)[1].mcse
  local shared = of_mean == of_mean and #errors * of_mean or errors:norm()
  return math.sqrt(shared ^ 2 + scores:column(VARIANCE):take(remedies:eq(BY_REFIT):find()):sum())
end

return {
  columns = { ELPD, LPD, PARETO_K, VARIANCE, REMEDY },
  remedies = { BY_INTEGRALS, BY_REFIT },
  weigh = weigh,
  in_doubt = in_doubt,
  mend = mend,
  error_of_total = error_of_total,
}

---Cross-validation from one fit: importance sampling first, then integrals over group effects where
---that fails, and then refits.
local array = require("sgbl.array")
local check = require("sgbl.check")
local contents = require("sgbl.draws.class").contents
local integrals = require("sgbl.checking.integrals")
local join = require("sgbl.base.join")
local kind_of = require("sgbl.model.class").kind_of
local log = require("sgbl.log")
local new_result = require("sgbl.checking.result").new
local new_rng = require("sgbl.rng").rng
local reclaim = require("sgbl.base.reclaim")
local refuse_other_data = require("sgbl.checking.own_data")
local scoring = require("sgbl.checking.scores")
local seeds = require("sgbl.seeds")
local standing = require("sgbl.draws.standing")
local subjects = require("sgbl.checking.subject")
local subsample = require("sgbl.checking.subsample")
local units_of = require("sgbl.checking.units")

---@class sgbl.LooOptions
---@field groups? string|sgbl.Array|any[] leaves out whole groups: a column of the model's data, or
---a label for each row (default: single rows)
---@field subsample? integer|false how many random rows or groups to evaluate; false for all
---(default 2000, once there are over 10,000)
---@field refits? integer the most times to sample the model again. With 0 no weights are mended
---(default 10)
---@field sample? table options of `sgbl.sample` for the refits
---@field seed? sgbl.Seed of the subsample and the refits (default 1, the same for all models)
---@field model? sgbl.Model|sgbl.ShardedModel of the draws (default: the one that was sampled)
---@field shards? integer how many, if its `data` is a function (default: as it was sampled)

local RULES = join(subjects.rules, {
  groups = { check.either(check.string, check.either(check.true_array, check.table)) },
  subsample = { check.either(check.integer_from(10), check.off) },
  refits = { check.size, default = 10 },
  sample = { check.table },
  seed = { check.seed, default = 1 },
})

---Some draws, of the whole posterior or of a refit.
---@class (private) sgbl.LooSample
---@field count integer
---@field points fun(): sgbl.Array
---@field terms fun(rows: sgbl.Array): sgbl.Array

---@class (private) sgbl.LooJob
---@field subject sgbl.Subject
---@field options table
---@field units sgbl.Units
---@field sample sgbl.LooSample
---@field plain_scorer sgbl.LooScorer
---@field scorer sgbl.LooScorer
---@field factors fun(): integer[]
---@field threshold number
---@field errors? sgbl.Array each draw's share in the error of the total, to first order
---@field warnings string[]

local ELPD, LPD, PARETO_K, VARIANCE, REMEDY = table.unpack(scoring.columns)
local BY_INTEGRALS, BY_REFIT = table.unpack(scoring.remedies)
local in_doubt, mend, weigh = scoring.in_doubt, scoring.mend, scoring.weigh

local SUBSAMPLE, MOST_WHOLE, FEWEST_DRAWS = 2000, 10000, 100

---Of a refitted unit's elpd.
local MOST_VARIANCE = 0.25

---@param subject sgbl.Subject
---@param options table
---@return sgbl.LooJob
local function new_job(subject, options)
  local units, count, factors = units_of.of(subject, options.groups), subject.draws.count, nil
  local job = { subject = subject, options = options, units = units, warnings = {} }
  job.threshold = math.min(0.7, 1 - 1 / math.log(count, 10))
  job.sample = {
    count = count,
    points = function()
      return subject:points()
    end,
    terms = function(rows)
      return subject:log_likelihood(rows)
    end,
  }
  function job.factors()
    factors = factors or integrals.factors(subject)
    return factors
  end
  function job.plain_scorer(sample, list)
    return units:terms(sample, list)
  end
  -- The draws of a group's own effects say nothing of what they would be without its rows.
  for _, factor in ipairs(units.of_row and job.factors() or {}) do
    job.scorer = job.scorer or integrals.scorer(subject, units, factor, array.range(units.count))
  end
  job.scorer = job.scorer or job.plain_scorer
  return job
end

---@param job sgbl.LooJob
---@param list sgbl.Array
---@param scores sgbl.Array
local function refuse_undefined(job, list, scores)
  local is_undefined = scores:column(ELPD):isnan()
  if is_undefined:any() then
    local unit = list[is_undefined:argmax()]
    local name = job.units.names and job.units.names[unit] or ("%d"):format(unit)
    local text = "the log likelihood of %s %s is not finite in some draws"
    check.fail(job.subject.caller, text, job.units.word, name)
  end
end

---@param job sgbl.LooJob
---@return sgbl.Array? random units; nil to evaluate all
local function random_units(job)
  local count, wanted = job.units.count, job.options.subsample
  if wanted == nil then
    wanted = count > MOST_WHOLE and SUBSAMPLE
  end
  local rng = new_rng(seeds.child(job.options.seed, "subsample"))
  return wanted and wanted < count and rng:permutation(count, wanted):sort() or nil
end

---@param job sgbl.LooJob
---@return table fields of the result
---@return sgbl.Array list of the units that were evaluated
---@return sgbl.Array scores of those
local function evaluate_all(job)
  job.errors = array.zeros(job.sample.count)
  local list = array.range(job.units.count)
  local scores = weigh(job, job.scorer, list, 1)
  refuse_undefined(job, list, scores)
  local fields = { refits = mend(job, list, scores) }
  fields.pointwise = scores:column(ELPD)
  fields.elpd, fields.stderr = subsample.total(fields.pointwise, {})
  fields.p = scores:column(LPD):sum() - fields.elpd
  fields.mcse = scoring.error_of_total(job, scores)
  return fields, list, scores
end

---The guesses err most on influential units, so those are all evaluated, and stand for no others.
---@param job sgbl.LooJob
---@param random sgbl.Array
---@return table fields
---@return sgbl.Array list
---@return sgbl.Array scores
local function evaluate_some(job, random)
  local scores, count = weigh(job, job.scorer, random), job.units.count
  refuse_undefined(job, random, scores)
  local pointwise, influential = subsample.guess(job, random, scores:column(ELPD))
  local list, times = array.concat({ random, influential }):unique()
  local order = array.concat({ random, influential }):argsort():take(times:cumsum() - times + 1)
  scores = array.concat({ scores, weigh(job, job.scorer, influential) }):take(order)
  refuse_undefined(job, list, scores)
  local fields = { refits = mend(job, list, scores), evaluated = list }

  local is_random = order:le(#random)
  local stands_for_more, elpd = is_random & times:eq(1), scores:column(ELPD)
  local errors = array.where(stands_for_more, elpd - pointwise:take(list), 0):take(is_random:find())
  pointwise[list] = elpd
  local some = { places = random, errors = errors, among = count }
  local total, stderr, subsampling = subsample.total(pointwise, { some })
  local shares = array.where(stands_for_more, count / #random, 1)
  fields.elpd, fields.stderr, fields.pointwise = total, stderr, pointwise
  fields.p = shares:dot(scores:column(LPD) - elpd)
  fields.mcse = math.sqrt(shares:dot(scores:column(VARIANCE)) + subsampling ^ 2)
  fields.subsample = { units = random, errors = errors, among = count }
  return fields, list, scores
end

---@param job sgbl.LooJob
---@param unreliable sgbl.Array
---@param is_refitted boolean
local function warn_of_doubts(job, unreliable, is_refitted)
  local flaw = standing.flaw((contents(job.subject.draws)))
  if flaw then
    log.warn(job.warnings, "%s, so this scores the approximation, with no refits", flaw.cause)
  end
  if #unreliable > 0 then
    local first = job.units.names and job.units.names[unreliable[1]] or ("%d"):format(unreliable[1])
    local cause = is_refitted and "even a refit has too few draws that explain them"
      or ("Pareto k is over %.2f, so elpd may be too high"):format(job.threshold)
    local remedy = not job.subject.source and '. With option "model" they can be refitted' or ""
    local word = job.units.word
    local text = "the values of %d %s%s are unreliable, such as %s %s: %s%s"
    log.warn(
      job.warnings,
      text,
      #unreliable,
      word,
      #unreliable > 1 and "s" or "",
      word,
      first,
      cause,
      remedy
    )
  end
end

---@param subject sgbl.Subject
---@return table?
local function response_to_keep(subject)
  local whole = subject.source and subject.source.whole
  local plain = whole and not kind_of(whole).base and kind_of(whole).plain_response
  local response = plain and plain(subject.count) or subject:response()
  if subject.count > MOST_WHOLE then
    reclaim()
  end
  return response
    and {
      name = response.name,
      values = response.values,
      is_discrete = response.is_discrete,
      is_class = response.is_class,
      weights = response.weights,
      offsets = response.offsets,
      censored = response.censored,
    }
end

---@param caller string
---@param draws sgbl.Draws
---@param options any
---@return sgbl.Loo
return function(caller, draws, options)
  options = check.options(caller, options, RULES)
  local subject = subjects.of(caller, draws, options)
  if draws.count < FEWEST_DRAWS then
    check.fail(caller, "it needs at least %d draws, got %d", FEWEST_DRAWS, draws.count)
  elseif subject.count < 2 then
    check.fail(caller, "the model has only one row")
  elseif subject.source and subject.source.power ~= 1 then
    local text = "the likelihood is raised to the power %g, so these are not a posterior's draws"
    check.fail(caller, text, subject.source.power)
  end
  refuse_other_data(subject)

  local job = new_job(subject, options)
  local response, random = response_to_keep(subject), random_units(job)
  local fields, list, scores
  if random then
    fields, list, scores = evaluate_some(job, random)
  else
    fields, list, scores = evaluate_all(job)
  end
  local remedies, variances = scores:column(REMEDY), scores:column(VARIANCE)
  local is_rough = remedies:eq(BY_REFIT) & (variances:gt(MOST_VARIANCE) | variances:isnan())
  local unreliable =
    array.concat({ in_doubt(job, list, scores), list:take(is_rough:find()) }):sort()
  warn_of_doubts(job, unreliable, fields.refits > 0)
  return new_result(join(fields, {
    pareto_k = scores:column(PARETO_K),
    threshold = job.threshold,
    integrated = list:take(remedies:eq(BY_INTEGRALS):find()),
    refitted = list:take(remedies:eq(BY_REFIT):find()),
    unreliable = unreliable,
    groups = job.units.names,
    warnings = job.warnings,
    response = response,
    row_numbers = subject.row_numbers,
    group_of_row = job.units.of_row,
  }))
end

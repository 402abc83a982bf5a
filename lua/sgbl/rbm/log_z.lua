---log Z: the exact sum where that is cheap, and otherwise an estimate that has passed its checks.
local Survey = require("sgbl.rbm.survey")
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local holes = require("sgbl.rbm.holes")
local join = require("sgbl.base.join")
local ladder = require("sgbl.rbm.ladder")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")
local units = require("sgbl.rbm.units")
local visible = require("sgbl.rbm.visible")

local log_z = {}

---@class sgbl.LogZOptions
---@field method? "exact"|"ais"|"reverse_ais" (default: exact if cheap, else "ais")
---@field data? sgbl.Array|number[][] rows that show where the modes are (default: none)
---@field temperatures? integer the fewest steps of annealing (default: as many as it takes)
---@field betas? sgbl.Array|number[] from 0 to 1, to space the first steps by (default: evenly)
---@field particles? integer the fewest, each way (default: as many as it takes)
---@field seed? sgbl.Seed (default: drawn and logged, if it is needed)

---@class sgbl.LogZInfo
---@field method "exact"|"ais"|"reverse_ais" of the value returned
---@field stderr number its standard error
---@field ais? sgbl.AnnealedLogZ from particles that start at independent units
---@field reverse_ais? sgbl.AnnealedLogZ from particles that go back there
---@field seed? sgbl.Seed
---@field warnings string[]

---@class sgbl.AnnealedLogZ
---@field log_z number
---@field stderr number
---@field effective_particles? number for AIS: how many equal weights would be as good

---@class (private) sgbl.LogZEffort
---@field exact_cost number up to which the sum is made at once
---@field stderr number that is wanted for `sweeps`; each 16 times as many double it
---@field sweeps number of one particle
---@field most_sweeps number
---@field sampling_cost number in the units of `exact_cost`, to give each sample its own particle
---@field sweeps_per_sample number that each sample adds to that
---@field effective_particles number that samples get in any case

local RULES = {
  method = { check.one_of("exact", "ais", "reverse_ais") },
  data = { check.array },
  temperatures = { check.integer_from(2, 100000000) },
  betas = { check.array },
  particles = { check.integer_from(2, 2147483647) },
  seed = { check.seed },
}

log_z.RULES, log_z.BOUND_RULES = RULES, join(RULES, { log_z = { check.number } })
log_z.LIKELIHOOD_RULES = join(log_z.BOUND_RULES, { tolerance = holes.TOLERANCE_RULE })

---784 x 25 binary units cost just under this `exact_cost`.
---@type sgbl.LogZEffort
log_z.THOROUGH = {
  exact_cost = 3e10,
  stderr = 0.05,
  sweeps = 2e5,
  most_sweeps = 1e8,
  sampling_cost = 4e11,
  sweeps_per_sample = 6000,
  effective_particles = 200,
}

---For the scores that a fit takes as it goes.
---@type sgbl.LogZEffort
log_z.QUICK = join(log_z.THOROUGH, { exact_cost = 2e9, stderr = 0.07 })

---For comparing penalties, and checking a reservoir.
---@type sgbl.LogZEffort
log_z.ROUGH = join(log_z.QUICK, {
  exact_cost = 5e8,
  stderr = 0.12,
  most_sweeps = 1e7,
  sampling_cost = 2e10,
  sweeps_per_sample = 500,
  effective_particles = 50,
})

---Only two layers of bits or spins can be summed without an exponential for each term.
local SLOW_TERM_COST, REAL_TERM_COST = 30, 100
---Of a real hidden unit in a step of annealing.
local REAL_UNIT_COST = 300
---Their sum is then quicker than a survey up to this cost, however rough an estimate would do.
local QUICK_SUM_COST = 3e10
local REVERSE_PARTICLES, LARGEST_STDERR = 400, 0.25
---Where witnesses have shown a tail, the standard error allows for modes too small to get a route,
---and for as much weight again as a few particles have.
local SMALL_MODES, UNSEEN_PARTICLES = 0.01, 2.5

---@param own sgbl.RbmModel
---@return boolean
local function has_fast_terms(own)
  return units.visible(own).is_two_valued == true and not units.hidden(own).is_real
end

---@param own sgbl.RbmModel
---@return number
function log_z.exact_cost(own)
  local visible_bits = visible.bits(own)
  if units.hidden(own).is_real then
    return visible_bits > 30 and math.huge or 2 ^ visible_bits * own.hidden * REAL_TERM_COST
  end
  local bits = math.min(visible_bits, own.hidden)
  local terms = 2 ^ bits * (bits < own.hidden and own.hidden or model.inputs(own))
  return bits > 30 and math.huge or terms * (has_fast_terms(own) and 1 or SLOW_TERM_COST)
end

---The time of one particle's sweep, in the units of `exact_cost`.
---@param own sgbl.RbmModel
---@return number
function log_z.sweep_cost(own)
  local draws = units.hidden(own).is_real and own.hidden * REAL_UNIT_COST or 0
  return model.inputs(own) * own.hidden / 2 + draws + 4000
end

---How many sweeps of one particle take as long as the exact sum.
---@param own sgbl.RbmModel
---@return number
function log_z.exact_sweeps(own)
  return log_z.exact_cost(own) / log_z.sweep_cost(own)
end

---A survey that has taken this many sweeps gives way to the exact sum.
---@param own sgbl.RbmModel
---@return number
function log_z.sweeps_before_summing(own)
  return log_z.exact_sweeps(own) / 4
end

---Returns nothing if no estimate can be trusted.
---@param caller string
---@param own sgbl.RbmModel
---@param chosen table checked options
---@param effort sgbl.LogZEffort
---@return number? log_z
---@return sgbl.LogZInfo? info
function log_z.try(caller, own, chosen, effort)
  local method, exact = chosen.method, { method = "exact", stderr = 0, warnings = {} }
  local affordable = has_fast_terms(own) and QUICK_SUM_COST or effort.exact_cost
  if method == "exact" or not method and log_z.exact_cost(own) <= affordable then
    return call(caller, "log_z", own), exact
  end

  local seed = seeds.resolve(caller, chosen.seed)
  local sweeps = chosen.betas and #chosen.betas or chosen.temperatures or 0
  local survey = Survey.new(caller, ladder.models(own), {
    seed = seed,
    data = chosen.data,
    betas = chosen.betas,
    sweeps = sweeps,
    particles = chosen.particles or method == "reverse_ais" and REVERSE_PARTICLES or nil,
  })
  local fallback = method and math.huge or log_z.sweeps_before_summing(own)
  local pool, asked = survey.pool, 100 * sweeps * (chosen.particles or 100)
  local is_trusted = survey:refine("variance", function()
    local wanted = effort.stderr * math.max(pool.spent / effort.sweeps, 1) ^ 0.25
    return (pool.stderr / math.min(wanted, LARGEST_STDERR)) ^ 2
  end, math.min(math.max(effort.most_sweeps, asked), fallback))
  if not is_trusted and fallback < math.huge then
    return call(caller, "log_z", own), exact
  elseif not is_trusted then
    return nil, nil
  end

  local info = { method = method or "ais", seed = seed, warnings = {} }
  info.ais =
    { log_z = pool.log_z, stderr = pool.stderr, effective_particles = pool.effective_particles }
  info.reverse_ais = assert(survey.reverse)
  local unseen = survey.has_tail and SMALL_MODES + UNSEEN_PARTICLES / pool.lanes[1].states.rows or 0
  for _, estimate in ipairs({ info.ais, info.reverse_ais }) do
    estimate.stderr = math.sqrt(estimate.stderr ^ 2 + unseen ^ 2)
  end
  local estimate = info[info.method] --[[@as sgbl.AnnealedLogZ]]
  info.stderr = estimate.stderr
  return estimate.log_z, info
end

---@param caller string
---@param given any
---@return sgbl.Array
local function check_betas(caller, given)
  local betas = arrays.vector(given)
  local rises = #betas >= 2 and betas[1] == 0 and betas[#betas] == 1
  if not (rises and betas:slice(2, #betas):ge(betas:slice(1, #betas - 1)):all()) then
    check.fail(caller, "betas must rise from 0 to 1")
  end
  return betas
end

---@param caller string
---@param own sgbl.RbmModel
---@param options any
---@return number
---@return sgbl.LogZInfo
function log_z.find(caller, own, options)
  local chosen = check.options(caller, options, RULES)
  chosen.betas = chosen.betas and check_betas(caller, chosen.betas)
  if chosen.data then
    chosen.data =
      holes.stand_ins(caller, own, model.rows(caller, 'option "data"', own, chosen.data))
    model.independent_bias(caller, own, chosen.data)
  end
  local value, info = log_z.try(caller, own, chosen, log_z.THOROUGH)
  if not (value and info) then
    local problem = "no estimate of log Z can be trusted: annealing forward and in reverse still "
      .. "disagree, or new modes keep turning up. More temperatures allow more time; smaller "
      .. "weights, as from a penalty, make the task easier"
    check.fail(caller, problem)
  end
  return assert(value), assert(info)
end

return log_z

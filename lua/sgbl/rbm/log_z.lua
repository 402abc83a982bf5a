---log Z by enumeration or by annealing, with a warning when an estimate cannot be trusted.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local log = require("sgbl.log")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")

local log_z = {}

---@class sgbl.LogZOptions
---@field method? "exact"|"ais"|"reverse_ais" (default: exact if cheap, else AIS and its reverse)
---@field data? sgbl.Array|number[][] for the base model and reverse starts (default: samples)
---@field temperatures? integer evenly spaced from 0 to 1 (default 10000)
---@field betas? sgbl.Array|number[] inverse temperatures, rising from 0 to 1 (default: none)
---@field particles? integer (default 100)
---@field seed? sgbl.Seed (default: drawn and logged, if it is needed)

---@class sgbl.LogZInfo
---@field method "exact"|"ais"|"reverse_ais" of the value returned
---@field stderr number its standard error
---@field ais? sgbl.AnnealedLogZ tends to be too low, which flatters the likelihood
---@field reverse_ais? sgbl.AnnealedLogZ tends to be too high
---@field seed? sgbl.Seed
---@field warnings string[]

---@class sgbl.AnnealedLogZ
---@field log_z number
---@field stderr number
---@field effective_particles? number for AIS: how many equal weights would be as good

local RULES = {
  method = { check.one_of("exact", "ais", "reverse_ais") },
  data = { check.array },
  temperatures = { check.integer_from(2, 100000000), default = 10000 },
  betas = { check.array },
  particles = { check.integer_from(2, 2147483647), default = 100 },
  seed = { check.seed },
}

log_z.LIKELIHOOD_RULES = { log_z = { check.number } }
for name, rule in pairs(RULES) do
  log_z.LIKELIHOOD_RULES[name] = rule
end

---784 x 25 binary units cost just under this, in the units of `exact_cost`.
local CHEAP = 3e10
---Only two layers of bits or spins can be summed without an exponential for each term.
local SLOW_TERM_COST = 30
local FEWEST_EFFECTIVE_SHARE = 0.1
local TOLERATED_GAP, TOLERATED_ERRORS = 0.5, 3

---@param own sgbl.RbmModel
---@return number
function log_z.exact_cost(own)
  local bits = call("Rbm:log_z", "exact_bits", own)
  local terms = 2 ^ bits * (bits < own.hidden and own.hidden or model.inputs(own))
  local is_fast = own.visible_units == "binary" or own.visible_units == "spin"
  return bits > 30 and math.huge or terms * (is_fast and 1 or SLOW_TERM_COST)
end

---With no data, short chains stand in for it. They may have missed a mode, so their means are
---pulled well toward uniform.
---@param caller string
---@param own sgbl.RbmModel
---@param seed sgbl.Seed
---@return sgbl.Array
local function base_from_samples(caller, own, seed)
  local samples = model.new_states(own, 100)
  call(caller, "gibbs", own, samples, { sweeps = 100, seed = seeds.child(seed, "base") })
  return call(caller, "independent_bias", own, samples, { smoothing = 0.05 })
end

---@param estimates sgbl.Array
---@return sgbl.AnnealedLogZ
local function mean_of_weights(estimates)
  local largest = estimates:max()
  local weights = arrays.exp(estimates - largest)
  local mean = weights:mean()
  return {
    log_z = largest + math.log(mean),
    stderr = weights:sd({ ddof = 1 }) / mean / math.sqrt(#weights),
    effective_particles = weights:sum() ^ 2 / weights:dot(weights),
  }
end

---AIS, and reverse AIS if `in_reverse`, with no warnings.
---@param caller string
---@param own sgbl.RbmModel
---@param chosen table checked options, with a seed; `base_bias` may be given
---@param in_reverse boolean
---@return sgbl.AnnealedLogZ forward
---@return sgbl.AnnealedLogZ? reverse
function log_z.anneal(caller, own, chosen, in_reverse)
  local data = chosen.data and model.rows(caller, 'option "data"', own, chosen.data)
  local run = {
    seed = chosen.seed,
    betas = chosen.betas or arrays.range(0, chosen.temperatures - 1) / (chosen.temperatures - 1),
    base_bias = chosen.base_bias
      or data and model.independent_bias(caller, own, data)
      or base_from_samples(caller, own, chosen.seed),
  }
  local states = model.new_states(own, chosen.particles)
  local estimates = call(caller, "anneal", own, states, run)
  local forward = mean_of_weights(estimates)
  if not in_reverse then
    return forward
  end

  -- Rows of data show the modes that AIS missed; its own particles, drawn by weight, cannot.
  local source = data or states
  run.init = require("sgbl.batches")
    .batches(source, {
      batch_size = chosen.particles,
      row_weights = data and arrays.ones(data.rows) or arrays.exp(estimates - estimates:max()),
      iterations = 1,
      seed = seeds.child(chosen.seed, "reverse"),
    })
    :next()
  estimates = call(caller, "anneal", own, states, run)
  -- The mean of the logs, as in RAISE, keeps the likelihood on the safe side.
  local stderr = estimates:sd({ ddof = 1 }) / math.sqrt(#estimates)
  return forward, { log_z = estimates:mean(), stderr = stderr }
end

---@param caller string
---@param info sgbl.LogZInfo
---@param particles integer
local function warn_if_doubtful(caller, info, particles)
  local forward, reverse = assert(info.ais), info.reverse_ais
  if forward.effective_particles < math.max(FEWEST_EFFECTIVE_SHARE * particles, 1.5) then
    local format = "%s: the AIS weights collapsed onto %.1f of %d particles, so log Z is probably "
      .. "too low and its standard error too small; use more temperatures"
    log.warn(info.warnings, format, caller, forward.effective_particles, particles)
  end
  local stderr = reverse and math.sqrt(forward.stderr ^ 2 + reverse.stderr ^ 2)
  if
    reverse
    and math.abs(reverse.log_z - forward.log_z) > TOLERATED_GAP + TOLERATED_ERRORS * stderr
  then
    local format = "%s: AIS gives log Z = %.2f and reverse AIS %.2f: the model mixes slowly, and "
      .. "the truth probably lies between; use more temperatures"
    log.warn(info.warnings, format, caller, forward.log_z, reverse.log_z)
  end
end

---@param caller string
---@param own sgbl.RbmModel
---@param options any
---@return number
---@return sgbl.LogZInfo
function log_z.find(caller, own, options)
  local chosen = check.options(caller, options, RULES)
  if chosen.method == "exact" or not chosen.method and log_z.exact_cost(own) <= CHEAP then
    return call(caller, "log_z", own), { method = "exact", stderr = 0, warnings = {} }
  end

  chosen.seed = seeds.resolve(caller, chosen.seed)
  local info = { method = chosen.method or "ais", seed = chosen.seed, warnings = {} }
  info.ais, info.reverse_ais = log_z.anneal(caller, own, chosen, chosen.method ~= "ais")
  local estimate = info[info.method] --[[@as sgbl.AnnealedLogZ]]
  info.stderr = estimate.stderr
  warn_if_doubtful(caller, info, chosen.particles)
  return estimate.log_z, info
end

return log_z

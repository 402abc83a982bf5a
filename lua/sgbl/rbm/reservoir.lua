---Samples for the reservoir of trajectory tempering, each time a model is frozen.
local Route = require("sgbl.rbm.route")
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local ladder = require("sgbl.rbm.ladder")
local log_z = require("sgbl.rbm.log_z")
local new_rng = require("sgbl.rng").rng
local sampling = require("sgbl.rbm.sampling")
local seeds = require("sgbl.seeds")
local weighted = require("sgbl.rbm.weighted")

local reservoir = { SAMPLES_PER_CHAIN = 10 }

---Samples cross to a newly frozen model in this many sweeps, unless an exact sum is quicker.
local CROSSING_SWEEPS, FEWEST_EFFECTIVE_SHARE = 96, 0.1
local SWEEPS_PER_EXACT_DRAW, REDRAWING_SHARE = 15, 0.2
---Carried samples count as this many effective ones, for the errors that each crossing has added.
local WORTH_OF_CARRIED = 200
---A survey contradicts them if a feature's mean differs by this much, beyond its own noise.
local TOLERATED_GAP, TOLERATED_ERRORS = 0.12, 4
---Even then this share stays, or the modes of the data would drop out of sight and overshoot.
local KEPT_SHARE = 0.15

---@class (private) sgbl.RbmReservoirSource
---@field data sgbl.Array
---@field rungs sgbl.RbmRung[]

---@class (private) sgbl.RbmCrossing
---@field from sgbl.RbmModel
---@field to sgbl.RbmModel
---@field samples sgbl.Array of `from`
---@field effort? sgbl.LogZEffort of a survey, if one is wanted in any case
---@field seed sgbl.Seed

---@param own sgbl.RbmModel
---@param count integer
---@return boolean
function reservoir.is_drawn_exactly(own, count)
  return log_z.exact_sweeps(own) <= CROSSING_SWEEPS * count
end

---Exact samples show a new mode while it is still small, so they are drawn as often as is cheap.
---@param own sgbl.RbmModel
---@param count integer
---@param sweeps_done number by the chains, since the last ones
---@return boolean
function reservoir.is_cheap_to_redraw(own, count, sweeps_done)
  local cost = log_z.exact_sweeps(own) + SWEEPS_PER_EXACT_DRAW * count
  return reservoir.is_drawn_exactly(own, count) and cost <= REDRAWING_SHARE * sweeps_done
end

---@param caller string
---@param source sgbl.RbmReservoirSource
---@param own sgbl.RbmModel
---@param count integer
---@param seed sgbl.Seed
---@param effort? sgbl.LogZEffort
---@return sgbl.Array? samples nil if none can be trusted
---@return number? effective how many independent ones they are worth
function reservoir.draw(caller, source, own, count, seed, effort)
  local models, options = ladder.models(own, source.rungs), { seed = seed, data = source.data }
  return sampling.try(caller, models, count, options, effort or log_z.ROUGH)
end

---@param caller string
---@param own sgbl.RbmModel
---@param first sgbl.Array
---@param second sgbl.Array
---@return number
local function largest_gap(caller, own, first, second)
  local by_row = { over = "rows" }
  local means = Route.chances(caller, own, first):mean(by_row)
  return (means - Route.chances(caller, own, second):mean(by_row)):norm("max")
end

---Anneals the samples over to the new model. That adds a little error to the shares of the modes,
---and cannot find one that has grown up far from them all, so a survey may check and replace them.
---@param caller string
---@param source sgbl.RbmReservoirSource
---@param crossing sgbl.RbmCrossing
---@return sgbl.Array samples
---@return boolean is_doubted whether a survey contradicted those that were carried
function reservoir.carry_over(caller, source, crossing)
  local own, seed, samples = crossing.to, crossing.seed, crossing.samples:copy()
  local count = samples.rows
  if reservoir.is_drawn_exactly(own, count) then
    call(caller, "draw_exactly", own, samples, { seed = seed })
    return samples, false
  end
  local run = { sweeps = CROSSING_SWEEPS, seed = seed, step = 0 }
  local log_weights = Route.cross(caller, crossing.from, own, samples, run)
  local has_collapsed = weighted.effective_count(log_weights) < FEWEST_EFFECTIVE_SHARE * count
  if not has_collapsed then
    samples = samples:take(weighted.resample(log_weights, count, new_rng(seed)))
  end
  if not (crossing.effort or has_collapsed) then
    return samples, false
  end

  local fresh, effective =
    reservoir.draw(caller, source, own, count, seeds.child(seed, "fresh"), crossing.effort)
  if not (fresh and effective) then
    return samples, false
  end
  local tolerance = TOLERATED_GAP + TOLERATED_ERRORS / 2 / math.sqrt(effective)
  local is_doubted = largest_gap(caller, own, samples, fresh) > tolerance
  local share = is_doubted and KEPT_SHARE or WORTH_OF_CARRIED / (WORTH_OF_CARRIED + effective)
  local kept = math.floor(share * count)
  return arrays.concat({ samples:slice(1, kept), fresh:slice(kept + 1, count) }), is_doubted
end

return reservoir

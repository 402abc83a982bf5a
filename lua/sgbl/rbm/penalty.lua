---Chooses the penalty on the weights, in kind and size, by short trials on held-out rows.
local arrays = require("sgbl.array")
local holes = require("sgbl.rbm.holes")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local log_z = require("sgbl.rbm.log_z")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local units = require("sgbl.rbm.units")

local penalty = {}

---@class sgbl.RbmPenalty
---@field weight_decay number
---@field l1 number
---@field l1_squared number

---Rows are plentiful if there are two for each weight, or so many that a run makes few passes over
---them and each hidden unit has a hundred.
local ROWS_PER_WEIGHT, MANY_ROWS, ROWS_PER_UNIT = 2, 20000, 100
local FEWEST_ROWS = 20
penalty.FEWEST_UPDATES = 400
local HELD_OUT_SHARE = 0.2
---A trial is this part of the run, or of one so long. With their scores, the trials stay within
---three runs.
local TRIAL_PART, LONGEST_RUN, MOST_TRIALS, TRIALS_TO_BRACKET = 0.25, 5000, 8, 3

---Trials differ by chance, by about this share of their score and at most so many nats. One that
---beats the usual penalty by less is not believed.
local NOISE_SHARE, MOST_NOISE = 0.02, 0.3

---The sizes that are tried for n rows. A normal prior of a fixed width gives a decay in 1 / n, and
---an L1 penalty has to stand above the gradient's noise, which falls as 1 / sqrt(n).
local KINDS = {
  { name = "weight_decay", first = 3, ratio = 4, power = 1 },
  { name = "l1", first = 0.08, ratio = 2, power = 0.5 },
}
---For real hidden units the squared one takes its place. It pulls as hard on a unit whose weights
---add up to so much in magnitude.
local USUAL_L1_NORM = 4

---@param own sgbl.RbmModel
---@return table[]
local function kinds_for(own)
  if not units.hidden(own).is_real then
    return KINDS
  end
  local first = KINDS[2].first * model.inputs(own) / USUAL_L1_NORM
  return { KINDS[1], join(KINDS[2], { name = "l1_squared", first = first }) }
end

---@param rows integer
---@param row_weights? sgbl.Array|number[]
---@return number
function penalty.effective_rows(rows, row_weights)
  local weights = row_weights and arrays.vector(row_weights)
  return weights and weights:sum() / weights:max() or rows
end

---@param own sgbl.RbmModel
---@param rows integer
---@param chosen table the checked options of the fit
---@return boolean
function penalty.has_few_rows(own, rows, chosen)
  local count = penalty.effective_rows(rows, chosen.row_weights)
  return count < ROWS_PER_WEIGHT * model.inputs(own) * own.hidden
    and count < math.max(MANY_ROWS, ROWS_PER_UNIT * own.hidden)
end

---@param own sgbl.RbmModel
---@param rows integer
---@param chosen table the checked options of the fit
---@return boolean
function penalty.is_worth_choosing(own, rows, chosen)
  return penalty.has_few_rows(own, rows, chosen)
    and penalty.effective_rows(rows, chosen.row_weights) >= FEWEST_ROWS
    and chosen.iterations >= penalty.FEWEST_UPDATES
end

---@param kind table
---@param level number how many times the kind's ratio is applied
---@param rows number
---@param least sgbl.RbmPenalty
---@return sgbl.RbmPenalty
local function penalty_at(kind, level, rows, least)
  local size = kind.first * kind.ratio ^ level / rows ^ kind.power
  return join(least, { [kind.name] = math.max(size, least[kind.name]) })
end

---@class (private) sgbl.RbmClimb
---@field kind? table
---@field scores table<number, number> by level
---@field best number the level with the highest score

---Tries the neighbors of the best level, on and on while the score rises.
---@param state sgbl.RbmClimb
---@param stride number
---@param most integer trials
---@param score fun(kind: table, level: number): number
---@return integer trials
function penalty.climb(state, stride, most, score)
  local scores, trials = state.scores, 0
  for _, step in ipairs({ 0, stride, -stride }) do
    while trials < most and not scores[state.best + step] do
      local level = state.best + step
      scores[level], trials = score(state.kind, level), trials + 1
      state.best = scores[level] > scores[state.best] and level or state.best
    end
  end
  return trials
end

---@param chosen table the checked options of the fit
---@return table plan those of a trial
function penalty.trial_plan(chosen)
  local seed = seeds.child(chosen.seed, "penalty")
  local plan = join(chosen, { seed = seed, evaluate_every = false, is_trial = true })
  for _, name in ipairs({
    "validation",
    "patience",
    "snapshots",
    "on_step",
    "checkpoint",
    "checkpoint_every",
  }) do
    plan[name] = nil
  end
  plan.iterations = math.ceil(TRIAL_PART * math.min(chosen.iterations, LONGEST_RUN))
  return plan
end

---@param caller string
---@param rbm sgbl.Rbm which is left as it is
---@param data sgbl.Array
---@param chosen table the checked options of the fit
---@param train fun(caller: string, rbm: sgbl.Rbm, data: sgbl.Array, chosen: table)
---@return sgbl.RbmPenalty
function penalty.choose(caller, rbm, data, chosen, train)
  local plan = penalty.trial_plan(chosen)
  local seed = plan.seed
  local weights = chosen.row_weights and arrays.vector(chosen.row_weights) or arrays.ones(data.rows)
  local counted = weights:gt(0):find()
  local order = counted:take(new_rng(seed):permutation(#counted))
  local held = order:slice(1, math.ceil(HELD_OUT_SHARE * #order))
  local kept = order:slice(#held + 1, #order)
  local held_rows, kept_rows = data:take(held), data:take(kept)
  local typical = holes.stand_ins(caller, model.of(caller, rbm), kept_rows, seed)
  local held_shares = weights:take(held) / weights:take(held):sum()

  plan.row_weights = chosen.row_weights and weights:take(kept)
  local kept_count = penalty.effective_rows(#kept, plan.row_weights)
  local usual_score = -math.huge

  ---@param kind table
  ---@param level number
  ---@return number
  local function score(kind, level)
    plan.penalty = penalty_at(kind, level, kept_count, chosen.penalty)
    if
      penalty_at(kind, level + 1, kept_count, chosen.penalty)[kind.name] == plan.penalty[kind.name]
    then
      return -math.huge -- the level above is already at the floor
    end
    local trial = rbm:copy()
    log.quietly(train, caller .. ": a trial of penalties", trial, kept_rows, plan)
    local own = model.of(caller, trial)
    local normalizer = log_z.try(caller, own, { data = typical, seed = seed }, log_z.ROUGH)
    local energy =
      holes.free_energy(caller, own, held_rows, { seed = seed, typical = typical }):dot(held_shares)
    local result = normalizer and -energy - normalizer or -math.huge
    if plan.penalty[kind.name] <= 2 * chosen.penalty[kind.name] then
      usual_score = math.max(usual_score, result)
    end
    return result
  end

  local winner, left = nil, MOST_TRIALS
  for index, kind in ipairs(kinds_for(model.of(caller, rbm))) do
    local state = { kind = kind, scores = {}, best = 0 }
    left = left - penalty.climb(state, 1, left - TRIALS_TO_BRACKET * (#KINDS - index), score)
    local wins = not winner or state.scores[state.best] > winner.scores[winner.best]
    winner = wins and state or winner
  end
  penalty.climb(assert(winner), 0.5, left, score)
  local best = winner.scores[winner.best]
  if usual_score >= best - math.min(NOISE_SHARE * math.abs(best), MOST_NOISE) then
    return chosen.penalty
  end
  local rows = penalty.effective_rows(data.rows, chosen.row_weights)
  return penalty_at(winner.kind, winner.best, rows, chosen.penalty)
end

return penalty

---What `Rbm:fit` does differently for an alignment of a family of sequences. The rows are then no
---independent draws: they come in clusters of close relatives, and in narrow subfamilies.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local batches_of = require("sgbl.batches").batches
local call = require("sgbl.rbm.call")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local log_z = require("sgbl.rbm.log_z")
local model = require("sgbl.rbm.model")
local penalty = require("sgbl.rbm.penalty")
local relatives = require("sgbl.sequences.relatives")
local units = require("sgbl.rbm.units")

local family = {}

---With fewer clusters than these, or one that has this share of the rows, the sequences are
---variants of a few, as from one population or a library of mutants. Each then counts in full.
local FEWEST_CLUSTERS, LARGEST_SHARE = 20, 0.5
local SWEEPS = 5
---At the usual pace the units lose their sparse shape before they have found their subfamilies.
local SHAPE_PACE = 0.04
---The first penalty that is tried, times the effective number of sequences, for hidden units of
---variance 1. The two together predict as well as weight decay alone, and leave readable weights.
local FIRST = { weight_decay = 16, l1_squared = 48 }
---A small family starts no higher than one of this size. From a penalty that leaves no weights,
---the trials could not tell which way to go.
local FEWEST_COUNTED = 1000
local UNIT_CURVATURE = 4
---Subfamilies make log Z dear, so the scores of a fit's history are rough.
local SCORING_EFFORT = join(log_z.ROUGH, { stderr = 0.25 })
local HELD_OUT_SHARE, SCORED_ROWS = 0.2, 2000
local TRIAL_SWEEPS, LONGEST_TRIAL, MOST_TRIALS, RATIO = 2, 750, 6, 2

---@class (private) sgbl.RbmFamily
---@field clusters sgbl.Array of each row
---@field weights sgbl.Array of each row

---@param own sgbl.RbmModel
---@return boolean
local function has_sequence_alphabet(own)
  local alphabet = alphabets.of_columns(own)
  for _, named in pairs(alphabets.named) do
    if alphabet == named and own.categories == #named then
      return true
    end
  end
  return false
end

---@param own sgbl.RbmModel with the columns of the data
---@param data sgbl.Array checked codes
---@return sgbl.RbmFamily? nil if the rows are no family
function family.of(own, data)
  if not has_sequence_alphabet(own) or data:isnan():any() then
    return nil
  end
  local clusters, weights = relatives.clusters(data)
  local largest = clusters:eq(clusters:median()):sum() -- a majority holds the median
  local is_diverse = clusters:max() >= FEWEST_CLUSTERS and largest <= LARGEST_SHARE * data.rows
  return is_diverse and { clusters = clusters, weights = weights } or nil
end

---@param own sgbl.RbmModel
---@param weights sgbl.Array|number[] that the rows are drawn by
---@param worth sgbl.Array of each row, among its relatives
---@param level number how many times the first penalty is doubled
---@return sgbl.RbmPenalty
local function penalty_at(own, weights, worth, level)
  local scale = RATIO ^ level * units.hidden(own).curvature / UNIT_CURVATURE
  local count = math.min(penalty.effective_rows(#weights, weights), worth:sum())
  scale = scale / math.max(count, FEWEST_COUNTED)
  local weight_decay, l1_squared = scale * FIRST.weight_decay, scale * FIRST.l1_squared
  return { weight_decay = weight_decay, l1 = 0, l1_squared = l1_squared }
end

---Fills in what the user has left open.
---@param caller string
---@param own sgbl.RbmModel
---@param found sgbl.RbmFamily
---@param chosen table the checked options of the fit, changed in place
function family.adapt(caller, own, found, chosen)
  chosen.is_family, chosen.shape_pace = true, SHAPE_PACE
  chosen.effort = SCORING_EFFORT
  if not chosen.row_weights and found.weights:min() < 1 then
    chosen.row_weights = found.weights
    local format =
      '%s: close relatives count as one, so %d sequences are worth %.0f; see "row_weights"'
    log.info(format, caller, #found.weights, found.weights:sum())
  end
  if chosen.paces_sweeps then
    chosen.gibbs_steps, chosen.paces_sweeps = SWEEPS, false
  end
  if chosen.chooses_penalty then
    chosen.penalty = penalty_at(own, chosen.row_weights or found.weights, found.weights, 0)
  end
end

---A unit that starts sparse can take up a subfamily. One that starts Gaussian mostly stays so.
---@param own sgbl.RbmModel a fresh one
function family.start(own)
  for _, shape in ipairs(units.hidden(own).shapes) do
    local values = own.parameters[shape.name]
    if shape.sparse_start and values:eq(shape.start):all() then
      values:fill(shape.sparse_start)
    end
  end
end

---The top of the parabola through the best level and its neighbors.
---@param scores table<integer, number>
---@param best integer
---@return number
local function peak(scores, best)
  local below, above = scores[best - 1], scores[best + 1]
  local bend = below and above and 2 * scores[best] - below - above or 0
  return bend > 0 and bend < math.huge and best + (above - below) / (2 * bend) or best
end

---Tries sizes of the penalty, with whole clusters held out. A trial is too short to weigh the
---subfamilies rightly, so it is scored by pseudo-likelihood, which hardly feels their weights.
---@param caller string
---@param rbm sgbl.Rbm which is left as it is
---@param data sgbl.Array
---@param found sgbl.RbmFamily
---@param chosen table
---@param train fun(caller: string, rbm: sgbl.Rbm, data: sgbl.Array, chosen: table)
---@return sgbl.RbmPenalty
function family.choose_penalty(caller, rbm, data, found, chosen, train)
  local own, plan = model.of(caller, rbm), penalty.trial_plan(chosen)
  local weights = arrays.vector(chosen.row_weights or found.weights)
  local is_held_out = relatives.hold_out(found.clusters, weights, HELD_OUT_SHARE, plan.seed)
  if not is_held_out then
    return chosen.penalty
  end
  local kept, drawing = data:take(~is_held_out), { batch_size = SCORED_ROWS, seed = plan.seed }
  local held = batches_of(data, join(drawing, { row_weights = weights:emul(is_held_out) })):next()
  plan.row_weights, plan.adapts, plan.trajectory = weights:take(~is_held_out), false, nil
  plan.iterations = math.min(plan.iterations, LONGEST_TRIAL)
  plan.method = plan.method == "trajectory" and "pcd" or plan.method
  plan.gibbs_steps = plan.method == "pcd" and TRIAL_SWEEPS or plan.gibbs_steps

  local state = { scores = {}, best = 0 }
  penalty.climb(state, 1, MOST_TRIALS, function(_, level)
    plan.penalty = penalty_at(own, plan.row_weights, found.weights:take(~is_held_out), level)
    local trial = rbm:copy()
    log.quietly(train, caller .. ": a trial of penalties", trial, kept, plan)
    return call(caller, "pseudo_likelihood", model.of(caller, trial), held):mean()
  end)
  return penalty_at(own, weights, found.weights, peak(state.scores, state.best))
end

return family

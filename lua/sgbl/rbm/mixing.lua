---Whether persistent chains still mix.
---
---On data with separate clusters, Gibbs chains stop crossing between them. The gradient then keeps
---pushing the clusters' weights one way, and the model collapses onto a few.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")

local mixing = {}

local PROBED_CHAINS, FEWEST_FOR_CORRELATION = 96, 8
mixing.PROBE_SWEEPS = 100
local STUCK_FLIPS = 0.02
---Chains with this correlation are stuck. Slow ones still correct the weights of the modes, and on
---images do better for it than a tighter step would. But if they are so slow in the first updates,
---they will freeze.
local FROZEN, NEARLY_FROZEN, FIRST_UPDATES = 0.993, 0.97, 300
---A model with so few weights pays little for a better sampler, so it changes even slow chains.
local FEW_WEIGHTS, SLOW = 12000, 0.6
local PROBED_DIRECTIONS = 3

---Chains stick early if at all, so the time between probes grows with the updates done.
local FIRST_PERIOD, LAST_PERIOD, PROBES_PER_PERIOD = 25, 400, 4

---@param iteration integer
---@return boolean
function mixing.is_due(iteration)
  local period = FIRST_PERIOD
  while period < LAST_PERIOD and iteration > PROBES_PER_PERIOD * period do
    period = 2 * period
  end
  return iteration % period == 0
end

---The largest correlation of two sets of features along their leading principal directions. One
---slow direction is enough to give a cluster the wrong weight.
---@param first sgbl.Array
---@param second sgbl.Array
---@param chains integer that the rows come from
---@return number
local function slowest_correlation(first, second, chains)
  local middle = (first + second) / 2
  local mean = middle:mean({ over = "rows" })
  first, second, middle = first - mean, second - mean, middle - mean
  local _, _, axes = middle:svd()
  local largest = 0
  for index = 1, math.min(PROBED_DIRECTIONS, axes.rows, chains // FEWEST_FOR_CORRELATION) do
    local before, after = first * axes[index], second * axes[index]
    local scale = (before:dot(before) + after:dot(after)) / 2
    largest = math.max(largest, scale > 1e-9 and before:dot(after) / scale or 0)
  end
  return largest
end

---Runs copies of some chains, to see whether they forget where they were.
---@param caller string
---@param chains sgbl.RbmChains
---@param updates integer done so far
---@param is_strict? boolean whether something better is at hand
---@return boolean is_stuck
---@return number flips of hidden units in a sweep
function mixing.probe(caller, chains, updates, is_strict)
  local rbm, visible = chains.rbm, assert(chains.visible)
  local own = model.of(caller, rbm)
  local before = visible:take(arrays.range(0, PROBED_CHAINS - 1) % visible.rows + 1)
  local after = model.new_states(own, before.rows)
  local seed = seeds.child(assert(chains.seed), "probe")
  local flips =
    call(caller, "gibbs", own, after, { init = before, sweeps = mixing.PROBE_SWEEPS, seed = seed })
  local memory = slowest_correlation(rbm:transform(before), rbm:transform(after), visible.rows)
  local is_cheap = is_strict and model.inputs(own) * own.hidden <= FEW_WEIGHTS
  local limit = is_cheap and SLOW or updates <= FIRST_UPDATES and NEARLY_FROZEN or FROZEN
  return flips < STUCK_FLIPS or memory > limit, flips
end

return mixing

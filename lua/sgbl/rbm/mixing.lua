---Whether persistent chains still mix.
---
---On data with separate clusters, Gibbs chains stop crossing between them. The gradient then keeps
---pushing the clusters' weights one way, and the model collapses onto a few.
local call = require("sgbl.rbm.call")
local in_turn = require("sgbl.array.in_turn")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")
local units = require("sgbl.rbm.units")

local mixing = {}

local PROBED_CHAINS, FEWEST_FOR_CORRELATION = 96, 8
mixing.PROBE_SWEEPS = 100
local STUCK_FLIPS = 0.02
---Correlations over a probe. Slow chains still correct the weights of the modes. Nearly frozen ones
---do so only roughly, and if they are so slow in the first updates they will freeze.
mixing.SLOW, mixing.NEARLY_FROZEN, mixing.FROZEN, mixing.MOTIONLESS = 0.6, 0.97, 0.993, 0.999
local FIRST_UPDATES = 300
---A model with so few weights pays little for a better sampler.
local FEW_WEIGHTS = 12000
local PROBED_DIRECTIONS = 3

---An update takes the root of the chains' autocorrelation time in sweeps, from this many on. Under
---half of that cost 0.2 nat on MNIST.
local FEWEST_SWEEPS = 5

---Chains stick early if at all, so the time between probes grows with the updates done.
local FIRST_PERIOD, LAST_PERIOD, PROBES_PER_PERIOD = 25, 400, 4

---@param updates integer done so far
---@return boolean
function mixing.is_young(updates)
  return updates <= FIRST_UPDATES
end

---@param own sgbl.RbmModel
---@return boolean
function mixing.has_few_weights(own)
  return model.inputs(own) * own.hidden <= FEW_WEIGHTS
end

---@param iteration integer
---@return boolean
function mixing.is_due(iteration)
  local period = FIRST_PERIOD
  while period < LAST_PERIOD and iteration > PROBES_PER_PERIOD * period do
    period = 2 * period
  end
  return iteration % period == 0
end

---@param memory number from a probe
---@param most integer
---@return integer sweeps that keep such chains up with the updates
function mixing.sweeps_needed(memory, most)
  local time = memory < 1 and -mixing.PROBE_SWEEPS / math.log(math.max(memory, 0)) or math.huge
  return math.ceil(math.min(math.max(math.sqrt(time), FEWEST_SWEEPS), most))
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

---The same for each column by itself.
---@param first sgbl.Array
---@param second sgbl.Array
---@return number
local function slowest_column(first, second)
  local by_row = { over = "rows" }
  local mean = ((first + second) / 2):mean(by_row)
  first, second = first - mean, second - mean
  local scales = (first:emul(first) + second:emul(second)):sum(by_row) / 2
  return first:emul(second):sum(by_row):ediv(scales + 1e-300):max()
end

---Runs copies of some chains, to see whether they forget where they were.
---@param caller string
---@param chains sgbl.RbmChains
---@return number memory their correlation with where they were, or 1 if they hardly move
---@return number? flips of hidden units in a sweep, unless they are real
function mixing.probe(caller, chains)
  local rbm, visible = chains.rbm, assert(chains.visible)
  local own = model.of(caller, rbm)
  local before = in_turn(visible, PROBED_CHAINS)
  local after = model.new_states(own, before.rows)
  local seed = seeds.child(assert(chains.seed), "probe")
  local flips =
    call(caller, "gibbs", own, after, { init = before, sweeps = mixing.PROBE_SWEEPS, seed = seed })
  local first, second =
    call(caller, "transform", own, before), call(caller, "transform", own, after)
  local memory = slowest_correlation(first, second, visible.rows)
  -- Every real unit has a variance of 1, so the leading directions need not show one that is stuck.
  if units.are_both_real(own) and visible.rows >= FEWEST_FOR_CORRELATION then
    memory = math.max(memory, slowest_column(first, second))
  end
  return flips < STUCK_FLIPS and 1 or memory, flips == flips and flips or nil
end

return mixing

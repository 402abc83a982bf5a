---Whether persistent chains still mix, and the move to tempering when they do not.
---
---On data with separate clusters, Gibbs chains stop crossing between them. The gradient then keeps
---pushing the clusters' weights one way, and the model collapses onto a few.
local call = require("sgbl.rbm.call")
local chains_module = require("sgbl.rbm.chains")
local log = require("sgbl.log")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")

local mixing = {}

local PROBED_CHAINS, FEWEST_FOR_CORRELATION = 64, 8
mixing.PROBE_SWEEPS = 100
local STUCK_FLIPS, STUCK_CORRELATION = 0.02, 0.9

---Chains stick early if at all, so probes come at 25, 50, 100, ... updates, then at this period.
local FIRST_PROBE, PROBE_PERIOD = 25, 1600
local FEWEST_TEMPERATURES, MOST_TEMPERATURES = 10, 50

---The correlation of two matrices about their column means; 0 if either is constant.
---@param first sgbl.Array
---@param second sgbl.Array
---@return number
local function correlation(first, second)
  first, second = first - first:mean({ over = "rows" }), second - second:mean({ over = "rows" })
  local scale = first:norm("frobenius") * second:norm("frobenius")
  return scale > 1e-9 and first:emul(second):sum() / scale or 0
end

---Runs copies of some chains, to see whether they forget where they were.
---@param caller string
---@param chains sgbl.RbmChains
---@return boolean is_stuck
---@return number flips of hidden units in a sweep
function mixing.probe(caller, chains)
  local rbm, visible = chains.rbm, assert(chains.visible)
  local own = model.of(caller, rbm)
  local before = visible:slice(1, math.min(visible.rows, PROBED_CHAINS))
  local after = model.new_states(own, before.rows)
  local seed = seeds.child(assert(chains.seed), "probe")
  local flips =
    call(caller, "gibbs", own, after, { init = before, sweeps = mixing.PROBE_SWEEPS, seed = seed })
  local memory = before.rows >= FEWEST_FOR_CORRELATION
      and correlation(rbm:transform(before), rbm:transform(after))
    or 0
  return flips < STUCK_FLIPS or memory > STUCK_CORRELATION, flips
end

---Persistent chains that turn to tempering, in place, once they are stuck.
---@class (private) sgbl.AdaptiveChains
---@field caller string
---@field chains sgbl.RbmChains
---@field data sgbl.Array
local AdaptiveChains = {}
AdaptiveChains.__index = AdaptiveChains

---Neighbors swap often enough if the temperatures number about the root of the units.
function AdaptiveChains:start_tempering()
  local chains = self.chains
  local root = math.ceil(math.sqrt(chains.rbm.visible))
  local temperatures = math.min(math.max(root, FEWEST_TEMPERATURES), MOST_TEMPERATURES)
  local sweeps = math.max(chains.gibbs_steps // temperatures, 1)
  chains_module.add_temperatures(self.caller, chains, temperatures, sweeps, self.data)
end

---Call it after each update.
---@param iteration integer
function AdaptiveChains:adapt(iteration)
  local rounds = iteration // FIRST_PROBE
  local is_due = iteration % FIRST_PROBE == 0 and rounds & (rounds - 1) == 0
    or iteration % PROBE_PERIOD == 0
  if is_due and self.chains.method == "pcd" and mixing.probe(self.caller, self.chains) then
    self:start_tempering()
    local format = "%s: the chains are stuck at update %d, so the fit goes on with tempering"
    log.info(format, self.caller, iteration)
  end
end

---@return table
function AdaptiveChains:state()
  return self.chains:state()
end

---@param state table
function AdaptiveChains:restore(state)
  if state.method == "tempering" then
    self:start_tempering()
  end
  self.chains:restore(state)
end

---@param caller string
---@param chains sgbl.RbmChains made by `pcd`
---@param data sgbl.Array
---@return sgbl.AdaptiveChains
function mixing.adaptive(caller, chains, data)
  return setmetatable({ caller = caller, chains = chains, data = data }, AdaptiveChains)
end

return mixing

---Parallel trajectory tempering: chains that trade places with samples of a frozen, earlier model.
---When too few swaps succeed, the live model is frozen in its turn. When it has left the chains
---behind altogether, training goes back to the frozen one with a shorter step.
local Route = require("sgbl.rbm.route")
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local ladder = require("sgbl.rbm.ladder")
local log_z = require("sgbl.rbm.log_z")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local sampling = require("sgbl.rbm.sampling")
local seeds = require("sgbl.seeds")
local weighted = require("sgbl.rbm.weighted")
local T = function(name, default) return tonumber(os.getenv(name)) or default end

local SAMPLES_PER_CHAIN = T("RES", 10)
local FREEZING_RATE, REJECTING_RATE, FEWEST_EFFECTIVE_SHARE = T("FR", 0.3), 0.1, 0.1
local MOST_REJECTIONS = 30
local WATCH_PERIOD, UNSEEN_GAIN, SETTLING_SWEEPS = 10, T("DRIFT", 2.5), 50
---The reservoir crosses to a newly frozen model in this many sweeps, unless an exact sum is quicker.
local CROSSING_SWEEPS = T("CROSS", 64)

---@class (private) sgbl.RbmTrajectory
---@field caller string
---@field own sgbl.RbmModel
---@field seed sgbl.Seed
---@field source { data: sgbl.Array, rungs: sgbl.RbmRung[] } what a fresh reservoir is drawn by
---@field frozen sgbl.RbmRung
---@field clean sgbl.Array the reservoir before any swap, which alone has the modes' true shares
---@field arrays table<string, sgbl.Array> as in `sgbl_rbm_trajectory`
---@field pace number that each step is multiplied by
---@field age integer updates since the latest freeze or rejection
---@field rejections integer since the latest freeze
---@field swap_rate number
local Trajectory = {}
Trajectory.__index = Trajectory

---Starts over from the clean reservoir; the live model must be the frozen one.
---@param step integer
function Trajectory:refill(step)
  local caller, own, held = self.caller, self.own, self.arrays
  local rng = new_rng(seeds.child(self.seed, "refill", step))
  held.reservoir = self.clean:copy()
  held.reservoir_energies = call(caller, "free_energy", own, self.clean)
  local places = rng:permutation(self.clean.rows, held.chains.rows)
  held.chains:assign(self.clean:take(places))
  held.chain_energies, self.age = held.reservoir_energies:take(places), 0
end

---@param samples sgbl.Array of the live model
---@param step integer
function Trajectory:freeze(samples, step)
  self.frozen, self.clean, self.rejections = ladder.rung(self.own), samples, 0
  self:refill(step)
end

---Samples of the live model, from those of the frozen one. Nil if their weights collapse.
---@param step integer
---@return sgbl.Array?
function Trajectory:carry_over(step)
  local caller, own, seed = self.caller, self.own, seeds.child(self.seed, "freeze")
  local samples = self.clean:copy()
  if log_z.exact_sweeps(own) <= T("EX", 1) * CROSSING_SWEEPS * samples.rows then
    call(caller, "draw_exactly", own, samples, { seed = seed, step = step })
    return samples
  end
  local run = { sweeps = CROSSING_SWEEPS, seed = seed, step = step & 0x3fffffff }
  local log_weights = Route.cross(caller, ladder.model(own, self.frozen), own, samples, run)
  if os.getenv("DBT") then print("freeze", step, weighted.effective_count(log_weights) / samples.rows, self.pace) end
  if weighted.effective_count(log_weights) < FEWEST_EFFECTIVE_SHARE * samples.rows then
    return nil
  end
  return samples:take(weighted.resample(log_weights, samples.rows, new_rng(seeds.child(seed, step))))
end

---@param step integer
function Trajectory:reject(step)
  if self.rejections == MOST_REJECTIONS then
    local format = "training diverged at update %d: the chains could not follow the model, though "
      .. "its step was halved %d times"
    check.fail(self.caller, format, step, MOST_REJECTIONS)
  end
  REJECTS = (REJECTS or 0) + 1
  ladder.copy(self.frozen, ladder.view(self.own))
  self.rejections, self.pace = self.rejections + 1, self.pace / 2
  self:refill(step)
end

---Draws the reservoir afresh. Each freeze adds a little error to its modes' shares, and it cannot
---win back a mode that it has lost, or know of one that has grown up far from all its samples.
---@param step integer
---@return boolean succeeded
function Trajectory:renew(step)
  local options = { seed = seeds.child(self.seed, "renew", step), data = self.source.data }
  local models = ladder.models(self.own, self.source.rungs)
  local t = sgbl.clock()
  local samples = sampling.try(self.caller, models, self.clean.rows, options, log_z.QUICK)
  RENEW = (RENEW or 0) + sgbl.clock() - t
  RENEWS = (RENEWS or 0) + 1
  if samples then
    self:freeze(samples, step)
  end
  return samples ~= nil
end

---Whether some rows of data have gained far more probability since the freeze than any chain has,
---and still have after sweeps. They then lie in a mode that the reservoir has lost, which the
---gradient is raising unseen.
---@param frozen sgbl.RbmModel
---@param batch sgbl.Array
---@param step integer
---@return boolean
function Trajectory:has_lost_a_mode(frozen, batch, step)
  ---@param states sgbl.Array
  ---@return sgbl.Array
  local function gains(states)
    local before = call(self.caller, "free_energy", frozen, states)
    return before:add_scaled(-1, call(self.caller, "free_energy", self.own, states))
  end
  local usual = gains(self.arrays.chains)
  local limit = usual:max() + UNSEEN_GAIN * math.max(usual:sd(), 1)
  local strays = gains(batch):gt(limit):find()
  if #strays < 2 then
    return false
  end
  local seed = seeds.child(self.seed, "strays", step)
  local settled = Route.relax(self.caller, self.own, batch:take(strays), SETTLING_SWEEPS, seed)
  return gains(settled):gt(limit):sum() >= 2
end

---Moves the chains on for one update.
---@param run table the options of plain chains
---@param batch sgbl.Array
---@return boolean rejected whether the model was taken back
function Trajectory:advance(run, batch)
  local frozen = ladder.model(self.own, self.frozen)
  local overlap = call(self.caller, "follow_trajectory", self.own, frozen, self.arrays, run)
  local rate = overlap.swap_rate
  self.swap_rate, self.age = rate, self.age + 1
  local keeps_up = overlap.effective_share >= FEWEST_EFFECTIVE_SHARE and rate >= REJECTING_RATE
  if keeps_up and rate >= FREEZING_RATE then
    if self.age % WATCH_PERIOD == 0 and self:has_lost_a_mode(frozen, batch, run.step) then
      self:renew(run.step)
    end
    return false
  end
  local samples = keeps_up and self.age > 1 and self:carry_over(run.step)
  if not samples then
    self:reject(run.step)
    return true
  end
  FREEZES = (FREEZES or 0) + 1
  self.pace = math.min(2 * self.pace, 1)
  self:freeze(samples, run.step)
  return false
end

local COUNTERS = { pace = check.positive, age = check.size, rejections = check.size }

---@return table
function Trajectory:state()
  local state = { frozen = self.frozen, clean = self.clean, swap_rate = self.swap_rate }
  for name in pairs(COUNTERS) do
    state[name] = self[name]
  end
  for _, name in ipairs({ "reservoir", "reservoir_energies", "chain_energies" }) do
    state[name] = self.arrays[name]:copy()
  end
  return state
end

---@param state table
function Trajectory:restore(state)
  local caller, held = self.caller, self.arrays
  self.frozen = ladder.read_rung(caller, "frozen", self.own, state.frozen)
  for name, rule in pairs(COUNTERS) do
    self[name] = check.argument(caller, name, state[name], rule)
  end
  self.swap_rate = check.argument(caller, "swap_rate", state.swap_rate, check.nonnegative)
  self.clean:assign(model.check_like(caller, "clean", self.clean, state.clean))
  for _, name in ipairs({ "reservoir", "reservoir_energies", "chain_energies" }) do
    held[name]:assign(model.check_like(caller, name, held[name], state[name]))
  end
end

---The reservoir starts as copies of the chains, until `renew` gives it true samples.
---@param caller string
---@param own sgbl.RbmModel
---@param chains sgbl.Array moved in place
---@param seed sgbl.Seed
---@param source { data: sgbl.Array, rungs: sgbl.RbmRung[] }
---@return sgbl.RbmTrajectory
function Trajectory.new(caller, own, chains, seed, source)
  local self = setmetatable({ caller = caller, own = own, seed = seed, source = source }, Trajectory)
  self.arrays, self.pace, self.swap_rate = { chains = chains, partners = chains:copy() }, 1, 1
  self:freeze(chains:take(arrays.range(0, SAMPLES_PER_CHAIN * chains.rows - 1) % chains.rows + 1), 0)
  return self
end

return Trajectory

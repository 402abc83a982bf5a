---The negative phase of a fit: its chains, their move to trajectory tempering once they stick, and
---the ladder that they leave.
local arrays = require("sgbl.array")
local chains_module = require("sgbl.rbm.chains")
local check = require("sgbl.check")
local easing = require("sgbl.rbm.easing")
local ladder = require("sgbl.rbm.ladder")
local main_axes = require("sgbl.rbm.main_axes")
local mixing = require("sgbl.rbm.mixing")
local model = require("sgbl.rbm.model")
local new_trajectory = require("sgbl.rbm.trajectory")
local recipe = require("sgbl.rbm.recipe")
local reservoir = require("sgbl.rbm.reservoir")
local set_shares = require("sgbl.rbm.shares")
local units = require("sgbl.rbm.units")

---A model changes fastest when it is young, so each rung comes this much later than the last.
local RUNG_SPACING = 0.4
---Chains that stick within this part of the run have misled all of it, so it starts over.
local EARLY_PART = 0.3
---Data are stiff from this variance along their first axis on, which the bound on a step feels.
local STIFF_VARIANCE, MEASURED_ROWS = 8, 1000

---@class (private) sgbl.RbmNegativePhase: sgbl.RbmReservoirSource
---@field caller string
---@field own sgbl.RbmModel
---@field chosen table the checked options of the fit
---@field known? sgbl.Array the data with their holes, if they have any, which `data` has filled
---@field known_share number of the values
---@field chains sgbl.RbmChains
---@field trajectory? sgbl.RbmTrajectory
---@field needed_sweeps? integer by the latest probe
---@field is_slow? boolean whether the chains have been too slow for easing
---@field next_rung integer the update at which it is due
---@field origin integer the updates that were done when the fit started over, or 0
---@field start? integer the rung that the fit began at
---@field is_suspect? boolean whether the chains are to be replaced at the next update
local Phase = {}
Phase.__index = Phase

---@return "pcd"|"cd"|"tempering"|"trajectory"|"exact"
function Phase:method()
  return self.trajectory and "trajectory" or self.chains.method
end

---@return boolean
function Phase:is_eased()
  return self.chosen.eases and not (self.trajectory or self.is_slow)
end

---@return sgbl.RbmTrajectory
function Phase:make_trajectory()
  local chains, chosen = self.chains, self.chosen
  chains_module.resize(chains, chosen.trajectory.chains)
  chains.gibbs_steps = chosen.trajectory.gibbs_steps
  self.trajectory = new_trajectory(self.caller, self.own, chains.visible, chosen.seed, self)
  return self.trajectory
end

---The step's dropout falls to none in the third quarter of the run, so that the model which is
---returned has been fitted with every unit in.
---@param iteration integer
---@return number
function Phase:dropout(iteration)
  local left = 3 - 4 * iteration / math.max(self.chosen.iterations, 1)
  return (self.chosen.dropout or 0) * math.min(math.max(left, 0), 1)
end

---Whether the chains are to be replaced. On stiff data the trajectory's steps are so short that a
---large model does better on chains that move at all, and could not undo their noise in mid-run.
---@param iteration integer
---@param memory number of the chains
---@param will_stick boolean
---@return boolean
function Phase:is_stuck(iteration, memory, will_stick)
  local own, chosen = self.own, self.chosen
  if mixing.has_few_weights(own) then
    -- Between two layers of real units, chains are slow along any strong correlation.
    return memory > (units.are_both_real(own) and mixing.NEARLY_FROZEN or mixing.SLOW)
  elseif memory <= mixing.NEARLY_FROZEN and not will_stick then
    return false
  end
  local is_young = mixing.is_young(iteration - 1)
  local places = arrays.linspace(1, self.data.rows, math.min(self.data.rows, MEASURED_ROWS)):round()
  local _, variance = main_axes(own, self.data:take(places), { seed = chosen.seed }, own.visible_sd)
  if variance < STIFF_VARIANCE then
    return is_young or will_stick or memory > mixing.FROZEN
  end
  local samples = reservoir.SAMPLES_PER_CHAIN * chosen.trajectory.chains
  local is_late = iteration > EARLY_PART * chosen.iterations
  return is_late and reservoir.is_drawn_exactly(own, samples)
    or memory > (is_young and mixing.FROZEN or mixing.MOTIONLESS)
end

---@param iteration integer
---@return boolean
function Phase:needs_trajectory(iteration)
  if self.chosen.method == "trajectory" or self.is_suspect then
    return true
  end
  local is_due = mixing.is_due(iteration) or self:dropout(iteration - 1) > 0
  if not is_due or self:dropout(iteration) > 0 then
    return false
  end
  local memory = mixing.probe(self.caller, self.chains)
  if self.chosen.paces_sweeps then
    self.needed_sweeps = mixing.sweeps_needed(memory, self.chosen.gibbs_steps)
  end
  local will_stick = self:is_eased()
    and easing.hides_sticking(memory, iteration - 1, self.chosen.iterations)
  self.is_slow = self.is_slow or will_stick or memory > mixing.NEARLY_FROZEN
  return self:is_stuck(iteration, memory, will_stick)
end

---Goes back to the model that the fit began with.
---@param iteration integer
function Phase:start_over(iteration)
  ladder.copy(self.rungs[self.start], ladder.view(self.own))
  self.rungs = { table.unpack(self.rungs, 1, self.start) }
  self.next_rung, self.origin = iteration + 2, iteration - 1
end

---@param iteration integer
function Phase:prepare(iteration)
  local chosen = self.chosen
  if chosen.dropout then
    chains_module.set_dropout(self.chains, self:dropout(iteration))
  end
  if not chosen.trajectory then
    return
  elseif iteration == 1 then
    ladder.extend(self.rungs, self.own)
    self.start = #self.rungs
  end
  if not self.trajectory and self:needs_trajectory(iteration) then
    if iteration <= EARLY_PART * chosen.iterations and self.start then
      self:start_over(iteration)
    end
    self:make_trajectory():begin(iteration)
  end
  if not self.trajectory then
    local progress = (iteration - 1) / chosen.iterations
    self.chains.gibbs_steps = self:is_eased() and easing.sweeps(self.needed_sweeps, progress)
      or self.needed_sweeps
  end
end

---Moves the chains on, and gives the gradient.
---@param iteration integer
---@param batch sgbl.Array
---@param out sgbl.RbmParameters
---@return boolean rejected whether the model was first taken back to an earlier one
function Phase:gradient(iteration, batch, out)
  local trajectory, rejected = self.trajectory, false
  chains_module.gradient(self.caller, self.chains, batch, {
    out = out,
    advance = trajectory and function(run)
      rejected = trajectory:advance(run, batch)
    end,
  })
  if self.chosen.trajectory and iteration >= self.next_rung then
    ladder.extend(self.rungs, self.own)
    self.next_rung = iteration + math.max(math.ceil((iteration - self.origin) * RUNG_SPACING), 3)
  end
  return rejected
end

---Sets the shares of the modes, unless chains that mix have kept them right. On the trajectory
---they are near enough for a trial's score.
---@param tolerance? number a gap in the features' means that is left alone (default: none)
function Phase:finish(tolerance)
  local is_needed = not self.chosen.is_trial
  if not self.trajectory then
    -- The probe cannot see a small subfamily, which chains seldom enter or leave.
    is_needed = self.chosen.adapts
      and (self.chosen.is_family or mixing.probe(self.caller, self.chains) > mixing.NEARLY_FROZEN)
  end
  if is_needed then
    set_shares(self, tolerance)
  end
end

---Gives the model its ladder, if it needs one.
function Phase:attach_ladder()
  ladder.attach(self.own, self.trajectory and self.rungs)
end

---@return table
function Phase:state()
  local state = self.chains:state()
  state.rungs, state.next_rung = self.rungs, self.next_rung
  state.gibbs_steps, state.is_slow = self.needed_sweeps, self.is_slow
  state.origin, state.start = self.origin, self.start
  state.trajectory = self.trajectory and self.trajectory:state()
  return state
end

---@param state table
function Phase:restore(state)
  local caller, chains = self.caller, self.chains
  if self.chosen.trajectory and state.method == "tempering" then
    -- Format 1 turned to tempering when its chains stuck. Its coldest chains come first.
    local replicas = check.argument(caller, "replicas", state.replicas, check.array)
    replicas = replicas:slice(1, math.min(chains.visible.rows, replicas.rows))
    state = { method = "pcd", steps = state.steps, seed = state.seed, replicas = replicas }
    self.is_suspect = true
  elseif self.chosen.trajectory and state.trajectory then
    self:make_trajectory()
    self.trajectory:restore(check.argument(caller, "trajectory", state.trajectory, check.table))
  end
  chains:restore(state)
  if self.chosen.paces_sweeps and state.gibbs_steps and not self.trajectory then
    local allowed = check.integer_from(1, self.chosen.gibbs_steps)
    self.needed_sweeps = check.argument(caller, "gibbs_steps", state.gibbs_steps, allowed)
  end
  self.is_slow = check.argument(caller, "is_slow", state.is_slow or false, check.boolean)
  self.rungs = ladder.read_rungs(caller, "rungs", self.own, state.rungs or {})
  self.next_rung = check.argument(caller, "next_rung", state.next_rung or 1, check.count)
  self.origin = check.argument(caller, "origin", state.origin or 0, check.size)
  self.start = state.start
    and check.argument(caller, "start", state.start, check.integer_from(1, #self.rungs))
end

---@param caller string
---@param rbm sgbl.Rbm
---@param data sgbl.Array
---@param chosen table
---@param known? sgbl.Array the data with their holes
---@return sgbl.RbmNegativePhase
return function(caller, rbm, data, chosen, known)
  local own = model.of(caller, rbm)
  local method = recipe.chain_method(chosen)
  local earlier = ladder.of(own)
  return setmetatable({
    caller = caller,
    own = own,
    data = data,
    known = known,
    known_share = known and 1 - known:isnan():mean() or 1,
    chosen = chosen,
    chains = chains_module.new(caller, method, rbm, recipe.chain_options(chosen), data),
    rungs = earlier and { table.unpack(earlier.rungs) } or {},
    needed_sweeps = chosen.gibbs_steps,
    next_rung = 3,
    origin = 0,
  }, Phase)
end

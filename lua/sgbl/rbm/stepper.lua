---One update of a fit: the optimizer's step, with the L1 penalty, centering, the sds of Gaussian
---units, and a bound on how far it all moves the distribution.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local easing = require("sgbl.rbm.easing")
local gauge = require("sgbl.rbm.gauge")
local join = require("sgbl.base.join")
local ladder = require("sgbl.rbm.ladder")
local main_axes = require("sgbl.rbm.main_axes")
local model = require("sgbl.rbm.model")
local new_centered = require("sgbl.rbm.centered")
local new_lasso = require("sgbl.rbm.lasso")
local proper = require("sgbl.rbm.proper")
local recipe = require("sgbl.rbm.recipe")
local step_sds = require("sgbl.rbm.learned_sd").step
local units = require("sgbl.rbm.units")

---The most that the change in free energy may vary from state to state, as an sd in nats. Chains
---that mix by themselves catch up with a longer step, whose bound is the root of the hidden units.
local BOUNDS = { trajectory = 0.35, exact = 1 }
---An exact reservoir soon shows any mode that grows up unseen.
local BOUND_WITH_EXACT_RESERVOIR = 0.45
---Where the bound sets every step, the rates' decay is lost. So it falls over this end of the run.
local CLOSING_PART = 0.1
---So many rows of the batch, and as many chains, measure it.
local MEASURED_ROWS = 16
---The change is not quite in proportion to the step, so a step that was cut this hard is measured
---again.
local HARD_CUT, MOST_CUTS = 0.1, 8
---Eased steps change slowly. After one within this share of the bound, so many go unmeasured.
local SAFE_SHARE, UNMEASURED_STEPS = 0.6, 4
---With an exact reservoir and a tight bound on each step, the rates can be higher.
local BOLD_GAINS = { weights = 1.5, visible_bias = 2, hidden_bias = 3 }
---Fewer inputs than these make the loss less stiff, and the rate of the weights up to twice that.
local MANY_INPUTS = 800

---@class (private) sgbl.RbmStepper
---@field caller string
---@field own sgbl.RbmModel
---@field chosen table the checked options of the fit
---@field phase sgbl.RbmNegativePhase
---@field optimizer sgbl.Optimizer
---@field lasso? sgbl.RbmLasso
---@field outermost sgbl.Optimizer|sgbl.CenteredOptimizer|sgbl.RbmLasso
---@field rates "plain"|"eased"|"bold"
---@field fading_l1 number while the fit is eased
---@field measured_from integer the next update whose step is held to the bound
---@field before sgbl.RbmRung
---@field main_axes? sgbl.Array which the penalty spares
---@field columns? sgbl.RbmColumns if sds are learned
local Stepper = {}
Stepper.__index = Stepper

---@param own sgbl.RbmModel
---@return table<string, number>
local function bold_gains(own)
  local slack = math.min(math.max(math.sqrt(MANY_INPUTS / model.inputs(own)), 1), 2)
  return join(BOLD_GAINS, { weights = slack * BOLD_GAINS.weights })
end

---@return "plain"|"eased"|"bold"
function Stepper:wanted_rates()
  local trajectory = self.phase.trajectory
  local is_exact = trajectory and trajectory.is_exact and type(self.chosen.optimizer) ~= "function"
  if is_exact or self.rates == "bold" then
    return "bold"
  end
  return self.phase:is_eased() and "eased" or "plain"
end

function Stepper:assemble()
  local caller, own, chosen = self.caller, self.own, self.chosen
  self.rates = self:wanted_rates()
  local gains = { plain = chosen.plain_gains, eased = easing.GAINS, bold = bold_gains(own) }
  self.optimizer = recipe.optimizer(caller, own, chosen, gains[self.rates])
  local has_l1 = chosen.penalty.l1 > 0 or chosen.penalty.l1_squared > 0
  local sparse = chosen.depth and chosen.depth.visible_rows or own
  self.lasso = has_l1 and new_lasso(caller, sparse, self.optimizer, chosen.penalty) or nil
  local inner = self.lasso or self.optimizer
  self.outermost = (chosen.centered or units.hidden(own).is_real)
      and new_centered(caller, inner, self.phase.chains, nil, not chosen.centered)
    or inner
end

---@param rows sgbl.Array
---@param iteration integer
---@return sgbl.Array a few of them, and others at the next update
local function some_of(rows, iteration)
  local parts = math.max(rows.rows // MEASURED_ROWS, 1)
  local first = iteration % parts * MEASURED_ROWS + 1
  return rows:slice(first, math.min(first + MEASURED_ROWS - 1, rows.rows))
end

---Takes back as much of the latest step as the bound asks.
---@param iteration integer
---@param states sgbl.Array
---@param energies sgbl.Array theirs before the step
function Stepper:bound(iteration, states, energies)
  local caller, own, trajectory = self.caller, self.own, self.phase.trajectory
  local bound = trajectory and trajectory.is_exact and BOUND_WITH_EXACT_RESERVOIR
    or BOUNDS[self.phase:method()]
    or math.sqrt(own.hidden) * (self.rates == "eased" and easing.BOUND_GAIN or 1)
  if trajectory and self.chosen.preset ~= "paper" then
    -- Missing values weaken the pull toward the optimum, and leave the noise as it is.
    local closing_part = math.min(CLOSING_PART / self.phase.known_share ^ 2, 1)
    bound = bound * math.min((1 - (iteration - 1) / self.chosen.iterations) / closing_part, 1)
  end
  local before, pace = ladder.model(own, self.before), trajectory and trajectory.pace or 1
  -- Weights that an L1 penalty has just set to 0 stay there, unless that alone may be too far.
  local keeps_zeros = not trajectory or trajectory.rejections == 0
  for pass = 1, MOST_CUTS do
    local spread = call(caller, "free_energy", own, states):add_scaled(-1, energies):sd()
    local cut = math.min(bound / spread, 1)
    if self.rates == "eased" and pass == 1 and spread < SAFE_SHARE * bound then
      self.measured_from = iteration + 1 + UNMEASURED_STEPS
    end
    if cut * pace < 1 then
      call(caller, "blend", own, before, own, { share = cut * pace, keeps_zeros = keeps_zeros })
    end
    if cut >= HARD_CUT then
      return
    end
    pace, keeps_zeros = 1, false
  end
end

---Takes out of the gradient what the penalties are about to add to it along the main axes.
---@param gradient sgbl.Array of the weights
---@return sgbl.Array spared for each hidden unit, its weights dotted with what was taken out
function Stepper:spare_main_axes(gradient)
  local axes, pull =
    assert(self.main_axes), self.own.parameters.weights * self.chosen.penalty.weight_decay
  if self.lasso then
    pull:slice(1, self.lasso.trend.rows):add_scaled(1, self.lasso:pull())
  end
  local along = arrays.product(axes, pull, { transpose_a = true })
  gradient:add_scaled(-1, axes * along)
  local weights = arrays.product(axes, self.own.parameters.weights, { transpose_a = true })
  return weights:emul(along):sum({ over = "rows" })
end

---@param gradient sgbl.RbmParameters
function Stepper:prepare_penalties(gradient)
  local spared = self.main_axes and self:spare_main_axes(gradient.weights)
  if units.hidden(self.own).is_real then
    local norms = call(self.caller, "unit_norms", self.own)
    local work = norms.squares:scale(self.chosen.penalty.weight_decay)
    if self.lasso then
      work:add_scaled(1, norms.magnitudes:emul(self.lasso.penalties))
    end
    gauge.charge(self.own, spared and work - spared or work, gradient)
  end
end

---@param gradient sgbl.RbmParameters
function Stepper:descend(gradient)
  self.outermost:step(gradient)
  -- The zero-sum gauge would move an L1 penalty's zeros, and that penalty fixes a gauge of its own.
  if not self.lasso then
    call(self.caller, "fix_gauge", self.own)
  end
end

---Centering measures its offsets in sds, so between steps they are kept in the data's own units.
---@param iteration integer
---@param batch sgbl.Array
---@param gradient sgbl.RbmParameters
function Stepper:step_with_sds(iteration, batch, gradient)
  local sd = assert(self.own.visible_sd)
  local offsets = self.chosen.centered and self.outermost.offsets.visible or sd:copy()
  offsets:assign(offsets:ediv(sd))
  self:descend(gradient)
  offsets:assign(offsets:emul(sd))
  local pace = math.max(1 - (iteration - 1) / self.chosen.iterations, 0)
  step_sds(self.caller, self.own, self.columns, batch, pace)
end

---@param iteration integer
---@param batch sgbl.Array
---@param gradient sgbl.RbmParameters
function Stepper:step(iteration, batch, gradient)
  local caller, own, chosen = self.caller, self.own, self.chosen
  if self.rates ~= self:wanted_rates() then
    local state = self:state()
    self:assemble()
    self:restore(state)
  end
  if self.rates == "eased" then
    if iteration % easing.PERIOD == 1 then
      self.fading_l1 = easing.l1(own.parameters, batch, iteration - 1, chosen.iterations)
    end
    self.optimizer.by_name.weights.l1 = self.fading_l1
  end
  if self.lasso then
    self.lasso:schedule(iteration, chosen.iterations)
  end
  self:prepare_penalties(gradient)
  if units.hidden(own).is_real and chosen.preset ~= "paper" then
    self.outermost.standardized.pace = 1 - (iteration - 1) / chosen.iterations
  end
  local is_unbounded = chosen.preset == "paper" and not units.hidden(own).is_real
  if (is_unbounded or iteration < self.measured_from) and not self.phase.trajectory then
    self:descend(gradient)
    return
  end
  local chains = self.phase.chains.visible
  local states = chains and arrays.concat({ some_of(batch, iteration), some_of(chains, iteration) })
    or batch
  local energies = call(caller, "free_energy", own, states)
  ladder.copy(ladder.view(own), self.before)
  if self.columns and own.learn_sd then
    self:step_with_sds(iteration, batch, gradient)
  else
    self:descend(gradient)
  end
  self:bound(iteration, states, energies)
  -- A blend of proper models is proper, unless it has kept the zeros of one.
  if self.lasso and units.are_both_real(own) then
    proper.enforce(caller, own, self.phase.chains.means)
  end
end

---Clears the momentum, or whatever else the optimizer has gathered, and leaves its schedule be.
function Stepper:forget()
  if type(self.chosen.optimizer) ~= "function" then
    local state = self.optimizer:state()
    for _, accumulators in pairs(state.accumulators) do
      for _, array in pairs(accumulators) do
        array:fill(0)
      end
    end
    self.optimizer:restore(state)
  end
end

---@return table
function Stepper:state()
  local own_state = {
    penalty = self.chosen.penalty,
    trend = self.lasso and self.lasso.trend:copy(),
    fading_l1 = self.fading_l1,
    measured_from = self.measured_from,
  }
  return join(self.outermost:state(), { rbm_fit = own_state })
end

---@param state table
function Stepper:restore(state)
  local inner, own_state = join(state), state.rbm_fit
  inner.rbm_fit = nil
  self.outermost:restore(inner)
  if not own_state then
    return
  end
  check.argument(self.caller, "rbm_fit", own_state, check.table)
  self.fading_l1 =
    check.argument(self.caller, "fading_l1", own_state.fading_l1 or 0, check.nonnegative)
  self.measured_from =
    check.argument(self.caller, "measured_from", own_state.measured_from or 1, check.count)
  if self.lasso then
    local trend = self.lasso.trend
    trend:assign(model.check_like(self.caller, "trend", trend, own_state.trend))
  end
end

---@param caller string
---@param phase sgbl.RbmNegativePhase
---@param chosen table
---@param columns? sgbl.RbmColumns
---@return sgbl.RbmStepper
return function(caller, phase, chosen, columns)
  local own = phase.own
  local self = { caller = caller, own = own, chosen = chosen, phase = phase, columns = columns }
  self.before, self.fading_l1, self.measured_from = ladder.rung(own), 0, 1
  if chosen.spares_main_axes then
    self.main_axes = main_axes(own, phase.data, chosen, columns and columns.sd or own.visible_sd)
  end
  setmetatable(self, Stepper):assemble()
  return self
end

---`Rbm:fit`: the loop that a user would write, with monitoring and checkpoints.
local arrays = require("sgbl.array")
local batches_of = require("sgbl.batches").batches
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local checkpoint = require("sgbl.loop.checkpoint")
local clock = require("sgbl.native.runtime").clock
local driver = require("sgbl.driver")
local easing = require("sgbl.rbm.easing")
local family = require("sgbl.rbm.family")
local fills_module = require("sgbl.rbm.fills")
local join = require("sgbl.base.join")
local ladder = require("sgbl.rbm.ladder")
local learned_sd = require("sgbl.rbm.learned_sd")
local log = require("sgbl.log")
local model = require("sgbl.rbm.model")
local new_monitor = require("sgbl.rbm.monitor")
local new_phase = require("sgbl.rbm.negative_phase")
local new_stepper = require("sgbl.rbm.stepper")
local penalty = require("sgbl.rbm.penalty")
local rarity = require("sgbl.rbm.rarity")
local recipe = require("sgbl.rbm.recipe")
local seeds = require("sgbl.seeds")
local stand_ins = require("sgbl.rbm.holes").stand_ins
local strict = require("sgbl.base.strict")
local summarize = require("sgbl.rbm.fit_summary")
local unit_columns = require("sgbl.rbm.columns")
local visible = require("sgbl.rbm.visible")

---No model needs a weight near this: a few tens already decide a unit.
local LARGEST_WEIGHT = 1e4
---Gaussian units cannot fit data whose spread is this far from `visible_sd`, either way.
local LARGEST_SD_RATIO = 20
---The model that `patience` keeps stays as it was scored, unless its shares are further off.
local TOLERATED_GAP = 0.04

---How a fit went.
---@class sgbl.RbmFit
---@field iterations integer updates done in all
---@field seconds number
---@field stopped boolean whether `on_step` or `patience` ended the run
---@field best_iteration? integer with `patience`, the update whose weights the RBM now has
---@field history sgbl.RbmEvaluation[]
---@field snapshots { iteration: integer, rbm: sgbl.Rbm }[]
---@field method "pcd"|"cd"|"tempering"|"trajectory"|"exact" the negative phase at the end
---@field penalty sgbl.RbmPenalty on the weights, as given or chosen
---@field swap_rates? sgbl.Array for "tempering", and the latest one for "trajectory"
---@field seed sgbl.Seed
---@field warnings string[]
local RbmFit = { __name = "sgbl.RbmFit", __kind = "table" }
strict.guard(RbmFit)

---@return string
function RbmFit:__tostring()
  return summarize(self, "log-likelihood")
end

---@param caller string
---@param rbm sgbl.Rbm
---@param iteration integer
local function check_not_diverged(caller, rbm, iteration)
  local largest = rbm.weights:norm("max")
  if largest > LARGEST_WEIGHT then
    local format =
      "training diverged at update %d: a weight reached %.3g. Lower the learning rate%s"
    local hint = rbm.visible_sd and ", or standardize the data" or ""
    local cause = format:format(iteration, largest, hint)
    errors.raise_with("numeric", nil, caller, cause, { iteration = iteration })
  end
end

---@param caller string
---@param rbm sgbl.Rbm
---@param rows sgbl.Array
---@param warnings string[]
local function warn_of_scale(caller, rbm, rows, warnings)
  if not rbm.visible_sd or rbm.learn_sd or rows.rows < 2 then
    return
  end
  local layout = visible.layout(model.of(caller, rbm))
  local spreads = rows:sd({ over = "rows" }):emul(layout.is_real)
  local ratio = spreads:ediv(rbm.visible_sd:take(layout.first_input)):max()
  if ratio > LARGEST_SD_RATIO or ratio < 1 / LARGEST_SD_RATIO then
    local format = "%s: the widest column of the data has %.3g times the sd of its Gaussian unit, "
      .. 'which is fixed. Standardize the data, or give "learn_sd" to sgbl.rbm.new'
    log.warn(warnings, format, caller, ratio)
  end
end

---Visible biases that are all zero mark a fresh model, which first moves to match the data.
---@param caller string
---@param own sgbl.RbmModel
---@param data sgbl.Array
---@param chosen table
---@param columns? sgbl.RbmColumns
local function start(caller, own, data, chosen, columns)
  if chosen.preset ~= "paper" and own.parameters.visible_bias:norm("max") == 0 then
    if columns then
      learned_sd.start(own, columns)
    elseif chosen.is_family then
      family.start(own)
    end
    own.parameters.visible_bias:assign(
      model.independent_bias(caller, own, data, chosen.row_weights)
    )
  end
end

---Where the next rows to train on stand. A batch grows to match the chains, if those have grown.
---@param batches sgbl.Batches
---@param count integer
---@return sgbl.Array
local function next_rows(batches, count)
  local parts = {}
  for index = 1, count do
    parts[index] = batches:next()
  end
  return count == 1 and parts[1] or arrays.concat(parts)
end

---@param caller string
---@param rbm sgbl.Rbm
---@param known sgbl.Array the data, perhaps with holes
---@param chosen table checked options, with a seed and a penalty
---@param resumes? boolean
---@param origin? table
---@return sgbl.RbmFit
local function train(caller, rbm, known, chosen, resumes, origin)
  local own = model.of(caller, rbm)
  local fills = fills_module.new(caller, own, known, chosen)
  local data = fills and fills.rows or known
  local learns_sd = own.learn_sd and chosen.preset ~= "paper"
  local columns = learns_sd and learned_sd.columns(caller, own, data, chosen.row_weights) or nil
  -- A checkpoint either replaces the model or is refused, which should leave it alone.
  if not resumes then
    start(caller, own, data, chosen, columns)
  end
  local phase = new_phase(caller, rbm, data, chosen, fills and fills.data)
  local stepper = new_stepper(caller, phase, chosen, columns)
  local batches = batches_of(data.rows, {
    batch_size = chosen.batch_size,
    iterations = chosen.iterations * (chosen.trajectory and chosen.trajectory.batches or 1),
    drop_last = chosen.batch_size <= data.rows,
    row_weights = chosen.row_weights,
    seed = chosen.seed,
  })
  local monitor = new_monitor(caller, phase, chosen, columns)
  local gradient, warnings = model.zero_parameters(own), {}
  warn_of_scale(caller, rbm, data:take(monitor.places), warnings)
  if not chosen.is_trial then
    recipe.warn_of_few_chains(caller, chosen, warnings)
  end

  local identity = chosen.checkpoint
    and recipe.identity(chosen, rbm, origin or { data = known, validation = chosen.validation })
  local fit = driver.run(caller, chosen, {
    warnings = warnings,
    step = function(iteration)
      phase:prepare(iteration)
      local places = next_rows(batches, phase.trajectory and chosen.trajectory.batches or 1)
      local batch = fills and fills:next(iteration, places) or data:take(places)
      batch = chosen.depth and chosen.depth:complete(batch, chosen.seed, iteration) or batch
      if phase:gradient(iteration, batch, gradient) then
        stepper:forget()
      end
      stepper:step(iteration, batch, gradient)
      check_not_diverged(caller, rbm, iteration)
      if iteration == chosen.iterations then
        phase:finish()
      end
    end,
    observe = function(iteration)
      return monitor:observe(iteration)
    end,
    shown = function()
      return rbm
    end,
    identity = identity,
    defaults = join(
      recipe.defaults,
      { chooses_penalty = chosen.chooses_penalty, paces_sweeps = chosen.paces_sweeps }
    ),
    objects = {
      rbm = rbm,
      chains = phase,
      optimizer = stepper,
      batches = batches,
      monitor = monitor,
      fills = fills,
      depth = chosen.depth,
    },
  })
  phase:attach_ladder()

  local record = monitor.record
  table.move(record.warnings, 1, #record.warnings, #warnings + 1, warnings)
  if fit.iterations > chosen.iterations then
    local format = "%s: the checkpoint is past the %d updates asked for, so the RBM has had %d. "
      .. "Choose another path for a shorter run"
    log.warn(warnings, format, caller, chosen.iterations, fit.iterations)
  end
  local best = chosen.patience and record.best
  if best then
    rbm:restore(best.rbm)
    if record.history[best.place].iteration < chosen.iterations then
      local earlier = ladder.of(own)
      phase:finish(TOLERATED_GAP)
      ladder.attach(own, earlier and earlier.rungs)
    end
  end
  if stepper.lasso and not chosen.keeps_zeros then
    rbm:fix_gauge()
  end
  fit.method, fit.penalty = phase:method(), chosen.penalty
  fit.history, fit.snapshots = record.history, record.snapshots
  fit.best_iteration = best and record.history[best.place].iteration
  fit.swap_rates = phase.trajectory and arrays.vector({ phase.trajectory.swap_rate })
    or phase.chains.swap_rates
  return setmetatable(fit, RbmFit)
end

---@param caller string
---@param own sgbl.RbmModel
---@param chosen table whose `validation` becomes a matrix
local function check_validation(caller, own, chosen)
  chosen.validation = model.rows(caller, 'option "validation"', own, chosen.validation)
  local place = caller .. ": validation"
  model.independent_bias(place, own, stand_ins(place, own, chosen.validation))
  local weights, rows = chosen.validation_weights, chosen.validation.rows
  weights = weights and arrays.vector(weights)
  if
    weights
    and not (#weights == rows and weights:ge(0):all() and check.positive.accepts(weights:sum()))
  then
    local format = 'expected %d finite weights, at least 0 and not all 0, as "validation_weights"'
    check.fail(caller, format, rows)
  end
end

---The penalty that a checkpoint's run chose, if it chose one.
---@param caller string
---@param record sgbl.Checkpoint
---@return sgbl.RbmPenalty?
local function stored_penalty(caller, record)
  local stepper = record.objects.optimizer
  local own_state = type(stepper) == "table" and stepper.rbm_fit
  local rules = { check.nonnegative, required = true }
  return type(own_state) == "table"
      and check.options(
        caller,
        own_state.penalty,
        { weight_decay = rules, l1 = rules, l1_squared = { check.nonnegative, default = 0 } }
      )
    or nil
end

---@param caller string
---@param rbm sgbl.Rbm
---@param given_data any
---@param options any
---@param origin? table what stands for the `data` and `validation` in a checkpoint, if not they
---@param depth? sgbl.RbmDepth
---@return sgbl.RbmFit
return function(caller, rbm, given_data, options, origin, depth)
  local own = model.of(caller, rbm)
  given_data = unit_columns.to_array(caller, "data", given_data)
  local named = unit_columns.as_if_adopted(own, given_data)
  local data = model.rows(caller, "data", named, given_data)
  local chosen = recipe.choose(caller, own, data.rows, options, depth)
  local record = chosen.checkpoint and checkpoint.read(caller, chosen.checkpoint)
  if record and options.chains then
    -- In format 1 the batch did not follow the chains.
    local size = tonumber(record.identity.batch_size or "")
    size = check.count.accepts(size) and math.tointeger(size) or nil
    chosen = recipe.choose(caller, own, data.rows, options, depth, size)
  end
  local bias = model.independent_bias(caller, own, stand_ins(caller, own, data), chosen.row_weights)
  if not depth then
    rarity.adapt(own, bias, data.rows, chosen)
  end
  fills_module.check_columns(caller, named, data)
  if chosen.validation then
    check_validation(caller, named, chosen)
  end
  chosen.seed = seeds.resolve(caller, chosen.seed or record and record.seed)

  if not record then
    unit_columns.adopt(own, given_data)
  end

  -- A run that began as that of an ordinary table goes on as one.
  local may_be_family = chosen.preset ~= "paper" and (not record or record.identity.is_family)
  local relatives = may_be_family and not depth and family.of(named, data)
  if relatives then
    family.adapt(caller, own, relatives, chosen)
  end

  -- An upper layer's rows are many draws for each row of data, so none can be held out.
  local has_trials = chosen.chooses_penalty
    and not relatives
    and not origin
    and penalty.is_worth_choosing(depth and depth.first_layer or own, data.rows, chosen)
  chosen.spares_main_axes = has_trials
  chosen.eases = easing.suits(own, chosen)
    and not (origin or penalty.has_few_rows(own, data.rows, chosen))
  local began = clock()
  if chosen.chooses_penalty and record then
    chosen.penalty = stored_penalty(caller, record) or chosen.penalty
  elseif depth and not record then
    local _ <close> = checkpoint.lock(caller, chosen.checkpoint)
    chosen.penalty = depth:begin(chosen)
  elseif chosen.chooses_penalty and relatives and chosen.iterations >= penalty.FEWEST_UPDATES then
    local _ <close> = checkpoint.lock(caller, chosen.checkpoint)
    chosen.penalty = family.choose_penalty(caller, rbm, data, relatives, chosen, train)
  elseif has_trials then
    local _ <close> = checkpoint.lock(caller, chosen.checkpoint)
    chosen.penalty = penalty.choose(caller, rbm, data, chosen, train)
  end
  local choosing_seconds = clock() - began
  local fit = train(caller, rbm, data, chosen, record ~= nil, origin)
  unit_columns.adopt(own, given_data) -- if the checkpoint had none
  fit.seconds = fit.seconds + choosing_seconds
  return fit
end

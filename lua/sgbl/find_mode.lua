---sgbl.find_mode: the peak of a model's log density.
local check = require("sgbl.check")
local checkpoint = require("sgbl.loop.checkpoint")
local class = require("sgbl.model.class")
local clock = require("sgbl.native.runtime").clock
local driver = require("sgbl.driver")
local fingerprint = require("sgbl.model.fingerprint")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local mode = require("sgbl.mcmc.mode")
local native = require("sgbl.native.mode")
local point = require("sgbl.model.point")
local provenance = require("sgbl.model.provenance")
local rules = require("sgbl.mcmc.rules")
local sorted_keys = require("sgbl.base.sorted_keys")
local strict = require("sgbl.base.strict")
local with_rate = require("sgbl.optim.with_rate")

local CALLER = "sgbl.find_mode"

---@class sgbl.FindModeOptions
---@field optimizer? sgbl.OptimizerSpec "lbfgs", or any of sgbl.optim to climb by minibatches
---(default "lbfgs", or "adam" if `batch_size` is given)
---@field iterations? integer the most for L-BFGS, the total for an optimizer (default 5000)
---@field init? sgbl.Array|table an unconstrained vector, or some parameters (default: near 0)
---@field seed? sgbl.Seed for the start and the batches
---(default: fixed for L-BFGS, else drawn and logged)
---@field jacobian? boolean keeps the Jacobian of the constraints, for the peak of the density that
---samplers see, as a start or a Laplace fit needs (default false)
---@field tolerance? number L-BFGS: the nats it may leave to gain (default 1e-9; 1e-5 for floats)
---@field batch_size? integer optimizers: rows in a batch (default 100)
---@field epochs? integer optimizers: passes over the rows, instead of `iterations`
---@field learning_rate? number optimizers: (default: the optimizer's own)
---@field on_step? fun(iteration: integer, x: sgbl.Array): boolean? optimizers: false stops the run
---@field checkpoint? string optimizers: a file to resume from and to write
---@field checkpoint_every? integer iterations between checkpoints (default: one a minute)

---@class sgbl.ModeInfo
---@field parameters table<string, number|sgbl.Array> the constrained and generated values there
---@field log_density number log prior plus log likelihood, and the Jacobian if it was kept
---@field converged? boolean whether L-BFGS found a mode; an optimizer does not tell
---@field method string "lbfgs" or the optimizer
---@field iterations integer
---@field seconds number
---@field stopped boolean whether `on_step` ended the run
---@field seed sgbl.Seed
---@field warnings string[]

local SHARED = {
  optimizer = { check.any },
  iterations = { check.integer_from(0, 2147483647), default = native.ITERATIONS },
  init = { rules.point },
  seed = { check.seed },
  jacobian = { check.boolean },
}
local OPTIMIZER_NAME = check.one_of("lbfgs", table.unpack(sorted_keys(require("sgbl.optim.rules"))))
local LBFGS = join(SHARED, { tolerance = { check.positive } })
local BY_BATCHES = join(SHARED, driver.rules, {
  batch_size = { check.count },
  epochs = { check.integer_from(1, 2147483647), instead_of = "iterations" },
  learning_rate = { check.positive },
})

---@param model sgbl.Model
---@param options table
---@return sgbl.Array
local function start_of(model, options)
  return options.init and point(CALLER, "init", model, options.init, options.seed)
    or mode.start(model, options.seed)
end

---@param model sgbl.Model
---@param options table
---@return sgbl.Array, table
local function by_lbfgs(model, options)
  options.seed = options.seed or 0
  local began = clock()
  local settings =
    { tolerance = options.tolerance, jacobian = options.jacobian or false, allows_kink = true }
  local x, info, remark = mode.climb(model, start_of(model, options), options.iterations, settings)
  info.method, info.seconds, info.stopped, info.warnings = "lbfgs", clock() - began, false, {}
  if info.fault or remark then
    log.warn(info.warnings, "%s: %s", CALLER, info.fault or remark)
  end
  return x, info
end

---@param x sgbl.Array
---@return sgbl.Stateful
local function stateful(x)
  return {
    state = function()
      return { x = x:copy() }
    end,
    restore = function(_, state)
      x:assign(state.x)
    end,
  }
end

---@param model sgbl.Model
---@param options table
---@return sgbl.Batches? nil if every step takes all the data
local function batches_of(model, options)
  local batch_size = rules.batch_size(CALLER, model, options.batch_size)
  if batch_size < model.rows then
    local settings = { batch_size = batch_size, iterations = math.maxinteger, seed = options.seed }
    return require("sgbl.batches").batches(model.rows, settings)
  end
  return nil
end

---Whether there is a Jacobian to take out. A run that kept it goes on as it began.
---@param model sgbl.Model
---@param options table
---@return boolean
local function drops_jacobian(model, options)
  if options.jacobian or native.log_jacobian(model, fingerprint.point(model)) == 0 then
    return false
  end
  local stored = options.jacobian == nil
    and options.checkpoint
    and checkpoint.read(CALLER, options.checkpoint)
  if stored and not (stored.identity or {}).drops_jacobian then
    log.info("%s: the checkpoint's run began with jacobian = true, and keeps it", CALLER)
    return false
  end
  return true
end

---The loss is minus the log density for one row, so that a learning rate suits any size of data.
---@param model sgbl.Model
---@param options table
---@return sgbl.Array, table
local function by_batches(model, options)
  -- A rate that the user chose is in the parameters' own units. The default one is in a frame's.
  local frame = not (options.optimizer or options.learning_rate) and class.kind_of(model).frame
  options.optimizer = options.optimizer or "adam"
  with_rate(CALLER, options)
  local start = start_of(model, options)
  local x = frame and frame:coordinates(start) or start:to(model.storage):copy()
  local function position()
    return frame and frame:point(x) or x
  end
  local optimizer = require("sgbl.optim.choose")(CALLER, options.optimizer, model:unpack(x))
  local batches, is_constrained = batches_of(model, options), drops_jacobian(model, options)
  local log_density = is_constrained and mode.constrained_density or model.log_density

  local info = driver.run(CALLER, options, {
    method = optimizer.method or "custom",
    iterations = options.epochs and options.epochs * (batches and batches.per_epoch or 1),
    step = function(iteration)
      local value, gradient = log_density(model, position(), batches and batches:next())
      if not (math.abs(value) < math.huge) then
        check.fail(
          CALLER,
          "the log density is not finite at step %d: lower the learning_rate",
          iteration
        )
      end
      gradient = frame and frame:slope(gradient) or gradient
      optimizer:step(model:unpack(gradient:scale(-1 / math.max(model.rows, 1))))
    end,
    shown = function()
      return provenance.mark(position(), class.fitted_on(model))
    end,
    objects = { x = stateful(x), optimizer = optimizer, batches = batches },
    identity = options.checkpoint and {
      model = fingerprint.of(model),
      init = options.init,
      seed = options.seed,
      optimizer = options.optimizer,
      batch_size = options.batch_size,
      in_frame = frame and true or nil,
      drops_jacobian = is_constrained or nil,
    },
  })
  info.log_density = log_density(model, position())
  return position(), info
end

---@class sgbl
local sgbl = {}

---The most probable parameters, as a flat unconstrained vector; `info.parameters` has them by name.
---The density is that of the parameters as declared, without the Jacobian of their constraints. No
---mode, a mode on a constraint's bound, and a level ridge of modes are warnings.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local x, info = sgbl.find_mode(model)
---print(info.parameters.beta, info.converged)
---```
---@param model sgbl.Model
---@param options? sgbl.FindModeOptions
---@return sgbl.Array x
---@return sgbl.ModeInfo info
function sgbl.find_mode(model, options)
  check.argument(CALLER, "model", model, class.rule)
  require("sgbl.model.spikes").refuse(CALLER, model)
  local given = check.argument(CALLER, "options", options == nil and {} or options, check.table)
  if type(given.optimizer) == "string" then
    check.argument(CALLER, "the optimizer's name", given.optimizer, OPTIMIZER_NAME)
  end
  local is_lbfgs = given.optimizer == "lbfgs"
    or (given.optimizer == nil and given.batch_size == nil)
  local checked = check.options(CALLER, given, is_lbfgs and LBFGS or BY_BATCHES)
  model = is_lbfgs and model or driver.begin(CALLER, checked, model)
  local x, info = (is_lbfgs and by_lbfgs or by_batches)(model, checked)
  info.parameters, info.seed, info.fault = model:constrain(x), checked.seed, nil
  return provenance.mark(x, class.fitted_on(model)), strict.record("sgbl.ModeInfo", info)
end

return sgbl

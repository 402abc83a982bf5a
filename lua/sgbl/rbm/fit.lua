---`Rbm:fit`: the loop that a user would write, with monitoring and checkpoints.
local batches_of = require("sgbl.batches").batches
local chains_module = require("sgbl.rbm.chains")
local check = require("sgbl.check")
local checkpoint = require("sgbl.loop.checkpoint")
local choose_optimizer = require("sgbl.optim.choose")
local fs = require("sgbl.native.fs")
local log = require("sgbl.log")
local loop = require("sgbl.loop").loop
local mixing = require("sgbl.rbm.mixing")
local model = require("sgbl.rbm.model")
local new_centered = require("sgbl.rbm.centered")
local new_monitor = require("sgbl.rbm.monitor")
local recipe = require("sgbl.rbm.recipe")

---No model needs a weight near this: a few tens already decide a unit.
local LARGEST_WEIGHT = 1e4
---Gaussian units cannot fit data whose spread is this far from `visible_sd`, either way.
local LARGEST_SD_RATIO = 20

---How a fit went.
---@class sgbl.RbmFit
---@field iterations integer updates done in all
---@field seconds number
---@field stopped boolean whether `on_step` or `patience` ended the run
---@field best_iteration? integer with `patience`, the update whose weights the RBM now has
---@field history sgbl.RbmEvaluation[]
---@field snapshots { iteration: integer, rbm: sgbl.Rbm }[]
---@field method "pcd"|"cd"|"tempering"|"exact" the negative phase at the end
---@field swap_rates? sgbl.Array for "tempering"
---@field seed sgbl.Seed
---@field warnings string[]
local RbmFit = { __name = "sgbl.RbmFit", __kind = "table" }

---@return string
function RbmFit:__tostring()
  local lines = { ("%d updates in %.1f s"):format(self.iterations, self.seconds) }
  local last = self.history[#self.history]
  for _, entry in ipairs(self.history) do
    last = entry.iteration == self.best_iteration and entry or last
  end
  if last then
    local validation = last.validation_ll and (", %.2f (validation)"):format(last.validation_ll)
    local format = "log-likelihood at update %d: %.2f (training)%s"
    lines[2] = format:format(last.iteration, last.train_ll, validation or "")
  end
  return log.with_warnings(lines, self.warnings)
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
    check.fail(caller, format, iteration, largest, hint)
  end
end

---@param caller string
---@param rbm sgbl.Rbm
---@param rows sgbl.Array
---@param warnings string[]
local function warn_of_scale(caller, rbm, rows, warnings)
  if not rbm.visible_sd or rows.rows < 2 then
    return
  end
  local ratio = rows:sd({ over = "rows" }):ediv(rbm.visible_sd):max()
  if ratio > LARGEST_SD_RATIO or ratio < 1 / LARGEST_SD_RATIO then
    local format = "%s: the widest column of the data has %.3g times the sd of its Gaussian unit, "
      .. 'which is not learned. Standardize the data, or give "visible_sd" to sgbl.rbm.new'
    log.warn(warnings, format, caller, ratio)
  end
end

---@param caller string
---@param rbm sgbl.Rbm
---@param given_data any
---@param options any
---@param origin? table what stands for the `data` and `validation` in a checkpoint, if not they
---@return sgbl.RbmFit
return function(caller, rbm, given_data, options, origin)
  local own = model.of(caller, rbm)
  local data = model.rows(caller, "data", own, given_data)
  local chosen = recipe.choose(caller, own, data.rows, options)
  local base_bias = model.independent_bias(caller, own, data, chosen.row_weights)
  if chosen.validation then
    chosen.validation = model.rows(caller, 'option "validation"', own, chosen.validation)
    model.independent_bias(caller .. ": validation", own, chosen.validation)
  end
  chosen.seed = checkpoint.seed(caller, chosen.checkpoint, chosen.seed)

  local optimizer = choose_optimizer(caller, chosen.optimizer, rbm.parameters, function(name)
    return recipe.optimizer_defaults(chosen, own.hidden, name)
  end)
  -- A checkpoint either replaces the biases or is refused, which should leave them alone.
  local resumes = chosen.checkpoint and fs.exists(chosen.checkpoint)
  if not resumes and chosen.preset ~= "paper" and rbm.visible_bias:norm("max") == 0 then
    rbm.visible_bias = base_bias
  end
  if not resumes then
    own.names = own.names or data.names
  end
  local chains = chains_module.new(caller, chosen.method, rbm, recipe.chain_options(chosen, data))
  local adaptive = chosen.adapts and mixing.adaptive(caller, chains, data)
  local stepper = chosen.centered and new_centered(caller, optimizer, chains) or optimizer
  local batches = batches_of(data, {
    batch_size = chosen.batch_size,
    iterations = chosen.iterations,
    drop_last = chosen.batch_size <= data.rows,
    row_weights = chosen.row_weights,
    seed = chosen.seed,
  })
  local monitor = new_monitor(caller, chains, data, base_bias, chosen)
  local reuse = { out = model.zero_parameters(own) }
  local warnings = {}
  warn_of_scale(caller, rbm, monitor.rows, warnings)

  local outcome = loop({
    name = caller,
    iterations = chosen.iterations,
    step = function(iteration)
      stepper:step(chains_module.gradient(caller, chains, (batches:next()), reuse))
      rbm:fix_gauge()
      check_not_diverged(caller, rbm, iteration)
      if adaptive then
        adaptive:adapt(iteration)
      end
    end,
    on_step = function(iteration)
      local reason = monitor:observe(iteration)
      local verdict = chosen.on_step and chosen.on_step(iteration, rbm)
      return verdict ~= false and not reason, reason
    end,
    checkpoint = chosen.checkpoint,
    checkpoint_every = chosen.checkpoint_every,
    identity = chosen.checkpoint
      and recipe.identity(chosen, rbm, origin or { data = data, validation = chosen.validation }),
    defaults = recipe.defaults,
    objects = chosen.checkpoint and {
      rbm = rbm,
      chains = adaptive or chains,
      optimizer = stepper,
      batches = batches,
      monitor = monitor,
    },
  })

  local record = monitor.record
  table.move(record.warnings, 1, #record.warnings, #warnings + 1, warnings)
  if outcome.iterations > chosen.iterations then
    local format = "%s: the checkpoint is past the %d updates asked for, so the RBM has had %d. "
      .. "Choose another path for a shorter run"
    log.warn(warnings, format, caller, chosen.iterations, outcome.iterations)
  end
  local best = chosen.patience and record.best
  if best then
    rbm:restore(best.rbm)
  end
  return setmetatable({
    iterations = outcome.iterations,
    seconds = outcome.seconds,
    stopped = outcome.stopped,
    best_iteration = best and record.history[best.place].iteration,
    history = record.history,
    snapshots = record.snapshots,
    method = chains.method,
    swap_rates = chains.swap_rates,
    seed = chosen.seed,
    warnings = warnings,
  }, RbmFit)
end

---What the fit of an RBM needs besides, to train a deep Boltzmann machine: its start, and the
---upper layers' states for rows of data.
local arrays = require("sgbl.array")
local batches_of = require("sgbl.batches").batches
local fit_rbm = require("sgbl.rbm.fit")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local log_z = require("sgbl.rbm.log_z")
local mean_field = require("sgbl.dbm.mean_field")
local model = require("sgbl.dbm.model")
local new_optimizer = require("sgbl.dbm.optimizer")
local rbm_class = require("sgbl.rbm.class")
local rbm_model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")
local start = require("sgbl.dbm.start")

---The options that the first layer's own fit shares.
local FOR_PRETRAINING = {
  "batch_size",
  "optimizer",
  "learning_rate",
  "method",
  "gibbs_steps",
  "chains",
  "temperatures",
  "centered",
  "weight_decay",
  "l1",
  "row_weights",
}

local LONGEST_PRETRAINING, SCORING_DRAWS, MEASURED_ROWS = 5000, 16, 2000
---Of a normal prior on the upper weights. L1 would silence their units, which are seldom on.
local UPPER_PRECISION = 3
---Judging a shorter run would take longer than the run.
local FEWEST_JUDGED_UPDATES = 100
---In standard errors of log Z, and in nats.
local TOLERATED_ERRORS, TOLERATED_LOSS = 2, 0.02

---@class (private) sgbl.DbmDepth: sgbl.RbmDepth
---@field caller string
---@field own sgbl.DbmModel
---@field data sgbl.Array
---@field given table the user's options
---@field first_checkpoint? string
---@field shallow? sgbl.Rbm the machine before its fresh layers were joined to it
local Depth = {}
Depth.__index = Depth

---@param rows sgbl.Array
---@param seed sgbl.Seed
---@param step integer
---@return sgbl.Array
function Depth:complete(rows, seed, step)
  return mean_field.complete(self.caller, self.own, rows, seed, step)
end

---@param rows sgbl.Array
---@param seed sgbl.Seed
---@return sgbl.Array
function Depth:energies(rows, seed)
  local scoring = seeds.child(seed, "scores")
  return -mean_field.weighted_bounds(self.caller, self.own, rows, SCORING_DRAWS, scoring)
end

---@param spec sgbl.OptimizerSpec
---@param defaults function
---@return sgbl.DbmOptimizer
function Depth:optimizer(spec, defaults)
  local least_decay = self.given.weight_decay and 0 or UPPER_PRECISION / self.data.rows
  return new_optimizer(self.caller, self.own, spec, defaults, least_decay)
end

---@param option any which may give rates or penalties by the names of the arrays
---@return any
local function without_upper_weights(option)
  if type(option) ~= "table" then
    return option
  end
  local kept = {}
  for key, value in pairs(option) do
    if not tostring(key):find("^weights%d") then
      kept[key] = without_upper_weights(value)
    end
  end
  return kept
end

---@param rbm sgbl.Rbm
---@param chosen table
---@param iterations integer
---@return sgbl.RbmPenalty
function Depth:fit_alone(rbm, chosen, iterations)
  local options = { iterations = iterations, seed = chosen.seed, evaluate_every = false }
  options.checkpoint = self.first_checkpoint
  options.checkpoint_every = chosen.checkpoint_every
  for _, name in ipairs(FOR_PRETRAINING) do
    options[name] = self.given[name]
  end
  options.optimizer = without_upper_weights(options.optimizer)
  return fit_rbm(self.caller .. ": the first layer", rbm, self.data, options).penalty
end

---The penalty is the one that the first layer chooses by itself.
---@param chosen table
---@return sgbl.RbmPenalty
function Depth:begin(chosen)
  local caller, own, penalty = self.caller, self.own, chosen.penalty
  local iterations = math.min(chosen.iterations, LONGEST_PRETRAINING)
  local is_fitted = model.bias(own, 0):norm("max") > 0
  if not is_fitted and self.given.pretraining ~= 0 then
    local first = model.rbm(caller, own, 1)
    penalty, is_fitted = self:fit_alone(first, chosen, self.given.pretraining or iterations), true
    model.set_first_layer(own, rbm_model.of(caller, first))
  elseif chosen.spares_main_axes then
    local fresh = { visible = own.sizes[1], hidden = own.sizes[2], seed = chosen.seed }
    penalty = self:fit_alone(rbm_class.wrap(rbm_model.new(caller, fresh)), chosen, iterations)
  end
  if not is_fitted then
    local bias = rbm_model.independent_bias(caller, own.columns, self.data, chosen.row_weights)
    model.bias(own, 0):assign(bias)
    return penalty
  end
  local layers = start.cut_off_fresh_layers(own)
  if #layers > 0 then
    self.shallow = rbm_class.wrap(own.flat):copy()
    start.place_layers(caller, own, layers, self:some_rows(chosen.seed), chosen.seed)
  end
  return penalty
end

---@param seed sgbl.Seed
---@return sgbl.Array
function Depth:some_rows(seed)
  local weights = self.given.row_weights
  return batches_of(self.data, {
    batch_size = weights and MEASURED_ROWS or math.min(self.data.rows, MEASURED_ROWS),
    row_weights = weights,
    seed = seeds.child(seed, "rows"),
  }):next()
end

---The machine is far from fresh, so chains would take long to get anywhere from its biases.
---@param seed sgbl.Seed
---@return sgbl.Array
function Depth:first_states(seed)
  return self:complete(self:some_rows(seed), seed, 0)
end

---@param flat sgbl.RbmModel
---@param rows sgbl.Array
---@param weights sgbl.Array of the rows, which sum to 1
---@param seed sgbl.Seed
---@return number? bound unless no estimate of log Z can be trusted
---@return number? stderr
function Depth:score(flat, rows, weights, seed)
  local caller, own = self.caller, join(self.own, { flat = flat })
  local options = { data = mean_field.complete(caller, own, rows, seed), seed = seed }
  local normalizer, info = log_z.try(caller, flat, options, log_z.ROUGH)
  local bounds = mean_field.weighted_bounds(caller, own, rows, SCORING_DRAWS, seed)
  return normalizer and bounds:dot(weights) - normalizer, info and info.stderr
end

---Takes the new layers out again if they have clearly done harm.
---@param fit sgbl.RbmFit
---@param validation? sgbl.Array
function Depth:keep_the_better(fit, validation)
  local is_cut_short = fit.stopped and not fit.best_iteration
  if not self.shallow or is_cut_short or fit.iterations < FEWEST_JUDGED_UPDATES then
    return
  end
  local rows, seed = validation or self:some_rows(fit.seed), seeds.child(fit.seed, "better")
  local weights = arrays.vector(self.given.validation_weights or arrays.ones(rows.rows))
  weights = weights / weights:sum()
  local deep, deep_error = self:score(self.own.flat, rows, weights, seed)
  local shallow, shallow_error =
    self:score(rbm_model.of(self.caller, self.shallow), rows, weights, seed)
  local slack = TOLERATED_ERRORS * math.sqrt((deep_error or 0) ^ 2 + (shallow_error or 0) ^ 2)
  if deep and shallow and deep < shallow - slack - TOLERATED_LOSS then
    rbm_class.wrap(self.own.flat):restore(self.shallow:state())
    local format = "%s: joint training lowered the bound on the %s rows from %.2f to %.2f, so it "
      .. "was undone, and the upper layers have no weights. Try more iterations, or a lower "
      .. "learning rate"
    log.warn(
      fit.warnings,
      format,
      self.caller,
      validation and "validation" or "training",
      shallow,
      deep
    )
  end
end

---@return table
function Depth:state()
  return { shallow = self.shallow and self.shallow:state() }
end

---@param state table
function Depth:restore(state)
  self.shallow = state.shallow and rbm_class.wrap(self.own.flat):copy():restore(state.shallow)
end

---@param caller string
---@param own sgbl.DbmModel
---@param data sgbl.Array
---@param given table the user's options, checked
---@return sgbl.DbmDepth
return function(caller, own, data, given)
  return setmetatable({
    caller = caller,
    own = own,
    data = data,
    given = given,
    first_layer = join(own.columns, { hidden = own.sizes[2] }),
    visible_rows = join(own.flat, {
      visible = own.sizes[1],
      parameters = join(own.flat.parameters, {
        weights = model.rows_of(own, own.flat.parameters.weights, 0),
        visible_bias = model.bias(own, 0),
      }),
    }),
    identity = { sizes = own.sizes, pretraining = given.pretraining },
    first_checkpoint = given.checkpoint and given.checkpoint:gsub("%.npz$", "") .. ".first.npz",
  }, Depth)
end

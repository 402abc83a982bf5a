---The options of `Rbm:fit`, and what its presets choose for those that are left out.
local check = require("sgbl.check")
local choose_optimizer = require("sgbl.optim.choose")
local driver = require("sgbl.driver")
local easing = require("sgbl.rbm.easing")
local identity = require("sgbl.loop.identity")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local mixing = require("sgbl.rbm.mixing")
local units = require("sgbl.rbm.units")
local visible_curvature = require("sgbl.rbm.visible").curvature
local with_rate = require("sgbl.optim.with_rate")

local recipe = {}

---@class sgbl.RbmFitOptions
---@field iterations? integer updates in all, counting those that a checkpoint holds (default 5000)
---@field epochs? integer passes over the rows, instead of `iterations`
---@field batch_size? integer (default: twice the hidden units, from 50 to 1000; at most `chains`)
---@field optimizer? sgbl.OptimizerSpec such as `{ "sgd", learning_rate = 0.3 }` (default "ssd")
---@field learning_rate? number of the optimizer (default: by the optimizer and the units)
---@field preset? "default"|"paper" "paper" is plain PCD at a constant step (default "default")
---@field method? "pcd"|"cd"|"tempering"|"trajectory"|"exact" (default: "pcd" while it mixes)
---@field gibbs_steps? integer sweeps an update (default: by the method, the size and the mixing)
---@field chains? integer persistent chains (default: `batch_size`; for "trajectory", 200 at least)
---@field temperatures? integer for "tempering" (default 10)
---@field centered? boolean follow the centered gradient (default true)
---@field weight_decay? number L2 penalty on the weights (default: chosen, if `l1` is not given)
---@field l1? number L1 penalty, with exact zeros (default: chosen, if `weight_decay` is not given)
---@field l1_squared? number likewise, times each hidden unit's mean |weight| (default: chosen)
---@field sparsity_target? number the wanted chance that a hidden unit is on (default: none)
---@field sparsity_cost? number how hard the gradient pushes toward it (default 1)
---@field dropout? number the chance that a row leaves out a hidden unit, until late (default 0)
---@field row_weights? sgbl.Array|number[] rows are drawn in proportion to these (default: equal,
---or `sgbl.sequences.weights` for a family of sequences)
---@field validation? sgbl.Array|number[][] rows to score at each evaluation (default: none)
---@field validation_weights? sgbl.Array|number[] for the mean of their scores (default: equal)
---@field evaluate_every? integer|false updates between scores (default: about a tenth of the run)
---@field patience? integer keep the best model once this many scores are worse (default: never)
---@field snapshots? integer|integer[] copy the RBM this often, or at these updates (default: none)
---@field on_step? fun(iteration: integer, rbm: sgbl.Rbm): boolean? false stops (default: none)
---@field checkpoint? string a file to resume from and to write (default: none)
---@field checkpoint_every? integer updates between checkpoints (default: one a minute)
---@field seed? sgbl.Seed (default: the checkpoint's, or drawn and logged)

---Lets a fit train a deep Boltzmann machine, whose upper layers are visible units that no data
---show. Their columns hold 0 in the data.
---@class (private) sgbl.RbmDepth
---@field first_layer sgbl.RbmModel
---@field visible_rows sgbl.RbmModel of the data's units alone, live, where an L1 penalty acts
---@field identity table for a checkpoint
---@field begin fun(self, chosen: table): sgbl.RbmPenalty before the first update
---@field complete fun(self, rows: sgbl.Array, seed: sgbl.Seed, step: integer): sgbl.Array
---@field first_states fun(self, seed: sgbl.Seed): sgbl.Array for the chains
---@field energies fun(self, rows: sgbl.Array, seed: sgbl.Seed): sgbl.Array bounds on free energies
---@field optimizer fun(self, spec: sgbl.OptimizerSpec, defaults: function): sgbl.Optimizer

local UPDATE_LIST = check.list_of("a list of update numbers", check.count)

local RULES = join(driver.rules, {
  iterations = { check.size, default = 5000 },
  epochs = { check.integer_from(1, 2147483647), instead_of = "iterations" },
  batch_size = { check.integer_from(1, 2147483647) },
  optimizer = { check.any, default = "ssd" },
  learning_rate = { check.positive },
  preset = { check.one_of("default", "paper"), default = "default" },
  method = { check.one_of("pcd", "cd", "tempering", "trajectory", "exact") },
  gibbs_steps = { check.count },
  chains = { check.count },
  temperatures = { check.count },
  centered = { check.boolean },
  weight_decay = { check.nonnegative },
  l1 = { check.nonnegative },
  l1_squared = { check.nonnegative },
  sparsity_target = { check.probability },
  sparsity_cost = { check.nonnegative },
  dropout = { check.fraction },
  row_weights = { check.array },
  validation = { check.array },
  validation_weights = { check.array },
  evaluate_every = { check.either(check.count, check.off) },
  patience = { check.count },
  snapshots = { check.either(check.count, UPDATE_LIST) },
})

---The options that belong to the negative phase.
local FOR_CHAINS =
  { "gibbs_steps", "chains", "temperatures", "sparsity_target", "sparsity_cost", "dropout" }

---These were tried on the last 10,000 training images of MNIST. A large hidden layer overfits,
---which L1 curbs best, and its chains mix in fewer sweeps.
local SSD_WEIGHT_RATE, WEIGHT_DECAY = 3, 1e-4
local LARGE_LAYER, LARGE_LAYER_L1, LARGE_LAYER_SWEEPS = 300, 1e-4, 5
---SSD follows a singular vector for every so many sweeps of a chain in an update, which keeps its
---share of the work small. The gradient costs about as much as a few sweeps.
local SWEEPS_PER_RANK, GRADIENT_SWEEPS, LEAST_RANK, MOST_RANK = 13, 3, 32, 128
---With this many rows for each chain, MNIST's likelihood has fallen by two nats.
local LOPSIDED = 1.5
---A short run takes longer steps, so as to go as far as one of this many updates for each hidden
---unit. Small layers bear long steps worse than large ones.
local UPDATES_PER_UNIT, MOST_UNITS_COUNTED, LARGEST_STRETCH = 100, 100, 4
local LEARNING_RATES = { sgd = 0.1, adagrad = 0.1, rmsprop = 0.003, adam = 0.003 }
---The shares of the modes are read off the chains and the batch, so both must be large enough.
local TRAJECTORY_CHAINS, TRAJECTORY_SWEEPS = 200, 20

---What changes when the chains follow the trajectory: whatever the user has left open.
---@param given table checked options, before any default that depends on the model
---@param batch_size integer
---@param is_large boolean
---@return { chains: integer, gibbs_steps: integer, batches: integer }
local function trajectory_settings(given, batch_size, is_large)
  local is_open = not (given.batch_size or given.epochs or given.preset == "paper")
  local batches = is_open and math.max((TRAJECTORY_CHAINS + batch_size // 2) // batch_size, 1) or 1
  return {
    chains = given.chains or math.max(batch_size, TRAJECTORY_CHAINS),
    gibbs_steps = given.gibbs_steps or is_large and LARGE_LAYER_SWEEPS or TRAJECTORY_SWEEPS,
    batches = batches,
  }
end

---@param chosen table changed in place
---@param is_large boolean
local function choose_penalty(chosen, is_large)
  local spec = chosen.optimizer
  local is_open = chosen.preset ~= "paper" and type(spec) ~= "function"
  local has_own = type(spec) == "table" and (spec.weight_decay or spec.l1)
  chosen.chooses_penalty = is_open
    and not (has_own or chosen.weight_decay or chosen.l1 or chosen.l1_squared)
  chosen.keeps_zeros = (chosen.l1 or 0) > 0 or (chosen.l1_squared or 0) > 0
  if is_open then
    chosen.weight_decay = chosen.weight_decay or WEIGHT_DECAY
    chosen.l1 = chosen.l1 or is_large and LARGE_LAYER_L1 or nil
  end
  chosen.penalty = {
    weight_decay = chosen.weight_decay or 0,
    l1 = chosen.l1 or 0,
    l1_squared = chosen.l1_squared or 0,
  }
end

---@param caller string
---@param chosen table
local function check_combination(caller, chosen)
  if chosen.patience and (not chosen.validation or chosen.evaluate_every == false) then
    check.fail(caller, 'option "patience" needs option "validation", and evaluations')
  elseif chosen.validation_weights and not chosen.validation then
    check.fail(caller, 'option "validation_weights" needs option "validation"')
  elseif
    type(chosen.optimizer) == "function" and (chosen.weight_decay or chosen.l1 or chosen.l1_squared)
  then
    check.fail(caller, "an optimizer of one's own applies its own weight_decay and l1")
  elseif chosen.method == "trajectory" and chosen.dropout then
    check.fail(caller, 'option "dropout" does not go with method = "trajectory"')
  end
end

---@param caller string
---@param own sgbl.RbmModel
---@param rows integer of the data
---@param options any
---@param depth? sgbl.RbmDepth
---@param resumed_batch_size? integer that of a checkpoint's run
---@return table
function recipe.choose(caller, own, rows, options, depth, resumed_batch_size)
  if type(options) == "table" and rawget(options, "momentum") ~= nil then
    local advice = 'give it to the optimizer, as in optimizer = { "sgd", momentum = 0.9 }'
    check.fail(caller, 'unknown option "momentum"; %s', advice)
  end
  local chosen = check.options(caller, options, RULES)
  with_rate(caller, chosen)
  chosen.depth = depth
  local is_paper = chosen.preset == "paper"
  local is_large = own.hidden >= LARGE_LAYER and not is_paper
  local batch_size = chosen.batch_size
    or is_paper and 2 * own.hidden
    or resumed_batch_size
    or math.min(math.max(2 * own.hidden, 50), 1000, chosen.chains or 1000)
  chosen.adapts = not (chosen.method or is_paper)
  if chosen.adapts or chosen.method == "trajectory" then
    chosen.trajectory = trajectory_settings(chosen, batch_size, is_large)
  end
  chosen.batch_size = batch_size
  if chosen.epochs then
    chosen.iterations, chosen.epochs = chosen.epochs * math.max(rows // chosen.batch_size, 1), nil
  end
  chosen.curvatures = {
    visible_curvature(own),
    units.hidden(own).curvature,
  }
  chosen.method = chosen.method or "pcd"
  choose_penalty(chosen, is_large)
  if chosen.centered == nil then
    chosen.centered = not is_paper
  end

  local known = require("sgbl.rbm.chains").RULES[recipe.chain_method(chosen)]
  for _, name in ipairs(FOR_CHAINS) do
    if chosen[name] ~= nil and not known[name] then
      check.fail(caller, 'option "%s" does not go with method = "%s"', name, chosen.method)
    end
  end
  chosen.chains = chosen.chains or known.chains and chosen.batch_size
  -- A small model's sweeps cost too little to be worth saving.
  chosen.paces_sweeps = chosen.adapts and not (chosen.gibbs_steps or mixing.has_few_weights(own))
  chosen.gibbs_steps = chosen.gibbs_steps
    or is_large and chosen.method == "pcd" and LARGE_LAYER_SWEEPS
    or known.gibbs_steps and known.gibbs_steps.default
  check_combination(caller, chosen)
  if type(chosen.optimizer) ~= "function" then
    -- A slip in its options is to be found before the model is touched.
    recipe.optimizer(caller, own, chosen)
  end
  return chosen
end

---SSD evens out the directions of a gradient. Few chains put their noise in a few strong ones, so
---it then follows the data's side too far.
---@param caller string
---@param chosen table
---@param warnings string[]
function recipe.warn_of_few_chains(caller, chosen, warnings)
  local spec = chosen.optimizer
  local name = type(spec) == "table" and (spec[1] or spec.method) or spec
  if name == "ssd" and chosen.chains and LOPSIDED * chosen.chains <= chosen.batch_size then
    local format = "%s: SSD is biased by having fewer chains (%d) than rows in a batch (%d), "
      .. "and the model may collapse. Use as many chains"
    log.warn(warnings, format, caller, chosen.chains, chosen.batch_size)
  end
end

---Trajectory tempering moves ordinary persistent chains.
---@param chosen table
---@return "pcd"|"cd"|"tempering"|"exact"
function recipe.chain_method(chosen)
  return chosen.method == "trajectory" and "pcd" or chosen.method
end

---@param chosen table
---@return table
function recipe.chain_options(chosen)
  local options = {
    seed = chosen.method ~= "exact" and chosen.seed or nil,
  }
  if chosen.preset == "paper" and chosen.method ~= "exact" then
    options.rounded = false
  end
  for _, name in ipairs(FOR_CHAINS) do
    options[name] = chosen[name]
  end
  options.init = chosen.depth and chosen.chains and chosen.depth:first_states(chosen.seed) or nil
  return options
end

---@param batch_size integer
---@param sweeps number
---@param useful? number beyond which a higher rank gains nothing
---@return integer rank of SSD's step
function recipe.rank(batch_size, sweeps, useful)
  local affordable = batch_size / SWEEPS_PER_RANK * (sweeps + GRADIENT_SWEEPS)
  return math.ceil(math.max(math.min(affordable, useful or MOST_RANK, MOST_RANK), LEAST_RANK))
end

---@param hidden integer
---@param iterations integer
---@return number
local function centered_weight_rate(hidden, iterations)
  local stretch = UPDATES_PER_UNIT * math.min(hidden, MOST_UNITS_COUNTED) / iterations
  return SSD_WEIGHT_RATE * math.min(math.max(stretch, 1), LARGEST_STRETCH)
end

---@param chosen table
---@param own sgbl.RbmModel
---@param name string of the optimizer
---@param gains? table<string, number>
---@return table
local function optimizer_defaults(chosen, own, name, gains)
  local defaults = {
    learning_rate = LEARNING_RATES[name],
    weight_decay = { weights = chosen.penalty.weight_decay },
  }
  if chosen.preset == "paper" then
    -- The paper's step rests on states of at most 1 in size, which real ones are not.
    local kind = units.hidden(own)
    defaults.learning_rate = defaults.learning_rate or kind.is_real and 1 / kind.curvature or nil
    return defaults
  end
  defaults.schedule = { "linear", iterations = math.max(chosen.iterations, 1) }
  if name == "ssd" then
    local useful = chosen.eases and easing.useful_rank(own.hidden) or nil
    defaults.rank = recipe.rank(chosen.batch_size, chosen.gibbs_steps or math.huge, useful)
    local visible, hidden = table.unpack(chosen.curvatures)
    -- Momentum lengthens a steady step by 1 / (1 - momentum).
    local momentum = type(chosen.optimizer) == "table" and chosen.optimizer.momentum
    local rate = check.fraction.accepts(momentum) and 1 - momentum or 1
    -- The first layer of a deep machine has had its long steps already.
    local length = chosen.depth and math.huge or chosen.iterations
    local weight_rate = chosen.centered and centered_weight_rate(own.hidden, length)
    defaults.learning_rate = {
      weights = rate * (weight_rate or 1) / (visible * hidden),
      visible_bias = rate / visible,
      hidden_bias = rate / hidden,
    }
    for _, shape in ipairs(units.hidden(own).shapes) do
      defaults.learning_rate[shape.name] = (chosen.shape_pace or 1) * rate / hidden
    end
    for block, gain in pairs(gains or {}) do
      defaults.learning_rate[block] = gain * defaults.learning_rate[block]
    end
  end
  return defaults
end

---@param caller string
---@param own sgbl.RbmModel
---@param chosen table
---@param gains? table<string, number> by which SSD's default rates are multiplied
---@return sgbl.Optimizer
function recipe.optimizer(caller, own, chosen, gains)
  local function defaults(name)
    return optimizer_defaults(chosen, own, name, gains)
  end
  return chosen.depth and chosen.depth:optimizer(chosen.optimizer, defaults)
    or choose_optimizer(caller, chosen.optimizer, own.parameters, defaults)
end

---What a resumed run must share with the first: everything that changes the weights.
---@param chosen table
---@param rbm sgbl.Rbm
---@param rows table what stands for the `data` and the `validation` rows
---@return table
function recipe.identity(chosen, rbm, rows)
  local shared = { rbm = {} }
  for _, name in ipairs({ "visible", "hidden", "visible_units", "hidden_units", "categories" }) do
    shared.rbm[name] = rbm[name]
  end
  for name in pairs(RULES) do
    shared[name] = chosen[name]
  end
  shared.method = chosen.adapts and not chosen.dropout and "auto" or chosen.method
  shared.chooses_penalty, shared.paces_sweeps = chosen.chooses_penalty, chosen.paces_sweeps
  shared.is_family = chosen.is_family
  shared.depth = chosen.depth and chosen.depth.identity
  shared.data, shared.validation = rows.data, rows.validation
  shared.evaluate_every, shared.snapshots, shared.patience = nil, nil, nil
  return shared
end

recipe.rules, recipe.defaults = RULES, identity.defaults(RULES)

return recipe

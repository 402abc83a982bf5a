---The negative phases: where the samples come from that a gradient compares with the data.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local columns = require("sgbl.rbm.columns")
local holes = require("sgbl.rbm.holes")
local in_turn = require("sgbl.array.in_turn")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")
local units = require("sgbl.rbm.units")
local strict = require("sgbl.base.strict")

---A source of gradients for one RBM.
---@class sgbl.RbmChains
---@field method "cd"|"pcd"|"tempering"|"exact"
---@field rbm sgbl.Rbm
---@field gibbs_steps? integer
---@field visible? sgbl.Array the chains' states, one a row; live for "pcd" and "tempering"
---@field means { visible: sgbl.Array, hidden: sgbl.Array } of the latest batch
---@field flips? number mean hidden units changed in a sweep, over the latest run of 2 or more
---@field betas? sgbl.Array for "tempering": the inverse temperatures, from 1 down
---@field swap_rates? sgbl.Array for "tempering": the share of swaps accepted between neighbors
---@field seed? sgbl.Seed
---@field batch? sgbl.Array (internal) the latest, if the hidden units are real
---@field package steps integer runs so far; it keys the random streams
---@field package settings table
---@field package replicas? sgbl.Array `visible`, then the chains at each hotter temperature
---@field package base_bias? sgbl.Array
---@field package swap_tries? sgbl.Array
---@field package worker? userdata
local RbmChains = { __name = "sgbl.RbmChains" }
RbmChains.__index = RbmChains
strict.guard(RbmChains)

local IS_CHAINS = check.instance_of(RbmChains)

local chain_count = check.integer_from(1, 2147483647)
local STEPS, CHAINS = { check.count, default = 25 }, { chain_count }
local SEED, INIT, DROPOUT = { check.seed }, { check.array }, { check.fraction, default = 0 }

local RULES = {
  cd = { gibbs_steps = STEPS, seed = SEED, dropout = DROPOUT },
  pcd = { gibbs_steps = STEPS, seed = SEED, dropout = DROPOUT, chains = CHAINS, init = INIT },
  tempering = {
    gibbs_steps = { check.count, default = 2 },
    seed = SEED,
    chains = CHAINS,
    init = INIT,
    temperatures = { check.integer_from(2, 10000), default = 10 },
    betas = { check.array },
    data = { check.array },
  },
  exact = {},
}
for method, rules in pairs(RULES) do
  rules.rounded = method ~= "exact" and { check.boolean, default = true } or nil
  rules.sparsity_target = { check.probability }
  rules.sparsity_cost = { check.nonnegative }
end

local GRADIENT_RULES = { row_weights = { check.array }, out = { check.table } }

---@param caller string
---@param self sgbl.RbmChains
local function check_idle(caller, self)
  check.argument(caller, "self", self, IS_CHAINS)
  if self.worker and check.describe(self.worker) == "a running worker" then
    check.fail(caller, "the chains are running; wait for them with sgbl.parallel.wait_any")
  end
end

---The options of the next run, which takes the next step of the random streams.
---@param self sgbl.RbmChains
---@param sweeps? integer
---@return table
local function next_run(self, sweeps)
  self.steps = self.steps + 1
  return {
    seed = self.seed or 0,
    step = self.steps,
    sweeps = sweeps,
    dropout = self.settings.dropout,
    init = self.replicas,
    betas = self.betas,
    base_bias = self.base_bias,
  }
end

---@param self sgbl.RbmChains
---@param rates sgbl.Array NaN for a pair that was not tried
local function add_swap_rates(self, rates)
  for k, rate in ipairs(rates) do
    if rate == rate then
      local tries = self.swap_tries[k] + 1
      self.swap_tries[k] = tries
      self.swap_rates[k] = self.swap_rates[k] + (rate - self.swap_rates[k]) / tries
    end
  end
end

---@param caller string
---@param self sgbl.RbmChains
---@param run table
local function advance(caller, self, run)
  local own = model.of(caller, self.rbm, "chains.rbm")
  if self.method == "tempering" then
    add_swap_rates(self, call(caller, "temper", own, self.replicas, run))
  else
    local flips = call(caller, "gibbs", own, self.replicas, run)
    self.flips = flips == flips and flips or nil
  end
end

---@param caller string
---@param self sgbl.RbmChains
---@param rows sgbl.Array in the model's codes
---@param chosen table checked options; a fit may add its own way to `advance` the chains
---@return sgbl.RbmParameters
local function find_gradient(caller, self, rows, chosen)
  local own = model.of(caller, self.rbm, "chains.rbm")
  local run = next_run(self, self.gibbs_steps)
  if self.method == "cd" then
    if not self.visible or self.visible.rows ~= rows.rows then
      self.visible = model.new_states(own, rows.rows)
    end
    run.init, run.sample_weights = rows, chosen.row_weights
  end
  if chosen.advance then
    chosen.advance(run)
  elseif self.method == "tempering" then
    advance(caller, self, run)
  else
    run.advances = self.method ~= "exact"
  end

  run.samples, run.row_weights = self.visible, chosen.row_weights
  run.rounded = self.settings.rounded
  run.sparsity_target, run.sparsity_cost =
    self.settings.sparsity_target, self.settings.sparsity_cost
  local gradient = chosen.out or model.zero_parameters(own)
  local flips = call(caller, "gradient", own, rows, run, gradient, self.means)
  if run.advances then
    self.flips = flips == flips and flips or nil
  end
  self.batch = units.hidden(own).is_real and rows or nil
  return gradient
end

---@class sgbl.RbmGradientOptions
---@field row_weights? sgbl.Array|number[] one for each row of the batch (default: equal)
---@field out? sgbl.RbmParameters an earlier gradient, to write over (default: new arrays)

---Runs the chains, and returns the gradient of the batch's mean negative log-likelihood. Missing
---values are drawn given the rest of their row, or for "exact" summed out if they have few states.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---local chains = sgbl.rbm.pcd(rbm, { chains = 10, seed = 2 })
---sgbl.optim.ssd(rbm.parameters):step(chains:gradient({ { 0, 1, 1 }, { 1, 0, 0 } }))
---```
---@param batch sgbl.Array|number[][]
---@param options? sgbl.RbmGradientOptions
---@return sgbl.RbmParameters
function RbmChains:gradient(batch, options)
  local caller = "RbmChains:gradient"
  check_idle(caller, self)
  local own = model.of(caller, self.rbm, "chains.rbm")
  local chosen = check.options(caller, options, GRADIENT_RULES)
  local rows = model.rows(caller, "batch", columns.as_if_adopted(own, batch), batch)
  columns.adopt(own, batch)
  if holes.are_in(rows) then
    local options_for_holes = { seed = seeds.child(self.seed or 0, "holes", self.steps) }
    if self.method == "exact" then
      rows, chosen.row_weights =
        holes.list(caller, own, rows, chosen.row_weights, options_for_holes)
    else
      options_for_holes.typical = rows
      rows = holes.draw(caller, own, rows, options_for_holes)
    end
  end
  return (find_gradient(caller, self, rows, chosen))
end

---Moves persistent chains on, with no gradient. `sgbl.parallel` does the same for "pcd".
---```lua
---local chains = sgbl.rbm.pcd(sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 }), { seed = 2 })
---print(chains:run(100).flips)
---```
---@param sweeps integer
---@return sgbl.RbmChains self
function RbmChains:run(sweeps)
  local caller = "RbmChains:run"
  check_idle(caller, self)
  if not self.replicas then
    check.fail(caller, 'only "pcd" and "tempering" keep their chains, not "%s"', self.method)
  end
  advance(caller, self, next_run(self, check.argument(caller, "sweeps", sweeps, check.size)))
  return self
end

---@return userdata
function RbmChains:__worker()
  if self.method ~= "pcd" then
    check.fail("sgbl.parallel", 'of an RBM\'s chains it runs only "pcd", not "%s"', self.method)
  end
  self.worker = self.worker
    or require("sgbl.native.rbm_worker")(function(sweeps)
      return model.of("sgbl.parallel", self.rbm), self.replicas, next_run(self, sweeps)
    end)
  return self.worker
end

local STATE_ARRAYS = { "replicas", "swap_rates", "swap_tries" }

---The chains and their place in the random streams, as a plain table. It does not hold the RBM.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---local state = sgbl.rbm.pcd(rbm, { seed = 2 }):state()
---```
---@return table
function RbmChains:state()
  check_idle("RbmChains:state", self)
  local state = { method = self.method, steps = self.steps, seed = seeds.copy(self.seed) }
  for _, name in ipairs(STATE_ARRAYS) do
    local array = self[name] --[[@as sgbl.Array?]]
    state[name] = array and array:copy()
  end
  state.base_bias = self.base_bias and self.base_bias:copy()
  return state
end

---Goes to a state, whose seed it takes over. The method and the numbers of chains must match.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---sgbl.rbm.pcd(rbm, { seed = 2 }):restore(sgbl.rbm.pcd(rbm, { seed = 2 }):run(5):state())
---```
---@param state table
---@return sgbl.RbmChains self
function RbmChains:restore(state)
  local caller = "RbmChains:restore"
  check_idle(caller, self)
  check.argument(caller, "state", state, check.table)
  check.argument(caller, "state.method", state.method, check.one_of(self.method))
  local steps = check.argument(caller, "state.steps", state.steps, check.size)
  local seed = self.seed and check.argument(caller, "state.seed", state.seed, check.seed)
  for _, name in ipairs(STATE_ARRAYS) do
    local expected, actual = check.describe(self[name]), check.describe(state[name])
    if expected ~= actual then
      check.fail(caller, "expected %s as state.%s, got %s", expected, name, actual)
    end
  end
  if self.base_bias and state.base_bias then
    self.base_bias:assign(
      model.check_like(caller, "state.base_bias", self.base_bias, state.base_bias)
    )
  end
  for _, name in ipairs(STATE_ARRAYS) do
    local array = self[name] --[[@as sgbl.Array?]]
    if array then
      array:assign(state[name])
    end
  end
  self.steps, self.seed = steps, seeds.copy(seed)
  return self
end

---@return string
function RbmChains:__tostring()
  if self.method == "exact" then
    return "exact gradient"
  elseif self.method == "cd" then
    return ("CD-%d"):format(self.gibbs_steps)
  elseif self.method == "pcd" then
    return ("PCD-%d with %d chains"):format(self.gibbs_steps, self.visible.rows)
  end
  local format = "parallel tempering with %d chains at %d temperatures; swap rates %.2f to %.2f"
  return format:format(self.visible.rows, #self.betas, self.swap_rates:min(), self.swap_rates:max())
end

---@param caller string
---@param self sgbl.RbmChains
---@param own sgbl.RbmModel
local function set_up_ladder(caller, self, own)
  local settings = self.settings
  self.betas = arrays.vector(settings.betas or arrays.linspace(1, 0, settings.temperatures))
  local falls = #self.betas >= 2 and self.betas[1] == 1
  for k = 2, #self.betas do
    falls = falls and self.betas[k] >= 0 and self.betas[k] <= self.betas[k - 1]
  end
  if not falls then
    check.fail(caller, 'option "betas" must fall from 1 to no less than 0, in 2 or more values')
  end
  local data = settings.data and holes.stand_ins(caller, own, settings.data)
  self.base_bias = data and model.independent_bias(caller, own, data)
    or arrays.zeros(model.inputs(own))
  self.swap_rates, self.swap_tries = arrays.zeros(#self.betas - 1), arrays.zeros(#self.betas - 1)
end

---Chains start at the rows of `init`, taken in turn, or are drawn from the visible biases.
---@param caller string
---@param self sgbl.RbmChains
---@param own sgbl.RbmModel
local function start_chains(caller, self, own)
  local init = self.settings.init and model.rows(caller, 'option "init"', own, self.settings.init)
  if init and init.rows == 0 then
    check.fail(caller, 'option "init" has no rows')
  end
  local count = self.settings.chains or init and init.rows or 100
  local rows = count * (self.betas and #self.betas or 1)
  self.replicas = model.new_states(own, rows)
  self.visible = self.replicas:slice(1, count)
  init = init and in_turn(holes.stand_ins(caller, own, init), rows)
  call(caller, "gibbs", own, self.replicas, { sweeps = 0, seed = self.seed, init = init })
end

---@param caller string
---@param method "cd"|"pcd"|"tempering"|"exact"
---@param rbm any
---@param options any
---@param coded_data? sgbl.Array stands for option "data"
---@return sgbl.RbmChains
local function new(caller, method, rbm, options, coded_data)
  local own = model.of(caller, rbm, "rbm")
  local settings = check.options(caller, options, RULES[method])
  if settings.sparsity_cost and not settings.sparsity_target then
    check.fail(caller, 'option "sparsity_cost" needs option "sparsity_target"')
  elseif (settings.dropout or 0) > 0 and not units.hidden(own).takes_dropout then
    check.fail(caller, 'option "dropout" needs binary hidden units')
  elseif settings.sparsity_target and units.hidden(own).is_real then
    check.fail(caller, 'option "sparsity_target" needs binary or spin hidden units')
  end
  settings.sparsity_cost = settings.sparsity_cost or settings.sparsity_target and 1
  local self = setmetatable({
    method = method,
    rbm = rbm,
    gibbs_steps = settings.gibbs_steps,
    means = model.zero_means(own),
    seed = method ~= "exact" and seeds.copy(seeds.resolve(caller, settings.seed)) or nil,
    steps = 0,
    settings = settings,
  }, RbmChains)
  if method == "tempering" then
    settings.data = coded_data
      or settings.data and model.rows(caller, 'option "data"', own, settings.data)
    set_up_ladder(caller, self, own)
  end
  if method == "tempering" or method == "pcd" then
    start_chains(caller, self, own)
  end
  settings.data, settings.init = nil, nil
  return self
end

---@param self sgbl.RbmChains
---@param dropout number
local function set_dropout(self, dropout)
  self.settings.dropout = dropout
end

---Makes "pcd" chains so many, by taking the present ones in turn.
---@param self sgbl.RbmChains
---@param count integer
local function resize(self, count)
  self.replicas = in_turn(self.replicas, count)
  self.visible = self.replicas
end

return {
  new = new,
  resize = resize,
  set_dropout = set_dropout,
  gradient = find_gradient,
  RULES = RULES,
  IS_CHAINS = IS_CHAINS,
}

---The options that each sampler takes.
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local spikes = require("sgbl.model.spikes")

local rules = {}

---@param ... string
---@return sgbl.OptionRule
local function mass_option(...)
  return { check.either(check.one_of("identity", "diagonal", "full", ...), check.array) }
end

rules.point = check.rule("a vector or a table of parameters by name", function(value)
  return check.is_array(value) or type(value) == "table"
end)

local between_0_and_1 = check.number_that("a number above 0 and below 1", function(value)
  return value > 0 and value < 1
end)

local coefficient = check.either(check.either(check.number, check.array), check.callback)

local CHAIN = {
  init = { check.either(rules.point, check.callback) },
  seed = { check.seed },
  warmup = { check.size },
  thin = { check.count },
  draws = { check.size },
  keep_gradients = { check.boolean },
}

local COMMON = join(CHAIN, {
  step_size = { check.either(check.positive, check.one_of("auto")), default = "auto" },
})

local FULL_BATCH = join(COMMON, { mass = mass_option(), target_acceptance = { between_0_and_1 } })

local STOCHASTIC = join(COMMON, {
  batch_size = { check.integer_from(1, 2147483647) },
  control_variates = { check.either(check.boolean, rules.point) },
  decay = { check.probability, default = 0 },
  decay_offset = { check.positive },
  temperature = { check.positive, default = 1 },
})

local WITH_FRICTION = join(STOCHASTIC, {
  mass = mass_option(),
  friction = { check.nonnegative, default = 1 },
})

---@type table<string, table<string, sgbl.OptionRule>>
rules.by_method = {
  metropolis = FULL_BATCH,
  mala = FULL_BATCH,
  gibbs = CHAIN,
  hmc = join(FULL_BATCH, { leapfrog_steps = { check.count } }),
  nuts = join(FULL_BATCH, { max_depth = { check.integer_from(1, 20), default = 10 } }),
  sgld = join(STOCHASTIC, {
    mass = mass_option("rmsprop", "adagrad"),
    mass_memory = { between_0_and_1, default = 0.99 },
    freeze_mass = { check.boolean, default = true },
    sparse = { check.boolean, default = false },
  }),
  sghmc = join(WITH_FRICTION, {
    gradient_noise = { check.either(check.nonnegative, check.one_of("estimate")), default = 0 },
  }),
  sgnht = WITH_FRICTION,
  recipe = join(STOCHASTIC, {
    step_size = { check.positive, required = true },
    D = { coefficient, required = true },
    Q = { coefficient, default = 0 },
    correction = { coefficient },
    auxiliary = { check.size, default = 0 },
  }),
}

---@param method string
---@return boolean
function rules.is_stochastic(method)
  return rules.by_method[method].batch_size ~= nil
end

---The rows that one step reads; 0 for a model that has none.
---@param caller string
---@param model sgbl.Model
---@param given? integer
---@return integer
function rules.batch_size(caller, model, given)
  if given and model.rows == 0 then
    check.fail(
      caller,
      "this model has no `data` to split into batches: leave out batch_size, or use NUTS"
    )
  end
  return math.min(given or 100, model.rows)
end

local method_rule =
  check.one_of("nuts", "hmc", "mala", "metropolis", "sgld", "sghmc", "sgnht", "recipe", "gibbs")

---Checks options that name their own `method`, and may ask for several chains.
---@param caller string
---@param options any
---@param extra? table<string, sgbl.OptionRule>
---@param model? any decides the default method
---@return table
function rules.check_chains(caller, options, extra, model)
  check.argument(caller, "options", options == nil and {} or options, check.table)
  local usual = spikes.default_method(model)
  local method =
    check.argument(caller, 'option "method"', options and options.method or usual, method_rule)
  local own = {
    method = { method_rule, default = usual },
    chains = { check.integer_from(1, 100000), default = 4 },
  }
  return check.options(caller, options, join(rules.by_method[method], own, extra))
end

return rules

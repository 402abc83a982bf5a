---Turns the options of `Factorization:fit` into what the chain and the loop take.
local check = require("sgbl.check")
local checkpoint = require("sgbl.loop.checkpoint")
local driver = require("sgbl.driver")
local errors = require("sgbl.errors")
local fitted = require("sgbl.factorization.fitted")
local identity = require("sgbl.loop.identity")
local join = require("sgbl.base.join")
local memory_fault = require("sgbl.native.sampler").memory_fault

local plans = {}

local STEPS_IN_EPOCH, LARGEST_BATCH = 20, 5000
local DRAWS, MAP_EPOCHS, ALS_EPOCHS = 100, 100, 12

---In epochs: the warm-up, and the part that is drawn from.
local LENGTHS = { gibbs = { warmup = 200, kept = 300 }, sgld = { warmup = 200, kept = 400 } }

---Gibbs keeps fewer draws than usual, down to the fewest, if they would take more bytes than this.
local ROOM_FOR_DRAWS, FEWEST_DRAWS = 2 ^ 30, 25

---For ratings of sd 1. A mode cannot learn them, since it would shrink the priors to nothing.
local MAP_SDS = { noise_sd = 0.8, bias_sd = 0.4, factor_sd = 0.22 }

local steps_rule = check.integer_from(1, 1 << 53)
local int_rule = check.integer_from(1, 2147483647)

local SHARED = join(driver.rules, {
  method = { fitted.method_rule },
  iterations = { steps_rule },
  epochs = { int_rule, instead_of = "iterations" },
})

local SAMPLING = join(SHARED, {
  warmup = { check.integer_from(0, 1 << 53) },
  thin = { int_rule },
  draws = { int_rule },
})

local RULES = {
  gibbs = join(SAMPLING, { implicit = { check.boolean, default = true } }),
  als = SHARED,
  map = join(SHARED, {
    batch_size = { int_rule },
    learning_rate = { check.positive, default = 0.5 },
    decay = { check.nonnegative, default = 1 },
    decay_offset = { check.positive, default = 20 },
  }),
  sgld = join(
    SAMPLING,
    { batch_size = { int_rule }, step_size = { check.positive, default = 0.6 } }
  ),
}

---@param plan table
---@return number
local function floats_in_draw(plan)
  return (plan.users + plan.items + 0.0) * (plan.rank + 1)
end

---@param plan table
---@return integer
local function usual_draws(plan)
  local with_room = math.floor(ROOM_FOR_DRAWS / (4 * floats_in_draw(plan)))
  return plan.method == "gibbs" and math.max(math.min(with_room, DRAWS), FEWEST_DRAWS) or DRAWS
end

---Of the length, `draws` and `thin`, any two give the third.
---@param caller string
---@param plan table
local function plan_draws(caller, plan)
  local lengths, usual = LENGTHS[plan.method], usual_draws(plan)
  local total, usual_warmup = plan.iterations, lengths.warmup * plan.epoch
  plan.warmup = plan.warmup or total and math.min(usual_warmup, total // 3) or usual_warmup
  if not total then
    plan.thin, plan.draws = plan.thin or lengths.kept // usual * plan.epoch, plan.draws or usual
    plan.iterations = plan.warmup + plan.draws * plan.thin
    return
  elseif plan.thin and plan.draws then
    check.fail(caller, "give at most two of iterations (or epochs), draws and thin")
  end
  local steps = total - plan.warmup
  if plan.method == "gibbs" and not (plan.thin or plan.draws) then
    plan.thin = math.max(math.ceil(steps / usual), 1)
  end
  plan.thin = plan.thin or math.max(steps // (plan.draws or usual), plan.draws and 1 or plan.epoch)
  if steps < plan.thin * (plan.draws or 1) then
    check.fail(caller, "%d iterations leave too few after warmup = %d", total, plan.warmup)
  end
  plan.draws = plan.draws or steps // plan.thin
end

---@param caller string
---@param plan table
local function check_memory(caller, plan)
  local floats = floats_in_draw(plan) * plan.draws
  local fault = memory_fault(plan.checkpoint and floats or floats / 2)
  if fault then
    errors.raise(
      "memory",
      caller,
      "%d draws do not fit; lower draws or the rank (%s)",
      plan.draws,
      fault
    )
  end
end

---Gibbs, unless the options can only be those of SGLD, or the checkpoint is.
---@param caller string
---@param options table not yet checked
---@return "gibbs"|"sgld"
local function usual_sampler(caller, options)
  local function number(name, otherwise)
    return type(options[name]) == "number" and options[name] or otherwise
  end
  local least_steps = number("warmup", 0) + number("thin", 0)
  if options.step_size or options.batch_size or least_steps > number("epochs", math.huge) then
    return "sgld"
  end
  local path = options.checkpoint
  local record = type(path) == "string" and checkpoint.read(caller, path)
  return record and record.identity.method == '"sgld"' and "sgld" or "gibbs"
end

---Equal ratings say nothing but who chose what, which only "als" learns from.
---@param caller string
---@param values sgbl.Array
---@param options table not yet checked
---@return sgbl.FactorizationMethod
local function choose_method(caller, values, options)
  local are_likes = values:min() == values:max()
  local method = options.method or are_likes and "als" or usual_sampler(caller, options)
  check.argument(caller, 'option "method"', method, fitted.method_rule)
  if are_likes and method ~= "als" then
    local text = 'these are likes, since all ratings are equal or none is given, and "%s" cannot '
      .. 'rank from those: leave out option "method"'
    check.fail(caller, text, method)
  elseif method == "als" and not are_likes then
    check.fail(caller, '"als" is for likes, but these ratings differ: leave them out to use it')
  end
  return method
end

---@param caller string
---@param settings sgbl.FactorizationOptions
---@param ratings sgbl.RatingParts
---@param options any
---@return table
function plans.make(caller, settings, ratings, options)
  local method = choose_method(caller, ratings.values, type(options) == "table" and options or {})
  local plan = check.options(caller, options, RULES[method])
  plan.method, plan.rank = method, settings.rank
  if method == "als" then
    if settings.noise_sd or settings.bias_sd or settings.factor_sd then
      check.fail(caller, "likes have no noise_sd, bias_sd or factor_sd: leave those options out")
    end
    plan.epoch, plan.iterations = 1, plan.iterations or plan.epochs or ALS_EPOCHS
    return plan
  end
  local count = #ratings.values
  local usual_batch = math.min(math.ceil(count / STEPS_IN_EPOCH), LARGEST_BATCH)
  plan.batch_size = method == "gibbs" and count or math.min(plan.batch_size or usual_batch, count)
  plan.epoch = math.ceil(count / plan.batch_size)
  plan.users, plan.items = #ratings.users, #ratings.items
  plan.is_sampling, plan.has_noise_by_user = fitted.SAMPLERS[method], settings.noise == "by_user"
  plan.iterations = plan.iterations or plan.epochs and plan.epochs * plan.epoch
  if plan.is_sampling then
    plan_draws(caller, plan)
    check_memory(caller, plan)
  else
    plan.iterations = plan.iterations or MAP_EPOCHS * plan.epoch
  end
  return plan
end

---Adds the sds for standardized ratings; those left out are learned.
---@param plan table
---@param settings sgbl.FactorizationOptions
---@param scale number the sd of the ratings
function plans.set_priors(plan, settings, scale)
  for name, usual in pairs(MAP_SDS) do
    local unit = name == "factor_sd" and math.sqrt(scale) or scale
    plan[name] = settings[name] and settings[name] / unit or not plan.is_sampling and usual or nil
  end
end

---What a resumed run must share.
---@param plan table
---@param settings sgbl.FactorizationOptions
---@param ratings sgbl.RatingParts
---@return table
function plans.identity(plan, settings, ratings)
  local shared = { ratings = join(ratings), model = join(settings) }
  for name in pairs(RULES[plan.method]) do
    shared[name] = plan[name]
  end
  shared.epochs, shared.draws, shared.model.seed = nil, nil, nil
  shared.ratings.reading, shared.ratings.are_likes = nil, nil
  return shared
end

---@param plan table
---@param of_settings table
---@return table
function plans.defaults(plan, of_settings)
  return join(identity.defaults(RULES[plan.method]), { model = of_settings })
end

return plans

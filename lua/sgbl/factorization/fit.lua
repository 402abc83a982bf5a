---`Factorization:fit`: runs a chain in `sgbl.loop` and collects its draws, or for likes runs ALS.
local Als = require("sgbl.factorization.als")
local array = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local diagnostics = require("sgbl.native.diagnostics")
local driver = require("sgbl.driver")
local errors = require("sgbl.errors")
local fitted = require("sgbl.factorization.fitted")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local native = require("sgbl.native.factorization")
local plans = require("sgbl.factorization.plan")
local strict = require("sgbl.base.strict")

local CALLER = "Factorization:fit"

---Ctrl-C and the progress bar are served after about this many products of factors.
local WORK_IN_STRIDE = 1e7
local PROBES, LOWEST_ESS, HIGHEST_RHAT = 200, 20, 1.1

---How a fit went.
---@class sgbl.FactorizationFit
---@field method "gibbs"|"sgld"|"map"|"als"
---@field iterations integer steps done in all
---@field epochs number the same in passes over the ratings
---@field seconds number
---@field stopped boolean whether `on_step` ended the run
---@field ess? number Gibbs and SGLD: the median effective sample size of 200 predictions
---@field rhat? number Gibbs and SGLD: their median split R-hat
---@field seed sgbl.Seed
---@field warnings string[]
local FactorizationFit = { __name = "sgbl.FactorizationFit", __kind = "table" }
strict.guard(FactorizationFit)

---@return string
function FactorizationFit:__tostring()
  local text = "%s: %d steps (%.4g epochs) in %.1f s"
  local lines = { text:format(self.method:upper(), self.iterations, self.epochs, self.seconds) }
  lines[2] = self.method == "sgld" and "uncorrected: the step size biases these draws" or nil
  return log.with_warnings(lines, self.warnings)
end

---A chain and its draws so far.
---@class (private) sgbl.FactorRun: sgbl.Stateful
---@field plan table
---@field base sgbl.FittedFactors without draws
---@field chain userdata
---@field steps integer
---@field draws sgbl.FactorDraw[]
---@field stride integer steps between looks at Ctrl-C
local Run = {}
Run.__index = Run

---@param target integer
function Run:advance_to(target)
  local plan = self.plan
  while self.steps < target do
    local wants_draw = plan.is_sampling and #self.draws < plan.draws
    local next_draw = wants_draw and plan.warmup + (#self.draws + 1) * plan.thin or target
    local pause = math.min(math.max(next_draw, self.steps + 1), target)
    call_as(CALLER, native.run, self.chain, pause - self.steps)
    self.steps = pause
    if wants_draw and pause >= next_draw then
      table.insert(self.draws, native.read(self.chain))
    end
  end
end

---Draws are never written to, so they need no copies.
---@return table
function Run:state()
  local steps, values = native.state(self.chain)
  return { steps = steps, values = values, draws = self.draws }
end

---@param state table
function Run:restore(state)
  self.draws = fitted.check_draws(CALLER, state.draws, self.base, self.plan.rank)
  native.restore(self.chain, state.steps, state.values)
  self.steps = state.steps
end

---The draws so far, or without any the current position.
---@return sgbl.FactorDraw[]
function Run:current_draws()
  local draws = table.move(self.draws, 1, #self.draws, 1, {})
  draws[1] = draws[1] or native.read(self.chain)
  return draws
end

---Factors may rotate and change sign freely, so it is predictions that must mix. Those of rated
---pairs mix the most easily, so a probe joins the user of one rating to the item of another.
---@param run sgbl.FactorRun
---@param ratings sgbl.RatingParts
---@param result sgbl.FactorizationFit
local function diagnose(run, ratings, result)
  local series = {}
  local count = #ratings.values
  local rows = (array.range(math.min(PROBES, count)) * math.max(count / PROBES, 1)):round()
  local shifted = rows:take((array.range(#rows) + #rows // 3) % #rows + 1)
  local users, items = ratings.user_codes:take(rows), ratings.item_codes:take(shifted)
  for number, draw in ipairs(run.draws) do
    series[number] = native.predict(users, items, draw)
  end
  local sizes, rhats = {}, {}
  for _, row in ipairs(#series > 0 and diagnostics.summary(array.matrix(series), 1) or {}) do
    if not row.undefined then
      sizes[#sizes + 1], rhats[#rhats + 1] = row.ess_bulk, row.rhat
    end
  end
  if #sizes == 0 then
    log.warn(result.warnings, "%s: %d draws are too few for means and intervals", CALLER, #series)
    return
  end
  result.ess, result.rhat = array.vector(sizes):median(), array.vector(rhats):median()
  if result.ess < LOWEST_ESS or result.rhat > HIGHEST_RHAT then
    local text = "%s: a typical prediction has %.0f effective draws and R-hat %.2f, so intervals "
      .. "may be too narrow: run more epochs"
    log.warn(result.warnings, text, CALLER, result.ess, result.rhat)
  end
end

---@param plan table
---@param base sgbl.FittedFactors
---@param ratings sgbl.RatingParts
---@return userdata
local function new_chain(plan, base, ratings)
  if not (base.scale > 0 and base.scale < math.huge) then
    check.fail(CALLER, "the sd of the ratings is %g: rescale them", base.scale)
  end
  -- A chain moves by half its step size times the gradient.
  local rate = plan.learning_rate and 2 * plan.learning_rate or plan.step_size
  local standardized = (ratings.values - base.center) / base.scale
  return native.fit(
    ratings.user_codes,
    ratings.item_codes,
    standardized,
    join(plan, { rate = rate }),
    plan.method == "gibbs"
  )
end

---@param plan table
---@param base sgbl.FittedFactors
---@param ratings sgbl.RatingParts
---@return sgbl.FactorRun
local function new_run(plan, base, ratings)
  local chain = new_chain(plan, base, ratings)
  local work_in_step = plan.batch_size * (plan.rank + 10) + 100
  local run = { plan = plan, base = base, chain = chain, steps = 0, draws = {} }
  run.stride = math.ceil(WORK_IN_STRIDE / work_in_step)
  return setmetatable(run, Run)
end

---@param model sgbl.Factorization
---@param settings sgbl.FactorizationOptions
---@param ratings sgbl.RatingParts which it takes over
---@param options any
---@param publish fun(fit: sgbl.FittedFactors) gives the model a fit
---@return sgbl.FactorizationFit
---@param defaults table of the settings
return function(model, settings, ratings, options, publish, defaults)
  local plan = plans.make(CALLER, settings, ratings, options)
  driver.settle_seed(CALLER, plan, settings.seed)
  local base = fitted.new(plan.method, ratings, {})
  plans.set_priors(plan, settings, base.scale)
  ---@type any
  local run = plan.method == "als" and Als.new(base.rated, plan.rank, plan.seed)
    or new_run(plan, base, ratings)
  local function update_model()
    publish(join(base, { draws = run:current_draws() }))
  end
  local _ <close> = setmetatable({}, {
    __close = function(_, problem)
      if errors.kind(problem) == "interrupted" then
        update_model()
      end
    end,
  })

  local result = driver.run(CALLER, plan, {
    label = plan.method,
    stride = plan.on_step and plan.epoch or run.stride,
    step = function(first, count)
      run:advance_to(first - 1 + count)
    end,
    shown = function()
      update_model()
      return model
    end,
    objects = { run = run },
    identity = plan.checkpoint and plans.identity(plan, settings, ratings),
    defaults = plans.defaults(plan, defaults),
  })
  update_model()
  result.epochs = result.iterations / plan.epoch
  if plan.is_sampling then
    diagnose(run, ratings, result)
  end
  return setmetatable(result, FactorizationFit)
end

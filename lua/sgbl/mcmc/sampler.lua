---The methods and fields that every sampler has.
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local errors = require("sgbl.errors")
local join = require("sgbl.base.join")
local native = require("sgbl.native.sampler")
local parallel = require("sgbl.native.parallel")
local provenance = require("sgbl.model.provenance")
local recentered = require("sgbl.mcmc.grouped.recentered")
local spikes = require("sgbl.model.spikes")
local strict = require("sgbl.base.strict")
local tunings = require("sgbl.draws.tuning")

---One Markov chain. `sgbl.parallel.run` runs several on threads.
---@class sgbl.Sampler
---@field position sgbl.Array a copy of the flat unconstrained vector; assign to it to move the
---chain
---@field steps integer taken so far, warm-up included
---@field step_size number that of the latest step
---@field inverse_mass sgbl.Array a matrix, or its diagonal if it has no more
---@field tuning? sgbl.Tuning for the option `tuning` of another full-batch sampler
---@field log_density number at the position; NaN for a stochastic-gradient sampler
---@field acceptance_rate number since warm-up; NaN for a stochastic-gradient sampler
---@field divergences integer since warm-up
---@field is_warming_up boolean
---@field method string such as "nuts"
---@field model sgbl.Model
---@field warmup integer
---@field thin integer steps between recorded positions; 0 if none are recorded
---@field seed sgbl.Seed
---@field warnings string[] from tuning
---@field plan table (internal) the options as they were settled
---@field handle userdata (internal)
local Sampler = { __name = "sgbl.Sampler" }

local is_sampler = check.instance_of(Sampler)

---@param plan sgbl.SamplerPlan
---@return sgbl.GroupedFit? fit if the sampler in C runs on its recentered model
local function recentering_of(plan)
  local route = plan.route
  return route and not route.kernel and route.fit or nil
end

---@type table<string, fun(chain: table): any>
local FIELDS = {}

function FIELDS.position(chain)
  local fit, position = recentering_of(chain.plan), native.position(chain.handle)
  return provenance.mark(fit and fit:original(position) or position, class.fitted_on(chain.model))
end

function FIELDS.log_density(chain)
  local fit, log_density = recentering_of(chain.plan), native.progress(chain.handle).log_density
  return log_density - (fit and select(2, fit:original(native.position(chain.handle))) or 0)
end

function FIELDS.steps(chain)
  return native.progress(chain.handle).iteration
end

for _, name in ipairs({ "step_size", "divergences" }) do
  FIELDS[name] = function(chain)
    return native.progress(chain.handle)[name]
  end
end

function FIELDS.acceptance_rate(chain)
  local progress = native.progress(chain.handle)
  local is_known = not chain.plan.is_stochastic and progress.iteration > chain.warmup
  return is_known and progress.total_acceptance / (progress.iteration - chain.warmup) or 0 / 0
end

function FIELDS.is_warming_up(chain)
  return chain.steps < chain.warmup
end

function FIELDS.inverse_mass(chain)
  local inverse_mass = tunings.inverse_mass(native.state(chain.handle))
  return chain.plan.full_mass and inverse_mass.is_vector and inverse_mass:reshape(1, 1)
    or inverse_mass
end

function FIELDS.tuning(chain)
  return tunings.of({ chain }, { native.state(chain.handle) })
end

for _, name in ipairs({ "method", "warmup", "thin", "seed", "warnings" }) do
  FIELDS[name] = function(chain)
    return chain.plan[name]
  end
end

---@param key any
---@return any
function Sampler:__index(key)
  if FIELDS[key] then
    return FIELDS[key](self)
  end
  return Sampler[key]
end
strict.guard(Sampler)

---@param key any
---@param value any
function Sampler:__newindex(key, value)
  if key ~= "position" then
    check.fail("sgbl.Sampler", "only position can be assigned, not %s", check.describe(key))
  end
  local fit = recentering_of(self.plan)
  native.set_position(self.handle, fit and fit:recentered(value) or value)
end

---@return userdata
function Sampler:__worker()
  return self.handle
end

---@return string
function Sampler:__tostring()
  if not parallel.is_worker(self.handle) then
    return ("sgbl.Sampler (%s), running"):format(self.method)
  end
  local phase = self.is_warming_up and (" of %d in warm-up"):format(self.warmup) or ""
  local text = "sgbl.Sampler (%s): dimension %d, step size %.3g, %d steps%s"
  return text:format(self.method, self.model.dimension, self.step_size, self.steps, phase)
end

---@param caller string
---@param sampler sgbl.Sampler
---@param steps integer
---@return sgbl.Sampler
local function advance(caller, sampler, steps)
  check.argument(caller, "self", sampler, is_sampler)
  local kind, cause = parallel.run_here(sampler.handle, steps)
  if kind then
    errors.raise(kind, caller, "%s", cause)
  end
  return sampler
end

---Takes one step, and returns the sampler.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.mcmc.sgld(model, { step_size = 0.01, seed = 1 }):step().position)
---```
---@return sgbl.Sampler self
function Sampler:step()
  return advance("Sampler:step", self, 1)
end

---Takes many steps without leaving C, and returns the sampler. After an error it stands at its last
---good position, and keeps its draws.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.mcmc.nuts(model, { seed = 1 }):run(1500).acceptance_rate)
---```
---@param steps integer
---@return sgbl.Sampler self
function Sampler:run(steps)
  return advance("Sampler:run", self, check.argument("Sampler:run", "steps", steps, check.size))
end

---Goes on with another model of the same shape, keeping the position and all that was adapted.
---```lua
---local data = { X = { { 1 }, { -1 } }, y = { 1, 0 } }
---local nuts = sgbl.mcmc.nuts(sgbl.models.logistic_regression(data), { seed = 1 }):run(1000)
---data.prior_sd = 2
---nuts:set_model(sgbl.models.logistic_regression(data)):run(100)
---```
---@param model sgbl.Model
---@return sgbl.Sampler self
function Sampler:set_model(model)
  check.argument("Sampler:set_model", "self", self, is_sampler)
  if self.method ~= "gibbs" then
    spikes.refuse("Sampler:set_model", model)
  end
  check.argument("Sampler:set_model", "model", model, class.rule)
  local fit = recentering_of(self.plan)
  native.set_model(self.handle, fit and recentered.like(model, fit.model) or model)
  return rawset(self, "model", model)
end

---What the sampler has recorded since warm-up: its first `draws` positions, or with only `thin`
---their running moments.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.mcmc.nuts(model, { warmup = 200, draws = 500, seed = 1 }):run(700):draws())
---```
---@return sgbl.Draws
function Sampler:draws()
  check.argument("Sampler:draws", "self", self, is_sampler)
  return require("sgbl.draws.gather")("Sampler:draws", { self })
end

---The gradient of the log density, over all rows, at each stored draw: one in each row. The sampler
---needs the option `keep_gradients`.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local nuts = sgbl.mcmc.nuts(model, { warmup = 100, draws = 5, keep_gradients = true, seed = 1 })
---print(nuts:run(105):gradients())
---```
---@return sgbl.Array
function Sampler:gradients()
  check.argument("Sampler:gradients", "self", self, is_sampler)
  local gradients = native.state(self.handle).gradients
  if not gradients then
    check.fail("Sampler:gradients", "the sampler was made without keep_gradients = true")
  end
  return gradients
end

---Everything that a sampler with the same model and options needs to continue exactly.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---sgbl.save("chain.npz", sgbl.mcmc.nuts(model, { seed = 1 }):run(100):state())
---```
---@return table
function Sampler:state()
  local state = native.state(check.argument("Sampler:state", "self", self, is_sampler).handle)
  state.method = self.plan.kind
  state.original = recentering_of(self.plan) and self.position or nil
  return state
end

---A chain of the first release had a full mass by default, and its warm-up kept other sums. It goes
---on with the mass that it has, and learns the rest anew.
---@param chain sgbl.Sampler
---@param state table
local function restore_earlier(chain, state)
  local plan, model, handle = chain.plan, chain.model, chain.handle
  local is_full = check.is_array(state.mass_factor) and #state.mass_factor > model.dimension
  if is_full ~= plan.full_mass and not (plan.options and plan.options.mass) then
    plan = join(plan, { full_mass = is_full, init = chain.position })
    plan.inverse_mass = nil
    handle = call_as("Sampler:restore", native.new, model, plan, plan.kind)
  end
  native.restore(
    handle,
    join(native.state(handle), { lacks_mass = 0, last_fit = state.steps }, state)
  )
  rawset(chain, "handle", handle)
  rawset(chain, "plan", plan)
end

---Continues from a state, and returns the sampler. One that does not fit changes nothing.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local state = sgbl.mcmc.nuts(model, { seed = 1 }):run(100):state()
---print(sgbl.mcmc.nuts(model, { seed = 1 }):restore(state).steps)
---```
---@param state table
---@return sgbl.Sampler self
function Sampler:restore(state)
  check.argument("Sampler:restore", "self", self, is_sampler)
  check.argument("Sampler:restore", "state", state, check.table)
  if state.method ~= self.plan.kind then
    local problem = 'expected the state of sampler "%s", got that of %s'
    check.fail("Sampler:restore", problem, self.plan.kind, check.describe(state.method))
  end
  local is_earlier = state.window_gradient_mean
    or state.method == "nuts" and not state.most_halvings
  local is_migrated = self.plan.low_rank_mass and not self.plan.full_mass and not state.mass_rank
  if is_earlier or is_migrated then
    restore_earlier(self, state)
  else
    native.restore(self.handle, state)
  end
  -- Another processor or release may recenter a little differently.
  if check.is_array(state.original) and self.position:ne(state.original):any() then
    self.position = state.original
  end
  return self
end

local sampler = { rule = is_sampler }

---@param caller string
---@param model sgbl.Model
---@param plan sgbl.SamplerPlan
---@param start sgbl.Array
---@param seed sgbl.Seed
---@return sgbl.Sampler
function sampler.new(caller, model, plan, start, seed)
  local fit, kernel = recentering_of(plan), plan.route and plan.route.kernel
  local options = join(plan, { init = fit and fit:recentered(start) or start, seed = seed })
  local handle = plan.terms
      and call_as(caller, native.recipe, model, options, plan.terms, plan.options.auxiliary)
    or kernel and call_as(caller, native.blocked, model, options, kernel)
    or call_as(caller, native.new, fit and fit.model or model, options, plan.kind)
  if fit then
    native.record_originals(handle)
  end
  return setmetatable({ handle = handle, model = model, plan = plan }, Sampler)
end

return sampler

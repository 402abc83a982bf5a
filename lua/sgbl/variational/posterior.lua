---What `ep`, `snep` and `sgbl.variational.fit` return.
local check = require("sgbl.check")
local correction = require("sgbl.correction")
local deep_copy = require("sgbl.base.deep_copy")
local draws_class = require("sgbl.draws.class")
local family_prior = require("sgbl.model.family_prior")
local is_member = require("sgbl.family.store").is_member
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local model_class = require("sgbl.model.class")
local new_rng = require("sgbl.rng").rng
local pool = require("sgbl.correction.pool")
local provenance = require("sgbl.model.provenance")
local seeds = require("sgbl.seeds")
local sharded = require("sgbl.model.sharded")
local standing = require("sgbl.draws.standing")
local strict = require("sgbl.base.strict")

---A posterior that was approximated within one exponential family, and by default then corrected.
---A normal one is over the model's flat unconstrained vector. `sgbl.save` stores all but the model.
---@class sgbl.Posterior
---@field member sgbl.Member the member of `sgbl.family` that has its moments
---@field correction "weights"|"chains"|"none" how the approximation was corrected
---@field uncorrected? sgbl.Member the approximation itself, if it was corrected
---@field pareto_k? number of the approximation's importance weights; above 0.7 is poor
---@field shared? sgbl.Array EP and SNEP: if they integrated groups out, the coordinates that the
---sites and the approximation itself are over
---@field sample? sgbl.Pool (internal) the draws that it keeps, on the scale of the mean
---@field model? sgbl.Model the whole model, or a shard of one whose `data` is a function
---@field method string "ep", "snep" or "variational"
---@field shards integer
---@field iterations integer
---@field seconds? number missing only while the run goes on, as is the next
---@field stopped? boolean whether `on_step` ended the run
---@field seed sgbl.Seed
---@field warnings string[]
---@field reading? table how the file of the model's data was read, for `like` of `sgbl.load`
---@field fitted_on? sgbl.FittedOn (internal)
---@field converged? boolean EP and variational
---@field history? sgbl.EpIteration[] EP
---@field averaged? integer EP: the last iterations, whose average the result is
---@field noise? number EP: the KL divergence to expect from the result of endless draws, in nats
---@field sites? sgbl.Member[] EP: by shard, and then the prior's if it has one
---@field site_updates? integer[] EP: how often each site was updated
---@field improper_cavities? integer EP: how often a cavity had no finite integral
---@field back_offs? integer EP: how often an update was shortened to keep q proper
---@field steps? integer[] SNEP: by shard
---@field updates? integer SNEP: changes that the server added
---@field rejected? integer SNEP: changes that it refused
---@field drift? { mean: number, variance: number } SNEP: how far the mean (in sds) and the log
---variance still moved; should be near 0
---@field mismatch? number SNEP: the share by which the draws say that the variance is off
---@field elbo? sgbl.Array variational: the estimate of each step
---@field final_elbo? number variational: from `check_draws` draws over all rows
---@field final_elbo_stderr? number
local Posterior = { __name = "sgbl.Posterior", __kind = "posterior" }
Posterior.__index = Posterior
strict.guard(Posterior)

local is_posterior = check.instance_of(Posterior)

---@return string
function Posterior:__tostring()
  local warnings = #self.warnings > 0 and ("; warnings: %d"):format(#self.warnings) or ""
  local shards = self.shards > 1 and (", %d shards"):format(self.shards) or ""
  local text = "sgbl.Posterior (%s%s, %d iterations, %s%s): %s"
  local corrected = standing.word(self.correction)
  return text:format(self.method, shards, self.iterations, corrected, warnings, self.member)
end

---@param self sgbl.Posterior
---@param moment "mean"|"variance"|"covariance"
---@return sgbl.Array
local function moment_of(self, moment)
  return self.sample and pool[moment](self.sample) or self.member[moment](self.member)
end

---The mean; that of a normal approximation is on the unconstrained scale.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):mean())
---```
---@return sgbl.Array
function Posterior:mean()
  check.argument("Posterior:mean", "self", self, is_posterior)
  return provenance.mark(moment_of(self, "mean"), self.fitted_on)
end

---The variance of each value, on the scale of the mean.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):variance())
---```
---@return sgbl.Array
function Posterior:variance()
  return moment_of(check.argument("Posterior:variance", "self", self, is_posterior), "variance")
end

---The standard deviation of each value, on the scale of the mean.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):sd())
---```
---@return sgbl.Array
function Posterior:sd()
  return moment_of(check.argument("Posterior:sd", "self", self, is_posterior), "variance") ^ 0.5
end

---The covariance, on the scale of the mean. It is a matrix even if the sites were diagonal.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):covariance())
---```
---@return sgbl.Array
function Posterior:covariance()
  check.argument("Posterior:covariance", "self", self, is_posterior)
  return moment_of(self, "covariance")
end

---@class sgbl.PosteriorDrawsOptions
---@field seed? sgbl.Seed (default: drawn and logged)
---@field model? sgbl.Model|sgbl.ShardedModel constrains and names the draws; needed after
---`sgbl.load` (default: its own)

local DRAWS_RULES = { seed = { check.seed }, model = { sharded.any_rule } }

local REPEATED = "%s: the %d draws repeat the %d that the posterior keeps: new ones take a model "
  .. "with all the rows that it was fitted to"

---@param caller string
---@param self sgbl.Posterior
---@param model sgbl.Model
---@param count integer
---@param seed sgbl.Seed
---@return table parts of draws, with `unconstrained` and no values yet
local function draw_from_pool(caller, self, model, count, seed)
  local held = self.sample --[[@as sgbl.Pool]]
  local width = model.dimension + (self.member.family == "dirichlet" and 1 or 0)
  if held.points.cols ~= width then
    check.fail(caller, "the posterior has %d values, and the model %d", held.points.cols, width)
  end
  local parts = { warnings = { table.unpack(self.warnings) } }
  local renewed = count > held.points.rows and correction.renew(caller, self, model, count, seed)
  if not renewed and count > held.points.rows then
    log.warn(parts.warnings, REPEATED, caller, count, held.points.rows)
  end
  held = renewed or held
  local rows, lengths = pool.pick(held, count, new_rng(seed))
  local points = held.points:take(rows)
  parts.unconstrained = renewed and points or family_prior.unconstrain(model, self.member, points)
  parts.lengths, parts.divergences = lengths, held.divergences
  parts.statistics = held.statistics and held.statistics:take(rows)
  return parts
end

---Draws, constrained and named by the model, with its generated values. A corrected posterior picks
---them from the 4,000 that it keeps, and makes new ones if more are wanted.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local q = sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 })
---print(q:draws(100, { seed = 2 }):mean("beta"))
---```
---@param count integer
---@param options? sgbl.PosteriorDrawsOptions
---@return sgbl.Draws
function Posterior:draws(count, options)
  local caller = "Posterior:draws"
  check.argument(caller, "self", self, is_posterior)
  local most = ((1 << 31) - 1) // self.member.dimension
  count = check.argument(caller, "the number of draws", count, check.integer_from(1, most))
  local checked = check.options(caller, options, DRAWS_RULES)
  local model = checked.model or self.model
  if not model then
    check.fail(caller, 'a stored posterior has no model: give it as option "model"')
  end
  model = sharded.stand_in(caller, model, self.shards)
  local known = model_class.fitted_on(model)
  provenance.check_alike(caller, known, self.fitted_on, "the model", "the posterior")
  if not (self.sample and self.member.family == "normal") then
    family_prior.check_fit(caller, model, self.member)
  end
  local seed = seeds.resolve(caller, checked.seed)
  local own
  if self.sample then
    own = draw_from_pool(caller, self, model, count, seed)
  else
    local points = self.member:sample({ count = count, seed = seed }) --[[@as sgbl.Array]]
    own = { warnings = { table.unpack(self.warnings) } }
    own.unconstrained = family_prior.unconstrain(model, self.member, points)
  end
  local named = require("sgbl.draws").draws(own.unconstrained, { model = model })
  local parts = join(draws_class.contents(named), own)
  parts.method, parts.fitted_on = self.method, self.fitted_on or known
  -- The posterior's own draws were diagnosed, and a few of them would only add false alarms.
  parts.correction, parts.pareto_k, parts.is_diagnosed = self.correction, self.pareto_k, true
  local draws = draws_class.new(caller, parts, model)
  return self.shards > 1 and draws_class.from_shards(draws) or draws
end

---Everything but the model, as a plain table. `sgbl.save` uses it.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):state().method)
---```
---@return table
function Posterior:state()
  local state = {}
  for name, value in pairs(check.argument("Posterior:state", "self", self, is_posterior)) do
    state[name] = name ~= "model" and name ~= "reading" and deep_copy(value) or nil
  end
  return state
end

local posterior = {}

local REQUIRED = {
  member = is_member,
  method = check.string,
  shards = check.count,
  iterations = check.size,
  seed = check.seed,
  warnings = check.table,
}

---@param fields table `member`, `method`, `shards`, `iterations`, `seed`, `warnings`, and whatever
---else the method reports that can be stored. The table becomes the posterior
---@param model? sgbl.Model
---@param caller? string
---@return sgbl.Posterior
function posterior.new(fields, model, caller)
  for name, rule in pairs(REQUIRED) do
    fields[name] = check.argument(caller or "sgbl.Posterior", name, fields[name], rule)
  end
  fields.correction = fields.correction or "none"
  check.argument(caller or "sgbl.Posterior", "correction", fields.correction, standing.rule)
  fields.sample = fields.sample and pool.checked(caller or "sgbl.Posterior", fields.sample)
  fields.model, fields.fitted_on = model, fields.fitted_on or model_class.fitted_on(model)
  if fields.fitted_on then
    check.argument(caller or "sgbl.Posterior", "fitted_on", fields.fitted_on, provenance.rule)
    fields.reading = fields.fitted_on.reading
  end
  return setmetatable(fields, Posterior)
end

return posterior

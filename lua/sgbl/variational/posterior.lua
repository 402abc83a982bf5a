---What `ep`, `snep` and `sgbl.variational.fit` return.
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local draws_class = require("sgbl.draws.class")
local is_member = require("sgbl.family.store").is_member
local model_class = require("sgbl.model.class")
local provenance = require("sgbl.model.provenance")
local seeds = require("sgbl.seeds")
local sharded = require("sgbl.model.sharded")

---An approximation to a posterior, from one exponential family. A normal one is over the model's
---flat unconstrained vector. `sgbl.save` stores all of it but the model.
---@class sgbl.Posterior
---@field member sgbl.Member the approximation itself, as a member of `sgbl.family`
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
---@field pareto_k? number variational: of the importance weights; above 0.7 is poor
local Posterior = { __name = "sgbl.Posterior", __kind = "posterior" }
Posterior.__index = Posterior

local is_posterior = check.instance_of(Posterior)

---@return string
function Posterior:__tostring()
  local warnings = #self.warnings > 0 and ("; warnings: %d"):format(#self.warnings) or ""
  local shards = self.shards > 1 and (", %d shards"):format(self.shards) or ""
  local text = "sgbl.Posterior (%s%s, %d iterations%s): %s"
  return text:format(self.method, shards, self.iterations, warnings, self.member)
end

---The mean; that of a normal approximation is on the unconstrained scale.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):mean())
---```
---@return sgbl.Array
function Posterior:mean()
  check.argument("Posterior:mean", "self", self, is_posterior)
  return provenance.mark(self.member:mean(), self.fitted_on)
end

---The variance of each value, on the scale of the mean.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):variance())
---```
---@return sgbl.Array
function Posterior:variance()
  return check.argument("Posterior:variance", "self", self, is_posterior).member:variance()
end

---The standard deviation of each value, on the scale of the mean.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):sd())
---```
---@return sgbl.Array
function Posterior:sd()
  return check.argument("Posterior:sd", "self", self, is_posterior).member:sd()
end

---The covariance, on the scale of the mean. It is a matrix even if the sites were diagonal.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.distributed.ep(model, { shards = 2, iterations = 3, seed = 1 }):covariance())
---```
---@return sgbl.Array
function Posterior:covariance()
  return check.argument("Posterior:covariance", "self", self, is_posterior).member:covariance()
end

---@class sgbl.PosteriorDrawsOptions
---@field seed? sgbl.Seed (default: drawn and logged)
---@field model? sgbl.Model|sgbl.ShardedModel constrains and names the draws; needed after
---`sgbl.load` (default: its own)

local DRAWS_RULES = { seed = { check.seed }, model = { sharded.any_rule } }

---Independent draws, constrained and named by the model, with its generated values.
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
  local scale = require("sgbl.model.family_prior")
  scale.check_fit(caller, model, self.member)
  local points = self.member:sample({ count = count, seed = seeds.resolve(caller, checked.seed) })
  points = scale.unconstrain(model, self.member, points --[[@as sgbl.Array]])
  local parts = draws_class.contents(require("sgbl.draws").draws(points, { model = model }))
  parts.method, parts.fitted_on = self.method, self.fitted_on or known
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
  fields.model, fields.fitted_on = model, fields.fitted_on or model_class.fitted_on(model)
  if fields.fitted_on then
    check.argument(caller or "sgbl.Posterior", "fitted_on", fields.fitted_on, provenance.rule)
    fields.reading = fields.fitted_on.reading
  end
  return setmetatable(fields, Posterior)
end

return posterior

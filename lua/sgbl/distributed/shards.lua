---What the distributed drivers share: this rank's shards, their samplers, and the exchange of one
---value a shard. Every rank must make the same calls of `shards.open` and `collect`.
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local cluster = require("sgbl.cluster")
local parallel = require("sgbl.parallel")
local plans = require("sgbl.mcmc.plan")
local rules = require("sgbl.mcmc.rules")
local seeds = require("sgbl.seeds")
local sorted_keys = require("sgbl.sorted_keys")
local split = require("sgbl.model.split")

local shards = {}

---The rule of the option `shards`.
shards.rule = split.rule

---@class sgbl.Shards
---@field caller string
---@field count integer shards on all ranks
---@field numbers integer[] those of this rank, ascending
---@field models table<integer, sgbl.Model> this rank's by number, each under the whole prior
---@field model sgbl.Model one with the right parameters, prior and methods; its rows may be few
---@field sizes integer[] the rows of every shard
---@field seed sgbl.Seed the same on all ranks
local Shards = {}
Shards.__index = Shards

---Turns each rank's values, by shard number, into the list of all, on every rank. Sums taken down
---that list do not depend on the number of ranks.
---@generic T
---@param values table<integer, T> one for each of this rank's shards
---@return T[]
function Shards:collect(values)
  if cluster.size == 1 then
    return values
  end
  local own, all = {}, {}
  for _, j in ipairs(self.numbers) do
    own[#own + 1] = { number = j, value = values[j] }
  end
  for _, of_rank in ipairs(cluster.allgather(own)) do
    for _, entry in ipairs(of_rank) do
      all[entry.number] = entry.value
    end
  end
  return all
end

---Calls `compute(j, model)` for each of this rank's shards, and collects the results.
---@generic T
---@param compute fun(j: integer, model: sgbl.Model): T
---@return T[]
function Shards:map(compute)
  local values = {}
  for _, j in ipairs(self.numbers) do
    values[j] = compute(j, self.models[j])
  end
  return self:collect(values)
end

---A sampler with the stream of shard j.
---@param j integer
---@param model sgbl.Model
---@param options table from `shards.sampler_options`
---@return sgbl.Sampler
function Shards:sampler(j, model, options)
  local plan = rules.join(options)
  plan.seed = seeds.child(self.seed, "shard", j)
  return plans.start_chain(self.caller, model, plans.make(self.caller, model, plan), 1)
end

---Runs samplers, given by shard number, on this rank's threads. An error names its shard.
---@param samplers table<integer, sgbl.Worker>
---@param steps integer
function Shards:run(samplers, steps)
  local numbers, list = {}, {}
  for j in pairs(samplers) do
    numbers[#numbers + 1] = j
  end
  table.sort(numbers)
  for position, j in ipairs(numbers) do
    list[position] = samplers[j]
  end
  local ok, problem = pcall(parallel.run, list, steps)
  if not ok then
    local position, cause = tostring(problem):match("sgbl%.parallel%.run: worker (%d+): (.*)")
    if not position then
      error(problem, 0)
    end
    check.fail(self.caller, "shard %d: %s", numbers[tonumber(position)], cause)
  end
end

---What tells these shards and their data from others, for a checkpoint.
---@return table
function Shards:identity()
  local fingerprint = require("sgbl.mcmc.fingerprint")
  local identity = {}
  local prints = self:map(function(_, model)
    return fingerprint(model)
  end)
  for j, of_shard in ipairs(prints) do
    identity["shard " .. j] = of_shard
  end
  return identity
end

---Checks the option `sampler`: a method's name, or its options with `method`. The result has
---`method`, and the driver may fill in `warmup`, `draws` and the like.
---@param caller string
---@param model sgbl.Model
---@param given? string|table
---@return table
function shards.sampler_options(caller, model, given)
  given = type(given) == "string" and { method = given } or rules.join(given --[[@as table]] or {})
  for _, name in ipairs({ "seed", "chains" }) do
    if given[name] ~= nil then
      check.fail(caller, 'option "sampler" takes no `%s`: each shard has one chain', name)
    end
  end
  local checked = rules.check_chains(caller, given, nil, model)
  checked.chains = nil
  return checked
end

shards.sampler_rule = check.either(check.string, check.table)

---@param seed sgbl.Seed
---@return string
local function seed_text(seed)
  return type(seed) == "table" and "{ " .. table.concat(seed, ", ") .. " }" or tostring(seed)
end

---Rank 0 draws the seed if there is none.
---@param caller string
---@param seed? sgbl.Seed
---@param count integer
---@return sgbl.Seed
local function agree_on_job(caller, seed, count)
  local given = seed and seed_text(seed) or "none"
  seed = cluster.is_root and seeds.resolve(caller, seed) or seed
  local jobs = cluster.allgather({ given = given, seed = seed, count = count })
  for index, job in ipairs(jobs) do
    if job.count ~= jobs[1].count then
      local text = "rank %d has %d shards, but rank 0 has %d"
      check.fail(caller, text, index - 1, job.count, jobs[1].count)
    elseif job.given ~= jobs[1].given then
      check.fail(
        caller,
        "rank %d has seed %s, but rank 0 has %s",
        index - 1,
        job.given,
        jobs[1].given
      )
    end
  end
  return jobs[1].seed
end

---@param self sgbl.Shards
local function agree_on_models(self)
  local facts = self:map(function(_, model)
    return { rows = model.rows, meaning = class.meaning(model) }
  end)
  self.sizes = {}
  for j, fact in ipairs(facts) do
    self.sizes[j] = fact.rows
    for _, name in ipairs(sorted_keys(rules.join(facts[1].meaning, fact.meaning))) do
      local first, this = facts[1].meaning[name], fact.meaning[name]
      if first ~= this then
        local text = "the shards differ in %s: shard %d has %s, but shard 1 has %s"
        check.fail(self.caller, text, name, j, this or "none", first or "none")
      end
    end
  end
end

---Makes this rank's shards, and stops unless all ranks mean the same job.
---@param caller string
---@param model any
---@param how sgbl.Split checked by `shards.rule`
---@param seed? sgbl.Seed
---@return sgbl.Shards
function shards.open(caller, model, how, seed)
  check.argument(caller, "model", model, class.rule)
  local self = { caller = caller, count = split.count(how), numbers = {}, models = {} }
  setmetatable(self, Shards)
  self.seed = agree_on_job(caller, seed, self.count)
  split.check_partition(caller, how, model.rows)
  for j in cluster.shards(self.count) do
    self.numbers[#self.numbers + 1] = j
    self.models[j] = class.shard(caller, model, j, how)
  end
  self.model = model
  agree_on_models(self)
  return self
end

return shards

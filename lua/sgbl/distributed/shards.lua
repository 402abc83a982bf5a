---What the distributed drivers share: this rank's shards, their samplers, and the exchange of one
---value a shard. Every rank must make the same calls of `shards.open` and `collect`.
local array = require("sgbl.array")
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local cluster = require("sgbl.cluster")
local interrupt = require("sgbl.native.interrupt")
local log = require("sgbl.log")
local parallel = require("sgbl.parallel")
local plans = require("sgbl.mcmc.plan")
local rules = require("sgbl.mcmc.rules")
local runtime = require("sgbl.native.runtime")
local seeds = require("sgbl.seeds")
local sharded = require("sgbl.model.sharded")
local sorted_keys = require("sgbl.sorted_keys")
local split = require("sgbl.model.split")

local shards = {}

local PROBED_ROWS = 1000
local OTHER_DATA = "rank %d has other data than rank 0 (%d rows and %d). Give every rank the same "
  .. "model, or let each load its own part by data = function(j, m)"
local FIX_LEVELS = "Give sgbl.load the same option `levels` for every file"
local OTHER_CODES = 'the files code column "%s" differently: shard %d has %s, but shard 1 has %s. '
  .. "If the model uses it, the result is wrong. "
  .. FIX_LEVELS

---The options that every driver has.
shards.rules = {
  shards = { split.rule, required = true },
  seed = { check.seed },
  on_step = { check.callback },
  checkpoint = { check.string },
  checkpoint_every = { check.count },
}

---The rule of the option `shards`.
shards.rule = split.rule

---A warning that all ranks list and rank 0 prints.
---@param warnings string[]
---@param format string
---@param ... any
function shards.warn(warnings, format, ...)
  if cluster.is_root then
    log.warn(warnings, format, ...)
  else
    log.quietly(log.warn, warnings, format, ...)
  end
end

---Takes apart an error of `sgbl.parallel`.
---@param problem any
---@return integer? position in the list of workers; nil if none of them failed
---@return string? cause
function shards.failed_worker(problem)
  local position, cause = tostring(problem):match("sgbl%.parallel%.[%w_]+: worker (%d+): (.*)")
  return math.tointeger(tonumber(position)), cause
end

---A message without the place of the user's call, which is about to be put before it again.
---@param message string
---@return string
local function without_own_line(message)
  local line = runtime.user_line()
  return message:sub(1, #line) == line and message:sub(#line + 1) or message
end

---@class sgbl.Shards
---@field caller string
---@field count integer shards on all ranks
---@field numbers integer[] those of this rank, ascending
---@field models table<integer, sgbl.Model> this rank's by number, each under the whole prior
---@field model sgbl.Model one with the right parameters, prior and methods; its rows may be few
---@field sizes integer[] the rows of every shard
---@field seed sgbl.Seed the same on all ranks
---@field warnings string[] about the data, already shown
local Shards = {}
Shards.__index = Shards

---Calls `action(...)` and gives its first result. An error is raised again with `place` in it.
---@param place string such as "shard 2"
---@param action function
---@param ... any
---@return any
function Shards:at(place, action, ...)
  local ok, result = pcall(action, ...)
  if ok then
    return result
  elseif type(result) ~= "string" or interrupt.pending() then
    error(result, 0)
  end
  local _, last = result:find(self.caller .. ": ", 1, true)
  check.fail(
    self.caller,
    "%s: %s",
    place,
    last and result:sub(last + 1) or without_own_line(result)
  )
end

---Adds the warnings about the data to those of a result.
---@param warnings string[]
function Shards:add_warnings(warnings)
  table.move(self.warnings, 1, #self.warnings, #warnings + 1, warnings)
end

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
  for j, value in pairs(values) do
    own[#own + 1] = { number = j, value = value }
  end
  for _, of_rank in ipairs(cluster.allgather(own)) do
    for _, entry in ipairs(of_rank) do
      all[entry.number] = entry.value
    end
  end
  return all
end

---Calls `compute(j, model)` for each of this rank's shards, and collects the results. An error names
---its shard.
---@generic T
---@param compute fun(j: integer, model: sgbl.Model): T
---@return T[]
function Shards:map(compute)
  local values = {}
  for _, j in ipairs(self.numbers) do
    values[j] = self:at("shard " .. j, compute, j, self.models[j])
  end
  return self:collect(values)
end

---A sampler with the stream of shard j.
---@param j integer
---@param model sgbl.Model
---@param options table from `shards.sampler_options`
---@param ... integer|string further parts of the seed
---@return sgbl.Sampler
function Shards:sampler(j, model, options, ...)
  local plan = rules.join(options)
  plan.seed = seeds.child(self.seed, "shard", j, ...)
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
    local position, cause = shards.failed_worker(problem)
    if not position then
      error(problem, 0)
    end
    check.fail(self.caller, "shard %d: %s", numbers[position], cause)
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

---The option `sampler` as a table of its own. The method's name may stand alone, or first in the
---table, as that of a combiner or an optimizer does.
---@param caller string
---@param given? string|table
---@return table
function shards.sampler_table(caller, given)
  local options = type(given) == "table" and rules.join(given) or { given }
  if options[1] ~= nil and options.method ~= nil then
    check.fail(caller, 'option "sampler" names its method twice')
  end
  options.method, options[1] = options[1] or options.method, nil
  return options
end

---Checks the option `sampler`. The result has `method`, and the driver may fill in `warmup`, `draws` and the like.
---@param caller string
---@param model sgbl.Model
---@param given? string|table
---@return table
function shards.sampler_options(caller, model, given)
  given = shards.sampler_table(caller, given)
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
---@param checkpoint? string
---@return sgbl.Seed
local function agree_on_job(caller, seed, count, checkpoint)
  local given = seed and seed_text(seed) or "none"
  seed = cluster.is_root and require("sgbl.checkpoint").seed(caller, checkpoint, seed) or seed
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

---Codes that lost their levels on the way to the model may or may not be used by it.
---@param self sgbl.Shards
---@param facts { read_levels: table<string, string> }[]
local function warn_of_codes(self, facts)
  for _, column in ipairs(sorted_keys(facts[1].read_levels)) do
    local first = facts[1].read_levels[column]
    for j, fact in ipairs(facts) do
      if (fact.read_levels[column] or first) ~= first then
        shards.warn(self.warnings, OTHER_CODES, column, j, fact.read_levels[column], first)
        break
      end
    end
  end
end

---@param self sgbl.Shards
local function agree_on_models(self)
  local facts = self:map(function(_, model)
    local read_levels = class.kind_of(model).read_levels or {}
    return { rows = model.rows, meaning = class.meaning(model), read_levels = read_levels }
  end)
  self.sizes = {}
  for j, fact in ipairs(facts) do
    self.sizes[j] = fact.rows
    for _, name in ipairs(sorted_keys(rules.join(facts[1].meaning, fact.meaning))) do
      local first, this = facts[1].meaning[name], fact.meaning[name]
      if first ~= this then
        local text = "the shards differ in %s: shard %d has %s, but shard 1 has %s%s"
        local advice = name:find("^the levels") and ". " .. FIX_LEVELS or ""
        check.fail(self.caller, text, name, j, this or "none", first or "none", advice)
      end
    end
  end
  warn_of_codes(self, facts)
end

---Ranks that each read their own file into a plain model would each split only that file.
---@param caller string
---@param model sgbl.Model
local function agree_on_data(caller, model)
  local rows = array.linspace(1, model.rows, math.min(model.rows + 1, PROBED_ROWS)):round()
  local x = require("sgbl.native.model").random_point(model, 0, 1, 0.1)
  local probes = cluster.allgather({ rows = model.rows, value = (model:log_likelihood(x, rows)) })
  local tolerance = model.storage == "float" and 1e-4 or 1e-9
  for index, probe in ipairs(probes) do
    local gap = math.abs(probe.value - probes[1].value)
    if probe.rows ~= probes[1].rows or gap > tolerance * (1 + math.abs(probe.value)) then
      check.fail(caller, OTHER_DATA, index - 1, probe.rows, probes[1].rows)
    end
  end
end

---@param self sgbl.Shards
---@param model any
---@param how sgbl.Split
---@return fun(j: integer): sgbl.Model
local function shard_maker(self, model, how)
  local caller = self.caller
  if sharded.rule.accepts(model) then
    if type(how) ~= "number" then
      check.fail(caller, "the model's `data` is a function, so `shards` must be their number")
    elseif how < cluster.size then
      local text = "the model's `data` is a function, so %d ranks need as many shards, not %d"
      check.fail(caller, text, cluster.size, how)
    end
    return function(j)
      return self:at("shard " .. j, model.shard, model, j, how)
    end
  end
  self.model = check.argument(caller, "model", model, class.rule)
  split.rows(caller, how, 1, model.rows)
  split.check_partition(caller, how, model.rows)
  if cluster.size > 1 then
    agree_on_data(caller, model)
  end
  return function(j)
    return class.shard(caller, model, j, how)
  end
end

---Makes this rank's shards, and stops unless all ranks mean the same job.
---@param caller string
---@param model any a model, or one whose data is a function
---@param how sgbl.Split checked by `shards.rule`
---@param seed? sgbl.Seed
---@param checkpoint? string a run without a seed takes the one that this file has
---@return sgbl.Shards
function shards.open(caller, model, how, seed, checkpoint)
  local self = { caller = caller, count = split.count(how), numbers = {}, models = {} }
  self.warnings = {}
  setmetatable(self, Shards)
  local make_shard = shard_maker(self, model, how)
  self.seed = agree_on_job(caller, seed, self.count, checkpoint)
  for j in cluster.shards(self.count) do
    self.numbers[#self.numbers + 1] = j
    self.models[j] = make_shard(j)
  end
  self.model = self.model or self.models[self.numbers[1]]
  agree_on_models(self)
  return self
end

return shards

---sgbl.distributed.consensus: samples each shard on its own, then combines the draws once.
local array = require("sgbl.array")
local check = require("sgbl.check")
local choice = require("sgbl.base.choice")
local cluster = require("sgbl.cluster")
local combiner_bias = require("sgbl.distributed.combiner_bias")
local cut = require("sgbl.loop.cut")
local driver = require("sgbl.driver")
local finish = require("sgbl.distributed.finish")
local join = require("sgbl.base.join")
local kind_of = require("sgbl.model.class").kind_of
local log = require("sgbl.log")
local median_majority = require("sgbl.distributed.median_majority")
local methods = require("sgbl.combine.methods")
local seeds = require("sgbl.seeds")
local shard_chains = require("sgbl.distributed.shard_chains")
local shards = require("sgbl.distributed.shards")

local CALLER = "sgbl.distributed.consensus"

local RULES = join(shards.posterior_rules, {
  sampler = { shards.sampler_rule },
  combiner = { check.either(methods.rule, check.table), default = "consensus" },
})

local STEPS_BETWEEN_CALLS = 100
local DRAWS_PER_PARAMETER = 8

---Uncorrected, the worst of a hierarchy's many means is only as good as this many draws make it.
local DRAWS_FOR_GROUPS = 4000

---The models of these samplers need have no gradient.
local WITHOUT_GRADIENTS = { gibbs = true, metropolis = true }

local BIASED = "by the whole posterior's gradient, the combined mean of %s is off by more than its "
  .. "sd: use fewer shards, or sgbl.distributed.ep"

---Checked before the sampling, which may take hours.
---@param given string|table
---@return string method
---@return table options
local function combiner_of(given)
  local method, options = choice(CALLER, "combiner", given)
  check.argument(CALLER, 'the name in option "combiner"', method, methods.rule)
  options = methods.check(CALLER, method, options)
  for _, name in ipairs({ "model", "parameters", "names" }) do
    if options[name] ~= nil then
      check.fail(CALLER, 'option "combiner" takes no `%s`: it has the model', name)
    end
  end
  return method, options
end

---Products count the prior once in all. Each shard of a median stands in for the whole data.
---@param job sgbl.Shards
---@param method string
---@param j integer
---@return sgbl.Model
local function target_of(job, method, j)
  if method == "median" then
    return job.models[j]:with_likelihood_power(array.vector(job.sizes):sum() / job.sizes[j])
  end
  local model = job.models[j]
  local bound = job.count > 1 and kind_of(model).tail_bound
  return (bound and model:with_prior_times(bound) or model):with_prior_power(1 / job.count)
end

---One warning for all the shards that have any.
---@param warnings string[]
---@param parts sgbl.Draws[]
local function warn_of_shards(warnings, parts)
  local doubtful = {}
  for j, part in ipairs(parts) do
    doubtful[#doubtful + 1] = part.warnings[1] and j
  end
  if #doubtful > 0 then
    local text =
      "the chains of %d of %d shards are doubtful (see .shard_draws[j].warnings); shard %d: %s"
    log.warn(warnings, text, #doubtful, #parts, doubtful[1], parts[doubtful[1]].warnings[1])
  end
end

---@param job sgbl.Shards
---@param chains sgbl.ShardChains
---@param method string
---@param options table
---@return sgbl.Draws
local function combine(job, chains, method, options)
  local parts = chains:draws()
  options.model, options.seed = job.model, options.seed or seeds.child(job.seed, "combine")
  local draws = methods.run(CALLER, method, parts, options)
  warn_of_shards(draws.warnings, parts)
  if method == "median" then
    median_majority(job, parts, draws.warnings)
  elseif not WITHOUT_GRADIENTS[parts[1].method] then
    local bias = combiner_bias(job, chains.by_shard, draws)
    draws.combination.bias = bias
    if bias and bias:abs():max() > 1 then
      log.warn(draws.warnings, BIASED, job.model.names[bias:abs():argmax()])
    end
  end
  -- The seed that repeats the run is the driver's, not the combiner's.
  local stored = require("sgbl.draws.class").contents(draws)
  draws.shard_draws, draws.seed = parts, job.seed
  stored.shard_draws, stored.seed = parts, job.seed
  return draws
end

---@param job sgbl.Shards
---@param options table checked
---@param method string
---@param combiner_options table
---@return sgbl.Draws
local function approximate(job, options, method, combiner_options)
  local path = options.checkpoint
  local too_few = methods.too_few_draws(method, combiner_options, job.model.dimension)
  local is_all_there_is = job.laplace and options.correct == false
  local wanted = math.max(DRAWS_PER_PARAMETER * too_few, is_all_there_is and DRAWS_FOR_GROUPS or 0)
  local chains = shard_chains.start(job, options.sampler, wanted, function(j)
    return target_of(job, method, j)
  end)
  if chains.count * chains.length <= too_few then
    local text = 'this combiner needs more than %d draws of each shard: ask "sampler" for more, or '
      .. 'use combiner = { "consensus", weights = "diagonal" }'
    check.fail(CALLER, text, too_few)
  end

  local report = driver.run(CALLER, options, {
    label = "shards",
    collective = true,
    iterations = chains.iterations,
    stride = options.on_step and STEPS_BETWEEN_CALLS or chains.stride,
    step = function(first, count)
      local has_finished = cut.allow(chains.run_until, chains, first - 1 + count)
      for _, on_rank in ipairs(cluster.allgather(has_finished)) do
        if not on_rank then
          return cut.SHORT
        end
      end
    end,
    shown = function()
      return chains.by_shard
    end,
    objects = chains:by_name(),
    identity = path and {
      seed = job.seed,
      data = job:identity(),
      sampler = chains.identity,
      power = method == "median" and "likelihood" or "prior",
    },
    defaults = { sampler = shards.sampler_defaults(chains.identity) },
  })

  local draws = cluster.is_root and combine(job, chains, method, combiner_options)
    or log.quietly(combine, job, chains, method, combiner_options)
  return driver.note(draws, report)
end

---@param model sgbl.Model|sgbl.ShardedModel
---@param given any
---@return sgbl.Draws
return function(model, given)
  local options = check.options(CALLER, given, RULES)
  local method, combiner_options = combiner_of(options.combiner)
  -- The median is meant to differ from the posterior of all the rows, by which shard has which.
  if method == "median" then
    options.correct, options.integrate = options.correct or false, false
  end
  local opened = shards.open(CALLER, model, options.shards, options.seed, options.checkpoint)
  return finish.draws(opened, options, function(job)
    return approximate(job, options, method, combiner_options)
  end)
end

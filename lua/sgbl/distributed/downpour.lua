---Downpour SGD: sets up one worker a shard, and runs the parameter server.
local check = require("sgbl.check")
local downpour_worker = require("sgbl.distributed.downpour_worker")
local factors = require("sgbl.distributed.factors")
local rules = require("sgbl.mcmc.rules")
local seeds = require("sgbl.seeds")
local server = require("sgbl.distributed.server")
local shards = require("sgbl.distributed.shards")

local CALLER = "sgbl.distributed.downpour"

local RULES = rules.join(server.rules, downpour_worker.rules, { server_rate = { check.positive } })

---@param model sgbl.Model
---@param given table
---@return sgbl.Array x
---@return sgbl.ServerReport
return function(model, given)
  local options = check.options(CALLER, given, RULES)
  local parts = shards.open(CALLER, model, options.shards, options.seed, options.checkpoint)
  require("sgbl.mcmc.spikes").refuse(CALLER, parts.model)
  local shared, own, workers =
    { position = factors.start(parts, options.init) }, factors.of(parts), {}
  -- One divisor for all, so that each shard pulls in proportion to its rows.
  local rows = require("sgbl.array").vector(parts.sizes):mean()
  for _, j in ipairs(parts.numbers) do
    local settings =
      rules.join(options, { seed = seeds.child(parts.seed, "shard", j), rows = rows })
    workers[j] = downpour_worker.new(CALLER, own[j], shared.position, settings)
  end
  local function position()
    return shared.position:to(parts.model.storage)
  end
  local outcome = server.run({
    caller = CALLER,
    shards = parts.count,
    workers = workers,
    options = options,
    identity = server.identity(parts, options),
    shared = shared,
    gain = options.server_rate or (1 / parts.count),
    view = position,
    finish = function(outcome)
      outcome.position = position()
    end,
  })
  local x = outcome.position
  outcome.position, outcome.seed = nil, parts.seed
  return x, outcome
end

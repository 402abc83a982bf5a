---The worker of a parameter server: an optimizer that descends from the server's position.
local array = require("sgbl.array")
local check = require("sgbl.check")
local choose = require("sgbl.optim.choose")
local rules = require("sgbl.mcmc.rules")
local with_rate = require("sgbl.optim.with_rate")
local worker = require("sgbl.distributed.worker")

local downpour_worker = {}

downpour_worker.rules = {
  optimizer = { check.either(check.string, check.table), default = "adam" },
  learning_rate = { check.positive },
  batch_size = { check.integer_from(1, 2147483647) },
  init = { rules.point },
  seed = { check.seed },
}

---@type sgbl.WorkerKind
local KIND = {
  name = "Downpour",
  stored = { "position", "origin" },
  change = function(parts)
    parts.change.position:assign(parts.position):add_scaled(-1, parts.origin)
    return parts.change
  end,
  sync = function(parts, shared)
    parts.origin:assign(parts.position:assign(shared.position))
  end,
  rewind = function(parts, shared)
    parts.origin:assign(parts.position:assign(shared.position))
  end,
  before_run = function(parts)
    local multiplier = parts.optimizer.schedule(parts.steps + 1)
    parts.multiplier =
      check.argument(parts.caller, "the schedule's result", multiplier, check.nonnegative)
  end,
}

---@param caller string
---@param factor sgbl.Model
---@param start sgbl.Array
---@param options { optimizer: any, batch_size: integer?, seed: sgbl.Seed, rows: number }
---@return sgbl.ServerWorker
function downpour_worker.new(caller, factor, start, options)
  local function zeros()
    return array.zeros(factor.dimension):to(factor.storage)
  end
  local position, gradient = zeros():assign(start), zeros()
  with_rate(caller, options)
  local optimizer = choose(caller, options.optimizer, factor:unpack(position))
  return worker.new(KIND, factor, {
    caller = caller,
    engine = "descent",
    position = position,
    origin = position:copy(),
    change = { position = zeros() },
    gradient = gradient,
    gradients = factor:unpack(gradient),
    optimizer = optimizer,
    inner = optimizer,
    rows = options.rows,
    batch_size = rules.batch_size(caller, factor, options.batch_size),
    seed = options.seed,
  })
end

return downpour_worker

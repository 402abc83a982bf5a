---How many steps a driver lets its chains take at a time.
local array = require("sgbl.array")
local runtime = require("sgbl.native.runtime")

local SECONDS_IN_STRIDE, GRADIENTS_IN_PATH = 0.3, 30

---Progress and Ctrl-C are served between strides, while short ones leave threads waiting for the
---slowest chain. The draws do not depend on the stride.
---@param sampler sgbl.Sampler
---@param chains integer how many such samplers run
---@return integer
return function(sampler, chains)
  local model, plan, x = sampler.model, sampler.plan, sampler.position
  local has_batches = plan.is_stochastic and model.rows > 0
  local rows = has_batches and array.range(plan.batch_size) or nil
  local seconds = math.huge
  for _ = 1, 2 do
    local start = runtime.clock()
    model:log_density(x, rows)
    seconds = math.min(seconds, runtime.clock() - start + 1e-6)
  end
  local turns = model.needs_main_thread and chains or math.ceil(chains / runtime.threads())
  local work = seconds * turns * (plan.is_stochastic and 2 or GRADIENTS_IN_PATH)
  return math.ceil(SECONDS_IN_STRIDE / work)
end

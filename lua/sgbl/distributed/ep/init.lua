---Expectation propagation by moment sharing.
local Run = require("sgbl.distributed.ep.run")
local Workers = require("sgbl.distributed.ep.workers")
local loop = require("sgbl.loop").loop

---Every rank holds all the sites and does the same arithmetic on them, in the order of the shards.
---@param run sgbl.EpRun
---@param workers sgbl.EpWorkers
---@return sgbl.LoopResult
local function run_in_step(run, workers)
  local sites, options = run.sites, run:loop_options()
  options.collective = true
  function options.step(iteration)
    local reports = workers:update_all(sites)
    for j, report in ipairs(reports) do
      sites:accept(j, report)
    end
    local row = run.history:note(reports, sites:estimate(), sites.q)
    row.step = sites:move(1, sites.count, run:step(iteration))
  end
  return loop(options)
end

---@param model any
---@param options any
---@return sgbl.Posterior
return function(model, options)
  local run = Run.new(model, options)
  local workers <close> = Workers.new(run.shards, run.options)
  local drive = run.options.asynchronous and require("sgbl.distributed.ep.asynchronous")
    or run_in_step
  return run:finish(drive(run, workers))
end

-- sgbl's side of rbm_limit.py. Usage: sgbl rbm_limit.lua DATA_FOLDER HIDDEN UPDATES
local SWEEPS, TURNS, MOST_EXACT_UNITS = 200, 5, 25
local hidden, updates = math.floor(tonumber(arg[2]) or 0), math.floor(tonumber(arg[3]) or 0)
local chains, train = require("mnist_case")(arg[1], hidden, updates)
local rbm, states = chains.rbm, assert(chains.visible)

---@param work fun()
---@return number
local function median_seconds(work)
  local seconds = {}
  for turn = 1, TURNS do
    local start = sgbl.clock()
    work()
    seconds[turn] = sgbl.clock() - start
  end
  table.sort(seconds)
  return seconds[(TURNS + 1) // 2]
end

local batch, gradient = train:slice(1, 2 * hidden), nil
local gradient_seconds = median_seconds(function()
  gradient = chains:gradient(batch, { out = gradient })
end)
local ssd = sgbl.optim.ssd(
  rbm:copy().parameters,
  { rank = require("sgbl.rbm.recipe").rank(batch.rows, chains.gibbs_steps) }
)
local step_seconds = median_seconds(function()
  ssd:step(assert(gradient))
end)
local log_z_seconds = 0
if hidden <= MOST_EXACT_UNITS then
  log_z_seconds = median_seconds(function()
    rbm:log_z({ method = "exact" })
  end)
end

sgbl.threads(1)
local before = states:to("double")
chains:run(1)
local visible_flips = sgbl.abs(states:to("double") - before):sum() / states.rows
local sweep_nanoseconds = 1e9
  / (SWEEPS * states.rows)
  * median_seconds(function()
    chains:run(SWEEPS)
  end)
local ssd_share = step_seconds / (step_seconds + gradient_seconds)
print(sweep_nanoseconds, visible_flips, chains.flips, ssd_share, log_z_seconds)

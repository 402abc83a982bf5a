-- Measures the bytes and the costs of a round of each method for many workers, and projects from
-- them the speed-up of 10 to 1,000 workers, each a rank with a core and a network link of its own.
-- Usage: mpirun -n 2 sgbl scripts/bench/scaling.lua [GIGABITS [ROWS]]
local FAN_OUT = require("sgbl.cluster.link").FAN_OUT
local costs = require("scaling_costs")

local GIGABITS = assert(tonumber(arg[1] or 10), "expected the network's gigabits a second")
local ROWS = assert(math.tointeger(tonumber(arg[2] or 1e6)), "expected the rows of the regression")
local WORKERS = { 10, 30, 100, 300, 1000 }

---A rank that has waited for long looks for messages this often, which outweighs a network's delay.
local LATENCY = 1e-3

assert(sgbl.cluster.size == 2, "run this under mpirun -n 2")
sgbl.threads(1)

---@param cost ScalingCosts
---@return number
local function wire_seconds(cost)
  return cost.bytes * 8 / (GIGABITS * 1e9)
end

---The rows are split. Rank 0 takes every worker's message, and all of them go down the tree to
---every rank, which unpacks and combines them.
---@param cost ScalingCosts
---@param workers integer
---@return number
local function synchronous_speed_up(cost, workers)
  local depth = math.ceil(math.log(workers * (FAN_OUT - 1) + 1, FAN_OUT)) - 1
  local wire = wire_seconds(cost) * (1 + depth * FAN_OUT)
  local exchange = workers * (wire + 1.5 * cost.message + cost.update) + (1 + depth) * LATENCY
  return (cost.work + ROWS * cost.row_work)
    / (cost.work + ROWS / workers * cost.row_work + exchange)
end

---In steps a second. The server takes one message at a time, while its replies go out meanwhile.
---@param cost ScalingCosts
---@param workers integer
---@return number
local function server_speed_up(cost, workers)
  local serving = wire_seconds(cost) + cost.message + cost.update
  local round = cost.work + serving + wire_seconds(cost) + 2 * LATENCY
  return cost.work * math.min(workers / round, 1 / serving)
end

local METHODS = {
  { "Consensus", synchronous_speed_up, costs.consensus() },
  { "EP", synchronous_speed_up, costs.ep() },
  { "SNEP, `sync_every` 10", server_speed_up, costs.server("snep", 10) },
  { "SNEP, `sync_every` 100", server_speed_up, costs.server("snep", 100) },
  { "Downpour, `sync_every` 10", server_speed_up, costs.server("downpour", 10) },
}
local _, small_message = costs.message(1, 2000)
if not sgbl.cluster.is_root then
  return
end

---@param cells (string|number)[]
local function print_row(cells)
  print("| " .. table.concat(cells, " | ") .. " |")
end

---@param cells (string|number)[]
local function print_heading(cells)
  print_row(cells)
  print(("|---"):rep(#cells) .. "|")
end

---@param seconds number
---@return string
local function milliseconds(seconds)
  return (seconds >= 0.1 and "%.0f" or "%.3g"):format(1e3 * seconds)
end

print(("A small message takes %.0f microseconds one way.\n"):format(1e6 * small_message))
print_heading({
  "Method",
  "Bytes from a worker",
  "Work, ms",
  "Per 1,000 rows, ms",
  "Message, ms",
  "Update, ms",
})
for _, method in ipairs(METHODS) do
  local cost = method[3]
  print_row({
    method[1],
    ("%.0f"):format(cost.bytes),
    milliseconds(cost.work),
    cost.row_work > 0 and milliseconds(1000 * cost.row_work) or "",
    milliseconds(cost.message),
    milliseconds(cost.update),
  })
end

print(("\nProjected speed-up over one worker, at %g Gbit/s and %d rows:\n"):format(GIGABITS, ROWS))
local heading = { "Workers", table.unpack(WORKERS) }
table.insert(heading, "Stops gaining at")
print_heading(heading)
for _, method in ipairs(METHODS) do
  local cells, speed_up, cost = { method[1] }, method[2], method[3]
  for _, workers in ipairs(WORKERS) do
    table.insert(cells, ("%.0f"):format(speed_up(cost, workers)))
  end
  local best = 2
  for workers = 3, WORKERS[#WORKERS] do
    best = speed_up(cost, workers) > speed_up(cost, best) and workers or best
  end
  table.insert(cells, best < WORKERS[#WORKERS] and tostring(best) or "beyond")
  print_row(cells)
end

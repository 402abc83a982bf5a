-- Shows how the time and the peak memory of an RBM's calls grow with the rows and with the visible
-- units. Each call runs in a process of its own, on generated bits. Usage: sgbl rbm_scaling.lua
local HIDDEN, UPDATES, DENSITY, DISTINCT_ROWS = 50, 10, 0.1, 50

local SERIES = {
  { { rows = 60000, visible = 784 }, { rows = 600000, visible = 784 } },
  { { rows = 2000, visible = 6500 }, { rows = 2000, visible = 65000 } },
}
local CALLS = { "fit", "transform", "free_energy" }
local OPTIONS = { fit = { iterations = UPDATES, evaluate_every = false, seed = 3 } }

---@param field string of /proc/self/status
---@return number
local function megabytes(field)
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match(field .. ":%s*(%d+) kB")) * 1024 / 1e6
end

---Prints the seconds of one call, the memory held before it, and the peak during it.
---@param call string
---@param rows integer
---@param visible integer
local function measure(call, rows, visible)
  local rng = sgbl.rng(1)
  local distinct = rng:bernoulli(DENSITY, DISTINCT_ROWS, visible) --[[@as sgbl.Array]]
  local data = distinct:to("bits"):take(rng:integer(1, DISTINCT_ROWS, rows) --[[@as sgbl.Array]])
  local rbm = sgbl.rbm.new({ visible = visible, hidden = HIDDEN, seed = 2 })
  collectgarbage()
  -- Linux forgets the peak so far.
  assert(assert(io.open("/proc/self/clear_refs", "w")):write("5")):close()
  local before, start = megabytes("VmRSS"), sgbl.clock()
  rbm[call](rbm, data, OPTIONS[call])
  print(sgbl.clock() - start, before, megabytes("VmHWM"))
end

---@param text string
---@return string
local function quoted(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

---@param call string
---@param size { rows: integer, visible: integer }
---@return { seconds: number, before: number, peak: number }
local function measure_apart(call, size)
  local program = ("/proc/$PPID/exe --threads %d %s"):format(sgbl.threads(), quoted(arg[0]))
  local child = assert(io.popen(("%s %s %d %d"):format(program, call, size.rows, size.visible)))
  local seconds, before, peak = child:read("n", "n", "n")
  assert(child:close())
  return { seconds = seconds, before = before, peak = peak }
end

if arg[1] then
  return measure(arg[1], math.floor(tonumber(arg[2]) or 0), math.floor(tonumber(arg[3]) or 0))
end

print(
  ("%d hidden units; fit does %d updates. Each second job is 10 times the first."):format(
    HIDDEN,
    UPDATES
  )
)
print("call           rows  visible  seconds  MB before  MB at peak  growth of time, of peak")
for _, sizes in ipairs(SERIES) do
  for _, call in ipairs(CALLS) do
    local first
    for _, size in ipairs(sizes) do
      local run = measure_apart(call, size)
      local format = "%-11s %7d %8d %8.3f %10.1f %11.1f"
      io.write(format:format(call, size.rows, size.visible, run.seconds, run.before, run.peak))
      print(
        first and ("%16.1f %8.1f"):format(run.seconds / first.seconds, run.peak / first.peak) or ""
      )
      first = run
    end
  end
end

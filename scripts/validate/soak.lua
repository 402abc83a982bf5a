-- Runs long loops on generated data, and fails if the resident memory of one is not flat.
--
-- Memory is read 200 times, at even intervals. The first quarter of the run is left for the heap to
-- settle. Flat means that the median of the last quarter is at most 1 MB above that of the second.
-- A loop that keeps a record of each iteration is also allowed its KEPT_BYTES for each.
-- The collector is never forced. Several jobs run one after another, each in a process of its own.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local JOBS = require("soak_jobs")
local argparse = require("argparse")
local fs = require("sgbl.native.fs")

local READINGS, ALLOWED_MEGABYTES = 200, 1

-- The loss of each epoch; an estimate of q; the ELBO; a point. Lua's lists double as they grow, and
-- its collector lets the heap double too.
local KEPT_BYTES = { net = 4, ep = 20000, variational = 100, live_plot = 200 }

---@return number
local function resident_megabytes()
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match("VmRSS:%s*(%d+) kB")) * 1024 / 1e6
end

---@param name string
---@param seconds number
---@param out string
---@return boolean is_flat
local function soak(name, seconds, out)
  local readings = sgbl.zeros(READINGS, 3)
  local taken, iterations, start = 0, 0, nil
  local checkpoint = ("%s/soak_%s.npz"):format(out, name)
  os.remove(checkpoint)
  JOBS[name](function(iteration)
    start, iterations = start or sgbl.clock(), iteration
    local elapsed = sgbl.clock() - start
    while taken < READINGS and elapsed >= (taken + 1) * seconds / READINGS do
      taken = taken + 1
      readings[taken]:assign(sgbl.vector({ elapsed, iteration, resident_megabytes() }))
    end
    return taken < READINGS
  end, checkpoint)
  assert(taken == READINGS, name .. " ended early")

  local function median(quarter, column)
    local values = {}
    for row = (quarter - 1) * READINGS // 4 + 1, quarter * READINGS // 4 do
      values[#values + 1] = readings[row][column or 3]
    end
    return sgbl.vector(values):quantile(0.5)
  end
  local columns = { "seconds", "iteration", "megabytes" }
  sgbl.save(("%s/soak_%s.csv"):format(out, name), readings, { columns = columns })
  local kept = (KEPT_BYTES[name] or 0) * (median(4, 2) - median(2, 2)) / 1e6
  local growth = median(4) - median(2)
  local is_flat = growth <= ALLOWED_MEGABYTES + kept
  local line = "%-12s %5.0f s %10d iterations; MB by quarter: %6.1f %6.1f %6.1f %6.1f  %s"
  local verdict = growth <= ALLOWED_MEGABYTES and "flat"
    or is_flat and "grows by its record"
    or "GROWS"
  print(line:format(name, seconds, iterations, median(1), median(2), median(3), median(4), verdict))
  return is_flat
end

local names = {}
for name in pairs(JOBS) do
  names[#names + 1] = name
end
table.sort(names)

local parser =
  argparse("sgbl scripts/validate/soak.lua", "Checks that long loops hold their memory.")
parser:argument("jobs", "Which loops (default: all)."):args("*"):choices(names)
parser:option("--seconds", "For each loop.", "600"):convert(tonumber)
parser:option("--out", "Where the readings and checkpoints go.", "results"):argname("DIR")
local options = parser:parse()
fs.make_directories(options.out)
if #options.jobs == 1 then
  os.exit(soak(options.jobs[1], options.seconds, options.out))
end

---@param text string
---@return string
local function quoted(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

local all_flat = true
for _, name in ipairs(#options.jobs > 0 and options.jobs or names) do
  local command = "/proc/$PPID/exe --threads %d %s %s --seconds %g --out %s"
  command =
    command:format(sgbl.threads(), quoted(arg[0]), name, options.seconds, quoted(options.out))
  all_flat = os.execute(command) == true and all_flat
end
os.exit(all_flat)

-- Shows how time and peak memory grow when a job is made ten times larger. Each size runs in a
-- process of its own, on generated data. Usage: sgbl growth.lua [PART OF A JOB'S NAME]
local JOBS = require("growth_jobs")

---@param field string of /proc/self/status
---@return number
local function megabytes(field)
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match(field .. ":%s*(%d+) kB")) * 1024 / 1e6
end

---Prints the seconds of one job, and the peak of memory during it.
---@param job GrowthJob
---@param size integer
local function measure(job, size)
  local work = job.prepare(size)
  collectgarbage()
  -- Linux forgets the peak so far.
  assert(assert(io.open("/proc/self/clear_refs", "w")):write("5")):close()
  local start = sgbl.clock()
  work()
  print(sgbl.clock() - start, megabytes("VmHWM"))
end

---@param index integer of the job
---@param size integer
---@return number seconds
---@return number megabytes
local function measure_apart(index, size)
  local script = "'" .. arg[0]:gsub("'", "'\\''") .. "'"
  local command = "/proc/$PPID/exe --threads %d %s %d %d"
  local child = assert(io.popen(command:format(sgbl.threads(), script, index, size)))
  local seconds, peak = child:read("n", "n")
  assert(child:close())
  return seconds, peak
end

if arg[2] then
  return measure(JOBS[tonumber(arg[1])], math.floor(tonumber(arg[2]) or 0))
end

print(("%-36s %9s %9s %7s   growth of time, of memory"):format("job", "size", "seconds", "MB"))
for index, job in ipairs(JOBS) do
  if job.name:find(arg[1] or "", 1, true) then
    local seconds, peak = measure_apart(index, job.size)
    local large_seconds, large_peak = measure_apart(index, 10 * job.size)
    local line = ("%-36s %9d %9.3f %7.0f"):format(job.name, job.size, seconds, peak)
    print(("%s %16.1f %10.1f"):format(line, large_seconds / seconds, large_peak / peak))
    io.stdout:flush()
  end
end

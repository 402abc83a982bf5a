-- Makes and drops 10,000 arrays of 1 MB, and prints the most memory the process ever held.
local ARRAYS, DOUBLES_IN_A_MEGABYTE = 10000, 125000

local start = sgbl.clock()
local x = sgbl.zeros(DOUBLES_IN_A_MEGABYTE)
for _ = 1, ARRAYS do
  x = x + 1
end
assert(x[1] == ARRAYS)

local status <close> = assert(io.open("/proc/self/status"))
local peak = tonumber(status:read("a"):match("VmHWM:%s*(%d+) kB")) * 1024 / 1e6
print(
  ("%d arrays of 1 MB in %.2f s; peak memory %.1f MB"):format(ARRAYS, sgbl.clock() - start, peak)
)

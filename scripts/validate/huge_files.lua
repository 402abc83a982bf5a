-- Times the refusal of huge headers, bombs and deep nesting, each in a new process with 1 GB of
-- address space. It passes if each takes under a second and names the file and the cause.
--
--   sgbl scripts/validate/huge_files.lua
package.path = arg[0]:gsub("[^/]*$", "../../tests/?.lua;") .. package.path
local files = require("support.files")
local program = require("support.program")

local BOMB_MEBIBYTES, MOST_SECONDS = 10240, 1

-- It prints the message, and the peak of its memory in kB.
local CHILD = [[
local reader, path, format = ...
print(select(2, pcall(sgbl[reader], path, { format = format })))
print(io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)"))]]

local scratch <close> = files.scratch()
scratch.write("child.lua", CHILD)

local failures = 0
print(("%-24s %10s %8s %8s"):format("file", "bytes", "seconds", "peak MB"))
for _, case in ipairs(require("support.huge_files")(BOMB_MEBIBYTES)) do
  scratch.write(case.name, case.bytes)
  local command = 'ulimit -v 1000000; TIMEFORMAT=%%R; time "$SGBL" child.lua %s %s %s'
  local result = program.shell(
    command:format(case.reader, case.name, case.format or ""),
    { folder = scratch.folder, env = { LC_ALL = "C" } }
  )
  local message, peak = result.stdout:match("^(.*)\n(%d+)\n$")
  local seconds = tonumber(result.stderr:match("([%d.]+)\n$"))
  local is_clear = message
    and message:find(case.name, 1, true)
    and message:find(case.cause, 1, true)
  print(("%-24s %10d %8.3f %8.0f"):format(case.name, #case.bytes, seconds, (peak or 0) / 1000))
  if not is_clear or seconds >= MOST_SECONDS then
    failures = failures + 1
    print("  FAILED: " .. (message or result.stderr))
  end
end
assert(failures == 0, failures .. " files were not refused in time, or not clearly")

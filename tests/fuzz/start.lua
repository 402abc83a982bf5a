-- Returns the function that fuzzer.c calls with each input. An error that it raises is a finding.
package.path = "tests/?.lua;" .. package.path
package.loaded["fuzz.message_of"] = ...
local log = require("sgbl.log")
local oracle = require("fuzz.oracle")
local target = require("fuzz.targets." .. os.getenv("SGBL_FUZZ_TARGET"))

-- With a folder for findings the run goes on, and keeps one input for each kind of message.
local findings = os.getenv("SGBL_FUZZ_FINDINGS")
local seen, count = {}, 0

local function keep(bytes, message)
  local kind = message:match("[^\n]*"):gsub('%b""', ""):gsub("[^%a]", ""):sub(1, 100)
  if seen[kind] or count >= 50 then
    return
  end
  seen[kind], count = true, count + 1
  local path = ("%s/lua-%d-%d"):format(findings, os.time(), count)
  local file <close> = assert(io.open(path, "wb"))
  file:write(bytes)
  io.stderr:write(("FINDING %s: %s\n"):format(path, message))
end

sgbl.threads(1)

return function(bytes)
  oracle.input = bytes
  local passed, message = xpcall(log.quietly, debug.traceback, target.run, bytes)
  if not passed and findings then
    keep(bytes, tostring(message))
  elseif not passed then
    error(message, 0)
  end
end

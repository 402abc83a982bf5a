-- Runs threaded work for scripts/races, where ThreadSanitizer is the judge: run.lua THREADS...
local log = require("sgbl.log")
local work = require("work")

for _, threads in ipairs(arg) do
  sgbl.threads(math.tointeger(threads))
  for _, name in ipairs(require("sgbl.base.sorted_keys")(work)) do
    local start = sgbl.clock()
    log.quietly(work[name])
    print(("%s on %d threads: %.1f s"):format(name, threads, sgbl.clock() - start))
  end
end

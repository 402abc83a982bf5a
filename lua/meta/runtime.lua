---@meta

---@class sgbl
local sgbl = {}

---Returns the number of threads, after setting it if `count` is given. It starts as `--threads`,
---else `$SGBL_THREADS`, else the number of cores this process may use. Results do not depend on it.
---```lua
---local before = sgbl.threads()
---sgbl.threads(1)
---sgbl.threads(before)
---```
---@param count? integer from 1 to 1024
---@return integer
function sgbl.threads(count) end

---Returns wall-clock seconds since some fixed moment. `os.clock` instead adds up the processor time
---of all threads.
---```lua
---local start = sgbl.clock()
---print(sgbl.clock() - start)
---```
---@return number seconds
function sgbl.clock() end

---Functions that are globals at the prompt, beside `help` and `apropos`.
local check = require("sgbl.check")
local display = require("sgbl.prompt.display")
local runtime = require("sgbl.native.runtime")
local sgbl = require("sgbl")
local sorted_keys = require("sgbl.base.sorted_keys")
local workspace = require("sgbl.prompt.workspace")

local prompt = {}

---Lists your variables, each with a few words on its value.
---```lua
---X = sgbl.zeros(3, 4)
---who()
---```
function prompt.who()
  local variables = workspace.variables()
  for _, name in ipairs(sorted_keys(variables)) do
    local value = variables[name]
    if not rawequal(value, prompt[name] or rawget(sgbl, name)) then
      print(("%-15s %s"):format(name, display.brief(value)))
    end
  end
end

---Calls a function, prints the time it took and returns its results. The processor time is that of
---all threads together.
---```lua
---local Z = time(sgbl.zeros, 100, 100)
---```
---@param f function
---@param ... any its arguments
---@return any ... its results
function prompt.time(f, ...)
  check.argument("time", "f", f, check.callback)
  local wall_start, processor_start = runtime.clock(), os.clock()
  local results = table.pack(f(...))
  local wall, processor = runtime.clock() - wall_start, os.clock() - processor_start
  print(("%.6f s elapsed, %.6f s of processor time"):format(wall, processor))
  return table.unpack(results, 1, results.n)
end

return prompt

-- The child process of support.examples: sgbl example_runner.lua JOBS RESULTS, in a folder of its
-- own. It writes down each failure, and the options that each function turned out to accept.
local check = require("sgbl.check")
local lfs = require("lfs")
local tools = require("sgbl.prompt.tools")

local results = assert(io.open(arg[2], "w"))
results:setvbuf("no")
io.stdout:setvbuf("no")

-- Only a function's first check is of the user's options: later ones are of what it passes on.
local check_options, has_checked = check.options, {}
function check.options(caller, options, rules)
  for name, rule in pairs(has_checked[caller] and {} or rules) do
    results:write(("option(%q, %q, %s)\n"):format(caller, name, rule.default ~= nil))
  end
  has_checked[caller] = true
  return check_options(caller, options, rules)
end

-- Blocks are joined as the prompt would take them: their top-level locals become variables.
local keep_locals = require("sgbl.prompt.locals")

local function run_block(block, variables)
  if block.command then
    assert(os.execute(block.command), ("the commands at line %d"):format(block.line))
    return
  elseif block.file then
    local file <close> = assert(io.open(block.file, "w"))
    assert(file:write(block.code, "\n"))
    return
  end
  local code = ("\n"):rep(block.line - 1) .. block.code
  assert(load(code, "=" .. block.place))
  assert(load(keep_locals(code), "=" .. block.place, "t", variables))()
end

local home = lfs.currentdir()
for number, job in ipairs(dofile(arg[1])) do
  local folder = home .. "/" .. number
  assert(lfs.mkdir(folder) and lfs.chdir(folder))
  local variables = setmetatable({ arg = {}, who = tools.who, time = tools.time }, { __index = _G })
  for _, block in ipairs(job) do
    results:write(("started(%q)\n"):format(block.place))
    io.stdout:write("\f") -- parts the output of the blocks
    local succeeded, message = pcall(run_block, block, variables)
    if not succeeded then
      message = block.place .. " fails: " .. tostring(message):match("[^\n]*")
      results:write(("failed(%q, %s)\n"):format(message, block.command ~= nil))
      break
    end
  end
end
results:write("finished()\n")

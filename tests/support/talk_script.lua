-- Runs one of the talk's scripts in a folder. Returns its CSV, and the outcome of the process.
local assert = require("luassert")
local program = require("support.program")
local sgbl = require("sgbl")

return function(folder, name, flags)
  local script = program.quote(program.absolute("scripts/" .. name .. ".lua"))
  local outcome = program.shell(("$SGBL %s --out . %s"):format(script, flags), { folder = folder })
  assert.equal(0, outcome.status, outcome.stderr)
  local stem = folder .. "/" .. name
  assert.equal("\137PNG", program.read_file(stem .. ".png"):sub(1, 4))
  return sgbl.load(stem .. ".csv"), outcome
end

-- Runs the scripts that fit a user's file, in a scratch folder of support.files.
local assert = require("luassert")
local program = require("support.program")

local model_scripts = {}

function model_scripts.run(scratch, script, flags)
  local path = program.quote(program.absolute("scripts/" .. script .. ".lua"))
  return program.shell(("$SGBL %s %s"):format(path, flags), { folder = scratch.folder })
end

function model_scripts.output(scratch, script, flags)
  local child = model_scripts.run(scratch, script, flags)
  assert.equal(0, child.status, child.stderr)
  return child.stdout, child.stderr
end

function model_scripts.assert_refused(scratch, text, script, flags)
  local child = model_scripts.run(scratch, script, flags)
  assert.equal(1, child.status)
  assert.matches(text, child.stderr, 1, true)
  assert.not_matches("traceback", child.stderr)
end

return model_scripts

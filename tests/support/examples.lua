-- Runs the examples of the help and the manual in a child process.
local program = require("support.program")
local write_data = require("support.example_data")

local examples = {}

local function as_lua(jobs)
  local lines = { "return {" }
  for _, job in ipairs(jobs) do
    table.insert(lines, "{")
    for _, block in ipairs(job) do
      local format = "{ place = %q, line = %d, code = %q, file = %q, command = %q },"
      table.insert(
        lines,
        format:format(block.place, block.line, block.code, block.file, block.command)
      )
    end
    table.insert(lines, "},")
  end
  return table.concat(lines, "\n") .. "}"
end

-- A job is a list of blocks that share their variables and an empty folder. A block has `place`,
-- `line`, and Lua `code`, or `code` to write to a `file`, or a shell `command`. Returns the
-- failures; for each function that was called, whether each of its options has a default; and what
-- each block printed, on stdout and stderr.
function examples.run(jobs)
  local scratch <close> = program.scratch_folder()
  local folder = scratch.path
  write_data(folder)
  program.write_file(folder .. "/jobs", as_lua(jobs))
  program.write_file(folder .. "/results", "")
  local runner = program.absolute("tests/support/example_runner.lua")
  local child = program.shell(('"$SGBL" %s jobs results 2>&1'):format(program.quote(runner)), {
    folder = folder,
    env = {
      SGBL_DATA = folder,
      HOME = folder,
      XDG_CACHE_HOME = folder,
      DISPLAY = "",
      WAYLAND_DISPLAY = "",
    },
  })
  local printed = {}
  for text in child.stdout:gmatch("\f([^\f]*)") do
    table.insert(printed, text)
  end

  local failures, options, current, finished = {}, {}, "the runner", false
  local events = {}
  local count = 0
  function events.started(place)
    current, count = place, count + 1
  end
  function events.failed(message, shows_output)
    table.insert(failures, shows_output and message .. "\n" .. printed[count] or message)
  end
  function events.option(caller, name, has_default)
    options[caller] = options[caller] or {}
    options[caller][name] = has_default
  end
  function events.finished()
    finished = true
  end
  assert(loadfile(folder .. "/results", "t", events))()
  if not finished or child.status ~= 0 then
    local format = "%s ended the process with status %d:\n%s"
    events.failed(format:format(current, child.status, child.stdout:sub(-4000)))
  end
  return failures, options, printed
end

return examples

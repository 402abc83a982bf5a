-- Runs the examples of the help and the manual in a child process.
local program = require("support.program")
local write_data = require("support.example_data")

local examples = {}

-- The ```lua blocks of a Markdown text, as one job.
function examples.blocks_of(place, text)
  local blocks, open, number = {}, nil, 0
  for line in (text .. "\n"):gmatch("(.-)\n") do
    number = number + 1
    local fence, language = line:match("^%s*(```+)(%w*)%s*$")
    if fence and not open then
      open = { fence = fence, language = language, line = number + 1 }
    elseif open and fence == open.fence then
      if open.language == "lua" then
        table.insert(blocks, { place = place, line = open.line, code = table.concat(open, "\n") })
      end
      open = nil
    elseif open then
      table.insert(open, line)
    end
  end
  return blocks
end

local function as_lua(jobs)
  local lines = { "return {" }
  for _, job in ipairs(jobs) do
    table.insert(lines, "{")
    for _, block in ipairs(job) do
      local format = "{ place = %q, line = %d, code = %q },"
      table.insert(lines, format:format(block.place, block.line, block.code))
    end
    table.insert(lines, "},")
  end
  return table.concat(lines, "\n") .. "}"
end

-- A job is a list of { place, line, code } that share their variables and an empty folder. Returns
-- the failures, and for each function that was called, whether each of its options has a default.
function examples.run(jobs)
  local scratch <close> = program.scratch_folder()
  local folder = scratch.path
  write_data(folder)
  program.write_file(folder .. "/jobs", as_lua(jobs))
  program.write_file(folder .. "/results", "")
  local runner = program.absolute("tests/support/example_runner.lua")
  local child = program.run({ runner, "jobs", "results" }, {
    folder = folder,
    env = { SGBL_DATA = folder, XDG_CACHE_HOME = folder, DISPLAY = "", WAYLAND_DISPLAY = "" },
  })

  local failures, options, current, finished = {}, {}, "the runner", false
  local events = {}
  function events.started(place)
    current = place
  end
  function events.failed(message)
    table.insert(failures, message)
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
    events.failed(format:format(current, child.status, child.stderr:sub(-4000)))
  end
  return failures, options
end

return examples

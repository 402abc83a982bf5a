-- The public names of the product, and the record of those that have been released.
local commands = require("support.api.commands")
local new_findings = require("support.api.findings")
local program = require("support.program")
local uncovered = require("support.api.uncovered")
local write_data = require("support.example_data")

local api = { RECORD = "tests/api/lua.txt" }

local function survey_lua(findings)
  local scratch <close> = program.scratch_folder()
  local folder = scratch.path
  write_data(folder)
  local env = { HOME = folder, SGBL_DATA = folder, XDG_CACHE_HOME = folder }
  env.DISPLAY, env.WAYLAND_DISPLAY = "", ""
  local script = program.absolute("tests/support/api/survey.lua")
  local child = program.run({ "--threads", "1", script }, { folder = folder, env = env })
  assert(child.status == 0, child.stderr:sub(-4000))
  for line in io.lines(folder .. "/lines") do
    findings.add(line)
  end
  for problem in io.lines(folder .. "/problems") do
    findings.complain("%s", problem)
  end
end

-- The lines that describe the product, and the places where it and its documentation differ.
function api.survey()
  local findings = new_findings()
  survey_lua(findings)
  commands.program(findings)
  commands.scripts(findings)
  commands.environment(findings)
  return findings.lines(), findings.problems()
end

function api.recorded()
  local lines = {}
  for line in io.lines(api.RECORD) do
    lines[#lines + 1] = line:match("^[^#].*")
  end
  return lines
end

-- The lines of the first list that are not in the second.
function api.missing(lines, from)
  local has, missing = {}, {}
  for _, line in ipairs(from) do
    has[line] = true
  end
  for _, line in ipairs(lines) do
    missing[#missing + 1] = not has[line] and line or nil
  end
  return missing
end

-- The recorded lines that the product has lost, and the changelog has no upgrade step for.
function api.lost(lines)
  return uncovered(api.missing(api.recorded(), lines), program.read_file("CHANGELOG.md"))
end

api.ADVICE = 'Bring these back, or give them a row in a table "Removed" of CHANGELOG.md:'

return api

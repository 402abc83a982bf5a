-- Shell blocks of the manual that a test cannot run, and what is checked of them instead.
local lfs = require("lfs")
local program = require("support.program")

local commands = {}

-- A block in which one of these patterns occurs is only checked. Each line starts with a space.
local CANNOT_RUN = {
  ["changes the system"] = { " sudo ", " apt[ -]", " dpkg[ -]", "[ =]/opt/", "[ =]/usr/local" },
  ["builds or installs sgbl"] = {
    " cmake ",
    " cpack ",
    " luarocks ",
    " pip ",
    "scripts/quickstart",
    "scripts/setup",
    "scripts/build",
  },
  ["needs an installed sgbl"] = { "pkg%-config ", "share/sgbl" },
  ["is a test itself"] = {
    " ctest ",
    "scripts/test",
    "scripts/lint",
    "scripts/races",
    "scripts/emulate",
    "%.ci/run",
    " tests/",
  },
  ["writes to the checkout"] = { "scripts/reference%.lua", "scripts/pictures%.lua" },
  ["uses the network"] = { " git clone ", " curl ", "datasets%.download", "%-%-host " },
  ["needs Slurm"] = { " sbatch ", " srun ", " scancel ", "#SBATCH" },
  ["takes minutes, or needs real data"] = {
    "%f[%w_$]DATA%f[^%w_]",
    "scripts/bench/",
    "scripts/fuzz",
    "scripts/validate/",
    "scripts/fig%d",
    "scripts/table%d",
    "scripts/talk_",
    "scripts/sgld_convergence",
  },
}

local FOLDERS = { scripts = true, examples = true, tests = true, [".ci"] = true }

-- The script to which another hands its arguments.
local HANDS_ON = { ["scripts/quickstart"] = "scripts/fig2.lua" }

-- Ends a script as soon as it has accepted its command line.
local PARSE_ONLY = [[
  local parser = getmetatable(require("argparse")()).__index
  local parse = parser.parse
  function parser.parse(...)
    parse(...)
    os.exit(0)
  end
]]

-- The commands of a block, each as a list of words without their quotes.
local function split(code)
  local list, word, position = { {} }, nil, 1
  code = code:gsub("\\\n", " ") .. "\n"
  while position <= #code do
    local piece = code:match("^%b''", position)
      or code:match('^%b""', position)
      or not word and code:match("^#[^\n]*", position)
      or code:sub(position, position)
    position = position + #piece
    if piece:find("^[%s;&|<>()]$") then
      local words = list[#list]
      words[#words + 1] = word
      word = nil
      list[#list + 1] = not piece:find("[ \t]") and {} or nil
    elseif word or not piece:find("^#") then
      word = (word or "") .. (piece:match("^['\"](.*).$") or piece)
    end
  end
  return list
end

local function problem_of_script(path, arguments)
  if not lfs.attributes(path) then
    return "there is no " .. path
  elseif lfs.attributes(path, "mode") ~= "file" then
    return nil
  end
  path = HANDS_ON[path] or path
  local source = program.read_file(path)
  if path:find("%.lua$") and (source:find("argparse") or source:find("%.parse%(")) then
    local scratch <close> = program.scratch_folder()
    local words = { "-e", PARSE_ONLY, program.absolute(path), table.unpack(arguments) }
    local child = program.run(words, { folder = scratch.path })
    return child.status ~= 0 and ("%s refuses its arguments: %s"):format(path, child.stderr) or nil
  elseif path:find("%.py$") then
    for _, argument in ipairs(arguments) do
      local flag = argument:match("^%-%-[%w-]+")
      if
        flag and not (source .. program.read_file("scripts/bench/sides.py")):find(flag, 1, true)
      then
        return ("%s has no flag %s"):format(path, flag)
      end
    end
  end
  return nil
end

local function problem_of_command(words)
  for position, word in ipairs(words) do
    local path = word:match("share/sgbl/(.+)") or word:gsub("^%./", "")
    if word == "-e" and position > 1 and words[position - 1]:find("sgbl$") then
      return (select(2, load(words[position + 1] or "no code")))
    elseif FOLDERS[path:match("^([^/]*)/")] and not path:find("[$*]") then
      return problem_of_script(path, { table.unpack(words, position + 1) })
    end
  end
  return nil
end

function commands.can_run(code)
  local text = (" " .. code .. " "):gsub("%s+# [^\n]*", ""):gsub("[\n(]", " ")
  for _, patterns in pairs(CANNOT_RUN) do
    for _, pattern in ipairs(patterns) do
      if text:find(pattern) then
        return false
      end
    end
  end
  return true
end

-- Checks the syntax, that the project's files exist, and that its scripts take their arguments.
-- Returns the first problem.
function commands.check(code)
  local syntax = program.shell("bash -n", { input = code })
  if syntax.status ~= 0 then
    return syntax.stderr
  end
  for _, words in ipairs(split(code)) do
    local problem = problem_of_command(words)
    if problem then
      return problem
    end
  end
  return nil
end

return commands

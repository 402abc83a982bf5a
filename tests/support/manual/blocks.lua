-- Runs or checks every fenced block of a page. docs/contributing.md lists the kinds.
local commands = require("support.manual.commands")
local examples = require("support.examples")
local markdown = require("support.manual.markdown")
local matches = require("support.manual.output")
local mpi = require("support.mpi")
local program = require("support.program")

local MARKS = {
  console = { varies = true },
  text = { output = true, ["output varies"] = true },
}

local LOOKS_LIKE_CODE = {
  "^sgbl[> ] ?[^%d ]",
  "^[%w./]*build/sgbl ",
  "^[./]*scripts/%S+",
  "^mpirun %-",
  "^sudo ",
  "^export %u",
  "^local [%a_]",
  "^#!",
  "^#include",
}

-- The page's folder is made to look like a built checkout, with `sgbl` on the PATH too.
local function shell_command(code)
  local build = program.path:match("^(.*)/")
  local start = [[
    for folder in scripts examples; do ln -sfn "$CHECKOUT/$folder" "$folder"; done
    ln -sfn "$BUILD" build
    lua5.4() {
      LD_PRELOAD=$(ldd "$SGBL" | awk '/lib[at]san/ { print $3 }') command lua5.4 "$@"
    }
  ]]
  return ("env %s OMPI_MCA_rmaps_base_oversubscribe=1 %s %s %s:$PATH bash -e -c %s"):format(
    mpi.variables(),
    program.quote("CHECKOUT=" .. program.absolute(".")),
    program.quote("BUILD=" .. build),
    program.quote("PATH=" .. build),
    program.quote(start .. code)
  )
end

local function without_indentation(code)
  return ("\n" .. code .. "\n"):gsub("\n%s+", "\n")
end

-- A line with only `...`, in a comment or not, parts the pieces of an excerpt.
local function problem_of_excerpt(code, names)
  local listing = program.shell(("find examples include src tests %s"):format(names)).stdout
  local pieces = without_indentation(code):gsub("\n[/*# ]*%.%.%.[/* ]*\n", "\n\0\n")
  for path in listing:gmatch("[^\n]+") do
    local source, position = without_indentation(program.read_file(path)), 1
    for piece in pieces:gmatch("[^\0]+") do
      position = position and select(2, source:find(piece, position, true))
    end
    if position then
      return nil
    end
  end
  return "is not an excerpt of a file in examples/, include/, src/ or tests/"
end

-- Each kind returns a problem, or nil and a step for `examples.run`, or nothing.
local KINDS = {}

function KINDS.lua(block)
  if block.file then
    return (select(2, load(block.code)))
  end
  return nil, { code = block.code }
end

function KINDS.sh(block)
  if block.file or not commands.can_run(block.code) then
    return commands.check(block.code)
  end
  return nil, { command = shell_command(block.code) }
end

function KINDS.console(block)
  local typed, shown = {}, {}
  for _, line in ipairs(block) do
    local entry = line:match("^sgbl> ?(.*)") or line:match("^  %.%.%. (.*)")
    table.insert(entry and typed or shown, entry or line)
  end
  if #typed == 0 then
    return "has no line that starts with sgbl>"
  end
  -- On a pipe, errors count the lines of the whole input, and on a terminal those of the entry.
  local format = [[printf '%%s\n' %s | "$SGBL" -i 2>&1 | sed -E 's/stdin:[0-9]+:/stdin:1:/']]
  local command = format:format(program.quote(table.concat(typed, "\n")))
  return nil, { command = command, shown = table.concat(shown, "\n"), marks = block.marks }
end

function KINDS.c(block)
  return problem_of_excerpt(block.code, "-name '*.[ch]'")
end

function KINDS.cmake(block)
  return problem_of_excerpt(block.code, "-name CMakeLists.txt -o -name '*.cmake'")
end

-- tests/python/manual_test.py runs these.
function KINDS.python() end

function KINDS.json(block)
  local format = 'io.open("block.json", "w"):write(%q):flush() sgbl.load("block.json")'
  return nil, { code = format:format(block.code) }
end

function KINDS.text(block, previous_step)
  if block.marks ~= "" then
    if not previous_step then
      return "shows output, but the block before it did not run"
    end
    previous_step.shown, previous_step.marks = block.code, block.marks
    return nil
  end
  for _, line in ipairs(block) do
    for _, pattern in ipairs(LOOKS_LIKE_CODE) do
      if line:find(pattern) then
        return "has code, so its language is not text: " .. line
      end
    end
  end
  return nil
end

local function problem_of_fence(block)
  if block.is_open then
    return "is never closed"
  elseif not KINDS[block.language] then
    return "needs one of the languages lua, sh, console, c, cmake, python, json and text"
  elseif block.marks ~= "" and not (MARKS[block.language] or {})[block.marks] then
    return ("cannot be marked %q"):format(block.marks)
  end
  return nil
end

local function is_named_later(blocks, position)
  for later = position + 1, #blocks do
    if (blocks[later].code or ""):find(blocks[position].file:match("^[^.]*"), 1, true) then
      return true
    end
  end
  return false
end

-- Returns the problems of a Markdown text, which is called `page` in them.
return function(page, text)
  local blocks, problems, steps, previous_step = markdown.split(text), {}, {}, nil
  local function complain(line, problem)
    problems[#problems + 1] = problem and ("%s:%d: the block %s"):format(page, line, problem)
  end
  for position, block in ipairs(blocks) do
    local problem, step = problem_of_fence(block), nil
    if not problem then
      problem, step = KINDS[block.language](block, previous_step)
    end
    complain(block.line, problem)
    if block.file and not problem then
      complain(
        block.line,
        not is_named_later(blocks, position) and "is a file that no block uses" or nil
      )
      table.insert(steps, { place = page, line = block.line, file = block.file, code = block.code })
    elseif step then
      step.place, step.line = page, block.line
      table.insert(steps, step)
    end
    previous_step = step
  end

  local failures, _, printed = examples.run({ steps })
  for position, step in ipairs(#failures == 0 and steps or {}) do
    if step.shown and not matches(step.shown, printed[position], step.marks:find("varies")) then
      complain(step.line, "does not print what the page shows, but:\n" .. printed[position])
    end
  end
  return table.move(failures, 1, #failures, #problems + 1, problems)
end

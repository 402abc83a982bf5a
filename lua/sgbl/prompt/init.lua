---The prompt of the sgbl program, on a terminal or a pipe.
local Session = require("sgbl.prompt.session")
local interrupt = require("sgbl.native.interrupt")
local runtime = require("sgbl.native.runtime")
local tools = require("sgbl.prompt.tools")

local prompt = {}

local FIRST_PROMPT, NEXT_PROMPT = "sgbl> ", "  ... "

---@param line string
---@return string? code nil if the line has no prompt before it
local function after_prompt(line)
  return line:match("^%s*sgbl> ?(.*)$") or line:match("^  %.%.%. (.*)$")
end

---Splits text into lines. Of a transcript it keeps what was typed, without prompts and output.
---@param text string
---@return string[]
function prompt.lines_of(text)
  local lines, is_transcript = {}, after_prompt(text:match("^\n*([^\n]*)")) ~= nil
  for line in (text:gsub("\r\n", "\n"):gsub("\n$", "") .. "\n"):gmatch("(.-)\n") do
    table.insert(lines, is_transcript and (after_prompt(line) or "") or line)
  end
  return lines
end

---The file that an environment variable names, else `name` in the home folder; none if it is empty.
---@param variable string
---@param name string
---@return string?
local function personal_file(variable, name)
  local home = os.getenv("HOME")
  local path = os.getenv(variable) or (home and home .. "/" .. name)
  return path ~= "" and path or nil
end

---@param session sgbl.prompt.Session
local function run_startup_file(session)
  local path = personal_file("SGBL_STARTUP", ".sgblrc.lua")
  local file = path and io.open(path)
  if file then
    file:close()
  end
  if file or (path and os.getenv("SGBL_STARTUP")) then
    session:attempt(dofile, path)
  end
end

---@param text string
---@return string[]
local function complete(text)
  return require("sgbl.prompt.complete")(text)
end

---@return boolean succeeded
local function run_on_terminal()
  local editor = require("sgbl.native.editor")
  local wants_color = (os.getenv("NO_COLOR") or "") == "" and os.getenv("TERM") ~= "dumb"
  local session = Session.new({ in_color = wants_color and runtime.is_terminal(2) })
  local history = personal_file("SGBL_HISTORY", ".sgbl_history")
  if history then
    editor.load_history(history)
  end
  print(
    ("sgbl %s. help() lists what there is, ?name explains it, Ctrl-D leaves."):format(
      runtime.version
    )
  )
  run_startup_file(session)

  function session.on_statement(statement)
    editor.remember(statement, history)
  end
  while not session.has_ended do
    local text = editor.read(#session.lines == 0 and FIRST_PROMPT or NEXT_PROMPT, complete)
    if text == nil then
      break
    elseif text == false or not session:add_lines(prompt.lines_of(text)) then
      session:clear()
    end
  end
  return true
end

---With -i, input that is not a terminal is served line by line, whatever fails.
---@return boolean succeeded
local function run_line_by_line()
  local session, succeeded = Session.new({ counts_lines = true }), true
  while not session.has_ended and not interrupt.pending() do
    local line = io.stdin:read("l")
    if not line then
      break
    end
    succeeded = session:add_lines(prompt.lines_of(line)) and succeeded
  end
  return session:finish() and succeeded
end

---@return boolean succeeded
local function run_piped()
  local session = Session.new({ counts_lines = true })
  local text, problem = io.stdin:read("a")
  if not text then
    session:complain("cannot read the input: " .. problem)
    return false
  end
  return session:add_lines(prompt.lines_of(text)) and session:finish()
end

---Makes `who` and the like globals.
function prompt.add_tools()
  for name, tool in pairs(tools) do
    if rawget(_G, name) == nil then
      rawset(_G, name, tool)
    end
  end
end

---@param interactive boolean whether -i was given
---@return boolean succeeded
function prompt.run(interactive)
  prompt.add_tools()
  if runtime.is_terminal(0) then
    return run_on_terminal()
  elseif interactive then
    return run_line_by_line()
  end
  return run_piped()
end

return prompt

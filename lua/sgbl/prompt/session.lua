---Takes lines of input, gathers them into statements, runs those and prints what comes of it.
local compile = require("sgbl.prompt.compile")
local display = require("sgbl.prompt.display")
local interrupt = require("sgbl.native.interrupt")
local runtime = require("sgbl.native.runtime")
local sgbl = require("sgbl")
local workspace = require("sgbl.prompt.workspace")

---@class sgbl.prompt.Session
---@field lines string[] of a statement that is not yet complete
---@field lines_before integer so that errors in piped input give its line numbers
---@field counts_lines boolean
---@field in_color boolean
---@field on_statement? fun(statement: string) gets each one whole, before it runs
---@field has_ended boolean the user asked to leave
local Session = {}
Session.__index = Session

---@param options { counts_lines?: boolean, in_color?: boolean }
---@return sgbl.prompt.Session
function Session.new(options)
  return setmetatable({
    lines = {},
    lines_before = 0,
    counts_lines = options.counts_lines or false,
    in_color = options.in_color or false,
    has_ended = false,
  }, Session)
end

---Keeps the frames of the user's own code, if they say more than the message does. An error that
---sgbl did not mean to raise keeps them all.
---@param report string
---@return string
local function trim_traceback(report)
  local message, stack = report:match("^(.*)\nstack traceback:(.*)$")
  if not message or message:find("^%[sgbl%]") then
    return report
  end
  local frames = {}
  for frame in stack:gmatch("\n\t[^[(\n][^\n]*") do
    table.insert(frames, (frame:gsub("in field 'run_typed'$", "at the prompt")))
  end
  return #frames > 1 and message .. "\nstack traceback:" .. table.concat(frames) or message
end

---@param message string
function Session:complain(message)
  local label = self.in_color and "\27[1;31merror:\27[0m " or "error: "
  io.stdout:flush()
  io.stderr:write(label, runtime.printable(message, true), "\n")
end

---Runs an action of the user's, which an error or Ctrl-C may end.
---@param action function
---@param ... any
---@return boolean succeeded
function Session:attempt(action, ...)
  local succeeded, report = interrupt.catch(action, ...)
  if not succeeded then
    self:complain(trim_traceback(report) .. require("sgbl.prompt.hints").for_error(report))
  end
  io.stdout:flush()
  return succeeded
end

---@param _ sgbl.prompt.Session
---@param values table packed
function Session.show(_, values)
  print(display.values(values))
end

---@param hint? string
local function advise(hint)
  if hint then
    io.stdout:flush()
    io.stderr:write(hint, "\n")
  end
end

---@param session sgbl.prompt.Session
---@param compiled sgbl.prompt.Compiled
---@param code string
local function evaluate(session, compiled, code)
  advise(code:find("<-", 1, true) and require("sgbl.prompt.hints").for_misreading(code))
  local values = table.pack(compiled.run_typed())
  if values.n == 0 then
    return
  end
  workspace.environment.ans = values[1]
  if not compiled.silent then
    session:show(values)
  end
  advise(values[1] == nil and require("sgbl.prompt.hints").for_nil(code) or nil)
end

---@param command string
local function run_in_shell(command)
  local succeeded, cause, number = os.execute(command)
  if not succeeded then
    error(("the command ended with %s %d"):format(cause == "exit" and "status" or cause, number), 0)
  end
end

---The action for a line that is not Lua, if this is one.
---@param line string
---@return function? action, any argument
function Session:command_in(line)
  local mark, rest = line:match("^%s*([?!]%??)%s*(.-)%s*$")
  local word = line:match("^%s*(%a+)%s*$") or line:match("^%s*(%a+)%(%)%s*$")
  if mark == "??" then
    return sgbl.apropos, rest
  elseif mark == "?" then
    return sgbl.help, rest:match("^[^(%s]+")
  elseif mark == "!" then
    return run_in_shell, rest
  elseif word == "help" and rawequal(workspace.environment.help, sgbl.help) then
    return sgbl.help
  elseif (word == "exit" or word == "quit") and workspace.environment[word] == nil then
    return function()
      self.has_ended = true
    end
  end
  return nil
end

---Whether a line cannot start a statement but can go on with one, as `:sum()` or `+ 1` can.
---@param line? string
---@return boolean
local function continues(line)
  line = (line or ""):gsub("^%s*%-%-.*", "")
  local word = line:match("^%s*([%w_]+)")
  local is_operator = line:find("^%s*[+*/%%^<>=~&|,]") or line:find("^%s*[.:][^%d:]")
  return word == "and" or word == "or" or is_operator ~= nil or line:find("^%s+%-") ~= nil
end

---Drops the statement that has been gathered.
function Session:clear()
  local statement = table.concat(self.lines, "\n")
  if self.on_statement and statement:find("%S") then
    self.on_statement(statement)
  end
  self.lines_before = self.counts_lines and self.lines_before + #self.lines or 0
  self.lines = {}
end

---@return sgbl.prompt.Compiled
function Session:compile()
  return compile(table.concat(self.lines, "\n"), self.lines_before)
end

---@param line string
---@param next_line? string if it is known already
---@return boolean succeeded
function Session:add_line(line, next_line)
  table.insert(self.lines, line)
  local action, argument = self:command_in(line)
  if action and #self.lines == 1 then
    self:clear()
    return self:attempt(action, argument)
  end
  -- Not compiling at each row keeps a long table from taking quadratic time.
  if next_line and line:find(",%s*$") and not line:find("--", 1, true) then
    return true
  end
  local compiled = self:compile()
  if compiled.unfinished or (compiled.run_typed and continues(next_line)) then
    return true
  end
  local code = table.concat(self.lines, "\n")
  self:clear()
  if not compiled.run_typed then
    local hint = require("sgbl.prompt.hints").for_syntax(compiled.problem, code)
    self:complain(compiled.problem .. hint)
    return false
  end
  return self:attempt(evaluate, self, compiled, code)
end

---Takes lines up to the first that fails.
---@param lines string[]
---@return boolean succeeded
function Session:add_lines(lines)
  for position, line in ipairs(lines) do
    if self.has_ended then
      break
    elseif interrupt.pending() or not self:add_line(line, lines[position + 1]) then
      return false
    end
  end
  return true
end

---At the end of the input, a statement that is still open is an error.
---@return boolean succeeded
function Session:finish()
  if #self.lines > 0 then
    self:complain(self:compile().problem)
  end
  return #self.lines == 0
end

return Session

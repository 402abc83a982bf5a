---The cells of a notebook, which run as if they were pasted at the prompt.
local Session = require("sgbl.prompt.session")
local compile = require("sgbl.prompt.compile")
local display = require("sgbl.prompt.display")
local html = require("sgbl.prompt.html")
local log = require("sgbl.log")
local prompt = require("sgbl.prompt")

local cells = {}

---Makes the Lua state like that of the program.
function cells.prepare()
  local sgbl = require("sgbl")
  rawset(_G, "help", sgbl.help)
  rawset(_G, "apropos", sgbl.apropos)
  prompt.add_tools()
  log.emit_warning = log.print_warning
end

---Runs up to the first error.
---@param code string
---@param show? fun(text: string, html?: string) gets the value of each expression
---@return string? problem
function cells.run(code, show)
  local session, problem = Session.new({ counts_lines = true }), nil
  function session.complain(_, message)
    problem = require("sgbl.native.runtime").printable(message, true)
  end
  function session.show(_, values)
    if show then
      show(display.values(values), values.n == 1 and html(values[1]) or nil)
    end
  end
  local has_ended = session:add_lines(prompt.lines_of(code)) and session:finish()
  return not has_ended and (problem or "interrupted") or nil
end

---@param code string
---@return "complete"|"incomplete"|"invalid"
function cells.status(code)
  local compiled = compile(code, 0)
  return compiled.unfinished and "incomplete" or compiled.run_typed and "complete" or "invalid"
end

---@param code string up to the cursor
---@return string[] names that its last word may become
function cells.complete(code)
  return require("sgbl.prompt.complete")(code)
end

---The help on the name at the cursor, or else on the call that is open there.
---@param before string
---@param after string
---@return string?
function cells.help(before, after)
  local line = before:match("[^\n]*$")
  local name = line:match("[%w_.:]*$") .. after:match("^[%w_]*")
  local call = line:gsub("%b()", ""):gsub("%b{}", ""):match(".*%f[%w_.:]([%w_.:]+)%s*%(")
  local lookup = require("sgbl.help.lookup")
  local topic = name ~= "" and lookup.topic_of_name(name) or call and lookup.topic_of_name(call)
  return topic and require("sgbl.help.text").page(topic) or nil
end

return cells

-- All that the prompt does with typed text, short of running it.
local compile = require("sgbl.prompt.compile")
local complete = require("sgbl.prompt.complete")
local hints = require("sgbl.prompt.hints")
local lookup = require("sgbl.help.lookup")
local oracle = require("fuzz.oracle")
local search = require("sgbl.help.search")
local Session = require("sgbl.prompt.session")

local target = {}

-- stylua: ignore
target.words = {
  "local ", "function ", " end", "if ", " then ", " do ", "repeat ", " until ", "return ", "goto ",
  "<const>", "<close>", "--", "[=[", "]=]", "\\z", "::a::", "...", "sgbl.", "Rbm:", "0x1p", "1e-",
}

function target.seeds()
  return {
    "local a <const>, b = 1, [[x]]; a + 1",
    "local function f(x) if x then local y end end --[==[ local ]==] local z;",
    'x = "a\\"b" -- note\nrepeat local q until q',
    "A[1, 2] != B @ [3]",
    'sgbl["optim"].ad',
    "?Rbm:fit",
    "??step size",
  }
end

function target.run(code)
  local compiled = compile(code, #code * 7)
  if compiled.problem then
    hints.for_syntax(compiled.problem, code)
    assert(not load(code, "typed", "t"), "valid code is refused: " .. compiled.problem)
  end
  hints.for_error(code)
  complete(code)
  local action, argument = Session.new({}):command_in(code)
  if action == sgbl.apropos then
    oracle.attempt(nil, search, argument)
  elseif action == sgbl.help and argument then
    oracle.attempt(nil, lookup.describe, argument)
  end
end

return target

-- All that the prompt does with typed code, short of running it. Questions are in help.lua, since
-- they take a hundred times as long.
local compile = require("sgbl.prompt.compile")
local complete = require("sgbl.prompt.complete")
local hints = require("sgbl.prompt.hints")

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
    "x = -- a lone CR ends a comment\r1",
    "--\r)",
    'sgbl["optim"].ad',
  }
end

function target.run(code)
  local compiled = compile(code, #code * 7)
  if compiled.problem then
    hints.for_syntax(compiled.problem, code)
    assert(not load(code, "typed", "t"), "valid code is refused: " .. compiled.problem)
  end
  hints.for_error(code)
  if not code:find("^%s*%?") then
    complete(code)
  end
end

return target

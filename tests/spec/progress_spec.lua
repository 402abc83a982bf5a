local program = require("support.program")

-- The child's clock is one that its own code moves.
local PRELUDE = [[
local now = 0
require("sgbl.native.runtime").clock = function() return now end
]]

local NESTED = PRELUDE
  .. [[
local outer = sgbl.progress(3, { label = "folds" })
outer:update()
do
  local inner <close> = sgbl.progress(100, { label = "fit\n", done = 10 })
  inner:update(11)
  now, inner.note = 20, "loss 0.5"
  inner:update(50)
  inner:update(51)
end
outer:update(3)
print("done")
]]

local function on_terminal(code, term)
  local command = [[script -qec '"$SGBL" -e "$CODE"' /dev/null]]
  return program.shell(command, { env = { CODE = code, TERM = term, SHELL = "/bin/sh" } }).stdout
end

local function lines_drawn(output)
  local lines = {}
  for line in output:gsub("\27%[%??%d*%a", ""):gmatch("[^\r\n]+") do
    lines[#lines + 1] = line
  end
  return lines
end

describe("sgbl.progress", function()
  it("draws nested bars on one line, with rate and time left, and wipes them", function()
    local output = on_terminal(NESTED, "xterm")
    assert.same({
      "folds 1/3 | fit   [##########----------]  50/100  2.0/s  0:25 left  loss 0.5",
      "folds  [######--------------]  1/3  20.0 s each  0:40 left",
      "done",
    }, lines_drawn(output))
    assert.matches("\r\27%[K[^\r]*done\r\n$", output)
  end)

  it("writes nothing to a pipe or a dumb terminal, or for quick work", function()
    assert.same({ status = 0, stdout = "done\n", stderr = "" }, program.run({ "-e", NESTED }))
    assert.equal("done\r\n", on_terminal(NESTED, "dumb"))
    assert.equal("", on_terminal(PRELUDE .. "sgbl.progress(9):update()", "xterm"))
  end)

  it("counts without a total, and refuses what is not a count", function()
    local bar <close> = sgbl.progress(nil, { label = "rows" })
    bar:update()
    bar:update()
    assert.matches("^rows  2  ", tostring(bar))
    assert.error_matches(function()
      bar:update(0 / 0)
    end, "Progress:update: expected a number of at least 0 as done")
  end)
end)

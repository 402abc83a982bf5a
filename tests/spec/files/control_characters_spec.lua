local display = require("sgbl.prompt.display")
local files = require("support.files")
local program = require("support.program")

describe("a file's control characters", function()
  local scratch = files.scratch()
  teardown(scratch.remove)

  -- Escape, bell, the one-letter form of an escape sequence, and an override of direction.
  local MARKS = { "\27", "\7", "\u{9B}", "\u{202E}" }
  local EVIL = "x" .. table.concat(MARKS) .. "y"

  local function assert_harmless(text)
    assert.matches("x.+y", text)
    for _, mark in ipairs(MARKS) do
      assert.is_nil(text:find(mark, 1, true), ("%q"):format(text))
    end
  end

  local function message_of(...)
    local succeeded, message = pcall(...)
    assert.is_false(succeeded)
    return message
  end

  it("stay in the data, but not in what is printed of it", function()
    local X = scratch.load("t.csv", ("%s,b%s\n%s!,1\nz,2\n"):format(EVIL, EVIL, EVIL))
    assert.equal(EVIL, X.names[1])
    local draws = sgbl.draws(sgbl.rng(1):normal(20, 2):set_labels({ names = X.names }))
    for _, value in ipairs({ X, X:column(1), draws, draws:summary() }) do
      assert_harmless(tostring(value))
    end
    assert_harmless(display.full(X.names))
    assert_harmless(display.full(X.names[1]))
    assert_harmless(message_of(X.column, X, "other"))
    assert_harmless(message_of(X.sum, X))
  end)

  it("are not in a reader's errors", function()
    for name, text in pairs({
      ["t.csv"] = "a,b\n1,2\n3,4\n%s,5\n",
      ["t.svm"] = "1 %s\n",
      ["t.ldac"] = "%s 1:1\n",
      ["u.data"] = "1 1 5\n2 2 %s\n",
    }) do
      assert_harmless(message_of(scratch.load, name, text:format(EVIL)))
    end
  end)

  it("are not in notes, or in the error that ends a program", function()
    local path = scratch.write("t.csv", EVIL .. ",b\n007,1\n")
    local result = program.run({ "-e", ("error(sgbl.load(%q).names[1])"):format(path) })
    assert.matches("leading zeros.*stack traceback", result.stderr)
    assert_harmless(result.stderr)
  end)
end)

-- A failed allocation is an error that says so, and spoils nothing. tests/allocation/run also has a
-- longer search.
local program = require("support.program")

local function search(options)
  local build = program.quote(program.path:match("^(.*)/"))
  return program.shell(("tests/allocation/run %s %s"):format(build, options))
end

describe("a failed allocation", function()
  it("is an error, after which the same call gives its usual answer", function()
    local result = search("--native-depth 4")
    assert(result.status == 0, result.stdout .. result.stderr)
    assert(tonumber(result.stdout:match("(%d+) failures of malloc")) > 300, result.stdout)
  end)

  it("of Lua's is one too", function()
    local result = search("--native-depth 0 --sample 3 --only '^case'")
    assert(result.status == 0, result.stdout .. result.stderr)
    assert(tonumber(result.stdout:match("(%d+) of Lua's allocator")) > 100, result.stdout)
  end)

  it("is noticed by the search if it changes the answer", function()
    local code = "print((coroutine.resume(coroutine.create(sgbl.eye(2).inverse), sgbl.eye(2))))"
    local result = search("--code " .. program.quote(code))
    assert.matches("another answer", result.stdout)
    assert.equal(1, result.status)
  end)
end)

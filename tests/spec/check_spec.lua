local check = require("sgbl.check")

describe("check.options", function()
  local rules = {
    batch_size = { check.count, default = 10 },
    method = { check.one_of("cd", "pcd"), required = true },
  }

  it("fills in defaults and makes 1e4 an integer", function()
    assert.same({ batch_size = 10, method = "cd" }, check.options("f", { method = "cd" }, rules))
    local options = check.options("f", { method = "cd", batch_size = 1e4 }, rules)
    assert.equal("integer", math.type(options.batch_size))
  end)

  it("suggests the nearest name, on the user's line", function()
    local _, message = pcall(check.options, "f", { batchsize = 1 }, rules)
    assert.matches(
      'spec.lua:%d+: f: unknown option "batchsize"; did you mean "batch_size"',
      message
    )
  end)

  it("gives up the search for the user's line in a runaway recursion", function()
    local code = [[
      local fail, depth = ...
      local function descend(level)
        return (level == 0 and fail("f", "stop") or descend(level - 1))
      end
      descend(depth)
    ]]
    local recurse = assert(load(code, debug.getinfo(check.fail, "S").source))
    assert.matches("check_spec.lua:%d+: f: stop$", select(2, pcall(recurse, check.fail, 10)))
    assert.equal("f: stop", select(2, pcall(recurse, check.fail, 5000)))
  end)

  it("refuses a seed with a hole", function()
    assert.is_false(check.seed.accepts({ 1, nil, 3 }))
  end)

  it("says what was expected and what came", function()
    assert.error_matches(function()
      check.options("f", { method = "cd", batch_size = 2.5 }, rules)
    end, 'expected an integer of at least 1 as option "batch_size", got 2.5')
    assert.error_matches(function()
      check.options("f", nil, rules)
    end, 'expected one of "cd", "pcd" as option "method", got nil')
  end)
end)

-- No released name has gone without an upgrade step, and every public name is on record.
local api = require("support.api.record")

local function assert_none(lines, advice)
  if #lines > 0 then
    error(("%s\n  %s"):format(advice, table.concat(lines, "\n  ")), 0)
  end
end

describe("the Lua API, the flags and the environment variables", function()
  local lines, problems

  setup(function()
    lines, problems = api.survey()
  end)

  it("keep every released name that has no upgrade step", function()
    assert_none(api.lost(lines), api.ADVICE)
  end)

  it("are on record", function()
    local advice = "If these are to be public, run build/sgbl tests/api/record_lua.lua:"
    assert_none(api.missing(lines, api.recorded()), advice)
  end)

  it("are documented as they run", function()
    assert_none(problems, "The code and its documentation differ:")
  end)
end)

describe("a name that is gone", function()
  local CHANGELOG = [[
| If your program | Then |
|---|---|
| Calls `Rbm:sample` | Pass `gibbs_steps` |

| Removed | Upgrade step |
|---|---|
| `Array:abs`, `sgbl.sample option thin` | Call `sgbl.abs` |
| `function sgbl_rbm_new` | Call `sgbl_rbm_make` |
| `sgbl.eye` | |

| `sgbl.ones` | Is in no such table |
]]

  it("needs a row of its own in the changelog, with an upgrade step", function()
    local covered = {
      "Array:abs function",
      "Array:abs option out",
      "sgbl.sample option thin",
      "function sgbl_rbm_new: void (void)",
    }
    local others = {
      "Array:absolute function",
      "sgbl.sample function",
      "sgbl.sample option thinning",
      "sgbl.abs function",
      "Rbm:sample function",
      "sgbl.eye function",
      "sgbl.ones function",
      "function sgbl_rbm_new_from: void (void)",
    }
    local uncovered = require("support.api.uncovered")
    assert.same({}, uncovered(covered, CHANGELOG))
    assert.same(others, uncovered(others, CHANGELOG))
  end)

  it("is not dropped from the C record without one", function()
    local program = require("support.program")
    local scratch <close> = program.scratch_folder()
    program.write_file(scratch.path .. "/CHANGELOG.md", CHANGELOG)
    local function record_with(line)
      local command = [[
        mkdir -p tests/support && cp -r "$TOP/include" . && cp -r "$TOP/tests/api" tests &&
          cp -r "$TOP/tests/support/api" tests/support && echo "$LINE" >tests/api/c_api.txt
        tests/api/check_c_api --record >&2; echo $?; grep -cxF "$LINE" tests/api/c_api.txt]]
      local env = { TOP = program.absolute("."), LINE = line }
      return program.shell(command, { folder = scratch.path, env = env }).stdout
    end
    assert.equal("0\n0\n", record_with("function sgbl_rbm_new: void (void)"))
    assert.equal("1\n1\n", record_with("function sgbl_gone: void (void)"))
  end)
end)

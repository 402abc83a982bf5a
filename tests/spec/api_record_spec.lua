-- The product has every name that was ever released, and no public name that is not on record.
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

  it("keep every released name", function()
    local advice = "A released name is kept for good, since programs rely on it. Bring these back:"
    assert_none(api.missing(api.recorded(), lines), advice)
  end)

  it("are on record", function()
    local advice = "If these are to be kept for good, run build/sgbl tests/api/record_lua.lua:"
    assert_none(api.missing(lines, api.recorded()), advice)
  end)

  it("are documented as they run", function()
    assert_none(problems, "The code and its documentation differ:")
  end)
end)

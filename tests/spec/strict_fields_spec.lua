-- A field that one of our objects lacks is an error in the user's code.
local sources = require("sgbl.native.sources")

local function problem_of(object, key)
  local ok, problem = pcall(function()
    return object[key]
  end)
  assert.is_false(ok, key)
  assert.equal("invalid", sgbl.error_info(problem).kind)
  return sgbl.error_info(problem).cause
end

describe("a misspelled field", function()
  local draws = sgbl.draws({ sgbl.rng(1):normal(50, 2) })
  local rbm = sgbl.rbm.new({ visible = 2, hidden = 2, seed = 1 })
  local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })

  it("is an error that suggests the right one", function()
    local cases = {
      { sgbl.zeros(2), "shpe", "shape" },
      { draws, "sumary", "summary" },
      { rbm, "wieghts", "weights" },
      { model, "predcit", "predict" },
      { sgbl.rng(1), "norml", "normal" },
      { sgbl.dist.normal(0, 1), "logpdf", "log_pdf" },
      { select(2, rbm:log_z()), "stdrr", "stderr" },
      { select(2, sgbl.find_mode(model)), "paramters", "parameters" },
    }
    for _, case in ipairs(cases) do
      local expected = ('there is no field "%s"; did you mean "%s"?'):format(case[2], case[3])
      assert.equal(expected, problem_of(case[1], case[2]))
    end
  end)

  it("names what stands for a habit of Python's", function()
    local homes = sgbl.ones(2, 1):set_labels({ names = { "age" } })
    assert.matches('try A:column("age")', problem_of(homes, "age"), 1, true)
    assert.matches("try A:t()", problem_of(homes, "T"), 1, true)
    assert.matches("draws.count", problem_of(draws, "shape"), 1, true)
  end)

  it("is told from a field that is nil, and from one that the user has set", function()
    assert.is_nil(draws.weights)
    assert.is_nil(rbm.ladder)
    assert.is_nil(sgbl.model({ parameters = { x = sgbl.real() } }).simulate)
    assert.is_nil(sgbl.zeros(2).names)
    assert.is_nil(draws._repr_html_)
    draws.note = "mine"
    assert.equal("mine", draws.note)
  end)

  it("is caught in every public class", function()
    local unguarded = {}
    for file, source in pairs(sources) do
      for class, name in source:gmatch('\nlocal (%w+) = { __name = "sgbl%.(%w+)"') do
        local is_public = require("sgbl.help.catalog").by_name[name]
        if is_public and not source:find(("strict.guard(%s)"):format(class), 1, true) then
          table.insert(unguarded, file)
        end
      end
    end
    assert.same({}, unguarded)
  end)
end)

describe("an alignment", function()
  it("prints as letters, and a long one by its ends", function()
    local codes = sgbl.sequences.encode({ "ACDE-", "ACDFW" })
    assert.matches("\n  ACDE%-\n  ACDFW$", tostring(codes))
    assert.matches("\n  ACDFW$", tostring(codes[2]))
    local long = tostring(sgbl.sequences.encode({ "M" .. ("K"):rep(500) .. "W" }))
    assert.matches("\n  MK+%.%.%.K+W$", long)
    assert.is_true(#long:match("[^\n]*$") <= 100)
  end)
end)

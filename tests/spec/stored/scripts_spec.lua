-- The models that the first release's scripts wrote still apply to a file.
local files = require("support.files")
local fixtures = require("support.stored.fixtures")
local program = require("support.program")
local scripts = require("support.stored.scripts")
local sorted_keys = require("sgbl.base.sorted_keys")

-- The rows of each file alternate between two sorts.
local function tells_sorts_apart(column)
  return function(applied)
    local values = applied:column(column)
    assert.is_true(math.abs(values[1] - values[2]) > 0.5)
    assert.near(values[1], values[3], 0.25)
  end
end

local function predicts(expected, tolerance)
  return function(applied)
    fixtures.assert_near(expected, applied:column("mean"):slice(1, 2), tolerance)
  end
end

local checks = {
  bnn = predicts({ 3.625, 16.25 }, 2),
  lda = tells_sorts_apart("topic_1"),
  lda_column = tells_sorts_apart("topic_1"),
  mixture = tells_sorts_apart("component"),
  protein = tells_sorts_apart("feature_1"),
  rbm = tells_sorts_apart("feature_1"),
  recommend = predicts({ 5, 1 }, 1),
  regression = predicts({ 3.625, 16.25 }, 0.5),
  sparse_regression = predicts({ 3.625, 16.25 }, 0.5),
}

function checks.bnn_classes(applied)
  local levels, classes = applied:levels("class"), applied:column("class")
  assert.same({ "north", "south" }, { levels[classes[1]], levels[classes[2]] })
end

describe("the model file of the first release", function()
  for _, name in ipairs(sorted_keys(scripts.cases)) do
    it("of " .. name .. " is applied", function()
      local scratch <close> = files.scratch()
      local model = program.absolute(fixtures.path("scripts", name))
      local stem = scripts.run(scratch.folder, name, "--load " .. program.quote(model))
      checks[name](sgbl.load(stem .. "_applied.csv"))
    end)
  end

  it("of regression has draws that its formula's model still reads", function()
    local draws = sgbl.load(fixtures.path("scripts", "regression")).model
    local model = sgbl.models.regression(draws)
    local scores = draws:log_likelihood():logsumexp({ over = "rows" }) - math.log(draws.count)
    assert.near(0, (scores - model:log_predictive(draws)):norm(), 1e-8)
  end)

  it("exists for every script that writes one", function()
    for path in program.shell("grep -l model_file.save scripts/*.lua").stdout:gmatch("[^\n]+") do
      local advice = "add it to tests/support/stored/scripts.lua and run tests/fixtures/make.lua"
      assert(scripts.cases[path:match("([%w_]+)%.lua$")], path .. " has no fixture: " .. advice)
    end
  end)
end)

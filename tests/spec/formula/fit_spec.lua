-- Fits of formulas: their methods, their predictions, and the script.
local files = require("support.files")
local program = require("support.program")
local scripts = require("support.model_scripts")

local TOWNS = { "Lund", "Oslo, east", "Bergen", "Cork", "Graz", "Pisa" }

local function table_of(rows)
  local rng, records = sgbl.rng(1), {}
  local effects = rng:normal(#TOWNS)
  for row = 1, rows do
    local town, x = row % #TOWNS + 1, rng:normal()
    records[row] = { town = TOWNS[town], x = x, y = 1 + 2 * x + effects[town] + rng:normal() }
  end
  return records
end

describe("the fit of a formula", function()
  local data = table_of(60)
  local model = sgbl.models.regression("y ~ x + (1 | town)", { data = data })
  local draws =
    sgbl.messages.quietly(sgbl.sample, model, { chains = 1, warmup = 100, draws = 300, seed = 1 })

  it("names the groups' effects by level", function()
    local effects = draws:mean("r_town")
    assert.same({ "Bergen", "Cork", "Graz", "Lund", "Oslo, east", "Pisa" }, effects.row_names)
    assert.near(draws:get("r_town[Oslo, east,Intercept]"):mean(), effects:get(5, 1), 1e-12)
  end)

  it("draws one effect for each new group, with the groups' covariance", function()
    local slopes = sgbl.models.regression("y ~ x + (x | town)", { data = data })
    local p = { b_Intercept = 1, b_x = 2, sigma = 1e-6, r_town = sgbl.ones(6, 2) }
    p.sd_town__Intercept, p.sd_town__x, p.cor_town__Intercept__x = 3, 2, -0.5
    local count = 1000
    local points = sgbl.ones(count):outer(slopes:unconstrain(p))
    local new = { town = { "Rome", "Rome", "Rome", "Nice", "Lund" }, x = { 0, 0, 1, 0, 1 } }
    local y = sgbl.messages.quietly(slopes.simulate, slopes, points, new, { seed = 1 })
    assert.near(0, (y:column(1) - y:column(2)):norm("max"), 1e-4)
    assert.near(0, (y:column(5) - 5):norm("max"), 1e-4)
    local covariance, tolerance = y:covariance(), 4 * 9 * (2 / count) ^ 0.5
    assert.near(9, covariance:get(1, 1), tolerance)
    assert.near(9 + 4 - 6, covariance:get(3, 3), tolerance)
    assert.near(9 - 3, covariance:get(1, 3), tolerance)
    assert.near(0, covariance:get(1, 4), tolerance)
    assert.near(3, slopes:predict(points[1], { x = 1 }, { groups = false })[1], 1e-9)
  end)

  it("names levels that look alike, and groups that it never saw", function()
    local code = [[local data = { y = { 1, 2, 3, 4 }, town = { "Oslo", "oslo ", "Lund", "Lund" } }
      local model = sgbl.models.regression("y ~ (1 | town)", { data = data })
      model:predict(model:init({ seed = 1 }), { town = { "Lund", "Lnud" } }, { seed = 1 })]]
    local notes = program.run({ "-e", code }).stderr
    assert.matches('town has both "Oslo" and "oslo ".*never saw town "Lnud", so', notes)
  end)

  it("matches a group's number to its text, and the reverse", function()
    local ids = { y = { 1, 2, 3, 4 }, id = { 7, 7, 12, 12 } }
    for _, fitted in ipairs({ ids.id, { "7", "7", "12", "12" } }) do
      local by_id = sgbl.models.regression("y ~ (1 | id)", { data = { y = ids.y, id = fitted } })
      local x = by_id:init({ seed = 1 })
      for _, new in ipairs({ { 12, 99 }, { "12", "new" } }) do
        local mean = sgbl.messages.quietly(by_id.predict, by_id, x, { id = new }, { seed = 1 })
        assert.equal(by_id:predict(x)[3], mean[1])
        assert.is_true(mean:isfinite():all())
      end
    end
  end)

  it("predicts and is checked in another process, from its file alone", function()
    local scratch <close> = files.scratch()
    sgbl.save(scratch.path("fit.npz"), draws)
    local code = [[local fit = sgbl.load("fit.npz")
      local _, sd = fit:predict({ { town = "Rome", x = 1 } }, { seed = 2 })
      print(("%.12g %.12g"):format(sd[1], fit:log_likelihood():sum()))]]
    local result = program.shell('"$SGBL" -e ' .. program.quote(code), { folder = scratch.folder })
    local _, sd = sgbl.messages.quietly(
      model.predict,
      model,
      draws,
      { town = "Rome", x = 1 },
      { seed = 2 }
    )
    assert.equal(("%.12g %.12g\n"):format(sd[1], draws:log_likelihood():sum()), result.stdout)
  end)

  it("is not read in the coordinates of a model of other rows", function()
    local other = sgbl.models.regression("y ~ x + (1 | town)", { data = table_of(30) })
    files.assert_fails("different formulas, rows", draws.log_likelihood, draws, { model = other })
    files.assert_fails("different formulas, rows", other.constrain, other, model:init({ seed = 1 }))
    assert.same(model:predict(draws, data):totable(), other:predict(draws, data):totable())
  end)

  it("takes the blocked sampler when big, even if a slope does not vary, and shards", function()
    local rng = sgbl.rng(3)
    local x, g = rng:normal(2000), rng:integer(1, 30, 2000)
    local big = { x = x, g = g, y = 2 * x + rng:normal(30)[g] + rng:normal(2000) }
    local fit = sgbl.messages.quietly(
      sgbl.sample,
      sgbl.models.regression("y ~ x + (x | g)", { data = big }),
      {
        chains = 1,
        draws = 90,
        shards = 2,
        seed = 1,
      }
    )
    assert.equal("blocked", fit.method)
    assert.near(2, fit:mean("b_x"), 4 * fit:sd("b_x"))
  end)

  it("is recentered exactly at any correlation of two effects", function()
    local slopes = sgbl.models.regression("y ~ x + (x | town)", { data = data })
    local recentered = require("sgbl.mcmc.grouped.recentered")
    local change, _, shared = recentered.at(slopes, sgbl.ones(slopes.dimension) / 2, { 1 })
    local y = sgbl.rng(1):normal(slopes.dimension)
    y[shared] = { 0, 0, -1, 1, -3, -1 }
    local miss = select(2, change:log_density(y)) + y
    miss[shared] = 0
    assert.near(0, miss:norm(), 1e-3)
    assert(change:check_gradient({ x = y }))
  end)
end)

describe("scripts/regression.lua", function()
  it("fits a file, and applies the fit to another", function()
    local scratch <close> = files.scratch()
    local records = table_of(40)
    records[2].x = nil
    sgbl.save(scratch.path("old.csv"), records)
    sgbl.save(scratch.path("new.csv"), { records[3], { town = "Rome", x = records[3].x } })
    local flags = "old.csv --formula 'y ~ x + (1 | town)' --prior 'b=normal(0, 9)' --draws 50"
    local printed = scripts.output(scratch, "regression", flags)
    assert.matches("left out 1 of 40 rows.*normal%(0, 9%), given", printed)
    assert.matches(
      "Scored: 1 rows",
      scripts.output(scratch, "regression", "new.csv --load results/regression.npz")
    )
    local own = sgbl.load(scratch.path("results/regression_rows.csv"))
    local applied = sgbl.load(scratch.path("results/regression_applied.csv"))
    assert.same({ 3, applied:column("mean")[1] }, { own:column("row")[2], own:column("mean")[2] })
    assert.is_true(applied:column("sd")[2] > applied:column("sd")[1])
    scripts.assert_refused(
      scratch,
      "s() is not supported",
      "regression",
      "old.csv --formula 'y ~ s(x)'"
    )
  end)
end)

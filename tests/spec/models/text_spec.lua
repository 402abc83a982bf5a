local files = require("support.files")
local log = require("sgbl.log")
local oracle = require("support.array_oracle")
local text_columns = require("support.text_columns")
local same, fails, text = oracle.same, oracle.fails, text_columns.of
local dist = sgbl.dist

local COUNTIES, SEXES = { "A", "B", "C", "D" }, { "F", "M" }

-- Each gives the mean of every row, for the fit and for new rows alike.
local MEANS = {
  plain = function(p, d)
    return p.a[d.county]
  end,
  ["non-centered"] = function(p, d)
    return (p.b + 2 * p.a)[d.county] + p.b * d.sex:eq("M")
  end,
  ["by columns"] = function(p, d)
    return p.W:column(2)[d.county] + p.W:t()[1][d.county]
  end,
  ["by codes"] = function(p, d)
    return p.b * d.county:codes() + p.a[(d.county:codes() - 1) // 2 * 2 + d.sex:codes()]
  end,
}

local function homes()
  return {
    county = text("county", { "A", "B", "C", "D", "B", "C" }),
    sex = text("sex", { "F", "M", "M", "F", "F", "M" }),
    y = sgbl.range(6),
  }
end

local function model_of(mean, data, trace)
  return sgbl.model({
    parameters = { a = sgbl.real(4), b = sgbl.real(), W = sgbl.real(4, 2) },
    data = data or homes(),
    log_prior = function(p)
      return { -p.a:dot(p.a), -p.b ^ 2, -p.W:emul(p.W) }
    end,
    log_likelihood = function(p, d)
      return dist.normal(mean(p, d), 1):log_pdf(d.y)
    end,
    trace = trace,
  })
end

local function draws_of(model)
  return sgbl.draws(sgbl.rng(1):normal(5, model.dimension), { model = model })
end

local function predict(draws, mean, rows)
  return draws:predict(function(p)
    return mean(p, rows)
  end, { seed = 1 })
end

describe("a model of text", function()
  local scratch = files.scratch()
  teardown(scratch.remove)

  for name, mean in pairs(MEANS) do
    it("predicts alike for stored draws and for rows in any order or coding: " .. name, function()
      local counties, sexes = {}, {}
      for row = 1, 8 do
        counties[row], sexes[row] = COUNTIES[(row - 1) // 2 + 1], SEXES[(row - 1) % 2 + 1]
      end
      local all = { county = text("county", counties), sex = text("sex", sexes) }
      for _, trace in ipairs({ true, false }) do
        local model = model_of(mean, nil, trace)
        local draws = draws_of(model)
        -- These rows have the codes of the fit, so no matching is needed to get this.
        local expected, points = {}, draws:matrix({ unconstrained = true })
        for i = 1, points.rows do
          expected[i] = mean(require("sgbl.native.model").constrain(model, points[i]), all)
        end
        local stored = scratch.round_trip("draws.npz", draws)
        for seed = 1, 10 do
          local rng = sgbl.rng(seed)
          local rows = rng:permutation(8):slice(1, rng:integer(1, 8))
          local reversed = seed % 3 == 0 and { "unused", "D", "C", "B", "A" } or nil
          local new = {
            county = text("county", text_columns.words(all.county[rows]), reversed),
            sex = text("sex", text_columns.words(all.sex[rows])),
          }
          local predicted = predict(seed % 2 == 0 and stored or draws, mean, new)
          same(sgbl.matrix(expected):columns(rows), predicted, 1e-12)
        end
      end
    end)
  end

  it("refuses a text that the fit lacked, and what it cannot match", function()
    local mean = MEANS["non-centered"]
    local draws, male = draws_of(model_of(mean)), text("sex", { "M", "M" })
    local function refused(message, county, sex, other_mean)
      fails(message, predict, draws, other_mean or mean, { county = county, sex = sex })
    end
    local known = text("county", { "C", "D" })
    refused('"Z" in row 2, which the model was not fitted on', text("county", { "C", "Z" }), male)
    refused('column "sex" has "m" in row 1', known, text("sex", { "m", "M" }))
    refused("cannot be read one by one", known, male, function(p, d)
      return p.a[d.county[1]]
    end)
    refused('no column of text named "area"', text("area", { "C" }), male, function(p, d)
      return sgbl.concat({ p.a:totable() })[d.county]
    end)
  end)

  it("matches a column that one file has as text and the other as numbers", function()
    local function numbers(list)
      return sgbl.vector(list):set_labels({ names = { "county" } })
    end
    local data = homes()
    data.county = text("county", { "02", "03", "10", "4", "4", "10" })
    local draws = draws_of(model_of(MEANS["non-centered"], data))
    local function predicted(county)
      return predict(draws, MEANS["non-centered"], { county = county, sex = data.sex:slice(1, 2) })
    end
    local expected = predicted(text("county", { "03", "10" }))
    same(expected, predicted(numbers({ 3, 10 })))
    same(expected, predicted(data.county:slice(2, 3):codes()))
    fails("1 in row 2 is not one level of it", predicted, numbers({ 3, 1 }))

    data.county = numbers({ 1, 2, 3, 4, 4, 3 })
    draws = draws_of(model_of(MEANS["non-centered"], data))
    fails("fitted on numbers", predicted, text("county", { "3", "unknown" }))
  end)

  it("has new files read as its own was", function()
    local program = require("support.program")
    program.write_file(scratch.path("homes.csv"), "county,y\nA,1\nB,2\nB,-9\n")
    program.write_file(scratch.path("new.csv"), "county,y\nB,-9\nB,5\n")
    local data = sgbl.load(scratch.path("homes.csv"), { missing = { "-9" } }):slice(1, 2)
    local model = model_of(MEANS.plain, data)
    local fit = log.quietly(sgbl.variational.fit, model, { iterations = 20, seed = 1 })
    for _, like in ipairs({
      model,
      scratch.round_trip("draws.npz", draws_of(model)),
      scratch.round_trip("posterior.npz", fit),
      fit:draws(2, { seed = 1 }),
    }) do
      same({ 0 / 0, 5 }, sgbl.load(scratch.path("new.csv"), { like = like }):column("y"))
    end
  end)

  it("names the rows of its parameters, wherever their values come from", function()
    local model = model_of(MEANS["non-centered"])
    local draws, new = draws_of(model), text("area", { "D", "B" })
    local x = draws:matrix({ unconstrained = true })[1]
    for _, a in ipairs({
      draws:mean("a"),
      2 * draws:sd("a"),
      draws:get("a")[2],
      draws:get("a"):median({ over = "rows" }),
      model:constrain(x).a,
      model:unpack(x).a,
      model:shard(1, 2):constrain(x).a,
    }) do
      same({ a[4], a[2] }, a[new])
      fails('"Z" in row 1', a.take, a, text("area", { "Z" }))
    end
    assert.same(COUNTIES, draws:mean("a").row_names)
  end)

  it("of held-out rows refuses parameters that stand for other levels", function()
    local draws = draws_of(model_of(MEANS.plain))
    local points = draws:matrix({ unconstrained = true })
    local function held_out(levels)
      return model_of(MEANS.plain, { county = text("county", { "C" }, levels), y = { 0 } })
    end
    local a = draws:get("a")[2]
    local expected = dist.normal(a[3], 1):log_pdf(0)
    assert.near(expected, held_out(COUNTIES):log_likelihood(points[2]), 1e-12)
    same({ a[3] }, points[2]:slice(9, 12)[text("county", { "C" })])

    local other, message = held_out(), 'other levels of "county"'
    fails(message, other.log_likelihood, other, points[2])
    fails(message, other.constrain, other, points:mean({ over = "rows" }))
    fails(message, other.unconstrain, other, { a = a, b = 0, W = sgbl.zeros(4, 2) })
    fails(message, sgbl.draws, points, { model = other })
  end)

  it("gives columns that index one parameter the same levels", function()
    local model = sgbl.model({
      parameters = { skill = sgbl.real(3) },
      data = { home = text("home", { "B", "C" }), away = text("away", { "A", "B" }) },
      log_likelihood = function(p, d)
        return (2 * p.skill)[d.home] - p.skill[d.away]
      end,
    })
    assert.near((20 - 1) + (200 - 10), model:log_likelihood({ 1, 10, 100 }), 1e-12)
    assert.same({ "A", "B", "C" }, model:constrain({ 1, 10, 100 }).skill.row_names)
  end)

  it("matches columns that its functions close over", function()
    local data, new = homes(), text("county", { "D", "C" })
    local region = text("region", { "south", "north", "north", "south" })
    local model = sgbl.model({
      parameters = { a = sgbl.real(4), r = sgbl.real(2) },
      data = data,
      log_likelihood = function(p, d)
        return p.a[d.county] + p.r[region[d.county]]
      end,
      generated = function(p)
        return { new = p.a[new] }
      end,
    })
    local x = { 1, 2, 3, 4, 10, 100 }
    assert.near(15 + 4 * 10 + 2 * 100, model:log_likelihood(x), 1e-12)
    same({ 4, 3 }, model:constrain(x).new)
  end)

  it("has no arithmetic on text, and takes no mask for an index", function()
    for _, trace in ipairs({ true, false }) do
      for line in ("p.b * d.county; d.county:gt(p.b); d.X * p.W[1]; d.county"):gmatch("[^;]+") do
        local data = homes()
        data.X = sgbl.concat({ data.y, data.county }, { over = "columns" })
        local mean = load("local p, d = ...; return " .. line)
        fails('column "county" holds text', model_of, mean, data, trace)
      end
    end
    local data = { county = sgbl.ones(3):gt(0), y = { 1, 2, 3 } }
    fails("not a mask", model_of, MEANS.plain, data)
  end)

  it("takes text as a category, but does not guess its rank", function()
    local function model_with(law, levels)
      return sgbl.model({
        parameters = { logits = sgbl.real(3) },
        data = { dose = text("dose", { "low", "high", "mid", "low" }, levels) },
        log_likelihood = function(p, d)
          return law(p):log_pdf(d.dose)
        end,
      })
    end
    local function categorical(p)
      return dist.categorical_logit(p.logits)
    end
    local model, x = model_with(categorical), sgbl.log({ 0.2, 0.5, 0.3 })
    assert.near(math.log(0.5 * 0.2 * 0.3 * 0.5), model:log_likelihood(x), 1e-12)
    local scores = sgbl.draws(x:t(), { model = model }):predict(function(p)
      return categorical(p):log_pdf(text("dose", { "mid" }))
    end, { seed = 1 })
    assert.near(math.log(0.3), scores[1][1], 1e-12)

    local function ordered(p)
      return dist.ordered_logistic(p.logits[1], { 0, math.log(3) })
    end
    fails("alphabetical order", model_with, ordered)
    model = model_with(ordered, { "low", "mid", "high" })
    assert.near(math.log(0.5 * 0.25 * 0.25 * 0.5), model:log_likelihood({ 0, 0, 0 }), 1e-12)
  end)

  it("hands its levels to posteriors and combined draws, and mixes no others in", function()
    local model, data = model_of(MEANS.plain), homes()
    data.county = text("county", text_columns.words(data.county), { "D", "C", "B", "A" })
    local other = model_of(MEANS.plain, data)
    local fit = log.quietly(sgbl.variational.fit, model, { iterations = 20, seed = 1 })
    local stored = scratch.round_trip("posterior.npz", fit)
    local draws = stored:draws(40, { model = model, seed = 1 })
    assert.same(COUNTIES, draws:mean("a").row_names)
    fails('other levels of "county"', stored.draws, stored, 5, { model = other, seed = 1 })

    local shard = scratch.round_trip("shard.npz", draws)
    local combined = log.quietly(sgbl.combine.consensus, { shard, shard })
    assert.same(COUNTIES, log.quietly(combined.mean, combined, "a").row_names)
    fails('other levels of "county"', sgbl.combine.consensus, { shard, draws_of(other) })
  end)
end)

local files = require("support.files")
local posteriors = require("support.posteriors")

local factorization, quietly = sgbl.models.matrix_factorization, posteriors.quietly

-- Rank 2, with noise of sd 0.3 on ratings of sd about 1.5.
local function planted(users, items, count)
  local rng = sgbl.rng(7)
  local truth = rng:normal(users, 2) * rng:normal(2, items) + 3
  local cells = rng:permutation(users * items, count) - 1
  return sgbl.ratings({
    user = cells // items + 1,
    item = cells % items + 1,
    rating = truth:flatten():take(cells + 1) + 0.3 * rng:normal(count),
  })
end

local small = planted(8, 9, 40)

local function fit(options, ratings)
  local model = factorization({ rank = 2, seed = 1 })
  return model, quietly(model.fit, model, ratings or small, options)
end

local function predictions(model)
  return files.exactly(model:predict(small, { clip = false }).mean)
end

describe("matrix factorization", function()
  for _, method in ipairs({ "gibbs", "sgld" }) do
    it("finds planted factors with its defaults, and its intervals hold: " .. method, function()
      local train, test = planted(60, 50, 2200):split({ held_out = 0.25, seed = 1 })
      local model = factorization({ rank = 6, seed = 1 })
      assert.same({}, model:fit(train, { method = method }).warnings)
      local score = model:score(test)
      -- The fit's own error adds about parameters / ratings to the noise's variance.
      assert.near(0.3 * math.sqrt(1 + 330 / 1650), score.rmse, posteriors.Z * score.rmse_stderr)
      assert.near(0.9, score.coverage, posteriors.Z * math.sqrt(0.09 / #test))
    end)
  end

  it("integrates an unseen user over the prior", function()
    local model = factorization({ rank = 2, noise_sd = 1, bias_sd = 0.5, factor_sd = 0.7 })
    quietly(model.fit, model, small, { draws = 1, warmup = 50, seed = 1 })
    local p = model:draw()
    local got = model:predict({ user = "new", item = { model.items[3], "new" } }, { clip = false })
    assert.near(p.mean + p.item_bias[3], got.mean[1], 1e-6)
    assert.near(1 + 0.25 + 0.49 * p.item_factors[3]:norm() ^ 2, got.sd[1] ^ 2, 1e-5)
    assert.near(1 + 2 * 0.25 + 2 * 0.49 ^ 2, got.sd[2] ^ 2, 1e-5)
  end)

  it("recommends the best of the items that the user has not rated", function()
    local model = fit({ epochs = 60 })
    local columns, is_rated = small:totable(), {}
    for row, user in ipairs(columns.user) do
      is_rated[columns.item[row]] = is_rated[columns.item[row]] or user == "3"
    end
    local all = model:predict(
      { user = 3, item = model.items },
      { include_noise = false, clip = false }
    )
    for _, by in ipairs({ "mean", "lower", "upper" }) do
      local expected = {}
      for _, row in ipairs(all[by]:argsort({ descending = true })) do
        local entry = { item = model.items[row], mean = all.mean[row], sd = all.sd[row] }
        entry.lower, entry.upper = all.lower[row], all.upper[row]
        expected[#expected + 1] = not is_rated[entry.item] and entry or nil
      end
      assert.is_true(#expected > 2 and #expected < 9)
      assert.same(expected, model:recommend(3, { by = by, clip = false }))
    end
    assert.equal(2, #model:recommend(3, { count = 2 }))
    assert.equal(9, #model:recommend(3, { include_rated = true }))
    assert.equal(9, #quietly(model.recommend, model, "new"))
  end)

  it("holds predictions to the range of the ratings", function()
    local model = fit({ epochs = 30 })
    local wide = model:predict(small, { level = 1 - 1e-12 })
    assert.same({ small.values:min(), small.values:max() }, { wide.lower:min(), wide.upper:max() })
  end)

  for method, options in pairs({
    gibbs = { warmup = 30, thin = 7 },
    sgld = { warmup = 30, thin = 7 },
    map = {},
  }) do
    it("resumes exactly, also within an epoch, and saves and loads: " .. method, function()
      local scratch <close> = files.scratch()
      options.method, options.iterations = method, 130
      local whole = fit(options)
      options.checkpoint, options.iterations = scratch.path("run.npz"), 47
      assert.are_not.same(predictions(whole), predictions(fit(options)))
      options.iterations, options.on_step = 130, function() end
      assert.same(predictions(whole), predictions(fit(options)))
      files.assert_fails("ratings.values was", fit, options, planted(8, 9, 39))

      local loaded = scratch.round_trip("model.npz", whole)
      assert.same(predictions(whole), predictions(loaded))
      assert.same(whole:recommend(2), factorization():restore(loaded:state()):recommend(2))
    end)
  end

  it("can be watched and stopped, and warns of too few draws", function()
    local seen = {}
    local model, result = fit({
      method = "sgld",
      on_step = function(iteration, current)
        seen[#seen + 1] = current:score(small).rmse
        return iteration < 60
      end,
    })
    assert.same({ 3, 60, true }, { #seen, result.iterations, result.stopped })
    assert.equal(seen[3], model:score(small).rmse)
    posteriors.assert_warns(result, "0 draws are too few")
    posteriors.assert_warns(select(2, fit({ step_size = 1e-3, epochs = 150 })), "run more epochs")
  end)

  it("has the draws so far after Ctrl-C, and so has its checkpoint", function()
    local scratch <close> = files.scratch()
    sgbl.save(scratch.path("ratings.npz"), small)
    local code = [[
      local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
      local _ <close> = setmetatable({}, { __close = function() io.write(model.draws) end })
      model:fit(sgbl.load("ratings.npz"), { warmup = 0, thin = 20, checkpoint = "run.npz",
        on_step = function(step) return step ~= 60 or io.popen("kill -INT $PPID"):close() end })
    ]]
    local child = require("support.program").run({ "-e", code }, { folder = scratch.folder })
    assert.equal("3", child.stdout)
    assert.matches("interrupted", child.stderr)
    local resumed = fit({ warmup = 0, thin = 20, draws = 5, checkpoint = scratch.path("run.npz") })
    assert.same(predictions(fit({ warmup = 0, thin = 20, draws = 5 })), predictions(resumed))
  end)

  it("reports divergence and keeps its earlier fit", function()
    local model = fit({ method = "map" })
    local before = predictions(model)
    files.assert_fails("lower the learning_rate", model.fit, model, small, {
      method = "map",
      learning_rate = 1e4,
    })
    assert.same(before, predictions(model))
    files.assert_fails("needs intervals", model.recommend, model, 1, { by = "lower" })
    files.assert_fails("has not been fitted", model.predict, factorization(), small)
  end)

  it("stores the same state, but for its draws, whichever rating has which value", function()
    local columns = small:totable()
    columns.rating = small.values:sort()
    local states = {}
    for index, ratings in ipairs({ small, sgbl.ratings(columns) }) do
      local state = fit({ method = "map", epochs = 1 }, ratings):state().fit
      assert.near(small.values:mean(), state.center, 1e-12)
      state.draws, state.center, state.scale, state.rated = nil, nil, nil, state.rated:totable()
      states[index] = state
    end
    assert.same(states[1], states[2])
  end)

  it("leaves excluded pairs out of lists, also those of a user it was not fitted to", function()
    local scratch <close> = files.scratch()
    local model = fit({ method = "map" })
    local list, before = model:recommend(3), predictions(model)
    local best = table.remove(list, 1).item
    model:exclude(sgbl.ratings({ user = { 3, "new", 3 }, item = { best, best, "unknown" } }))
    model = scratch.round_trip("model.npz", model)
    assert.same(list, model:recommend(3))
    assert.equal(8, #quietly(model.recommend, model, "new"))
    assert.same(before, predictions(model))
    model:exclude(sgbl.ratings({ user = { 3 }, item = { "unknown" } }))
    assert.same(list, model:recommend(3))
  end)

  it("finds an id however its accents are stored, there or in the model", function()
    local columns = { user = { "Jose\u{301}", "b\xE9" }, item = { 1, 2 }, rating = { 1, 5 } }
    local ratings = sgbl.ratings(columns)
    assert.same({ "Jos\u{E9}", "b\xE9" }, ratings.users)
    for _, stored in ipairs({ ratings.users[1], columns.user[1] }) do
      ratings.users[1] = stored
      local wanted = { user = { "Jos\u{E9}", "Jose\u{301}" }, item = 1 }
      assert.is_true(fit({ method = "map" }, ratings):predict(wanted).is_seen:all())
    end
  end)

  it("refuses a state whose draws do not fit", function()
    local state = fit({ method = "map" }):state()
    state.fit.draws[1].items = state.fit.draws[1].items:slice(2)
    local model = factorization()
    files.assert_fails("`items` of draw 1 does not fit", model.restore, model, state)
  end)
end)

local files = require("support.files")
local plans = require("sgbl.factorization.plan")
local posteriors = require("support.posteriors")

local factorization, quietly = sgbl.models.matrix_factorization, posteriors.quietly

local function random_ratings(seed, users, items, count)
  local rng = sgbl.rng(seed)
  return sgbl.ratings({
    user = (rng:uniform(count) ^ 2 * users):ceil(),
    item = (rng:uniform(count) ^ 3 * items):ceil(),
    rating = rng:normal(count),
    duplicates = "keep",
  })
end

local small = random_ratings(1, 8, 9, 40)

local function fit(ratings, settings, options)
  settings.seed = 1
  local model = factorization(settings)
  return model, quietly(model.fit, model, ratings, options)
end

describe("Gibbs for ratings", function()
  it("is the default, unless the options or the checkpoint are SGLD's", function()
    local scratch <close> = files.scratch()
    local function method_of(options)
      options.epochs = options.epochs or 6
      return select(2, fit(small, { rank = 1 }, options)).method
    end
    assert.equal("gibbs", method_of({ warmup = 2, draws = 2 }))
    assert.equal("sgld", method_of({ step_size = 0.3 }))
    assert.equal("sgld", method_of({ batch_size = 5 }))
    assert.equal("sgld", method_of({ warmup = 40 }))
    method_of({ method = "sgld", checkpoint = scratch.path("run.npz") })
    assert.equal("sgld", method_of({ checkpoint = scratch.path("run.npz") }))
    files.assert_fails("step_size", method_of, { method = "gibbs", step_size = 0.3 })
  end)

  it("keeps at most 100 draws of any run, and fewer of a huge model", function()
    for _, epochs in ipairs({ 1, 2, 149, 151, 299, 401, 1000 }) do
      local draws = fit(small, { rank = 0 }, { epochs = epochs }).draws
      assert.is_true(draws <= 100 and draws >= math.min(epochs // 2, 50))
    end
    local huge = small:state()
    huge.users = setmetatable({}, {
      __len = function()
        return 400000
      end,
    })
    local plan = plans.make("test", { rank = 20 }, huge, {})
    assert.is_true(plan.draws >= 25 and plan.draws * 400009 * 21 * 4 <= 2 ^ 30)
    assert.near(500, plan.iterations, 25)
  end)

  it("gives the same bits on any number of threads, at any shape", function()
    local threads = sgbl.threads()
    finally(function()
      sgbl.threads(threads)
    end)
    for seed, rank in ipairs({ 0, 3, 15, 16, 31, 32, 70 }) do
      local ratings, results = random_ratings(seed, 17 * seed, 150 // seed, 400), {}
      for index, count in ipairs({ 1, 3 }) do
        sgbl.threads(count)
        local guess = fit(ratings, { rank = rank }, { epochs = 4 }):predict(ratings)
        assert.is_true(guess.sd:isfinite():all())
        results[index] = files.exactly(sgbl.concat({ guess.mean, guess.sd }))
      end
      assert.same(results[1], results[2])
    end
  end)

  it("learns a user's taste from what they chose to rate", function()
    -- Each user rates 8 items of their own half, and their bias is +1 or -1 by that half.
    local rng, users, each = sgbl.rng(2), 200, 8
    local user = (sgbl.range(users * each) - 1) // each + 1
    local item = 10 * (user % 2) + rng:integer(1, 10, #user)
    local rating = 2 * (user % 2) - 1 + 3 * rng:normal(#user)
    local is_last = (sgbl.range(#user) % each):eq(0)
    -- An item that all rate ties the halves together.
    item = sgbl.where(is_last, 21, item)
    local ratings = sgbl.ratings({ user = user, item = item, rating = rating, duplicates = "keep" })
    local function error_of(implicit)
      local model = fit(ratings, { rank = 0 }, { implicit = implicit })
      local everyone = sgbl.range(users)
      local guess = model:predict({ user = everyone, item = 21 }).mean
      return (guess - 2 * (everyone % 2)):sd()
    end
    assert.is_true(error_of(true) < 0.7 * error_of(false))
  end)

  it("fits ratings without noise, also of users who have fewer than factors", function()
    local rng, columns = sgbl.rng(3), random_ratings(3, 60, 15, 900):state()
    local user, item = columns.user_codes, columns.item_codes
    local rating = 1e9 * rng:normal(60):take(user):emul(rng:normal(15):take(item))
    local ratings = sgbl.ratings({ user = user, item = item, rating = rating, duplicates = "keep" })
    for _, settings in ipairs({ { rank = 12 }, { rank = 12, noise_sd = 1e4 } }) do
      assert.is_true(fit(ratings, settings, { epochs = 200 }):score(ratings).rmse < 1e5)
    end
  end)

  it("keeps its precision over a long row of alike ratings", function()
    local ratings = random_ratings(4, 1, 1, 100000)
    local guess = fit(ratings, { rank = 10 }, { epochs = 12 }):predict({ user = 1, item = 1 })
    assert.near(ratings.values:mean(), guess.mean[1], posteriors.Z / math.sqrt(#ratings))
    assert.near(ratings.values:sd(), guess.sd[1], 0.02)
  end)

  it("fails if its state overflows", function()
    local scratch <close> = files.scratch()
    local options = { warmup = 0, thin = 1, draws = 2, checkpoint = scratch.path("run.npz") }
    fit(small, {}, options)
    local record = sgbl.load(options.checkpoint)
    record.objects.run.values:fill(1e30)
    sgbl.save(options.checkpoint, record)
    options.draws = 3
    files.assert_fails("overflowed in sweep 3", fit, small, {}, options)
  end)
end)

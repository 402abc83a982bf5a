local files = require("support.files")
local posteriors = require("support.posteriors")

local factorization = sgbl.models.matrix_factorization

-- A user likes each of the 15 items of their own taste, of 4, with probability 1/2.
local function tastes(seed)
  local cells = sgbl.range(0, 120 * 60 - 1)
  local users, items = cells // 60, cells % 60
  local is_liked = (users % 4):eq(items % 4) & sgbl.rng(seed):uniform(#cells):lt(0.5)
  return sgbl.ratings({ user = users[is_liked], item = items[is_liked] })
end

local likes = tastes(1)

local function fit(options, ratings, rank)
  local model = factorization({ rank = rank or 4, seed = 1 })
  model:fit(ratings or likes, options)
  return model
end

describe("a factorization of likes", function()
  it("lists each user's own taste, and finds more held-out likes than popularity", function()
    local train, test = likes:split({ held_out = 0.2, seed = 1 })
    local model = fit({}, train, 20)
    assert.equal("als", model.method)
    for user = 0, 119 do
      assert.equal(user % 4, tonumber(model:recommend(user, { count = 1 })[1].item) % 4)
    end
    local score = model:score(test)
    assert.is_true(score.recall - score.popular_recall > posteriors.Z * score.recall_stderr)
  end)

  it("ends where the gradient of its loss over all pairs is zero", function()
    local model = fit({ epochs = 2 })
    local p, X = model:draw(), model:state().fit.rated:to("double")
    local scores = p.user_factors * p.item_factors:t()
    local residuals = X:emul(scores - 1) + 0.2 * scores
    local ridge = 0.35 * (math.sqrt(#likes / 120) + math.sqrt(#likes / 60))
    local gradient = residuals:t() * p.user_factors + ridge * p.item_factors
    assert.near(0, gradient:abs():max(), 1e-4)
  end)

  it("scores lists as a count by hand does, and ranks by popularity at rank 0", function()
    local train = sgbl.ratings({
      user = { 1, 2, 3, 2, 3, 4, 4 },
      item = { "a", "a", "a", "b", "b", "c", "a" },
    })
    -- User 1 is offered b and user 4 too. The like of user 2 is not new.
    local test = sgbl.ratings({ user = { 1, 4, 4, 2 }, item = { "c", "b", "new", "a" } })
    local score = fit({}, train, 0):score(test, { count = 1 })
    assert.same(
      { 2, 0.5, 0.5, 1 },
      { score.users, score.recall, score.popular_recall, score.unseen }
    )
    assert.equal("a", posteriors.quietly(fit({}, train).recommend, fit({}, train), "new")[1].item)
  end)

  it("takes equal ratings for likes, and refuses a method that does not suit", function()
    local columns = likes:totable()
    columns.rating = 5 * likes.values
    local fives = sgbl.ratings(columns)
    assert.same(fit():recommend(1), fit({}, fives):recommend(1))
    files.assert_fails("these are likes", fit, { method = "sgld" }, fives)
    fives.values[1] = 4
    files.assert_fails("these ratings differ", fit, { method = "als" }, fives)
    files.assert_fails("these ratings differ", fit().score, fit(), fives)
    local stars = fit({ method = "map", epochs = 1 }, fives)
    files.assert_fails("have no ratings", stars.score, stars, likes)
  end)

  it("resumes exactly", function()
    local scratch <close> = files.scratch()
    local whole, path = fit({ epochs = 4 }):recommend(1), scratch.path("run.npz")
    assert.are_not.same(whole, fit({ epochs = 2, checkpoint = path }):recommend(1))
    assert.same(whole, posteriors.quietly(fit, { epochs = 4, checkpoint = path }):recommend(1))
  end)
end)

-- Format 2 of ratings, factorizations and topic models loads, whole.
local files = require("support.files")
local quietly = require("support.posteriors").quietly

local FOLDER = require("support.stored.format2").FOLDER

describe("format 2", function()
  it("has likes", function()
    local likes = sgbl.load(FOLDER .. "/ratings.npz")
    assert.same({ user = { "1", "2" }, item = { "a", "a" } }, likes:totable())
  end)

  it("has a ranking, with the pairs that its lists leave out", function()
    local model = sgbl.load(FOLDER .. "/factorization.npz")
    assert.same({}, model:recommend(1))
    for user = 2, 3 do
      local list = quietly(model.recommend, model, user)
      assert.same({ 1, "b" }, { #list, list[1].item })
    end
  end)

  it("of a factorization leaves out the ratings that format 1 gives", function()
    local scratch <close> = files.scratch()
    local old = sgbl.load("tests/fixtures/format1/kinds/factorization.npz")
    local ratings = sgbl.load("tests/fixtures/format1/kinds/ratings.npz")
    assert.same(ratings:totable(), old.ratings:totable())
    local new = scratch.round_trip("model.npz", old)
    assert.is_nil(new.ratings)
    files.assert_values(old:predict(ratings).mean, new:predict(ratings).mean)
  end)

  it("has a topic model that knows how its file was read", function()
    local scratch <close> = files.scratch()
    local counts = scratch.load("new.txt", "b\xE9e\n", { like = sgbl.load(FOLDER .. "/lda.npz") })
    files.assert_values({ { 0, 1 } }, counts)
  end)
end)

-- The default ranking of likes against the most liked items, on five random 80/20 splits of each
-- data set. The defaults were chosen on the first; the words of a document are its "likes".
--
--   sgbl scripts/validate/likes.lua DATA_FOLDER
package.path = arg[0]:gsub("[^/]*$", "../?.lua;") .. package.path
local Report = require("lib.report")

local folder = assert(arg[1], "give the folder that holds movielens/, ap/ and density/")
local SPLITS = 5

---@param X sgbl.Array
---@return sgbl.Ratings
local function nonzeros(X)
  local user, item = require("sgbl.native.lda").entries(X:to("sparse"))
  return sgbl.ratings({ user = user, item = item })
end

local stars = sgbl.load(folder .. "/movielens/ratings.csv", { format = "ratings" })
local liked = stars:take(stars.values:ge(4)):totable()
local SETS = {
  { "MovieLens, 4 stars or more", sgbl.ratings({ user = liked.user, item = liked.item }) },
  { "AP's words", nonzeros(sgbl.load(folder .. "/ap/ap.dat", { format = "ldac" })) },
  { "NLTCS", nonzeros(sgbl.load(folder .. "/density/nltcs.valid.csv.gz")), count = 2 },
}

local rows, passed = {}, true
for place, set in ipairs(SETS) do
  local recall, popular, seconds = sgbl.zeros(SPLITS), sgbl.zeros(SPLITS), sgbl.zeros(SPLITS)
  for seed = 1, SPLITS do
    local train, test = set[2]:split({ held_out = 0.2, seed = seed })
    local model = sgbl.models.matrix_factorization({ seed = seed })
    seconds[seed] = model:fit(train).seconds
    local score = model:score(test, { count = set.count })
    recall[seed], popular[seed] = score.recall, score.popular_recall
  end
  local gain = recall - popular
  local row = { data = set[1], likes = #set[2], recall = recall:mean(), popular = popular:mean() }
  row.gain_stderr, row.seconds = gain:sd() / math.sqrt(SPLITS), seconds:mean()
  rows[place], passed = row, passed and gain:mean() > 3 * row.gain_stderr
end
Report.print(rows, { "data", "likes", "recall", "popular", "gain_stderr", "seconds" }, "%.3f")
print(passed and "passed" or "FAILED")
os.exit(passed)

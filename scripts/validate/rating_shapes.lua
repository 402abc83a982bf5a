-- Gibbs and SGLD, each with its defaults, on generated ratings of many shapes. Gibbs must predict
-- as well, and its 90% intervals must hold held-out ratings and their true expected values. A seed
-- takes about half a minute.
--
--   sgbl scripts/validate/rating_shapes.lua [SEED]
package.path = arg[0]:gsub("[^/]*$", "../?.lua;") .. package.path
local Report = require("lib.report")

local seed = math.tointeger(tonumber(arg[1] or 1)) or error("SEED is a whole number")

local LEVEL, MOST_MISS, MOST_MISS_OF_EXPECTED, MOST_LOSS = 0.9, 0.03, 0.07, 1.02

---@class RatingShape
---@field name string
---@field size integer[] users, items, ratings, and the true rank
---@field noise number its sd, beside factors that give a rating an sd of 1
---@field rank? integer of the model
---@field skew? number a power that makes some users and items far more frequent
---@field chooses? boolean whether users mostly rate what they like
---@field recode? fun(values: sgbl.Array): sgbl.Array after which the model is wrong

---@type RatingShape[]
local SHAPES = {
  { name = "small", size = { 60, 50, 2500, 2 }, noise = 0.3 },
  { name = "precise", size = { 400, 300, 15000, 5 }, noise = 0.03 },
  { name = "few to spare", size = { 500, 500, 10000, 4 }, noise = 0.2 },
  { name = "3 a user", size = { 7000, 400, 21000, 2 }, noise = 0.5, skew = 2 },
  { name = "12 items", size = { 2000, 12, 14000, 2 }, noise = 0.5 },
  { name = "long tails", size = { 1500, 3000, 25000, 6 }, noise = 0.7, skew = 3 },
  { name = "mostly noise", size = { 400, 400, 15000, 3 }, noise = 4 },
  { name = "rank 40 of 60", size = { 200, 200, 28000, 40 }, noise = 0.3, rank = 60 },
  { name = "chosen", size = { 600, 600, 30000, 3 }, noise = 0.7, chooses = true },
  {
    name = "0 or 1",
    size = { 400, 300, 15000, 3 },
    noise = 0.5,
    recode = function(values)
      return values:gt(0.5):to("double")
    end,
  },
  {
    name = "prices",
    size = { 400, 300, 15000, 3 },
    noise = 0.5,
    recode = function(values)
      return 1e4 * (values / 2):exp()
    end,
  },
}

---@param shape RatingShape
---@return sgbl.Ratings train
---@return sgbl.Ratings test
---@return sgbl.Array expected ratings of the test
local function generate(shape)
  local users, items, count, rank = table.unpack(shape.size)
  local rng = sgbl.rng({ seed, shape.name })
  local user = (rng:uniform(count) ^ (shape.skew or 1) * users):ceil()
  local item = (rng:uniform(count) ^ (shape.skew or 1) * items):ceil()
  local products = rng:normal(users, rank):take(user):emul(rng:normal(items, rank):take(item))
  local biases = rng:normal(users):take(user) + rng:normal(items):take(item)
  local expected = products * sgbl.ones(rank) / math.sqrt(rank) + 0.4 * biases
  local values = expected + shape.noise * rng:normal(count)
  values = shape.recode and shape.recode(values) or values
  local all = sgbl.ratings({ user = user, item = item, rating = values, duplicates = "keep" })
  local rows = shape.chooses and (expected + rng:normal(count)):gt(0):find() or sgbl.range(count)
  local held_out = rows:slice(1, #rows // 5)
  return all:take(rows:slice(#held_out + 1)), all:take(held_out), expected:take(held_out)
end

---@param shape RatingShape
---@return table row
---@return boolean passed
local function compare(shape)
  local train, test, expected = generate(shape)
  local model = sgbl.models.matrix_factorization({ rank = shape.rank, seed = seed })
  local start = os.clock()
  local report = model:fit(train)
  local row = { shape = shape.name, seconds = os.clock() - start, warnings = #report.warnings }
  local score = model:score(test, { level = LEVEL })
  local guess = model:predict(test, { level = LEVEL, include_noise = false, clip = false })
  local of_expected = (expected:ge(guess.lower) & expected:le(guess.upper)):mean()
  row.rmse, row.coverage, row.of_expected = score.rmse, score.coverage, ""

  start = os.clock()
  local has_converged = pcall(model.fit, model, train, { method = "sgld" })
  row.sgld_seconds = os.clock() - start
  row.sgld_rmse = has_converged and model:score(test).rmse or math.huge
  local passed = row.rmse <= MOST_LOSS * row.sgld_rmse
  if not shape.recode then
    row.of_expected = of_expected
    passed = passed
      and math.abs(row.coverage - LEVEL) <= MOST_MISS + 2 * math.sqrt(0.09 / #test)
      and math.abs(of_expected - LEVEL) <= MOST_MISS_OF_EXPECTED
  end
  return row, passed
end

local rows, failures = {}, {}
for index, shape in ipairs(SHAPES) do
  local row, passed = compare(shape)
  rows[index], failures[#failures + 1] = row, not passed and shape.name or nil
end
local COLUMNS = { "rmse", "sgld_rmse", "coverage", "of_expected", "seconds", "sgld_seconds" }
Report.print(rows, { "shape", "warnings", table.unpack(COLUMNS) }, "%.4g")
print(#failures == 0 and "passed" or "FAILED: " .. table.concat(failures, ", "))
os.exit(#failures == 0)

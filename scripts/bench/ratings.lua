-- Gibbs against SGLD on random 90/10 splits of MovieLens small: the shortest whole fit, of lengths
-- that double, whose mean test RMSE reaches each target. Then Gibbs on ten times the ratings.
--
--   sgbl scripts/bench/ratings.lua DATA_FOLDER [SPLITS]
package.path = arg[0]:gsub("[^/]*$", "../?.lua;") .. package.path
local Report = require("lib.report")

local folder = assert(arg[1], "give the folder that holds movielens/")
local splits = math.tointeger(tonumber(arg[2] or 1)) or error("SPLITS is a whole number")

local TARGET, FURTHER_TARGET, LEAST_SPEEDUP, MOST_GROWTH = 0.822, 0.815, 10, 12
local EPOCHS = { sgld = { 150, 300, 600 }, gibbs = { 8, 16, 32, 64, 128, 500 } }
local GROWTH_RATINGS, GROWTH_EPOCHS, GROWTH_ROUNDS = 100000, 60, 3

---@param ratings sgbl.Ratings
---@param options sgbl.FactorizationFitOptions
---@return sgbl.Factorization
---@return number seconds
---@return number cpu_seconds
local function timed_fit(ratings, options)
  local model = sgbl.models.matrix_factorization()
  collectgarbage()
  local start, cpu_start = sgbl.clock(), os.clock()
  model:fit(ratings, options)
  return model, sgbl.clock() - start, os.clock() - cpu_start
end

local movielens = sgbl.load(folder .. "/movielens/ratings.csv", { format = "ratings" })

---@param method "sgld"|"gibbs"
---@return table[] rows means over the splits, one for each length
local function run_lengths(method)
  local rows = {}
  for index, epochs in ipairs(EPOCHS[method]) do
    local row = { method = method, epochs = epochs, rmse = 0, seconds = 0, cpu_seconds = 0 }
    for seed = 1, splits do
      local train, test = movielens:split({ seed = seed })
      local model, seconds, cpu =
        timed_fit(train, { method = method, epochs = epochs, seed = seed })
      row.rmse = row.rmse + model:score(test).rmse / splits
      row.seconds, row.cpu_seconds = row.seconds + seconds / splits, row.cpu_seconds + cpu / splits
    end
    rows[index] = row
  end
  Report.print(rows, { "method", "epochs", "rmse", "seconds", "cpu_seconds" }, "%.4g")
  return rows
end

---@param rows table[]
---@param target number
---@return table?
local function first_to_reach(rows, target)
  for _, row in ipairs(rows) do
    if row.rmse <= target then
      return row
    end
  end
end

local sgld, gibbs = run_lengths("sgld"), run_lengths("gibbs")
local peer = first_to_reach(sgld, TARGET) or sgld[#sgld]
print(
  ("SGLD has %.4f after %d epochs, which the ratios are against"):format(peer.rmse, peer.epochs)
)
local has_passed = true
for _, target in ipairs({ TARGET, FURTHER_TARGET }) do
  local row = first_to_reach(gibbs, target)
  if row then
    local text = "Gibbs reaches %.3f in %d sweeps: %.0f times as fast, %.0f in CPU time"
    print(
      text:format(
        target,
        row.epochs,
        peer.seconds / row.seconds,
        peer.cpu_seconds / row.cpu_seconds
      )
    )
  end
  has_passed = has_passed
    and row ~= nil
    and (target ~= TARGET or peer.seconds / row.seconds >= LEAST_SPEEDUP)
end

---@param count integer
---@param items integer
---@return number seconds
---@return number cpu_seconds the least of each over the rounds
local function time_generated(count, items)
  local rng = sgbl.rng(1)
  local ratings = sgbl.ratings({
    user = rng:integer(1, count // 100, count),
    item = rng:integer(1, items, count),
    rating = rng:integer(1, 5, count),
    duplicates = "keep",
  })
  local least, least_cpu = math.huge, math.huge
  for _ = 1, GROWTH_ROUNDS do
    local _, seconds, cpu = timed_fit(ratings, { epochs = GROWTH_EPOCHS, seed = 1 })
    least, least_cpu = math.min(least, seconds), math.min(least_cpu, cpu)
  end
  return least, least_cpu
end

local items = GROWTH_RATINGS // 20
local base, base_cpu = time_generated(GROWTH_RATINGS, items)
for _, case in ipairs({ { "users", items }, { "users and items", 10 * items } }) do
  local seconds, cpu = time_generated(10 * GROWTH_RATINGS, case[2])
  local text = "Ten times the ratings and %s: %.1f times %.2f s, %.1f in CPU time"
  print(text:format(case[1], seconds / base, base, cpu / base_cpu))
  has_passed = has_passed and (case[2] > items or seconds / base <= MOST_GROWTH)
end
print(has_passed and "passed" or "FAILED")
os.exit(has_passed)

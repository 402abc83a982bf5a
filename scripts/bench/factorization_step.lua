-- The time of an SGLD step of matrix factorization as the users grow a thousandfold, with the
-- ratings and the batch fixed. Each run is one whole epoch, so the Gibbs step for the priors is
-- counted. The peer is an update of every parameter, timed as just its normal draws.
--
--   sgbl scripts/bench/factorization_step.lua
package.path = arg[0]:gsub("[^/]*$", "../?.lua;") .. package.path
local Report = require("lib.report")

local RATINGS, ITEMS, RANK, BATCH, REPEATS = 1000000, 2000, 20, 200, 5
local STEPS = RATINGS // BATCH

local function new_case(users)
  local rng = sgbl.rng({ 1, users })
  local ratings = sgbl.ratings({
    user = sgbl.range(RATINGS) % users,
    item = rng:integer(1, ITEMS, RATINGS),
    rating = rng:integer(1, 5, RATINGS),
    duplicates = "keep",
  })
  return {
    users = users,
    ratings = ratings,
    sparse = sgbl.zeros(REPEATS),
    dense = sgbl.zeros(REPEATS),
  }
end

-- The second epoch is timed, with the draw that ends it.
local function time_step(case)
  local times = {}
  sgbl.models.matrix_factorization({ rank = RANK }):fit(case.ratings, {
    method = "sgld",
    epochs = 2,
    warmup = STEPS,
    draws = 1,
    batch_size = BATCH,
    seed = 1,
    on_step = function()
      times[#times + 1] = os.clock()
    end,
  })
  return (times[2] - times[1]) / STEPS
end

local function time_dense_noise(case)
  local rng, start = sgbl.rng(1), os.clock()
  rng:normal(case.users + ITEMS, 1 + RANK)
  return os.clock() - start
end

-- One draw is too few for a fit, which is not the point here.
rawset(require("sgbl.log"), "info", function() end)

local cases = { new_case(200), new_case(2000), new_case(20000), new_case(200000) }
for round = 1, REPEATS do
  for _, case in ipairs(cases) do
    case.sparse[round], case.dense[round] = 1e6 * time_step(case), 1e6 * time_dense_noise(case)
  end
end
for _, case in ipairs(cases) do
  case.step_us, case.spread_us = case.sparse:median(), case.sparse:max() - case.sparse:min()
  case.to_first = case.step_us / cases[1].sparse:median()
  case.dense_us = case.dense:median()
  case.speedup = case.dense_us / case.step_us
end
print(("Batches of %d out of %d ratings, at rank %d:"):format(BATCH, RATINGS, RANK))
Report.print(cases, { "users", "step_us", "spread_us", "to_first", "dense_us", "speedup" })

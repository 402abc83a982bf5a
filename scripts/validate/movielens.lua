-- Five random 90/10 splits of MovieLens, with unseen films kept in the test set. The samplers use
-- their defaults. MAP is tuned on a tenth of the first split's training ratings. Some of those are
-- test ratings of the later splits, which can only favor MAP. It takes about two minutes.
--
--   sgbl scripts/validate/movielens.lua DATA_FOLDER [SPLITS]
package.path = arg[0]:gsub("[^/]*$", "../?.lua;") .. package.path
local Report = require("lib.report")

local folder = assert(arg[1], "give the folder that holds movielens/")
local splits = math.tointeger(tonumber(arg[2] or 5)) or error("SPLITS is a whole number")
local ratings = sgbl.load(folder .. "/movielens/ratings.csv", { format = "ratings" })

local HIGHEST_RMSE, LOWEST_COVERAGE, HIGHEST_COVERAGE = 0.815, 0.87, 0.93

-- The mode depends only on the ratios of the sds, so that of the noise is not searched.
local START = { rank = 20, noise_sd = 0.83, bias_sd = 0.42, factor_sd = 0.225 }
local SEARCH = {
  { "factor_sd", { 0.205, 0.215, 0.24, 0.26 } },
  { "bias_sd", { 0.3, 0.36, 0.5 } },
  { "rank", { 10, 50, 100 } },
  { "factor_sd", { 0.215, 0.225, 0.24, 0.26 } },
}
local MOST_EPOCHS, EPOCHS_BETWEEN_SCORES = 60, 5

local function changed(settings, name, value)
  local copy = {}
  for key, old in pairs(settings) do
    copy[key] = old
  end
  copy[name] = value
  return copy
end

-- Stopping early is part of the tuning.
local function try_map(settings, train, validation, seed)
  local best, epochs = { settings = settings, rmse = math.huge }, 0
  sgbl.models.matrix_factorization(settings):fit(train, {
    method = "map",
    epochs = MOST_EPOCHS,
    seed = seed,
    on_step = function(_, model)
      epochs = epochs + 1
      local rmse = epochs % EPOCHS_BETWEEN_SCORES == 0 and model:score(validation).rmse
      if rmse and rmse < best.rmse then
        best.rmse, best.epochs = rmse, epochs
      end
    end,
  })
  return best
end

local function tune_map(ratings_to_fit, seed)
  local train, validation = ratings_to_fit:split({ seed = { seed, "validation" } })
  local best = try_map(START, train, validation, seed)
  for _, stage in ipairs(SEARCH) do
    local name, base = stage[1], best.settings
    for _, value in ipairs(stage[2]) do
      local trial = value ~= base[name]
        and try_map(changed(base, name, value), train, validation, seed)
      best = trial and trial.rmse < best.rmse and trial or best
    end
  end
  return best
end

local function test_score(settings, options, train, test)
  local model = sgbl.models.matrix_factorization(settings)
  model:fit(train, options)
  return model:score(test), model
end

local tuned = tune_map(ratings:split({ seed = 1 }), 1)
local chosen = tuned.settings
local text = "MAP has rank %d, bias_sd %g, factor_sd %g and %d epochs"
print(text:format(chosen.rank, chosen.bias_sd, chosen.factor_sd, tuned.epochs))

local function run_split(seed)
  local train, test = ratings:split({ seed = seed })
  local map =
    test_score(chosen, { method = "map", epochs = tuned.epochs, seed = seed }, train, test)
  local posterior, model = test_score({}, { seed = seed }, train, test)
  return {
    split = seed,
    unseen = posterior.unseen,
    biases = test_score({ rank = 0 }, { seed = seed }, train, test).rmse,
    map = map.rmse,
    sgld = test_score({}, { method = "sgld", seed = seed }, train, test).rmse,
    no_implicit = test_score({}, { implicit = false, seed = seed }, train, test).rmse,
    shared_noise = test_score({ noise = "shared" }, { seed = seed }, train, test).rmse,
    gibbs = posterior.rmse,
    gain = map.rmse - posterior.rmse,
    coverage = posterior.coverage,
    of_unseen = model:score(test:take(model:predict(test).is_seen:eq(0):find())).coverage,
  }
end

local COLUMNS = {
  "biases",
  "map",
  "sgld",
  "no_implicit",
  "shared_noise",
  "gibbs",
  "gain",
  "coverage",
  "of_unseen",
}
local rows, mean, stderr = {}, { split = "mean", unseen = "" }, { split = "stderr", unseen = "" }
for seed = 1, splits do
  rows[seed] = run_split(seed)
end
for _, name in ipairs(COLUMNS) do
  local values = sgbl.zeros(splits)
  for seed, row in ipairs(rows) do
    values[seed] = row[name]
  end
  mean[name], stderr[name] = values:mean(), splits > 1 and values:sd() / math.sqrt(splits) or ""
end
rows[splits + 1], rows[splits + 2] = mean, stderr
Report.print(rows, { "split", "unseen", table.unpack(COLUMNS) }, "%.4f")

local passed = mean.gibbs <= HIGHEST_RMSE
  and mean.gibbs < math.min(mean.map, mean.sgld)
  and math.min(mean.coverage, mean.of_unseen) >= LOWEST_COVERAGE
  and math.max(mean.coverage, mean.of_unseen) <= HIGHEST_COVERAGE
print(passed and "passed" or "FAILED")
os.exit(passed)

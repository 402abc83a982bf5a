-- Fits logistic regressions with many columns for their rows, under the default priors and under
-- the wide ones that roomier tables get, and scores both on new rows.
-- Usage: sgbl crowded_regressions.lua [SEEDS]
local log = require("sgbl.log")

local SEEDS, TEST_ROWS = tonumber(arg[1]) or 20, 1000
local SHAPES = { { 100, 60 }, { 100, 20 }, { 100, 150 }, { 60, 300 } }
---The default may lose this share to the wide prior, or to a model with no slopes. Learning that
---there are none costs a few nats in all, which is a twentieth of the loss on 60 rows.
local TOLERANCE = 0.08
local BY_ROW = { over = "rows" }

---Each gives the slopes, for so many columns.
---@type { [1]: string, [2]: fun(rng: sgbl.Rng, count: integer): sgbl.Array }[]
local EFFECTS = {
  {
    "none",
    function(_, count)
      return sgbl.zeros(count)
    end,
  },
  {
    "all weak",
    function(rng, count)
      return rng:normal(count) / math.sqrt(count)
    end,
  },
  {
    "all strong",
    function(rng, count)
      return 5 * rng:normal(count) / math.sqrt(count)
    end,
  },
  {
    "two steep",
    function(_, count)
      return 2 * sgbl.range(count):le(2)
    end,
  },
  {
    "six middling",
    function(_, count)
      return 0.6 * sgbl.range(count):le(6)
    end,
  },
}

---@param rng sgbl.Rng
---@param rows integer
---@param count integer
---@return sgbl.Array X with a correlation of 0.2 between any two columns, and sds of 1
local function predictors(rng, rows, count)
  return math.sqrt(0.8) * rng:normal(rows, count) + math.sqrt(0.2) * rng:normal(rows, 1)
end

---@param options table of the model
---@param test { X: sgbl.Array, y: sgbl.Array }
---@param truth sgbl.Array
---@return number loss in nats a row
---@return number coverage of the larger slopes, by intervals of 2 sds
local function score(options, test, truth)
  local model = sgbl.models.logistic_regression(options)
  local draws = log.quietly(sgbl.sample, model, { chains = 1, warmup = 200, draws = 300, seed = 1 })
  local slopes = draws:matrix():columns(sgbl.range(#truth))
  local misses = (slopes:mean(BY_ROW) - truth):ediv(slopes:sd(BY_ROW)):abs()
  local is_large = truth:abs():ge(truth:abs():max() / 2)
  local chances = model:predict(draws, test.X)
  return -sgbl.dist.bernoulli(chances):log_pdf(test.y):mean(), misses[is_large]:lt(2):mean()
end

---@param shape integer[] rows and columns
---@param effects table
---@param seed integer
---@return sgbl.Array figures in the order of the heading
local function try(shape, effects, seed)
  local rows, count = table.unpack(shape)
  local rng = sgbl.rng({ seed, rows, count, effects[1] })
  local truth = effects[2](rng, count)
  local X, test = predictors(rng, rows, count), { X = predictors(rng, TEST_ROWS, count) }
  local y = rng:bernoulli((X * truth):sigmoid()):to("double")
  test.y = rng:bernoulli((test.X * truth):sigmoid()):to("double")
  local loss, coverage = score({ X = X, y = y, intercept = true }, test, truth)
  local wide = { X = X, y = y, intercept = true, prior_sd = 2.5 }
  local wide_loss, wide_coverage = score(wide, test, truth)
  local flat_loss = -sgbl.dist.bernoulli(y:mean()):log_pdf(test.y):mean()
  return sgbl.vector({ loss, wide_loss, flat_loss, coverage, wide_coverage })
end

local passed = true
print(" rows  columns  effects      loss: default    wide  no slopes  coverage: default  wide")
for _, shape in ipairs(SHAPES) do
  for _, effects in ipairs(EFFECTS) do
    local means = sgbl.zeros(5)
    for seed = 1, SEEDS do
      means:add_scaled(1 / SEEDS, try(shape, effects, seed))
    end
    local holds = means[1] <= (1 + TOLERANCE) * math.min(means[2], means[3])
    passed = passed and holds
    io.write(("%5d %8d  %-12s"):format(shape[1], shape[2], effects[1]))
    io.write((" %13.3f %7.3f %10.3f %18.2f %5.2f"):format(table.unpack(means:totable())))
    print(holds and "" or "  FAILED")
  end
end
print(passed and "passed" or "FAILED")
os.exit(passed)

-- Shards whose posteriors do not overlap: a logistic regression whose rows are sorted by label, so
-- that most shards see only one. Its two parameters let quadrature give the posterior exactly.
local combiners = require("lib.combiners")
local flags = require("lib.flags")
local report = require("lib.report")
local talk = require("lib.talk")

local options = talk.parse("talk_overlap", "Combines shards whose posteriors do not overlap.", {
  { "--shards", flags.integer_from(2), "Shards, each with a worker.", default = 4 },
  {
    "--iterations",
    flags.COUNT,
    "Iterations of EP. A combiner gets the draws of them all.",
    default = 10,
  },
  talk.draws_flag(500, 5000),
  { "--rows", flags.integer_from(100), "Observations to generate.", default = 1000 },
})

local INTERCEPT, SLOPE, SHOWN, GRID_POINTS, GRID_SDS = -0.5, 1.5, 400, 61, 8
local normal = sgbl.family.normal

local rng = sgbl.rng(options.seed)
local X = sgbl.concat({ sgbl.ones(options.rows), rng:normal(options.rows) }, { over = "columns" })
local y = rng:bernoulli(sgbl.sigmoid(X * sgbl.vector({ INTERCEPT, SLOPE })))
local order = y:argsort()
local model = sgbl.models.logistic_regression({ X = X[order], y = y[order], prior_sd = 1 })

---The posterior's moments, from a grid around the mode. Its sds are about 3 / sqrt(rows).
---@return sgbl.Member
local function by_quadrature()
  local steps = sgbl.linspace(-1, 1, GRID_POINTS) * GRID_SDS * 3 / math.sqrt(options.rows)
  local mode, points, heights = sgbl.find_mode(model), {}, {}
  for _, across in ipairs(steps) do
    for _, up in ipairs(steps) do
      points[#points + 1] = mode + { across, up }
      heights[#points] = model:log_density(points[#points])
    end
  end
  local grid, weights = sgbl.matrix(points), sgbl.softmax(heights)
  local mean = grid:t() * weights
  local covariance = (grid - mean):t() * (grid - mean):emul(weights:as_column())
  return normal({ mean = mean, covariance = covariance })
end

local truth = by_quadrature()
local columns = { "method", "intercept", "slope", "mse", "kl", "warned" }
local results <close> = report.new(options, columns, #combiners.EP + 2)
local settings = {}
for _, name in ipairs({ "shards", "iterations", "draws", "rows" }) do
  settings[name] = options[name]
end

local exact = combiners.ellipse(truth, { name = "exact", color = "#000000" })
exact.width = 2
local ellipses = { exact }

---@param method TalkMethod
---@param fit sgbl.Member
---@param warnings string[]
local function add_result(method, fit, warnings)
  local row = combiners.score(truth, fit)
  row.method, row.intercept, row.slope = method.name, fit:mean()[1], fit:mean()[2]
  row.warned = #warnings > 0 and "yes" or "no"
  results:add({ rows = { row } })
  ellipses[#ellipses + 1] = combiners.ellipse(fit, method)
end

for index, method in ipairs(combiners.EP) do
  results:announce(method.name)
  local q = talk.remember(options, "ep-" .. index, settings, function(checkpoint)
    return combiners.ep(method, model, {
      shards = options.shards,
      iterations = options.iterations,
      sampler = { method = "nuts", draws = options.draws },
      seed = options.seed,
      checkpoint = checkpoint,
    })
  end)
  add_result(method, q.member, q.warnings)
end

---@param group TalkMethod[]
---@return sgbl.Array[] shards
local function run_combiners(group)
  results:announce(group[1].name)
  local shards = talk.remember(options, group[1].name, settings, function(checkpoint)
    return combiners.sample_shards(group, model, {
      shards = options.shards,
      sampler = { method = "nuts", draws = options.draws * options.iterations },
      seed = options.seed,
      checkpoint = checkpoint,
    })
  end)
  for _, method in ipairs(group) do
    local draws = combiners.combine(method, shards, options.seed)
    add_result(method, normal.fit(draws:matrix()), draws.warnings)
  end
  return shards
end

local clouds = {}
for j, shard in ipairs(run_combiners(combiners.PRODUCTS)) do
  local shown = shard:slice(1, math.min(SHOWN, shard.rows))
  clouds[j] = { x = shown:column(1), y = shown:column(2), label = "shard " .. j, size = 0.4 }
end
clouds[#clouds + 1] = exact
run_combiners(combiners.MEDIAN)

print(("Exact mean: intercept %.3f, slope %.3f"):format(truth:mean()[1], truth:mean()[2]))
results:print_last_rows("%.3g")
results:plot({
  { "scatter", clouds, title = "The shards' own draws" },
  { "lines", ellipses, title = "Combined, to two sds", legend = "outside" },
}, { xlabel = "intercept", ylabel = "slope", size = { 10, 4 }, dpi = 120 })

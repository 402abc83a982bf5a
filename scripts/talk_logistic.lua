-- The talk's logistic regression: EP against every way to combine independent chains. It plots the
-- error of the posterior mean against the draws spent, and the KL divergence against the workers.
local combiners = require("lib.combiners")
local flags = require("lib.flags")
local report = require("lib.report")
local talk = require("lib.talk")

local options = talk.parse("talk_logistic", "Compares EP with the combiners of separate chains.", {
  { "--shards", flags.COUNTS, "The numbers of shards to try.", default = { 4, 10, 50 } },
  {
    "--iterations",
    flags.COUNT,
    "Iterations of EP. A combiner gets the draws of them all.",
    default = 4,
  },
  talk.draws_flag(500, 1000),
  {
    "--many-draws",
    flags.integer_from(100),
    "Takes the place of --draws from 50 shards on.",
    default = 500,
    paper = 10000,
  },
  {
    "--reference-draws",
    flags.integer_from(400),
    "Draws of NUTS on all rows.",
    default = 20000,
    paper = 40000,
  },
  { "--rows", flags.COUNT, "Observations to generate.", default = 1000 },
  { "--dimension", flags.COUNT, "Predictors to generate.", default = 20 },
})
table.sort(options.shards)

local MANY_WORKERS, WARMUP, CORRELATION = 50, 300, 0.5

-- Longer chains are thinned to this in the end, since all shards' draws are in memory at once.
local MOST_KEPT = 10000

local normal = sgbl.family.normal

---Neighboring predictors are correlated, and the coefficients come from the prior N(0, I).
---@return sgbl.Model
local function make_model()
  local rng, size = sgbl.rng(options.seed), options.dimension
  local lags = (sgbl.zeros(size, size) + sgbl.range(size) - sgbl.range(size):as_column()):abs()
  local X = rng:multivariate_normal(sgbl.zeros(size), CORRELATION ^ lags, options.rows)
  local y = rng:bernoulli(sgbl.sigmoid(X * rng:normal(size)))
  return sgbl.models.logistic_regression({ X = X, y = y, prior_sd = 1 })
end

local model = make_model()
local columns = { "shards", "method", "draws", "mse", "kl" }
local runs_of_workers = #combiners.EP + 2
local results <close> = report.new(options, columns, 2 + runs_of_workers * #options.shards)

---@generic T
---@param run string
---@param draws integer
---@param compute fun(checkpoint: string?): T
---@return T
local function remembered(run, draws, compute)
  results:announce(run)
  local settings = { draws = draws }
  for _, name in ipairs({ "iterations", "dimension", "rows", "reference_draws" }) do
    settings[name] = options[name]
  end
  return talk.remember(options, (run:gsub("%W+", "-")), settings, compute)
end

---@param run integer
---@return sgbl.Member
local function fit_all_rows(run)
  return remembered("NUTS " .. run, options.reference_draws, function(checkpoint)
    local settings = { draws = options.reference_draws // 4, checkpoint = checkpoint }
    settings.seed = { options.seed, "reference", run }
    return normal.fit(sgbl.sample(model, settings):matrix())
  end)
end

local truth = fit_all_rows(1)
local floor = combiners.score(truth, fit_all_rows(2))
floor.shards, floor.method, floor.draws = 1, "NUTS again", options.reference_draws
results:add({ rows = { floor } })

---@param method TalkMethod
---@param shards integer
---@param draws integer spent by each worker, after warm-up
---@param fit sgbl.Member
---@return table
local function row_of(method, shards, draws, fit)
  local row = combiners.score(truth, fit)
  row.shards, row.method, row.draws = shards, method.name, draws
  return row
end

---@param method TalkMethod
---@param shards integer
---@param draws integer in each iteration
---@return table[] rows
local function run_ep(method, shards, draws)
  local rows = {}
  combiners.ep(method, model, {
    shards = shards,
    iterations = options.iterations,
    sampler = { method = "nuts", draws = draws },
    seed = options.seed,
    on_step = function(iteration, q)
      rows[iteration] = row_of(method, shards, iteration * draws, q.member)
    end,
  })
  return rows
end

---Combines the first part of the chains, for each number of draws that EP had spent.
---@param group TalkMethod[]
---@param shards integer
---@param draws integer in each iteration of EP
---@param checkpoint? string
---@return table<string, table[]> rows by method
local function run_combiners(group, shards, draws, checkpoint)
  local total = draws * options.iterations
  local thin = math.ceil(total / MOST_KEPT)
  local sampled = combiners.sample_shards(group, model, {
    shards = shards,
    sampler = { method = "nuts", warmup = WARMUP, draws = total // thin, thin = thin },
    seed = options.seed,
    checkpoint = checkpoint,
  })
  local curves = {}
  for _, method in ipairs(group) do
    curves[method.name] = {}
    for iteration = 1, options.iterations do
      local so_far = {}
      for j, shard in ipairs(sampled) do
        so_far[j] = shard:slice(1, iteration * draws // thin)
      end
      local fit = normal.fit(combiners.combine(method, so_far, options.seed):matrix())
      curves[method.name][iteration] = row_of(method, shards, iteration * draws, fit)
    end
  end
  return curves
end

---@param shards integer
---@return table<string, table[]> rows by method
local function run_all(shards)
  local draws, curves = shards >= MANY_WORKERS and options.many_draws or options.draws, {}
  for _, method in ipairs(combiners.EP) do
    curves[method.name] = remembered(
      ("%s, %d workers"):format(method.name, shards),
      draws,
      function()
        return run_ep(method, shards, draws)
      end
    )
    results:add({ rows = curves[method.name] })
  end
  for _, group in ipairs({ combiners.PRODUCTS, combiners.MEDIAN }) do
    local run = ("%s, %d workers"):format(group[1].name, shards)
    local found = remembered(run, draws, function(checkpoint)
      return run_combiners(group, shards, draws, checkpoint)
    end)
    for _, method in ipairs(group) do
      curves[method.name] = found[method.name]
      results:add({ rows = found[method.name] })
    end
  end
  return curves
end

---@param method TalkMethod
---@param rows table[]
---@param x string
---@param y string
---@return sgbl.Series
local function series_of(method, rows, x, y)
  local series = { x = {}, y = {}, label = method.name, color = method.color, dash = method.dash }
  for index, row in ipairs(rows) do
    series.x[index], series.y[index] = row[x], row[y]
  end
  series.style, series.size = "both", 0.6
  return series
end

---@param x number[]
---@param height number
---@return sgbl.Series
local function floor_line(x, height)
  return { x = x, y = sgbl.ones(#x) * height, label = floor.method, color = "#777777" }
end

local panels, last_rows = {}, {}
for index, shards in ipairs(options.shards) do
  local curves, series = run_all(shards), {}
  for place, method in ipairs(combiners.ALL) do
    local rows = curves[method.name]
    series[place] = series_of(method, rows, "draws", "mse")
    last_rows[place] = last_rows[place] or {}
    last_rows[place][index] = rows[#rows]
  end
  series[#series + 1] = floor_line(series[1].x, floor.mse)
  panels[index] = {
    "lines",
    series,
    title = shards .. " workers",
    xlabel = "draws of each worker",
    ylabel = "MSE of the posterior mean",
    legend = false,
  }
end

local divergences = {}
for place, method in ipairs(combiners.ALL) do
  divergences[place] = series_of(method, last_rows[place], "shards", "kl")
end
divergences[#divergences + 1] = floor_line(options.shards, floor.kl)
panels[#panels + 1] = {
  "lines",
  divergences,
  title = "After all draws",
  xlabel = "workers",
  ylabel = "KL from NUTS (nats)",
  logx = true,
  legend = "outside",
}

results:print_last_rows("%.3g")
results:plot(panels, { logy = true, cols = 2, size = { 9, 6.5 }, dpi = 120 })

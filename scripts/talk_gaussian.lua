-- EP on a two-dimensional Gaussian with three workers, each of which sees one direction well. The
-- workers' local posteriors start apart, and end with the moments of the exact posterior.
local combiners = require("lib.combiners")
local flags = require("lib.flags")
local report = require("lib.report")
local talk = require("lib.talk")

local options = talk.parse("talk_gaussian", "Shows EP with three workers on a 2-D Gaussian.", {
  { "--iterations", flags.integer_from(3), "Iterations of EP.", default = 10, paper = 40 },
  talk.draws_flag(5000),
})

local WORKERS, ROWS, PRIOR_SD, CENTER = 3, 5, 3, { 1, -1 }
local normal = sgbl.family.normal

local rng = sgbl.rng(options.seed)
local prior = normal({ mean = { 0, 0 }, covariance = PRIOR_SD ^ 2 * sgbl.eye(2) })
local truth, likelihoods, designs, responses = prior, {}, {}, {}
for j = 1, WORKERS do
  local angle = math.pi * (j - 1) / WORKERS + 0.3
  local X = 0.2 * rng:normal(ROWS, 2) + sgbl.vector({ math.cos(angle), math.sin(angle) })
  local y = X * sgbl.vector(CENTER) + rng:normal(ROWS)
  designs[j], responses[j] = X, y
  likelihoods[j] = normal({ precision = X:t() * X, shift = X:t() * y })
  truth = truth * likelihoods[j]
end
local model = sgbl.models.linear_regression({
  X = sgbl.concat(designs),
  y = sgbl.concat(responses),
  noise_sd = 1,
  prior_sd = PRIOR_SD,
})

---What each worker will sample in the iteration after these sites: known exactly, for the picture.
---@param sites sgbl.Member[]
---@return sgbl.Member[]
local function local_posteriors(sites)
  local q, tilted = prior, {}
  for _, site in ipairs(sites) do
    q = q * site
  end
  for j, likelihood in ipairs(likelihoods) do
    tilted[j] = q / (sites[j] or q ^ 0) * likelihood
  end
  return tilted
end

---@param method TalkMethod
---@return { rows: table[], frames: sgbl.Member[][] }
local function run_ep(method)
  local rows, frames = {}, { local_posteriors({}) }
  combiners.ep(method, model, {
    shards = WORKERS,
    iterations = options.iterations,
    sampler = { method = "nuts", draws = options.draws },
    seed = options.seed,
    on_step = function(iteration, q)
      rows[iteration] = combiners.score(truth, q.member)
      rows[iteration].method, rows[iteration].iteration = method.name, iteration
      frames[iteration + 1] = local_posteriors(q.sites)
    end,
  })
  return { rows = rows, frames = frames }
end

local results <close> = report.new(options, { "method", "iteration", "mse", "kl" }, #combiners.EP)
local settings = { iterations = options.iterations, draws = options.draws }
local shown
for index, method in ipairs(combiners.EP) do
  results:announce(method.name)
  local run = talk.remember(options, "ep-" .. index, settings, function()
    return run_ep(method)
  end)
  results:add(run)
  shown = method.options.moments == "draws" and run or shown
end

local panels = {}
for _, iteration in ipairs({ 1, 2 }) do
  local series = { combiners.ellipse(truth, { name = "exact", color = "#000000" }) }
  series[1].width = 3
  for j, tilted in ipairs(shown.frames[iteration]) do
    series[j + 1] = combiners.ellipse(tilted, { name = "worker " .. j, color = j })
  end
  local title = ("Local posteriors in iteration %d"):format(iteration)
  panels[#panels + 1] = { "lines", series, title = title, xrange = { -6, 6 }, yrange = { -6, 5 } }
  panels[#panels].legend = iteration > 1 and "top left"
end
local errors = {}
for iteration, row in ipairs(shown.rows) do
  errors[iteration] = row.kl
end
panels[3] = {
  "lines",
  { y = errors, style = "both" },
  title = "KL from the exact posterior",
  xlabel = "iteration",
  ylabel = "nats",
  logy = true,
}

results:print_last_rows("%.3g")
results:plot(panels, {
  xlabel = "x1",
  ylabel = "x2",
  cols = 3,
  size = { 10, 3.4 },
  dpi = 110,
})

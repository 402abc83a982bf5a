-- Times regression models written with sgbl.model against the built-in ones, interleaved: a full
-- gradient, and a step of SGLD at batch 100. With the data's folder it includes a9a.
-- Usage: sgbl traced_glm.lua [DATA_FOLDER]
local sgbl = require("sgbl") ---@type any

local dist = sgbl.dist
local ROUNDS, SECONDS_A_ROUND, CLASSES = 7, 0.05, 5

---@type table<string, fun(eta: any): sgbl.Distribution>
local LAWS = {
  logistic = dist.bernoulli_logit,
  poisson = dist.poisson_log,
  softmax = dist.categorical_logit,
}

---@param family string
---@param X sgbl.Array
---@param y sgbl.Array
---@return sgbl.Model
local function traced(family, X, y)
  return sgbl.model({
    parameters = {
      beta = sgbl.real(X.cols, family == "softmax" and CLASSES or nil),
      sigma = family == "linear" and sgbl.positive() or nil,
    },
    data = { X = X, y = y },
    log_prior = function(p)
      local noise = family == "linear" and dist.half_cauchy(2.5):log_pdf(p.sigma) or 0
      return { dist.normal(0, 1):log_pdf(p.beta), noise }
    end,
    log_likelihood = function(p, d)
      local eta = d.X * p.beta
      local law = family == "linear" and dist.normal(eta, p.sigma) or LAWS[family](eta)
      return law:log_pdf(d.y)
    end,
  })
end

---@param run fun(): integer does some units of work, and says how many
---@return number microseconds a unit
local function time(run)
  local start, units = os.clock(), 0
  repeat
    units = units + run()
  until os.clock() - start > SECONDS_A_ROUND
  return (os.clock() - start) / units * 1e6
end

---@param label string
---@param built_in function
---@param own function
local function compare(label, built_in, own)
  local times = sgbl.zeros(ROUNDS, 2)
  for round = 1, ROUNDS do
    times[round] = { time(built_in), time(own) }
  end
  local medians = times:median({ over = "rows" })
  print(
    ("%-44s %11.2f %11.2f %7.2f"):format(label, medians[1], medians[2], medians[2] / medians[1])
  )
end

---@param label string
---@param family string
---@param X sgbl.Array
---@param y sgbl.Array
local function measure(label, family, X, y)
  local fixed = { X = X, y = y, prior_sd = 1, sigma_scale = family == "linear" and 2.5 or nil }
  local models = { sgbl.models[family .. "_regression"](fixed), traced(family, X, y) }
  local x = models[1]:init({ seed = 1, radius = 0.1 })
  local expected = models[1]:log_density(x)
  assert(math.abs(models[2]:log_density(x) / expected - 1) < 1e-10, "the two models differ")

  local gradients, steps = {}, {}
  for i, model in ipairs(models) do
    gradients[i] = function()
      model:log_density(x)
      return 1
    end
    local sampler =
      sgbl.mcmc.sgld(model, { step_size = 1e-7, batch_size = 100, init = x, seed = 1 })
    steps[i] = function()
      sampler:run(500)
      return 500
    end
  end
  compare(label .. ", full gradient", gradients[1], gradients[2])
  compare(label .. ", SGLD step", steps[1], steps[2])
end

print(("%-44s %11s %11s %7s"):format("median microseconds", "built-in", "traced", "ratio"))
local rng = sgbl.rng(1)
local X = rng:normal(10000, 20)
measure("linear, 10000 x 20", "linear", X, rng:normal(X.rows))
measure("logistic, 10000 x 20", "logistic", X, rng:bernoulli(0.4, X.rows))
measure("Poisson, 10000 x 20", "poisson", X, rng:poisson(2, X.rows))
measure("softmax, 10000 x 20 x 5", "softmax", X, rng:integer(1, CLASSES, X.rows))
if arg[1] then
  local a9a = sgbl.load(arg[1] .. "/a9a/a9a", { format = "libsvm" })
  measure("logistic, a9a", "logistic", a9a.X, a9a.y:gt(0))
end

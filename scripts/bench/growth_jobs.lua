---The jobs of growth.lua. Each does work in proportion to its size.

---@class GrowthJob
---@field name string
---@field size integer the usual one
---@field prepare fun(size: integer): fun() makes the data, and returns the work to time

---@type GrowthJob[]
local jobs = {}
local rng = sgbl.rng(1)

---@param name string
---@param size integer
---@param prepare fun(size: integer): fun()
local function add(name, size, prepare)
  jobs[#jobs + 1] = { name = name, size = size, prepare = prepare }
end

---@param distinct any a few rows
---@param rows integer
---@return sgbl.Array
local function repeated(distinct, rows)
  return distinct:take(rng:integer(1, distinct.rows, rows))
end

---@param method string
---@param rows integer
---@param visible integer
---@param hidden integer
---@param optimizer? string
---@return fun()
local function rbm_job(method, rows, visible, hidden, optimizer)
  local distinct = rng:bernoulli(0.1, 50, visible) --[[@as sgbl.Array]]
  local data = repeated(distinct:to("bits"), rows)
  local rbm = sgbl.rbm.new({ visible = visible, hidden = hidden, seed = 2 })
  local settings = { batch_size = 100, gibbs_steps = 25, evaluate_every = false, seed = 3 }
  settings.iterations, settings.method = rows // 200, "pcd"
  settings.optimizer = optimizer
  return function()
    rbm[method](rbm, data, method == "fit" and settings or nil)
  end
end

for _, method in ipairs({ "fit", "transform" }) do
  add("RBM " .. method .. ", rows", 60000, function(rows)
    return rbm_job(method, rows, 784, 50)
  end)
  add("RBM " .. method .. ", hidden units", 100, function(hidden)
    return rbm_job(method, 10000, 784, hidden)
  end)
  for _, size in ipairs({ 6500, 65000 }) do
    add("RBM " .. method .. ", visible units", size, function(visible)
      return rbm_job(method, 600, visible, 50)
    end)
  end
end

add("RBM fit by SGD, hidden units", 100, function(hidden)
  return rbm_job("fit", 10000, 784, hidden, "sgd")
end)

---A traced regression with varying intercepts.
---@param rows integer
---@param groups integer
---@return sgbl.Model
local function regression(rows, groups)
  return sgbl.model({
    parameters = { intercept = sgbl.real(groups), slope = sgbl.real() },
    data = { x = rng:normal(rows), y = rng:normal(rows), group = rng:integer(1, groups, rows) },
    log_prior = function(p)
      return sgbl.dist.normal(0, 1):log_pdf(p.intercept)
    end,
    log_likelihood = function(p, d)
      return sgbl.dist.normal(p.intercept[d.group] + p.slope * d.x, 1):log_pdf(d.y)
    end,
  })
end

---HMC's fixed number of leapfrog steps keeps the work of a draw the same at every size.
---@param model sgbl.Model
---@param draws integer
---@return fun()
local function sampling_job(model, draws)
  local settings = { method = "hmc", leapfrog_steps = 7, warmup = 150, draws = draws, seed = 1 }
  return function()
    sgbl.sample(model, settings):summary()
  end
end

add("sample and summary, rows", 10000, function(rows)
  return sampling_job(regression(rows, 10), 100)
end)
add("sample and summary, parameters", 1000, function(groups)
  return sampling_job(regression(groups, groups), 100)
end)
add("sample and summary, draws", 10000, function(draws)
  return sampling_job(regression(20, 10), draws)
end)

add("net fit, parameters", 50000, function(parameters)
  local X, y = rng:normal(1000, 490), rng:integer(1, 10, 1000)
  local net = sgbl.models.mlp({ X = X, y = y, hidden = { parameters // 500 } })
  return function()
    net:fit({ optimizer = "adam", iterations = 200, seed = 1 })
  end
end)

---@param documents integer
---@param topics integer
---@param options table
---@return fun()
local function lda_job(documents, topics, options)
  local distinct = rng:poisson(0.03, 200, 5000) --[[@as sgbl.Array]]
  local corpus = repeated(distinct:to("sparse"), documents)
  local lda = sgbl.models.lda({ topics = topics, words = corpus.cols, seed = 1 })
  return function()
    lda:fit(corpus, options)
  end
end

for _, run in ipairs({ { "svi", 1 }, { "gibbs", 20 } }) do
  local options = { method = run[1], epochs = run[2], seed = 2 }
  add(("LDA by %s, documents"):format(run[1]), 3000, function(documents)
    return lda_job(documents, 20, options)
  end)
  add(("LDA by %s, topics"):format(run[1]), 50, function(topics)
    return lda_job(2000, topics, options)
  end)
end

add("factorization, ratings", 100000, function(count)
  local ratings = sgbl.ratings({
    user = rng:integer(1, count // 100, count),
    item = rng:integer(1, count // 20, count),
    rating = rng:integer(1, 5, count),
    duplicates = "mean",
  })
  return function()
    sgbl.models
      .matrix_factorization({ seed = 1 })
      :fit(ratings, { method = "map", epochs = 5, batch_size = 200, seed = 2 })
  end
end)

for _, method in ipairs({ "consensus", "semiparametric", "weierstrass", "median" }) do
  add("combine " .. method .. ", draws", 2000, function(draws)
    local shards = {}
    for shard = 1, 8 do
      shards[shard] = rng:normal(draws, 5)
    end
    return function()
      sgbl.combine[method](shards, method ~= "consensus" and { seed = 1 } or nil)
    end
  end)
end

return jobs

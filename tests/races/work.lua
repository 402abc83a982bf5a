-- Work that reaches every loop on the thread pool, each just large enough to be split.
local rng = sgbl.rng(1)

local work = {}

function work.arrays()
  local A = rng:normal(600, 230)
  return A * A:t(), A:emul(A):exp(), A:gt(1):to("sparse") * rng:normal(230, 9)
end

function work.optimizers()
  for _, name in ipairs({ "adam", "ssd" }) do
    local optimizer = sgbl.optim[name]({ W = sgbl.zeros(3000, 40) })
    optimizer:step({ W = rng:normal(3000, 40) })
  end
  sgbl.optim.ssd({ W = sgbl.zeros(400, 40) }, { rank = 16 }):step({ W = rng:normal(400, 40) })
end

function work.large_gradients()
  local rbm = sgbl.rbm.new({ visible = 260, hidden = 130, seed = 1 })
  local chains = sgbl.rbm.pcd(rbm, { chains = 8, gibbs_steps = 1, seed = 1 })
  local centered = sgbl.rbm.centered(sgbl.optim.sgd(rbm.parameters), chains)
  centered:step(chains:gradient(rng:bernoulli(0.5, 8, 260)))
end

function work.rbms()
  for _, units in ipairs({ "binary", "gaussian", "categorical" }) do
    local categories = units == "categorical" and 3 or nil
    local data = rng:bernoulli(0.3, 20, 70) + (categories and 1 or 0)
    local rbm = sgbl.rbm.new({
      visible = 70,
      hidden = 40,
      visible_units = units,
      categories = categories,
      seed = 1,
    })
    local rbms = sgbl.rbm
    rbms.cd(rbm, { gibbs_steps = 1, seed = 1 }):gradient(data)
    rbms.tempering(rbm, { chains = 4, temperatures = 3, gibbs_steps = 1, seed = 1 }):gradient(data)
    rbm:fit(data, {
      iterations = 1,
      gibbs_steps = 1,
      chains = 70,
      dropout = 0.1,
      evaluate_every = false,
      seed = 1,
    })
    -- One short route, where a whole estimate of log Z would take minutes under the sanitizer.
    local own = require("sgbl.rbm.model").of("work", rbm)
    local route = require("sgbl.rbm.route").new("work", { own, own }, data)
    route:travel(sgbl.zeros(70, 70), { sweeps = 4, seed = 1 })
    if units == "binary" then
      rbm:log_pseudo_likelihood(data)
    end
  end
end

function work.dbms()
  local dbm = sgbl.dbm.new({ visible = 20, hidden = { 6, 70, 3 }, weight_sd = 0.3, seed = 1 })
  dbm:lower_bound(rng:bernoulli(0.3, 30, 20), { draws_per_row = 3, seed = 1 })
end

function work.exact_rbms()
  for _, weight_sd in ipairs({ 0.1, 100 }) do
    local rbm = sgbl.rbm.new({ visible = 30, hidden = 12, weight_sd = weight_sd, seed = 1 })
    rbm:log_z()
    rbm:sample({ count = 20, seed = 1 })
    sgbl.rbm.exact(rbm):gradient(rng:bernoulli(0.3, 10, 30))
  end
end

local function regressions()
  local X = rng:normal(90, 3)
  local y, dist = (X:column(1) + rng:normal(90)):gt(0), sgbl.dist
  local traced = sgbl.model({
    parameters = { beta = sgbl.real(3) },
    data = { X = X, y = y },
    log_prior = function(p)
      return dist.normal(0, 1):log_pdf(p.beta)
    end,
    log_likelihood = function(p, d)
      return dist.normal(d.X * p.beta, 1):log_pdf(d.y)
    end,
  })
  return { traced, sgbl.models.logistic_regression({ X = X, y = y }) },
    sgbl.models.spike_and_slab({ X = X, y = y })
end

function work.chains()
  local models, sparse = regressions()
  for _, model in ipairs(models) do
    for _, method in ipairs({ "nuts", "hmc", "mala", "metropolis", "sgld", "sghmc", "sgnht" }) do
      local options = { method = method, chains = 4, warmup = 30, draws = 30, seed = 1 }
      options.correct = false
      sgbl.sample(model, options):summary()
    end
    sgbl.variational.fit(model, { iterations = 20, check_draws = 300, correct = false, seed = 1 })
  end
  sgbl.sample(sparse, { chains = 4, warmup = 30, draws = 30, seed = 1 })
  for _, chains in ipairs({ 3, sgbl.threads() }) do -- in lockstep, and each on its thread
    sgbl.sample(models[1], { shards = 3, chains = chains, warmup = 10, draws = 10, seed = 1 })
  end
end

function work.groups()
  local dist = sgbl.dist
  local model = sgbl.model({
    parameters = { tau = sgbl.positive(), a = sgbl.real(12) },
    data = { g = rng:integer(1, 12, 300), y = rng:normal(300) },
    log_prior = function(p)
      return { dist.gamma(4, 8):log_pdf(p.tau), dist.normal(0, p.tau):log_pdf(p.a) }
    end,
    log_likelihood = function(p, d)
      return dist.normal(p.a[d.g], 1):log_pdf(d.y)
    end,
  })
  sgbl.sample(model, { method = "blocked", draws = 20, seed = 1 })
  sgbl.sample(model, { method = "blocked", shards = 3, draws = 20, seed = 1 })
  sgbl.distributed.ep(model, { shards = 3, iterations = 2, sampler = { draws = 40 }, seed = 1 })
end

function work.workers()
  local distributed = sgbl.distributed
  local sampler = { method = "nuts", warmup = 40, draws = 60 }
  for _, model in ipairs((regressions())) do
    distributed.consensus(model, { shards = 3, sampler = sampler, seed = 1 })
    for _, asynchronous in ipairs({ false, true }) do
      distributed.ep(model, {
        shards = 3,
        iterations = 2,
        sampler = sampler,
        asynchronous = asynchronous,
        seed = 1,
      })
    end
    distributed.snep(model, { shards = 3, iterations = 40, seed = 1 })
    distributed.downpour(model, { shards = 3, iterations = 100, seed = 1 })
  end
end

function work.abandoned_jobs()
  local model = regressions()[1]
  for chain = 1, 5 do
    local sampler = sgbl.mcmc.sgld(model, { step_size = 1e-3, batch_size = 10, seed = chain })
    sgbl.parallel.start(sampler, 1000000000)
  end
  work.arrays()
  collectgarbage()
  sgbl.parallel.stop()
end

function work.combiners()
  local shards = { rng:normal(200, 2), rng:normal(200, 2), rng:normal(200, 2) }
  sgbl.combine.semiparametric(shards, { draws = 1000, thin = 5, seed = 1 })
  sgbl.combine.weierstrass(shards, { seed = 1 })
  sgbl.combine.median(shards, { seed = 1 })
end

function work.topics()
  local counts = rng:poisson(0.2, 12, 300)
  for _, method in ipairs({ "svi", "vb", "sgrld" }) do
    local lda = sgbl.models.lda({ topics = 8, words = 300, seed = 1 })
    lda:fit(counts, { method = method, iterations = 3, validation = counts, seed = 1 })
  end
  -- A chain is split into blocks only if it has tokens enough.
  local lda = sgbl.models.lda({ topics = 8, words = 300, seed = 1 })
  lda:fit(counts * 30, { method = "gibbs", iterations = 4, seed = 1 })
end

function work.mixtures()
  local mixture = sgbl.models.gaussian_mixture({ components = 3, seed = 1 })
  mixture:fit(rng:normal(5000, 3), { iterations = 3 })
end

function work.nets()
  local X, y = rng:normal(64, 400):emul(rng:bernoulli(0.1, 64, 400)), rng:bernoulli(0.5, 64) + 1
  local mlp = sgbl.models.mlp({ X = X, y = y, hidden = { 200 } })
  mlp:fit({ iterations = 2, seed = 1 })
  mlp:sample({ iterations = 3, seed = 1 })
  sgbl.distributed.snep(mlp, { shards = 2, iterations = 4, sync_every = 2, seed = 1 })
  sgbl.distributed.downpour(mlp, { shards = 2, iterations = 4, sync_every = 2, seed = 1 })
  local layers =
    { { "convolution", filters = 4, size = 3 }, { "max_pool" }, { "dense", units = 5 } }
  local shape = { height = 20, width = 20 }
  sgbl.models
    .convnet({ X = X, y = y, shape = shape, layers = layers })
    :fit({ iterations = 2, seed = 1 })
end

function work.factorization()
  local ratings = sgbl.ratings({
    user = rng:poisson(40, 2000),
    item = rng:poisson(900, 2000),
    rating = rng:normal(2000),
  })
  for _, method in ipairs({ "gibbs", "sgld", "map" }) do
    local model = sgbl.models.matrix_factorization({ rank = 4, seed = 1 })
    model:fit(ratings, { method = method, epochs = 6 })
  end
end

function work.sequences()
  sgbl.sequences.weights(rng:bernoulli(0.2, 1500, 30) + 1)
end

-- The shell lets the work begin before it sends the signal.
local function assert_interrupted(action)
  local _ <close> = assert(io.popen("sleep 0.1; kill -INT $PPID"))
  local has_ended, problem = require("sgbl.native.interrupt").catch(action)
  assert(not has_ended and problem:find("interrupted"), problem)
end

function work.signals()
  local model, endless = regressions()[1], 1000000000
  local function chains()
    local options = { step_size = 1e-3, batch_size = 10 }
    local list = {}
    for chain = 1, 4 do
      options.seed = chain
      list[chain] = sgbl.mcmc.sgld(model, options)
    end
    sgbl.parallel.run(list, endless)
  end
  assert_interrupted(chains)
  assert_interrupted(function()
    sgbl.loop({ iterations = 1, step = function() end, on_step = chains })
  end)
  assert_interrupted(function()
    sgbl.distributed.downpour(model, { shards = 3, iterations = endless, seed = 1 })
  end)
end

return work

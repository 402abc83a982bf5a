-- A short, seeded run of every driver that takes a checkpoint. Each gets `checkpoint` and `on_step`
-- in its options and returns a list of results. on_step is called at least three times.
local sgbl = require("sgbl")

local function with(options, more)
  for key, value in pairs(more) do
    options[key] = value
  end
  options.seed = 1
  return options
end

local rng = sgbl.rng(1)
local X, bits, counts = rng:normal(60, 2), rng:bernoulli(0.3, 60, 8), rng:poisson(2, 20, 12)
local y = (X:column(1) + rng:normal(60)):gt(0)
local user, item, rating = {}, {}, {}
for row = 1, 60 do
  user[row], item[row], rating[row] = row % 7, row % 11, 3 + X[row][1]
end

local function regression()
  return sgbl.models.logistic_regression({ X = X, y = y })
end

local function net()
  return sgbl.models.mlp({ X = X, y = y + 1, hidden = { 3 } })
end

local drivers = {}

local function add(name, run)
  drivers[name] = { name = name, run = run }
  table.insert(drivers, drivers[name])
end

add("sgbl.loop", function(options)
  local own, sum = sgbl.rng(1), { value = 0 }
  function sum:state()
    return { value = self.value }
  end
  function sum:restore(state)
    self.value = state.value
  end
  options.iterations, options.objects = 6, { rng = own, sum = sum }
  function options.step()
    sum.value = sum.value + own:normal()
  end
  sgbl.loop(options)
  return { sum.value }
end)

add("Rbm:fit", function(options)
  local rbm = sgbl.rbm.new({ visible = 8, hidden = 3, seed = 1 })
  rbm:fit(bits, with(options, { iterations = 8 }))
  return { rbm.weights, rbm.hidden_bias }
end)

-- The second call of on_step is in the second layer, and the third layer has yet to begin.
add("Dbn:fit", function(options)
  local dbn = sgbl.dbn.new({ visible = 8, hidden = { 4, 3, 2 }, seed = 1 })
  dbn:fit(bits, with(options, { iterations = 4, layers = { { iterations = 1 } } }))
  return { dbn:transform(bits) }
end)

add("Dbm:fit", function(options)
  local dbm = sgbl.dbm.new({ visible = 8, hidden = { 4, 3, 2 }, seed = 1 })
  dbm:fit(bits, with(options, { iterations = 8 }))
  return { dbm:transform(bits), dbm:layer(1).weights }
end)

for _, sampler in ipairs({
  { method = "nuts", warmup = 20, draws = 10, chains = 2 },
  { method = "sgld", warmup = 5, draws = 10, chains = 2, batch_size = 10, step_size = 0.01 },
}) do
  add("sgbl.sample by " .. sampler.method, function(options)
    return { sgbl.sample(regression(), with(options, sampler)):matrix() }
  end)
end

add("sgbl.find_mode", function(options)
  return { (sgbl.find_mode(regression(), with(options, { optimizer = "adam", iterations = 8 }))) }
end)

add("variational.fit", function(options)
  local q = sgbl.variational.fit(regression(), with(options, { iterations = 30, check_draws = 0 }))
  return { q:mean(), q:covariance() }
end)

add("variational.conjugate", function(options)
  options.prior = { rate = sgbl.family.gamma({ shape = 1, rate = 1 }) }
  function options.local_step(_, batch)
    return { rate = { exponent = batch:sum(), rate = #batch } }
  end
  with(options, { batch_size = 5, iterations = 8 })
  return { sgbl.variational.conjugate(counts:column(1), options).q.rate:mean() }
end)

for _, method in ipairs({ "gibbs", "svi", "vb", "sgrld" }) do
  add("Lda:fit by " .. method, function(options)
    local lda = sgbl.models.lda({ topics = 2, words = 12, seed = 1 })
    lda:fit(counts, with(options, { method = method, iterations = 6 }))
    return { lda:topics() }
  end)
end

add("GaussianMixture:fit", function(options)
  local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
  mixture:fit(X, with(options, { iterations = 6 }))
  return { mixture:means() }
end)

for _, method in ipairs({ "gibbs", "sgld", "map" }) do
  add("Factorization:fit by " .. method, function(options)
    local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
    local ratings = sgbl.ratings({ user = user, item = item, rating = rating })
    model:fit(ratings, with(options, { method = method, epochs = 12 }))
    return { (model:predict(ratings)) }
  end)
end

add("Net:fit", function(options)
  return { (net():fit(with(options, { iterations = 8, batch_size = 10 })):predict(X)) }
end)

add("Net:sample", function(options)
  return { (net():sample(with(options, { iterations = 20, batch_size = 10 })):predict(X)) }
end)

add("distributed.consensus", function(options)
  local sampler = { method = "nuts", warmup = 150, draws = 200 }
  with(options, { shards = 2, sampler = sampler, correct = false })
  return { sgbl.distributed.consensus(regression(), options):matrix() }
end)

add("distributed.ep", function(options)
  local sampler = { method = "nuts", warmup = 50, draws = 100 }
  with(options, { shards = 2, iterations = 4, sampler = sampler, correct = false })
  local q = sgbl.distributed.ep(regression(), options)
  return { q:mean(), q:covariance() }
end)

-- With several workers, the order of the exchanges varies even between two unbroken runs.
add("distributed.snep", function(options)
  with(options, { shards = 1, iterations = 100, correct = false })
  local q = sgbl.distributed.snep(regression(), options)
  return { q:mean(), q:covariance() }
end)

add("distributed.downpour", function(options)
  with(options, { shards = 1, iterations = 100 })
  return { (sgbl.distributed.downpour(regression(), options)) }
end)

return drivers

-- What the files in tests/fixtures/format1 hold. The script that wrote them and the spec that
-- reads them share these cases. The data are exact in binary, so that every machine has the same.
local sgbl = require("sgbl")

local cases = {}

local function matrix_of(rows, cols, value_at)
  local matrix = sgbl.zeros(rows, cols)
  for i = 1, rows do
    for j = 1, cols do
      matrix[i][j] = value_at(i, j)
    end
  end
  return matrix
end

local function join(...)
  local joined = {}
  for _, part in ipairs({ ... }) do
    for key, value in pairs(part) do
      joined[key] = value
    end
  end
  return joined
end

local X = matrix_of(24, 2, function(i, j)
  return (i * (2 * j + 3) % (7 + 4 * j) - 3 - 2 * j) / 4
end)
local y = X * sgbl.vector({ 1, -0.5 })
  + matrix_of(24, 1, function(i)
    return (i * 3 % 5 - 2) / 4
  end):column(1)
local BITS = matrix_of(12, 4, function(i, j)
  return (i + j // 3) % 2
end)
local COUNTS = sgbl.matrix({ { 3, 2, 0, 0 }, { 0, 0, 4, 1 }, { 1, 3, 0, 0 }, { 0, 0, 2, 2 } })
local POINTS = { 0.25, 0.5, -0.25, -0.5, 5.25, 4.75, 5.5, 4.5 }
local EVENTS = { 2, 0, 3, 1 }

cases.X, cases.y, cases.BITS, cases.COUNTS, cases.POINTS = X, y, BITS, COUNTS, POINTS

function cases.regression()
  return sgbl.models.linear_regression({ X = X, y = y, noise_sd = 1, prior_sd = 1 })
end

function cases.net()
  return sgbl.models.mlp({ X = X, y = y, hidden = { 3 }, output = "gaussian" })
end

function cases.rbm()
  return sgbl.rbm.new({ visible = 4, hidden = 2, seed = 1 })
end

function cases.ratings()
  return sgbl.ratings({
    user = { "ann", "ann", "bo", "bo", "cy", "cy" },
    item = { "tea", "jam", "tea", "jam", "tea", "jam" },
    rating = { 5, 1, 4, 2, 5, 2 },
  })
end

local function traced_model()
  local dist = sgbl.dist
  return sgbl.model({
    parameters = { beta = sgbl.real(2), sigma = sgbl.positive() },
    data = { X = X, y = y },
    log_prior = function(p)
      return { dist.normal(0, 1):log_pdf(p.beta), dist.half_normal(1):log_pdf(p.sigma) }
    end,
    log_likelihood = function(p, d)
      return dist.normal(d.X * p.beta, p.sigma):log_pdf(d.y)
    end,
  })
end

-- Drivers ----------------------------------------------------------------------------------------

-- By file name: `driver` is the public name, and `run` takes the options `checkpoint` and
-- `on_step`. A fixture holds a run that `on_step` stopped half-way through its `iterations`.
cases.drivers = {}

local function add_driver(name, driver, iterations, run)
  cases.drivers[name] = { driver = driver, iterations = iterations, run = run }
end

add_driver("loop", "sgbl.loop", 10, function(options)
  local total = { sum = 0 }
  function total.state()
    return { sum = total.sum }
  end
  function total.restore(_, state)
    total.sum = state.sum
  end
  sgbl.loop(join(options, {
    iterations = 10,
    step = function(iteration)
      total.sum = total.sum + iteration
    end,
    objects = { total = total },
    identity = { data = X, label = "sums" },
  }))
  return total.sum
end)

for _, method in ipairs({ "pcd", "tempering" }) do
  add_driver("rbm_" .. method, "Rbm:fit", 200, function(options)
    local rbm = cases.rbm()
    local own = { iterations = 200, batch_size = 4, validation = BITS, seed = 2 }
    rbm:fit(BITS, join(options, own, { method = method ~= "pcd" and method or nil }))
    return rbm
  end)
end

add_driver("dbn", "Dbn:fit", 200, function(options)
  local dbn = sgbl.dbn.new({ visible = 4, hidden = { 3, 2 }, seed = 1 })
  dbn:fit(BITS, join(options, { iterations = 200, batch_size = 4, draws_per_row = 1, seed = 2 }))
  return dbn
end)

for _, method in ipairs({ "nuts", "sgld" }) do
  add_driver("sample_" .. method, "sgbl.sample", 300, function(options)
    local own = { method = method, chains = 2, warmup = 100, draws = 200, thin = 1, seed = 1 }
    own.track = {
      first = function(x)
        return x[1]
      end,
    }
    return sgbl.sample(
      method == "nuts" and traced_model() or cases.regression(),
      join(options, own)
    )
  end)
end

add_driver("find_mode", "sgbl.find_mode", 400, function(options)
  local own = { optimizer = { "adam", learning_rate = 0.02 }, iterations = 400, seed = 1 }
  return (sgbl.find_mode(cases.regression(), join(options, own)))
end)

add_driver("variational_fit", "sgbl.variational.fit", 200, function(options)
  local own = { covariance = "full", iterations = 200, check_draws = 100, seed = 1 }
  return sgbl.variational.fit(cases.regression(), join(options, own))
end)

add_driver("variational_conjugate", "sgbl.variational.conjugate", 40, function(options)
  return sgbl.variational.conjugate(
    EVENTS,
    join(options, {
      prior = { rate = sgbl.family.gamma({ shape = 1, rate = 1 }) },
      local_step = function(q, counts)
        local of_rate = q.rate:mean_parameters()
        local bound = counts:sum() * of_rate.mean_log - #counts * of_rate.mean
        return { rate = { exponent = counts:sum(), rate = #counts } }, bound
      end,
      batch_size = 2,
      iterations = 40,
      seed = 1,
    })
  )
end)

add_driver("gaussian_mixture", "GaussianMixture:fit", 40, function(options)
  local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
  mixture:fit(POINTS, join(options, { batch_size = 4, iterations = 40, seed = 1 }))
  return mixture
end)

for _, method in ipairs({ "svi", "vb", "sgrld" }) do
  add_driver("lda_" .. method, "Lda:fit", 20, function(options)
    local lda = sgbl.models.lda({ topics = 2, words = 4, seed = 1 })
    local own = { method = method, iterations = 20, validation = COUNTS, seed = 2 }
    lda:fit(COUNTS, join(options, own))
    return lda
  end)
end

for _, method in ipairs({ "sgld", "map" }) do
  add_driver("factorization_" .. method, "Factorization:fit", 60, function(options)
    local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
    local own = { method = method, iterations = 60, batch_size = 6, seed = 1 }
    model:fit(cases.ratings(), join(options, own))
    return model
  end)
end

add_driver("net_fit", "Net:fit", 200, function(options)
  local own = { optimizer = "adam", learning_rate = 0.05, iterations = 200, seed = 1 }
  return cases.net():fit(join(options, own))
end)

add_driver("net_sample", "Net:sample", 200, function(options)
  local own = { iterations = 200, draws = 4, test = { X = X, y = y }, seed = 1 }
  return cases.net():sample(join(options, own))
end)

local SHORT_NUTS = { method = "nuts", warmup = 100, draws = 200 }

add_driver("consensus", "sgbl.distributed.consensus", 300, function(options)
  local own = { shards = 2, sampler = join(SHORT_NUTS, { chains = 1 }), seed = 1 }
  return sgbl.distributed.consensus(cases.regression(), join(options, own))
end)

for name, asynchronous in pairs({ ep = false, ep_asynchronous = true }) do
  add_driver(name, "sgbl.distributed.ep", 4, function(options)
    local own = { shards = 2, iterations = 4, sampler = SHORT_NUTS, seed = 1 }
    own.asynchronous = asynchronous
    return sgbl.distributed.ep(cases.regression(), join(options, own))
  end)
end

add_driver("snep", "sgbl.distributed.snep", 200, function(options)
  local own = { shards = 2, iterations = 200, seed = 1 }
  return sgbl.distributed.snep(cases.regression(), join(options, own))
end)

add_driver("downpour", "sgbl.distributed.downpour", 400, function(options)
  local own = { shards = 2, iterations = 400, seed = 1 }
  own.optimizer = { "adam", learning_rate = 0.02 }
  return (sgbl.distributed.downpour(cases.regression(), join(options, own)))
end)

-- States -----------------------------------------------------------------------------------------

-- By the name of what makes the object: a function that returns a new one and a function that
-- advances it. A fixture holds its state() after STEPS calls of the latter.
cases.stateful = {}
cases.STEPS = 12

local function stepping(object)
  return object, function()
    object:step()
  end
end

local SAMPLER_OPTIONS = { recipe = { D = 1, step_size = 0.01 } }
for _, name in ipairs({
  "gibbs",
  "hmc",
  "mala",
  "metropolis",
  "nuts",
  "recipe",
  "sghmc",
  "sgld",
  "sgnht",
}) do
  cases.stateful["sgbl.mcmc." .. name] = function()
    local options = join({ warmup = 8, draws = 8, thin = 1, seed = 1 }, SAMPLER_OPTIONS[name])
    return stepping(sgbl.mcmc[name](cases.regression(), options))
  end
end

cases.GRADIENT = { b = sgbl.vector({ 1, -2 }), w = sgbl.matrix({ { 1, 2, 3 }, { -1, 0, 0.5 } }) }
for _, name in ipairs({ "adadelta", "adagrad", "adam", "rmsprop", "rmsspectral", "sgd", "ssd" }) do
  cases.stateful["sgbl.optim." .. name] = function()
    local parameters = { b = sgbl.zeros(2), w = sgbl.zeros(2, 3) }
    local options = { learning_rate = 0.125, momentum = name == "sgd" and 0.5 or nil }
    local optimizer = sgbl.optim[name](parameters, options)
    return optimizer, function()
      optimizer:step(cases.GRADIENT)
    end
  end
end

for _, name in ipairs({ "cd", "pcd", "tempering", "exact" }) do
  cases.stateful["sgbl.rbm." .. name] = function()
    local options = { seed = 2, chains = name ~= "cd" and 3 or nil }
    local chains = sgbl.rbm[name](cases.rbm(), name ~= "exact" and options or nil)
    return chains, function()
      chains:gradient(BITS)
    end
  end
end

cases.stateful["sgbl.rbm.centered"] = function()
  local rbm = cases.rbm()
  local chains = sgbl.rbm.exact(rbm)
  local optimizer = sgbl.rbm.centered(sgbl.optim.adam(rbm.parameters), chains)
  return optimizer, function()
    optimizer:step(chains:gradient(BITS))
  end
end

cases.stateful["sgbl.batches"] = function()
  local batches = sgbl.batches(10, { batch_size = 4, iterations = 100, seed = 1 })
  return batches, function()
    batches:next()
  end
end

cases.stateful["sgbl.rng"] = function()
  local rng = sgbl.rng({ 1, "fixture" })
  return rng, function()
    rng:uniform()
  end
end

cases.stateful["Net:predictions"] = function()
  local net = cases.net()
  local predictions = net:predictions(X:slice(1, 3))
  return predictions, function()
    predictions:add(sgbl.ones(net.dimension))
  end
end

local function running(worker)
  return worker, function()
    worker:run(1)
  end
end

cases.stateful["sgbl.distributed.downpour_worker"] = function()
  return running(sgbl.distributed.downpour_worker(cases.regression(), { seed = 1 }))
end

cases.stateful["sgbl.distributed.snep_worker"] = function()
  local q = sgbl.family.normal({ mean = { 0, 0 }, variance = { 1, 1 } })
  local options = { site = q ^ 0.5, q = q, seed = 1 }
  return running(sgbl.distributed.snep_worker(cases.regression(), options))
end

return cases

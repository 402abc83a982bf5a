-- The runs behind tests/fixtures/format1/checkpoints, by file name.
-- `driver` is the public name, and `run` takes the options `checkpoint` and
-- `on_step`. A fixture holds a run that `on_step` stopped half-way through its `iterations`.
local cases = require("support.stored.cases")
local sgbl = require("sgbl")

local X, y, join = cases.X, cases.y, cases.join
local BITS, COUNTS, POINTS = cases.BITS, cases.COUNTS, cases.POINTS
local EVENTS = { 2, 0, 3, 1 }

local drivers = {}

local function add_driver(name, driver, iterations, run)
  drivers[name] = { driver = driver, iterations = iterations, run = run }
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

-- The first release turned to tempering when its chains stuck, as they do on two opposite rows.
add_driver("rbm_turned", "Rbm:fit", 400, function(options)
  local rows = sgbl.concat({ sgbl.ones(20, 30), sgbl.zeros(20, 30) })
  local rbm = sgbl.rbm.new({ visible = 30, hidden = 2, seed = 1 })
  local fit = rbm:fit(rows, join(options, { iterations = 400, seed = 2 }))
  return { method = fit.method, score = rbm:log_likelihood(rows):mean() }
end)

add_driver("dbm", "Dbm:fit", 200, function(options)
  local dbm = sgbl.dbm.new({ visible = 4, hidden = { 3, 2 }, seed = 1 })
  dbm:fit(BITS, join(options, { iterations = 200, pretraining = 20, batch_size = 4, seed = 2 }))
  return dbm
end)

add_driver("dbn", "Dbn:fit", 200, function(options)
  local on_step = options.on_step
  options = join(options, {
    on_step = function(iteration, _, layer)
      return layer == 1 or on_step(iteration)
    end,
  })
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
      method == "nuts" and cases.traced_model() or cases.regression(),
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

for method, iterations in pairs({ gibbs = 40, svi = 40, vb = 4, sgrld = 200 }) do
  add_driver("lda_" .. method, "Lda:fit", iterations, function(options)
    local lda = sgbl.models.lda({ topics = 2, words = 4, seed = 1 })
    local own = { method = method, iterations = iterations, seed = 2 }
    own.validation = method == "svi" and COUNTS or nil
    own.tolerance = method == "vb" and 0 or nil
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

add_driver("factorization_gibbs", "Factorization:fit", 60, function(options)
  local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
  model:fit(cases.ratings(), join(options, { iterations = 60, seed = 1 }))
  return model
end)

add_driver("net_fit", "Net:fit", 200, function(options)
  local own = { optimizer = "adam", learning_rate = 0.05, iterations = 200, seed = 1 }
  return cases.net():fit(join(options, own))
end)

add_driver("net_sample", "Net:sample", 200, function(options)
  local own = { iterations = 200, draws = 4, test = { X = X, y = y }, seed = 1 }
  own.step_size, own.mass = 0.01, "identity"
  return cases.net():sample(join(options, own))
end)

local SHORT_NUTS = { method = "nuts", warmup = 100, draws = 200 }

add_driver("consensus", "sgbl.distributed.consensus", 300, function(options)
  local own = { shards = 2, sampler = join(SHORT_NUTS, { chains = 1 }), correct = false, seed = 1 }
  return sgbl.distributed.consensus(cases.regression(), join(options, own))
end)

for name, asynchronous in pairs({ ep = false, ep_asynchronous = true }) do
  add_driver(name, "sgbl.distributed.ep", 4, function(options)
    local own = { shards = 2, iterations = 4, sampler = SHORT_NUTS, correct = false, seed = 1 }
    own.asynchronous, own.schedule = asynchronous, asynchronous and "cyclic" or nil
    return sgbl.distributed.ep(cases.regression(), join(options, own))
  end)
end

add_driver("snep", "sgbl.distributed.snep", 200, function(options)
  local own = { shards = 2, iterations = 200, schedule = "cyclic", correct = false, seed = 1 }
  return sgbl.distributed.snep(cases.regression(), join(options, own))
end)

add_driver("downpour", "sgbl.distributed.downpour", 400, function(options)
  local own = { shards = 2, iterations = 400, schedule = "cyclic", seed = 1 }
  own.optimizer = { "adam", learning_rate = 0.02 }
  return (sgbl.distributed.downpour(cases.regression(), join(options, own)))
end)

add_driver("calibrate", "sgbl.calibrate", 4, function(options)
  local model =
    sgbl.models.logistic_regression({ X = { { 1 }, { 2 } }, y = { 0, 1 }, prior_sd = 1 })
  local own = { simulations = 4, seed = 2 }
  function own.simulate(p, rng)
    return { y = rng:bernoulli(sgbl.sigmoid(sgbl.vector({ 1, 2 }) * p.beta[1])) }
  end
  return sgbl.calibrate(model, join(options, own))
end)

return drivers

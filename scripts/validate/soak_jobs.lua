-- The loops of soak.lua. Each calls `goes_on` with its iteration until that gives false.

---@type table<string, fun(goes_on: (fun(iteration: integer): boolean), checkpoint: string)>
local jobs = {}

local ENDLESS = 1000000000

function jobs.rbm(goes_on, checkpoint)
  local truth = sgbl.rbm.new({ visible = 784, hidden = 20, weight_sd = 0.2, seed = 1 })
  local train = truth:sample({ count = 5000, gibbs_steps = 50, seed = 2 })
  local validation = truth:sample({ count = 500, gibbs_steps = 50, seed = 3 })
  sgbl.rbm.new({ visible = 784, hidden = 50, seed = 4 }):fit(train, {
    iterations = ENDLESS,
    validation = validation,
    evaluate_every = 1000,
    checkpoint = checkpoint,
    checkpoint_every = 500,
    on_step = goes_on,
    seed = 5,
  })
end

---@return sgbl.Model
local function regression()
  local rng = sgbl.rng(1)
  local X = rng:normal(1000, 20)
  local dist = sgbl.dist
  return sgbl.model({
    parameters = { beta = sgbl.real(20), sigma = sgbl.positive() },
    data = { X = X, y = X * rng:normal(20) + rng:normal(1000) },
    log_prior = function(p)
      return { dist.normal(0, 10):log_pdf(p.beta), dist.half_cauchy(2.5):log_pdf(p.sigma) }
    end,
    log_likelihood = function(p, d)
      return dist.normal(d.X * p.beta, p.sigma):log_pdf(d.y)
    end,
  })
end

-- A chain that keeps its draws grows by them, so this one keeps running means and sds instead.
function jobs.chain(goes_on, checkpoint)
  local model = regression()
  sgbl.sample(model, {
    method = "nuts",
    chains = 2,
    draws = ENDLESS,
    keep = false,
    track = {
      squares = function(x)
        return x:emul(x)
      end,
    },
    checkpoint = checkpoint,
    checkpoint_every = 5000,
    on_step = goes_on,
    seed = 2,
  })
end

function jobs.own_loop(goes_on)
  local data = sgbl.rng(1):bernoulli(0.3, 500, 100)
  local rbm = sgbl.rbm.new({ visible = 100, hidden = 20, seed = 2 })
  local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = 1, chains = 20, seed = 3 })
  local adam = sgbl.optim.adam(rbm.parameters)
  for batch, iteration in sgbl.batches(data, { batch_size = 20, iterations = ENDLESS, seed = 4 }) do
    adam:step(chains:gradient(batch))
    if not goes_on(iteration) then
      break
    end
  end
end

-- Objects that hold memory in C, which Lua's collector cannot see.
function jobs.new_objects(goes_on)
  local iteration = 0
  repeat
    iteration = iteration + 1
    sgbl.mcmc.nuts(regression(), { seed = iteration }):run(1)
  until not goes_on(iteration)
end

function jobs.lda(goes_on, checkpoint)
  local counts = sgbl.rng(1):poisson(0.1, 500, 200):to("sparse")
  sgbl.models.lda({ topics = 10, words = 200, seed = 2 }):fit(
    counts,
    { iterations = ENDLESS, batch_size = 20, checkpoint = checkpoint, on_step = goes_on, seed = 3 }
  )
end

function jobs.net(goes_on, checkpoint)
  local X = sgbl.rng(1):normal(500, 20)
  sgbl.models.mlp({ X = X, y = X:column(1):gt(0) + 1, hidden = { 20 } }):fit({
    iterations = ENDLESS,
    batch_size = 20,
    checkpoint = checkpoint,
    on_step = goes_on,
    seed = 2,
  })
end

function jobs.ratings(goes_on, checkpoint)
  local rng = sgbl.rng(1)
  local user, item = sgbl.floor(sgbl.range(2000) / 20), rng:permutation(2000)
  local ratings = sgbl.ratings({ user = user, item = item, rating = rng:normal(2000) })
  sgbl.models.matrix_factorization({ rank = 5, seed = 2 }):fit(
    ratings,
    { iterations = ENDLESS, warmup = 100, draws = 5, checkpoint = checkpoint, on_step = goes_on }
  )
end

function jobs.ep(goes_on, checkpoint)
  sgbl.distributed.ep(regression(), {
    shards = 2,
    iterations = ENDLESS,
    sampler = { draws = 200 },
    checkpoint = checkpoint,
    on_step = goes_on,
    seed = 2,
  })
end

function jobs.snep(goes_on, checkpoint)
  sgbl.distributed.snep(
    regression(),
    { shards = 2, iterations = ENDLESS, checkpoint = checkpoint, on_step = goes_on, seed = 2 }
  )
end

function jobs.variational(goes_on, checkpoint)
  sgbl.variational.fit(
    regression(),
    { iterations = ENDLESS, tolerance = 0, checkpoint = checkpoint, on_step = goes_on, seed = 2 }
  )
end

function jobs.live_plot(goes_on, checkpoint)
  local live = sgbl.plot.live({ file = (checkpoint:gsub("npz$", "svg")) })
  local iteration = 0
  repeat
    iteration = iteration + 1
    live:add(iteration, { loss = 1 / iteration })
  until not goes_on(iteration)
  live:close()
end

return jobs

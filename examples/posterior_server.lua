-- A posterior server from primitives, on threads. sgbl.distributed.snep adds ranks and checkpoints.
local rng = sgbl.rng(1)
local X = rng:normal(2000, 3)
local y = rng:bernoulli(sgbl.sigmoid(X * sgbl.vector({ 1, -0.5, 0 })))
local model = sgbl.models.logistic_regression({ X = X, y = y, prior_sd = 1 })
local SHARDS, SYNC_EVERY, EXCHANGES = 4, 10, 120

-- q is the product of one site for each shard, and each shard's factor has a share of the prior.
local q = sgbl.family.normal({ mean = sgbl.find_mode(model), covariance = sgbl.eye(3) / 200 })
local workers = {}
for j = 1, SHARDS do
  local factor = model:shard(j, SHARDS):with_prior_power(1 / SHARDS)
  local options = { site = q ^ (1 / SHARDS), q = q, seed = { 1, j } }
  workers[j] = sgbl.distributed.snep_worker(factor, options)
  sgbl.parallel.start(workers[j], SYNC_EVERY)
end

-- The server answers whichever worker is done, and sleeps in between.
for _ = 1, EXCHANGES do
  local worker = sgbl.parallel.wait_any(workers)
  q = q * q:with_natural(worker:change())
  sgbl.parallel.start(worker:sync(q), SYNC_EVERY)
end
sgbl.parallel.stop()
print(q)

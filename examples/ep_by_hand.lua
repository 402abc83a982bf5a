-- Expectation propagation from primitives. It gives the same result on threads and under mpirun.
local rng = sgbl.rng(1)
local X = rng:normal(2000, 3)
local y = rng:bernoulli(sgbl.sigmoid(X * sgbl.vector({ 1, -0.5, 0 })))
local model = sgbl.models.logistic_regression({ X = X, y = y, prior_sd = 1 })
local SHARDS, WARMUP, DRAWS, DAMPING = 4, 150, 500, 0.25

-- q is the prior times one site for each shard. The sites start flat.
local q, sites = sgbl.family.normal({ mean = sgbl.zeros(3), covariance = sgbl.eye(3) }), {}
for j = 1, SHARDS do
  sites[j] = q ^ 0
end

for round = 1, 5 do
  -- A shard samples its own likelihood under its cavity: q without its site.
  local samplers, own = {}, {}
  for j in sgbl.cluster.shards(SHARDS) do
    local tilted = model:shard(j, SHARDS):with_prior(q / sites[j])
    local options =
      { warmup = WARMUP, draws = DRAWS, keep_gradients = true, seed = { 1, round, j } }
    table.insert(samplers, sgbl.mcmc.nuts(tilted, options))
  end
  sgbl.parallel.run(samplers, WARMUP + DRAWS)
  for j in sgbl.cluster.shards(SHARDS) do
    local nuts = table.remove(samplers, 1)
    own[j] = sgbl.distributed.match_moments(nuts:draws(), { gradients = nuts:gradients() }) / q
  end

  -- Each site moves most of the way to where q would have its shard's moments.
  local by_rank = sgbl.cluster.allgather(own)
  for j = 1, SHARDS do
    local change = by_rank[sgbl.cluster.owner(j, SHARDS) + 1][j] ^ (1 - DAMPING)
    sites[j], q = sites[j] * change, q * change
  end
end
if sgbl.cluster.is_root then
  print(q)
end

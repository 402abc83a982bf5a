-- Consensus Monte Carlo from primitives. It gives the same draws on threads and under mpirun.
local rng = sgbl.rng(1)
local X = rng:normal(2000, 3)
local y = rng:bernoulli(sgbl.sigmoid(X * sgbl.vector({ 1, -0.5, 0 })))
local model = sgbl.models.logistic_regression({ X = X, y = y })
local SHARDS, WARMUP, DRAWS = 4, 300, 1000

-- Each shard gets its share of the prior, so that the shards' posteriors multiply to the whole.
local numbers, samplers = {}, {}
for j in sgbl.cluster.shards(SHARDS) do
  local part = model:shard(j, SHARDS):with_prior_power(1 / SHARDS)
  table.insert(numbers, j)
  table.insert(samplers, sgbl.mcmc.nuts(part, { warmup = WARMUP, draws = DRAWS, seed = { 1, j } }))
end
sgbl.parallel.run(samplers, WARMUP + DRAWS)

local own = {}
for index, sampler in ipairs(samplers) do
  own[numbers[index]] = sampler:draws():matrix({ unconstrained = true })
end
local by_rank = sgbl.cluster.gather(own)

-- Draw s of the result is the mean of the shards' draws s, weighted by their precisions.
if by_rank then
  local sum, total = 0, 0
  for j = 1, SHARDS do
    local draws = by_rank[sgbl.cluster.owner(j, SHARDS) + 1][j]
    local precision = draws:covariance():inverse()
    sum, total = sum + draws * precision, total + precision
  end
  print(sgbl.draws(sum * total:inverse(), { model = model }):summary())
end

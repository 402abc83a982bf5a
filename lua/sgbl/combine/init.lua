---Combines draws that were made independently on shards of the data into draws from the whole
---posterior. Except for `median`, each of m shards must have had the prior to the power 1 / m.
local run = require("sgbl.combine.methods").run

local combine = {}

---@class sgbl.CombineOptions
---@field model? sgbl.Model|sgbl.ShardedModel gives the constraints, the names and the generated
---values (default: the one that was sampled, if the draws know it)
---@field parameters? table<string, sgbl.Parameter> in place of a model, declarations such as
---`{ sigma = sgbl.positive() }`; other columns are left out (default: all columns, unconstrained)
---@field names? string[] for matrices that have none (default: columns are matched by position, in
---the order of a model's `output_names`)
---@field seed? sgbl.Seed (default: drawn and logged)

---@class sgbl.ConsensusOptions: sgbl.CombineOptions
---@field weights? "full"|"diagonal"|"equal" the inverse covariance of each shard, the inverse
---variances, or the same for all (default "full")
---@field shuffle? boolean pair the draws at random, not in order (default false)

---Consensus Monte Carlo: draw s is the weighted mean of every shard's draw s. With full weights it
---is exact for Gaussian posteriors. Longer shards are thinned to the length of the shortest.
---```lua
---local shards = { sgbl.rng(1):normal(200, 2), sgbl.rng(2):normal(200, 2) + 1 }
---print(sgbl.combine.consensus(shards):mean())
---```
---@param shards any[] for each, its draws or a matrix of constrained values, one draw a row
---@param options? sgbl.ConsensusOptions
---@return sgbl.Draws
function combine.consensus(shards, options)
  return run("sgbl.combine.consensus", "consensus", shards, options)
end

---@class sgbl.ParametricOptions: sgbl.CombineOptions
---@field draws? integer (default: as many as the shortest shard has)
---@field covariance? "full"|"diagonal" of each shard's Gaussian (default "full")

---Draws from the product of one Gaussian fitted to each shard.
---```lua
---local shards = { sgbl.rng(1):gamma(9, 1, 100), sgbl.rng(2):gamma(9, 1, 150) }
---print(sgbl.combine.parametric(shards, { parameters = { rate = sgbl.positive() }, seed = 1 }))
---```
---@param shards any[] for each, its draws or a matrix of constrained values, one draw a row
---@param options? sgbl.ParametricOptions
---@return sgbl.Draws
function combine.parametric(shards, options)
  return run("sgbl.combine.parametric", "parametric", shards, options)
end

---@class sgbl.KernelProductOptions: sgbl.CombineOptions
---@field draws? integer (default: as many as the shortest shard has)
---@field bandwidth? number the kernel's sd, in sds of a typical shard (default T^(-1 / (4 + d)) for
---T draws of d parameters)
---@field thin? integer Metropolis sweeps over the shards for each draw (default 200)

---Draws from the product of the shards' kernel density estimates. It follows any shape, but only in
---a few dimensions, and its variance is too large by a factor of about 1 + bandwidth^2.
---```lua
---local shards = { sgbl.rng(1):normal(100), sgbl.rng(2):normal(100) + 1 }
---print(sgbl.combine.nonparametric(shards, { draws = 50, thin = 20, seed = 1 }):mean())
---```
---@param shards any[] for each, its draws or a matrix of constrained values, one draw a row
---@param options? sgbl.KernelProductOptions
---@return sgbl.Draws
function combine.nonparametric(shards, options)
  return run("sgbl.combine.nonparametric", "nonparametric", shards, options)
end

---Draws from the product of the shards' Gaussians, each times a kernel estimate of its correction.
---Unlike `nonparametric`, it does not widen a Gaussian posterior.
---```lua
---local shards = { sgbl.rng(1):normal(100), sgbl.rng(2):normal(100) + 1 }
---print(sgbl.combine.semiparametric(shards, { draws = 50, thin = 20, seed = 1 }):mean())
---```
---@param shards any[] for each, its draws or a matrix of constrained values, one draw a row
---@param options? sgbl.KernelProductOptions
---@return sgbl.Draws
function combine.semiparametric(shards, options)
  return run("sgbl.combine.semiparametric", "semiparametric", shards, options)
end

---@class sgbl.WeierstrassOptions: sgbl.CombineOptions
---@field draws? integer (default: as many as the shortest shard has)
---@field acceptance? number the share of pairs kept, from 1e-4 to 1. Less follows the shape better
---and uses fewer distinct draws (default d / sqrt(T) for T draws of d parameters, at most 0.1)

---The Weierstrass rejection sampler. It merges two shards at a time: it pairs their draws at
---random, keeps the closest pairs, and takes the precision-weighted mean of each.
---```lua
---local shards = { sgbl.rng(1):normal(200, 2), sgbl.rng(2):normal(200, 2) + 1 }
---print(sgbl.combine.weierstrass(shards, { seed = 1 }):mean())
---```
---@param shards any[] for each, its draws or a matrix of constrained values, one draw a row
---@param options? sgbl.WeierstrassOptions
---@return sgbl.Draws
function combine.weierstrass(shards, options)
  return run("sgbl.combine.weierstrass", "weierstrass", shards, options)
end

---@class sgbl.MedianPosteriorOptions: sgbl.CombineOptions
---@field draws? integer (default: as many as the shortest shard has)
---@field bandwidth? number the kernel's sd, in typical distances between two draws (default 2)

---The median posterior: a mixture of the shards' draws that leaves out shards far from the rest.
---Each shard must have had the whole prior, and its likelihood to the power (all rows / its rows).
---`.combination.weights` has the shards' shares.
---```lua
---local rng = sgbl.rng(1)
---local shards = { rng:normal(50), rng:normal(50), rng:normal(50), rng:normal(50) + 100 }
---print(sgbl.combine.median(shards, { seed = 1 }).combination.weights)
---```
---@param shards any[] for each, its draws or a matrix of constrained values, one draw a row
---@param options? sgbl.MedianPosteriorOptions
---@return sgbl.Draws
function combine.median(shards, options)
  return run("sgbl.combine.median", "median", shards, options)
end

return combine

---Bayesian inference by many workers, each with a shard of the rows, on threads or under MPI.
local distributed = {}

---@class sgbl.DistributedConsensusOptions
---@field shards sgbl.Split how many, or a list of their sizes or of their row numbers
---@field sampler? string|table a method of `sgbl.sample`, or its options with `method`; `chains`
---counts those of each shard (default: one chain of the model's usual method, with 1000 draws)
---@field combiner? string|table the name of a function of `sgbl.combine`, or the name and its
---options, as in `{ "consensus", weights = "diagonal" }` (default "consensus")
---@field seed? sgbl.Seed (default: drawn and logged)
---@field on_step? fun(iteration: integer, chains: table<integer, sgbl.Sampler[]>): boolean? called
---every 100 steps with this rank's samplers, by shard; false stops the sampling
---@field checkpoint? string a file to resume from and to write; `draws` and `combiner` may change
---@field checkpoint_every? integer steps between checkpoints (default: one a minute)

---Samples each shard on its own, with its share of the prior, and combines the draws. Every rank
---gets the result, whose `.shards` holds the shards' own draws and diagnostics.
---```lua
---local X = sgbl.rng(1):normal(40, 1)
---local model = sgbl.models.linear_regression({ X = X, y = X:column(1), noise_sd = 1 })
---local sampler = { method = "nuts", warmup = 100, draws = 100 }
---print(sgbl.distributed.consensus(model, { shards = 2, sampler = sampler, seed = 1 }):mean())
---```
---@param model sgbl.Model
---@param options sgbl.DistributedConsensusOptions
---@return sgbl.Draws
function distributed.consensus(model, options)
  return require("sgbl.distributed.consensus")(model, options)
end

return distributed

---Bayesian inference by many workers, each with a shard of the rows, on threads or under MPI.
local distributed = {}

return distributed

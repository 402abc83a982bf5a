---The methods of draws that read their model's rows.

---@class sgbl.Draws
local Draws = {}

---@param caller string
---@param self any
---@return string caller
---@return sgbl.Draws
local function checked(caller, self)
  return caller, require("sgbl.draws.class").with_values(caller, self)
end

---The log likelihood of each row of the data at each draw, with all its constants: a row for each
---draw, and a column for each row of the data. With a `model` of other rows, it scores those.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.sample(model, { seed = 1 }):log_likelihood({ draws = 3 }))
---```
---@param options? sgbl.PointwiseOptions
---@return sgbl.Array
function Draws:log_likelihood(options)
  local caller, draws = checked("Draws:log_likelihood", self)
  return require("sgbl.checking").log_likelihood(caller, draws, options)
end

---The response of the model's rows: what its likelihood takes the density of.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(sgbl.sample(model, { seed = 1 }):observed())
---```
---@param options? sgbl.ObservedOptions
---@return sgbl.Array values a matrix if a row has several
---@return string name
function Draws:observed(options)
  local caller, draws = checked("Draws:observed", self)
  return require("sgbl.checking").observed(caller, draws, options)
end

---New responses for the model's own rows, from the law that the likelihood gives each: a row for
---each draw, and a column for each row of the data, or for each of its values in turn.
---```lua
---local model = sgbl.models.poisson_regression({ X = { { 1 }, { -1 } }, y = { 3, 0 } })
---print(sgbl.sample(model, { seed = 1 }):replicates({ draws = 3, seed = 1 }))
---```
---@param options? sgbl.ReplicateOptions
---@return sgbl.Array
function Draws:replicates(options)
  local caller, draws = checked("Draws:replicates", self)
  return require("sgbl.checking").replicates(caller, draws, options)
end

---Leave-one-out cross-validation from this one fit, by Pareto smoothed importance sampling. Where
---the weights fail, it integrates out the row's group effects, or else samples the model again.
---```lua
---local X, y = { { 1 }, { -1 }, { 2 }, { -2 }, { 0.5 } }, { 1, 0, 1, 0, 0 }
---local model = sgbl.models.logistic_regression({ X = X, y = y, prior_sd = 1 })
---local loo = sgbl.sample(model, { seed = 1 }):loo()
---print(loo, loo.pareto_k)
---```
---@param options? sgbl.LooOptions
---@return sgbl.Loo
function Draws:loo(options)
  local caller, draws = checked("Draws:loo", self)
  return require("sgbl.checking.loo")(caller, draws, options)
end

return Draws

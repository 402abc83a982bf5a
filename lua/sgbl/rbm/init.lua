---Restricted Boltzmann machines: the model, and the pieces that its `fit` is made of.
local call = require("sgbl.rbm.call")
local chains = require("sgbl.rbm.chains")
local check = require("sgbl.check")
local class = require("sgbl.rbm.class")
local model = require("sgbl.rbm.model")

local rbm = {}

---@class sgbl.RbmOptions
---@field data? sgbl.Array|table a table whose columns decide the visible units (default: none)
---@field column_units? table for each column "binary", "gaussian", a count of categories or the
---numbers that it takes. With `data`, some will do, by name, and "categorical" too (default: none)
---@field visible? integer units that hold the data (default: from `data` or `weights`)
---@field hidden? integer (default: from `weights`)
---@field visible_units? "binary"|"spin"|"gaussian"|"categorical"|"mixed" (default "binary")
---@field hidden_units? "binary"|"spin"|"gaussian"|"relu"|"drelu" (default "binary", or
---"drelu" if `data` has several real columns)
---@field categories? integer of categorical units, whose data are codes from 1 to this (no default)
---@field visible_sd? number|sgbl.Array|number[] for Gaussian units (default 1, or learned)
---@field learn_sd? boolean whether `fit` learns it (default: unless `visible_sd` is given)
---@field ladder? sgbl.RbmLadder from a state; dropped if the weights differ (default: none)
---@field names? string[] of the visible units (default: those of the columns that `fit` first sees)
---@field levels? table<string, string[]> by name, the texts of categories (default: likewise)
---@field reading? table from a state (default: that of the first data)
---@field weights? sgbl.Array|number[][] copied (default: normal draws)
---@field visible_bias? sgbl.Array|number[] copied (default 0)
---@field hidden_bias? sgbl.Array|number[] copied (default 0)
---@field hidden_precision? sgbl.Array|number[] of real hidden units; copied (default 1)
---@field hidden_negative_precision? sgbl.Array|number[] of dReLU units below 0; copied (default 1)
---@field hidden_threshold? sgbl.Array|number[] of dReLU units; copied (default 0)
---@field weight_sd? number of the drawn weights; the SSD paper's is 0.1 (default 0.01)
---@field seed? sgbl.Seed (default: drawn and logged)

---A new RBM, with energy -(visible_bias . v + hidden_bias . h + v' weights h). A real hidden
---unit adds precision h^2 / 2 + threshold |h| to it.
---```lua
---local rbm = sgbl.rbm.new({ visible = 784, hidden = 100, seed = 1 })
---print(rbm, rbm.weights.rows, rbm.weights.cols)
---print(sgbl.rbm.new({ data = { car = { "no", "yes" }, age = { 31, 5 } }, hidden = 2, seed = 1 }))
---```
---@param options sgbl.RbmOptions
---@return sgbl.Rbm
function rbm.new(options)
  return (class.wrap(model.new("sgbl.rbm.new", options)))
end

---@class sgbl.RbmExactOptions
---@field sparsity_target? number the wanted chance that a hidden unit is on (default: none)
---@field sparsity_cost? number how hard the gradient pushes toward it (default 1)

---@class sgbl.RbmCdOptions: sgbl.RbmExactOptions
---@field gibbs_steps? integer sweeps for each gradient (default 25)
---@field dropout? number the chance that a row and its chain leave out a hidden unit (default 0)
---@field rounded? boolean sum many rows of bits in low precision, under the noise (default true)
---@field seed? sgbl.Seed (default: drawn and logged)

---Contrastive divergence: for each gradient, a chain starts at each row of the batch.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(sgbl.rbm.cd(rbm, { gibbs_steps = 1, seed = 2 }):gradient({ { 0, 1, 1 } }).weights)
---```
---@param machine sgbl.Rbm
---@param options? sgbl.RbmCdOptions
---@return sgbl.RbmChains
function rbm.cd(machine, options)
  return (chains.new("sgbl.rbm.cd", "cd", machine, options))
end

---@class sgbl.RbmPcdOptions: sgbl.RbmCdOptions
---@field chains? integer (default: the rows of `init`, or 100)
---@field init? sgbl.Array|number[][] rows to start from (default: drawn from the visible biases)

---Persistent contrastive divergence: the chains go on from one gradient to the next.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(sgbl.rbm.pcd(rbm, { gibbs_steps = 25, chains = 200, seed = 2 }))
---```
---@param machine sgbl.Rbm
---@param options? sgbl.RbmPcdOptions
---@return sgbl.RbmChains
function rbm.pcd(machine, options)
  return (chains.new("sgbl.rbm.pcd", "pcd", machine, options))
end

---@class sgbl.RbmTemperingOptions: sgbl.RbmExactOptions
---@field chains? integer at each temperature (default: the rows of `init`, or 100)
---@field temperatures? integer with inverses evenly spaced from 1 to 0 (default 10)
---@field betas? sgbl.Array|number[] inverse temperatures, falling from 1 (default: none)
---@field gibbs_steps? integer sweeps for each gradient, each followed by swaps (default 2)
---@field rounded? boolean sum many rows of bits in low precision, under the noise (default true)
---@field data? sgbl.Array|number[][] the hottest model has its means (default: zero biases)
---@field init? sgbl.Array|number[][] rows to start from (default: drawn from the visible biases)
---@field seed? sgbl.Seed (default: drawn and logged)

---Parallel tempering: persistent chains that trade places with hotter ones, and so cross between
---modes. A swap rate near 0 asks for more temperatures there.
---```lua
---local rbm = sgbl.rbm.new({ visible = 8, hidden = 4, weight_sd = 2, seed = 1 })
---print(sgbl.rbm.tempering(rbm, { temperatures = 5, seed = 2 }):run(20).swap_rates)
---```
---@param machine sgbl.Rbm
---@param options? sgbl.RbmTemperingOptions
---@return sgbl.RbmChains
function rbm.tempering(machine, options)
  return (chains.new("sgbl.rbm.tempering", "tempering", machine, options))
end

---The exact gradient, by summing over the smaller discrete layer. Each unit there doubles its time.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(sgbl.rbm.exact(rbm):gradient({ { 0, 1, 1 } }).visible_bias)
---```
---@param machine sgbl.Rbm
---@param options? sgbl.RbmExactOptions
---@return sgbl.RbmChains
function rbm.exact(machine, options)
  return (chains.new("sgbl.rbm.exact", "exact", machine, options))
end

---@class sgbl.CenteredOptions
---@field offset_rate? number the weight of each batch in the running means (default 0.01)

---Wraps an optimizer so that it follows the centered gradient, in which every unit has its running
---mean subtracted. The RBM keeps its plain parameters. Real hidden units are also kept at a
---variance of 1, and their own parameters where Z is finite.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---local chains = sgbl.rbm.pcd(rbm, { seed = 2 })
---local sgd = sgbl.rbm.centered(sgbl.optim.sgd(rbm.parameters, { learning_rate = 0.3 }), chains)
---sgd:step(chains:gradient({ { 0, 1, 1 }, { 1, 0, 0 } }))
---```
---@param optimizer sgbl.Optimizer of the RBM's parameters
---@param source sgbl.RbmChains where the gradients will come from
---@param options? sgbl.CenteredOptions
---@return sgbl.CenteredOptimizer
function rbm.centered(optimizer, source, options)
  return (require("sgbl.rbm.centered")("sgbl.rbm.centered", optimizer, source, options))
end

---The vector instructions in use, after choosing them if a name is given. The choice holds for all
---of sgbl, not only for RBMs. The default is `$SGBL_KERNEL`, or the widest that the processor has.
---```lua
---print(sgbl.rbm.kernel())
---```
---@param name? "avx512"|"avx2"|"portable"
---@return string
function rbm.kernel(name)
  if name ~= nil then
    check.argument("sgbl.rbm.kernel", "name", name, check.one_of("avx512", "avx2", "portable"))
  end
  return (call("sgbl.rbm.kernel", "kernel", name))
end

return rbm

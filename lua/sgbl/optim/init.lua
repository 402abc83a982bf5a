---Optimizers. Each updates a table of named arrays in place, one `step(gradient)` at a time.
local native = require("sgbl.native.optim")
local new_optimizer = require("sgbl.optim.optimizer")

local optim = {}

---@class sgbl.OptimizerOptions
---@field learning_rate? number|table<string, number> for all or by name (default: the rule's)
---@field weight_decay? number|table<string, number> L2; a number covers biases too (default 0)
---@field l1? number|table<string, number> L1; a number covers biases too (default 0)
---@field schedule? string|sgbl.Schedule|(fun(step: integer): number) multiplies the rate. A table
---such as `{ "cosine", iterations = 1000 }` also takes `warmup`, `final` and `power` (default 1)

---@class sgbl.MomentumOptions: sgbl.OptimizerOptions
---@field momentum? number the step follows v = momentum * v + gradient (default 0)

---@class sgbl.SsdOptions: sgbl.MomentumOptions
---@field rank? integer|false takes a far cheaper step on matrices, which follows about this many
---singular vectors from step to step. 32 suits most (default false: the exact step)

---Stochastic spectral descent. A matrix moves by sharp(gradient) / sqrt(rows * cols) and a vector
---by sharp(gradient) / length, times `learning_rate` (default 1).
---```lua
---local W = sgbl.zeros(2, 3)
---local ssd = sgbl.optim.ssd({ W = W })
---ssd:step({ W = sgbl.ones(2, 3) })
---```
---@param parameters table<string, sgbl.Array> doubles or floats, updated in place
---@param options? sgbl.SsdOptions
---@return sgbl.Optimizer
function optim.ssd(parameters, options)
  return new_optimizer("sgbl.optim.ssd", "ssd", parameters, options)
end

---Stochastic gradient descent. `learning_rate` defaults to 0.01.
---```lua
---local W = sgbl.zeros(2, 3)
---local sgd = sgbl.optim.sgd({ W = W }, { learning_rate = 0.1, momentum = 0.9 })
---sgd:step({ W = sgbl.ones(2, 3) })
---```
---@param parameters table<string, sgbl.Array> doubles or floats, updated in place
---@param options? sgbl.MomentumOptions
---@return sgbl.Optimizer
function optim.sgd(parameters, options)
  return new_optimizer("sgbl.optim.sgd", "sgd", parameters, options)
end

---@class sgbl.AdagradOptions: sgbl.OptimizerOptions
---@field epsilon? number added to the root (default 1e-10)

---AdaGrad divides each gradient by the root of the sum of its squares so far. `learning_rate`
---defaults to 0.01.
---```lua
---local W = sgbl.zeros(2, 3)
---local adagrad = sgbl.optim.adagrad({ W = W }, { learning_rate = 0.1 })
---adagrad:step({ W = sgbl.ones(2, 3) })
---```
---@param parameters table<string, sgbl.Array> doubles or floats, updated in place
---@param options? sgbl.AdagradOptions
---@return sgbl.Optimizer
function optim.adagrad(parameters, options)
  return new_optimizer("sgbl.optim.adagrad", "adagrad", parameters, options)
end

---@class sgbl.RmspropOptions: sgbl.OptimizerOptions
---@field memory? number weight of the past in the mean square (default 0.99)
---@field epsilon? number added to its root (default 1e-8)

---RMSprop divides each gradient by its recent root mean square. `learning_rate` defaults to 0.01.
---```lua
---local W = sgbl.zeros(2, 3)
---local rmsprop = sgbl.optim.rmsprop({ W = W }, { learning_rate = 0.001, memory = 0.9 })
---rmsprop:step({ W = sgbl.ones(2, 3) })
---```
---@param parameters table<string, sgbl.Array> doubles or floats, updated in place
---@param options? sgbl.RmspropOptions
---@return sgbl.Optimizer
function optim.rmsprop(parameters, options)
  return new_optimizer("sgbl.optim.rmsprop", "rmsprop", parameters, options)
end

---@class sgbl.AdadeltaOptions: sgbl.OptimizerOptions
---@field memory? number weight of the past in both mean squares (default 0.9)
---@field epsilon? number added to both mean squares (default 1e-6)

---AdaDelta sizes each step by the recent steps and gradients of its element. `learning_rate`
---defaults to 1.
---```lua
---local W = sgbl.zeros(2, 3)
---local adadelta = sgbl.optim.adadelta({ W = W }, { memory = 0.95 })
---adadelta:step({ W = sgbl.ones(2, 3) })
---```
---@param parameters table<string, sgbl.Array> doubles or floats, updated in place
---@param options? sgbl.AdadeltaOptions
---@return sgbl.Optimizer
function optim.adadelta(parameters, options)
  return new_optimizer("sgbl.optim.adadelta", "adadelta", parameters, options)
end

---@class sgbl.AdamOptions: sgbl.OptimizerOptions
---@field beta1? number weight of the past in the mean (default 0.9)
---@field beta2? number weight of the past in the mean square (default 0.999)
---@field epsilon? number added to its root (default 1e-8)

---Adam divides the recent mean of each gradient by its recent root mean square. `learning_rate`
---defaults to 0.001.
---```lua
---local W = sgbl.zeros(2, 3)
---local adam = sgbl.optim.adam({ W = W }, { schedule = { "cosine", iterations = 1000 } })
---adam:step({ W = sgbl.ones(2, 3) })
---```
---@param parameters table<string, sgbl.Array> doubles or floats, updated in place
---@param options? sgbl.AdamOptions
---@return sgbl.Optimizer
function optim.adam(parameters, options)
  return new_optimizer("sgbl.optim.adam", "adam", parameters, options)
end

---@class sgbl.RmsspectralOptions: sgbl.OptimizerOptions
---@field memory? number weight of the past in the mean square (default 0.99)
---@field epsilon? number added to its root; bounds the step of idle elements (default 1e-4)

---RMSspectral steps along sharp(gradient / D) / D, where D = sqrt(epsilon + root mean square),
---element by element. `learning_rate` defaults to 1e-4.
---```lua
---local W = sgbl.zeros(2, 3)
---local rmsspectral = sgbl.optim.rmsspectral({ W = W })
---rmsspectral:step({ W = sgbl.ones(2, 3) })
---```
---@param parameters table<string, sgbl.Array> doubles or floats, updated in place
---@param options? sgbl.RmsspectralOptions
---@return sgbl.Optimizer
function optim.rmsspectral(parameters, options)
  return new_optimizer("sgbl.optim.rmsspectral", "rmsspectral", parameters, options)
end

---The direction of spectral descent: sum(s) * U * Vt for a matrix with singular values s, and
---sum(abs(g)) * sign(g) for a vector. Singular values up to 1e-6 of the largest count as zero (1e-5
---for floats).
---```lua
---print(sgbl.optim.sharp({ { 3, 0 }, { 0, -1 } })) -- 4 and -4 on the diagonal
---```
---@param gradient sgbl.Array|number[]|number[][]
---@return sgbl.Array direction floats for floats, else doubles
function optim.sharp(gradient)
  return native.sharp(gradient)
end

return optim

---An optimizer of a deep Boltzmann machine's RBM. The weights of each even layer are a matrix of
---their own, since SSD sizes a step by the whole matrix and the layers' gradients differ in scale.
local choose_optimizer = require("sgbl.optim.choose")
local join = require("sgbl.base.join")
local model = require("sgbl.dbm.model")

---Units that are seldom on curve the loss less, and bear a longer step.
local UPPER_GAIN = 2.5

---@class (private) sgbl.DbmOptimizer
---@field own sgbl.DbmModel
---@field inner sgbl.Optimizer
---@field mask? sgbl.Array
local Optimizer = {}
Optimizer.__index = Optimizer

---@param layer integer an even one
---@return string
local function name_of(layer)
  return layer == 0 and "weights" or "weights" .. layer
end

---@param own sgbl.DbmModel
---@param whole sgbl.RbmParameters
---@return table<string, sgbl.Array> views
local function split(own, whole)
  local blocks = join(whole)
  for layer = 0, #own.sizes - 1, 2 do
    blocks[name_of(layer)] = model.rows_of(own, whole.weights, layer)
  end
  return blocks
end

---@param weights sgbl.Array
function Optimizer:clear_unjoined(weights)
  if self.mask then
    weights:emul(self.mask, { out = weights })
  end
end

---@param gradient sgbl.RbmParameters
function Optimizer:step(gradient)
  self:clear_unjoined(gradient.weights)
  self.inner:step(split(self.own, gradient))
  self:clear_unjoined(self.own.flat.parameters.weights)
end

---@return table
function Optimizer:state()
  return self.inner:state()
end

---@param state table
function Optimizer:restore(state)
  self.inner:restore(state)
end

---@param caller string
---@param own sgbl.DbmModel
---@param spec sgbl.OptimizerSpec
---@param usual fun(name: string): table the options for an RBM
---@param least_decay number of the upper layers
---@return sgbl.DbmOptimizer
return function(caller, own, spec, usual, least_decay)
  local inner = choose_optimizer(caller, spec, split(own, own.flat.parameters), function(name)
    local options = usual(name)
    local rates, decays = name == "ssd" and options.learning_rate, options.weight_decay
    for layer = 2, #own.sizes - 1, 2 do
      decays[name_of(layer)] = math.max(decays.weights, least_decay)
      if rates then
        rates[name_of(layer)] = UPPER_GAIN * rates.weights
      end
    end
    return options
  end)
  return setmetatable({ own = own, inner = inner, mask = model.mask(own) }, Optimizer)
end

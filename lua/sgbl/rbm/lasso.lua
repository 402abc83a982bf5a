---Wraps an optimizer in an L1 penalty on the weights that leaves exact zeros. The squared one,
---l1_squared / 2 times each hidden unit's (sum of |w|)^2 over the inputs, pulls hardest on the
---units with most weight.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local model = require("sgbl.rbm.model")

---The weight of each gradient in their running mean.
local TREND_RATE = 0.01
---With no weights there is no gradient, so any penalty would hold a fresh model at zero. It is off
---for this part of the run, or so many updates if a third of it has them, and rises over as many.
local FREE_PART, FEWEST_FREE_UPDATES = 0.1, 100

---@class (private) sgbl.RbmLasso
---@field caller string
---@field own sgbl.RbmModel whose weights may be only the first rows of the optimizer's
---@field optimizer sgbl.Optimizer
---@field penalty sgbl.RbmPenalty in full
---@field share number of it that is in force
---@field penalties sgbl.Array the pull on each hidden unit's weights
---@field trend sgbl.Array
---@field signs sgbl.Array
---@field trend_rate number
local Lasso = {}
Lasso.__index = Lasso

---@param iteration integer
---@param iterations integer
function Lasso:schedule(iteration, iterations)
  local free = math.max(FREE_PART * iterations, math.min(iterations / 3, FEWEST_FREE_UPDATES))
  local risen = iteration / free - 1
  self.share = math.min(math.max(risen, 0), 1)
  self.penalties:fill(self.share * self.penalty.l1)
  if self.penalty.l1_squared > 0 then
    local magnitudes = call(self.caller, "unit_norms", self.own).magnitudes
    local factor = self.share * self.penalty.l1_squared / model.inputs(self.own)
    self.penalties:add_scaled(factor, magnitudes)
  end
end

---@param gradient sgbl.RbmParameters which gets the penalty added
function Lasso:step(gradient)
  if self.share == 0 then
    self.optimizer:step(gradient)
    return
  end
  local own_rows = { weights = gradient.weights:slice(1, self.trend.rows) }
  call(self.caller, "lasso_before", self.own, self, own_rows)
  self.optimizer:step(gradient)
  call(self.caller, "lasso_after", self.own, self)
end

---The penalty's gradient. A weight that rests at 0 takes as much as balances the data's pull.
---@return sgbl.Array
function Lasso:pull()
  local weights, penalties = self.own.parameters.weights, self.penalties
  local held = arrays.maximum(arrays.minimum(self.trend, penalties), -penalties)
  return weights:sign():emul(penalties):add_scaled(-1, held:emul(weights:eq(0)))
end

---@return table
function Lasso:state()
  return self.optimizer:state()
end

---@param state table
function Lasso:restore(state)
  self.optimizer:restore(state)
end

---@param caller string
---@param own sgbl.RbmModel
---@param optimizer sgbl.Optimizer
---@param penalty sgbl.RbmPenalty
---@return sgbl.RbmLasso
return function(caller, own, optimizer, penalty)
  return setmetatable({
    caller = caller,
    own = own,
    optimizer = optimizer,
    penalty = penalty,
    share = 0,
    penalties = arrays.zeros(own.hidden),
    trend = arrays.zeros(model.inputs(own), own.hidden),
    signs = arrays.zeros(model.inputs(own), own.hidden),
    trend_rate = TREND_RATE,
  }, Lasso)
end

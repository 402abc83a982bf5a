---What centering comes to for real hidden units, around any optimizer's step.
---
---A unit's own parameters multiply statistics such as h^2 and |h|, which go with h and with each
---other almost exactly. So the optimizer steps in coordinates in which each statistic is rid of the
---earlier ones, and has variance 1. Then the units move toward their gauge.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local gauge = require("sgbl.rbm.gauge")
local model = require("sgbl.rbm.model")
local proper = require("sgbl.rbm.proper")
local units = require("sgbl.rbm.units")

---Each step draws the hidden units for so many rows. These are its weights in the running
---covariances, and in the variance that sets the gauge.
local DRAWS, COVARIANCE_RATE, GAUGE_RATE = 32, 0.02, 0.03
---Added to each variance, since a side that a unit never takes has none.
local DAMPING = 0.01
---The most that a step changes a precision, as a share of it.
local LONGEST_STEP = 0.2
---The pace of a loop whose schedule is not known.
local USUAL_PACE = 0.25

local BY_ROW = { over = "rows" }

---@class (private) sgbl.RbmStandardized
---@field own sgbl.RbmModel
---@field names string[] of the hidden bias, then of the units' own parameters
---@field covariances sgbl.Array a row for each pair of their statistics, and a column for each unit
---@field factor sgbl.Array[][] the lower triangular root of each unit's covariances
---@field pace number the steps' length, as a share of a fit's first
---@field variances sgbl.Array of the latest draws
---@field before sgbl.Array[] the parameters, by their place in `names`
local Standardized = {}
Standardized.__index = Standardized

---@param draws sgbl.Array
---@param rate number
function Standardized:observe(draws, rate)
  local statistics = { draws }
  for index, shape in ipairs(units.hidden(self.own).shapes) do
    statistics[index + 1] = shape.statistic(draws)
  end
  local pair = 0
  for row, values in ipairs(statistics) do
    statistics[row], self.factor[row] = values - values:mean(BY_ROW), {}
    for column = 1, row do
      pair = pair + 1
      local latest = statistics[row]:emul(statistics[column]):sum(BY_ROW) / (draws.rows - 1)
      local left = self.covariances[pair]:scale(1 - rate):add_scaled(rate, latest):copy()
      for earlier = 1, column - 1 do
        left:add_scaled(-1, self.factor[row][earlier]:emul(self.factor[column][earlier]))
      end
      self.factor[row][column] = column < row and left:ediv(self.factor[column][column])
        or (left:clamp(0, math.huge) + DAMPING):sqrt()
      self.variances = pair == 1 and latest or self.variances
    end
  end
end

---@param batch sgbl.Array
---@param steps integer
---@return sgbl.Array rows from all over it, and others at the next step
local function spread_over(batch, steps)
  return batch:take((arrays.range(DRAWS) * batch.rows // DRAWS + steps) % batch.rows + 1)
end

---To be called before the optimizer's step.
---@param caller string
---@param chains sgbl.RbmChains
---@param gradient sgbl.RbmParameters which is changed to the optimizer's coordinates
---@param steps integer taken so far
function Standardized:enter(caller, chains, gradient, steps)
  local own, factor = self.own, self.factor
  if not chains.batch then
    check.fail(caller, "the gradient must come from the chains, which have given none yet")
  end
  local run = { seed = chains.seed or 0, step = steps }
  local draws = call(caller, "draw_hidden", own, spread_over(chains.batch, steps), run)
  self:observe(draws, math.max(COVARIANCE_RATE, 1 / (steps + 1)))
  if own.visible_sd then
    proper.add_barrier(own, gradient, self.pace)
  end

  local whitened = {}
  for row, name in ipairs(self.names) do
    local left = gradient[name]:copy()
    for column = 1, row - 1 do
      left:add_scaled(-1, factor[row][column]:emul(whitened[column]))
    end
    whitened[row] = left:ediv(factor[row][row])
    if row > 1 then
      gradient[name]:assign(whitened[row])
      self.before[row] = own.parameters[name]:copy()
    end
  end
end

---Turns the optimizer's step back into one of the parameters. The bias keeps each unit's mean.
function Standardized:leave()
  local parameters, factor, shapes = self.own.parameters, self.factor, units.hidden(self.own).shapes
  local moves, length = {}, arrays.ones(self.own.hidden)
  for row = #self.names, 1, -1 do
    local left = row > 1 and parameters[self.names[row]] - self.before[row]
      or arrays.zeros(self.own.hidden)
    for later = row + 1, #self.names do
      left:add_scaled(-1, factor[later][row]:emul(moves[later]))
    end
    moves[row] = left:ediv(factor[row][row])
    if row > 1 and shapes[row - 1].is_precision then
      length = arrays.maximum(length, moves[row]:abs():ediv(LONGEST_STEP * self.before[row]))
    end
  end
  for row, name in ipairs(self.names) do
    parameters[name]:assign((self.before[row] or parameters[name]) + moves[row]:ediv(length))
  end
end

---To be called once the step is complete.
---@param caller string
---@param means { visible: sgbl.Array, hidden: sgbl.Array } of the latest batch
---@param offsets sgbl.Array running means of the hidden units, which follow the gauge
function Standardized:settle(caller, means, offsets)
  local own = self.own
  if own.visible_sd then
    proper.enforce(caller, own, means)
  end
  if units.hidden(own).is_shiftable then
    local shifts = GAUGE_RATE * means.hidden
    gauge.shift(own, shifts)
    offsets:add_scaled(-1, shifts)
  end
  local squares = GAUGE_RATE * self.variances + (1 - GAUGE_RATE)
  offsets:assign(offsets:ediv(gauge.rescale(caller, own, squares)))
end

---@param own sgbl.RbmModel
---@return sgbl.RbmStandardized? nil unless the hidden units are real
return function(own)
  if not units.hidden(own).is_real then
    return nil
  end
  local names = { table.unpack(model.parameter_names(own), 3) }
  local covariances = arrays.zeros(#names * (#names + 1) // 2, own.hidden)
  local self = { own = own, names = names, covariances = covariances, factor = {}, before = {} }
  self.pace = USUAL_PACE
  return setmetatable(self, Standardized)
end

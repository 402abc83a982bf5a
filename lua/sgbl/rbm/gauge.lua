---The scale of real hidden units. Dividing a unit by s, and multiplying its weights by s, changes
---no probability. A fit keeps each unit's variance over the data at 1: then SSD's step suits them
---all, and a penalty on the weights means the same for each.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local units = require("sgbl.rbm.units")

local gauge = {}

---A unit that is seldom on would otherwise respond without bound when it is.
local LEAST_PRECISION = 0.1

---Divides each unit by a scale, as far as its precisions allow.
---@param caller string
---@param own sgbl.RbmModel
---@param squares sgbl.Array of the scales
---@return sgbl.Array scales that the states were divided by
function gauge.rescale(caller, own, squares)
  local parameters = own.parameters
  squares = arrays.maximum(squares, LEAST_PRECISION * units.least_precisions(own) ^ -1)
  local scales = squares:sqrt()
  call(caller, "scale_units", own, { factors = scales })
  parameters.hidden_bias:assign(parameters.hidden_bias:emul(scales))
  for _, shape in ipairs(units.hidden(own).shapes) do
    local values = parameters[shape.name]
    values:assign(values:emul(shape.is_precision and squares or scales))
  end
  return scales
end

---Subtracts from the states of Gaussian units, which changes no probability either.
---@param own sgbl.RbmModel
---@param shifts sgbl.Array
function gauge.shift(own, shifts)
  local parameters = own.parameters
  parameters.hidden_bias:add_scaled(-1, shifts:emul(parameters.hidden_precision))
  parameters.visible_bias:add_scaled(1, parameters.weights * shifts)
end

---A penalty shrinks a unit's weights, and the unit's own parameters could make up for it for free
---by raising its gain: the steepest slope of its mean in its field. So they are charged as if the
---weights had grown instead. A kind's `gain_slopes` are those of the log of that gain.
---@param own sgbl.RbmModel
---@param work sgbl.Array for each unit, its weights dotted with the penalty's gradient
---@param gradient sgbl.RbmParameters which gets the charge added
function gauge.charge(own, work, gradient)
  for name, slopes in pairs(assert(units.hidden(own).gain_slopes)(own.parameters)) do
    gradient[name]:add_scaled(0.5, slopes:emul(work))
  end
end

return gauge

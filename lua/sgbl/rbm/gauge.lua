---The scale of real hidden units. Dividing a unit by s, and multiplying its weights by s, changes
---no probability. A fit keeps each unit's variance over the data at 1: then SSD's step suits them
---all, and a penalty on the weights means the same for each.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local units = require("sgbl.rbm.units")
local visible = require("sgbl.rbm.visible")

local gauge = {}

---A unit that is seldom on would otherwise respond without bound when it is.
local LEAST_PRECISION = 0.1

local BY_ROW = { over = "rows" }

---Rescales each unit toward a variance of 1 over some rows, as far as its precisions allow.
---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array at least two
---@param rate number the share of the way, as measured in variance
---@return sgbl.Array scales that the states were divided by
function gauge.standardize(caller, own, rows, rate)
  local shapes, parameters = units.hidden(own).shapes, own.parameters
  local variances = call(caller, "transform", own, rows):variance(BY_ROW)
  variances:add_scaled(1, call(caller, "hidden_variances", own, rows):mean(BY_ROW))
  local squares = variances:scale(rate) + (1 - rate)
  for _, shape in ipairs(shapes) do
    if shape.is_precision then
      squares = arrays.maximum(squares, LEAST_PRECISION * parameters[shape.name] ^ -1)
    end
  end

  local scales = squares:sqrt()
  call(caller, "scale_units", own, { factors = scales })
  parameters.hidden_bias:assign(parameters.hidden_bias:emul(scales))
  for _, shape in ipairs(shapes) do
    local values = parameters[shape.name]
    values:assign(values:emul(shape.is_precision and squares or scales))
  end
  return scales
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

---Near a singular value of 1 a chain needs about 1 / (1 - value^2) sweeps to forget its start.
local LARGEST_COUPLING = 0.997

---@param own sgbl.RbmModel
---@param least sgbl.Array of each hidden unit's precisions
local function cut_coupling(own, least)
  local weights, roots = own.parameters.weights, least:sqrt()
  local is_real = visible.real_inputs(own):as_column()
  local left, values, right = weights:emul(is_real):ediv(roots):svd()
  local excess = (values - LARGEST_COUPLING):clamp(0, math.huge)
  weights:add_scaled(-1, (left:emul(excess) * right):emul(roots):emul(is_real))
end

---Keeps Z finite after a step. Precisions stay above the least. Where both layers have real units,
---the singular values of their weights, over the root of each unit's least precision, stay below 1.
---@param caller string
---@param own sgbl.RbmModel
function gauge.keep_proper(caller, own)
  ---@type sgbl.Array?
  local least
  for _, shape in ipairs(units.hidden(own).shapes) do
    if shape.is_precision then
      local values = own.parameters[shape.name]
      values:assign(values:clamp(LEAST_PRECISION, math.huge))
      least = arrays.minimum(values, least or values)
    end
  end
  if least and own.visible_sd then
    if not call(caller, "is_coupling_below", own, { limit = LARGEST_COUPLING }) then
      cut_coupling(own, least)
    end
  end
end

return gauge

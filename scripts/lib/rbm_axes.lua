---Real columns on their principal axes, where independent units already make a normal law with a
---full covariance.
local rbm_axes = {}

---Along an axis with less variance, the columns are collinear and have no density.
local LEAST_VARIANCE = 1e-8
---In nats a row, past what the axes would gain by chance.
local LEAST_GAIN = 0.1
---One blank hides all of a row's axes from the fit, so most rows must have none.
local LEAST_COMPLETE = 0.8

---@class RbmAxes
---@field columns integer[] the real ones
---@field matrix sgbl.Array with an axis in each column

---@param V sgbl.Array coded rows to learn from
---@param columns integer[] the real ones
---@return RbmAxes? axes nil if they are of no use, or cannot be had
---@return boolean are_independent whether the columns are known to need none
function rbm_axes.choose(V, columns)
  if #columns < 2 then
    return nil, true
  end
  local Z = V:columns(columns):set_labels({})
  Z = Z:take(Z:isfinite():all({ over = "columns" }))
  if Z.rows < LEAST_COMPLETE * V.rows or Z.rows <= 2 * Z.cols then
    return nil, false
  end
  local covariance = Z:covariance()
  local variances, matrix = covariance:eigh()
  if variances:min() < LEAST_VARIANCE then
    return nil, false
  end
  local gain = (covariance:diag():log():sum() - variances:log():sum()) / 2
  local is_worth_it = gain - Z.cols * (Z.cols - 1) / 2 / Z.rows > LEAST_GAIN
  return is_worth_it and { columns = columns, matrix = matrix } or nil, not is_worth_it
end

---@param V sgbl.Array
---@param columns integer[]
---@param values sgbl.Array
---@return sgbl.Array copy of V with those values in those columns
local function replaced(V, columns, values)
  local U = V:copy()
  for place, col in ipairs(columns) do
    U:set_column(col, values:column(place))
  end
  return U
end

---@param V sgbl.Array
---@param axes? RbmAxes
---@return sgbl.Array U whose real columns keep their names, but hold the axes
function rbm_axes.turn(V, axes)
  if not axes then
    return V
  end
  return replaced(V, axes.columns, V:columns(axes.columns):set_labels({}) * axes.matrix)
end

---@param rbm sgbl.Rbm
---@return sgbl.Array inputs the rows of its weights that are real
local function real_inputs(rbm)
  local inputs, input = {}, 0
  for _, unit in ipairs(rbm.column_units) do
    local is_bit = type(unit) == "table" and #unit == 2
    input = input + (type(unit) == "table" and not is_bit and #unit or tonumber(unit) or 1)
    inputs[#inputs + 1] = unit == "gaussian" and input or nil
  end
  return sgbl.vector(inputs)
end

---@param rbm sgbl.Rbm
---@param axes? RbmAxes
---@return sgbl.Array weights for the columns, and not for the axes
function rbm_axes.weights(rbm, axes)
  local weights = rbm.weights:copy()
  if axes then
    weights[real_inputs(rbm)] = axes.matrix * weights:take(real_inputs(rbm))
  end
  return weights
end

---@class RbmView
---@field rbm sgbl.Rbm
---@field U sgbl.Array rows for it
---@field log_z number with which its likelihoods are those of the known columns
---@field unit integer the column of U that tells of the last blank
---@field slope number that unit is the blank times this, plus `offsets`
---@field offsets sgbl.Array

---The same RBM on other axes, of which the first span some blank columns. Those can then be summed
---out like any missing units. In their own sds, Gaussian units can be turned freely.
---@param stored table with the `model`, its `coding` and its `log_z`
---@param V sgbl.Array rows with the same blanks among the real columns
---@param blanks integer[] their places among the real columns
---@return RbmView
function rbm_axes.view(stored, V, blanks)
  local axes, state, inputs = stored.coding.axes, stored.model:state(), real_inputs(stored.model)
  local order, is_blank = { table.unpack(blanks) }, sgbl.zeros(#axes.columns)
  is_blank[sgbl.vector(blanks)] = 1
  for _, place in ipairs(is_blank:eq(0):find()) do
    order[#order + 1] = place
  end
  local sds = state.visible_sd:take(inputs)
  local Q, R = axes.matrix:t():ediv(sds:as_column()):columns(order):qr()
  state.weights[inputs] = Q:t() * state.weights:take(inputs)
  state.visible_bias[inputs] = Q:t() * state.visible_bias:take(inputs)
  state.visible_sd:fill(1)

  local Z = V:columns(axes.columns):set_labels({}):columns(order)
  local units = sgbl.where(Z:isnan(), 0, Z) * R:t()
  local log_slopes = R:diag():abs():log():emul(sgbl.range(#order):gt(#blanks))
  return {
    rbm = sgbl.rbm.new(state),
    U = replaced(V, axes.columns, sgbl.where(Z:isnan(), Z, units)),
    log_z = stored.log_z - sds:log():sum() - log_slopes:sum(),
    unit = axes.columns[#blanks],
    slope = R[#blanks][#blanks],
    offsets = units:column(#blanks),
  }
end

return rbm_axes

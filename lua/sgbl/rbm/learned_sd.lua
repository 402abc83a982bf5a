---Learning the sds of Gaussian units.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local model = require("sgbl.rbm.model")
local visible = require("sgbl.rbm.visible")

local learned_sd = {}

---Of log sd, at the start of a run.
local RATE, LONGEST_STEP = 0.05, 0.05
---A column with repeated values would drive its sd to zero. This is a share of the column's own.
local FLOOR = 0.05
---Chains hold floats, in units of the sd.
local LARGEST_OFFSET = 1e5

local BY_ROW = { over = "rows" }

---@class (private) sgbl.RbmColumns
---@field mean sgbl.Array for each input; 0 unless it is real
---@field sd sgbl.Array likewise 1, and made up for a constant column

---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@return sgbl.Array values rows x inputs, 0 where those are not real
local function real_values(own, rows)
  if not own.runs then
    return rows:to("double")
  end
  return rows:to("double"):columns(visible.layout(own).column_of):emul(visible.real_inputs(own))
end

---@param caller string
---@param own sgbl.RbmModel
---@param data sgbl.Array
---@param row_weights? sgbl.Array|number[]
---@return sgbl.RbmColumns
function learned_sd.columns(caller, own, data, row_weights)
  local weights = row_weights and arrays.vector(row_weights) or arrays.ones(data.rows)
  local shares, values = (weights / weights:sum()):reshape(1, data.rows), real_values(own, data)
  local mean = (shares * values)[1]:copy()
  local deviations = values - mean
  local sd = (shares * deviations:emul(deviations))[1]:sqrt()
  local is_constant = sd:le(1e-12 * mean:abs()):to("double")
  sd = sd:emul(1 - is_constant) + is_constant:emul((mean:abs() / 100):clamp(1, math.huge))
  local offsets = mean:abs():ediv(sd)
  if offsets:max() > LARGEST_OFFSET then
    local format = "the mean of column %d is %.3g times its sd, which is more than chains can "
      .. "resolve; subtract the mean first"
    check.fail(caller, format, visible.layout(own).column_of[offsets:argmax()], offsets:max())
  end
  return { mean = mean, sd = sd }
end

---Moves each log sd up the likelihood. The biases follow so that the model does not slide along
---with the mean over the sd, however far from zero the data lie.
---@param caller string
---@param own sgbl.RbmModel
---@param columns sgbl.RbmColumns
---@param batch sgbl.Array
---@param pace number from 0 to 1
function learned_sd.step(caller, own, columns, batch, pace)
  local sd, parameters = assert(own.visible_sd), own.parameters
  local values = real_values(own, batch)
  local fitted = call(caller, "inverse_transform", own, call(caller, "transform", own, batch))
  -- The model's side of this gradient is exactly 1, so it needs no chains.
  local slope = (values - columns.mean):emul(values - fitted):mean(BY_ROW):ediv(sd ^ 2) - 1
  slope = slope:emul(visible.real_inputs(own))
  local curvature = columns.sd:ediv(sd)
  local step = (RATE * pace * slope:ediv(curvature)):clamp(-LONGEST_STEP, LONGEST_STEP)
  local new_sd = arrays.maximum(sd:emul(step:exp()), FLOOR * columns.sd)
  local shift = columns.mean:ediv(new_sd) - columns.mean:ediv(sd)
  parameters.visible_bias:add_scaled(1, shift)
  parameters.hidden_bias:add_scaled(
    -1,
    (shift:reshape(1, model.inputs(own)) * parameters.weights)[1]
  )
  sd:assign(new_sd)
end

---Puts a fresh model's units on the scale of their columns, unless they were given one. Its weights
---then act about the means.
---@param own sgbl.RbmModel
---@param columns sgbl.RbmColumns
function learned_sd.start(own, columns)
  local parameters, sd = own.parameters, assert(own.visible_sd)
  if sd:eq(1):all() then
    sd:assign(columns.sd)
  end
  local centers = columns.mean:ediv(sd)
  parameters.hidden_bias:add_scaled(-1, (centers:reshape(1, #centers) * parameters.weights)[1])
end

return learned_sd

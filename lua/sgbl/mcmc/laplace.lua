---The Gaussian that fits a posterior at its mode, and a check of that fit.
local array = require("sgbl.array")
local kind_of = require("sgbl.model.class").kind_of
local native = require("sgbl.native.model")
local standardized = require("sgbl.mcmc.standardized")

local laplace = {}

local CURVATURE_BATCHES = 400
local MISFIT_DRAWS = 30

---@param model sgbl.Model
---@param x sgbl.Array
---@param rows? sgbl.Array
---@return sgbl.Array
local function gradient_at(model, x, rows)
  return select(2, model:log_density(x, rows)):to("double")
end

---One row of minus the Hessian. The nudge shrinks until it is small against the posterior's width.
---@param model sgbl.Model
---@param mode sgbl.Array
---@param index integer
---@param unit number the size of that parameter
---@return sgbl.Array
local function curvature_row(model, mode, index, unit)
  local nudge, row = 1e-3 * unit, nil
  for _ = 1, 5 do
    local below, above = mode:copy(), mode:copy()
    below[index], above[index] = mode[index] - nudge, mode[index] + nudge
    row = (gradient_at(model, below) - gradient_at(model, above)) / (2 * nudge)
    if nudge ^ 2 * math.abs(row[index]) < 0.01 then
      break
    end
    nudge = nudge / 100
  end
  return row
end

---Minus the Hessian, which finite differences leave a little asymmetric.
---@param model sgbl.Model
---@param x sgbl.Array
---@return sgbl.Array
function laplace.curvature(model, x)
  local curvature = native.curvature(model, x)
  if not curvature then
    local frame = kind_of(model).frame
    local units = frame and frame:variances():sqrt() or array.ones(#x)
    curvature = array.zeros(#x, #x)
    for index = 1, #x do
      curvature[index] = curvature_row(model, x, index, units[index])
    end
  end
  return curvature
end

---The inverse of minus the Hessian, or nil unless that is positive definite.
---@param model sgbl.Model
---@param mode sgbl.Array
---@return sgbl.Array?
function laplace.covariance(model, mode)
  local standard, frame = standardized(model)
  if frame and not native.curvature(model, mode) then
    local covariance = laplace.covariance(standard, frame:coordinates(mode))
    return covariance and frame:covariance(covariance)
  end
  local curvature = laplace.curvature(model, mode)
  local scales = array.diag(curvature) ^ -0.5
  local scaling = scales:outer(scales)
  local scaled = (curvature + curvature:t()):emul(scaling) / 2
  if not scaled:isfinite():all() then
    return nil
  end
  local values, vectors = scaled:eigh()
  if values:min() < 1e-13 then
    return nil
  end
  local covariance = (vectors:ediv(values) * vectors:t()):emul(scaling)
  return (covariance + covariance:t()) / 2
end

---The inverse of the Hessian's diagonal, for a model too large for the whole. The likelihood's part
---is its Fisher information, the variance of the rows' gradients. Nil unless all are positive.
---@param model sgbl.Model
---@param mode sgbl.Array
---@param rng sgbl.Rng
---@return sgbl.Array?
function laplace.variances(model, mode, rng)
  local size = math.ceil(math.max(100, 3 * model.rows / CURVATURE_BATCHES))
  local prior = model.rows > 0 and model.log_prior or model.log_density
  local _, prior_gradient = prior(model, mode)
  local precision = array.zeros(#mode)
  for _ = 1, CURVATURE_BATCHES do
    local nudge = 1e-4 * array.sign(rng:normal(#mode))
    precision = precision + (prior_gradient - select(2, prior(model, mode + nudge))):ediv(nudge)
    if model.rows > 0 then
      local gradient = gradient_at(model, mode, laplace.random_rows(model, size, rng))
      precision = precision + gradient:emul(gradient) * (size / model.rows)
    end
  end
  local is_usable = precision:isfinite():all() and precision:min() > 0
  return is_usable and (precision / CURVATURE_BATCHES) ^ -1 or nil
end

---Rows drawn as the samplers draw them, or nil if a batch is all the data.
---@param model sgbl.Model
---@param size integer
---@param rng sgbl.Rng
---@return sgbl.Array?
function laplace.random_rows(model, size, rng)
  return size < model.rows and array.ceil(rng:uniform(size) * model.rows) or nil
end

---The root mean square gap, in nats, between the log density and its parabola at some points.
---@param model sgbl.Model
---@param mode sgbl.Array
---@param points sgbl.Array one a row
---@return number
function laplace.misfit(model, mode, points)
  local peak, slope = model:log_density(mode)
  local squares = 0
  for row = 1, MISFIT_DRAWS do
    local offset = points[row] - mode
    local bend = (gradient_at(model, mode + 0.01 * offset) - slope):dot(offset) / 0.01
    squares = squares + (model:log_density(points[row]) - peak - bend / 2) ^ 2
  end
  return math.sqrt(squares / MISFIT_DRAWS)
end

return laplace

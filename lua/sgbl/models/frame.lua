---The map from a regression's standardized coefficients z to its parameters x. It mixes those of
---correlated predictors, scales each, moves the intercept from the predictors' centers to their
---zeros, and adds an origin.
local arrays = require("sgbl.array")

---@class (private) sgbl.Frame
---@field origin sgbl.Array
---@field scale sgbl.Array
---@field centers? sgbl.Array of the predictors
---@field mixings sgbl.Mixing[]
---@field count integer of the predictors
---@field width integer the classes of a softmax, or 1
local Frame = {}
Frame.__index = Frame

---@param x sgbl.Array
---@return sgbl.Array beta a view, predictors x width
---@return sgbl.Array intercept a view
function Frame:parts(x)
  local count = #self.centers * self.width
  return x:slice(1, count):reshape(#self.centers, self.width),
    x:slice(count + 1, count + self.width)
end

---@param x sgbl.Array changed in place
---@param sign integer
---@return sgbl.Array x
function Frame:shear(x, sign)
  if self.centers then
    local beta, intercept = self:parts(x)
    intercept:add_scaled(sign, arrays.product(beta, self.centers, { transpose_a = true }))
  end
  return x
end

---@param z sgbl.Array changed in place
---@param by "matrix"|"inverse"
---@return sgbl.Array z
function Frame:mix(z, by)
  for _, mixing in ipairs(self.mixings) do
    local beta = z:slice(1, self.count * self.width):reshape(self.count, self.width)
    beta[mixing.columns] = mixing[by] * beta:take(mixing.columns)
  end
  return z
end

---@param z sgbl.Array
---@return sgbl.Array x
function Frame:point(z)
  return self:shear(self:mix(z:copy(), "matrix"):emul(self.scale), -1) + self.origin
end

---@param x sgbl.Array
---@return sgbl.Array z
function Frame:coordinates(x)
  return self:mix(self:shear(x - self.origin, 1):ediv(self.scale), "inverse")
end

---@param gradient sgbl.Array by x
---@return sgbl.Array gradient by z
function Frame:slope(gradient)
  gradient = gradient:copy()
  if self.centers then
    local beta, intercept = self:parts(gradient)
    beta:add_scaled(-1, self.centers:outer(intercept))
  end
  return self:mix(gradient:emul(self.scale), "matrix")
end

---@param covariance sgbl.Array of z
---@return sgbl.Array covariance of x
function Frame:covariance(covariance)
  covariance = covariance:copy()
  for _ = 1, 2 do
    for row = 1, covariance.rows do
      covariance[row] = self:shear(self:mix(covariance[row], "matrix"):emul(self.scale), -1)
    end
    covariance = covariance:t():copy()
  end
  return (covariance + covariance:t()) / 2
end

---For a sampler that cannot follow correlations: the variance of each x, given the others.
---@return sgbl.Array
function Frame:variances()
  local precisions = self.scale ^ -2
  if self.centers then
    local beta, intercept = self:parts(precisions)
    beta:add_scaled(1, (self.centers ^ 2):outer(intercept))
  end
  return precisions ^ -1
end

---@class (private) sgbl.RegressionUnits
---@field slopes sgbl.Array the size of each predictor's coefficient
---@field intercept number its size
---@field intercept_mean number
---@field centers? sgbl.Array
---@field mixings? sgbl.Mixing[]
---@field noise number the size of `sigma`

---@param model sgbl.Model a regression
---@param units sgbl.RegressionUnits
---@return sgbl.Frame
return function(model, units)
  local origin, scale = arrays.zeros(model.dimension), arrays.ones(model.dimension)
  local origins, scales = model:unpack(origin), model:unpack(scale)
  local width = scales.beta.cols
  scales.beta:assign(
    scales.beta.is_vector and units.slopes or units.slopes:outer(arrays.ones(width))
  )
  if scales.intercept then
    scales.intercept:fill(units.intercept)
    origins.intercept:fill(units.intercept_mean)
  end
  if origins.sigma then
    origins.sigma:fill(math.log(units.noise))
  end
  local frame = { origin = origin, scale = scale, centers = units.centers, width = width }
  frame.mixings, frame.count = units.mixings or {}, #units.slopes
  return setmetatable(frame, Frame)
end

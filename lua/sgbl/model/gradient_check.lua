---Finite differences of a model's log density.
local arrays = require("sgbl.array")
local rng = require("sgbl.rng").rng
local strict = require("sgbl.base.strict")

---Where a gradient and finite differences disagree most.
---@class sgbl.GradientReport
---@field name string the coordinate with the largest error
---@field gradient number what the model gives there
---@field estimate number what finite differences give
---@field error number their difference, beyond rounding, relative to 1 plus their size
local GradientReport = { __name = "sgbl.GradientReport", __kind = "table" }
strict.guard(GradientReport)

---@return string
function GradientReport:__tostring()
  local text = "the gradient for %s is %.8g and finite differences give %.8g (relative error %.2g)"
  return text:format(self.name, self.gradient, self.estimate, self.error)
end

---No one step suits every scale, so each coordinate is judged by its best.
local STEPS = { double = { 1e-4, 1e-6, 1e-8 }, float = { 1e-1, 1e-2, 1e-3 } }
local ROUNDING = { double = 2e-16, float = 1e-7 }

---@param model sgbl.Model
---@param x sgbl.Array restored before returning
---@param index integer
---@param gradient number
---@return number estimate
---@return number error
local function best_difference(model, x, index, gradient)
  local start, best, least = x[index], 0 / 0, math.huge
  for _, step in ipairs(STEPS[model.storage]) do
    x[index] = start + step * (1 + math.abs(start))
    local right, above = x[index], model:log_density(x)
    x[index] = start - step * (1 + math.abs(start))
    local width, below = right - x[index], model:log_density(x)
    x[index] = start

    local estimate = (above - below) / width
    local scale = 1 + math.abs(estimate)
    local gap = math.abs(estimate - gradient) / scale
    if gap < least then
      best, least = estimate, gap
    end
    if step == STEPS[model.storage][1] then
      least = math.max(least - 4 * ROUNDING[model.storage] * math.abs(above) / width / scale, 0)
    end
    if least < 1e-8 then
      break
    end
  end
  return best, least
end

---@param model sgbl.Model
---@param options table
---@return sgbl.GradientReport
return function(model, options)
  local x = arrays.vector(options.x):to(model.storage)
  local _, gradient = model:log_density(x)
  local worst = { error = -1 }
  local count = math.min(options.coordinates, model.dimension)
  for _, index in ipairs(rng(options.seed):permutation(model.dimension, count)) do
    local estimate, gap = best_difference(model, x, index, gradient[index])
    if gap > worst.error then
      worst =
        { name = model.names[index], gradient = gradient[index], estimate = estimate, error = gap }
    end
  end
  return setmetatable(worst, GradientReport)
end

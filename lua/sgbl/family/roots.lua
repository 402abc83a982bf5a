---The equations that lead from mean parameters to natural ones, solved for whole arrays at once.
local arrays = require("sgbl.array")
local native = require("sgbl.native.family")

local roots = {}

local MOST_STEPS = 100
local EULER = 0.5772156649015329

---Beyond these logarithms, trigamma overflows or the parameter does.
local LOWEST, HIGHEST = -350, 700

---The positive x at which a falling function of log x is 0, by Newton's steps inside a bracket.
---@param guess sgbl.Array
---@param evaluate fun(x: sgbl.Array): sgbl.Array, sgbl.Array the value, and its slope in log x
---@return sgbl.Array
function roots.of_falling(guess, evaluate)
  local u = guess:log():clamp(LOWEST, HIGHEST)
  local low, high = u:copy():fill(LOWEST), u:copy():fill(HIGHEST)
  for _ = 1, MOST_STEPS do
    local value, slope = evaluate(u:exp())
    local is_below_root = ~value:isnan() & value:gt(0)
    low, high = arrays.where(is_below_root, u, low), arrays.where(is_below_root, high, u)
    local newton = u - value:ediv(slope):clamp(-3, 3)
    local is_inside = ~newton:isnan() & newton:ge(low) & newton:le(high)
    local step = arrays.where(is_inside, newton, (low + high) / 2) - u
    u = u + step
    if step:abs():max() < 1e-9 then
      break
    end
  end
  return u:exp()
end

---The x with digamma(x) = y. From Minka's start, Newton's steps reach rounding in five.
---@param y sgbl.Array
---@return sgbl.Array
function roots.inverse_digamma(y)
  local x = arrays.where(y:ge(-2.22), y:exp() + 0.5, -1 / (y + EULER))
  for _ = 1, 5 do
    x = x - (native.digamma(x) - y):ediv(native.trigamma(x))
  end
  return x
end

return roots

---Finds the function that takes one model's response to another's.
local array = require("sgbl.array")

local transforms = {}

---@class (private) sgbl.ResponseTransform
---@field name string
---@field apply function
---@field log_slope function of the absolute slope

---Each may be shifted and scaled too.
---@type sgbl.ResponseTransform[]
local TRANSFORMS = {
  {
    name = "a change of units",
    apply = function(y)
      return y
    end,
    log_slope = function()
      return 0
    end,
  },
  {
    name = "a logarithm",
    apply = array.log,
    log_slope = function(y)
      return -y:log()
    end,
  },
  {
    name = "log(1 + y)",
    apply = array.log1p,
    log_slope = function(y)
      return -y:log1p()
    end,
  },
  {
    name = "a square root",
    apply = array.sqrt,
    log_slope = function(y)
      return -(4 * y):log() / 2
    end,
  },
  {
    name = "a reciprocal",
    apply = function(y)
      return y ^ -1
    end,
    log_slope = function(y)
      return -2 * y:abs():log()
    end,
  },
  {
    name = "a logit",
    apply = array.logit,
    ---@param y sgbl.Array
    log_slope = function(y)
      return -y:log() - (-y):log1p()
    end,
  },
}

---As a share of the range, for a column that was transformed and rounded before it was read.
local TOLERANCE = 1e-5

---@param from sgbl.Array
---@param to sgbl.Array
---@return number? slope if one is a linear function of the other
function transforms.slope_between(from, to)
  if not from:isfinite():all() then
    return nil
  elseif from:eq(to):all() then
    return 1
  end
  local low, high = from:argmin(), from:argmax()
  local slope = (to[high] - to[low]) / (from[high] - from[low])
  local misses = (to - to[low] - slope * (from - from[low])):abs()
  return slope ~= 0 and misses:le(TOLERANCE * math.abs(to[high] - to[low])):all() and slope or nil
end

---The members of a family, by a number that bends them ever more.
---@class (private) sgbl.TransformFamily
---@field low number
---@field high number
---@field member fun(bend: number, y: sgbl.Array): sgbl.ResponseTransform

---@type sgbl.TransformFamily[]
local FAMILIES = {
  {
    low = -5,
    high = 5.5, -- so that no halving lands on 0
    member = function(power)
      return {
        name = ("the power %.3g"):format(power),
        apply = function(y)
          return (power * y:log()):exp()
        end,
        log_slope = function(y)
          return math.log(math.abs(power)) + (power - 1) * y:log()
        end,
      }
    end,
  },
  {
    low = -30,
    high = 10,
    member = function(bend, values)
      local shift = (values:max() - values:min()) * math.exp(bend) - values:min()
      return {
        name = ("log(y + %.3g)"):format(shift),
        apply = function(y)
          return (y + shift):log()
        end,
        log_slope = function(y)
          return -(y + shift):log()
        end,
      }
    end,
  },
}

---Three values choose a member, so only further ones can show that it is the right one.
local FEWEST_VALUES, HALVINGS = 5, 60

---@param family sgbl.TransformFamily
---@param y sgbl.Array three values, rising
---@param z sgbl.Array what they are to become
---@return sgbl.ResponseTransform
local function member_through(family, y, z)
  local function is_past(bend)
    local own = family.member(bend, y).apply(y)
    local gap = (own[2] - own[1]) / (own[3] - own[1]) - (z[2] - z[1]) / (z[3] - z[1])
    return gap < 0
  end
  local low, high = family.low, family.high
  for _ = 1, HALVINGS do
    local middle = (low + high) / 2
    if is_past(middle) then
      high = middle
    else
      low = middle
    end
  end
  return family.member(low, y)
end

---@param y sgbl.Array
---@param z sgbl.Array
---@return sgbl.ResponseTransform[]
local function candidates(y, z)
  local list, distinct = { table.unpack(TRANSFORMS) }, y:isfinite():all() and y:unique() or {}
  for _, family in ipairs(#distinct >= FEWEST_VALUES and FAMILIES or {}) do
    local places = { y:argmin(), y:eq(distinct[#distinct // 2 + 1]):argmax(), y:argmax() }
    list[#list + 1] = member_through(family, y:take(places), z:take(places))
  end
  return list
end

---@param y sgbl.Array
---@param z sgbl.Array
---@return { name: string, log_slopes: sgbl.Array }? change by row, if z is a known function of y
function transforms.find(y, z)
  for _, transform in ipairs(candidates(y:flatten(), z:flatten())) do
    local slope = transforms.slope_between(transform.apply(y):flatten(), z:flatten())
    local log_slopes = slope and 0 * y + transform.log_slope(y) + math.log(math.abs(slope))
    if log_slopes then
      log_slopes = y.is_vector and log_slopes or log_slopes:sum({ over = "columns" })
      return { name = transform.name, log_slopes = log_slopes }
    end
  end
  return nil
end

return transforms

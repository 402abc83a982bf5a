---Round numbers along an axis. gnuplot's own crowd a small panel and leave a short log axis bare.
local ticks = {}

---@class sgbl.plot.Tick
---@field at number
---@field label? string none for a minor tick

local SUPERSCRIPTS = { "⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹" }

---@param value number
---@return integer
local function exponent_of(value)
  return math.floor(math.log(value, 10) + 1e-9)
end

---The least of 1, 2 or 5 times a power of ten that is at least `least`.
---@param least number
---@return number
function ticks.round_step(least)
  local unit = 10.0 ^ exponent_of(least)
  for _, multiple in ipairs({ 1, 2, 5 }) do
    if multiple * unit >= least * (1 - 1e-9) then
      return multiple * unit
    end
  end
  return 10 * unit
end

---@param value number
---@param step number
---@param largest number the largest magnitude on the axis
---@return string
local function linear_label(value, step, largest)
  if value == 0 then
    return "0"
  elseif largest < 1e6 and largest >= 1e-3 then
    return ("%." .. math.max(0, -exponent_of(step)) .. "f"):format(value)
  end
  local digits = math.max(0, exponent_of(math.abs(value)) - exponent_of(step))
  return (("%." .. digits .. "e"):format(value):gsub("e%+?(%-?)0*(%d)", "e%1%2"))
end

---@param low number
---@param high number
---@param most integer intervals
---@param least_step? number
---@return sgbl.plot.Tick[]
function ticks.linear(low, high, most, least_step)
  local step = ticks.round_step(math.max((high - low) / most, least_step or 0))
  local largest = math.max(math.abs(low), math.abs(high))
  local list = {}
  for multiple = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) do
    local at = multiple * step
    list[#list + 1] = { at = at, label = linear_label(at, step, largest) }
  end
  -- One tick gives no scale.
  if #list < 2 and step > (least_step or 0) then
    return ticks.linear(low, high, most + 1, least_step)
  end
  return list
end

---@param multiple integer
---@param exponent integer
---@param style "plain"|"power"|"ascii"
---@return string
local function log_label(multiple, exponent, style)
  if style == "plain" then
    return ("%g"):format(multiple * 10.0 ^ exponent)
  elseif style == "ascii" or multiple > 1 then
    return ("%de%d"):format(multiple, exponent)
  end
  local raised = tostring(exponent):gsub(".", function(digit)
    return digit == "-" and "⁻" or SUPERSCRIPTS[tonumber(digit) + 1]
  end)
  return "10" .. raised
end

---@param low number
---@param high number
---@param most integer intervals
---@param is_text boolean
---@return sgbl.plot.Tick[]
function ticks.logarithmic(low, high, most, is_text)
  local decades = math.log(high, 10) - math.log(low, 10)
  if decades < 1 then
    return ticks.linear(low, high, most)
  end
  local stride = math.ceil(decades / math.max(most + 1, 3))
  local labels_halves = decades < 2
  local style = (is_text or labels_halves) and "ascii" or "power"
  if low > 1e-4 and high < 1e5 then
    style = "plain"
  end

  local list = {}
  for exponent = exponent_of(low), exponent_of(high) do
    for multiple = 1, (decades <= 8 and stride == 1) and 9 or 1 do
      local at = multiple * 10.0 ^ exponent
      local is_major = multiple == 1 and exponent % stride == 0
        or labels_halves and (multiple == 2 or multiple == 5)
      if at >= low * (1 - 1e-9) and at <= high * (1 + 1e-9) and (is_major or decades < 40) then
        list[#list + 1] =
          { at = at, label = is_major and log_label(multiple, exponent, style) or nil }
      end
    end
  end
  return list
end

return ticks

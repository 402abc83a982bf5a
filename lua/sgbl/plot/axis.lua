---One axis: gathers the extent of the data, then settles on limits and ticks. With the limits
---always given, gnuplot has no trouble with data that is empty, constant or all NaN.
local Script = require("sgbl.plot.script")
local join = require("sgbl.base.join")
local text = require("sgbl.plot.text")
local ticks = require("sgbl.plot.ticks")

---@class sgbl.plot.AxisSettings
---@field log? boolean
---@field range? table either end may be missing
---@field tight? boolean no margin around the data
---@field reversed? boolean
---@field whole? boolean ticks at whole numbers only
---@field names? string[] labels for 1, 2, ...
---@field floor? number a baseline that the margin does not cross

---@class sgbl.plot.Axis: sgbl.plot.AxisSettings
---@field low number
---@field high number
---@field far number[] the limits for `pull_in`
---@field ticks sgbl.plot.Tick[]
local Axis = {}
Axis.__index = Axis

---Beyond these the width of a range would overflow or vanish.
local LARGEST, SMALLEST = 1e300, 1e-290
local MARGIN = 0.04
local FAR_LENGTHS = 1000

---False for NaN too.
---@param value number
---@return boolean
function Axis.is_drawable(value)
  return value >= -LARGEST and value <= LARGEST
end

---@param settings sgbl.plot.AxisSettings
---@return sgbl.plot.Axis
function Axis.new(settings)
  local axis = join({ low = math.huge, high = -math.huge, ticks = {} }, settings)
  local range = settings.range or {}
  axis.range = { range[1] or nil, range[2] or nil }
  if range[1] and range[2] then
    axis.reversed = range[1] > range[2]
    axis.range = { math.min(range[1], range[2]), math.max(range[1], range[2]) }
  end
  return setmetatable(axis, Axis)
end

---Whether the value has a place on this kind of axis.
---@param value number
---@return boolean
function Axis:accepts(value)
  return value <= LARGEST and value >= (self.log and SMALLEST or -LARGEST)
end

---Whether the value is also within the range that the user asked for.
---@param value number
---@return boolean
function Axis:shows(value)
  local range = self.range --[[@as table]]
  return self:accepts(value) and value >= (range[1] or value) and value <= (range[2] or value)
end

---@param value number
function Axis:include(value)
  if self:shows(value) then
    self.low, self.high = math.min(self.low, value + 0.0), math.max(self.high, value + 0.0)
  end
end

---@param rows number[][]
function Axis:include_rows(rows)
  for _, row in ipairs(rows) do
    for _, value in ipairs(row) do
      self:include(value)
    end
  end
end

function Axis:center_on_zero()
  local low, high = self.low, self.high
  self:include(-low)
  self:include(-high)
end

---@param value number
---@return number
function Axis:to_linear(value)
  return self.log and math.log(value, 10) or value + 0.0
end

---@param position number
---@return number
function Axis:from_linear(position)
  return self.log and 10.0 ^ math.max(-300, math.min(305, position)) or position
end

---Fixes `low` and `high`, once all data is included.
function Axis:settle()
  local range = self.range --[[@as table]]
  local low, high = 0.0, 1.0
  if self.low <= self.high or range[1] or range[2] then
    local has_data = self.low <= self.high
    low = self:to_linear(range[1] or has_data and self.low or range[2])
    high = self:to_linear(range[2] or has_data and self.high or range[1])
  end

  local size = math.max(math.abs(low), math.abs(high), self.log and 1 or 0)
  local is_point = high - low <= math.max(size * 1e-12, SMALLEST)
  local margin = self.tight and 0 or MARGIN * (high - low)
  if is_point then
    margin = (self.log or size < 1e-250) and 0.5 or 0.05 * size
  end
  local keeps_range = not (is_point and range[1] and range[2])
  local rests_on_floor = not self.log and low == self.floor
  self.low = keeps_range and range[1] or rests_on_floor and low or self:from_linear(low - margin)
  self.high = keeps_range and range[2] or self:from_linear(high + margin)
  local reach = FAR_LENGTHS * self:length()
  self.far = { self:from_linear(low - reach), self:from_linear(high + reach) }
end

---@return number length in units, or in decades
function Axis:length()
  return self:to_linear(self.high) - self:to_linear(self.low)
end

---Where a value lies, from 0 at the left or bottom to 1.
---@param value number
---@return number
function Axis:fraction(value)
  local fraction = (self:to_linear(value) - self:to_linear(self.low)) / self:length()
  return self.reversed and 1 - fraction or fraction
end

---@param value number
---@return number
function Axis:clamp(value)
  return math.max(self.low, math.min(self.high, value))
end

---gnuplot loses a line to a point that is very far out. Nearer in, the slope looks the same.
---@param value number
---@return number
function Axis:pull_in(value)
  return math.max(self.far[1], math.min(self.far[2], value))
end

---@param most integer intervals
---@param is_text boolean
function Axis:choose_ticks(most, is_text)
  if self.names then
    self.ticks = {}
    for index = 1, #self.names, math.max(1, math.ceil(#self.names / most)) do
      self.ticks[#self.ticks + 1] = { at = index, label = self.names[index] }
    end
  elseif self.log then
    self.ticks = ticks.logarithmic(self.low, self.high, most, is_text)
  else
    self.ticks =
      ticks.linear(self.low, self.high, most, self.whole and self.high - self.low >= 1 and 1 or nil)
  end
end

---@return integer characters
function Axis:label_width()
  local widest = 0
  for _, tick in ipairs(self.ticks) do
    widest = math.max(widest, (text.size(tick.label)))
  end
  return widest
end

---@param script sgbl.plot.Script
---@param name "x"|"y"|"cb"
---@param is_zoomable boolean then gnuplot picks the ticks, anew at each zoom
function Axis:write(script, name, is_zoomable)
  local first, last = Script.number(self.low), Script.number(self.high)
  if self.reversed then
    first, last = last, first
  end
  script:add("set %srange [%s:%s]", name, first, last)
  if self.log then
    script:add("set logscale %s", name)
  end

  local items = {}
  for index, tick in ipairs(self.ticks) do
    local label, level = text.quote_tick(tick.label or ""), tick.label and 0 or 1
    items[index] = ("%s %s %d"):format(label, Script.number(tick.at), level)
  end
  if #items == 0 then
    script:add("unset %stics", name)
  elseif self.names or not is_zoomable then
    script:add("set %stics (%s)", name, table.concat(items, ", "))
  else
    script:add('set format %s "%%g"', name)
  end
end

return Axis

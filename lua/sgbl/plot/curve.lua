---Draws one series: its line, points and band. Whatever has no place on the axes leaves a gap.
local Axis = require("sgbl.plot.axis")
local band = require("sgbl.plot.band")
local log = require("sgbl.log")
local style = require("sgbl.plot.style")
local thinning = require("sgbl.plot.thinning")

---@class sgbl.plot.Curve: sgbl.plot.Layer
---@field x number[]
---@field y number[]
---@field lower? number[]
---@field upper? number[]
---@field shade? number[]
---@field index integer
---@field style string
---@field color? integer|string
---@field dash? integer|string
---@field width? number
---@field size? number
---@field opacity? number
local Curve = {}
Curve.__index = Curve

local LINE_STYLES = { line = "lines", both = "lines", steps = "steps", stems = "impulses" }

---@param fields table
---@return sgbl.plot.Curve
function Curve.new(fields)
  return setmetatable(fields, Curve)
end

---@param frame sgbl.plot.Frame
---@param index integer
---@return boolean
function Curve:has_point(frame, index)
  local x, y = self.x[index], self.y[index]
  return x ~= nil and frame.x:accepts(x) and frame.y:accepts(y)
end

---@param frame sgbl.plot.Frame
function Curve:measure(frame)
  local drawn, finite = 0, 0
  for index, x in ipairs(self.x) do
    local y = self.y[index]
    finite = finite + (Axis.is_drawable(x) and Axis.is_drawable(y) and 1 or 0)
    if self:has_point(frame, index) then
      drawn = drawn + 1
      frame.x:include(x)
      if frame.x:shows(x) then
        frame.y:include(y)
        frame.y:include(self.lower and self.lower[index] or y)
        frame.y:include(self.upper and self.upper[index] or y)
      end
      if self.shade then
        frame.color:include(self.shade[index])
      end
    end
  end
  if self.style == "stems" then
    frame.y:include(0)
  end
  if drawn == 0 and finite > 0 then
    log.warn({}, "series %d is not drawn: a log axis needs positive values", self.index)
  end
end

---@param frame sgbl.plot.Frame
---@param visit fun(x: number, y: number)
function Curve:trace(frame, visit)
  local stride = math.max(1, #self.x // 500)
  local pieces = self.style == "points" and 1 or math.max(1, 200 // math.max(1, #self.x))
  for _, heights in ipairs({ self.y, self.lower, self.upper }) do
    local last_x, last_y = nil, nil
    for index = 1, #self.x, stride do
      local x, y = nil, nil
      if self:has_point(frame, index) then
        x, y = frame.x:fraction(self.x[index]), frame.y:fraction(frame.y:pull_in(heights[index]))
        for piece = 0, last_x and pieces - 1 or 0 do
          local back = piece / pieces
          visit(x + back * ((last_x or x) - x), y + back * ((last_y or y) - y))
        end
      end
      last_x, last_y = x, y
    end
  end
end

---A row for each point that `describe` has one for, and an empty row for each gap.
---@param frame sgbl.plot.Frame
---@param describe fun(index: integer): string? what follows x and y in the row
---@param hidden? table<integer, boolean> points that are passed over without a gap
---@return string[]
function Curve:rows(frame, describe, hidden)
  local rows = {}
  for index, x in ipairs(self.x) do
    local rest = self:has_point(frame, index) and describe(index)
    if rest and not (hidden and hidden[index]) then
      local y = frame.y:pull_in(self.y[index])
      rows[#rows + 1] = ("%.17g %.17g %s"):format(frame.x:pull_in(x), y, rest)
    elseif not rest and #rows > 0 and rows[#rows] ~= "" then
      rows[#rows + 1] = ""
    end
  end
  return rows
end

---@param frame sgbl.plot.Frame
---@param for_legend boolean a thin or faint line is drawn in full there
---@return string
function Curve:line_look(frame, for_legend)
  local color = style.color(self.color or self.index, not for_legend and self.opacity or nil)
  if frame.is_text then
    return ("linetype %d %s"):format(self.index, color)
  end
  local width = (self.width or 1) * (#self.x > 500 and 0.7 or 1.4)
  width = for_legend and math.max(width, 1.4) or width
  return ("%s linewidth %g %s"):format(color, width, style.dash(self.dash, self.index))
end

---Points shrink and fade as they grow in number, so that a cloud shows its density.
---@param frame sgbl.plot.Frame
---@param for_legend boolean
---@return string
function Curve:point_look(frame, for_legend)
  local crowding = (for_legend or self.style ~= "points") and 1 or math.max(1, #self.x / 100)
  local size = (self.size or 1) * 0.5 * math.max(0.3, crowding ^ -0.2)
  local opacity = self.opacity or math.max(0.25, crowding ^ -0.25)
  local color = style.color(self.color or self.index, not for_legend and opacity or nil)
  if self.shade and not for_legend then
    color = "linecolor palette"
  end
  local marker = style.marker(self.index, frame.is_text)
  return ("%s pointsize %g %s"):format(marker, size, color)
end

---@param frame sgbl.plot.Frame
function Curve:draw_band(frame)
  if self.lower and not frame.is_text then
    band.draw(self, frame)
  end
end

---@param frame sgbl.plot.Frame
function Curve:draw(frame)
  local line_style = LINE_STYLES[self.style]
  if line_style then
    local rows = self:rows(frame, function()
      return ""
    end, thinning.hidden_points(self, frame))
    frame:plot(
      thinning.in_pieces(rows),
      ("using 1:2 with %s %s"):format(line_style, self:line_look(frame, false))
    )
  end

  -- A point with a gap on each side would be lost from a bare line.
  local marks_all = self.style ~= "line" and self.style ~= "steps"
  local rows = self:rows(frame, function(index)
    if not marks_all and (self:has_point(frame, index - 1) or self:has_point(frame, index + 1)) then
      return nil
    elseif self.shade then
      local shade = self.shade[index]
      return Axis.is_drawable(shade) and ("%.17g"):format(shade) or nil
    end
    return ""
  end)
  local columns = self.shade and "1:2:3" or "1:2"
  frame:plot(rows, ("using %s with points %s"):format(columns, self:point_look(frame, false)))
end

---@param frame sgbl.plot.Frame
---@return string
function Curve:legend_look(frame)
  if self.style == "points" then
    return "with points " .. self:point_look(frame, true)
  elseif self.style == "both" then
    local marker = style.marker(self.index, frame.is_text)
    return ("with linespoints %s %s pointsize 0.5"):format(self:line_look(frame, true), marker)
  end
  return "with lines " .. self:line_look(frame, true)
end

return Curve

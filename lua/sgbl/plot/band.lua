---A series' uncertainty: a band around its line, or bars through its points.
local style = require("sgbl.plot.style")

local band = {}

local OPACITY = 0.2

---An end with no place on the axis, such as one below zero on a log axis, stops at the border.
---@param axis sgbl.plot.Axis
---@param value number
---@return number
local function place(axis, value)
  return axis:to_linear(axis:accepts(value) and axis:pull_in(value) or axis:clamp(value))
end

---The stretches between gaps, as lists of { x, lower, upper } on the axes' linear scales.
---@param curve sgbl.plot.Curve
---@param frame sgbl.plot.Frame
---@return number[][][]
local function stretches(curve, frame)
  local list, current = {}, nil
  for index, x in ipairs(curve.x) do
    local low, high = curve.lower[index], curve.upper[index]
    if curve:has_point(frame, index) and low == low and high == high then
      if not current then
        current = {}
        list[#list + 1] = current
      end
      current[#current + 1] = { place(frame.x, x), place(frame.y, low), place(frame.y, high) }
    else
      current = nil
    end
  end
  return list
end

---Cuts off the part of a polygon beyond one border. gnuplot's own cutting overflows its integers.
---@param corners number[][]
---@param coordinate integer 1 for x, 2 for y
---@param border number
---@param inward integer 1 or -1
---@return number[][]
local function cut(corners, coordinate, border, inward)
  local kept, last = {}, corners[#corners]
  for _, corner in ipairs(corners) do
    local from, to = inward * (last[coordinate] - border), inward * (corner[coordinate] - border)
    if (from < 0) ~= (to < 0) then
      local part = from / (from - to)
      kept[#kept + 1] =
        { last[1] + part * (corner[1] - last[1]), last[2] + part * (corner[2] - last[2]) }
    end
    if to >= 0 then
      kept[#kept + 1] = corner
    end
    last = corner
  end
  return kept
end

---@param stretch number[][]
---@param frame sgbl.plot.Frame
---@return number[][] corners
local function outline(stretch, frame)
  local corners = table.move(stretch, 1, #stretch, 1, {})
  for index = #stretch, 1, -1 do
    corners[#corners + 1] = { stretch[index][1], stretch[index][3] }
  end
  for coordinate, axis in ipairs({ frame.x, frame.y }) do
    corners = cut(corners, coordinate, axis:to_linear(axis.low), 1)
    corners = cut(corners, coordinate, axis:to_linear(axis.high), -1)
  end
  return corners
end

---@param curve sgbl.plot.Curve one that has `lower` and `upper`
---@param frame sgbl.plot.Frame
function band.draw(curve, frame)
  local function add_shape(rows, corners)
    for _, corner in ipairs(corners) do
      local x, y = frame.x:from_linear(corner[1]), frame.y:from_linear(corner[2])
      rows[#rows + 1] = ("%.17g %.17g"):format(x, y)
    end
    rows[#rows + 1] = #corners > 0 and "" or nil
  end

  local areas, bars = {}, {}
  for _, stretch in ipairs(stretches(curve, frame)) do
    if curve.style == "points" or curve.style == "stems" or #stretch == 1 then
      for _, point in ipairs(stretch) do
        add_shape(bars, { point, { point[1], point[3] } })
      end
    else
      add_shape(areas, outline(stretch, frame))
    end
  end
  local color = style.color(curve.color or curve.index)
  local fill = ("fillstyle transparent solid %g noborder"):format(OPACITY)
  frame:plot(areas, ("with filledcurves closed %s %s"):format(fill, color))
  frame:plot(bars, "with lines linewidth 1 " .. color)
end

return band

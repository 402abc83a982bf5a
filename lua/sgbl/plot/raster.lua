---Draws a grid of cells: values on the color axis, or colors of their own. NaN is left blank.
local Script = require("sgbl.plot.script")
local text = require("sgbl.plot.text")

---@class sgbl.plot.Raster: sgbl.plot.Layer
---@field cells number[][] row by row
---@field x number[] the outer edges of the first and the last column
---@field y number[] likewise for the rows
---@field is_rgb? boolean cells are 0xrrggbb
local Raster = {}
Raster.__index = Raster

---Viewers of SVG and PDF blur an image as they enlarge it, so cells are repeated up to this many
---pixels a side. gnuplot itself needs two.
local SHARP_SIDE, SMALLEST_SIDE = 150, 2
---A longer side is thinned: it has more cells than the picture has pixels, and cairo has a limit.
local LARGEST_SIDE = 4000
local SHADES = " .:-=+*#%@"

---@param fields table
---@return sgbl.plot.Raster
function Raster.new(fields)
  fields.shade = not fields.is_rgb or nil
  return setmetatable(fields, Raster)
end

---@param frame sgbl.plot.Frame
function Raster:measure(frame)
  frame.x:include_rows({ self.x })
  frame.y:include_rows({ self.y })
  frame.color:include_rows(self.shade and self.cells or {})
end

---@param frame sgbl.plot.Frame
---@param value number
---@return number level from 0 to 1
function Raster:level(frame, value)
  if self.is_rgb then
    return (value // 65536 + value // 256 % 256 + value % 256) / 765
  end
  return frame.color:fraction(frame.color:clamp(value))
end

---The value at a place given as fractions of the axes, or NaN outside the grid.
---@param frame sgbl.plot.Frame
---@param across number
---@param up number
---@return number
function Raster:value_at(frame, across, up)
  local function cell(axis, fraction, edges, count)
    local first, last = axis:fraction(edges[1]), axis:fraction(edges[2])
    return math.floor((fraction - first) / (last - first) * count) + 1
  end
  local row = self.cells[cell(frame.y, up, self.y, #self.cells)]
  return row and row[cell(frame.x, across, self.x, #row)] or 0 / 0
end

---The terminal gets denser characters for higher values.
---@param frame sgbl.plot.Frame
function Raster:draw_text(frame)
  local columns, rows = math.max(1, math.floor(frame.columns)), math.max(1, math.floor(frame.rows))
  for row = 1, rows do
    local characters = {}
    for column = 1, columns do
      local value = self:value_at(frame, (column - 0.5) / columns, 1 - (row - 0.5) / rows)
      local shade = value == value and math.floor(self:level(frame, value) * (#SHADES - 1) + 1.5)
        or 1
      characters[column] = SHADES:sub(shade, shade)
    end
    local line = text.quote(table.concat(characters))
    frame.script:add("set label %s at graph 0, 1 offset 1, %d left back", line, 1 - row)
  end
end

---Which cell each pixel along one side of the image shows.
---@param count integer
---@param least integer
---@return integer[]
local function cells_to_send(count, least)
  local pixels = math.min(LARGEST_SIDE, count * math.ceil(least / count))
  local cells = {}
  for pixel = 1, pixels do
    cells[pixel] = math.floor((pixel - 0.5) * count / pixels) + 1
  end
  return cells
end

---@param frame sgbl.plot.Frame
---@param row integer
---@param columns integer[]
---@return string
function Raster:line(frame, row, columns)
  local words = {}
  for pixel, column in ipairs(columns) do
    local value = self.cells[row][column]
    if value ~= value then
      words[pixel] = "NaN"
    else
      words[pixel] = ("%.17g"):format(self.is_rgb and value or frame.color:clamp(value))
    end
  end
  return table.concat(words, " ")
end

---@param frame sgbl.plot.Frame
function Raster:draw(frame)
  if frame.is_text then
    return self:draw_text(frame)
  end
  local least = frame.device.is_scalable and SHARP_SIDE or SMALLEST_SIDE
  local rows, columns = cells_to_send(#self.cells, least), cells_to_send(#self.cells[1], least)
  local lines = {}
  for line, row in ipairs(rows) do
    lines[line] = row == rows[line - 1] and lines[line - 1] or self:line(frame, row, columns)
  end

  local function center(edges, count, column)
    local step = (edges[2] - edges[1]) / count
    return ("(%s + ($%d + 0.5) * %s)"):format(Script.number(edges[1]), column, Script.number(step))
  end
  local x, y = center(self.x, #columns, 1), center(self.y, #rows, 2)
  local look = self.is_rgb and "rgbimage" or "image"
  frame:plot(lines, ("matrix using %s:%s:3 with %s"):format(x, y, look))
end

return Raster

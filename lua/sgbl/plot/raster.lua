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

---Viewers blur a small image as they enlarge it, so its cells are repeated up to this many a side.
local SHARP_SIDE = 200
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
  if frame.options.equal then
    -- A character is twice as tall as it is wide.
    local shape = 2 * (frame.x.high - frame.x.low) / (frame.y.high - frame.y.low)
    columns = math.max(1, math.min(columns, math.floor(rows * shape + 0.5)))
    rows = math.max(1, math.min(rows, math.floor(columns / shape + 0.5)))
  end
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

---@param frame sgbl.plot.Frame
function Raster:draw(frame)
  if frame.is_text then
    return self:draw_text(frame)
  end
  local rows, columns = #self.cells, #self.cells[1]
  local down, across = math.ceil(SHARP_SIDE / rows), math.ceil(SHARP_SIDE / columns)
  local lines = {}
  for _, row in ipairs(self.cells) do
    local words = {}
    for column, value in ipairs(row) do
      local word = "NaN"
      if value == value then
        word = self.is_rgb and ("%d"):format(value) or ("%.17g"):format(frame.color:clamp(value))
      end
      words[column] = word:rep(across, " ")
    end
    lines[#lines + 1] = table.concat(words, " "):rep(down, "\n")
  end

  local function center(edges, count, column)
    local step = (edges[2] - edges[1]) / count
    return ("(%s + ($%d + 0.5) * %s)"):format(Script.number(edges[1]), column, Script.number(step))
  end
  local x, y = center(self.x, columns * across, 1), center(self.y, rows * down, 2)
  local look = self.is_rgb and "rgbimage" or "image"
  frame:plot(lines, ("matrix using %s:%s:3 with %s"):format(x, y, look))
end

return Raster

---The rows of a matrix as a grid of pictures.
local Axis = require("sgbl.plot.axis")
local Raster = require("sgbl.plot.raster")
local check = require("sgbl.check")
local input = require("sgbl.plot.input")

local images = {}

images.RULES = {
  width = { check.count },
  channels = {
    check.rule("1 or 3", function(value)
      return value == 1 or value == 3
    end, math.tointeger),
    default = 1,
  },
  cols = { check.count },
  scale = { check.one_of("all", "each"), default = "all" },
}

local BLANK = 0 / 0
local WHITE = 0xffffff

---The values shown as darkest and lightest. With both signs present, zero is the middle.
---@param rows number[][]
---@param options table
---@return sgbl.plot.Axis
local function scale_of(rows, options)
  local scale = Axis.new({ range = options.color_range, tight = true })
  scale:include_rows(rows)
  if options.colormap == "diverging" or (scale.low < 0 and scale.high > 0) then
    scale:center_on_zero()
  end
  scale:settle()
  return scale
end

---@param caller string
---@param length integer
---@param options table
---@return integer width
---@return integer height
local function picture_shape(caller, length, options)
  local pixels = length / options.channels
  local width = options.width or math.floor(math.sqrt(pixels) + 0.5)
  if not options.width and width * width ~= pixels then
    check.fail(
      caller,
      'a row of %d values is no square picture: give "width" or "channels"',
      length
    )
  elseif pixels % width ~= 0 then
    local format = "a row of %d values is no picture with width %d and channels %d"
    check.fail(caller, format, length, width, options.channels)
  end
  return width, math.floor(pixels / width)
end

---@param row number[]
---@param pixel integer
---@param channels integer
---@param scale sgbl.plot.Axis
---@return number cell a level from 0 to 1, or 0xrrggbb
local function cell_of(row, pixel, channels, scale)
  local color = 0
  for channel = 0, channels - 1 do
    local value = row[pixel + channel * (#row // channels)]
    if value ~= value then
      return channels == 1 and BLANK or WHITE
    end
    local level = scale:fraction(scale:clamp(value))
    color = channels == 1 and level or 256 * color + math.floor(255 * level + 0.5)
  end
  return color
end

---@param caller string
---@param matrix any
---@param options table
---@return sgbl.plot.Chart
function images.chart(caller, matrix, options)
  if check.array.accepts(matrix) and not input.is_matrix(matrix) then
    matrix = { matrix }
  end
  local rows = input.cells(caller, matrix, options)
  local width, height = picture_shape(caller, #rows[1], options)
  local columns = math.min(#rows, options.cols or math.ceil(math.sqrt(#rows * height / width)))
  local grid_width = columns * (width + 1) - 1
  local grid_height = math.ceil(#rows / columns) * (height + 1) - 1

  local cells = {}
  for y = 1, grid_height do
    cells[y] = {}
    for x = 1, grid_width do
      cells[y][x] = options.channels == 1 and BLANK or WHITE
    end
  end
  local shared_scale = options.scale == "all" and scale_of(rows, options)
  for index, row in ipairs(rows) do
    local scale = shared_scale or scale_of({ row }, options)
    local top, left = (index - 1) // columns * (height + 1), (index - 1) % columns * (width + 1)
    for pixel = 1, width * height do
      local y, x = top + (pixel - 1) // width + 1, left + (pixel - 1) % width + 1
      cells[y][x] = cell_of(row, pixel, options.channels, scale)
    end
  end

  local raster = Raster.new({
    cells = cells,
    x = { 0.5, grid_width + 0.5 },
    y = { 0.5, grid_height + 0.5 },
    is_rgb = options.channels == 3,
  })
  local inches = 6 / math.max(grid_width, grid_height)
  return {
    layers = { raster },
    x = { tight = true },
    y = { tight = true, reversed = true },
    color = { range = { 0, 1 } },
    is_bare = true,
    defaults = { colormap = "gray", equal = true },
    size = { math.max(2, inches * grid_width), math.max(1, inches * grid_height + 0.2) },
  }
end

return images

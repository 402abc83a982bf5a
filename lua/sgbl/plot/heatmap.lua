---A matrix as a grid of colored cells.
local Raster = require("sgbl.plot.raster")
local check = require("sgbl.check")
local input = require("sgbl.plot.input")

local heatmap = {}

heatmap.RULES = { x = { check.array }, y = { check.array } }

---@param caller string
---@param name "x"|"y"
---@param given any names, or evenly spaced centers
---@param count integer
---@return number[] edges
---@return sgbl.plot.AxisSettings
local function place_cells(caller, name, given, count)
  if given and #given ~= count then
    local part = name == "x" and "columns" or "rows"
    check.fail(caller, "%s has %d values, but the matrix has %d %s", name, #given, count, part)
  end

  if not given or type(given[1]) == "string" then
    local names = given and {}
    for index = 1, given and count or 0 do
      names[index] = check.argument(caller, "each name in " .. name, given[index], input.text)
    end
    local settings = { tight = true, whole = true, names = names, reversed = name == "y" }
    return { 0.5, count + 0.5 }, settings
  end

  local centers = input.increasing(caller, name, given)
  local step = (centers[count] - centers[1]) / (count - 1)
  for index, center in ipairs(centers) do
    if math.abs(center - centers[1] - (index - 1) * step) > 0.01 * step then
      check.fail(caller, "%s must be evenly spaced, but is not at position %d", name, index)
    end
  end
  return { centers[1] - step / 2, centers[count] + step / 2 }, { tight = true }
end

---@param caller string
---@param matrix any
---@param options table
---@return sgbl.plot.Chart
function heatmap.chart(caller, matrix, options)
  local cells, labels = input.cells(caller, matrix, options), input.labels(matrix)
  local x, x_axis = place_cells(caller, "x", options.x or labels.names, #cells[1])
  local y, y_axis = place_cells(caller, "y", options.y or labels.row_names, #cells)
  return {
    layers = { Raster.new({ cells = cells, x = x, y = y }) },
    x = x_axis,
    y = y_axis,
    defaults = { grid = false },
  }
end

return heatmap

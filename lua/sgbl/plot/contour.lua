---Contour lines of a matrix or a function. gnuplot's own tracing is no help where a density is NaN
---or infinite, so each cell is cut here and such cells are left out.
local Axis = require("sgbl.plot.axis")
local check = require("sgbl.check")
local input = require("sgbl.plot.input")
local ticks = require("sgbl.plot.ticks")

local contour = {}

local GRID_POINTS = 81
local MAX_LEVELS = 100

contour.RULES = {
  x = { check.array },
  y = { check.array },
  levels = { check.either(check.integer_from(1, MAX_LEVELS), check.array), default = 10 },
}

---Row and column offsets of a cell's corners, in order around it and back to the first.
local CORNERS = { { 0, 0 }, { 0, 1 }, { 1, 1 }, { 1, 0 }, { 0, 0 } }

---@class sgbl.plot.Contours: sgbl.plot.Layer
---@field x number[]
---@field y number[]
---@field z number[][] z[i][j] is the value at x[j], y[i]
---@field levels number[]
local Contours = {}
Contours.__index = Contours

---The ends of the pieces of one level's line within a cell, as x, y, x, y, ...
---@param row integer
---@param column integer
---@param level number
---@return number[]
function Contours:cut_cell(row, column, level)
  local ends, mean = {}, 0
  for side = 1, 4 do
    local i, j = row + CORNERS[side][1], column + CORNERS[side][2]
    local k, l = row + CORNERS[side + 1][1], column + CORNERS[side + 1][2]
    local from, to = self.z[i][j], self.z[k][l]
    mean = mean + from / 4
    if (from < level) ~= (to < level) then
      local part = (level - from) / (to - from)
      ends[#ends + 1] = self.x[j] + part * (self.x[l] - self.x[j])
      ends[#ends + 1] = self.y[i] + part * (self.y[k] - self.y[i])
    end
  end
  -- At a saddle the pieces go around the corners that differ from the center.
  if #ends == 8 and (self.z[row][column] < level) ~= (mean < level) then
    return { ends[7], ends[8], table.unpack(ends, 1, 6) }
  end
  return ends
end

---@param visit fun(level: number, x1: number, y1: number, x2: number, y2: number)
function Contours:each_piece(visit)
  for row = 1, #self.y - 1 do
    local near, far = self.z[row], self.z[row + 1]
    for column = 1, #self.x - 1 do
      local a, b, c, d = near[column], near[column + 1], far[column], far[column + 1]
      local low, high = math.min(a, b, c, d), math.max(a, b, c, d)
      local is_finite = Axis.is_drawable(math.abs(a) + math.abs(b) + math.abs(c) + math.abs(d))
      for _, level in ipairs(self.levels) do
        if is_finite and low < level and level <= high then
          local ends = self:cut_cell(row, column, level)
          for first = 1, #ends, 4 do
            visit(level, table.unpack(ends, first, first + 3))
          end
        end
      end
    end
  end
end

---@param frame sgbl.plot.Frame
function Contours:measure(frame)
  frame.x:include_rows({ self.x })
  frame.y:include_rows({ self.y })
  frame.color:include_rows({ self.levels })
end

---@param frame sgbl.plot.Frame
function Contours:draw(frame)
  local rows = {}
  self:each_piece(function(level, x1, y1, x2, y2)
    local format = "%.17g %.17g %.17g\n%.17g %.17g %.17g\n"
    rows[#rows + 1] = format:format(x1, y1, level, x2, y2, level)
  end)
  frame:plot(rows, "using 1:2:3 with lines linewidth 1.2 linecolor palette")
end

---@param caller string
---@param name "x"|"y"
---@param options table
---@return number[]
local function function_grid(caller, name, options)
  if options[name] then
    return input.increasing(caller, name, options[name])
  end
  local axis = Axis.new({ log = options["log" .. name], range = options[name .. "range"] })
  local low, high = axis.range[1], axis.range[2]
  if not (low and high and axis:accepts(low)) then
    local format = 'a function needs "%s", or an "%srange" with both ends on the axis'
    check.fail(caller, format, name, name)
  end
  local first, last, grid = axis:to_linear(low), axis:to_linear(high), {}
  for index = 1, GRID_POINTS do
    grid[index] = axis:from_linear(first + (last - first) * (index - 1) / (GRID_POINTS - 1))
  end
  return grid
end

---@param caller string
---@param height fun(x: number, y: number): any
---@param options table
---@return { x: number[], y: number[], z: number[][] }
local function evaluate(caller, height, options)
  local xs, ys, z = function_grid(caller, "x", options), function_grid(caller, "y", options), {}
  input.check_count(caller, "the grid", #xs * #ys)
  for row, y in ipairs(ys) do
    z[row] = {}
    for column, x in ipairs(xs) do
      local value = height(x, y)
      if type(value) ~= "number" then
        local format = "expected a number from the function at (%g, %g), got %s"
        check.fail(caller, format, x, y, check.describe(value))
      end
      z[row][column] = value + 0.0
    end
  end
  return { x = xs, y = ys, z = z }
end

---@param caller string
---@param matrix any
---@param options table
---@return { x: number[], y: number[], z: number[][] }
local function read_grid(caller, matrix, options)
  local z = input.matrix(caller, "the data", matrix)
  if #z < 2 or #z[1] < 2 then
    check.fail(caller, "contours need at least 2 rows and 2 columns")
  end
  local x = input.increasing(caller, "x", options.x or input.counting(#z[1]))
  local y = input.increasing(caller, "y", options.y or input.counting(#z))
  if #x ~= #z[1] or #y ~= #z then
    local format = "x and y have %d and %d values, but the matrix has %d columns and %d rows"
    check.fail(caller, format, #x, #y, #z[1], #z)
  end
  return { x = x, y = y, z = z }
end

---@param z number[][]
---@param options table
---@return number[] levels round numbers within the values
local function round_levels(z, options)
  local span, levels = Axis.new({ range = options.color_range, tight = true }), {}
  span:include_rows(z)
  span:settle()
  for index, tick in ipairs(ticks.linear(span.low, span.high, options.levels + 1)) do
    levels[index] = tick.at
  end
  return levels
end

---@param caller string
---@param data any a matrix or a function of x and y
---@param options table
---@return sgbl.plot.Chart
function contour.chart(caller, data, options)
  local read = type(data) == "function" and evaluate or read_grid
  local layer = setmetatable(read(caller, data, options), Contours) --[[@as sgbl.plot.Contours]]
  layer.shade = true
  layer.levels = type(options.levels) == "number" and round_levels(layer.z, options)
    or input.vector(caller, "levels", options.levels)
  if type(options.levels) ~= "number" and #layer.levels > MAX_LEVELS then
    check.fail(caller, "expected at most %d levels, got %d", MAX_LEVELS, #layer.levels)
  end
  return { layers = { layer }, x = { tight = true }, y = { tight = true } }
end

return contour

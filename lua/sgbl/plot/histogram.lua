---Histograms of one or more samples, over the same bins.
local Axis = require("sgbl.plot.axis")
local bins = require("sgbl.plot.bins")
local check = require("sgbl.check")
local input = require("sgbl.plot.input")
local log = require("sgbl.log")
local series = require("sgbl.plot.series")
local style = require("sgbl.plot.style")

local histogram = {}

histogram.RULES = {
  bins = { check.either(check.integer_from(1, 100000), check.array) },
  density = { check.boolean },
}

local SAMPLE_RULES = {
  values = { check.array, required = true },
  label = { input.text },
  color = { input.color },
}

---@class sgbl.plot.Bars: sgbl.plot.Layer
---@field edges number[]
---@field heights number[]
---@field index integer
---@field color integer|string
---@field opacity number
local Bars = {}
Bars.__index = Bars

---@param frame sgbl.plot.Frame
function Bars:measure(frame)
  for _, edge in ipairs(self.edges) do
    frame.x:include(edge)
  end
  for _, height in ipairs(self.heights) do
    frame.y:include(height)
    frame.y:include(frame.y.log and height / 2 or 0)
  end
end

---@param frame sgbl.plot.Frame
---@param visit fun(x: number, y: number)
function Bars:trace(frame, visit)
  for bin, height in ipairs(self.heights) do
    local x = frame.x:fraction(frame.x:clamp((self.edges[bin] + self.edges[bin + 1]) / 2))
    for y = 0.025, frame.y:fraction(frame.y:clamp(height)), 0.05 do
      visit(x, y)
    end
  end
end

---@param frame sgbl.plot.Frame
---@return string
function Bars:legend_look(frame)
  if frame.is_text then
    return ("with lines linetype %d %s"):format(self.index, style.color(self.color))
  end
  local fill = ("fillstyle transparent solid %g noborder"):format(self.opacity)
  return ("with filledcurves closed %s %s"):format(fill, style.color(self.color))
end

---@param frame sgbl.plot.Frame
function Bars:draw(frame)
  local outline = {}
  local function add(x, y)
    outline[#outline + 1] = ("%.17g %.17g"):format(frame.x:clamp(x), frame.y:clamp(y))
  end
  for index, edge in ipairs(self.edges) do
    add(edge, self.heights[index - 1] or 0)
    add(edge, self.heights[index] or 0)
  end
  frame:plot(outline, self:legend_look(frame))
  if not frame.is_text then
    frame:plot(outline, "with lines linewidth 0.9 " .. style.color(self.color))
  end
end

---@param caller string
---@param values number[]
---@return integer count of the values that can be drawn
local function count_finite(caller, values)
  local finite = 0
  for _, value in ipairs(values) do
    finite = finite + (Axis.is_drawable(value) and 1 or 0)
  end
  if finite < #values then
    log.info(
      "%s: left out %d of %d values, which are not finite",
      caller,
      #values - finite,
      #values
    )
  end
  return finite
end

---@param caller string
---@param data any
---@param options table
---@return sgbl.plot.Chart
function histogram.chart(caller, data, options)
  local layers, samples = input.series_list(caller, data, "values"), {}
  series.check_count(caller, #layers)
  for index, given in ipairs(layers) do
    layers[index] = check.options(("%s: series %d"):format(caller, index), given, SAMPLE_RULES)
  end
  local name = input.column_labels(#layers == 1 and layers[1].values)
  local levels = not (options.bins or options.logx) and input.place_texts(caller, layers, "values")
    or nil
  for index, layer in ipairs(layers) do
    samples[index] = input.vector(("%s: series %d"):format(caller, index), "values", layer.values)
  end

  local edges
  if levels then
    edges = {}
    for code = 0, #levels do
      edges[code + 1] = code + 0.5
    end
  elseif options.bins and type(options.bins) ~= "number" then
    edges = input.increasing(caller, "bins", options.bins)
  else
    edges =
      bins.edges(samples, Axis.new({ log = options.logx, range = options.xrange }), options.bins)
  end

  for index, layer in ipairs(layers) do
    local total, heights = count_finite(caller, samples[index]), bins.count(samples[index], edges)
    for bin = 1, options.density and total > 0 and #heights or 0 do
      heights[bin] = heights[bin] / total / (edges[bin + 1] - edges[bin])
    end
    layer.edges, layer.heights, layer.index = edges, heights, index
    layer.color, layer.opacity = layer.color or index, #layers > 1 and 0.3 or 0.45
    setmetatable(layer, Bars)
  end
  return {
    layers = layers,
    x = { names = levels },
    y = { floor = 0, whole = not options.density },
    defaults = { xlabel = name, ylabel = options.density and "density" or "count" },
  }
end

return histogram

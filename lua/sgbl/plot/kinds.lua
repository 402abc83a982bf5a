---The kinds of plot, and how one of them, or a list of panels, becomes a figure.
local Frame = require("sgbl.plot.frame")
local check = require("sgbl.check")
local device = require("sgbl.plot.device")
local errors = require("sgbl.errors")
local join = require("sgbl.base.join")
local series = require("sgbl.plot.series")

local kinds = {}

kinds.MAX_PANELS = 400

---@param default_style string
---@return table
local function curves(default_style)
  local function chart(caller, data)
    local names = {}
    local layers = series.read(caller, data, default_style, 1, names)
    return {
      layers = layers,
      x = { whole = series.has_whole_x(layers), names = names.x },
      y = { names = names.y },
      defaults = series.axis_labels(data),
    }
  end
  return { RULES = {}, chart = chart }
end

local KINDS = {
  lines = curves("line"),
  scatter = curves("points"),
  histogram = require("sgbl.plot.histogram"),
  heatmap = require("sgbl.plot.heatmap"),
  contour = require("sgbl.plot.contour"),
  images = require("sgbl.plot.images"),
  logo = require("sgbl.plot.logo"),
}
local KIND_RULE =
  check.one_of("lines", "scatter", "histogram", "heatmap", "contour", "images", "logo")

kinds.PANELS_RULES = join(Frame.RULES, device.RULES, { cols = { check.count } })

---@param name string
---@return table rules for the options of a figure with one plot of this kind
function kinds.rules(name)
  return join(Frame.RULES, device.RULES, KINDS[name].RULES)
end

---@param caller string
---@param name string
---@param data any
---@param options table checked against `kinds.rules(name)`
---@return sgbl.plot.Figure
function kinds.single(caller, name, data, options)
  local chart = KINDS[name].chart(caller, data, options)
  local frames = { Frame.new(caller, chart, options) }
  return { frames = frames, columns = 1, size = chart.size or { 6, 4 } }
end

---@param caller string
---@param panel any `{ kind, data, option = value }`
---@param shared table the figure's options
---@return sgbl.plot.Frame
local function panel_frame(caller, panel, shared)
  if type(panel) ~= "table" then
    check.fail(caller, 'expected { "lines", data, option = value }, got %s', check.describe(panel))
  end
  local kind = KINDS[check.argument(caller, "its first item", panel[1], KIND_RULE)]
  local options = join(panel)
  options[1], options[2] = nil, nil
  for key in pairs(Frame.RULES) do
    if options[key] == nil and key ~= "title" then
      options[key] = shared[key]
    end
  end
  options = check.options(caller, options, join(Frame.RULES, kind.RULES))
  return Frame.new(caller, kind.chart(caller, panel[2], options), options)
end

---@param caller string
---@param panels any
---@param options table checked against `kinds.PANELS_RULES`
---@return sgbl.plot.Figure
function kinds.panels(caller, panels, options)
  check.argument(caller, "panels", panels, check.table)
  local frames, is_blank = {}, true
  for _ in pairs(panels) do
    local index = #frames + 1
    if index > kinds.MAX_PANELS then
      errors.raise("limit", caller, "a figure takes at most %d panels", kinds.MAX_PANELS)
    end
    local place = ("%s: panel %d"):format(caller, index)
    frames[index] = panels[index] ~= false and panel_frame(place, panels[index], options)
    is_blank = is_blank and not frames[index]
  end
  if is_blank then
    check.fail(caller, "expected at least one panel")
  end

  local columns = #frames <= 3 and #frames or math.ceil(math.sqrt(#frames))
  columns = math.min(options.cols or columns, #frames)
  local rows = math.ceil(#frames / columns)
  local width = math.max(2, math.min(5, 8 / columns + 0.8))
  local height = math.max(1.5, math.min(0.75 * width, 12 / rows))
  local size = { width * columns, height * rows + (options.title and 0.3 or 0) }
  return { frames = frames, columns = columns, title = options.title, size = size }
end

return kinds

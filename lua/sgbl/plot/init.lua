---Plots, drawn by gnuplot. With no `file`, a plot opens a window if there is a display, and is
---drawn in the terminal if there is none.
local check = require("sgbl.check")
local figure = require("sgbl.plot.figure")
local join = require("sgbl.base.join")
local kinds = require("sgbl.plot.kinds")
local new_live_plot = require("sgbl.plot.live")

local plot = {}

---@class sgbl.PlotOptions
---@field file? string ends in .png, .svg, .pdf or .txt; complete when the call returns
---@field display? "window"|"terminal" where to draw with no file (default a window if possible)
---@field size? number[] width and height in inches (default { 6, 4 } for one panel)
---@field dpi? integer pixels per inch of a PNG (default 200)
---@field title? string above the plot
---@field xlabel? string under the x axis
---@field ylabel? string beside the y axis
---@field xrange? number[] { low, high }; an end that is nil follows the data
---@field yrange? number[] likewise; { high, low } turns the axis over
---@field logx? boolean a logarithmic x axis (default false)
---@field logy? boolean a logarithmic y axis (default false)
---@field grid? boolean faint lines at the ticks (default true, but false over cells)
---@field equal? boolean a unit is as long on x as on y (default false)
---@field legend? boolean|"top left"|"top right"|"bottom left"|"bottom right"|"outside" false for
---none (default: where it hides least)
---@field overlay? sgbl.PlotData series to draw on top, as in `lines`
---@field colormap? "viridis"|"gray"|"diverging" (default "viridis"); "diverging" centers on 0
---@field color_range? number[] { low, high } of the color bar
---@field color_label? string beside the color bar

---@class sgbl.Series
---@field y sgbl.Array|number[] NaN leaves a gap
---@field x? sgbl.Array|number[] (default 1, 2, ...)
---@field label? string its entry in the legend
---@field error? number|sgbl.Array|number[] half the height of a band around y, or of error bars
---@field lower? sgbl.Array|number[] with `upper`, a band that need not be symmetric
---@field upper? sgbl.Array|number[] the band's top
---@field style? "line"|"points"|"both"|"steps"|"stems" (default "line", or "points" in `scatter`)
---@field color? integer|string a place in the palette or "#rrggbb" (default the series' place)
---@field dash? integer|string "solid", "dashed", "dotted", "dashdot", or 1 to 4 (default "solid")
---@field width? number scales the line (default 1)
---@field size? number scales the points (default 1)
---@field opacity? number from 0 to 1 (default 1, and less in a large cloud of points)
---@field shade? sgbl.Array|number[] a value for each point, shown on a color bar
---@field group? sgbl.Array|number[]|string[] a class for each point; each class becomes a series

---@alias sgbl.PlotData sgbl.Series[]|sgbl.Series|sgbl.Array|number[]

---@param kind string
---@param data any
---@param options any
local function draw(kind, data, options)
  local caller = "sgbl.plot." .. kind
  if (kind == "lines" or kind == "scatter") and check.array.accepts(options) and #options > 0 then
    check.fail(caller, "expected options as argument 2, got data; write { x = ..., y = ... }")
  end
  options = check.options(caller, options, kinds.rules(kind))
  figure.show(caller, kinds.single(caller, kind, data, options), options)
end

---Draws curves, with error bands if they have any.
---```lua
---sgbl.plot.lines({
---  { x = { 1, 10, 100 }, y = { 5, 3, 2.5 }, error = 0.2, label = "SSD" },
---  { x = { 1, 10, 100 }, y = { 5, 4.5, 3 }, dash = "dashed", label = "SGD" },
---}, { xlabel = "updates", logx = true, file = "loss.svg" })
---```
---@param series sgbl.PlotData a list of series, one series, a vector, or a matrix of columns
---@param options? sgbl.PlotOptions
function plot.lines(series, options)
  draw("lines", series, options)
end

---Draws points, with error bars if they have any.
---```lua
---sgbl.plot.scatter({ x = { 1, 2, 3 }, y = { 2, 1, 3 }, group = { 1, 1, 2 } }, { file = "xy.svg" })
---```
---@param series sgbl.PlotData as for `lines`
---@param options? sgbl.PlotOptions
function plot.scatter(series, options)
  draw("scatter", series, options)
end

---@class sgbl.HistogramOptions: sgbl.PlotOptions
---@field bins? integer|sgbl.Array|number[] their number or edges (default from the data's spread)
---@field density? boolean scale each sample to an area of 1 (default false)

---Draws the histogram of one sample, or of several over the same bins.
---```lua
---sgbl.plot.histogram({ 1, 2, 2, 3, 3, 3, 5 }, { xlabel = "children", file = "counts.svg" })
---```
---@param samples sgbl.Array|table a vector, a matrix of columns, or tables of values, label, color
---@param options? sgbl.HistogramOptions
function plot.histogram(samples, options)
  draw("histogram", samples, options)
end

---@class sgbl.HeatmapOptions: sgbl.PlotOptions
---@field x? sgbl.Array|number[]|string[] the columns' names or evenly spaced places
---@field y? sgbl.Array|number[]|string[] the rows'; places rise upward (default row 1 on top)

---Draws a matrix as colored cells. NaN is left blank.
---```lua
---sgbl.plot.heatmap({ { 1, -0.5 }, { -0.5, 1 } }, { colormap = "diverging", file = "cov.svg" })
---```
---@param matrix sgbl.Array|number[][]
---@param options? sgbl.HeatmapOptions
function plot.heatmap(matrix, options)
  draw("heatmap", matrix, options)
end

---@class sgbl.ContourOptions: sgbl.PlotOptions
---@field x? sgbl.Array|number[] the columns' places (default 1, 2, ..., or 81 across `xrange`)
---@field y? sgbl.Array|number[] the rows' places, likewise
---@field levels? integer|sgbl.Array|number[] about how many, or their values (default 10)

---Draws the contour lines of a matrix, or of a function of x and y.
---```lua
---sgbl.plot.contour(function(x, y)
---  return x * x + x * y + y * y
---end, { xrange = { -1, 1 }, yrange = { -1, 1 }, file = "bowl.svg" })
---```
---@param heights sgbl.Array|number[][]|fun(x: number, y: number): number
---@param options? sgbl.ContourOptions
function plot.contour(heights, options)
  draw("contour", heights, options)
end

---@class sgbl.ImagesOptions: sgbl.PlotOptions
---@field width? integer pixels across one picture (default that of a square)
---@field channels? integer 3 if a row holds a red, a green and a blue picture in turn (default 1)
---@field cols? integer pictures across the grid (default a square grid)
---@field scale? "all"|"each" one gray scale for all pictures, or one for each (default "all")

---Draws each row of a matrix as a picture. If the values have both signs, 0 is mid-gray.
---```lua
---sgbl.plot.images({ { 0, 1, 1, 0 }, { 1, 1, 0, 0 } }, { file = "pictures.png" })
---```
---@param matrix sgbl.Array|number[][] one picture in each row, line by line from the top
---@param options? sgbl.ImagesOptions
function plot.images(matrix, options)
  draw("images", matrix, options)
end

---@class sgbl.LogoOptions: sgbl.PlotOptions
---@field letters? string one for each column (default the columns' names)

---Draws a sequence logo: a stack of letters at each site, each as tall as its value. Negative
---values hang below zero, and the largest are outermost.
---```lua
---sgbl.plot.logo({ { 1, 0, 0.5, 0 }, { 0, 2, 0, -1 } }, { letters = "ACGT", file = "logo.svg" })
---```
---@param heights sgbl.Array|number[][] sites x letters
---@param options? sgbl.LogoOptions
function plot.logo(heights, options)
  draw("logo", heights, options)
end

---@class sgbl.PanelsOptions: sgbl.PlotOptions
---@field cols? integer panels across (default up to 3 in a row, then a square)

---Draws several plots in a grid, row by row. `title` is the whole figure's; any other option for
---axes holds for each panel that does not set it.
---```lua
---sgbl.plot.panels({
---  { "lines", { 3, 2, 1.5 }, title = "Loss", logy = true },
---  { "histogram", { 1, 2, 2, 3 }, title = "Weights" },
---}, { title = "Run 1", file = "run.svg" })
---```
---@param panels (table|false)[] each is { kind, data, option = value }; false leaves a cell empty
---@param options? sgbl.PanelsOptions
function plot.panels(panels, options)
  local caller = "sgbl.plot.panels"
  local checked = check.options(caller, options, kinds.PANELS_RULES)
  figure.show(caller, kinds.panels(caller, panels, checked), checked)
end

---@class sgbl.TraceOptions: sgbl.PanelsOptions
---@field names? string|string[] the values to draw (default the first 12)

---Draws Markov chains: a panel for each value, with a curve for each chain. `Draws:plot` has other
---views of them.
---```lua
---local chains = { sgbl.rng(1):normal(200, 2), sgbl.rng(2):normal(200, 2) }
---sgbl.plot.trace(chains, { file = "trace.svg" })
---```
---@param draws sgbl.Draws|sgbl.Array[]|sgbl.Array draws, or whatever `sgbl.draws` makes them from
---@param options? sgbl.TraceOptions
function plot.trace(draws, options)
  local rules = join(kinds.PANELS_RULES, { names = { check.any } })
  options = check.options("sgbl.plot.trace", options, rules)
  local is_draws = require("sgbl.draws.class").rule.accepts(draws)
  local chains = is_draws and draws or require("sgbl.draws").draws(draws --[[@as sgbl.Array]])
  chains:plot("trace", options --[[@as sgbl.DrawsPlotOptions]])
end

---@class sgbl.LivePlotOptions: sgbl.PlotOptions
---@field interval? number least seconds between drawings; 0 draws at every `add` (default 1)

---Starts a plot that is redrawn as values are added: in its window, in the terminal or in its file.
---```lua
---local live = sgbl.plot.live({ logy = true, file = "loss.svg" })
---for step = 1, 100 do
---  live:add(step, { loss = 1 / step })
---end
---live:close()
---```
---@param options? sgbl.LivePlotOptions
---@return sgbl.LivePlot
function plot.live(options)
  return new_live_plot("sgbl.plot.live", options)
end

return plot

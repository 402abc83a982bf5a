---One set of axes with its layers, labels, legend and color bar.
local Axis = require("sgbl.plot.axis")
local check = require("sgbl.check")
local input = require("sgbl.plot.input")
local join = require("sgbl.base.join")
local legend = require("sgbl.plot.legend")
local series = require("sgbl.plot.series")
local style = require("sgbl.plot.style")
local text = require("sgbl.plot.text")

---@class sgbl.plot.Layer
---@field label? string
---@field shade? any set if the layer uses the color axis
---@field measure fun(self: any, frame: sgbl.plot.Frame) tells the axes its extent
---@field draw fun(self: any, frame: sgbl.plot.Frame)
---@field draw_band? fun(self: any, frame: sgbl.plot.Frame) goes under every layer's `draw`
---@field trace? fun(self: any, frame: sgbl.plot.Frame, visit: function) shows what a legend hides
---@field legend_look? fun(self: any, frame: sgbl.plot.Frame): string

---What a kind of plot makes of its data.
---@class sgbl.plot.Chart
---@field layers sgbl.plot.Layer[]
---@field x? sgbl.plot.AxisSettings
---@field y? sgbl.plot.AxisSettings
---@field color? sgbl.plot.AxisSettings
---@field size? number[] in inches, if it is drawn alone
---@field defaults? table for options that the user left out
---@field is_bare? boolean no axes and no color bar

---@class sgbl.plot.Margins in characters
---@field left number
---@field right number
---@field top number
---@field bottom number

---@class sgbl.plot.Frame
---@field options table
---@field layers sgbl.plot.Layer[]
---@field x sgbl.plot.Axis
---@field y sgbl.plot.Axis
---@field color sgbl.plot.Axis
---@field is_bare boolean
---@field has_color_bar boolean
---@field is_text boolean
---@field turns_names boolean
---@field legend? sgbl.plot.Legend
---@field columns number the size inside the axes, in characters
---@field rows number
---@field device sgbl.plot.Device
---@field script sgbl.plot.Script
---@field clauses string[]
local Frame = {}
Frame.__index = Frame

---The options of every kind of plot.
Frame.RULES = {
  title = { input.text },
  xlabel = { input.text },
  ylabel = { input.text },
  xrange = { input.range },
  yrange = { input.range },
  logx = { check.boolean },
  logy = { check.boolean },
  grid = { check.boolean },
  equal = { check.boolean },
  legend = { check.either(check.boolean, check.one_of(table.unpack(legend.PLACES))) },
  overlay = { check.either(check.array, check.table) },
  colormap = { check.one_of("viridis", "gray", "diverging") },
  color_range = { input.range },
  color_label = { input.text },
}

---@param caller string
---@param name "x"|"y"
---@param chart sgbl.plot.Chart
---@param options table
---@return sgbl.plot.Axis
local function new_axis(caller, name, chart, options)
  local settings = { log = options["log" .. name], range = options[name .. "range"] }
  local axis = Axis.new(join(chart[name] or {}, settings))
  for _, limit in pairs(axis.range) do
    if not axis:accepts(limit) then
      check.fail(caller, "%srange must be positive on a log axis, got %s", name, limit)
    end
  end
  return axis
end

---@param caller string
---@param chart sgbl.plot.Chart
---@param options table checked against `Frame.RULES`
---@return sgbl.plot.Frame
function Frame.new(caller, chart, options)
  options = join({ grid = true, colormap = "viridis" }, chart.defaults or {}, options)
  local self = setmetatable({ options = options, layers = chart.layers }, Frame)
  self.x, self.y = new_axis(caller, "x", chart, options), new_axis(caller, "y", chart, options)
  self.color = Axis.new(join({ range = options.color_range, tight = true }, chart.color or {}))
  self.is_bare, self.has_color_bar = chart.is_bare or false, false

  local names = { x = self.x.names, y = self.y.names }
  local overlay =
    series.read(caller .. ": overlay", options.overlay or {}, "line", #self.layers + 1, names)
  self.x.names, self.y.names = names.x, names.y
  table.move(overlay, 1, #overlay, #self.layers + 1, self.layers)
  for _, layer in ipairs(self.layers) do
    layer:measure(self)
    self.has_color_bar = self.has_color_bar or (layer.shade ~= nil and not self.is_bare)
  end
  if options.colormap == "diverging" then
    self.color:center_on_zero()
  end
  self.x:settle()
  self.y:settle()
  self.color:settle()
  return self
end

---@param value number
---@param least integer
---@param most integer
---@return integer
local function whole_between(value, least, most)
  return math.max(least, math.min(most, math.floor(value)))
end

---@param rows number
function Frame:choose_upright_ticks(rows)
  local row_intervals = whole_between(rows / 2, 2, 8)
  self.y:choose_ticks(self.y.names and whole_between(rows, 1, 99) or row_intervals, self.is_text)
  self.color:choose_ticks(row_intervals, self.is_text)
end

---@param columns number
function Frame:choose_x_ticks(columns)
  if self.x.names then
    self.x:choose_ticks(whole_between(columns / 2.5, 1, 99), self.is_text)
    local is_crowded = (self.x:label_width() + 1) * #self.x.ticks > columns
    self.turns_names = is_crowded and not self.is_text
    if not is_crowded or self.turns_names then
      return
    end
  end
  for intervals = whole_between(columns / 4, 2, 9), 2, -1 do
    self.x:choose_ticks(intervals, self.is_text)
    local labels = 0
    for _, tick in ipairs(self.x.ticks) do
      labels = labels + (tick.label and 1 or 0)
    end
    if labels * (self.x:label_width() + 2) <= columns then
      break
    end
  end
end

---Chooses ticks and legend for a cell of this many characters.
---@param columns number
---@param rows number
---@param device sgbl.plot.Device
---@return sgbl.plot.Margins needed
function Frame:arrange(columns, rows, device)
  local options, is_text = self.options, device.is_text
  self.device, self.is_text = device, is_text
  local _, title_lines = text.size(options.title)
  local _, xlabel_lines = text.size(options.xlabel)
  local _, ylabel_lines = text.size(options.ylabel)
  local margins = { left = 1, right = 1, top = 0.7 + 1.2 * title_lines, bottom = 0.5 }
  if not self.is_bare then
    local inner_columns = columns - 10 - (self.has_color_bar and 10 or 0)
    local inner_rows = rows - 2 - margins.top - xlabel_lines
    self:choose_upright_ticks(inner_rows)
    self:choose_x_ticks(inner_columns)
    self.legend = legend.plan(self, math.max(1, inner_columns), math.max(1, inner_rows))
    -- Zooming in a window makes the labels longer.
    margins.left = math.max(self.y:label_width(), device.is_window and 7 or 0) + 2.5
    margins.right = self.turns_names and 2 or math.max(2, self.x:label_width() / 2 + 0.5)
    margins.bottom = 1.8 + (self.turns_names and self.x:label_width() * 0.3 or 0)
  end

  margins.bottom = margins.bottom + 1.1 * xlabel_lines
  if is_text then
    -- Text cannot be turned, so the label of the y axis stands above it.
    margins.top = title_lines + ylabel_lines
  else
    margins.left = margins.left + 2.5 * ylabel_lines
  end
  if self.has_color_bar and not is_text then
    local _, label_lines = text.size(options.color_label)
    margins.right = 6 + self.color:label_width() + 2.5 * label_lines
  end
  if self.legend and self.legend.place == "outside" then
    margins.right = margins.right + self.legend.width
  end
  return margins
end

---The part of the room that the axes take: all of it, unless their units are to be equal.
---@param columns number
---@param rows number
---@param character_shape number height over width
---@return number columns
---@return number rows
function Frame:shape(columns, rows, character_shape)
  if not self.options.equal then
    return columns, rows
  end
  local columns_per_row = character_shape * self.x:length() / self.y:length()
  local width = math.min(columns, rows * columns_per_row)
  local height = math.min(rows, columns / columns_per_row)
  return math.max(math.min(1, columns), width), math.max(math.min(1, rows), height)
end

---@param clause string
function Frame:add_clause(clause)
  self.clauses[#self.clauses + 1] = clause
end

---Sends rows of data and draws them, if there are any.
---@param rows string[]
---@param how string
function Frame:plot(rows, how)
  if #rows > 0 then
    self:add_clause(("%s %s notitle"):format(self.script:data(rows), how))
  end
end

function Frame:write_axes()
  local script, device = self.script, self.device
  if self.is_bare then
    script:add("unset border")
  elseif self.is_text then
    script:add("set border 3\nset tics nomirror scale 0")
  else
    script:add("set border %d front linewidth 0.6", self.x.tight and 15 or 3)
    script:add("set tics out nomirror scale 0.6, 0.3\nset xtics offset 0, 0.25")
    script:add("set ytics offset 0.4, 0\nset cbtics offset -0.6, 0")
    if self.options.grid then
      script:add('set grid back linetype 1 linecolor rgb "#e4e4e4" linewidth 0.5')
    end
  end
  if self.turns_names then
    script:add("set xtics rotate by 45 right offset 0, 0")
  end
  local is_zoomable = device.is_window and not self.is_bare
  self.x:write(script, "x", is_zoomable)
  self.y:write(script, "y", is_zoomable)
  self.color:write(script, "cb", false)
  if self.options.equal and device.is_window then
    script:add("set size ratio -1")
  end
  script:add("%s", style.palette(self.options.colormap))
  if self.is_text or not self.has_color_bar then
    script:add("unset colorbox")
  end
end

function Frame:write_labels()
  local script, options = self.script, self.options
  if self.is_text then
    local _, lines = text.size(options.ylabel)
    local _, title_lines = text.size(options.title)
    local format = "set label %s at graph %g, 1 %s offset %d, %d"
    script:add(format, text.quote(options.ylabel or ""), 0, "left", -2, lines)
    script:add(format, text.quote(options.title or ""), 0.5, "center", 0, lines + title_lines)
    script:add("set xlabel %s", text.quote(options.xlabel or ""))
    return
  end
  script:add("set title %s offset 0, -0.6", text.quote(options.title or ""))
  script:add("set xlabel %s offset 0, 0.6", text.quote(options.xlabel or ""))
  script:add("set ylabel %s offset 0.8, 0", text.quote(options.ylabel or ""))
  script:add("set cblabel %s offset -0.3, 0", text.quote(options.color_label or ""))
end

---@param script sgbl.plot.Script
---@param columns number the size inside the axes, in characters
---@param rows number
function Frame:write(script, columns, rows)
  self.script, self.clauses, self.columns, self.rows = script, {}, columns, rows
  if not self.is_bare and not self.x.names then
    self:choose_x_ticks(columns)
  end
  for _, layer in ipairs(self.layers) do
    if layer.draw_band then
      layer:draw_band(self)
    end
  end
  for _, layer in ipairs(self.layers) do
    layer:draw(self)
  end
  if #self.clauses == 0 then
    self:add_clause("NaN notitle")
  end
  if self.legend then
    legend.draw(self.legend, self)
  end
  self:write_axes()
  self:write_labels()
  script:add("set clip two\nplot %s", table.concat(self.clauses, ", "))
end

return Frame

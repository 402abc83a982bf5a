---A plot of values that arrive during training.
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local figure = require("sgbl.plot.figure")
local input = require("sgbl.plot.input")
local join = require("sgbl.base.join")
local kinds = require("sgbl.plot.kinds")
local log = require("sgbl.log")
local notebook = require("sgbl.notebook")
local runtime = require("sgbl.native.runtime")
local strict = require("sgbl.base.strict")

---Curves that grow and are redrawn now and then. `sgbl.plot.live` makes one.
---@class sgbl.LivePlot
---@field private options table
---@field private interval number
---@field private curves table[]
---@field private by_label table<string, table>
---@field private due number the clock's reading when the next drawing may start
---@field private place integer in a notebook
---@field private is_stale boolean
---@field private has_warned boolean
---@field private is_closed boolean
local LivePlot = { __name = "sgbl.LivePlot" }
LivePlot.__index = LivePlot
strict.guard(LivePlot)

local SELF = check.instance_of(LivePlot)
local RULES = join(kinds.rules("lines"), { interval = { check.nonnegative, default = 1 } })

local VALUE = check.rule("a number", function(value)
  return type(value) == "number"
end)

---After a drawing, training gets at least this many times as long before the next.
local REST_FACTOR = 9

local ERASE_BELOW = "\r\27[J"

---The picture hangs below the cursor, whose own line is left for a progress bar. The last erasure
---waits in the buffer of stdout, so that whatever the user prints next is kept and not drawn over.
---@param picture string
local function show_below_cursor(picture)
  local _, lines = picture:gsub("\n", "")
  io.stdout:write("\n", ERASE_BELOW, picture, ("\27[%dA"):format(lines + 1)):flush()
  io.stdout:write(ERASE_BELOW)
end

---@param live table
---@param start number when the drawing began
local function rest(live, start)
  local now = runtime.clock()
  live.due = now + (live.interval > 0 and math.max(live.interval, REST_FACTOR * (now - start)) or 0)
end

---@param caller string
---@param live table
---@param is_final boolean
local function redraw(caller, live, is_final)
  local start = runtime.clock()
  local layout = kinds.single(caller, "lines", live.curves, live.options)
  local picture = figure.render(caller, layout, live.options, live.place)
  rest(live, start)
  live.is_stale = picture ~= nil
  if picture and is_final then
    io.stdout:write(picture):flush()
  elseif picture and runtime.is_terminal(1) and os.getenv("TERM") ~= "dumb" then
    show_below_cursor(picture)
  elseif picture then
    -- A log file gets only the last picture.
    live.due = math.huge
  end
end

---A picture is not worth the training that an error here would end. `close` tries again.
---@param caller string
---@param live table
local function redraw_or_warn(caller, live)
  local start = runtime.clock()
  local is_drawn, problem = pcall(redraw, caller, live, false)
  if is_drawn then
    return
  elseif errors.kind(problem) == "interrupted" then
    error(problem, 0)
  elseif not live.has_warned then
    log.warn({}, "%s", problem)
  end
  live.has_warned = true
  rest(live, start)
end

---Adds a point to each named curve, and redraws if it is time to. A drawing that fails gives a
---warning here, and an error in `close` if it fails there too.
---```lua
---local live = sgbl.plot.live({ file = "loss.svg" })
---live:add(1, { train = 0.9, test = 1.1 })
---```
---@param x number such as the iteration
---@param values number|table<string, number> one value, or values by the label of their curve
function LivePlot:add(x, values)
  local caller = "LivePlot:add"
  check.argument(caller, "self", self, SELF)
  check.argument(caller, "x", x, check.number)
  check.argument(caller, "values", values, check.either(VALUE, check.table))
  if self.is_closed then
    check.fail(caller, "the plot is closed")
  end

  local named, labels = type(values) == "table" and values or { [""] = values }, {}
  for label, value in pairs(named) do
    check.argument(caller, "each label", label, check.string)
    check.argument(caller, "each label", label, input.text)
    check.argument(caller, ('the value of "%s"'):format(label), value, VALUE)
    labels[#labels + 1] = label
  end
  table.sort(labels)
  for _, label in ipairs(labels) do
    if not self.by_label[label] then
      self.by_label[label] = { x = {}, y = {}, label = label }
      self.curves[#self.curves + 1] = self.by_label[label]
    end
    table.insert(self.by_label[label].x, x)
    table.insert(self.by_label[label].y, named[label])
  end

  self.is_stale = true
  if runtime.clock() >= self.due then
    redraw_or_warn(caller, self)
  end
end

---Draws what is not yet drawn. A `<close>` variable does this by itself, after an error too.
---```lua
---local live = sgbl.plot.live({ file = "loss.svg" })
---live:add(1, 0.5)
---live:close()
---```
function LivePlot:close()
  check.argument("LivePlot:close", "self", self, SELF)
  if self.is_stale and not self.is_closed then
    redraw("LivePlot:close", self, true)
  end
  self.is_closed = true
end

LivePlot.__close = LivePlot.close

---@return string
function LivePlot:__tostring()
  local points = 0
  for _, curve in ipairs(self.curves) do
    points = points + #curve.x
  end
  local state = self.is_closed and ", closed" or ""
  return ("sgbl.LivePlot(%d curves, %d points%s)"):format(#self.curves, points, state)
end

---@param caller string
---@param options any
---@return sgbl.LivePlot
return function(caller, options)
  options = check.options(caller, options, RULES)
  local live = { options = options, interval = options.interval, curves = {}, by_label = {} }
  live.is_closed, live.has_warned, live.place = false, false, notebook.new_place()
  -- Drawing the empty axes finds a missing gnuplot or a bad path before the training starts.
  redraw(caller, live, false)
  live.due = live.due == math.huge and live.due or 0
  return setmetatable(live, LivePlot)
end

---Where a figure goes: a file, a window or the terminal.
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local gnuplot = require("sgbl.plot.gnuplot")
local native = require("sgbl.native.plot")
local notebook = require("sgbl.notebook")
local runtime = require("sgbl.native.runtime")

local device = {}

---@class sgbl.plot.Device
---@field terminal string gnuplot's name and settings
---@field columns number the size in characters
---@field rows number
---@field character_shape number height over width
---@field is_text boolean
---@field is_window boolean
---@field is_scalable? boolean
---@field inline_width? integer in a notebook, in the page's pixels

local FONT, FONT_POINTS = "DejaVu Sans", 9
---The cell that gnuplot allots to a character, in inches.
local CHARACTER_WIDTH, CHARACTER_HEIGHT = 0.64 * FONT_POINTS / 72, 1.5 * FONT_POINTS / 72
local SCREEN_DPI = 110
local MAX_PIXELS = 1e8

---Each gives fonts, lines and points the same size on paper.
---@type table<string, fun(width: number, height: number, dpi: number): string>
local TERMINALS = {
  png = function(width, height, dpi)
    local format = "pngcairo size %.0f, %.0f fontscale %g linewidth %g pointscale %g dashlength 1.6"
    return format:format(width * dpi, height * dpi, dpi / 96, dpi / 72, dpi / 96)
  end,
  pdf = function(width, height)
    return ("pdfcairo size %gin, %gin fontscale 0.75 linewidth 2 dashlength 1.6"):format(
      width,
      height
    )
  end,
  svg = function(width, height)
    local format =
      'svg size %.0f, %.0f fontscale 1.333 linewidth 1.333 dashlength 0.8 background "white"'
    return format:format(width * 96, height * 96)
  end,
}

---@param path string
---@return string
local function extension_of(path)
  return (path:match("%.(%w+)$") or ""):lower()
end

local INCHES = check.number_that("inches", function(value)
  return value >= 1 and value <= 100
end)

device.RULES = {
  file = {
    check.rule("a file name that ends in .png, .svg, .pdf or .txt", function(value)
      local extension = type(value) == "string" and not value:find("\0") and extension_of(value)
      return extension == "txt" or TERMINALS[extension] ~= nil
    end),
  },
  size = {
    check.rule("{ width, height }, each from 1 to 100 inches", function(value)
      return type(value) == "table" and INCHES.accepts(value[1]) and INCHES.accepts(value[2])
    end),
  },
  dpi = { check.integer_from(30, 1200), default = 200 },
  display = { check.one_of("window", "terminal") },
}

---@param caller string
---@return string? name of a gnuplot terminal that opens a window here
local function window_terminal(caller)
  if (os.getenv("DISPLAY") or "") .. (os.getenv("WAYLAND_DISPLAY") or "") == "" then
    return nil
  end
  local available = gnuplot.run(caller, "print GPVAL_TERMINALS")
  for _, name in ipairs({ "qt", "wxt", "x11" }) do
    if available:find("%f[%w_]" .. name .. "%f[^%w_]") then
      return name
    end
  end
  return nil
end

---@param panel_rows integer
---@param is_on_screen boolean
---@return sgbl.plot.Device
local function text_device(panel_rows, is_on_screen)
  local columns, rows, color = 80, 24, "mono"
  if is_on_screen then
    local screen_columns, screen_rows = native.terminal_size()
    columns = math.max(40, math.min(160, screen_columns or columns))
    rows = math.max(12, math.min(32, (screen_rows or 28) - 4))
    color = (os.getenv("NO_COLOR") or "") == "" and os.getenv("TERM") ~= "dumb" and "ansi256"
      or color
  end
  columns, rows = columns - 1, math.max(rows, 12 * panel_rows)
  local terminal = ("dumb size %d, %d nofeed noenhanced %s"):format(columns, rows, color)
  return {
    terminal = terminal,
    columns = columns,
    rows = rows,
    character_shape = 2,
    is_text = true,
    is_window = false,
  }
end

---@param caller string
---@param options table checked against `device.RULES`
---@param size number[] in inches, unless the options give one
---@param panel_rows integer
---@return sgbl.plot.Device
function device.choose(caller, options, size, panel_rows)
  local width, height = table.unpack(options.size or size)
  local is_inline = notebook.show and not options.file and not options.display
  local extension = is_inline and "png" or options.file and extension_of(options.file)
  if extension and options.display then
    check.fail(caller, 'give "file" or "display", not both')
  elseif extension == "png" and width * height * options.dpi ^ 2 > MAX_PIXELS then
    errors.raise("limit", caller, "a PNG has at most 100 million pixels: lower the size or the dpi")
  end

  local window = not extension and options.display ~= "terminal" and window_terminal(caller)
  local terminal
  if window then
    terminal = ("%s size %.0f, %.0f"):format(window, width * SCREEN_DPI, height * SCREEN_DPI)
  elseif options.display == "window" then
    errors.raise(
      "io",
      caller,
      "a window needs a display and a gnuplot built for one, such as gnuplot-qt"
    )
  elseif TERMINALS[extension] then
    terminal = TERMINALS[extension](width, height, options.dpi)
  else
    return text_device(panel_rows, not extension and runtime.is_terminal(1))
  end
  return {
    terminal = ('%s noenhanced font "%s,%d"'):format(terminal, FONT, FONT_POINTS),
    columns = width / CHARACTER_WIDTH,
    rows = height / CHARACTER_HEIGHT,
    character_shape = CHARACTER_HEIGHT / CHARACTER_WIDTH,
    is_scalable = extension == "svg" or extension == "pdf",
    inline_width = is_inline and math.floor(width * SCREEN_DPI) or nil,
    is_text = false,
    is_window = window and true or false,
  }
end

return device

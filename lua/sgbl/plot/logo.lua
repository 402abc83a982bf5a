---A sequence logo: a stack of letters at each site, each as tall as its value.
local Axis = require("sgbl.plot.axis")
local check = require("sgbl.check")
local glyphs = require("sgbl.plot.glyphs")
local input = require("sgbl.plot.input")
local style = require("sgbl.plot.style")
local text = require("sgbl.plot.text")

local logo = {}

logo.RULES = { letters = { check.string } }

---Letters by their place in the palette. Amino acids go by chemistry: basic, acidic, polar,
---cysteine, aromatic, small, and other hydrophobic ones.
local AMINO_ACIDS = { "HKR", "DE", "NQST", "C", "FWY", "GP", "AILMV", "-" }
local NUCLEOTIDES = { "C", "TU", "A", "G", "", "", "", "-" }

local LETTER_WIDTH = 0.92
---A letter under this share of the axis cannot be seen. It is left out, but keeps its room.
local LEAST_SHARE = 0.004
local INCHES_A_SITE, LEAST_WIDTH, MOST_WIDTH, HEIGHT = 0.17, 4, 24, 2.2

---@class (private) sgbl.plot.Logo: sgbl.plot.Layer
---@field letters string[]
---@field spans { site: integer, code: integer, low: number, high: number }[]
---@field sites integer
local Logo = {}
Logo.__index = Logo

---@param frame sgbl.plot.Frame
function Logo:measure(frame)
  frame.x:include_rows({ { 0.5, self.sites + 0.5 } })
  frame.y:include(0)
  for _, span in ipairs(self.spans) do
    frame.y:include_rows({ { span.low, span.high } })
  end
end

---@param code integer
---@return integer place in the palette
function Logo:color(code)
  local is_nucleic = not table.concat(self.letters):find("[^ACGTUN-]")
  for place, group in ipairs(is_nucleic and NUCLEOTIDES or AMINO_ACIDS) do
    if group:find(self.letters[code], 1, true) then
      return place
    end
  end
  return code
end

---A terminal repeats a letter in each line that it spans.
---@param frame sgbl.plot.Frame
---@param span table
---@param rows string[]
local function add_points(frame, span, rows)
  local line = frame.y:length() / math.max(frame.rows, 1)
  local low, high = frame.y:clamp(span.low), frame.y:clamp(span.high)
  local count = math.floor((high - low) / line + 0.5)
  for index = 1, count do
    rows[#rows + 1] = ("%d %.9g"):format(span.site, low + (index - 0.5) * (high - low) / count)
  end
end

---@param frame sgbl.plot.Frame
---@param span table
---@param letter string
---@param rows string[]
local function add_polygons(frame, span, letter, rows)
  for _, polygon in ipairs(glyphs.of(letter)) do
    for _, corner in ipairs(polygon) do
      local x = frame.x:clamp(span.site + LETTER_WIDTH * (corner[1] - 0.5))
      local y = frame.y:clamp(span.low + (span.high - span.low) * corner[2])
      rows[#rows + 1] = ("%.9g %.9g"):format(x, y)
    end
    rows[#rows + 1] = ""
  end
end

---@param frame sgbl.plot.Frame
function Logo:draw(frame)
  local by_code = {}
  for code in ipairs(self.letters) do
    by_code[code] = {}
  end
  for _, span in ipairs(self.spans) do
    local is_seen = frame.x:shows(span.site)
      and span.high - span.low >= LEAST_SHARE * frame.y:length()
    if is_seen and frame.is_text then
      add_points(frame, span, by_code[span.code])
    elseif is_seen then
      add_polygons(frame, span, self.letters[span.code], by_code[span.code])
    end
  end
  for code, letter in ipairs(self.letters) do
    local look = frame.is_text and "with points pointtype " .. text.quote(letter)
      or "with filledcurves closed fillstyle solid noborder"
    frame:plot(by_code[code], ("%s %s"):format(look, style.color(self:color(code))))
  end
  if not frame.is_text then
    local ends = { ("%.9g 0"):format(frame.x.low), ("%.9g 0"):format(frame.x.high) }
    frame:plot(ends, "with lines linewidth 0.5 " .. style.color("#555555"))
  end
end

---Stacks the values of a site away from zero, the largest outermost.
---@param caller string
---@param site integer
---@param values number[]
---@param spans table[]
local function stack(caller, site, values, spans)
  local order, above, below = input.counting(#values), 0, 0
  for code, value in ipairs(values) do
    if not Axis.is_drawable(value * #values) then
      check.fail(caller, "expected a finite height at row %d, column %d, got %g", site, code, value)
    end
  end
  table.sort(order, function(one, other)
    local first, second = math.abs(values[one]), math.abs(values[other])
    return first < second or first == second and one < other
  end)
  for _, code in ipairs(order) do
    local value = values[code]
    if value > 0 then
      spans[#spans + 1], above =
        { site = site, code = code, low = above, high = above + value }, above + value
    elseif value < 0 then
      spans[#spans + 1], below =
        { site = site, code = code, low = below + value, high = below }, below + value
    end
  end
end

---@param caller string
---@param heights any
---@param options table
---@param count integer
---@return string[]
local function letters_of(caller, heights, options, count)
  local joined = options.letters or table.concat(input.labels(heights).names or {})
  if #joined ~= count or joined:find("[^!-~]") then
    local format =
      'expected a letter for each of the %d columns, as their names or as option "letters"'
    check.fail(caller, format, count)
  end
  local letters = {}
  for code = 1, count do
    letters[code] = joined:sub(code, code)
  end
  return letters
end

---@param caller string
---@param heights any
---@param options table
---@return sgbl.plot.Chart
function logo.chart(caller, heights, options)
  local rows = input.cells(caller, heights, options)
  local layer =
    { letters = letters_of(caller, heights, options, #rows[1]), spans = {}, sites = #rows }
  for site, values in ipairs(rows) do
    stack(caller, site, values, layer.spans)
  end
  return {
    layers = { setmetatable(layer, Logo) },
    x = { tight = true, whole = true },
    y = { floor = 0 },
    size = { math.min(math.max(1 + INCHES_A_SITE * #rows, LEAST_WIDTH), MOST_WIDTH), HEIGHT },
    defaults = { grid = false },
  }
end

return logo

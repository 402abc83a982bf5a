---A script's results as a CSV file, a printed table and a figure. Held in a `<close>` variable, it
---writes the rows that it has even if the script fails or is stopped. A killed script leaves those
---of its finished runs.
local fs = require("sgbl.native.fs")
local inputs = require("lib.inputs")
local log = require("sgbl.log")

---@class Report
---@field stem string the path of its files, less the extension
---@field columns string[]
---@field parts { rows: table[] }[]
---@field is_saved boolean
---@field runs integer
---@field runs_begun integer
---@field can_resume boolean
local Report = {}
Report.__index = Report

local NARROWEST_COLUMN = 11

---@param options { name: string, out: string, paper?: boolean, checkpoint?: boolean }
---@param columns string[]
---@param runs integer how many the script makes
---@return Report
function Report.new(options, columns, runs)
  fs.make_directories(options.out)
  local stem = options.out .. "/" .. options.name
  inputs.check_writable(stem)
  return setmetatable({
    stem = stem,
    columns = columns,
    parts = {},
    is_saved = true,
    runs = runs,
    runs_begun = 0,
    can_resume = options.paper or options.checkpoint or false,
  }, Report)
end

---@param part { rows: table[] } whose rows may still grow
function Report:add(part)
  self.parts[#self.parts + 1] = part
  self.is_saved = false
end

---@return boolean has_rows
function Report:write()
  local rows = {}
  for _, part in ipairs(self.parts) do
    table.move(part.rows, 1, #part.rows, #rows + 1, rows)
  end
  if #rows > 0 then
    sgbl.save(self.stem .. ".csv", rows, { columns = self.columns })
  end
  return #rows > 0
end

---Says which run begins, and writes the rows of those before it.
---@param name string
function Report:announce(name)
  self:write()
  self.runs_begun = self.runs_begun + 1
  log.info("run %d of %d: %s", self.runs_begun, self.runs, name)
end

function Report:save()
  if not self.is_saved and self:write() then
    self.is_saved = true
    print("Numbers: " .. self.stem .. ".csv")
  end
end

---@param problem any
function Report:__close(problem)
  self:save()
  if self.can_resume and tostring(problem):match("^[^\n]*"):find("interrupted$") then
    log.info("The same command goes on from here.")
  end
end

---@param value any
---@param number_format string
---@return string
local function cell(value, number_format)
  local text = math.type(value) == "float" and number_format:format(value) or tostring(value)
  return value ~= value and "diverged" or text
end

---@param rows table[]
---@param columns string[]
---@param number_format? string (default "%.2f")
function Report.print(rows, columns, number_format)
  local lines, widths = { columns }, {}
  for line, row in ipairs(rows) do
    lines[line + 1] = {}
    for index, name in ipairs(columns) do
      lines[line + 1][index] = cell(row[name], number_format or "%.2f")
    end
  end
  for _, cells in ipairs(lines) do
    for index, text in ipairs(cells) do
      widths[index] = math.max(widths[index] or NARROWEST_COLUMN, #text)
    end
  end
  for _, cells in ipairs(lines) do
    local padded = {}
    for index, text in ipairs(cells) do
      padded[index] = (" "):rep(widths[index] - #text) .. text
    end
    print(table.concat(padded, " "))
  end
end

---@param number_format? string (default "%.2f")
function Report:print_last_rows(number_format)
  local rows = {}
  for _, part in ipairs(self.parts) do
    rows[#rows + 1] = part.rows[#part.rows]
  end
  Report.print(rows, self.columns, number_format)
end

---Saves the numbers first, since gnuplot may be missing.
---@param panels table[]
---@param options sgbl.PanelsOptions
function Report:plot(panels, options)
  self:save()
  options.file = self.stem .. ".png"
  sgbl.plot.panels(panels, options)
  print("Figure: " .. options.file)
end

return Report

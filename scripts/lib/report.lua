---A script's results as a CSV file, a printed table and a figure. Held in a `<close>` variable, it
---writes the rows that it has even if the script fails or is stopped. A killed script leaves those
---of its finished runs.
local fs = require("sgbl.native.fs")
local inputs = require("lib.inputs")
local log = require("sgbl.log")

---@class Report
---@field stem string the path of its files, less the extension
---@field is_applying boolean a stored model, which must leave the files of its fit alone
---@field columns string[]
---@field parts { rows: table[] }[]
---@field is_saved boolean
---@field runs integer
---@field runs_begun integer
---@field can_resume boolean
local Report = {}
Report.__index = Report

local NARROWEST_COLUMN = 11

---A folder that cannot be written to should stop a script before its work, not after.
---@param folder string
---@param stem string
local function check_writable(folder, stem)
  local ok, problem = pcall(function()
    fs.make_directories(folder)
    fs.write_atomically(stem .. ".probe", "")
    os.remove(stem .. ".probe")
  end)
  if not ok then
    inputs.refuse("--out %s: %s", folder, (tostring(problem):gsub("^.-sgbl: ", "")))
  end
end

---@param options table the script's
---@param columns string[]
---@param runs integer how many the script makes
---@return Report
function Report.new(options, columns, runs)
  local stem = options.out .. "/" .. options.name
  check_writable(options.out, stem)
  return setmetatable({
    stem = stem,
    is_applying = options.load ~= nil,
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

---@param ending string
---@return string
function Report:path_of(ending)
  return self.stem .. (self.is_applying and "_applied" or ending) .. ".csv"
end

---Writes what a model says of each row of a file.
---@param parts { [1]: string|string[], [2]: sgbl.Array, levels?: string[] }[] vectors with their
---names, and matrices with a list of names or with a word that their columns' numbers follow
function Report:save_rows(parts)
  local arrays, names, levels = {}, {}, {}
  for index, part in ipairs(parts) do
    local name, values = part[1], part[2]:to("double"):copy():set_labels({})
    arrays[index], levels[name] = values.is_vector and values:as_column() or values, part.levels
    for col = 1, arrays[index].cols do
      names[#names + 1] = type(name) == "table" and name[col]
        or values.is_vector and name
        or ("%s_%d"):format(name, col)
    end
  end
  local rows = sgbl.concat(arrays, { over = "columns" })
  sgbl.save(self:path_of("_rows"), rows:set_labels({ names = names, levels = levels }))
  print("Rows: " .. self:path_of("_rows"))
end

---@return boolean has_rows
function Report:write()
  local rows = {}
  for _, part in ipairs(self.parts) do
    table.move(part.rows, 1, #part.rows, #rows + 1, rows)
  end
  if #rows > 0 then
    sgbl.save(self:path_of(""), rows, { columns = self.columns })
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
    print("Numbers: " .. self:path_of(""))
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

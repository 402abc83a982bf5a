---A script's results as a CSV file, a printed table and a figure. It is held in a `<close>`
---variable, and its files and the model's appear when the script ends without an error.
local inputs = require("lib.inputs")
local outputs = require("lib.outputs")

---@class Report
---@field is_applying boolean a stored model, which must leave the files of its fit alone
---@field is_for_figure boolean the script makes a figure, and fits no user's file
---@field is_writer boolean it is not one of a job's other ranks
---@field columns string[]
---@field parts { rows: table[] }[]
---@field runs integer
---@field file? string that the script fits, or applies a model to
---@field runs_begun integer
---@field can_resume boolean
---@field more ReportFile[]
local Report = {}
Report.__index = Report

---A file beside those that every script writes.
---@class ReportFile
---@field [1] string its ending
---@field [2] string its label
---@field is_applied? boolean it is written with --load

local NARROWEST_COLUMN = 11

local APPLIED, UNFINISHED = "_applied.csv", "_unfinished.csv"
local FIT_ENDINGS = { ".npz", "_rows.csv", ".csv", ".png", APPLIED }
local FIGURE_ENDINGS = { ".csv", ".png", UNFINISHED }
local LABELS = {
  { ".npz", "Model" },
  { "_rows.csv", "Rows" },
  { APPLIED, "Rows" },
  { ".csv", "Numbers" },
  { ".png", "Figure" },
}

---@param obstacle? string
local function refuse_if(obstacle)
  if obstacle then
    inputs.refuse("%s", obstacle)
  end
end

---@param options table the script's
---@param columns string[]
---@param runs integer how many the script makes
---@param unused? table<string, true> endings, such as ".png", of files that it never writes
---@param more? ReportFile[]
---@return Report
function Report.new(options, columns, runs, unused, more)
  local report = {
    file = options.file,
    is_applying = options.load ~= nil,
    is_for_figure = not options.fits_file,
    is_writer = options.fits_file or sgbl.cluster.is_root,
    columns = columns,
    parts = {},
    runs = runs,
    runs_begun = 0,
    can_resume = options.paper or options.checkpoint or false,
    more = more or {},
  }
  local endings, applied = {}, { APPLIED }
  for _, ending in ipairs(options.fits_file and FIT_ENDINGS or FIGURE_ENDINGS) do
    endings[#endings + 1] = not (unused and unused[ending]) and ending or nil
  end
  for _, file in ipairs(report.more) do
    endings[#endings + 1], applied[#applied + 1] = file[1], file.is_applied and file[1] or nil
  end
  if report.is_writer then
    refuse_if(outputs.open(options, columns, options.load and applied or endings))
  end
  return setmetatable(report, Report)
end

---@param part { rows: table[] } whose rows may still grow
function Report:add(part)
  self.parts[#self.parts + 1] = part
end

---Writes what a model says of each row of a file. The first part numbers the rows, as loaded.
---@param parts { [1]: string|string[], [2]: sgbl.Array, levels?: string[] }[] vectors with their
---names, and matrices with a list of names or with a word that their columns' numbers follow
function Report:save_rows(parts)
  local arrays, names, levels = {}, {}, {}
  for index, part in ipairs(parts) do
    local name, values = part[1], part[2]:to("double"):copy():set_labels({})
    if index == 1 then
      values = inputs.file_rows(self.file, values)
    end
    arrays[index], levels[name] = values.is_vector and values:as_column() or values, part.levels
    for col = 1, arrays[index].cols do
      names[#names + 1] = type(name) == "table" and name[col]
        or values.is_vector and name
        or ("%s_%d"):format(name, col)
    end
  end
  local rows = sgbl.concat(arrays, { over = "columns" })
  rows:set_labels({ names = names, levels = levels })
  sgbl.save(outputs.stage(self.is_applying and APPLIED or "_rows.csv"), rows)
end

---@return table[]
function Report:rows()
  local rows = {}
  for _, part in ipairs(self.parts) do
    table.move(part.rows, 1, #part.rows, #rows + 1, rows)
  end
  return rows
end

---A figure may take hours, so its rows so far are kept, under a name of their own.
function Report:keep_unfinished()
  local rows = self:rows()
  if self.is_for_figure and self.is_writer and #rows > 0 then
    sgbl.save(outputs.stage(UNFINISHED), rows, { columns = self.columns })
    local obstacle = outputs.publish({ UNFINISHED })
    if obstacle then
      inputs.note("warning: %s", obstacle)
    end
  end
end

---Says which run begins.
---@param name string
function Report:announce(name)
  self:keep_unfinished()
  self.runs_begun = self.runs_begun + 1
  inputs.note("run %d of %d: %s", self.runs_begun, self.runs, name)
end

function Report:publish()
  if #self.parts > 0 then
    local path = outputs.stage(self.is_applying and APPLIED or ".csv")
    sgbl.save(path, self:rows(), { columns = self.columns })
  end
  local obstacle, placed = outputs.publish()
  refuse_if(obstacle)
  for _, labels in ipairs({ LABELS, self.more }) do
    for _, label in ipairs(labels) do
      if placed[label[1]] then
        print(label[2] .. ": " .. outputs.path(label[1]))
      end
    end
  end
end

---@param problem any
---@return string?
local function kind_of(problem)
  return (sgbl.error_info(problem) or {}).kind
end

---@param problem any
function Report:__close(problem)
  local _ <close> = setmetatable({}, { __close = outputs.close })
  if problem ~= nil then
    sgbl.uninterrupted(function()
      pcall(self.keep_unfinished, self) -- the first error is the one to report
      if self.can_resume and kind_of(problem) == "interrupted" then
        inputs.note("The same command goes on from here.")
      end
    end)
  elseif self.is_writer then
    self:publish()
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

---A fitted model is worth more than its picture, so it is kept even if gnuplot is missing.
---@param ending string
---@param draw fun(file: string)
function Report:draw(ending, draw)
  if not self.is_writer then
    return
  end
  local is_drawn, problem = pcall(draw, outputs.stage(ending))
  if is_drawn then
    return
  end
  local cause = (sgbl.error_info(problem) or { cause = tostring(problem) }).cause
  if self.is_for_figure or cause:find("^cannot write ") or kind_of(problem) == "interrupted" then
    error(problem, 0)
  end
  outputs.drop(ending)
  inputs.note("warning: there is no figure: %s", cause)
end

---@param panels any
---@param options sgbl.PanelsOptions
---@param draw? function that takes those two (default `sgbl.plot.panels`)
function Report:plot(panels, options, draw)
  self:draw(".png", function(file)
    local plot = draw or sgbl.plot.panels
    plot(panels, sgbl.merge(options, { file = file }))
  end)
end

return Report

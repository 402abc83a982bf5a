---A script's results as a CSV file, a printed table and a figure. Held in a `<close>` variable, it
---writes the rows that it has even if the script fails or is stopped.
local fs = require("sgbl.native.fs")

---@class Report
---@field stem string the path of its files, less the extension
---@field columns string[]
---@field parts { rows: table[] }[]
---@field is_saved boolean
local Report = {}
Report.__index = Report

---@param options ScriptOptions
---@param columns string[]
---@return Report
function Report.new(options, columns)
  fs.make_directories(options.out)
  -- A folder that cannot be written to should stop the script before its work, not after.
  local stem = options.out .. "/" .. options.name
  fs.write_atomically(stem .. ".probe", "")
  os.remove(stem .. ".probe")
  return setmetatable({ stem = stem, columns = columns, parts = {}, is_saved = true }, Report)
end

---@param part { rows: table[] } whose rows may still grow
function Report:add(part)
  self.parts[#self.parts + 1] = part
  self.is_saved = false
end

function Report:save()
  local rows = {}
  for _, part in ipairs(self.parts) do
    table.move(part.rows, 1, #part.rows, #rows + 1, rows)
  end
  if #rows > 0 and not self.is_saved then
    self.is_saved = true
    sgbl.save(self.stem .. ".csv", rows, { columns = self.columns })
    print("Numbers: " .. self.stem .. ".csv")
  end
end

Report.__close = Report.save

---@param value any
---@return string
local function cell(value)
  local text = math.type(value) == "float" and ("%.2f"):format(value) or tostring(value)
  return ("%11s"):format(value ~= value and "diverged" or text)
end

---@param rows table[]
---@param columns string[]
function Report.print(rows, columns)
  local names = {}
  for _, name in ipairs(columns) do
    names[name] = name
  end
  for _, row in ipairs({ names, table.unpack(rows) }) do
    local cells = {}
    for index, name in ipairs(columns) do
      cells[index] = cell(row[name])
    end
    print(table.concat(cells, " "))
  end
end

function Report:print_last_rows()
  local rows = {}
  for _, part in ipairs(self.parts) do
    rows[#rows + 1] = part.rows[#part.rows]
  end
  Report.print(rows, self.columns)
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

---The table that `Draws:summary` gives: only rows by name, which print and save in order.
local align = require("sgbl.base.align")
local array = require("sgbl.array")
local native = require("sgbl.native.diagnostics")
local runtime = require("sgbl.native.runtime")
local standing = require("sgbl.draws.standing")
local strict = require("sgbl.base.strict")
local summary = require("sgbl.draws.summary")

local FORMATS = { sd = "%.4g", mcse = "%.2g", ess_bulk = "%.0f", ess_tail = "%.0f", rhat = "%.3f" }
local USUAL_QUANTILES = { "q05", "q50", "q95" }
local MOST_ROWS = 500

---The format of a row's mean and quantiles: enough digits to show the first two of its sd.
---@param row sgbl.SummaryRow
---@return string
local function location_format(row)
  local ratio = math.abs(row.mean) / row.sd
  local has_spread = ratio >= 1 and ratio < 1 / summary.ROUNDING
  return ("%%.%dg"):format(has_spread and math.max(4, math.floor(math.log(ratio, 10)) + 3) or 4)
end

---@param quantiles string[]
---@param has_diagnostics boolean
---@return string[]
local function fields_around(quantiles, has_diagnostics)
  local fields = { "mean", "sd", has_diagnostics and "mcse" or nil }
  table.move(quantiles, 1, #quantiles, #fields + 1, fields)
  return table.move(
    { "ess_bulk", "ess_tail", "rhat" },
    1,
    has_diagnostics and 3 or 0,
    #fields + 1,
    fields
  )
end

---@param names string[]
---@param rows table<string, sgbl.SummaryRow>
---@param quantiles string[]
---@param flaw? sgbl.Flaw
---@return string[][] cells
---@return string[] notes
local function cells_of(names, rows, quantiles, flaw)
  local fields = fields_around(quantiles, not flaw)
  local cells, first_with = { { "", table.unpack(fields) } }, {}
  local notes = { #names > MOST_ROWS and ("... and %d more"):format(#names - MOST_ROWS) or nil }
  for index = 1, math.min(#names, MOST_ROWS) do
    local row, line = rows[names[index]], { runtime.printable(names[index]) }
    local precise = location_format(row)
    for column, name in ipairs(fields) do
      local value = row[name]
      line[column + 1] = value == value and (FORMATS[name] or precise):format(value) or "undefined"
    end
    cells[index + 1] = line
    local has_gap = row.undefined and (not flaw or row.q50 ~= row.q50)
    if has_gap and not first_with[row.undefined] then
      first_with[row.undefined] = names[index]
      notes[#notes + 1] = ("undefined, as for %s: %s"):format(line[1], row.undefined)
    end
  end
  notes[#notes + 1] = flaw and ("uncorrected: %s"):format(flaw.cause) or nil
  return cells, notes
end

---@param names string[]
---@param rows table<string, sgbl.SummaryRow>
---@param fields string[]
---@return sgbl.Array
local function matrix_of(names, rows, fields)
  local matrix = array.zeros(#names, #fields)
  for index, name in ipairs(names) do
    for column, field in ipairs(fields) do
      matrix:set(index, column, rows[name][field])
    end
  end
  return matrix:set_labels({ names = fields, row_names = names })
end

---@param level number
---@return string such as "q05", "q975" or "q100"
local function quantile_name(level)
  local digits = ("%.12f"):format(level):sub(3):gsub("0+$", "")
  return level == 1 and "q100" or "q" .. digits .. ("0"):rep(2 - #digits)
end

---Other quantiles come from the draws that are kept, even if the summary is of more.
---@param parts sgbl.DrawsParts
---@param columns integer[]
---@param rows sgbl.SummaryRow[] one for each of those, changed in place
---@param levels number[]
---@return string[] fields
local function add_quantiles(parts, columns, rows, levels)
  local fields, is_listed = {}, {}
  local found = native.quantiles(assert(parts.values):columns(columns), levels, parts.weights)
  for place, level in ipairs(levels) do
    local field = quantile_name(level)
    fields[#fields + 1], is_listed[field] = not is_listed[field] and field or nil, true
    for index, row in ipairs(rows) do
      row[field] = row[field] or found:get(index, place)
    end
  end
  return fields
end

---@param parts sgbl.DrawsParts
---@param rows sgbl.SummaryRow[]
---@param columns integer[] those to include
---@param levels? number[] of the quantiles to show
---@return table<string, sgbl.SummaryRow>
return function(parts, rows, columns, levels)
  local by_name, names, copies = {}, {}, {}
  for index, column in ipairs(columns) do
    local copy = { undefined = rows[column].undefined }
    for _, statistic in ipairs(summary.COLUMNS) do
      copy[statistic] = rows[column][statistic]
    end
    names[index], copies[index] = parts.names[column], strict.record("sgbl.SummaryRow", copy)
    by_name[names[index]] = copy
  end
  local quantiles = levels and add_quantiles(parts, columns, copies, levels) or USUAL_QUANTILES
  local flaw = standing.flaw(parts)
  return setmetatable(
    by_name,
    strict.guard({
      __type = "sgbl.Summary",
      __tostring = function()
        local cells, notes = cells_of(names, by_name, quantiles, flaw)
        local lines = align(cells)
        return table.concat(table.move(notes, 1, #notes, #lines + 1, lines), "\n")
      end,
      __as_cells = function()
        local cells, notes = cells_of(names, by_name, quantiles, flaw)
        return { rows = cells, has_header = true, has_row_names = true, notes = notes }
      end,
      __as_table = function()
        return matrix_of(names, by_name, fields_around(quantiles, true))
      end,
    })
  )
end

---Rows to predict, in the columns of a fit.
local arrays = require("sgbl.array")
local basis = require("sgbl.formula.basis")
local check = require("sgbl.check")
local columns = require("sgbl.formula.columns")
local design = require("sgbl.formula.design")
local factors = require("sgbl.formula.factors")
local frame = require("sgbl.formula.frame")
local levels = require("sgbl.array.levels")
local linear = require("sgbl.formula.linear")
local log = require("sgbl.log")
local positions = require("sgbl.base.positions")
local response = require("sgbl.formula.response")
local terms = require("sgbl.formula.terms")

local new_rows = {}

local TIE_TOLERANCE = 1e-7

---@class (private) sgbl.RowsWanted
---@field groups boolean
---@field trials? boolean
---@field response? boolean

---@param caller string
---@param layout sgbl.FormulaLayout
---@param data any nil for the rows of the fit
---@param wanted sgbl.RowsWanted
---@return sgbl.FormulaFrame
function new_rows.frame(caller, layout, data, wanted)
  if data == nil then
    return layout.frame
  end
  local required, grouping = terms.variables(layout.formula, wanted.groups)
  local left, fitted = layout.formula.response, layout.source.columns
  local counted = left.failures and { "y", "failures" } or { "trials" }
  for _, part in ipairs(wanted.response and terms.REQUIRED or wanted.trials and counted or {}) do
    required[#required + 1] = left[part]
  end
  local read = table.move(required, 1, #required, 1, {})
  read[#read + 1] = wanted.response and left.upper or nil
  local function is_column(name)
    return fitted[name]
  end
  local names = frame.columns_of(read, is_column)
  local is_read, may_be_text = positions(names), {}
  for _, name in ipairs(frame.columns_of(grouping, is_column)) do
    names[#names + 1], may_be_text[name] = not is_read[name] and name or nil, not is_read[name]
  end
  local source = columns.table_of(caller, data)
  local scope = { caller = caller, rows = source.rows, constants = layout.frame.scope.constants }
  scope.columns = columns.match(caller, source, fitted, names, may_be_text)
  return frame.new(scope, required, layout.frame.levels)
end

---@param layout sgbl.FormulaLayout
---@param rows sgbl.FormulaFrame
---@return sgbl.Array X without the aliased columns
---@return sgbl.Array is_open a mask of the rows that the fit says nothing about
function new_rows.design(layout, rows)
  local blocks = design.blocks(rows, layout.formula.terms)
  local X, is_open = design.joined(blocks, rows.rows), arrays.zeros(rows.rows):ne(0)
  for _, tie in pairs(layout.ties) do
    local bound = X:abs() * tie:abs() + layout.sizes:dot(tie:abs())
    is_open = is_open | (X * tie):abs():gt(TIE_TOLERANCE * bound)
  end
  return next(layout.ties) and design.joined(basis.without(blocks, layout.ties), rows.rows) or X,
    is_open
end

---The groups that the fit lacked follow its own. A row without a group is a new one by itself.
---@param rows sgbl.FormulaFrame
---@param grouping sgbl.Grouping
---@return sgbl.Array codes
---@return integer unseen
---@return string? first of those that have a name
local function codes_of(rows, grouping)
  local factor = design.grouping(rows, grouping.terms[1])
  local all = levels.extended(grouping.levels, factor.levels)
  local codes = factors.with_levels(factor, all).values
  local lacking = codes:isnan():find()
  codes[lacking] = arrays.range(#lacking) + #all
  return codes, #all + #lacking - #grouping.levels, all[#grouping.levels + 1]
end

---@class (private) sgbl.RowsToPredict
---@field count integer
---@field places sgbl.Array where the complete ones stand
---@field open sgbl.Array those among them that have no prediction
---@field columns table<string, sgbl.Array> for the linear predictor
---@field trials? sgbl.Array
---@field response? sgbl.FormulaResponse
---@field unseen integer[] for each grouping that counts, its new groups

---@param caller string
---@param layout sgbl.FormulaLayout
---@param data any
---@param wanted sgbl.RowsWanted
---@return sgbl.RowsToPredict
function new_rows.read(caller, layout, data, wanted)
  local rows = new_rows.frame(caller, layout, data, wanted)
  local read = { count = rows.scope.rows, places = rows.row_numbers, columns = {}, unseen = {} }
  if data == nil then
    read.count, read.places = rows.rows, arrays.range(rows.rows)
  elseif rows.gaps[1] then
    local problem = "%s: %d of %d rows lack %s, and get NaN"
    log.info(problem, caller, read.count - rows.rows, read.count, table.concat(rows.gaps, " or "))
  end
  if rows.rows == 0 then
    return read
  end
  local X, is_open = new_rows.design(layout, rows)
  read.open = read.places:take(is_open)
  if #read.open > 0 then
    local problem = "%s: %d rows, first row %d, get NaN: they need an effect that the fit "
      .. "could not tell from the others (%s)"
    log.info(problem, caller, #read.open, read.open[1], table.concat(layout.aliased, ", "))
  end
  read.columns.X = X.cols > 0 and X or nil
  read.columns.offset = design.offset(rows, layout.formula.offsets) or arrays.zeros(rows.rows)
  read.trials = wanted.trials and response.trials(rows, layout.formula.response) or nil
  if wanted.response then
    local left, family = layout.formula.response, layout.source.family
    read.response = response.read(rows, left, family, layout.response.levels)
    read.trials = read.response.trials
  end
  for number, grouping in ipairs(wanted.groups and layout.groupings or {}) do
    local blocks = {}
    for _, term in ipairs(grouping.terms) do
      local own = design.blocks(rows, term.terms)
      table.move(own, 1, #own, #blocks + 1, blocks)
    end
    local codes, unseen, first = codes_of(rows, grouping)
    if first then -- or a misspelled group would pass for a known one
      local problem = "%s: the fit never saw %s %s%s, so new effects are drawn"
      local others = unseen > 1 and (" and %d more"):format(unseen - 1) or ""
      local name = check.describe((first:gsub(design.SEPARATOR, "_")))
      log.info(problem, caller, grouping.name, name, others)
    end
    read.unseen[number] = unseen
    linear.add_grouping(read.columns, number, codes, (design.joined(blocks, rows.rows)))
  end
  return read
end

return new_rows

---A formula's variables on the complete rows of a table: R's model frame.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local evaluate = require("sgbl.formula.evaluate")
local factors = require("sgbl.formula.factors")
local join = require("sgbl.base.join")
local levels = require("sgbl.array.levels")
local sorted_keys = require("sgbl.base.sorted_keys")
local syntax = require("sgbl.formula.syntax")

local frame = {}

---@class (private) sgbl.FormulaFrame
---@field scope sgbl.FormulaScope of all the rows
---@field row_numbers sgbl.Array those that are kept
---@field rows integer
---@field gaps string[] the variables with missing values
---@field levels table<string, string[]> by variable, those that the fit's rows had
---@field variables table<string, sgbl.Variable> on all the rows
local Frame = {}
Frame.__index = Frame

---@param node sgbl.Expression
---@return sgbl.Variable
function Frame:whole(node)
  local text = syntax.text_of(node)
  self.variables[text] = self.variables[text] or evaluate.rows(self.scope, node)
  return self.variables[text]
end

---@param node sgbl.Expression
---@return sgbl.Variable
function Frame:variable(node)
  local whole = self:whole(node)
  local has_all = self.rows == self.scope.rows
  return has_all and whole or join(whole, { values = whole.values:take(self.row_numbers) })
end

---Raises if the mask has a row.
---@param mask sgbl.Array over the kept rows
---@param format string with a %d for the row's number in the table
---@param ... any
function Frame:refuse(mask, format, ...)
  local row = mask:find()[1]
  if row then
    check.fail(self.scope.caller, format, self.row_numbers[row], ...)
  end
end

---@param node sgbl.Expression
---@param role string such as "an offset"
---@return sgbl.Array
function Frame:numbers(node, role)
  local variable = self:variable(node)
  if variable.levels or variable.suffixes then
    local problem = "%s must be one column of numbers, and %s is not"
    check.fail(self.scope.caller, problem, role, syntax.text_of(node))
  end
  return variable.values
end

---A predictor. A factor gets the levels that the fit's rows had.
---@param node sgbl.Expression
---@return sgbl.Variable
function Frame:predictor(node)
  local variable, text = self:variable(node), syntax.text_of(node)
  if variable.is_logical then
    return factors.of(variable)
  elseif not variable.levels then
    return variable
  end
  self.levels[text] = self.levels[text] or factors.used(variable).levels
  local coded = factors.with_levels(variable, self.levels[text])
  local row = levels.first_lost(variable.values, coded.values)
  if row then
    local value = check.describe(variable.levels[variable.values[row]])
    local problem = "row %d has %s in %s, which the fit never saw"
    check.fail(self.scope.caller, problem, self.row_numbers[row], value, text)
  elseif #coded.levels < 2 then
    local problem = "%s is %s in every complete row, and a factor needs two levels"
    check.fail(self.scope.caller, problem, text, check.describe(coded.levels[1]))
  end
  return coded
end

---@param mask sgbl.Array
---@return sgbl.Array mask of the rows that have any
local function by_row(mask)
  return mask.is_vector and mask or mask:any({ over = "columns" })
end

---A NaN is a missing value only if a column has one there. Otherwise, as for the log of a negative
---number, leaving out the row would bias the fit unnoticed.
---@param scope sgbl.FormulaScope
---@param node sgbl.Expression
---@param is_nan sgbl.Array
---@return sgbl.Array mask
local function missing_rows(scope, node, is_nan)
  local has_gap = arrays.zeros(scope.rows):ne(0)
  for name in pairs(syntax.names_in(node, {})) do
    local column = scope.columns[name]
    if column then
      has_gap = has_gap | column.values:isnan()
    elseif name == "NA" then
      return is_nan
    end
  end
  return is_nan & has_gap
end

---@param scope sgbl.FormulaScope
---@param required sgbl.Expression[] a row is kept if it has all of these
---@param fitted_levels table<string, string[]> filled in for the rows of the fit
---@return sgbl.FormulaFrame
function frame.new(scope, required, fitted_levels)
  local self = setmetatable({ scope = scope, levels = fitted_levels, variables = {} }, Frame)
  local is_left_out, gaps = arrays.zeros(scope.rows):ne(0), {}
  for _, node in ipairs(required) do
    local is_nan = by_row(self:whole(node).values:isnan())
    local is_missing = is_nan:any() and missing_rows(scope, node, is_nan)
    if is_missing and is_missing:any() then
      is_left_out, gaps[syntax.text_of(node)] = is_left_out | is_missing, true
    end
  end
  ---@cast is_left_out sgbl.Array
  self.row_numbers, self.gaps = (~is_left_out):find(), sorted_keys(gaps)
  self.rows = #self.row_numbers
  for _, node in ipairs(required) do
    local values = self:variable(node).values --[[@as sgbl.Array]]
    local is_bad = by_row(~values:isfinite())
    self:refuse(is_bad, "in row %d, %s is not a finite number", syntax.text_of(node))
  end
  return self
end

---@param nodes sgbl.Expression[]
---@param is_column fun(name: string): any
---@return string[] names of the columns that they read
function frame.columns_of(nodes, is_column)
  local names = {}
  for _, node in ipairs(nodes) do
    syntax.names_in(node, names)
  end
  for name in pairs(evaluate.CONSTANTS) do
    names[name] = names[name] and is_column(name) and true or nil
  end
  return sorted_keys(names)
end

return frame

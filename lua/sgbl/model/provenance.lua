---Labels the values of parameters with the levels that they were fitted on, and refuses to mix the
---values of fits whose levels differ.
local check = require("sgbl.check")
local labels = require("sgbl.array.labels")
local labels_or_nil = require("sgbl.native.array").labels
local levels = require("sgbl.array.levels")

local provenance = {}

---The levels that the rows of a parameter stand for.
---@param fitted_on? sgbl.FittedOn
---@param parameter string
---@return string[]?
function provenance.levels_of(fitted_on, parameter)
  local column = fitted_on and fitted_on.indexed and fitted_on.indexed[parameter]
  return column and fitted_on and fitted_on.levels[column] or nil
end

---Names the rows of a parameter's value after its levels, if it has any. The list of names holds
---them again as `fitted`, which tells an index that every text must be among them. The
---slopes of a built-in regression are marked as a flat vector is, which they may be used as.
---@param fitted_on? sgbl.FittedOn
---@param parameter string
---@param value number|sgbl.Array
---@return any value
function provenance.name_rows(fitted_on, parameter, value)
  local list = provenance.levels_of(fitted_on, parameter)
  if parameter == "beta" and fitted_on and fitted_on.coding then
    return provenance.mark(value, fitted_on)
  elseif not list or type(value) == "number" or value.rows < #list then
    return value
  end
  local row_names = { fitted = list }
  for row = 1, value.rows do
    row_names[row] = list[row] or ""
  end
  return labels.change(value, "row_names", row_names)
end

---Puts the names of a matrix's rows and columns in place of its indices, as in "r[Oslo,slope]".
---@param names string[] one for each value of the blocks; changed in place
---@param axes? table<string, string[][]>
---@param blocks sgbl.Block[]
function provenance.name_by_axes(names, axes, blocks)
  for _, block in ipairs(axes and blocks or {}) do
    local own, place = axes and axes[block.name] or { {} }, block.offset
    for _, row in ipairs(own[1]) do
      for _, column in ipairs(own[2]) do
        place = place + 1
        names[place] = ("%s[%s,%s]"):format(block.name, row, column)
      end
    end
  end
end

---Notes on flat vectors of parameters, or on rows of them, what they were fitted on.
---@param points any an array; a lone number stays as it is
---@param fitted_on? sgbl.FittedOn
---@return any points
function provenance.mark(points, fitted_on)
  if fitted_on and fitted_on.signature and check.is_array(points) then
    return labels.change(points, "fitted_on", { signature = fitted_on.signature })
  end
  local coding = fitted_on and fitted_on.coding or {}
  local has_meaning = fitted_on and (next(fitted_on.levels or {}) or fitted_on.inputs)
    or coding.names
    or coding.target
  return has_meaning and check.is_array(points) and labels.change(points, "fitted_on", fitted_on)
    or points
end

local OTHER_LEVELS = "%s has other levels of %s than %s. Give sgbl.load the same option "
  .. "`levels` for every file"

local OTHER_FORMULA = "%s and %s come from different formulas, rows or priors, whose parameters "
  .. "are scaled differently. New rows go to the fit's own predict or log_predictive"

---Refuses two fits in which the same parameter would stand for different texts.
---@param caller string
---@param a? sgbl.FittedOn
---@param b? sgbl.FittedOn
---@param whose_a string such as "shard 2"
---@param whose_b string
function provenance.check_alike(caller, a, b, whose_a, whose_b)
  if a and b and a.signature and b.signature and a.signature ~= b.signature then
    check.fail(caller, OTHER_FORMULA, whose_a, whose_b)
  end
  for name, list in pairs(a and a.levels or {}) do
    local other = b and b.levels and b.levels[name]
    if other and not levels.same(list, other) then
      check.fail(caller, OTHER_LEVELS, whose_a, check.describe(name), whose_b)
    end
  end
end

---What the values of a built-in model stand for besides levels: its columns, then its classes.
---@param fitted_on? sgbl.FittedOn
---@return string[] columns
---@return string[]? classes
local function layout_of(fitted_on)
  local coding = fitted_on and fitted_on.coding or {}
  return coding.names or {}, coding.target and select(2, next(coding.target.levels or {}))
end

---Refuses a marked x for a model in which its values would stand for other texts.
---@param caller string
---@param fitted_on? sgbl.FittedOn the model's
---@param x any
function provenance.check_point(caller, fitted_on, x)
  local own_labels = fitted_on and labels_or_nil(x)
  local own = own_labels and own_labels.fitted_on
  if not own or own == fitted_on then
    return
  end
  provenance.check_alike(caller, own, fitted_on, "x", "the model")
  local own_columns, own_classes = layout_of(own)
  local columns, classes = layout_of(fitted_on)
  if own_classes and classes and not levels.same(own_classes, classes) then
    check.fail(caller, OTHER_LEVELS, "x", "y", "the model")
  end
  for position, name in ipairs(own_columns) do
    if name ~= columns[position] and levels.codes_in(columns)[name] then
      local problem = "x was fitted with column %s in another place than the model has it"
      check.fail(caller, problem, check.describe(name))
    end
  end
end

---The same for the value of one parameter.
---@param caller string
---@param fitted_on? sgbl.FittedOn the model's
---@param parameter string
---@param value any
function provenance.check_rows(caller, fitted_on, parameter, value)
  provenance.check_point(caller, fitted_on, value)
  local row_names = check.is_array(value) and labels.of(value).row_names or {}
  local list = provenance.levels_of(fitted_on, parameter)
  if fitted_on and list and row_names.fitted and not levels.same(list, row_names.fitted) then
    local column = check.describe(fitted_on.indexed[parameter])
    check.fail(caller, OTHER_LEVELS, "parameter " .. check.describe(parameter), column, "the model")
  end
end

provenance.rule = require("sgbl.array.fitted").rule

return provenance

---Checks the source of a formula's model, which may have come from a file.
local check = require("sgbl.check")
local families = require("sgbl.formula.families")
local levels = require("sgbl.array.levels")

local SOURCE = {
  text = { check.string, required = true },
  family = { check.string, required = true },
  link = { check.string, required = true },
  priors = { check.table, required = true },
  names = { check.strings, required = true },
  rows = { check.count, required = true },
  columns = { check.table, required = true },
}

local COLUMN = {
  values = { check.true_array, required = true },
  levels = { check.strings },
  is_logical = { check.boolean },
  is_alphabetical = { check.boolean },
  is_ordered = { check.boolean },
}

---@param caller string
---@param given any
---@return sgbl.FormulaSource
return function(caller, given)
  local source = check.options(caller, given, SOURCE)
  source.family, source.link = families.choose(caller, source.family, source.link)
  for name, column in pairs(source.columns) do
    local values = check.options(caller, column, COLUMN).values
    if not values.is_vector or #values ~= source.rows then
      check.fail(caller, "the stored column %s does not fit the others", check.describe(name))
    elseif column.levels then
      levels.check_codes(caller, name, values, #column.levels)
    end
  end
  return source
end

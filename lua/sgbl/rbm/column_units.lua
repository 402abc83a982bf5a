---The kind of each column: as the user states it, or as a table suggests it.
local arrays = require("sgbl.array")
local bare = require("sgbl.array.levels").bare
local check = require("sgbl.check")
local columns = require("sgbl.rbm.columns")
local labels = require("sgbl.array.labels")
local match = require("sgbl.coding.match")
local positions = require("sgbl.base.positions")
local spelling = require("sgbl.base.spelling")
local visible = require("sgbl.rbm.visible")

local column_units = {}

---A count of categories, or the numbers that they stand for. Two numbers make a bit.
---@alias sgbl.RbmColumnUnit "binary"|"gaussian"|"categorical"|integer|number[]

---Whole numbers are categories if there are so few, with so many rows for each.
local MOST_NUMBERED, ROWS_PER_NUMBER = 10, 4
---A text that differs in most rows is a name or a remark, and no category.
local MOST_TEXTS, FEW_TEXTS = 1000, 20
---So many columns of 0, 1 and 2, and this share of those that might be, make them all genotypes.
local FEWEST_GENOTYPES, GENOTYPE_SHARE = 10, 0.25
local MOST_CATEGORIES = 65536

local IS_NUMBERS = check.list_of("a list of numbers", check.number)
local IS_COUNT = check.integer_from(1, MOST_CATEGORIES)
local IS_UNIT = check.rule(
  '"binary", "gaussian", "categorical", a count of categories or a list of rising numbers',
  function(unit)
    if type(unit) ~= "table" then
      return unit == "binary"
        or unit == "gaussian"
        or unit == "categorical"
        or IS_COUNT.accepts(unit)
    end
    local rises = IS_NUMBERS.accepts(unit) and IS_COUNT.accepts(#unit)
    for place = 2, rises and #unit or 0 do
      rises = rises and unit[place] > unit[place - 1]
    end
    return rises
  end
)

---@class (private) sgbl.RbmColumnSeen
---@field name string for messages
---@field levels? string[]
---@field count integer of the values that are not missing
---@field distinct sgbl.Array

---@param data sgbl.Array
---@return sgbl.RbmColumnSeen[]
local function survey(data)
  local names, plain, seen = labels.of(data).names, bare(data), {}
  for column = 1, data.cols do
    local values = plain:column(column):to("double")
    values = values:take(values:isnan():eq(0):find())
    seen[column] = {
      name = names and check.describe(names[column]) or tostring(column),
      levels = labels.levels_at(data, column),
      count = #values,
      distinct = values:unique(),
    }
  end
  return seen
end

---@param column sgbl.RbmColumnSeen
---@param highest integer
---@return boolean
local function counts_up_to(column, highest)
  return not column.levels and column.distinct:eq(column.distinct:round():clamp(0, highest)):all()
end

---Among genotypes, a column that lacks one of the three here may have it in the next file.
---@param seen sgbl.RbmColumnSeen[]
---@return boolean
local function holds_genotypes(seen)
  local possible, certain = 0, 0
  for _, column in ipairs(seen) do
    if counts_up_to(column, 2) then
      possible, certain = possible + 1, certain + (#column.distinct == 3 and 1 or 0)
    end
  end
  return certain >= math.max(FEWEST_GENOTYPES, GENOTYPE_SHARE * possible)
end

---@param caller string
---@param column sgbl.RbmColumnSeen
---@param has_genotypes boolean
---@return sgbl.RbmColumnUnit
local function suggest(caller, column, has_genotypes)
  local distinct = column.distinct
  if column.levels then
    local texts = #column.levels
    if texts > MOST_TEXTS or texts > FEW_TEXTS and 2 * #distinct > column.count then
      local problem = "column %s has %d texts in %d rows, too many for categories: leave it out, "
        .. 'or name it as "categorical" in option "column_units"'
      check.fail(caller, problem, column.name, texts, column.count)
    end
    return texts == 2 and "binary" or texts
  elseif counts_up_to(column, has_genotypes and 2 or 1) then
    return has_genotypes and { 0, 1, 2 } or "binary"
  end
  local are_few = #distinct == 2
    or #distinct <= MOST_NUMBERED and distinct:eq(distinct:round()):all()
  local are_repeated = column.count >= ROWS_PER_NUMBER * #distinct or counts_up_to(column, 2)
  return are_few and are_repeated and distinct:isfinite():all() and distinct:totable() or "gaussian"
end

---Numbers that are the unit's own codes need no list.
---@param unit sgbl.RbmColumnUnit
---@return sgbl.RbmColumnUnit
local function simplest(unit)
  if type(unit) ~= "table" then
    return type(unit) == "number" and math.floor(unit) or unit
  elseif #unit == 2 then
    return unit[1] == 0 and unit[2] == 1 and "binary" or { unit[1], unit[2] }
  end
  local list = table.move(unit, 1, #unit, 1, {})
  return arrays.vector(list):eq(arrays.range(#list)):all() and #list or list
end

---@param caller string
---@param given table
---@param names? string[]
---@param count integer of the columns
---@return table<integer, sgbl.RbmColumnUnit>
local function by_position(caller, given, names, count)
  local stated, place_of = {}, positions(names)
  for key, unit in pairs(given) do
    local column = place_of[key] or check.integer_from(1, count).accepts(key) and key
    if not column then
      local hint = type(key) == "string" and spelling.short_hint(key, place_of) or ""
      check.fail(
        caller,
        'option "column_units": there is no column %s%s',
        check.describe(key),
        hint
      )
    end
    stated[column] = check.argument(caller, "the unit of column " .. key, unit, IS_UNIT)
  end
  return stated
end

---@param caller string
---@param given table by position, or with `data` by name too
---@param data? sgbl.Array which decides what is not given
---@param otherwise? string the unit of every column that is not given
---@return sgbl.RbmColumnUnit[]
local function choose(caller, given, data, otherwise)
  local count = data and data.cols or #given
  if count == 0 then
    check.fail(caller, 'option "column_units" needs a unit for each column, or option "data"')
  end
  local units = by_position(caller, given, data and labels.of(data).names, count)
  local seen = data and survey(data) or {}
  local has_genotypes = holds_genotypes(seen)
  for place = 1, count do
    local column, unit = seen[place], units[place] or otherwise
    if not column and (unit == nil or unit == "categorical") then
      local problem = 'column %d needs a count of categories or another unit, or option "data"'
      check.fail(caller, problem, place)
    elseif unit == "categorical" and column.count > 0 then
      unit = column.levels and #column.levels or column.distinct:totable()
      check.argument(caller, "the categories of column " .. column.name, unit, IS_UNIT)
    elseif unit == nil or unit == "categorical" then
      unit = suggest(caller, column, has_genotypes)
    end
    if column and column.levels and (unit == "gaussian" or type(unit) == "table") then
      check.fail(caller, "column %s holds texts, but its unit takes numbers", column.name)
    end
    units[place] = simplest(unit --[[@as sgbl.RbmColumnUnit]])
  end
  return units
end

---@param units sgbl.RbmColumnUnit[]
---@return ("binary"|"gaussian"|integer)[]
local function kinds_of(units)
  local kinds = {}
  for column, unit in ipairs(units) do
    kinds[column] = type(unit) ~= "table" and unit or #unit == 2 and "binary" or #unit
  end
  return kinds
end

---Settles the visible layer from the options that may state or imply it.
---@param caller string
---@param chosen table changed in place
function column_units.settle(caller, chosen)
  local data = chosen.data and match.to_array(caller, 'option "data"', chosen.data)
  local stated, count = chosen.visible_units, chosen.visible
  local is_by_column = chosen.column_units or data and stated ~= "spin" and not chosen.categories
  if is_by_column then
    local otherwise = data and stated ~= "mixed" and stated ~= "spin" and stated or nil
    local categories = chosen.categories
    chosen.column_units = choose(caller, chosen.column_units or {}, data, otherwise)
    visible.describe(chosen, kinds_of(chosen.column_units))
    local is_default = otherwise or not stated or stated == "mixed"
    if not (is_default or stated == chosen.visible_units) then
      check.fail(caller, 'visible_units = "%s" contradicts option "column_units"', stated)
    elseif categories and categories ~= chosen.categories then
      check.fail(caller, 'option "categories" contradicts option "column_units"')
    end
  elseif stated == "mixed" then
    check.fail(caller, 'visible_units = "mixed" needs option "data" or "column_units"')
  else
    chosen.visible_units, chosen.visible = stated or "binary", data and data.cols or count
  end
  if count and count ~= chosen.visible then
    check.fail(caller, 'option "visible" is %d, but there are %d columns', count, chosen.visible)
  end
  -- Bits cannot follow the correlations of real columns, which real hidden units do.
  local has_real_pairs = data and not chosen.weights and visible.layout(chosen).is_real:sum() > 1
  chosen.hidden_units = chosen.hidden_units or has_real_pairs and "drelu" or "binary"
  if data then
    columns.adopt(chosen, data)
  end
end

return column_units

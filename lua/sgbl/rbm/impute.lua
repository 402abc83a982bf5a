---`Rbm:impute` and `Rbm:predict`: what the known values of a row say of the others.
local arrays = require("sgbl.array")
local bare = require("sgbl.array.levels").bare
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local columns = require("sgbl.rbm.columns")
local holes = require("sgbl.rbm.holes")
local join = require("sgbl.base.join")
local labels = require("sgbl.array.labels")
local match = require("sgbl.coding.match")
local positions = require("sgbl.base.positions")
local spelling = require("sgbl.base.spelling")
local strict = require("sgbl.base.strict")
local units = require("sgbl.rbm.units")
local visible = require("sgbl.rbm.visible")

local impute = {}

---@class sgbl.RbmImputation
---@field probabilities? sgbl.Array a column for each bit and for each category, such as "town=Lund"
---@field sds? sgbl.Array a column for each real one; 0 where the value is known
---@field stderr sgbl.Array the largest standard error of each row's probabilities; 0 if exact
---@field warnings string[]

---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array filled in the model's codes
---@return table<string, sgbl.Array> results whose `means` and `sds` have a column for each input
local function fill(caller, own, rows, options)
  rows = rows:to("double")
  local layout, is_hole = visible.layout(own), rows:isnan()
  local complete = arrays.where(is_hole, 1, rows) -- every kind of unit can be 1
  call(caller, "free_energy", own, complete) -- checks the codes, before they serve as positions
  local known = visible.as_inputs(own, complete):to("double")
  local as_chances = units.visible(own).as_chances
  local results = { means = (as_chances and as_chances(known) or known):copy() }
  results.sds = own.visible_sd and arrays.zeros(rows.rows, layout.inputs)
  local _, tolerance = holes.sum_out(caller, own, rows, results, options)
  results.errors:scale(tolerance)

  local is_bit = visible.by_input(own, 1 - layout.is_categorical - layout.is_real)
  local fields = (results.means - is_bit / 2):ediv(own.visible_sd or 1)
  return arrays.where(is_hole, visible.likeliest(own, fields), rows), results
end

---@param own sgbl.RbmModel
---@param column integer
---@return string[] names of its states, as the user writes them; none if it is real
local function state_names(own, column)
  local layout = visible.layout(own)
  local levels = own.names and own.levels and own.levels[own.names[column]]
  if levels then
    return columns.padded(levels, assert(columns.most_texts(own, column)))
  end
  local numbers = columns.values(own, column)
    or layout.is_categorical[column] == 1 and arrays.range(layout.sizes[column]):totable()
    or layout.is_real[column] == 0 and { units.visible(own).lowest or 0, 1 }
  local names = {}
  for place, number in ipairs(numbers or {}) do
    names[place] = ("%.15g"):format(number)
  end
  return names
end

---@param own sgbl.RbmModel
---@return string[] names of the rows of the weights, such as "age", "car=yes" and "town=Lund"
function impute.input_names(own)
  local names, is_categorical = {}, visible.layout(own).is_categorical
  for column, name in ipairs(own.names or match.numbered(own.visible)) do
    local states = state_names(own, column)
    if is_categorical[column] == 1 then
      for _, state in ipairs(states) do
        names[#names + 1] = name .. "=" .. state
      end
    else
      names[#names + 1] = columns.values(own, column) and name .. "=" .. states[2] or name
    end
  end
  return names
end

---@param caller string
---@param own sgbl.RbmModel
---@param data any
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array
---@return sgbl.RbmImputation
function impute.rows(caller, own, data, options)
  local filled, results = fill(caller, own, columns.rows(caller, "data", own, data), options)
  local row_names = check.is_array(data) and not data.is_vector and labels.of(data).row_names or nil
  local is_real, names = visible.real_inputs(own), impute.input_names(own)

  ---@param values sgbl.Array
  ---@param inputs sgbl.Array
  ---@return sgbl.Array?
  local function part(values, inputs)
    return #inputs > 0
        and labels.set(values, { names = names, row_names = row_names }):columns(inputs)
      or nil
  end

  local details = strict.record("sgbl.RbmImputation", {
    probabilities = part(results.means, is_real:eq(0):find()),
    sds = part(results.sds, is_real:find()),
    stderr = results.errors,
    warnings = options.warnings,
  })
  return labels.change(columns.label(own, filled), "row_names", row_names), details
end

---@param list? any[]
---@param place integer
---@return any[]?
local function without(list, place)
  local rest = labels.copy_list(list)
  if rest then
    table.remove(rest, place)
  end
  return rest
end

---The rows with holes in one column, which the data need not have.
---@param caller string
---@param own sgbl.RbmModel
---@param data any
---@param column integer
---@return sgbl.Array
local function hide(caller, own, data, column)
  local given = columns.to_array(caller, "data", data)
  local others = without(arrays.range(own.visible):totable(), column) --[[@as integer[] ]]
  if given.is_vector and own.visible > 2 then
    given = bare(given):copy():reshape(1, #given)
  end
  local is_named = own.names and match.is_header(labels.of(given).names)
  given = not is_named and given.cols == own.visible and given:columns(others) or given
  local rest = join(own, { visible = #others })
  rest.names, rest.column_units = without(own.names, column), without(own.column_units, column)
  local known = columns.rows(caller, "data", rest, given):to("double")
  local blank = arrays.zeros(known.rows, 1):fill(0 / 0)
  table.insert(others, column)
  return arrays
    .concat({ known, blank }, { over = "columns" })
    :columns(arrays.vector(others):argsort())
end

---@param caller string
---@param own sgbl.RbmModel
---@param data any
---@param target any
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array values
---@return sgbl.Array spread
function impute.column(caller, own, data, target, options)
  local place_of = positions(own.names)
  local column = place_of[target]
  if type(target) == "string" and not column then
    local hint = spelling.short_hint(target, place_of)
    check.fail(caller, "the RBM has no column %s%s", check.describe(target), hint)
  elseif own.visible == 1 then
    check.fail(caller, "the RBM has no other column to predict from")
  end
  column = column or check.argument(caller, "column", target, check.integer_from(1, own.visible))
  local filled, results = fill(caller, own, hide(caller, own, data, column), options)
  local values, layout = columns.label(own, filled):column(column):copy(), visible.layout(own)
  local first = layout.first_input[column]
  if layout.is_real[column] == 1 then
    return values, results.sds:column(first):copy()
  end
  local chances = results.means:columns(arrays.range(first, first + layout.sizes[column] - 1))
  if layout.is_categorical[column] == 0 then
    chances = arrays.concat({ 1 - chances, chances }, { over = "columns" })
  end
  return values, labels.set(chances, { names = state_names(own, column) })
end

return impute

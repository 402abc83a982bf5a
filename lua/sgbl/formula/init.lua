---Regressions that are written as formulas.
local FormulaModel = require("sgbl.formula.methods")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local checksum = require("sgbl.native.checksum")
local class = require("sgbl.model.class")
local columns = require("sgbl.formula.columns")
local draws_class = require("sgbl.draws.class")
local factors = require("sgbl.formula.factors")
local families = require("sgbl.formula.families")
local frame = require("sgbl.formula.frame")
local join = require("sgbl.base.join")
local layouts = require("sgbl.formula.layout")
local log = require("sgbl.log")
local maker = require("sgbl.formula.model").maker
local positions = require("sgbl.base.positions")
local predict = require("sgbl.formula.predict")
local priors = require("sgbl.formula.priors")
local response = require("sgbl.formula.response")
local runtime = require("sgbl.native.runtime")
local sorted_keys = require("sgbl.base.sorted_keys")
local terms = require("sgbl.formula.terms")

local formula = {}

---It rises when the unconstrained parameters change their meaning.
local COORDINATES = 1

---@type table<sgbl.FormulaSource, sgbl.FormulaModel>
local rebuilt = setmetatable({}, { __mode = "k" })

---The parameters are standardized by the data, so a vector of one model means nothing in another.
---@param source sgbl.FormulaSource
---@return string
local function signature_of(source)
  local parts = { COORDINATES, source.text, source.family, source.link }
  for _, name in ipairs(sorted_keys(source.columns)) do
    local values = source.columns[name].values
    parts[#parts + 1] = checksum(arrays.where(values:isnan(), math.huge, values))
  end
  for _, key in ipairs(sorted_keys(source.priors)) do
    parts[#parts + 1] = key
  end
  return table.concat(parts, " ")
end

---@param layout sgbl.FormulaLayout
---@return string[] notes on what was left out, and on what may be a slip
local function notes_of(layout)
  local rows, notes = layout.frame, {}
  if rows.gaps[1] then
    local gaps, all = table.concat(rows.gaps, " or "), rows.scope.rows
    notes[1] = ("left out %d of %d rows, which lack %s"):format(all - rows.rows, all, gaps)
  end
  if layout.aliased[1] then
    local shown = table.concat(layout.aliased, ", ", 1, math.min(#layout.aliased, 10))
    local rest = #layout.aliased > 10 and (" and %d more"):format(#layout.aliased - 10) or ""
    notes[#notes + 1] = ("dropped %s%s, which other columns add up to"):format(shown, rest)
  end
  for _, name in ipairs(sorted_keys(layout.source.columns)) do
    local first, second = factors.look_alikes(layout.source.columns[name].levels or {})
    if first then
      local note = "%s has both %s and %s, which count as two levels"
      notes[#notes + 1] = note:format(name, check.describe(first), check.describe(second))
    end
  end
  return notes
end

---@param layout sgbl.FormulaLayout
---@param chosen table<string, string> the priors
---@return string
local function description_of(layout, chosen)
  local source = layout.source
  local facts =
    { ("%s family, %s link"):format(source.family, source.link), layout.frame.rows .. " rows" }
  for _, grouping in ipairs(layout.groupings) do
    facts[#facts + 1] = ("%d groups of %s"):format(#grouping.levels, grouping.name)
  end
  local lines = { "sgbl.Model (regression): " .. source.text, table.concat(facts, "; ") }
  for _, note in ipairs(notes_of(layout)) do
    lines[#lines + 1] = note
  end
  return runtime.printable(table.concat(lines, "\n") .. "\npriors:\n" .. tostring(chosen), true)
end

---The source with other values in the columns of its response, for `sgbl.calibrate`.
---@param caller string
---@param layout sgbl.FormulaLayout
---@param changed table<string, any> a value for each row of the model
---@return sgbl.FormulaSource
---@return sgbl.FormulaResponse
local function with_response(caller, layout, changed)
  local source, given = join(layout.source), columns.table_of(caller, changed)
  local function is_column(name)
    return source.columns[name]
  end
  local predictors, grouping = terms.variables(layout.formula, true)
  local is_fixed = positions(
    frame.columns_of(table.move(grouping, 1, #grouping, #predictors + 1, predictors), is_column)
  )
  source.columns = join(source.columns)
  for _, name in ipairs(given.names) do
    if is_fixed[name] or not is_column(name) or given.rows ~= layout.frame.rows then
      local problem = "expected new values of the response for %d rows, got %d of %s"
      check.fail(caller, problem, layout.frame.rows, given.rows, check.describe(name))
    end
    local own = join(source.columns[name])
    own.values = own.values:copy()
    own.values[layout.frame.row_numbers] = given.get(name).values
    source.columns[name] = own
  end
  local rows = layouts.frame(caller, source, layout.formula, layout.frame.scope.constants)
  return source, response.read(rows, layout.formula.response, source.family, layout.response.levels)
end

---@param caller string
---@param source sgbl.FormulaSource
---@param data sgbl.FormulaTable|{ reading?: table } the whole table, while it is at hand
---@return sgbl.FormulaModel
local function build(caller, source, data)
  local layout = layouts.of(caller, source)
  local make, chosen = maker(caller, layout)
  local kept, signature = layout.frame.row_numbers, signature_of(source)
  local function finish(own, read)
    local model = make(read) --[[@as sgbl.FormulaModel]]
    local kind = class.kind_of(model)
    kind.label, kind.methods, kind.text = "regression", FormulaModel, description_of(layout, chosen)
    kind.fitted_on = { formula = own, reading = data.reading, signature = signature }
    kind.wants_recentering = true
    kind.fitted_on.is_derived = own ~= source or nil
    kind.response, kind.row_numbers = { name = read.name, levels = read.levels }, kept
    function kind.column(name)
      local column = source.columns[name] or data.get and data.get(name)
      return column and columns.labeled(name, column):take(kept)
    end
    function kind.with_data(changed)
      return finish(with_response(caller, layout, changed))
    end
    model.family, model.link = source.family, source.link
    model.priors, model.reading = chosen, kind.fitted_on.reading
    model.predictors, model.aliased =
      { table.unpack(layout.basis.names) }, { table.unpack(layout.aliased) }
    model.row_numbers, model.left_out = kept:copy(), source.rows - #kept
    return model
  end
  return finish(source, layout.response)
end

local NO_FUNCTION = "a formula takes its levels and scales from one table, so `data` cannot be a "
  .. "function; a method's option `shards` splits the rows"

local RULES = {
  data = { check.either(check.table, check.array), required = true },
  family = { check.string, default = "gaussian" },
  link = { check.string },
  priors = { check.table, default = {} },
}

---`sgbl.models.regression`.
---@param caller string
---@param text any
---@param options any
---@return sgbl.FormulaModel
function formula.new(caller, text, options)
  if draws_class.rule.accepts(text) and (text.fitted_on or {}).formula then
    check.options(caller, options, {})
    return formula.rebuild(caller, text)
  end
  check.argument(caller, "the formula", text, check.string)
  if type(options) == "table" and type(options.data) == "function" then
    check.fail(caller, NO_FUNCTION)
  end
  options = check.options(caller, options, RULES)
  local data = columns.table_of(caller, options.data)
  local parsed = terms.parse(caller, text, data.names)
  local source = { text = text, names = data.names, rows = data.rows }
  source.family, source.link = families.choose(caller, options.family, options.link)
  if source.family == "binomial" and not (parsed.response.trials or parsed.response.failures) then
    source.family = "bernoulli"
  end
  source.priors = priors.texts(caller, options.priors)
  local names = frame.columns_of(select(2, layouts.variables(parsed)), data.get)
  source.columns = columns.read(caller, data, names)
  local model = build(caller, source, data)
  for _, note in ipairs(notes_of(layouts.of(caller, source))) do
    log.on_root(log.info, "%s: %s", caller, note)
  end
  return model
end

---The model that draws were fitted to, from what they store.
---@param caller string
---@param draws sgbl.Draws
---@return sgbl.FormulaModel
function formula.rebuild(caller, draws)
  local source = draws.fitted_on.formula --[[@as sgbl.FormulaSource]]
  rebuilt[source] = rebuilt[source] or build(caller, source, { reading = draws.reading })
  return rebuilt[source]
end

---`Draws:predict`, when it is given rows.
---@param caller string
---@param draws sgbl.Draws
---@param data any
---@param options any
---@return sgbl.Array mean
---@return sgbl.Array sd
function formula.predict(caller, draws, data, options)
  local layout = layouts.of(caller, draws.fitted_on.formula)
  return predict.moments({
    caller = caller,
    layout = layout,
    draws = draws,
    data = data,
    options = options,
  })
end

return formula

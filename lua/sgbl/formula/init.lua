---Regressions that are written as formulas.
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local columns = require("sgbl.formula.columns")
local draws_class = require("sgbl.draws.class")
local families = require("sgbl.formula.families")
local frame = require("sgbl.formula.frame")
local join = require("sgbl.base.join")
local layouts = require("sgbl.formula.layout")
local log = require("sgbl.log")
local maker = require("sgbl.formula.model").maker
local new_rows = require("sgbl.formula.new_rows")
local positions = require("sgbl.base.positions")
local predict = require("sgbl.formula.predict")
local priors = require("sgbl.formula.priors")
local response = require("sgbl.formula.response")
local runtime = require("sgbl.native.runtime")
local stored = require("sgbl.formula.stored")
local terms = require("sgbl.formula.terms")

local formula = {}

---A model made by `sgbl.models.regression`.
---@class sgbl.FormulaModel: sgbl.Model
---@field priors table<string, string> by parameter; it prints as a list
---@field predictors string[] the design's columns, as R names them
---@field aliased string[] those that were dropped, since the others add up to them
---@field row_numbers sgbl.Array the table's rows that the model has
---@field left_out integer the rows that were incomplete
local FormulaModel = {}

---Draws may outlive their model, and are then asked again and again.
---@type table<sgbl.FormulaSource, sgbl.FormulaLayout>
local known_layouts = setmetatable({}, { __mode = "k" })

---@type table<sgbl.FormulaSource, sgbl.FormulaModel>
local rebuilt = setmetatable({}, { __mode = "k" })

---@param caller string
---@param source any from a model, or from a file
---@return sgbl.FormulaLayout
local function layout_of(caller, source)
  known_layouts[source] = known_layouts[source] or layouts.new(caller, stored(caller, source))
  return known_layouts[source]
end

local IS_FORMULA_MODEL = check.rule("a model of a formula", function(value)
  return class.rule.accepts(value) and (class.kind_of(value).fitted_on or {}).formula ~= nil
end)

---Draws know what they were fitted to, which counts even if the model has other rows.
---@param caller string
---@param model any
---@param at any
---@param data any
---@param options any
---@return sgbl.PredictionJob
local function job_of(caller, model, at, data, options)
  check.argument(caller, "self", model, IS_FORMULA_MODEL)
  if check.is_array(at) then
    at = require("sgbl.draws").draws(at.is_vector and at:reshape(1, #at) or at, { model = model })
  end
  check.argument(caller, "the draws", at, draws_class.rule)
  local source = (at.fitted_on or {}).formula or class.kind_of(model).fitted_on.formula
  return {
    caller = caller,
    layout = layout_of(caller, source),
    draws = at,
    data = data,
    options = options,
  }
end

---The expected response of each row, averaged over the draws, and its posterior standard deviation.
---It is a probability for the Bernoulli and binomial families, and a matrix of them for categories.
---A group that the fit never saw gets new effects at each draw. An incomplete row gets NaN.
---```lua
---local data = { y = { 1, 2, 4, 3, 7, 6 }, x = { 1, 2, 3, 4, 5, 6 } }
---local model = sgbl.models.regression("y ~ x", { data = data })
---print(model:predict(sgbl.find_mode(model), { x = { 7, 8 } }))
---```
---@param at sgbl.Draws|sgbl.Array draws, one unconstrained vector, or a matrix with one in each row
---@param data? any rows to predict, in any form that the model takes (default: its own)
---@param options? sgbl.FormulaPredictOptions
---@return sgbl.Array mean
---@return sgbl.Array sd
function FormulaModel:predict(at, data, options)
  return predict.moments(job_of("FormulaModel:predict", self, at, data, options))
end

---New outcomes, without censoring: a row for each draw, and a column for each row of the data.
---Categories are their codes from 1, and two texts are 0 and 1.
---```lua
---local model = sgbl.models.regression("y ~ 1", { data = { y = { 3, 0, 5 } }, family = "poisson" })
---print(model:simulate(model:unconstrain({ b_Intercept = 1 }), nil, { seed = 1 }))
---```
---@param at sgbl.Draws|sgbl.Array as for `predict`
---@param data? any
---@param options? sgbl.FormulaPredictOptions
---@return sgbl.Array
function FormulaModel:simulate(at, data, options)
  return predict.outcomes(job_of("FormulaModel:simulate", self, at, data, options))
end

---The design matrix of complete rows, as R's `model.matrix` gives it, less any aliased columns.
---```lua
---local data = { y = { 1, 2, 4, 3, 7 }, x = { 1, 2, 3, 4, 5 }, f = { "a", "b", "a", "b", "a" } }
---print(sgbl.models.regression("y ~ x * f", { data = data }):design())
---```
---@param data? any (default: the model's own rows)
---@return sgbl.Array X sparse if it is mostly the indicators of many levels
function FormulaModel:design(data)
  local caller = "FormulaModel:design"
  check.argument(caller, "self", self, IS_FORMULA_MODEL)
  local layout = layout_of(caller, class.kind_of(self).fitted_on.formula)
  local rows = new_rows.frame(caller, layout, data, { groups = false })
  if data ~= nil and rows.gaps[1] then
    check.fail(caller, "%s has missing values", rows.gaps[1])
  end
  return new_rows.design(layout, rows):copy():set_labels({ names = layout.basis.names })
end

---@param layout sgbl.FormulaLayout
---@return string[] notes on what was left out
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
---@param data? sgbl.FormulaTable the whole table, while it is at hand
---@return sgbl.FormulaModel
local function build(caller, source, data)
  local layout = layout_of(caller, source)
  local make, chosen = maker(caller, layout)
  local kept = layout.frame.row_numbers
  local function finish(own, read)
    local model = make(read) --[[@as sgbl.FormulaModel]]
    local kind = class.kind_of(model)
    kind.label, kind.methods, kind.text = "regression", FormulaModel, description_of(layout, chosen)
    kind.fitted_on = { formula = own, reading = data and data.reading }
    kind.fitted_on.is_derived = own ~= source or nil
    kind.response, kind.row_numbers = { name = read.name, levels = read.levels }, kept
    function kind.column(name)
      local column = source.columns[name] or data and data.get(name)
      return column and columns.labeled(name, column):take(kept)
    end
    function kind.with_data(changed)
      return finish(with_response(caller, layout, changed))
    end
    model.priors, model.reading = chosen, kind.fitted_on.reading
    model.predictors, model.aliased =
      { table.unpack(layout.basis.names) }, { table.unpack(layout.aliased) }
    model.row_numbers, model.left_out = kept:copy(), source.rows - #kept
    return model
  end
  return finish(source, layout.response)
end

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
  check.argument(caller, "the formula", text, check.string)
  if type(options) == "table" and type(options.data) == "function" then
    check.fail(
      caller,
      "a formula takes its levels and scales from one table, so `data` cannot be "
        .. "a function; a method's option `shards` splits the rows"
    )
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
  for _, note in ipairs(notes_of(layout_of(caller, source))) do
    log.on_root(log.info, "%s: %s", caller, note)
  end
  return model
end

---The model that draws were fitted to, from what they store.
---@param caller string
---@param draws sgbl.Draws
---@return sgbl.FormulaModel
function formula.rebuild(caller, draws)
  local source = draws.fitted_on.formula
  rebuilt[source] = rebuilt[source] or build(caller, source)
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
  local layout = layout_of(caller, draws.fitted_on.formula)
  return predict.moments({
    caller = caller,
    layout = layout,
    draws = draws,
    data = data,
    options = options,
  })
end

return formula

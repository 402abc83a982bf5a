---What the model of a formula can do beyond other models.
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local draws_class = require("sgbl.draws.class")
local errors = require("sgbl.errors")
local layouts = require("sgbl.formula.layout")
local new_rows = require("sgbl.formula.new_rows")
local predict = require("sgbl.formula.predict")

---A model made by `sgbl.models.regression`.
---@class sgbl.FormulaModel: sgbl.Model
---@field family string
---@field link string
---@field priors table<string, string> by parameter; it prints as a list
---@field predictors string[] the design's columns, as R names them
---@field aliased string[] those that were dropped, since the others add up to them
---@field row_numbers sgbl.Array the table's rows that the model has
---@field left_out integer the rows that were incomplete
local FormulaModel = {}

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
  if check.is_array(at) and #at.shape <= 2 then
    local points = at.is_vector and #at > 0 and at:reshape(1, #at) or at
    at = errors.relay(caller, "", require("sgbl.draws").draws, points, { model = model })
  end
  check.argument(caller, "the draws", at, draws_class.rule)
  local source = (at.fitted_on or {}).formula or class.kind_of(model).fitted_on.formula
  return {
    caller = caller,
    layout = layouts.of(caller, source),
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

---The log of each row's density, averaged over the draws: the score of rows that were held out.
---An incomplete row gets NaN.
---```lua
---local model = sgbl.models.regression("y ~ 1", { data = { y = { 3, 0, 5 } }, family = "poisson" })
---print(model:log_predictive(model:unconstrain({ b_Intercept = 1 }), { y = { 2, 9 } }))
---```
---@param at sgbl.Draws|sgbl.Array as for `predict`
---@param data? any with the response
---@param options? sgbl.FormulaPredictOptions
---@return sgbl.Array
function FormulaModel:log_predictive(at, data, options)
  return predict.log_densities(job_of("FormulaModel:log_predictive", self, at, data, options))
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
  local layout = layouts.of(caller, class.kind_of(self).fitted_on.formula)
  local rows = new_rows.frame(caller, layout, data, { groups = false })
  if data ~= nil and rows.gaps[1] then
    check.fail(caller, "%s has missing values", rows.gaps[1])
  end
  return new_rows.design(layout, rows):copy():set_labels({ names = layout.basis.names })
end

return FormulaModel

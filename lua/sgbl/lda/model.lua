---What the parts of LDA share: the checks of a model, and calls into C with its parameters.
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local native = require("sgbl.native.lda")
local priors = require("sgbl.lda.priors")
local vocabulary = require("sgbl.corpus.vocabulary")

local model = {}

model.prior_rule = check.number_that("a number from 1e-10 to 1e6", function(value)
  return value >= 1e-10 and value <= 1e6
end)

local IS_DOUBLES = check.rule("a matrix of doubles, words x topics", function(value)
  return check.is_array(value)
    and not value.is_vector
    and value.storage == "double"
    and value.rows > 0
    and value.cols > 0
end)

---@class sgbl.LdaLocalOptions
---@field local_iterations? integer the most updates of a document's proportions (default 100)
---@field local_tolerance? number the mean change of topic counts that ends them (default 0.001)

---Adds the options of the local step to a table of rules, and returns that.
---@param rules table<string, sgbl.OptionRule>
---@return table<string, sgbl.OptionRule>
function model.with_local_rules(rules)
  rules.local_iterations = { check.integer_from(1, 100000), default = 100 }
  rules.local_tolerance = { check.nonnegative, default = 1e-3 }
  return rules
end

---@param caller string
---@param alpha any
---@param topics integer
local function check_alpha(caller, alpha, topics)
  if not check.is_array(alpha) then
    check.argument(caller, "alpha", alpha, model.prior_rule)
  elseif not alpha.is_vector or #alpha ~= topics then
    local format = "expected a number, or one for each of the %d topics, as alpha, got %s"
    check.fail(caller, format, topics, check.describe(alpha))
  else
    check.argument(caller, "each value of alpha", alpha:min(), model.prior_rule)
    check.argument(caller, "each value of alpha", alpha:max(), model.prior_rule)
  end
end

---Checks the fields of a model or of its state, which users and files may have changed.
---@param caller string
---@param fields table
---@return table fields
function model.check(caller, fields)
  local weights = check.argument(caller, "the weights", fields.weights, IS_DOUBLES)
  check_alpha(caller, fields.alpha, weights.cols)
  check.argument(caller, "eta", fields.eta, model.prior_rule)
  if fields.seed ~= nil then
    check.argument(caller, "the seed", fields.seed, check.seed)
  end
  if fields.automatic ~= nil then
    check.argument(caller, "the automatic priors", fields.automatic, check.table)
  end
  if fields.reading ~= nil then
    check.argument(caller, "the reading", fields.reading, check.table)
  end
  if fields.variance ~= nil then
    local variance = check.argument(caller, "the variance", fields.variance, IS_DOUBLES)
    if variance.rows ~= weights.rows or variance.cols ~= weights.cols then
      local format = "the variance is %s, but the weights are %s"
      check.fail(caller, format, check.describe(variance), check.describe(weights))
    end
  end
  if fields.vocabulary ~= nil then
    check.argument(caller, "the vocabulary", fields.vocabulary, vocabulary.list_rule)
    vocabulary.check_size(caller, "the model", fields.vocabulary, weights.rows)
  end
  return fields
end

---@param caller string
---@param name string of the C function
---@param lda { weights: sgbl.Array, alpha: number|sgbl.Array, eta: number }
---@param ... any
---@return any ...
function model.call(caller, name, lda, ...)
  return call_as(caller, native[name], lda.weights, priors.alpha_by_topic(lda), lda.eta, ...)
end

---The same for a function that runs the local step.
---@param caller string
---@param name string
---@param lda sgbl.Lda
---@param counts sgbl.Array
---@param options sgbl.LdaLocalOptions checked
---@param ... any
---@return any ...
function model.solve(caller, name, lda, counts, options, ...)
  local iterations, tolerance = options.local_iterations, options.local_tolerance
  return model.call(caller, name, lda, counts, iterations, tolerance, ...)
end

return model

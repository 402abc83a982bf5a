---What each update rule takes and keeps. The arithmetic and the defaults are in src/optim, under
---the same names.
local check = require("sgbl.check")
local native = require("sgbl.native.optim")

---@class sgbl.UpdateRule
---@field learning_rate? number the default
---@field options table<string, sgbl.OptionRule> besides the common ones
---@field accumulators string[] their names in a state; a momentum above 0 adds "velocity"

---@type table<string, sgbl.UpdateRule>
local rules = {
  ssd = {
    options = { momentum = { check.fraction }, rank = { check.either(check.count, check.off) } },
    accumulators = {},
  },
  sgd = {
    options = { momentum = { check.fraction } },
    accumulators = {},
  },
  adagrad = {
    options = { epsilon = { check.positive } },
    accumulators = { "sum_square" },
  },
  rmsprop = {
    options = {
      memory = { check.fraction },
      epsilon = { check.positive },
    },
    accumulators = { "mean_square" },
  },
  adadelta = {
    options = {
      memory = { check.fraction },
      epsilon = { check.positive },
    },
    accumulators = { "mean_square", "mean_square_step" },
  },
  adam = {
    options = {
      beta1 = { check.fraction },
      beta2 = { check.fraction },
      epsilon = { check.positive },
    },
    accumulators = { "mean", "mean_square" },
  },
  rmsspectral = {
    options = {
      memory = { check.fraction },
      epsilon = { check.positive },
    },
    accumulators = { "mean_square" },
  },
}

for method, rule in pairs(rules) do
  local defaults = native.defaults(method)
  rule.learning_rate = defaults.learning_rate
  for key, option in pairs(rule.options) do
    option.default = defaults[key]
  end
end

return rules

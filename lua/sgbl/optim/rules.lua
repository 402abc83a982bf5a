---What each update rule takes and keeps. The arithmetic is in src/optim, under the same names.
local check = require("sgbl.check")

---@class sgbl.UpdateRule
---@field learning_rate number the default
---@field options table<string, sgbl.OptionRule> besides the common ones
---@field accumulators string[] their names in a state; a momentum above 0 adds "velocity"

---@type table<string, sgbl.UpdateRule>
return {
  ssd = {
    learning_rate = 1,
    options = { momentum = { check.fraction, default = 0 } },
    accumulators = {},
  },
  sgd = {
    learning_rate = 0.01,
    options = { momentum = { check.fraction, default = 0 } },
    accumulators = {},
  },
  adagrad = {
    learning_rate = 0.01,
    options = { epsilon = { check.positive, default = 1e-10 } },
    accumulators = { "sum_square" },
  },
  rmsprop = {
    learning_rate = 0.01,
    options = {
      memory = { check.fraction, default = 0.99 },
      epsilon = { check.positive, default = 1e-8 },
    },
    accumulators = { "mean_square" },
  },
  adadelta = {
    learning_rate = 1,
    options = {
      memory = { check.fraction, default = 0.9 },
      epsilon = { check.positive, default = 1e-6 },
    },
    accumulators = { "mean_square", "mean_square_step" },
  },
  adam = {
    learning_rate = 0.001,
    options = {
      beta1 = { check.fraction, default = 0.9 },
      beta2 = { check.fraction, default = 0.999 },
      epsilon = { check.positive, default = 1e-8 },
    },
    accumulators = { "mean", "mean_square" },
  },
  rmsspectral = {
    learning_rate = 1e-4,
    options = {
      memory = { check.fraction, default = 0.99 },
      -- The step is not zero where the gradient is, and a tiny epsilon would make it huge there.
      epsilon = { check.positive, default = 1e-4 },
    },
    accumulators = { "mean_square" },
  },
}

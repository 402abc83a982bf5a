-- Bayesian logistic regression on a CSV file with a header, by NUTS and by SGLD.
--
--   sgbl examples/logistic_regression.lua data.csv outcome
--
-- The outcome column holds two different values, and the larger (or the later text) counts as 1.
local path, outcome = arg[1], arg[2]

local data
if path then
  data = sgbl.load(path)
else
  print("No file was given, so the data are simulated, with coefficients 1, -2 and 0.")
  local rng = sgbl.rng(1)
  local X = rng:normal(500, 3)
  local y = rng:uniform(500):lt(sgbl.sigmoid(X * sgbl.vector({ 1, -2, 0 })))
  data = sgbl.concat({ X, y }, { over = "columns" }):set_labels({ names = { "a", "b", "c", "y" } })
end
outcome = outcome or assert(data.names, "the file needs a header")[data.cols]
assert(#data:column(outcome):unique() == 2, "the outcome must have two different values")

local predictors = {}
for _, name in ipairs(data.names) do
  predictors[#predictors + 1] = name ~= outcome and name or nil
end
local X = data:columns(predictors)
local model = sgbl.models.logistic_regression({
  X = (X - X:mean({ over = "rows" })):ediv(X:sd({ over = "rows" })),
  y = data:column(outcome):eq(data:column(outcome):max()),
  prior_sd = 2.5,
  intercept = true,
})

print("beta holds the log odds for one sd of: " .. table.concat(predictors, ", "))
for _, method in ipairs({ "nuts", "sgld" }) do
  print("\n" .. method)
  print(sgbl.sample(model, { method = method, chains = 2, seed = 1 }):summary())
end

-- Bayesian logistic regression on a CSV file with a header, by NUTS and by SGLD.
--
--   sgbl examples/logistic_regression.lua data.csv outcome
--
-- The outcome column holds 0 and 1, TRUE and FALSE, or two texts, of which the later counts as 1.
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

local predictors = {}
for _, name in ipairs(data.names) do
  predictors[#predictors + 1] = name ~= outcome and name or nil
end
local model = sgbl.models.logistic_regression({
  X = data:columns(predictors),
  y = data:column(outcome),
  intercept = true,
})

print("beta holds the log odds for: " .. table.concat(model.predictors, ", "))
for _, method in ipairs({ "nuts", "sgld" }) do
  print("\n" .. method)
  print(sgbl.sample(model, { method = method, chains = 2, seed = 1 }):summary())
end

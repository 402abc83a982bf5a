-- Watches the error of a least-squares fit fall while it trains, in a window or in the terminal.
local rng = sgbl.rng(1)
local X, truth = rng:normal(2000, 50), rng:normal(50)
local y = X * truth + 0.1 * rng:normal(2000)

local parameters = { weights = sgbl.zeros(50) }
local adam = sgbl.optim.adam(parameters, { learning_rate = 0.02 })
local live <close> =
  sgbl.plot.live({ xlabel = "updates", ylabel = "mean squared error", logy = true })

local step = 0
for rows in sgbl.batches(X.rows, { batch_size = 50, iterations = 500, seed = 2 }) do
  local inputs = X:take(rows)
  local residuals = inputs * parameters.weights - y:take(rows)
  adam:step({ weights = inputs:t() * residuals / #residuals })
  step = step + 1
  live:add(
    step,
    { batch = (residuals ^ 2):mean(), weights = ((parameters.weights - truth) ^ 2):mean() }
  )
end

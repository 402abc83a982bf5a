-- A sampler written from primitives: SGLD with control variates, on Poisson regression.
local rng = sgbl.rng(1)
local X = rng:normal(2000, 2)
local y = rng:poisson(sgbl.exp(X * sgbl.vector({ 0.5, -0.3 })))
local model = sgbl.models.poisson_regression({ X = X, y = y })

local STEP, WARMUP, DRAWS = 5e-5, 500, 10000
local mode = sgbl.find_mode(model)

local function chain(seed)
  local noise, x = sgbl.rng(seed), mode
  local draws, iteration = sgbl.zeros(DRAWS, model.dimension), 0
  local batching = { batch_size = 50, iterations = WARMUP + DRAWS, seed = seed }
  for rows in sgbl.batches(model.rows, batching) do
    -- The whole gradient is 0 at the mode, so a batch's gradient there is all noise.
    local _, gradient = model:log_density(x, rows)
    local _, at_mode = model:log_density(mode, rows)
    x = x + STEP / 2 * (gradient - at_mode) + math.sqrt(STEP) * noise:normal(#x)
    iteration = iteration + 1
    if iteration > WARMUP then
      draws[iteration - WARMUP] = x
    end
  end
  return draws
end

local draws = sgbl.draws({ chain(1), chain(2) }, { model = model })
print(draws:summary())
local discrepancy, info = draws:stein_discrepancy(model, { draws = 200 })
print(("Stein discrepancy: %.2f times that of exact draws"):format(discrepancy / info.baseline))

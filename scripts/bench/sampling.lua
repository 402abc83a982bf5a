-- sgbl's side of sampling.py: prints one row's figure, then the evidence of what it computed.
--
--   sgbl scripts/bench/sampling.lua DATA_FOLDER ROW SEED
package.path = arg[0]:gsub("[^/]*$", "../validate/?.lua;") .. package.path
local models = require("reference_models")

local folder, row, seed = arg[1], arg[2], tonumber(arg[3])

---@param model sgbl.Model
---@return number
---@return number log_likelihood at the end
local function steps_per_second(model)
  local STEPS = 100000
  local init = sgbl.zeros(model.dimension)
  local sgld = sgbl.mcmc.sgld(
    model,
    { step_size = 0.1 / model.rows, batch_size = 100, init = init, seed = seed }
  )
  local start = sgbl.clock()
  sgld:run(STEPS)
  return STEPS / (sgbl.clock() - start), (model:log_likelihood(sgld.position))
end

if row == "startup" then
  print(sgbl.sample(models.eight_schools(folder), { seed = seed }):summary())
elseif row == "sgld" then
  print(steps_per_second((models.a9a(folder))))
elseif tonumber(row) then
  local rng, rows = sgbl.rng(seed), tonumber(row)
  print(
    steps_per_second(
      sgbl.models.logistic_regression({ X = rng:normal(rows, 8), y = rng:bernoulli(0.5, rows) })
    )
  )
else
  local model = models[row](folder)
  local start = sgbl.clock()
  local draws = sgbl.sample(model, { chains = row == "a9a" and 2 or 4, seed = seed })
  local seconds, fewest = sgbl.clock() - start, math.huge
  for _, summary in pairs(draws:summary()) do
    fewest = math.min(fewest, summary.ess_bulk)
  end
  local totals = draws:matrix():sum({ over = "columns" }) --[[@as sgbl.Array]]
  print(fewest / seconds, fewest, totals:mean(), totals:sd())
end

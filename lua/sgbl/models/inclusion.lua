local array = require("sgbl.array")
local check = require("sgbl.check")
local diagnostics = require("sgbl.native.diagnostics")
local is_draws = require("sgbl.draws.class").rule
local is_model = require("sgbl.model.class").rule
local spikes = require("sgbl.model.spikes")

---The share of draws in which each coefficient is not 0, and its standard error.
---@param caller string
---@param model any
---@param draws any
---@return sgbl.Array
---@return sgbl.Array
return function(caller, model, draws)
  check.argument(caller, "self", model, is_model)
  check.argument(caller, "the draws", draws, is_draws)
  if not spikes.are_in(model) then
    check.fail(caller, "only a model from sgbl.models.spike_and_slab leaves predictors out")
  end
  if draws.method and draws.method ~= "gibbs" and draws.method ~= "median" then
    local text =
      'draws from "%s" are smoothed, so their zeros do not tell inclusion: use Gibbs draws'
    check.fail(caller, text, draws.method)
  end
  local beta, count = draws:get("beta"), model.blocks[1].rows
  if beta.cols ~= count then
    check.fail(caller, "the model has %d predictors, but the draws have %d", count, beta.cols)
  end
  -- End to end the chains are one series, in which their disagreement shows as correlation.
  local shares, errors = array.zeros(count), array.zeros(count)
  for j, row in ipairs(diagnostics.summary(beta:ne(0), 1)) do
    shares[j] = row.mean
    errors[j] = row.sd == 0 and 1 / beta.rows or row.mcse
  end
  return shares, errors
end

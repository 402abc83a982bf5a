---Draws from a model's prior, which know the model's rows.
local check = require("sgbl.check")
local class = require("sgbl.draws.class")
local errors = require("sgbl.errors")
local log = require("sgbl.log")
local model_rows = require("sgbl.checking.model_rows")
local sample = require("sgbl.sample").sample
local widen = require("sgbl.draws.widen")

---No prior that says anything has its bulk this far out.
local FARTHEST = 1e15

local ADVICE = "give every parameter a proper prior"

---@param caller string
---@param model sgbl.Model
---@param options? table
---@return sgbl.Draws
return function(caller, model, options)
  local rows = model_rows.new(caller, model)
  local prior = rows.model:with_likelihood_power(0)
  -- Without its rows a traced model still has its groups, whose funnels the sampler then undoes.
  local target = rows.count > 0 and rows:without(require("sgbl.array").range(rows.count)) or prior
  local has_run, draws = pcall(log.without_warnings, sample, target, options)
  if not has_run then
    errors.reword(draws, caller, "%s", errors.cause(draws))
  end
  local points = class.contents(draws).unconstrained
  if not points then
    check.fail(caller, "it must keep the draws")
  end
  draws = widen("sgbl.draws", draws, prior, function(own)
    return own
  end)
  local sizes = class.contents(draws).values:abs():median({ over = "rows" }) ---@type sgbl.Array
  local is_far = ~sizes:flatten():lt(FARTHEST)
  is_far = is_far:slice(1, math.min(#is_far, model.dimension))
  if is_far:any() then
    check.fail(
      caller,
      "the draws of %s run off without bound: %s",
      draws.names[is_far:argmax()],
      ADVICE
    )
  end
  log.show(draws.warnings)
  return draws
end

---Where a Gaussian fit starts: a mean, and a scale that is lower triangular or a diagonal.
local LARGEST_CURVATURE = require("sgbl.variational.climb").LARGEST_CURVATURE
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local factor = require("sgbl.native.family").factor
local laplace = require("sgbl.mcmc.laplace")
local mode = require("sgbl.mcmc.mode")
local point_of = require("sgbl.model.point")
local store = require("sgbl.family.store")

---A start that is too narrow widens within a hundred steps, and its draws stay out of trouble.
local NARROW = 0.01

local MODE_ITERATIONS = 1000

---The best scale for a normal posterior, or nil if that is singular.
---@param covariance sgbl.Array
---@param is_full boolean
---@return sgbl.Array?
local function scale_for(covariance, is_full)
  local root, inverse_root = factor(covariance)
  if is_full or not root then
    return root
  end
  return (inverse_root ^ 2):sum({ over = "rows" }) ^ -0.5
end

---@param caller string
---@param model sgbl.Model
---@param member sgbl.Member
---@param is_full boolean
---@return sgbl.Array mean
---@return sgbl.Array? scale
local function from_member(caller, model, member, is_full)
  local inner = store.open_proper(caller, 'option "init"', member)
  if member.family ~= "normal" then
    check.fail(caller, 'expected a normal member as option "init", got a %s', member.family)
  end
  local mean = point_of(caller, "init", model, inner.law.mean(inner))
  if not is_full and inner.held.precision.is_vector then
    return mean, inner.law.variance(inner):sqrt()
  end
  return mean, scale_for(inner.law.covariance(inner), is_full)
end

---The mode and its curvature, unless that would take passes over data that is meant for batches, or
---there is no mode, as in a centered hierarchical model.
---@param model sgbl.Model
---@param chosen table
---@param is_full boolean
---@return sgbl.Array mean
---@return sgbl.Array? scale
---@return sgbl.Array? covariance
local function from_model(model, chosen, is_full)
  if rawget(model, "kind").start then
    return model:init({ seed = chosen.seed }):to("double")
  end
  local start = mode.start(model, chosen.seed)
  if chosen.batch_size then
    return start
  end
  local peak, report = mode.climb(model, start, MODE_ITERATIONS)
  if not report.converged then
    return start
  end
  local covariance = #peak <= LARGEST_CURVATURE and laplace.covariance(model, peak) or nil
  return peak, covariance and scale_for(covariance, is_full), covariance
end

---@param caller string
---@param model sgbl.Model
---@param chosen table
---@return sgbl.Array mean
---@return sgbl.Array scale
---@return sgbl.Array? covariance the inverse of the curvature, if that was worked out
return function(caller, model, chosen)
  local is_full = chosen.covariance == "full"
  local mean, scale, covariance
  if store.is_member.accepts(chosen.init) then
    mean, scale = from_member(caller, model, chosen.init, is_full)
  elseif chosen.init then
    mean = point_of(caller, "init", model, chosen.init, chosen.seed)
  else
    mean, scale, covariance = from_model(model, chosen, is_full)
  end
  return mean, scale or (is_full and arrays.eye(#mean) or arrays.ones(#mean)) * NARROW, covariance
end

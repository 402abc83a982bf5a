---L-BFGS without the option checks and the warning, for sgbl.find_mode and for tuning.
local native = require("sgbl.native.mode")
local random_start = require("sgbl.mcmc.random_start")
local standardized = require("sgbl.mcmc.standardized")

local mode = {}

---Large slopes that cancel, as those of a year and its square do, leave more rounding in the
---gradient than L-BFGS allows. In a frame's coordinates, this much leaves nothing to climb, and is
---ten times the most that rounding left on such a design.
local LEVEL_IN_FRAME = 0.03

local NO_MODE = "no mode was found: after %d iterations the log density still rises along %s. "
  .. "It may rise without end, as that of a centered hierarchical model does when a scale goes to 0"

---Not 0 itself, which is a saddle in a model with symmetries.
---@param model sgbl.Model
---@param seed sgbl.Seed
---@return sgbl.Array
function mode.start(model, seed)
  return random_start(model, { seed = seed, radius = 0.1 })
end

---@param model sgbl.Model
---@param start sgbl.Array
---@param iterations integer
---@param tolerance? number
---@return sgbl.Array x
---@return table info `log_density`, `converged`, `iterations`, and the `fault` if there is one
function mode.climb(model, start, iterations, tolerance)
  local standard, frame = standardized(model)
  local x, log_density, converged, taken, steepest = native.find_mode(
    standard,
    frame and frame:coordinates(start) or start,
    iterations,
    tolerance or 0
  )
  if frame and not (converged or tolerance) then
    converged = select(2, standard:log_density(x)):norm("max") < LEVEL_IN_FRAME
  end
  x = frame and frame:point(x) or x
  local fault = not converged and NO_MODE:format(taken, steepest) or nil
  return x, { log_density = log_density, converged = converged, iterations = taken, fault = fault }
end

return mode

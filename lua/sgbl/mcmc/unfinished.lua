---Holds the chains of a run until it ends well, so that an error loses no draws.
local unfinished = {}

---@type sgbl.Sampler[]?
local held

---@param samplers? sgbl.Sampler[] nil lets them go
function unfinished.hold(samplers)
  held = samplers
end

---@return sgbl.Sampler[] those that have recorded something
function unfinished.started()
  local started = {}
  for _, sampler in ipairs(held or {}) do
    if sampler.steps >= sampler.warmup + sampler.thin then
      started[#started + 1] = sampler
    end
  end
  return started
end

---@return sgbl.Draws?
function unfinished.draws()
  local started = unfinished.started()
  return #started > 0 and require("sgbl.draws.gather")("sgbl.mcmc.last_draws", started) or nil
end

return unfinished

---What samplers and optimizers must know of a spike-and-slab prior.
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local native = require("sgbl.native.sampler")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local spikes = {}

---A step costs the square of the coefficients that are not 0, so a chain starts with few.
local INCLUDED_AT_START = 10

---@param model any
---@return boolean
function spikes.are_in(model)
  return class.rule.accepts(model) and native.has_spikes(model)
end

---Also "gibbs" where a Gaussian has replaced the prior, since the next model may have it back.
---@param model any
---@return string
function spikes.default_method(model)
  local base = class.rule.accepts(model) and model.kind.base or model
  return spikes.are_in(base) and "gibbs" or "nuts"
end

---A method that follows gradients would see only the slab, and answer another question.
---@param caller string
---@param model any
function spikes.refuse(caller, model)
  if spikes.are_in(model) then
    check.fail(caller, 'a spike-and-slab prior has point masses: sample it with method = "gibbs"')
  end
end

---@param model sgbl.Model
---@param seed sgbl.Seed
---@return sgbl.Array? x nil for a model without spikes
function spikes.start(model, seed)
  if not spikes.are_in(model) then
    return nil
  end
  local x = model:init({ seed = seed })
  local beta = model:unpack(x).beta
  local share = math.min(INCLUDED_AT_START / #beta, 0.5)
  beta:assign(beta:emul(new_rng(seeds.child(seed, "spikes")):bernoulli(share, #beta)))
  return x
end

return spikes

---What samplers and optimizers must know of a spike-and-slab prior.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local class = require("sgbl.model.class")
local native = require("sgbl.native.sampler")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local spikes = {}

---A step costs the square of the coefficients that are not 0, so a chain starts with few.
local INCLUDED_AT_START = 10
local NEARLY_NOTHING = 1e-8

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

---The predictors that matter only together, as a start and an end may. A chain that adds one at a
---time would not find them, so it starts with the most closely tied.
---@param model sgbl.Model
---@return sgbl.Array positions
local function acting_together(model)
  local ties, frame = arrays.zeros(model.blocks[1].rows), class.kind_of(model).frame
  for _, mixing in ipairs(frame and frame.mixings or {}) do
    ties[mixing.columns] = mixing.matrix:diag()
  end
  local closest = arrays.sub(0, ties):argsort():slice(1, math.min(INCLUDED_AT_START, #ties))
  return closest:take(ties:take(closest):gt(0))
end

---@param model sgbl.Model
---@param seed sgbl.Seed
---@return sgbl.Array? x nil for a model without spikes
function spikes.start(model, seed)
  if not spikes.are_in(model) then
    return nil
  end
  local x = model:init({ seed = seed })
  local together, frame = acting_together(model), class.kind_of(model).frame
  if #together > 0 then
    -- The noise is drawn first, and random slopes would make it large enough to hide their effect.
    x = frame.origin + NEARLY_NOTHING * x:emul(frame.scale)
  end
  local beta = model:unpack(x).beta
  local share = math.min(INCLUDED_AT_START / #beta, 0.5)
  local is_included = new_rng(seeds.child(seed, "spikes")):bernoulli(share, #beta)
  is_included[together] = 1
  beta:assign(beta:emul(is_included))
  return x
end

return spikes

---Steps taken as if each unit had its running mean subtracted.
---
---The stored parameters stay in the plain form. Only the gradient of the weights differs in the
---centered one, and a step on the weights at fixed centered biases is a matching step on the plain
---biases. So the offsets can move freely without changing the distribution.
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local has_step = require("sgbl.optim.has_step")
local model = require("sgbl.rbm.model")
local new_standardized = require("sgbl.rbm.standardized")
local strict = require("sgbl.base.strict")

---An optimizer that steps in centered coordinates.
---@class sgbl.CenteredOptimizer
---@field optimizer sgbl.Optimizer
---@field offsets { visible: sgbl.Array, hidden: sgbl.Array } running means over the batches
---@field steps integer
---@field package chains sgbl.RbmChains
---@field standardized? sgbl.RbmStandardized (internal) if the hidden units are real
---@field package is_plain? boolean whether the offsets stay at 0
---@field package offset_rate number
---@field package gradient sgbl.RbmParameters
---@field package shift { visible: sgbl.Array, hidden: sgbl.Array }
local CenteredOptimizer = { __name = "sgbl.CenteredOptimizer" }
CenteredOptimizer.__index = CenteredOptimizer
strict.guard(CenteredOptimizer)

local IS_CENTERED = check.instance_of(CenteredOptimizer)
local SIDES = { "visible", "hidden" }

local RULES = { offset_rate = { check.probability, default = 0.01 } }

local HAS_STEP = check.rule("an optimizer", has_step)

---Moves the offsets toward the latest batch's means, and takes one step.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---local chains = sgbl.rbm.pcd(rbm, { seed = 2 })
---sgbl.rbm.centered(sgbl.optim.ssd(rbm.parameters), chains):step(chains:gradient({ 0, 1, 1 }))
---```
---@param gradient sgbl.RbmParameters the latest from the chains
---@return sgbl.CenteredOptimizer self
function CenteredOptimizer:step(gradient)
  local caller = "CenteredOptimizer:step"
  check.argument(caller, "self", self, IS_CENTERED)
  check.argument(caller, "gradient", gradient, check.table)
  local own = model.of(caller, self.chains.rbm, "chains.rbm")
  -- The first offsets are plain means, so that they do not linger near zero.
  local rate = self.is_plain and 0 or math.max(self.offset_rate, 1 / (self.steps + 1))
  for _, side in ipairs(SIDES) do
    self.offsets[side]:scale(1 - rate):add_scaled(rate, self.chains.means[side])
  end

  local centered = self.gradient
  call(caller, "center_gradient", own, self.offsets, gradient, centered)
  for name, block in pairs(centered) do
    if name ~= "weights" then
      block:assign(gradient[name])
    end
  end
  call(caller, "centering_shift", own, self.offsets, self.shift)
  local before = { visible = self.shift.visible:copy(), hidden = self.shift.hidden:copy() }
  local standardized = self.standardized
  if standardized then
    standardized:enter(caller, self.chains, centered, self.steps)
  end
  self.optimizer:step(centered)
  call(caller, "centering_shift", own, self.offsets, self.shift)
  for _, side in ipairs(SIDES) do
    own.parameters[side .. "_bias"]:add_scaled(1, before[side]:add_scaled(-1, self.shift[side]))
  end
  if standardized then
    standardized:leave()
    standardized:settle(caller, self.chains.means, self.offsets.hidden)
    self.offsets.hidden:scale(self.is_plain and 0 or 1)
  end
  self.steps = self.steps + 1
  return self
end

---The offsets and the inner optimizer's state, as a plain table.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---local state = sgbl.rbm.centered(sgbl.optim.ssd(rbm.parameters), sgbl.rbm.exact(rbm)):state()
---```
---@return table
function CenteredOptimizer:state()
  check.argument("CenteredOptimizer:state", "self", self, IS_CENTERED)
  return {
    steps = self.steps,
    visible_offset = self.offsets.visible:copy(),
    hidden_offset = self.offsets.hidden:copy(),
    covariances = self.standardized and self.standardized.covariances:copy(),
    optimizer = self.optimizer:state(),
  }
end

---Goes to a state.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---local centered = sgbl.rbm.centered(sgbl.optim.ssd(rbm.parameters), sgbl.rbm.exact(rbm))
---centered:restore(centered:state())
---```
---@param state table
---@return sgbl.CenteredOptimizer self
function CenteredOptimizer:restore(state)
  local caller = "CenteredOptimizer:restore"
  check.argument(caller, "self", self, IS_CENTERED)
  check.argument(caller, "state", state, check.table)
  local steps = check.argument(caller, "state.steps", state.steps, check.size)
  for _, side in ipairs(SIDES) do
    local name = side .. "_offset"
    model.check_like(caller, "state." .. name, self.offsets[side], state[name])
  end
  local covariances = self.standardized and self.standardized.covariances
  local stored = covariances
    and model.check_like(caller, "state.covariances", covariances, state.covariances)
  self.optimizer:restore(state.optimizer)
  if covariances then
    covariances:assign(stored --[[@as sgbl.Array]])
  end
  for _, side in ipairs(SIDES) do
    self.offsets[side]:assign(state[side .. "_offset"])
  end
  self.steps = steps
  return self
end

---@return string
function CenteredOptimizer:__tostring()
  return "centered " .. tostring(self.optimizer)
end

---@param caller string
---@param optimizer any
---@param chains any
---@param options any
---@param is_plain? boolean only to standardize real hidden units
---@return sgbl.CenteredOptimizer
return function(caller, optimizer, chains, options, is_plain)
  check.argument(caller, "optimizer", optimizer, HAS_STEP)
  check.argument(caller, "chains", chains, require("sgbl.rbm.chains").IS_CHAINS)
  local own = model.of(caller, chains.rbm, "chains.rbm")
  return setmetatable({
    optimizer = optimizer,
    chains = chains,
    offset_rate = check.options(caller, options, RULES).offset_rate,
    is_plain = is_plain,
    standardized = new_standardized(own),
    offsets = model.zero_means(own),
    shift = model.zero_means(own),
    gradient = model.zero_parameters(own),
    steps = 0,
  }, CenteredOptimizer)
end

---The object that every function of `sgbl.optim` returns.
local RULES = require("sgbl.optim.rules")
local arrays = require("sgbl.array")
local blocks = require("sgbl.optim.blocks")
local check = require("sgbl.check")
local make_schedule = require("sgbl.optim.schedule")
local native = require("sgbl.native.optim")
local strict = require("sgbl.base.strict")

---Updates a table of named arrays in place, one gradient at a time.
---@class sgbl.Optimizer
---@field method string the update rule, such as "ssd"
---@field steps integer how many steps it has taken
---@field package settings table<string, any>
---@field package schedule fun(step: integer): number
---@field package blocks sgbl.OptimizerBlock[]
---@field by_name table<string, sgbl.OptimizerBlock> (internal) whose rates may change between steps
---@field package accumulator_names string[]
---@field package workspace? userdata
local Optimizer = { __name = "sgbl.Optimizer" }
Optimizer.__index = Optimizer
strict.guard(Optimizer)

---Of a unit vector, with room for rounding.
local LARGEST_COORDINATE = 2

local SELF = check.instance_of(Optimizer)
local PER_PARAMETER = check.either(check.nonnegative, check.table)
local SCHEDULE = check.either(check.string, check.either(check.table, check.callback))

---Moves the parameters one step down the loss. A gradient with wrong names, wrong shapes or values
---that are not finite raises an error and changes nothing.
---```lua
---local x = sgbl.vector({ 1, 2 })
---local sgd = sgbl.optim.sgd({ x = x }, { learning_rate = 0.5 })
---sgd:step({ x = sgbl.vector({ 2, 2 }) })
---print(x) -- 0, 1
---```
---@param gradient table<string, sgbl.Array> of the loss, named like the parameters; left unchanged
---@return sgbl.Optimizer self
function Optimizer:step(gradient)
  local caller = "Optimizer:step"
  check.argument(caller, "self", self, SELF)
  blocks.check_names(caller, "the gradient", gradient, self.by_name)
  for _, block in ipairs(self.blocks) do
    local value = gradient[block.name]
    if not check.is_array(value) then
      check.argument(caller, ('the gradient of "%s"'):format(block.name), value, check.array)
    end
  end
  local step = self.steps + 1
  local multiplier = self.schedule(step)
  check.argument(caller, "the schedule's result", multiplier, check.nonnegative)
  self.workspace =
    native.step(self.method, self.settings, self.blocks, gradient, step, multiplier, self.workspace)
  self.steps = step
  return self
end

---@class sgbl.OptimizerState
---@field method string the update rule
---@field steps integer
---@field accumulators table<string, table<string, sgbl.Array>> by accumulator, then by parameter
---@field bases? table<string, sgbl.Array> the singular vectors that SSD follows, by parameter

---A copy of the step count and the accumulators. Parameters, options and schedule are not in it.
---```lua
---local adam = sgbl.optim.adam({ x = sgbl.zeros(2) })
---adam:step({ x = { 1, -1 } })
---print(adam:state().accumulators.mean.x)
---```
---@return sgbl.OptimizerState
function Optimizer:state()
  check.argument("Optimizer:state", "self", self, SELF)
  local accumulators = {}
  for index, kind in ipairs(self.accumulator_names) do
    accumulators[kind] = {}
    for _, block in ipairs(self.blocks) do
      accumulators[kind][block.name] = block.accumulators[index]:copy()
    end
  end
  local bases = {}
  for _, block in ipairs(self.blocks) do
    bases[block.name] = block.basis and block.basis:copy()
  end
  return {
    method = self.method,
    steps = self.steps,
    accumulators = accumulators,
    bases = next(bases) and bases,
  }
end

---@param caller string
---@param label string
---@param value any
---@param like sgbl.Array
local function check_stored(caller, label, value, like)
  local shape = check.describe(like)
  if not check.is_array(value) or check.describe(value) ~= shape then
    check.fail(caller, "expected %s as %s, got %s", shape, label, check.describe(value))
  end
  if not native.is_finite(value) then
    check.fail(caller, "%s is not finite", label)
  end
end

---@param caller string
---@param optimizer sgbl.Optimizer
---@param kind string
---@param stored any
local function check_accumulators(caller, optimizer, kind, stored)
  local what = ("the state's %s"):format(kind)
  blocks.check_names(caller, what, stored, optimizer.by_name)
  for _, block in ipairs(optimizer.blocks) do
    check_stored(
      caller,
      ('%s of "%s"'):format(what, block.name),
      stored[block.name],
      block.parameter
    )
  end
end

---A state of the exact step has none, and the vectors are then found anew.
---@param caller string
---@param optimizer sgbl.Optimizer
---@param stored any
local function check_bases(caller, optimizer, stored)
  blocks.check_names(caller, "the state's bases", stored, optimizer.by_name)
  for _, block in ipairs(optimizer.blocks) do
    local basis, label = stored[block.name], ('the state\'s basis of "%s"'):format(block.name)
    if basis ~= nil and block.basis then
      check_stored(caller, label, basis, block.basis)
      if basis:norm("max") > LARGEST_COORDINATE then
        check.fail(caller, "%s does not hold unit vectors", label)
      end
    end
  end
end

---Goes back to a state of an optimizer with the same rule and shapes. With the same parameters and
---options, the steps that follow are the same bit for bit. A state that does not fit is refused.
---```lua
---local adam = sgbl.optim.adam({ x = sgbl.zeros(2) })
---local start = adam:state()
---adam:step({ x = { 1, -1 } })
---adam:restore(start)
---```
---@param state sgbl.OptimizerState
---@return sgbl.Optimizer self
function Optimizer:restore(state)
  local caller = "Optimizer:restore"
  check.argument(caller, "self", self, SELF)
  check.argument(caller, "state", state, check.table)
  if state.method ~= self.method then
    check.fail(
      caller,
      'expected a state of "%s", got one of %s',
      self.method,
      check.describe(state.method)
    )
  end
  local steps = check.argument(caller, "the state's steps", state.steps, check.size)
  local stored = check.argument(caller, "the state's accumulators", state.accumulators, check.table)
  local kept = {}
  for _, kind in ipairs(self.accumulator_names) do
    check_accumulators(caller, self, kind, stored[kind])
    kept[kind] = true
  end
  for kind in pairs(stored) do
    if not kept[kind] then
      check.fail(caller, "the state has %s, but this optimizer keeps none", check.describe(kind))
    end
  end
  local bases = state.bases or {}
  check_bases(caller, self, bases)

  for _, block in ipairs(self.blocks) do
    if block.basis then
      block.basis:assign(bases[block.name] or arrays.zeros(block.basis.rows, block.basis.cols))
    end
  end
  for index, kind in ipairs(self.accumulator_names) do
    for _, block in ipairs(self.blocks) do
      block.accumulators[index]:assign(stored[kind][block.name])
    end
  end
  self.steps = steps
  return self
end

---@return string
function Optimizer:__tostring()
  local names = {}
  for index, block in ipairs(self.blocks) do
    names[index] = block.name
  end
  local plural = self.steps == 1 and "" or "s"
  local listed = table.concat(names, ", ")
  return ("%s optimizer of %s, after %d step%s"):format(self.method, listed, self.steps, plural)
end

---@param caller string
---@param name string a key of sgbl.optim.rules
---@param parameters any
---@param options any
---@return sgbl.Optimizer
return function(caller, name, parameters, options)
  local rule = RULES[name]
  local list, by_name = blocks.from_parameters(caller, parameters)
  local defaults = { learning_rate = rule.learning_rate, weight_decay = 0, l1 = 0 }
  local option_rules = { schedule = { SCHEDULE, default = "constant" } }
  for key, default in pairs(defaults) do
    option_rules[key] = { PER_PARAMETER, default = default }
  end
  for key, option_rule in pairs(rule.options) do
    option_rules[key] = option_rule
  end
  local settings = check.options(caller, options, option_rules)
  for key, default in pairs(defaults) do
    blocks.spread(caller, by_name, key, settings[key], default)
  end

  local accumulator_names = (settings.momentum or 0) > 0 and { "velocity" } or rule.accumulators
  for _, block in ipairs(list) do
    for index = 1, #accumulator_names do
      block.accumulators[index] = blocks.new_accumulator(block)
    end
    local rank = settings.rank and native.tracked_rank(block.parameter, settings.rank) or 0
    block.basis = rank > 0 and arrays.zeros(block.parameter.cols, rank) or nil
  end
  return setmetatable({
    method = name,
    steps = 0,
    settings = settings,
    schedule = make_schedule(caller, settings.schedule),
    blocks = list,
    by_name = by_name,
    accumulator_names = accumulator_names,
  }, Optimizer)
end

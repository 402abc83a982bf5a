---Turns a driver's `optimizer` option into an optimizer.
local choice = require("sgbl.base.choice")
local RULES = require("sgbl.optim.rules")
local check = require("sgbl.check")
local has_step = require("sgbl.optim.has_step")
local join = require("sgbl.base.join")
local new_optimizer = require("sgbl.optim.optimizer")
local sorted_keys = require("sgbl.base.sorted_keys")

---@alias sgbl.OptimizerSpec string|table|fun(parameters: table<string, sgbl.Array>): table

local NAME = check.one_of(table.unpack(sorted_keys(RULES)))

local HAS_STEP = check.rule("an object with a step method", has_step)

---@param caller string
---@param spec sgbl.OptimizerSpec a name, `{ "sgd", learning_rate = 0.1 }` or a function
---@param parameters table<string, sgbl.Array>
---@param defaults? table|fun(name: string): table? options that those of `spec` override
---@return sgbl.Optimizer
return function(caller, spec, parameters, defaults)
  if type(spec) == "function" then
    return check.argument(caller, "the optimizer function's result", spec(parameters), HAS_STEP)
  end
  if HAS_STEP.accepts(spec) then
    check.fail(caller, 'option "optimizer" takes a function that makes the optimizer, not one made')
  end
  local name, given = choice(caller, "optimizer", spec)
  check.argument(caller, "the optimizer's name", name, NAME)
  if type(defaults) == "function" then
    defaults = defaults(name)
  end

  local options = join(defaults or {}, given)
  return new_optimizer(("%s: optimizer %s"):format(caller, name), name, parameters, options)
end

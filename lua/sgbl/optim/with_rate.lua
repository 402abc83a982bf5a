---Moves a driver's option `learning_rate` into its option `optimizer`.
local check = require("sgbl.check")
local choice = require("sgbl.base.choice")
local has_step = require("sgbl.optim.has_step")

---@param caller string
---@param options table checked; changed in place
return function(caller, options)
  local spec, rate = options.optimizer, options.learning_rate
  if rate == nil then
    return
  elseif type(spec) == "function" or has_step(spec) then
    check.fail(caller, "an optimizer that a function makes sets its own learning_rate")
  end
  local method, settings = choice(caller, "optimizer", spec)
  if settings.learning_rate ~= nil then
    check.fail(caller, 'learning_rate is given twice: by itself, and in option "optimizer"')
  end
  settings[1], settings.learning_rate = method, rate
  options.optimizer, options.learning_rate = settings, nil
end

---The step sizes of stochastic variational inference.
local check = require("sgbl.check")

local schedule = {}

---@class sgbl.SviScheduleOptions
---@field delay? number step t, from 1, has the size (delay + t) ^ -forgetting (default 1)
---@field forgetting? number from 0 to 1; the steps converge if it is above 0.5 (default 0.6)

---Adds the options `delay` and `forgetting` to a driver's rules, and returns those.
---@param rules table<string, sgbl.OptionRule>
---@param defaults? sgbl.SviScheduleOptions
---@return table<string, sgbl.OptionRule>
function schedule.add_rules(rules, defaults)
  defaults = defaults or {}
  rules.delay = { check.nonnegative, default = defaults.delay or 1 }
  rules.forgetting = { check.probability, default = defaults.forgetting or 0.6 }
  return rules
end

---@param options sgbl.SviScheduleOptions checked
---@param iteration integer from 1
---@return number
function schedule.rate(options, iteration)
  return (options.delay + iteration) ^ -options.forgetting
end

return schedule

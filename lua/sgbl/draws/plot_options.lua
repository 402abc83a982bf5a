---Checks that each option of `Draws:plot` goes with the kind of plot, which then checks its value.
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local panels_rules = require("sgbl.plot.kinds").PANELS_RULES
local sorted_keys = require("sgbl.base.sorted_keys")

local KIND_OF = {
  probability = "intervals",
  sort = "intervals",
  draws = "predictive",
  model = "predictive",
  observed = "predictive",
  rows = "predictive",
  seed = "predictive",
  shards = "predictive",
  simulate = "predictive",
  statistic = "predictive",
}

local RULES = join(panels_rules, { names = { check.any } })
for name in pairs(KIND_OF) do
  RULES[name] = { check.any }
end

---@param caller string
---@param kind string
---@param options any
---@return table checked
return function(caller, kind, options)
  local checked = check.options(caller, options, RULES)
  for _, name in ipairs(sorted_keys(KIND_OF)) do
    if checked[name] ~= nil and KIND_OF[name] ~= kind then
      check.fail(caller, 'option "%s" goes with the kind "%s", not "%s"', name, KIND_OF[name], kind)
    end
  end
  return checked
end

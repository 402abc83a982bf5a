---The distribution of the visible units, given the values of some hidden ones.
local check = require("sgbl.check")
local hidden_kind = require("sgbl.rbm.units").hidden
local ladder = require("sgbl.rbm.ladder")

---A held unit adds its weights, times its value, to the visible biases, and then has no more say.
---@param parameters sgbl.RbmRung changed in place
---@param units integer[]
---@param values table<integer, number>
local function absorb(parameters, units, values)
  for _, unit in ipairs(units) do
    local column = parameters.weights:column(unit)
    parameters.visible_bias:add_scaled(values[unit], column)
    parameters.weights:set_column(unit, column:fill(0))
  end
end

---@param caller string
---@param own sgbl.RbmModel
---@param values table<any, any> by unit
---@return sgbl.RbmModel
return function(caller, own, values)
  local units, kind = {}, hidden_kind(own)
  for unit, value in pairs(values) do
    check.argument(caller, 'each key of option "hold"', unit, check.integer_from(1, own.hidden))
    check.argument(caller, ("hold[%d]"):format(unit), value, check.number)
    if value < kind.lowest or value > kind.highest then
      local format = "hold[%d] is %g, but %s hidden units lie from %g to %g"
      check.fail(caller, format, unit, value, own.hidden_units, kind.lowest, kind.highest)
    end
    table.insert(units, unit)
  end
  table.sort(units)

  local rungs = {}
  for index, earlier in ipairs(ladder.models(own)) do
    rungs[index] = ladder.rung(earlier)
    absorb(rungs[index], units, values)
  end
  local held = ladder.model(own, table.remove(rungs))
  ladder.attach(held, #rungs > 0 and rungs or nil)
  return held
end

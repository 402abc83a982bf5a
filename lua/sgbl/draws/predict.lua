---Calls a user's function on each draw, and stacks the results.
local array = require("sgbl.array")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local fitted = require("sgbl.array.fitted")

local RESULT = check.either(check.rule("a number", math.type), check.array)

---@param caller string
---@param values sgbl.Array one draw a row, with named columns
---@param simulate function
---@param rng sgbl.Rng
---@param fitted_on? sgbl.FittedOn
---@return sgbl.Array
return function(caller, values, simulate, rng, fitted_on)
  local _ <close> = fitted.use(fitted_on)
  local named, results = blocks.of(values.names), nil
  for row = 1, values.rows do
    local parameters, draw = {}, values[row]:copy():set_labels({})
    for _, block in ipairs(named) do
      parameters[block.name] = blocks.value(block, draw, fitted_on)
    end
    local result =
      check.argument(caller, "the function's result", simulate(parameters, rng), RESULT)
    result = check.is_array(result) and result:flatten() or result
    local width = type(result) ~= "number" and #result or nil
    results = results or width and array.zeros(values.rows, width) or array.zeros(values.rows)
    if width ~= (not results.is_vector and results.cols or nil) then
      check.fail(caller, "the result for draw %d has another size than the first", row)
    end
    results[row] = result
  end
  return results
end

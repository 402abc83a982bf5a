---The unconstrained vectors of draws, one in each row. Those of a Stan CSV file have only their
---constrained values, from which the model works them out.
local arrays = require("sgbl.array")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local class = require("sgbl.model.class")

---@param caller string
---@param model sgbl.Model
---@param draws any
---@return sgbl.Array
return function(caller, model, draws)
  if draws.parts.unconstrained or not draws.parts.values then
    return draws:matrix({ unconstrained = true })
  end
  local values, named = draws:matrix():set_labels({}), {}
  for _, block in ipairs(blocks.of(draws.names)) do
    named[block.name] = block
  end
  local points, unconstrain = arrays.zeros(values.rows, model.dimension), class.unconstrainer(model)
  for row = 1, values.rows do
    local views, parameters = model:unpack(points[row]), {}
    for name, view in pairs(views) do
      local value = named[name] and blocks.value(named[name], values[row])
      local size = value and (type(value) == "number" and 1 or value.rows * value.cols)
      if size ~= view.rows * view.cols then
        local problem = "the model has %d values of %s, and the draws have %d"
        check.fail(caller, problem, view.rows * view.cols, check.describe(name), size or 0)
      end
      parameters[name] = value
    end
    for name, value in pairs(unconstrain and unconstrain(parameters) or parameters) do
      views[name]:fill(value)
    end
  end
  return points
end

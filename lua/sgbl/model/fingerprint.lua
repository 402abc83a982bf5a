---What tells one model and its data from another, for a checkpoint: its sizes, and its density at a
---fixed point, to few enough digits to be the same on another processor or in another release.
local arrays = require("sgbl.array")
local identity = require("sgbl.loop.identity")

local fingerprint = {}

---A point near 0, and nearer in many dimensions, where a wide net would saturate.
---@param model sgbl.Model
---@return sgbl.Array
function fingerprint.point(model)
  local radius = math.min(1, 8 / math.sqrt(model.dimension))
  return (identity.pattern(model.dimension) * radius):to(model.storage)
end

---@param model sgbl.Model
---@return table
function fingerprint.of(model)
  local x = fingerprint.point(model)
  local value, gradient = model:log_density(x)
  if not arrays.vector({ value, gradient:norm() }):isfinite():all() then
    value, gradient = model:log_density(model:init({ seed = 0 }))
  end
  local sizes = {}
  for name, block in pairs(model:unpack(x)) do
    sizes[name] = type(block) == "number" and 1 or block.rows * block.cols
  end
  local tolerance = model.storage == "float" and 1e-4 or 1e-10
  return {
    parameters = sizes,
    rows = model.rows,
    log_density = identity.about(value, tolerance),
    gradient = identity.about(gradient, 10 * tolerance),
  }
end

return fingerprint

---`Model:unconstrain`: checks the parameters that a user gives, and lays them out as a flat x.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local provenance = require("sgbl.model.provenance")
local spelling = require("sgbl.base.spelling")

---A parameter's value as a number or as a copy in doubles, with its shape checked.
---@param block sgbl.Block
---@param value any
---@return any
local function check_value(block, value)
  local name = ('parameter "%s"'):format(block.name)
  check.argument("Model:unconstrain", name, value, block.rank == 0 and check.number or check.array)
  if block.rank == 0 then
    return value
  end
  local array = arrays.add(value, 0):to("double")
  local like = arrays.zeros(block.rows, block.rank == 2 and block.cols or nil)
  if check.describe(array) ~= check.describe(like) then
    local text = "expected %s as %s, got %s"
    check.fail("Model:unconstrain", text, check.describe(like), name, check.describe(array))
  end
  return array
end

---@param model sgbl.Model
---@param values table
---@return sgbl.Array x
return function(model, values)
  local known, given = {}, {}
  for i, block in ipairs(model.output_blocks) do
    known[block.name] = true
    given[block.name] = model.blocks[i] and check_value(block, values[block.name])
    provenance.check_rows("Model:unconstrain", model.kind.fitted_on, block.name, values[block.name])
  end
  for name in pairs(values) do
    if not known[name] then
      local hint = spelling.hint(name, known)
      check.fail("Model:unconstrain", "there is no parameter %s%s", check.describe(name), hint)
    end
  end

  local free = model.kind.unconstrain and model.kind.unconstrain(given) or given
  local x = arrays.zeros(model.dimension, { storage = model.storage })
  for name, view in pairs(model:unpack(x)) do
    view:fill(free[name])
  end
  -- Going there and back finds every kind of broken constraint.
  local back, views = model:constrain(x), model:unpack(x)
  for _, block in ipairs(model.blocks) do
    local name = block.name
    local excess = arrays.abs(back[name] - given[name]) - 1e-6 * (1 + arrays.abs(given[name]))
    local is_back = arrays.concat({ excess }):le(0):all()
    if not (is_back and views[name]:isfinite():all()) then
      check.fail("Model:unconstrain", 'parameter "%s" is not strictly inside its constraint', name)
    end
  end
  return x
end

---An outcome as an index safe to gather by, and a piece that is -inf where it is no category.
local elementwise = require("sgbl.trace.elementwise")
local ops = require("sgbl.trace")
local tape = require("sgbl.trace.tape")

local map = elementwise.map

---@param y sgbl.Value
---@param size integer how many categories there are
---@return sgbl.Value index
---@return sgbl.Value log_valid
return function(y, size)
  if type(y) ~= "number" and (y.rank == 2 or not y.is_constant) then
    tape.fail("a category must be a number or a vector of data, not a matrix or a parameter")
  end
  local is_valid = map("equal", y, ops.clamp(map("floor", y), 1, size))
  return map("where", elementwise.known_or(is_valid, 0), y, 1), map("log", is_valid)
end

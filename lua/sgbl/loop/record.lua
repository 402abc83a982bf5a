---A checkpoint's record as a stored kind.
local check = require("sgbl.check")
local join = require("sgbl.base.join")

local record = {}

---Tells a record from a table that only looks like one, and lets sgbl.save store it.
record.class = { __kind = "checkpoint", __index = { state = join } }

local FIELDS = {
  { "name", check.string },
  { "iterations", check.size },
  { "seconds", check.nonnegative },
  { "identity", check.table },
  { "objects", check.table },
}

---@param caller string
---@param state table
---@return sgbl.Checkpoint
function record.from_state(caller, state)
  for _, field in ipairs(FIELDS) do
    check.argument(caller, field[1], state[field[1]], field[2])
  end
  return setmetatable(state, record.class)
end

return record

---Checks the record that sgbl.loop stores.
local check = require("sgbl.check")

local kind = { format = 1 }

---Tells a record from a table that only looks like one, and lets sgbl.save store it again.
kind.class = { __kind = "checkpoint", __index = {} }

---@param record sgbl.Checkpoint
---@return table
function kind.class.__index.state(record)
  local state = {}
  for key, value in next, record do
    state[key] = value
  end
  return state
end

local FIELDS = {
  { "name", check.string },
  { "iterations", check.size },
  { "seconds", check.nonnegative },
  { "identity", check.table },
  { "objects", check.table },
}

---@param state table
---@return sgbl.Checkpoint
function kind.restore(state)
  for _, field in ipairs(FIELDS) do
    check.argument("sgbl.load", field[1], state[field[1]], field[2])
  end
  return setmetatable(state, kind.class)
end

return kind

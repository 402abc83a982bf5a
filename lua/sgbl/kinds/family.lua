---Builds a member of an exponential family from its stored state.
local check = require("sgbl.check")
local family = require("sgbl.family")
local sorted_keys = require("sgbl.base.sorted_keys")
local store = require("sgbl.family.store")

local kind = { format = 1 }

---@param state table
---@return sgbl.Member
function kind.restore(state)
  local families = check.one_of(table.unpack(sorted_keys(family)))
  local name = check.argument("sgbl.load", "the member's family", state.family, families)
  return store.build("sgbl.load", require("sgbl.family." .. name), state.parameters)
end

return kind

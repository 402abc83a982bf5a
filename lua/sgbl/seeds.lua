---Seeds: drawn when the user gives none, and extended to name independent streams.
local log = require("sgbl.log")
local runtime = require("sgbl.native.runtime")

local seeds = {}

---@alias sgbl.Seed integer|(integer|string)[]

---Returns `seed`, or a fresh one, which is logged so that the run can be repeated.
---@param caller string
---@param seed? sgbl.Seed
---@return sgbl.Seed
function seeds.resolve(caller, seed)
  if seed == nil then
    seed = runtime.fresh_seed()
    log.info("%s: using seed = %d", caller, seed)
  end
  return seed
end

---A seed for one part of a job, such as `seeds.child(seed, "chain", 3)`.
---@param seed sgbl.Seed
---@param ... integer|string
---@return sgbl.Seed
function seeds.child(seed, ...)
  local parts = type(seed) == "table" and { table.unpack(seed) } or { seed }
  return table.move({ ... }, 1, select("#", ...), #parts + 1, parts)
end

---A seed that shares nothing with the given one, whose list its owner may go on to change.
---@generic T
---@param seed T
---@return T
function seeds.copy(seed)
  return type(seed) == "table" and seeds.child(seed) or seed
end

return seeds

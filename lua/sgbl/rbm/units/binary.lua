---Units that are 0 or 1.
local binary = { shapes = {}, lowest = 0, highest = 1, curvature = 1, takes_dropout = true }

---@param means sgbl.Array
---@return sgbl.Array
function binary.as_chances(means)
  return means
end

return binary

---Units that are -1 or 1.
local spin = { shapes = {}, lowest = -1, highest = 1, curvature = 4 }

---@param means sgbl.Array
---@return sgbl.Array
function spin.as_chances(means)
  return (means + 1) / 2
end

return spin

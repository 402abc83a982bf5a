---Units that are -1 or 1.
local spin =
  { number = 1, lowest = -1, highest = 1, curvature = 4, shapes = {}, is_two_valued = true }

---@param means sgbl.Array
---@return sgbl.Array
function spin.as_chances(means)
  return (means + 1) / 2
end

---@param fields sgbl.Array
---@return sgbl.Array
function spin.means(fields)
  return fields:tanh()
end

---@param rng sgbl.Rng
---@param means sgbl.Array
---@return sgbl.Array
function spin.draw(rng, means)
  return 2 * rng:bernoulli(spin.as_chances(means)) - 1
end

---@param fields sgbl.Array
---@return sgbl.Array
function spin.likeliest(fields)
  return 2 * fields:gt(0):to("double") - 1
end

return spin

---Units that are 0 or 1.
local binary = {
  number = 0,
  lowest = 0,
  highest = 1,
  curvature = 1,
  shapes = {},
  is_two_valued = true,
  storage = "bits",
  takes_dropout = true,
}

---@param means sgbl.Array
---@return sgbl.Array
function binary.as_chances(means)
  return means
end

---@param fields sgbl.Array
---@return sgbl.Array
function binary.means(fields)
  return fields:sigmoid()
end

---@param rng sgbl.Rng
---@param means sgbl.Array
---@return sgbl.Array
function binary.draw(rng, means)
  return rng:bernoulli(means) --[[@as sgbl.Array]]
end

---@param fields sgbl.Array
---@return sgbl.Array
function binary.likeliest(fields)
  return fields:gt(0):to("double")
end

return binary

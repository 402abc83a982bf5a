---Real visible units with normal noise. Their inputs are the values over `visible_sd`.
local gaussian = { number = 2, curvature = 8, is_real = true }

---@param fields sgbl.Array
---@param _ integer
---@param sd sgbl.Array
---@return sgbl.Array
function gaussian.likeliest(fields, _, sd)
  return fields:emul(sd)
end

return gaussian

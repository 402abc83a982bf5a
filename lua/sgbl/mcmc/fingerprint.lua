---What tells one model and its data from another, for a checkpoint. The digits are few enough to be
---the same on another machine.
---@param model sgbl.Model
---@return table
return function(model)
  local value, gradient = model:log_density(model:init({ seed = 0 }))
  local format = model.storage == "float" and "%.4g, gradient %.3g" or "%.11g, gradient %.10g"
  return { shape = tostring(model), log_density = format:format(value, gradient:norm()) }
end

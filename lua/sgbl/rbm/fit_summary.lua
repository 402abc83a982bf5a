---How a fit prints.
local log = require("sgbl.log")

---@param fit sgbl.RbmFit|sgbl.DbmFit
---@param score string what its history holds
---@return string
return function(fit, score)
  local lines = { ("%d updates in %.1f s"):format(fit.iterations, fit.seconds) }
  local last = fit.history[#fit.history]
  for _, entry in ipairs(fit.history) do
    last = entry.iteration == fit.best_iteration and entry or last
  end
  if last then
    local validation = last.validation_ll and (", %.2f (validation)"):format(last.validation_ll)
    local format = "%s at update %d: %.2f (training)%s"
    lines[2] = format:format(score, last.iteration, last.train_ll, validation or "")
  end
  return log.with_warnings(lines, fit.warnings)
end

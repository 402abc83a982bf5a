---Whether draws match a reference: the root mean square error of the means under 0.25 posterior sd,
---and the median ratio of the sds within 20%.
---@param draws sgbl.Draws
---@param reference sgbl.Draws
---@return boolean matches
---@return string figures
return function(draws, reference)
  local errors = (draws:mean() - reference:mean()):ediv(reference:sd())
  local rms = errors:norm() / math.sqrt(#errors)
  local ratios = draws:sd():ediv(reference:sd())
  local figures = "means off by %.3f sd (rms); sd ratio %.3f (median), from %.2f to %.2f"
  return rms < 0.25 and math.abs(ratios:median() - 1) < 0.2,
    figures:format(rms, ratios:median(), ratios:min(), ratios:max())
end

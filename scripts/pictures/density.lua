---A normal density as a series, out to four sds.
---@param mean number
---@param sd number
---@param series table gets `x` and `y`
---@return table series
return function(mean, sd, series)
  series.x = mean + sd * sgbl.linspace(-4, 4, 200)
  series.y = sgbl.exp(sgbl.dist.normal(mean, sd):log_pdf(series.x))
  return series
end

---What `draws:loo` gives, and its printed form.
local log = require("sgbl.log")
local strict = require("sgbl.base.strict")

---How well a model predicts rows, or groups, that it was not fitted to. `sgbl.compare` takes it,
---also after `sgbl.save` and `sgbl.load`.
---@class sgbl.Loo
---@field elpd number the sum of their log predictive densities: higher is better
---@field stderr number of that, from their spread
---@field mcse number its error from the number of draws, and from any subsample
---@field p number the effective number of parameters
---@field pointwise sgbl.Array the log predictive density of each; a guess for those not `evaluated`
---@field pareto_k sgbl.Array of the importance weights of each that was evaluated
---@field threshold number above which the weights were not trusted
---@field integrated sgbl.Array those that were mended by integrating out group effects
---@field refitted sgbl.Array those for which the model was sampled again
---@field refits integer how often it was
---@field unreliable sgbl.Array those whose values are still in doubt
---@field evaluated? sgbl.Array with a subsample, its rows or groups and the most influential ones
---@field subsample? sgbl.Subsample
---@field groups? string[] their names, if groups were left out
---@field warnings string[]
---@field response? table (internal) the fields of sgbl.Response that a comparison reads
---@field row_numbers? sgbl.Array (internal)
---@field group_of_row? sgbl.Array (internal)
local Loo = strict.guard({ __name = "sgbl.Loo", __kind = "table" })

---@return string
function Loo:__tostring()
  local word, count = self.groups and "group" or "row", #self.pointwise
  local high, largest = self.pareto_k:gt(self.threshold):sum(), self.pareto_k:max()
  local lines = {
    ("leaving out each of %d %ss: elpd %.1f, stderr %.1f, p %.1f, mcse %.2g"):format(
      count,
      word,
      self.elpd,
      self.stderr,
      self.p,
      self.mcse
    ),
  }
  lines[#lines + 1] = self.evaluated
    and ("%d were evaluated, and the others estimated from a subsample"):format(#self.evaluated)
  lines[#lines + 1] = high > 0 and ("Pareto k is over %.2f for %d"):format(self.threshold, high)
    or ("Pareto k is at most %.2f, and good up to %.2f"):format(largest, self.threshold)
  if #self.integrated > 0 then
    lines[#lines] = ("%s; effects were integrated out for %d"):format(
      lines[#lines],
      #self.integrated
    )
  end
  if #self.refitted > 0 then
    local folds = self.refits < #self.refitted and (" (folds: %d)"):format(self.refits) or ""
    lines[#lines] = ("%s; the model was refitted for %d%s"):format(
      lines[#lines],
      #self.refitted,
      folds
    )
  end
  return log.with_warnings(lines, self.warnings)
end

---@param fields table
---@return sgbl.Loo
return function(fields)
  return setmetatable(fields, Loo)
end

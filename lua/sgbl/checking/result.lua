---What `draws:loo` gives, and its printed form.
local check = require("sgbl.check")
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

---@param value any
---@param length? integer
---@return boolean
local function is_vector(value, length)
  return check.is_array(value) and value.is_vector and #value == (length or #value)
end

---@param value any
---@param rows integer
---@return boolean
local function is_response(value, rows)
  local fits = type(value) == "table" and check.is_array(value.values) and value.values.rows == rows
  for _, field in ipairs(fits and { "weights", "offsets", "censored" } or {}) do
    fits = fits and (value[field] == nil or is_vector(value[field], rows))
  end
  return fits and type(value.is_discrete) == "boolean"
end

---@param value any
---@return boolean
local function is_subsample(value)
  return type(value) == "table"
    and is_vector(value.units)
    and is_vector(value.errors, #value.units)
    and check.count.accepts(value.among)
end

---One that was stored is a plain table.
---@param value any
---@return boolean
local function is_loo(value)
  if type(value) ~= "table" or not is_vector(rawget(value, "pointwise")) then
    return false
  end
  local groups = value.group_of_row
  local rows = is_vector(groups) and #groups or #value.pointwise
  return math.type(value.p) ~= nil
    and check.strings.accepts(value.warnings)
    and (groups == nil or is_vector(groups))
    and (value.row_numbers == nil or is_vector(value.row_numbers, rows))
    and (value.response == nil or is_response(value.response, rows))
    and (value.subsample == nil or is_subsample(value.subsample))
end

local result = { rule = check.rule("draws, or the result of their method loo", is_loo) }

---@param fields table
---@return sgbl.Loo
function result.new(fields)
  return setmetatable(fields, Loo)
end

return result

---What the ranks of a calibration say, in words and as a plot.
local array = require("sgbl.array")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local new_test = require("sgbl.calibrate.uniformity")
local plot = require("sgbl.plot")
local spelling = require("sgbl.base.spelling")
local strict = require("sgbl.base.strict")

---The result of `sgbl.calibrate`. `sgbl.save` stores it as a plain table.
---@class sgbl.Calibration
---@field passed boolean whether every fit ran, and the ranks look uniform
---@field p_value number bounds the chance that a right fit has ranks this uneven for any name
---@field names string[] the parameters, generated values and "log_likelihood__"
---@field ranks sgbl.Array a row for each fit and a column for each name: the draws below the truth
---@field draws integer the highest rank
---@field faults table<string, string> for each name that failed, how its posteriors are off
---@field failures string[] the error of each fit that did not finish
---@field doubtful integer the number of fits that gave warnings
---@field seed sgbl.Seed
---@field warnings string[]
local Calibration = { __name = "sgbl.Calibration", __kind = "table" }
Calibration.__index = Calibration
strict.guard(Calibration)

---The chance that a right fit fails, shared among the names.
local LEVEL = 0.01
local MOST_SHOWN = 12

---Ranks of the truth that are high mean draws that are low; ranks at both ends, too little spread.
---@param ranks sgbl.Array
---@param draws integer
---@return string
local function fault_of(ranks, draws)
  local centered = (ranks + 0.5) / (draws + 1) - 0.5
  local shift = centered:mean() / math.sqrt(1 / 12)
  local spread = ((centered ^ 2):mean() - 1 / 12) / math.sqrt(1 / 180)
  if math.abs(shift) > math.abs(spread) then
    return shift > 0 and "too low" or "too high"
  end
  return spread > 0 and "too narrow" or "too wide"
end

---@param self sgbl.Calibration
---@param test sgbl.RankTest
---@return string[] names the least uniform first
---@return table<string, number> statistics
local function worst_first(self, test)
  local names, statistics = {}, {}
  for column, name in ipairs(self.names) do
    names[column], statistics[name] = name, test:statistic(self.ranks:column(column))
  end
  table.sort(names, function(a, b)
    return statistics[a] < statistics[b] or statistics[a] == statistics[b] and a < b
  end)
  return names, statistics
end

---@return string
function Calibration:__tostring()
  local text = "sgbl.Calibration: %s; %d fits of %d values, p = %.2g"
  local verdict = self.passed and "passed" or "failed"
  local first = text:format(verdict, self.ranks.rows, #self.names, self.p_value)
  return log.with_warnings({ first }, self.warnings)
end

---@class sgbl.CalibrationPlotOptions: sgbl.PanelsOptions
---@field names? string|string[] the values to draw (default the 12 with the least uniform ranks)

---Draws, for each value, the share of ranks below each level less the share that is due. A right
---fit stays within the band. A hump means posteriors that are too high, and a dip too low; a hump
---and then a dip too narrow, and the reverse too wide.
---```lua
---local model = sgbl.models.linear_regression({ X = { { 1 }, { 2 } }, y = { 1, 3 } })
---local function simulate(p, rng)
---  return { y = sgbl.vector({ 1, 2 }) * p.beta[1] + p.sigma * rng:normal(2) }
---end
---local result = sgbl.calibrate(model, { simulate = simulate, simulations = 5, seed = 1 })
---result:plot({ file = "ranks.svg" })
---```
---@param options? sgbl.CalibrationPlotOptions
function Calibration:plot(options)
  local caller = "Calibration:plot"
  check.argument(caller, "self", self, check.instance_of(Calibration))
  local rules = { names = { check.either(check.string, check.strings) } }
  local names =
    check.options(caller, options, join(require("sgbl.plot.kinds").PANELS_RULES, rules)).names
  local count = self.ranks.rows
  local test = new_test(count, self.draws + 1)
  local known, statistics = worst_first(self, test)
  names = type(names) == "string" and { names } or names
  names = names or table.move(known, 1, math.min(#known, MOST_SHOWN), 1, {})

  local levels = array.range(self.draws) / (self.draws + 1)
  local fewest, most = test:band(test:limit(LEVEL / #self.names))
  local band = { x = levels, y = 0 * levels, color = "#808080", width = 0.5 }
  band.lower, band.upper =
    array.vector(fewest) / count - levels, array.vector(most) / count - levels
  local panels = {}
  for index, name in ipairs(names) do
    if not statistics[name] then
      check.fail(
        caller,
        "no value is named %s%s",
        check.describe(name),
        spelling.hint(name, statistics)
      )
    end
    local excess = test:counts_below(self.ranks:column(name)) / count - levels
    local title = self.faults[name] and name .. ": " .. self.faults[name] or name
    local series = { band, { x = levels, y = excess, color = 1 } }
    panels[index] = { "lines", series, title = title, xlabel = "level", ylabel = "excess below" }
  end
  options = join(options or {})
  options.names = nil
  plot.panels(panels, options)
end

---@param result table with `names`, `ranks`, `draws`, `failures`, `doubtful` and `seed`
---@return sgbl.Calibration
return function(result)
  local self = setmetatable(result, Calibration)
  local test = new_test(self.ranks.rows, self.draws + 1)
  local names, statistics = worst_first(self, test)
  local limit, shown = test:limit(LEVEL / #names), {}
  self.p_value = math.min(1, #names * test:p_value(statistics[names[1]]))
  self.faults, self.warnings = {}, {}
  for index, name in ipairs(names) do
    if statistics[name] <= limit then
      self.faults[name] = fault_of(self.ranks:column(name), self.draws)
      shown[index] = index <= MOST_SHOWN and ("%s is %s"):format(name, self.faults[name]) or nil
    end
  end
  if shown[1] then
    log.warn(self.warnings, "the fits are not calibrated: %s", table.concat(shown, ", "))
  end
  if self.failures[1] then
    local text = "%d fits failed and have no ranks; the first: %s"
    log.warn(self.warnings, text, #self.failures, self.failures[1])
  end
  self.passed = not shown[1] and not self.failures[1]
  return self
end

---What `Rbm:compare` returns.
local strict = require("sgbl.base.strict")
local comparison = {}

---How close one list of statistics is to another. What is undefined is NaN.
---@class sgbl.Closeness
---@field correlation number Pearson's
---@field slope number of the least-squares line
---@field rmse number the root of the mean squared difference

---@class sgbl.Agreement: sgbl.Closeness
---@field data sgbl.Array the statistics of the data
---@field samples sgbl.Array and of the samples
---@field halves sgbl.Closeness of one random half of the data to the other
---@field noise_rmse number a perfect model's `rmse`: the halves', scaled to the rows used

---@class sgbl.PairAgreement: sgbl.Agreement
---@field first sgbl.Array the lower column of each pair
---@field second sgbl.Array and the higher

---@class sgbl.PcaOverlay
---@field axes sgbl.Array the first two, as columns; of wide data, from some of its rows
---@field data sgbl.Array the places along them of the rows used, in a random order
---@field row_weights sgbl.Array of those rows; they sum to 1
---@field samples sgbl.Array the places of the samples

---Samples against data. A categorical unit has a column for each category, as in the weights.
---@class sgbl.RbmComparison
---@field means sgbl.Agreement of each column
---@field pairs sgbl.PairAgreement connected correlations (covariances) between different units
---@field pca sgbl.PcaOverlay
---@field samples sgbl.Array as given or drawn
---@field seed sgbl.Seed
local RbmComparison = { __name = "sgbl.RbmComparison", __kind = "table" }
strict.guard(RbmComparison)

---@class (private) sgbl.ComparedSets
---@field data sgbl.RowSet
---@field samples sgbl.RowSet
---@field halves sgbl.RowSet[]

---@return string
function RbmComparison:__tostring()
  local lines = {
    ("%d samples against %d rows of data"):format(self.pca.samples.rows, self.pca.data.rows),
    "         correlation  (halves)   slope       rmse    (noise)",
  }
  for _, name in ipairs({ "means", "pairs" }) do
    local of = name == "means" and self.means or self.pairs
    local format = "%-8s %11.4f %9.4f %7.3f %10.3g %10.3g"
    local line =
      format:format(name, of.correlation, of.halves.correlation, of.slope, of.rmse, of.noise_rmse)
    lines[#lines + 1] = line:gsub("[ -]nan", " n/a") -- statistics that are all equal
  end
  return table.concat(lines, "\n")
end

---@param fields table
---@return sgbl.RbmComparison
function comparison.new(fields)
  return setmetatable(fields, RbmComparison)
end

---@param x sgbl.Array
---@param y sgbl.Array
---@return sgbl.Closeness
local function closeness(x, y)
  local dx, dy = x - x:sum() / #x, y - y:sum() / #y
  return {
    correlation = dx:dot(dy) / (dx:norm() * dy:norm()),
    slope = dx:dot(dy) / dx:dot(dx),
    rmse = (x - y):norm() / math.sqrt(#x),
  }
end

---@param sets sgbl.ComparedSets
---@param statistics fun(set: sgbl.RowSet): sgbl.Array
---@return sgbl.Agreement
function comparison.agreement(sets, statistics)
  local data, samples = statistics(sets.data), statistics(sets.samples)
  local first, second = sets.halves[1], sets.halves[2]
  local agreement = closeness(data, samples) --[[@as sgbl.Agreement]]
  agreement.data, agreement.samples = data, samples
  agreement.halves = closeness(statistics(first), statistics(second))
  local noise = (1 / sets.data.size + 1 / sets.samples.size) / (1 / first.size + 1 / second.size)
  agreement.noise_rmse = agreement.halves.rmse * math.sqrt(noise)
  return agreement
end

return comparison

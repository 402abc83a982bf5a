---Panels that set observed values against their replicates.
local array = require("sgbl.array")
local sum_by = require("sgbl.groups").sum_by

local panels = {}

---@class (private) sgbl.Replicated
---@field name string
---@field observed sgbl.Array
---@field replicates sgbl.Array with a row for each draw
---@field weights sgbl.Array of the columns, which sum to 1

local BY_COLUMN = { over = "rows" }
local DARK, LIGHT = "#000000", "#56B4E9"
local MOST_CURVES, GRID, MOST_BARS, CALIBRATION_BINS = 50, 200, 30, 10
local BAND = "replicates (90%)"

---@param names string[]
---@return sgbl.Array places that stand for those texts on an axis
local function named_places(names)
  return array.range(#names):set_labels({ names = { "place" }, levels = { place = names } })
end

---@param values sgbl.Array
---@return sgbl.Array
local function finite(values)
  values = values:flatten()
  return values:take(values:isfinite())
end

---@param codes sgbl.Array from 1 to `count`; any other value is in no bin
---@param weights sgbl.Array
---@param count integer
---@return sgbl.Array
local function tally(codes, weights, count)
  local bins = array.where(codes:isfinite() & codes:ge(1) & codes:le(count), codes, count + 1)
  return sum_by(weights, bins, count + 1):slice(1, count)
end

---@param data sgbl.Replicated|{ replicates: sgbl.Array }
---@param measure fun(values: sgbl.Array): sgbl.Array
---@return sgbl.Array measures with a row for each replicate
local function of_replicates(data, measure)
  local rows = {}
  for draw = 1, data.replicates.rows do
    rows[draw] = measure(data.replicates[draw]):as_column():t()
  end
  return array.concat(rows)
end

---@param x sgbl.Array
---@param measures sgbl.Array
---@param style string
---@return sgbl.Series
local function band_of(x, measures, style)
  local function at(level)
    return measures:quantile(level, BY_COLUMN):flatten()
  end
  local band = { x = x, y = at(0.5), lower = at(0.05), upper = at(0.95), style = style }
  band.color, band.label, band.size = LIGHT, BAND, 1.5
  return band
end

---The range holds nearly all the data and most replicates. A few wild ones must not hide the rest.
---@param data sgbl.Replicated
---@return number low
---@return number high
local function range_of(data)
  local observed, replicates = finite(data.observed), finite(data.replicates)
  replicates = #replicates > 0 and replicates or observed
  local low = math.min(observed:quantile(0.002), replicates:quantile(0.02))
  local high = math.max(observed:quantile(0.998), replicates:quantile(0.98))
  return low, high > low and high or low + 1
end

---Silverman's width.
---@param values sgbl.Array
---@return number
local function width_of(values)
  values = finite(values)
  if #values < 2 then
    return 0
  end
  local spread = (values:quantile(0.75) - values:quantile(0.25)) / 1.34
  return 0.9 * math.min(values:sd(), spread > 0 and spread or math.huge) * values.rows ^ -0.2
end

---All curves are smoothed alike, so that they differ only as their values do.
---@param data sgbl.Replicated
---@return table[]
function panels.continuous(data)
  local low, high = range_of(data)
  local width =
    math.max(width_of(data.observed), width_of(data.replicates[1]) / 4, (high - low) / GRID)
  local x = array.linspace(low - 2 * width, high + 2 * width, GRID)
  local step, gaps = x[2] - x[1], x:as_column() - x:as_column():t()
  local kernel = (-0.5 * (gaps / width) ^ 2):exp() / (width * math.sqrt(2 * math.pi))
  local function density(values)
    return kernel * tally(((values - x[1]) / step):round() + 1, data.weights, GRID)
  end
  local function cumulative(values)
    local bins = array.maximum(((values - x[1]) / step):ceil() + 1, 1)
    return tally(bins, data.weights, GRID):cumsum()
  end

  local curves = {}
  for draw = 1, math.min(data.replicates.rows, MOST_CURVES) do
    local row = (draw - 1) * data.replicates.rows // math.min(data.replicates.rows, MOST_CURVES) + 1
    curves[draw] = {
      x = x,
      y = density(data.replicates[row]),
      color = LIGHT,
      dash = "solid",
      width = 0.5,
      opacity = 0.5,
    }
  end
  curves[1].label = "replicates"
  curves[#curves + 1] =
    { x = x, y = density(data.observed), color = DARK, dash = "solid", label = "observed" }
  local shares = {
    band_of(x, of_replicates(data, cumulative), "line"),
    { x = x, y = cumulative(data.observed), color = DARK, dash = "solid", label = "observed" },
  }
  return {
    { "lines", curves, xlabel = data.name, ylabel = "density" },
    { "lines", shares, xlabel = data.name, ylabel = "share at or below" },
  }
end

---@param data sgbl.Replicated
---@param names string[] of the bins
---@param bin_of fun(values: sgbl.Array): sgbl.Array
---@return table
local function shares_panel(data, names, bin_of)
  local function shares(values)
    return tally(bin_of(values), data.weights, #names)
  end
  local x = named_places(names)
  local observed = { x = x, y = shares(data.observed), color = DARK, label = "observed" }
  local series = { band_of(x, of_replicates(data, shares), "points"), observed }
  return {
    "scatter",
    series,
    xlabel = data.name,
    ylabel = "share of rows",
    xrange = { 0.5, #names + 0.5 },
    yrange = { 0 },
  }
end

---The first value of each bin: single counts if they are few, and otherwise runs that widen.
---@param low number
---@param high number
---@return number[]
local function starts_between(low, high)
  local starts, is_skewed = { low }, low >= 0 and low < high / 10
  for bin = 1, high - low < MOST_BARS and high - low or MOST_BARS // 2 do
    local share = bin / (MOST_BARS // 2 + 1)
    local start = high - low < MOST_BARS and low + bin
      or low + math.floor(is_skewed and (high - low + 1) ^ share - 1 or (high - low + 1) * share)
    starts[#starts + 1] = math.max(start, starts[#starts] + 1)
  end
  return starts
end

---@param data sgbl.Replicated
---@return table[]
function panels.counts(data)
  local low, high = range_of(data)
  local all = finite(array.concat({ data.observed, data.replicates:flatten() }))
  local starts, names = starts_between(math.floor(low), math.ceil(high)), {}
  for bin, start in ipairs(starts) do
    local last = starts[bin + 1] and starts[bin + 1] - 1 or all:max()
    names[bin] = last <= start and ("%.9g"):format(start)
      or starts[bin + 1] and ("%.9g–%.9g"):format(start, last)
      or ("≥%.9g"):format(start)
  end
  names[1] = all:min() < starts[1] and ("≤%.9g"):format((starts[2] or starts[1] + 1) - 1)
    or names[1]
  return {
    shares_panel(data, names, function(values)
      local bins = 0 * values + 1
      for bin = 2, #starts do
        bins = bins + values:ge(starts[bin])
      end
      return bins
    end),
  }
end

---Any model with an intercept gets the share of each class right. This shows whether the rows that
---it gives a class more often have it more often. Half of the replicates give the probabilities.
---@param data sgbl.Replicated
---@param codes number[] of the classes to pool
---@return table
local function calibration_panel(data, codes)
  local half, chances, weights = data.replicates.rows // 2, {}, {}
  for index, code in ipairs(codes) do
    chances[index] = data.replicates:slice(1, half):eq(code):mean(BY_COLUMN):flatten()
    weights[index] = data.weights
  end
  local chance, weight = array.concat(chances), array.concat(weights)
  local bins = array.zeros(#chance)
  local count = math.max(1, math.min(CALIBRATION_BINS, #chance // 10))
  bins[chance:argsort()] = (array.range(#chance) * count / #chance):ceil()
  local totals = sum_by(weight, bins)
  local function rates(values)
    local hits = {}
    for index, code in ipairs(codes) do
      hits[index] = values:eq(code)
    end
    return sum_by(weight:emul(array.concat(hits)), bins):ediv(totals)
  end
  local x = sum_by(weight:emul(chance), bins):ediv(totals)
  local others = { replicates = data.replicates:slice(half + 1) }
  local observed = { x = x, y = rates(data.observed), color = DARK, label = "observed" }
  local series = { band_of(x, of_replicates(others, rates), "line"), observed }
  return { "scatter", series, xlabel = "predicted probability", ylabel = "share in the class" }
end

---@param data sgbl.Replicated
---@param levels? string[]
---@param first_code? integer
---@return table[]
function panels.classes(data, levels, first_code)
  local all = finite(array.concat({ data.observed, data.replicates:flatten() }))
  local codes, names = all:unique():totable(), {}
  for index, code in ipairs(codes) do
    names[index] = levels and levels[code - (first_code or 1) + 1] or ("%.9g"):format(code)
  end
  local shares = shares_panel(data, names, function(values)
    local bins = array.zeros(#values)
    for index, code in ipairs(codes) do
      bins = bins + index * values:eq(code)
    end
    return bins
  end)
  local pooled = #codes == 2 and { codes[2] } or codes
  return { shares, data.replicates.rows > 1 and calibration_panel(data, pooled) or nil }
end

---@param data sgbl.Replicated
---@param statistic fun(values: sgbl.Array): number
---@return table[]
function panels.statistic(data, statistic)
  local observed = statistic(data.observed)
  local values = of_replicates(data, function(replicate)
    return array.vector({ statistic(replicate) })
  end):flatten()
  local shown = finite(array.concat({ values, observed }))
  local edges = array.linspace(shown:min(), shown:max(), MOST_BARS + 1)
  edges = shown:max() > shown:min() and edges or array.vector({ shown[1] - 0.5, shown[1] + 0.5 })
  local bins = array.maximum(((values - edges[1]) / (edges[2] - edges[1])):ceil(), 1)
  local height = tally(array.minimum(bins, #edges - 1), array.ones(#bins), #edges - 1):max()
  local panel =
    { "histogram", { { values = values, label = "replicates", color = LIGHT } }, bins = edges }
  panel.overlay = {
    x = { observed, observed },
    y = { 0, height },
    color = DARK,
    dash = "solid",
    label = "observed",
  }
  panel.xlabel = "statistic of " .. data.name
  panel.title = ("%.0f%% of replicates are as high or higher"):format(
    100 * values:ge(observed):mean()
  )
  return { panel }
end

return panels

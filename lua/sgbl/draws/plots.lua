---Trace, density, autocorrelation and pair plots, as panels of sgbl.plot.
local array = require("sgbl.array")
local join = require("sgbl.base.join")
local native = require("sgbl.native.diagnostics")
local plot = require("sgbl.plot")

local plots = {}

local DENSITY_POINTS, MOST_LAGS = 150, 50
local KERNEL_REACH = 4 -- in widths

---@alias sgbl.PlottedValue { name: string, chains: sgbl.Array[], all: sgbl.Array }

---A Gaussian kernel estimate with Silverman's width, over the range of the draws. Kernels are
---reflected at its ends, or a density that peaks at a bound would seem to fall by half there.
---@param values sgbl.Array
---@return sgbl.Series
local function density_of(values)
  local sd, quartile_gap = values:sd(), values:quantile(0.75) - values:quantile(0.25)
  local width = 0.9
    * (quartile_gap > 0 and math.min(sd, quartile_gap / 1.34) or sd)
    * values.rows ^ -0.2
  local finite_range = width > 0 and width < math.huge
  if not finite_range then
    return { x = { values[1], values[1] }, y = { 0, 1 } }
  end
  local x, y =
    array.linspace(values:min(), values:max(), DENSITY_POINTS), array.zeros(DENSITY_POINTS)
  local low, high = x[1], x[DENSITY_POINTS]
  local centers = array.concat({
    values,
    2 * low - values[values:lt(low + KERNEL_REACH * width)],
    2 * high - values[values:gt(high - KERNEL_REACH * width)],
  })
  for index = 1, DENSITY_POINTS do
    y[index] = array.exp(-0.5 * ((centers - x[index]) / width) ^ 2):sum() / #values
  end
  return { x = x, y = y / (width * math.sqrt(2 * math.pi)) }
end

---@type table<string, { xlabel: string?, series: fun(values: sgbl.Array): sgbl.Series }>
local CURVES = {
  trace = {
    xlabel = "draw",
    series = function(values)
      return { y = values, width = 0.4, opacity = 0.7 }
    end,
  },
  density = { series = density_of },
  autocorrelation = {
    xlabel = "lag",
    series = function(values)
      local covariances = native.autocovariance(values):slice(1, math.min(#values, MOST_LAGS + 1))
      -- A chain that never moved is wholly correlated.
      local y = covariances[1] > 0 and covariances / covariances[1] or array.ones(#covariances)
      return { x = array.range(0, #y - 1), y = y }
    end,
  },
}

---@param kind string
---@param values sgbl.PlottedValue[]
---@return table[]
local function curve_panels(kind, values)
  local panels = {}
  for index, value in ipairs(values) do
    local series = {}
    for chain, draws in ipairs(value.chains) do
      series[chain] = CURVES[kind].series(draws)
      series[chain].label = index == 1 and #value.chains > 1 and "chain " .. chain or nil
    end
    panels[index] = { "lines", series, title = value.name, xlabel = CURVES[kind].xlabel }
  end
  return panels
end

---@param values sgbl.PlottedValue[]
---@param divergent? sgbl.Array the rows of divergent draws
---@return table[]
local function pair_panels(values, divergent)
  local panels = {}
  for row, upright in ipairs(values) do
    for col, across in ipairs(values) do
      local panel = col == row and { "histogram", across.all }
      if col < row then
        panel = { "scatter", { { x = across.all, y = upright.all, size = 0.4 } } }
        panel.ylabel = col == 1 and upright.name or nil
        if divergent and #divergent > 0 then
          local label = #panels == #values and "divergent" or nil
          panel[2][2] =
            { x = across.all:take(divergent), y = upright.all:take(divergent), label = label }
        end
      end
      if panel then
        panel.xlabel = across.name
      end
      panels[#panels + 1] = panel
    end
  end
  return panels
end

---@param kind string
---@param values sgbl.PlottedValue[]
---@param statistics? sgbl.Array
---@param given table options for sgbl.plot.panels, and `names`
function plots.draw(kind, values, statistics, given)
  local options = join({ cols = kind == "pairs" and #values or nil }, given)
  options.names = nil
  if kind ~= "pairs" then
    return plot.panels(curve_panels(kind, values), options)
  end
  local divergent
  for _, name in ipairs(statistics and statistics.names or {}) do
    divergent = name == "divergent" and statistics and statistics:column(name):gt(0):find()
      or divergent
  end
  plot.panels(pair_panels(values, divergent), options)
end

return plots

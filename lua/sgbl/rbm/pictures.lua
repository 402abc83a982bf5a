---Pictures of an RBM: its filters, its samples, and its samples against data.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local figure = require("sgbl.plot.figure")
local join = require("sgbl.base.join")
local kinds = require("sgbl.plot.kinds")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local pictures = {}

---@class sgbl.RbmFiltersOptions: sgbl.ImagesOptions
---@field count? integer the most hidden units to show, those with the largest weights (default 100)
---@field units? sgbl.Array|integer[] those to show, in place of `count` (default: none)

---@class sgbl.RbmSamplePicturesOptions: sgbl.ImagesOptions, sgbl.RbmSampleOptions

local DEFAULT_FILTERS, MOST_POINTS = 100, 2000

local FILTER_RULES =
  join(kinds.rules("images"), { count = { check.count }, units = { check.array } })

---Beside these, `Rbm:sample` checks its own options.
local FOR_SAMPLING = {
  count = { check.count },
  gibbs_steps = { check.any },
  init = { check.any },
  clamp = { check.any },
  hold = { check.any },
  temperature = { check.any },
  seed = { check.any },
}

local SAMPLE_RULES = join(kinds.rules("images"), FOR_SAMPLING)

---@param caller string
---@param rows sgbl.Array
---@param chosen table
local function show_images(caller, rows, chosen)
  figure.show(caller, kinds.single(caller, "images", rows, chosen), chosen)
end

---@param caller string
---@param rbm sgbl.Rbm
---@param chosen table
---@return sgbl.Array
local function units_to_show(caller, rbm, chosen)
  if not chosen.units then
    local strongest = rbm.weights:norm({ over = "rows" }):argsort({ descending = true })
    return strongest:slice(1, math.min(rbm.hidden, chosen.count or DEFAULT_FILTERS)):sort()
  elseif chosen.count then
    check.fail(caller, 'give "count" or "units", not both')
  end
  local units = arrays.vector(chosen.units)
  for _, unit in ipairs(units) do
    check.argument(caller, 'each of option "units"', unit, check.integer_from(1, rbm.hidden))
  end
  return units
end

---@param caller string
---@param rbm sgbl.Rbm
---@param options any
---@return sgbl.Array units
function pictures.filters(caller, rbm, options)
  local own = model.of(caller, rbm)
  local chosen = check.options(caller, options, FILTER_RULES)
  local units = units_to_show(caller, rbm, chosen)
  local weights = rbm.weights:columns(units)
  if own.categories then
    -- The weights go site by site, and a picture has a line for each category.
    local by_site = arrays.range(weights.rows):reshape(own.visible, own.categories)
    weights, chosen.width = weights:take(by_site:t():flatten()), chosen.width or own.visible
  end
  chosen.colormap = chosen.colormap or chosen.channels == 1 and "diverging" or nil
  show_images(caller, weights:t(), chosen)
  return units
end

---@param caller string
---@param rbm sgbl.Rbm
---@param options any
---@return sgbl.Array samples
function pictures.samples(caller, rbm, options)
  local own = model.of(caller, rbm)
  local chosen, sampling = check.options(caller, options, SAMPLE_RULES), {}
  for name in pairs(FOR_SAMPLING) do
    sampling[name] = chosen[name]
  end
  local samples = rbm:sample(sampling):set_labels({})
  local shown = samples
  if own.categories then
    chosen.colormap = chosen.colormap or "viridis"
    chosen.color_range = chosen.color_range or { 1, own.categories }
  end
  if own.categories and not chosen.width then
    shown, chosen.width = samples:flatten(), own.visible
  end
  show_images(caller, shown, chosen)
  return samples
end

---@param name string
---@param agreement sgbl.Agreement
---@return table panel
local function against_data(name, agreement)
  local data = agreement.data
  if #data == 0 then
    return { "scatter", { x = { 0 / 0 }, y = { 0 / 0 } }, title = name .. ": none" }
  end
  local both = arrays.concat({ data, agreement.samples })
  local ends = { both:min(), both:max() }
  local format = "%s: r = %.3f (halves %.3f)"
  return {
    "scatter",
    { x = data, y = agreement.samples },
    overlay = { x = ends, y = ends, color = "#555555", dash = "dashed", width = 0.6 },
    title = format:format(name, agreement.correlation, agreement.halves.correlation),
    xlabel = "data",
    ylabel = "samples",
  }
end

---@param places sgbl.Array
---@param label string
---@return sgbl.Series
local function cloud(places, label)
  return { x = places:column(1), y = places:column(2), label = label, size = 0.5, opacity = 0.5 }
end

---Both clouds get as many points, or the larger would look wider. The data are drawn by weight.
---@param pca sgbl.PcaOverlay
---@param rng sgbl.Rng
---@return table panel
local function overlay(pca, rng)
  local points = math.min(pca.data.rows, pca.samples.rows, MOST_POINTS)
  local is_weighted = pca.row_weights:min() < pca.row_weights:max()
  local rows = is_weighted and rng:categorical(pca.row_weights, points) or arrays.range(points)
  local samples = pca.samples:take(rng:permutation(pca.samples.rows, points))
  return {
    "scatter",
    {
      cloud(pca.data:take(rows --[[@as sgbl.Array]]), "data"),
      cloud(samples, "samples"),
    },
    title = "Principal components of the data",
    xlabel = "first",
    ylabel = "second",
  }
end

---@param caller string
---@param result sgbl.RbmComparison
---@param chosen table the checked options of `Rbm:compare`
function pictures.comparison(caller, result, chosen)
  local panels = {
    against_data("Means", result.means),
    against_data("Pairs", result.pairs),
    overlay(result.pca, new_rng(seeds.child(result.seed, "overlay"))),
  }
  figure.show(caller, kinds.panels(caller, panels, chosen), chosen)
end

return pictures

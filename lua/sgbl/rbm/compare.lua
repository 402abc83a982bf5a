---`Rbm:compare`: the moments of samples against those of the data.
local RowSet = require("sgbl.rbm.row_set")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local comparison = require("sgbl.rbm.comparison")
local device = require("sgbl.plot.device")
local input = require("sgbl.plot.input")
local join = require("sgbl.base.join")
local label = require("sgbl.rbm.columns").label
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local sample = require("sgbl.rbm.sample")
local seeds = require("sgbl.seeds")
local visible_kind = require("sgbl.rbm.units").visible
local visible = require("sgbl.rbm.visible")

---@class sgbl.RbmCompareOptions
---@field samples? sgbl.Array|number[][] to compare (default: drawn as by `Rbm:sample`)
---@field count? integer samples to draw (default 1000)
---@field gibbs_steps? integer sweeps of plain chains for them (default: true samples)
---@field row_weights? sgbl.Array|number[] one for each row of the data (default: equal)
---@field max_rows? integer of more data or samples, this many are picked at random (default 10000)
---@field max_cols? integer likewise for the columns whose pairs are compared (default 500)
---@field plot? boolean false only returns the numbers (default true)
---@field file? string ends in .png, .svg, .pdf or .txt (default: a window or the terminal)
---@field display? "window"|"terminal" where to draw with no file (default: a window if possible)
---@field title? string above the panels (default: none)
---@field size? number[] width and height in inches (default: to fit the panels)
---@field dpi? integer pixels per inch of a PNG (default 200)
---@field seed? sgbl.Seed (default: drawn and logged)

local DEFAULT_COUNT = 1000

---Each half needs two rows for a covariance.
local FEWEST_ROWS = 4

---The principal axes take many passes, so those of wide data are found from fewer rows.
local MOST_PCA_VALUES, FEWEST_PCA_ROWS = 20000000, 500

local RULES = join(device.RULES, {
  samples = { check.array },
  count = { check.integer_from(2, 2147483647) },
  gibbs_steps = { check.size },
  row_weights = { check.array },
  max_rows = { check.integer_from(FEWEST_ROWS), default = 10000 },
  max_cols = { check.integer_from(2, 5000), default = 500 },
  plot = { check.boolean, default = true },
  title = { input.text },
  seed = { check.seed },
})

---@param rng sgbl.Rng
---@param places sgbl.Array
---@param most integer
---@return sgbl.Array some in a random order
local function pick(rng, places, most)
  return places:take(rng:permutation(#places, math.min(#places, most)))
end

---@param caller string
---@param own sgbl.RbmModel
---@param given any
---@param chosen table
---@param rng sgbl.Rng
---@return sgbl.RowSet data in a random order, so that its halves are alike
local function data_set(caller, own, given, chosen, rng)
  local data = model.rows(caller, "data", own, given)
  model.independent_bias(caller, own, data, chosen.row_weights)
  local weights = chosen.row_weights and arrays.vector(chosen.row_weights) or arrays.ones(data.rows)
  local counted = weights:gt(0):find()
  if #counted < FEWEST_ROWS then
    check.fail(
      caller,
      "expected at least %d rows of data that count, got %d",
      FEWEST_ROWS,
      #counted
    )
  end
  local order = pick(rng, counted, chosen.max_rows)
  return RowSet.new(model.as_inputs(own, data:take(order)), weights:take(order))
end

---@param caller string
---@param own sgbl.RbmModel
---@param chosen table
---@return sgbl.Array
local function find_samples(caller, own, chosen)
  if not chosen.samples then
    local count = chosen.count or DEFAULT_COUNT
    local options = { count = count, gibbs_steps = chosen.gibbs_steps, seed = chosen.seed }
    return sample(caller, own, options):to(visible_kind(own).storage or "double")
  elseif chosen.count or chosen.gibbs_steps then
    check.fail(caller, 'options "count" and "gibbs_steps" do not go with option "samples"')
  end
  local samples = model.rows(caller, 'option "samples"', own, chosen.samples)
  if samples.rows < 2 then
    check.fail(caller, 'expected at least 2 rows in option "samples", got %d', samples.rows)
  end
  model.independent_bias(caller .. ": samples", own, samples)
  return samples
end

---With too many columns, those that are zero in all the data are the first to go.
---@param data sgbl.RowSet
---@param most integer
---@param rng sgbl.Rng
---@return sgbl.Array
local function columns_for_pairs(data, most, rng)
  local noise = rng:uniform(#data.means)
  local order = (noise + data.rows:any({ over = "rows" })):argsort({ descending = true })
  return order:slice(1, math.min(#order, most)):sort()
end

---Compares the covariance of each pair of columns that belong to different units.
---@param own sgbl.RbmModel
---@param sets sgbl.ComparedSets
---@param columns sgbl.Array
---@return sgbl.PairAgreement
local function compare_pairs(own, sets, columns)
  local units = visible.layout(own).column_of:take(columns)
  local cells = units:as_column():lt(units:reshape(1, #units)):flatten():find()
  local agreement = comparison.agreement(sets, function(set)
    return set:covariance(columns):flatten():take(cells)
  end) --[[@as sgbl.PairAgreement]]
  agreement.first = columns:take((cells - 1) // #columns + 1)
  agreement.second = columns:take((cells - 1) % #columns + 1)
  return agreement
end

---@param caller string
---@param rbm sgbl.Rbm
---@param given_data any
---@param options any
---@return sgbl.RbmComparison
return function(caller, rbm, given_data, options)
  local own = model.of(caller, rbm)
  local chosen = check.options(caller, options, RULES)
  if not chosen.plot and (chosen.file or chosen.display) then
    check.fail(caller, 'options "file" and "display" do not go with plot = false')
  end
  chosen.seed = seeds.resolve(caller, chosen.seed)
  local rng = new_rng(seeds.child(chosen.seed, "compare"))
  local data = data_set(caller, own, given_data, chosen, rng)
  local samples = find_samples(caller, own, chosen)
  local used = pick(rng:stream("samples"), arrays.range(samples.rows), chosen.max_rows):sort()
  local rows = data.rows.rows
  local sets = {
    data = data,
    samples = RowSet.new(model.as_inputs(own, samples:take(used)), arrays.ones(#used)),
    halves = { data:slice(1, rows // 2), data:slice(rows // 2 + 1, rows) },
  }

  local rows_for_axes = math.max(MOST_PCA_VALUES // data.rows.cols, FEWEST_PCA_ROWS)
  local axes = data:slice(1, math.min(rows, rows_for_axes)):principal_axes(rng)
  axes = axes.cols > 1 and axes:columns({ 1, 2 }) or arrays.matrix({ { 1, 0 } })
  local result = comparison.new({
    means = comparison.agreement(sets, function(set)
      return set.means
    end),
    pairs = compare_pairs(own, sets, columns_for_pairs(data, chosen.max_cols, rng)),
    pca = {
      axes = axes,
      data = data:project(data.rows, axes),
      samples = data:project(sets.samples.rows, axes),
      row_weights = data.weights,
    },
    samples = own.column_units and label(own, samples:copy()) or samples,
    seed = chosen.seed,
  })
  if chosen.plot then
    require("sgbl.rbm.pictures").comparison(caller, result, chosen)
  end
  return result
end

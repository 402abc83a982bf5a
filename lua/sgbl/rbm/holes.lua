---Rows with missing values, whose holes are summed out: exactly where either layer has few states,
---and otherwise by annealing from each mode. Rows are in the model's own codes here.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local log = require("sgbl.log")
local model = require("sgbl.rbm.model")
local native = require("sgbl.native.rbm_holes")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local witnesses = require("sgbl.rbm.witnesses")

local holes = {}

---A row is summed exactly up to so many states, or up to its share of those for a whole call.
local STATES_PER_ROW, STATES_PER_CALL = 2048, 2 ^ 21
---The standard error of a probability. Fewer rows than these get a smaller one.
local TOLERANCE, MANY_ROWS, FINEST_TOLERANCE = 0.02, 1000, 0.003
---For a mean over many rows, as in a gradient or a fit's score.
local ROUGH_STATES, ROUGH_TOLERANCE, ROUGH_PROBES = 512, 0.06, 64
---An error may be this many times the tolerance before a row is doubted.
local DOUBTED = 3
---An exact gradient lists the states of a row's holes up to so many, and otherwise draws some.
local MOST_LISTED, DRAWN_INSTEAD = 2 ^ 16, 16
local LISTED_VALUES = 2 ^ 25

---The effort on a row grows as the square of its inverse.
holes.TOLERANCE_RULE = {
  check.number_that("a number from 0.0001 to 1", function(value)
    return value >= 1e-4 and value <= 1
  end),
}

---@class (private) sgbl.RbmHoleOptions
---@field seed? sgbl.Seed
---@field tolerance? number
---@field typical? sgbl.Array complete rows that show the modes; with them the answer is a rough one
---@field warnings? string[] gets one if some row is doubted

---@param rows sgbl.Array
---@return boolean
function holes.are_in(rows)
  if rows.storage == "bits" then
    return false
  end
  local total = rows:sum()
  return total ~= total
end

---Fills each hole with a value of its column, at random. That keeps the columns' means.
---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param seed? sgbl.Seed
---@return sgbl.Array complete `rows` itself if it has no holes
function holes.stand_ins(caller, own, rows, seed)
  if not holes.are_in(rows) then
    return rows
  end
  call_as(caller, native.count, own, rows) -- so that a bad value is named in its own row
  local rng, filled = new_rng(seeds.child(seed or 0, "stand-ins")), rows:to("double"):copy()
  for column = 1, rows.cols do
    local values = filled:column(column):copy()
    local is_hole = values:isnan()
    local known, count = values:take(~is_hole), math.floor(is_hole:sum())
    if count > 0 then
      -- Every kind of unit can be 1.
      values[is_hole] = #known > 0 and known:take(rng:integer(1, #known, count)) or 1
      filled:set_column(column, values)
    end
  end
  return filled
end

---Where the search for a row's modes starts: the mean of the features, then ever nearer ones.
---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array
local function find_probes(caller, own, rows, options)
  local seed = options.seed or 0
  local typical = witnesses.some_rows(options.typical or rows, seed)
  typical = holes.stand_ins(caller, own, typical, seed)
  local states = options.typical and typical or witnesses.find(caller, own, typical, seed)
  local features = call(caller, "transform", own, states)
  local count = math.min(features.rows, options.typical and ROUGH_PROBES or features.rows)
  local mean = call(caller, "transform", own, typical):mean({ over = "rows" })
  return arrays.concat({
    mean:reshape(1, #mean),
    features:take(witnesses.far_apart(features, count)),
  })
end

---Fills in the arrays of `results`, which are those of sgbl_rbm_hole_results.
---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param results table<string, sgbl.Array>
---@param options sgbl.RbmHoleOptions
---@return table<string, sgbl.Array> results with `errors`, each row's over the tolerance
---@return number tolerance
function holes.sum_out(caller, own, rows, results, options)
  local _, states = call_as(caller, native.count, own, rows)
  local dear = math.max(states:gt(STATES_PER_ROW):sum(), 1)
  local run = { seed = options.seed or 0, most_states = ROUGH_STATES, tolerance = ROUGH_TOLERANCE }
  if not options.typical then
    run.most_states = math.max(STATES_PER_ROW, STATES_PER_CALL / dear)
    run.tolerance = options.tolerance
      or math.max(TOLERANCE * math.sqrt(math.min(dear / MANY_ROWS, 1)), FINEST_TOLERANCE)
  end
  run.probes = states:gt(run.most_states):any() and find_probes(caller, own, rows, options) or nil
  results.errors = arrays.zeros(rows.rows)
  call_as(caller, native.sum_out, own, rows, run, results)

  local doubted = results.errors:gt(DOUBTED):find()
  if options.warnings and #doubted > 0 then
    local format = "%s: in %d of the rows, such as row %d, the sum over the missing values is "
      .. 'uncertain by up to %.0f times the tolerance of %.2g. A lower "tolerance" allows more time'
    local worst = results.errors:argmax()
    log.warn(
      options.warnings,
      format,
      caller,
      #doubted,
      worst,
      results.errors[worst],
      run.tolerance
    )
  end
  return results, run.tolerance
end

---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array with holes or without
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array
function holes.free_energy(caller, own, rows, options)
  if not holes.are_in(rows) then
    return (call(caller, "free_energy", own, rows))
  end
  local results = { free_energies = arrays.zeros(rows.rows) }
  return holes.sum_out(caller, own, rows, results, options).free_energies
end

---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array with holes or without
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array
function holes.transform(caller, own, rows, options)
  if not holes.are_in(rows) then
    return (call(caller, "transform", own, rows))
  end
  local results = { hidden_means = arrays.zeros(rows.rows, own.hidden) }
  return holes.sum_out(caller, own, rows, results, options).hidden_means
end

---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array completed by one draw each
---@return sgbl.Array errors as `sum_out` gives them
function holes.draw(caller, own, rows, options)
  local results = { completions = arrays.zeros(rows.rows, rows.cols) }
  holes.sum_out(caller, own, rows, results, options)
  return results.completions, results.errors
end

---Weighted complete rows that have the same gradient as rows with holes.
---@param caller string
---@param own sgbl.RbmModel
---@param rows sgbl.Array
---@param row_weights? sgbl.Array|number[]
---@param options sgbl.RbmHoleOptions
---@return sgbl.Array completions
---@return sgbl.Array weights
function holes.list(caller, own, rows, row_weights, options)
  local typical = holes.stand_ins(caller, own, rows, options.seed)
  model.independent_bias(caller, own, typical, row_weights)
  local states = call_as(caller, native.count, own, rows)
  local most = math.max(math.min(MOST_LISTED, LISTED_VALUES / (rows.rows * rows.cols)), 1)
  local counts = arrays.where(states:le(most), states, DRAWN_INSTEAD)
  local total = math.floor(counts:sum())
  local results =
    { counts = counts, completions = arrays.zeros(total, rows.cols), shares = arrays.zeros(total) }
  holes.sum_out(caller, own, rows, results, { seed = options.seed, typical = typical })
  local first = 1
  for row, weight in ipairs(row_weights or {}) do
    results.shares:slice(first, first + math.floor(counts[row]) - 1):scale(weight)
    first = first + math.floor(counts[row])
  end
  return results.completions, results.shares
end

return holes

---Predictions from the draws of a formula. They need only the reported values, by name.
local arrays = require("sgbl.array")
local axes = require("sgbl.array.axes")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local effects = require("sgbl.formula.effects")
local families = require("sgbl.formula.families")
local linear = require("sgbl.formula.linear")
local new_rng = require("sgbl.rng").rng
local new_rows = require("sgbl.formula.new_rows")
local pick = require("sgbl.draws.pick")
local response = require("sgbl.formula.response")
local seeds = require("sgbl.seeds")

local predict = {}

---@class sgbl.FormulaPredictOptions
---@field draws? integer how many to use, evenly spaced (default all)
---@field groups? boolean false leaves out the groups' effects, and needs no columns for them
---(default true)
---@field seed? sgbl.Seed (default: drawn and logged, if anything is random)

local RULES = {
  draws = { check.count },
  groups = { check.boolean, default = true },
  seed = { check.seed },
}

---@param caller string
---@param draws sgbl.Draws
---@param values sgbl.Array
---@return fun(row: integer): table<string, any> values_of one draw, found when they are read
local function reader_of(caller, draws, values)
  local _, by_name = blocks.of(draws.names)
  local places = {}
  return function(row)
    local draw = values[row]:slice(1):set_labels({})
    return setmetatable({}, {
      __index = function(_, name)
        local block = by_name[name]
          or check.fail(caller, "the draws have no %s", check.describe(name))
        places[name] = places[name] or arrays.vector(block.columns)
        return block.shape[1] and draw:take(places[name]) or draw[block.columns[1]]
      end,
    })
  end
end

---@param named sgbl.EffectNames
---@param grouping sgbl.Grouping
---@param values table<string, any> of one draw
---@param unseen integer new groups, whose effects are drawn
---@param rng? sgbl.Rng
---@return sgbl.Array[] for each effect, a value for each level
local function effects_of(named, grouping, values, unseen, rng)
  local fitted, columns = values[named.name]:reshape(#grouping.levels, #grouping.effects), {}
  for _, block in ipairs(named.blocks) do
    local fresh
    if rng and unseen > 0 then
      -- Unlike Cholesky's, this root exists where a correlation has rounded to 1.
      local covariance = effects.covariance(block, values)
      local sds = covariance:diag():sqrt()
      local spreads, directions = covariance:ediv(sds:outer(sds)):eigh()
      local root = directions:emul(arrays.maximum(spreads, 0):sqrt()):emul(sds:as_column())
      fresh = rng:normal(unseen, #sds) * root:t()
    end
    for place, col in ipairs(block.columns) do
      local own = fitted:column(col)
      columns[col] = fresh and arrays.concat({ own, fresh:column(place) }) or own
    end
  end
  return columns
end

---@param layout sgbl.FormulaLayout
---@param rows sgbl.RowsToPredict
---@param values table<string, any>
---@param rng? sgbl.Rng
---@return any eta
---@return table given for the family's functions
local function arguments_of(layout, rows, values, rng)
  local family, etas = families.by_name[layout.source.family], {}
  local given = { link = layout.source.link, trials = rows.trials }
  for _, name in ipairs(family.parameters) do
    given[name] = values[name]
  end
  for place, named in ipairs(layout.predictors) do
    local shared, by_grouping = {}, {}
    for col, name in ipairs(named.coefficients) do
      shared[col] = values[name]
    end
    if layout.has_thresholds then
      given.thresholds, shared[1] = shared[1], 0
    end
    for number, unseen in ipairs(rows.unseen) do
      local grouping = layout.groupings[number]
      by_grouping[number] = effects_of(named.effects[number], grouping, values, unseen, rng)
    end
    etas[place] = linear.predictor(rows.columns, rows.columns, arrays.vector(shared), by_grouping)
  end
  return family.outcome == "category" and etas or etas[1], given
end

---@class (private) sgbl.PredictionJob
---@field caller string
---@field layout sgbl.FormulaLayout
---@field draws sgbl.Draws
---@field data any
---@field options any

---@param job sgbl.PredictionJob
---@param needs? "trials"|"response" beside the predictors. Trials are for drawing outcomes
---@return sgbl.RowsToPredict
---@return integer count of the draws
---@return fun(index: integer): any, table, sgbl.Rng? at one of them, what the family takes
local function begin(job, needs)
  local caller, draws = job.caller, job.draws
  local chosen = check.options(caller, job.options, RULES)
  local wanted =
    { groups = chosen.groups, trials = needs == "trials", response = needs == "response" }
  local rows = new_rows.read(caller, job.layout, job.data, wanted)
  local values = require("sgbl.draws.class").contents(draws).values
  if not values or draws.count == 0 then
    check.fail(caller, "no draws were kept")
  end
  ---@cast values -?
  local needs_seed = needs == "trials" or math.max(0, table.unpack(rows.unseen)) > 0
  local rng = needs_seed and new_rng(seeds.resolve(caller, chosen.seed)) or nil
  local picks, values_of = pick.spaced_rows(draws, chosen.draws), reader_of(caller, draws, values)
  return rows,
    #picks,
    function(index)
      local eta, given = arguments_of(job.layout, rows, values_of(picks[index]), rng)
      return eta, given, rng
    end
end

---@param rows sgbl.RowsToPredict
---@param values sgbl.Array of the complete rows
---@return sgbl.Array all with NaN for those that have no prediction
local function in_place(rows, values)
  local all = axes.full(values.is_vector and { rows.count } or { rows.count, values.cols }, 0 / 0)
  if #rows.places > 0 then
    all[rows.places] = values
    all[rows.open] = 0 / 0
  end
  return all
end

---@param job sgbl.PredictionJob
---@return sgbl.Array mean
---@return sgbl.Array sd
function predict.moments(job)
  local rows, count, at = begin(job)
  local family, classes = families.by_name[job.layout.source.family], job.layout.response.levels
  local has_classes = family.outcome == "rank" or family.outcome == "category"
  local shape = { #rows.places, has_classes and #classes or nil }
  local mean, squares = arrays.zeros(shape), arrays.zeros(shape)
  for index = 1, #rows.places > 0 and count or 0 do
    local gap = family.mean(at(index)) - mean
    mean:add_scaled(1 / index, gap)
    squares:add_scaled((index - 1) / index, gap:emul(gap))
  end
  local labels = { names = classes and (has_classes and classes or { classes[2] }) }
  local sd = (squares / math.max(count - 1, 1)):sqrt()
  return in_place(rows, mean):set_labels(labels), in_place(rows, sd):set_labels(labels)
end

---@param job sgbl.PredictionJob
---@return sgbl.Array outcomes a row for each draw
function predict.outcomes(job)
  local rows, count, at = begin(job, "trials")
  local family = families.by_name[job.layout.source.family]
  local outcomes = axes.full({ count, rows.count }, 0 / 0)
  for index = 1, #rows.places > 0 and count or 0 do
    local eta, given, rng = at(index)
    ---@cast rng -?
    outcomes[index] = in_place(rows, family.law(eta, given):sample(rng))
  end
  return outcomes
end

---@param job sgbl.PredictionJob
---@return sgbl.Array
function predict.log_densities(job)
  local rows, count, at = begin(job, "response")
  local family, total =
    families.by_name[job.layout.source.family], axes.full(#rows.places, -math.huge)
  for index = 1, #rows.places > 0 and count or 0 do
    local law = family.law(at(index))
    total = arrays.logaddexp(total, response.log_likelihood(law, rows.response, rows.response))
  end
  return in_place(rows, total - math.log(count))
end

return predict

---What an RBM is made of: its sizes, units and arrays. The C functions read this plain table.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")
local column_units = require("sgbl.rbm.column_units")
local columns = require("sgbl.rbm.columns")
local deep_copy = require("sgbl.base.deep_copy")
local positions = require("sgbl.base.positions")
local seeds = require("sgbl.seeds")
local sorted_keys = require("sgbl.base.sorted_keys")
local units = require("sgbl.rbm.units")
local visible = require("sgbl.rbm.visible")

local model = {}

---@class sgbl.RbmParameters
---@field weights sgbl.Array visible x hidden; categorical units have a row for each category
---@field visible_bias sgbl.Array
---@field hidden_bias sgbl.Array
---@field hidden_precision? sgbl.Array of real hidden units; for dReLU units, above 0
---@field hidden_negative_precision? sgbl.Array of dReLU units, below 0
---@field hidden_threshold? sgbl.Array of dReLU units

---@class (private) sgbl.RbmModel
---@field visible integer
---@field hidden integer
---@field categories? integer
---@field visible_units string
---@field column_units? sgbl.RbmColumnUnit[]
---@field runs? sgbl.Array of a mixed layer, for C
---@field hidden_units string
---@field visible_sd? sgbl.Array
---@field learn_sd? boolean
---@field ladder? sgbl.RbmLadder read it through sgbl.rbm.ladder
---@field names? string[]
---@field levels? table<string, string[]> nil until it is known which columns are text
---@field reading? table
---@field parameters sgbl.RbmParameters
---@field seed? sgbl.Seed

---@param own { hidden_units: string }
---@return string[]
function model.parameter_names(own)
  local names = { "weights", "visible_bias", "hidden_bias" }
  for _, shape in ipairs(units.hidden(own).shapes) do
    table.insert(names, shape.name)
  end
  return names
end

---The model behind each sgbl.Rbm.
---@type table<table, sgbl.RbmModel>
model.behind = setmetatable({}, { __mode = "k" })

local IS_RBM = check.rule("an RBM", function(value)
  return model.behind[value] ~= nil
end)

local WEIGHT_SD = 0.01

local unit_count = check.integer_from(1, 2147483647)

local RULES = {
  visible = { unit_count },
  hidden = { unit_count },
  visible_units = { check.one_of("mixed", table.unpack(sorted_keys(units.VISIBLE))) },
  column_units = { check.table },
  data = { check.any },
  hidden_units = { check.one_of(table.unpack(sorted_keys(units.HIDDEN))) },
  categories = { check.integer_from(2, 65536) },
  visible_sd = { check.either(check.positive, check.array) },
  learn_sd = { check.boolean },
  ladder = { check.table },
  names = { check.strings },
  levels = { check.table },
  reading = { check.table },
  weights = { check.array },
  visible_bias = { check.array },
  hidden_bias = { check.array },
  weight_sd = { check.nonnegative },
  seed = { check.seed },
}

---The own parameters of every kind of hidden unit are options too.
local IS_SHAPE = {}
for _, kind in pairs(units.HIDDEN) do
  for _, shape in ipairs(kind.shapes) do
    RULES[shape.name], IS_SHAPE[shape.name] = { check.array }, true
  end
end

---@param caller string
---@param rbm any
---@param name? string the argument's name (default "self")
---@return sgbl.RbmModel
function model.of(caller, rbm, name)
  return model.behind[rbm] or check.argument(caller, name or "self", rbm, IS_RBM)
end

model.rows = columns.rows

---@param caller string
---@param name string
---@param target sgbl.Array
---@param value any
---@return sgbl.Array
function model.check_like(caller, name, target, value)
  local array = coerce(check.argument(caller, name, value, check.array))
  if
    array.is_vector ~= target.is_vector
    or array.rows ~= target.rows
    or array.cols ~= target.cols
  then
    local expected, actual = check.describe(target), check.describe(array)
    check.fail(caller, "expected %s as %s, got %s", expected, name, actual)
  end
  return array
end

---Copies whichever parameters `values` holds into the model, once all their shapes are checked.
---@param caller string
---@param own sgbl.RbmModel
---@param values table<string, any>
function model.assign(caller, own, values)
  local checked = {}
  for _, name in ipairs(model.parameter_names(own)) do
    if values[name] ~= nil then
      checked[name] = model.check_like(caller, name, own.parameters[name], values[name])
    end
  end
  for name, array in pairs(checked) do
    own.parameters[name]:assign(array)
  end
end

model.inputs, model.as_inputs = visible.inputs, visible.as_inputs

---@param own sgbl.RbmModel
---@return sgbl.RbmParameters
function model.zero_parameters(own)
  local inputs = model.inputs(own)
  local parameters = {
    weights = arrays.zeros(inputs, own.hidden),
    visible_bias = arrays.zeros(inputs),
    hidden_bias = arrays.zeros(own.hidden),
  }
  for _, shape in ipairs(units.hidden(own).shapes) do
    parameters[shape.name] = arrays.zeros(own.hidden)
  end
  return parameters
end

---@param own sgbl.RbmModel
---@return { visible: sgbl.Array, hidden: sgbl.Array }
function model.zero_means(own)
  return { visible = arrays.zeros(model.inputs(own)), hidden = arrays.zeros(own.hidden) }
end

---Room for the visible states of chains, in the most compact storage that holds them.
---@param own sgbl.RbmModel
---@param count integer
---@return sgbl.Array
function model.new_states(own, count)
  local storage = units.visible(own).storage or "double"
  return arrays.zeros(count, own.visible, { storage = storage })
end

---The visible biases of independent units that match the data. This checks every value of it.
---@param caller string
---@param own sgbl.RbmModel
---@param data sgbl.Array
---@param row_weights? sgbl.Array|number[]
---@return sgbl.Array
function model.independent_bias(caller, own, data, row_weights)
  -- One made-up row of each kind keeps the bias of a constant column finite.
  local options = { smoothing = 2 / (data.rows + 2), row_weights = row_weights }
  return call(caller, "independent_bias", own, data, options)
end

---@param caller string
---@param chosen table
local function check_units(caller, chosen)
  chosen.has_reals = units.visible(chosen).is_real
    or chosen.runs and visible.bits(chosen) == math.huge
  if (units.visible(chosen).is_categorical == true) ~= (chosen.categories ~= nil) then
    check.fail(caller, 'visible_units = "categorical" and option "categories" go together')
  elseif chosen.visible_sd and not chosen.has_reals then
    check.fail(caller, 'option "visible_sd" needs visible_units = "gaussian"')
  elseif chosen.learn_sd and not chosen.has_reals then
    check.fail(caller, 'option "learn_sd" needs visible_units = "gaussian"')
  elseif chosen.weights then
    chosen.weights = coerce(chosen.weights)
    chosen.visible = chosen.visible or chosen.weights.rows // (chosen.categories or 1)
    chosen.hidden = chosen.hidden or chosen.weights.cols
  end
  check.argument(caller, 'option "visible"', chosen.visible, unit_count)
  check.argument(caller, 'option "hidden"', chosen.hidden, unit_count)
  if chosen.names and #chosen.names ~= chosen.visible then
    check.fail(caller, "there are %d names for %d visible units", #chosen.names, chosen.visible)
  end
  local is_named = positions(chosen.names)
  for name, levels in pairs(chosen.levels or {}) do
    check.argument(caller, "the levels of " .. check.describe(name), levels, check.strings)
    local most = is_named[name] and columns.most_texts(chosen, is_named[name])
    if most and chosen.column_units and #levels > most then
      local problem = "column %s has %d texts, but its unit has %d states"
      check.fail(caller, problem, check.describe(name), #levels, most)
    elseif not most then
      check.fail(
        caller,
        "levels are given for %s, which is no categorical unit",
        check.describe(name)
      )
    end
  end
  -- Before memory is spent on sizes that a damaged file claims.
  local weights, inputs = chosen.weights, model.inputs(chosen)
  if weights and (weights.rows ~= inputs or weights.cols ~= chosen.hidden) then
    local format = "expected a %d x %d matrix as weights, got %s"
    check.fail(caller, format, inputs, chosen.hidden, check.describe(weights))
  end
end

---@param caller string
---@param own sgbl.RbmModel
---@param chosen table
local function start_shapes(caller, own, chosen)
  for _, name in ipairs(sorted_keys(IS_SHAPE)) do
    if chosen[name] and not own.parameters[name] then
      check.fail(caller, 'option "%s" does not go with hidden_units = "%s"', name, own.hidden_units)
    end
  end
  for _, shape in ipairs(units.hidden(own).shapes) do
    local values, given = own.parameters[shape.name]:fill(shape.start), chosen[shape.name]
    given = given and model.check_like(caller, shape.name, values, given)
    for unit, value in ipairs(shape.is_precision and given or {}) do
      if not check.positive.accepts(value) then
        check.fail(caller, "%s[%d] is %g, not a positive number", shape.name, unit, value)
      end
    end
  end
end

---Between two layers of real units, Z is finite while the weights' singular values are below 1.
---@param own sgbl.RbmModel
---@return number
local function usual_weight_sd(own)
  local largest_singular_value = math.sqrt(model.inputs(own)) + math.sqrt(own.hidden)
  return units.are_both_real(own) and math.min(WEIGHT_SD, 0.5 / largest_singular_value) or WEIGHT_SD
end

---@param caller string
---@param options any
---@return sgbl.RbmModel
function model.new(caller, options)
  local chosen = check.options(caller, options, RULES)
  column_units.settle(caller, chosen)
  check_units(caller, chosen)
  local own = {
    visible = chosen.visible,
    hidden = chosen.hidden,
    categories = chosen.categories,
    visible_units = chosen.visible_units,
    column_units = chosen.column_units,
    runs = chosen.runs,
    hidden_units = chosen.hidden_units,
    names = deep_copy(chosen.names),
    levels = deep_copy(chosen.levels),
    reading = deep_copy(chosen.reading),
    seed = seeds.copy(chosen.seed),
  }
  own.parameters = model.zero_parameters(own)
  start_shapes(caller, own, chosen)
  if chosen.has_reals then
    own.learn_sd = chosen.learn_sd or chosen.learn_sd == nil and not chosen.visible_sd
    ---@type number|sgbl.Array, sgbl.Array
    local sd, ones = chosen.visible_sd or 1, arrays.ones(model.inputs(own))
    sd = type(sd) == "number" and sd or model.check_like(caller, "visible_sd", ones, sd)
    own.visible_sd = ones:assign(arrays.where(visible.real_inputs(own):eq(1), sd, 1))
    for unit, value in ipairs(own.visible_sd) do
      if not check.positive.accepts(value) then
        check.fail(caller, "visible_sd[%d] is %g, not a positive number", unit, value)
      end
    end
  end

  local weight_sd = chosen.weight_sd or usual_weight_sd(own)
  if not chosen.weights and weight_sd > 0 then
    own.seed = seeds.resolve(caller, own.seed)
    local rng = require("sgbl.rng").rng(seeds.child(own.seed, "weights"))
    own.parameters.weights:assign(rng:normal(model.inputs(own), own.hidden) * weight_sd)
    call(caller, "fix_gauge", own)
    own.parameters.hidden_bias:fill(0)
  end
  model.assign(caller, own, chosen)
  if chosen.ladder then
    require("sgbl.rbm.ladder").adopt(caller, own, chosen.ladder)
  end
  return own
end

return model

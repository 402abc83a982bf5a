---What a deep Boltzmann machine is made of. No two even layers touch, nor two odd ones, so it is
---kept as one RBM: the visible layer 0 and the other even ones against the odd ones.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local coerce = require("sgbl.array.coerce")
local holes = require("sgbl.rbm.holes")
local join = require("sgbl.base.join")
local ladder = require("sgbl.rbm.ladder")
local new_rng = require("sgbl.rng").rng
local rbm_class = require("sgbl.rbm.class")
local rbm_model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")

local model = {}

---@class (private) sgbl.DbmModel
---@field sizes integer[] of the layers from the visible one up, so that of layer l is at l + 1
---@field flat sgbl.RbmModel
---@field columns sgbl.RbmModel of the visible layer alone, which knows the columns of the data
---@field seed? sgbl.Seed

local MOST_HIDDEN_LAYERS, MOST_UNITS = 16, 2147483647
---Mean field adds them up in floats.
local LARGEST_PARAMETER = 1e20

---@param sizes integer[]
---@param layer integer
---@return integer first of its units on its side of the RBM
---@return integer last
local function span(sizes, layer)
  local before = 0
  for below = layer % 2, layer - 2, 2 do
    before = before + sizes[below + 1]
  end
  return before + 1, before + sizes[layer + 1]
end

---@param own sgbl.DbmModel
---@param layer integer
---@return sgbl.Array live
function model.bias(own, layer)
  local parameters = own.flat.parameters
  local side = layer % 2 == 0 and parameters.visible_bias or parameters.hidden_bias
  return side:slice(span(own.sizes, layer))
end

---@param own sgbl.DbmModel
---@param weights sgbl.Array shaped like the RBM's
---@param layer integer an even one
---@return sgbl.Array rows of its units, live
function model.rows_of(own, weights, layer)
  return weights:slice(span(own.sizes, layer))
end

---@param own sgbl.DbmModel
---@param layer integer a hidden one
---@return sgbl.Array weights a copy, with a row for each unit of the layer below
function model.weights(own, layer)
  local rows = model.rows_of(own, own.flat.parameters.weights, layer - layer % 2)
  local block = rows:columns(arrays.range(span(own.sizes, layer - 1 + layer % 2)))
  return layer % 2 == 0 and block:t():copy() or block
end

---@param own sgbl.DbmModel
---@param layer integer
---@param weights sgbl.Array as `model.weights` gives them
---@param target? sgbl.Array shaped like the RBM's weights (default: those)
function model.set_weights(own, layer, weights, target)
  local rows = model.rows_of(own, target or own.flat.parameters.weights, layer - layer % 2)
  local by_odd_unit = rows:t():copy()
  local block = by_odd_unit:slice(span(own.sizes, layer - 1 + layer % 2))
  block:assign(layer % 2 == 0 and weights or weights:t())
  rows:assign(by_odd_unit:t())
end

---@param own sgbl.DbmModel
---@return sgbl.Array? mask 1 for each weight of the RBM that joins neighbors, unless all do
function model.mask(own)
  if #own.sizes <= 3 then
    return nil
  end
  local mask = arrays.zeros(own.flat.visible, own.flat.hidden)
  for layer = 1, #own.sizes - 1 do
    model.set_weights(own, layer, arrays.ones(own.sizes[layer], own.sizes[layer + 1]), mask)
  end
  return mask
end

---A copy of a hidden layer and the one below it, by themselves.
---@param caller string
---@param own sgbl.DbmModel
---@param layer integer
---@return sgbl.Rbm
function model.rbm(caller, own, layer)
  local columns = layer == 1 and own.columns or {}
  return (
    rbm_class.wrap(rbm_model.new(caller, {
      weights = model.weights(own, layer),
      visible_bias = model.bias(own, layer - 1),
      hidden_bias = model.bias(own, layer),
      names = columns.names,
      levels = columns.levels,
      reading = columns.reading,
    }))
  )
end

---A machine like `own` on the arrays of a rung of its RBM's ladder.
---@param own sgbl.DbmModel
---@param rung sgbl.RbmRung
---@return sgbl.DbmModel
function model.on_rung(own, rung)
  return join(own, { flat = ladder.model(own.flat, rung) })
end

---Copies an RBM into the first hidden layer and the visible one. Its ladder comes along.
---@param own sgbl.DbmModel
---@param first sgbl.RbmModel
function model.set_first_layer(own, first)
  local steps, rungs = ladder.models(first), {}
  for index, step in ipairs(steps) do
    rungs[index] = index < #steps and rbm_model.zero_parameters(own.flat) or nil
    local target = rungs[index] and model.on_rung(own, rungs[index]) or own
    model.set_weights(target, 1, step.parameters.weights)
    model.bias(target, 0):assign(step.parameters.visible_bias)
    model.bias(target, 1):assign(step.parameters.hidden_bias)
  end
  ladder.attach(own.flat, rungs[1] and rungs)
end

---Data with every value checked.
---@param caller string
---@param name string
---@param columns sgbl.RbmModel
---@param data any
---@return sgbl.Array
function model.rows(caller, name, columns, data)
  local rows = rbm_model.rows(caller, name, columns, data)
  if holes.are_in(rows) and rows:isnan():any() then
    local format = "row %d of %s has a missing value, which a DBM cannot take; see Rbm:impute"
    check.fail(caller, format, rows:isnan():any({ over = "columns" }):find()[1], name)
  elseif rows.rows > 0 then
    rbm_model.independent_bias(name == "data" and caller or caller .. ": " .. name, columns, rows)
  end
  return rows
end

---Rows for the RBM, with 0 for the hidden units among its visible ones.
---@param own sgbl.DbmModel
---@param rows sgbl.Array
---@return sgbl.Array
function model.pad(own, rows)
  local missing = own.flat.visible - own.sizes[1]
  if missing == 0 then
    return rows
  end
  local are_bits = rows.storage == "bits" or (rows:eq(0) | rows:eq(1)):all()
  local storage = are_bits and "bits" or "float"
  local zeros = arrays.zeros(rows.rows, missing, { storage = storage })
  return arrays.concat({ rows:to(storage), zeros }, { over = "columns" })
end

---Before memory is spent on sizes that a damaged file claims.
---@param caller string
---@param chosen table whose `weights` become matrices
---@return integer[] sizes
local function sizes_of(caller, chosen)
  local sizes = { chosen.visible, table.unpack(chosen.hidden or {}) }
  local count = chosen.hidden and #chosen.hidden or #(chosen.weights or {})
  if count == 0 then
    check.fail(caller, 'expected option "hidden", a list of sizes such as { 500, 1000 }')
  elseif count > MOST_HIDDEN_LAYERS then
    check.fail(caller, "a DBM has at most %d hidden layers, not %d", MOST_HIDDEN_LAYERS, count)
  elseif chosen.weights and #chosen.weights ~= count then
    check.fail(caller, 'expected %d matrices as option "weights", got %d', count, #chosen.weights)
  elseif chosen.biases and #chosen.biases ~= count + 1 then
    local format = 'expected %d vectors as option "biases", from the visible layer up, got %d'
    check.fail(caller, format, count + 1, #chosen.biases)
  end
  local matrices = {}
  for layer, given in ipairs(chosen.weights or {}) do
    local weights = coerce(given)
    sizes[layer], sizes[layer + 1] = sizes[layer] or weights.rows, sizes[layer + 1] or weights.cols
    if weights.is_vector or weights.rows ~= sizes[layer] or weights.cols ~= sizes[layer + 1] then
      local format = "expected a %d x %d matrix as weights[%d], got %s"
      check.fail(caller, format, sizes[layer], sizes[layer + 1], layer, check.describe(weights))
    end
    check.argument(caller, ("the size of layer %d"):format(layer), weights.cols, check.count)
    matrices[layer] = weights
  end
  chosen.weights = chosen.weights and matrices
  check.argument(caller, 'option "visible"', sizes[1], check.count)
  return sizes
end

---@param caller string
---@param own sgbl.DbmModel
---@param sd number
local function draw_weights(caller, own, sd)
  own.seed = seeds.resolve(caller, own.seed)
  local rng = new_rng(seeds.child(own.seed, "weights"))
  for layer = 1, #own.sizes - 1 do
    model.set_weights(own, layer, rng:normal(own.sizes[layer], own.sizes[layer + 1]) * sd)
  end
end

---@param caller string
---@param chosen table checked options, which may be changed
---@return sgbl.DbmModel
function model.new(caller, chosen)
  local sizes, sides = sizes_of(caller, chosen), { 0, 0 }
  for place, size in ipairs(sizes) do
    sides[2 - place % 2] = sides[2 - place % 2] + size
  end
  if sides[1] + sides[2] > MOST_UNITS then
    check.fail(caller, "a DBM has at most %d units in all", MOST_UNITS)
  end
  local own = { sizes = sizes, seed = seeds.copy(chosen.seed) }
  own.flat = rbm_model.new(caller, { visible = sides[1], hidden = sides[2], weight_sd = 0 })
  own.columns = rbm_model.new(caller, {
    visible = sizes[1],
    hidden = 1,
    weight_sd = 0,
    names = chosen.names,
    levels = chosen.levels,
    reading = chosen.reading,
  })
  if not chosen.weights and chosen.weight_sd > 0 then
    draw_weights(caller, own, chosen.weight_sd)
  end
  for layer, weights in ipairs(chosen.weights or {}) do
    model.set_weights(own, layer, weights)
  end
  for place, given in ipairs(chosen.biases or {}) do
    local bias = model.bias(own, place - 1)
    bias:assign(rbm_model.check_like(caller, ("biases[%d]"):format(place), bias, given))
  end
  for _, values in pairs(own.flat.parameters) do
    if not values:abs():le(LARGEST_PARAMETER):all() then
      check.fail(caller, "weights and biases must be finite, and at most %g", LARGEST_PARAMETER)
    end
  end
  ladder.adopt(caller, own.flat, chosen.ladder)
  return own
end

return model

---Where joint training starts: the first layer as a fitted RBM, and each unit above as a detector
---of one row of data.
---
---Small random weights would stay small. The RBM already explains how its hidden units go together
---on the whole, so a layer that is nearly linear in them has nothing to add. Units that are seldom
---on, but then firmly, each refine one region of the data.
local arrays = require("sgbl.array")
local deep_copy = require("sgbl.base.deep_copy")
local ladder = require("sgbl.rbm.ladder")
local mean_field = require("sgbl.dbm.mean_field")
local model = require("sgbl.dbm.model")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local start = {}

---A new unit's field has this sd over the data, and its mean is the log odds of about so many
---units of the layer being on.
local FIELD_SD, UNITS_ON = 2.2, 2
local HIGHEST_MEAN_FIELD = -4
---A little noise parts the units of rows that are alike.
local NOISE = 0.05
---Rows that hardly differ in the layer below do not make up for it with huge weights.
local LEAST_SD = 0.5
---Larger weights than these were given on purpose.
local LARGEST_FRESH_WEIGHT = 0.1

local BY_ROW = { over = "rows" }

---@param own sgbl.DbmModel
---@param layer integer a hidden one
---@return boolean
local function is_fresh(own, layer)
  return model.bias(own, layer):norm("max") == 0
    and model.weights(own, layer):norm("max") <= LARGEST_FRESH_WEIGHT
end

---@param own sgbl.DbmModel
---@param layer integer
---@return number
local function usual_field_of(own, layer)
  return math.min(math.log(UNITS_ON / own.sizes[layer + 1]), HIGHEST_MEAN_FIELD)
end

---@param own sgbl.DbmModel
---@param layer integer
---@param below sgbl.Array means of the layer below, for rows in a random order
---@param rng sgbl.Rng
local function place_units(own, layer, below, rng)
  local units, center = own.sizes[layer + 1], below:mean(BY_ROW)
  local spread = below - center
  local weights = spread:take(arrays.range(0, units - 1) % below.rows + 1):t()
    + rng:normal(below.cols, units) * NOISE
  local sds = ((spread * weights) ^ 2):mean(BY_ROW):sqrt()
  weights = weights:ediv(arrays.maximum(sds, LEAST_SD)) * FIELD_SD
  local usual_field = usual_field_of(own, layer)
  local means = (spread * weights + usual_field):sigmoid():mean(BY_ROW)
  model.set_weights(own, layer, weights)
  model.bias(own, layer):assign(usual_field - weights:t() * center)
  model.bias(own, layer - 1):add_scaled(-1, weights * means)
end

---Parts the fresh layers above the first from the rest, so that they change nothing.
---@param own sgbl.DbmModel
---@return integer[] layers
function start.cut_off_fresh_layers(own)
  local fresh, earlier = {}, ladder.of(own.flat)
  for layer = 2, #own.sizes - 1 do
    if is_fresh(own, layer) then
      model.set_weights(own, layer, arrays.zeros(own.sizes[layer], own.sizes[layer + 1]))
      table.insert(fresh, layer)
    end
  end
  ladder.attach(own.flat, earlier and earlier.rungs)
  return fresh
end

---@param caller string
---@param own sgbl.DbmModel
---@param layers integer[] which were cut off
---@param rows sgbl.Array of data, in a random order
---@param seed sgbl.Seed
function start.place_layers(caller, own, layers, rows, seed)
  local rng, earlier = new_rng(seeds.child(seed, "start")), ladder.of(own.flat)
  local rungs = earlier and deep_copy(earlier.rungs)
  if rungs then
    ladder.extend(rungs, own.flat)
  end
  for _, layer in ipairs(layers) do
    place_units(own, layer, mean_field.means(caller, own, rows, layer - 1), rng)
    for _, rung in ipairs(rungs or {}) do
      model.bias(model.on_rung(own, rung), layer):fill(usual_field_of(own, layer))
    end
  end
  ladder.attach(own.flat, rungs)
end

return start

---Turns the options of `mlp` and `convnet` into an architecture: a plain table that describes a net
---without its data, and can be stored.
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")

local architecture = {}

---@class (private) sgbl.NetArchitecture
---@field shape { channels: integer, height: integer, width: integer }
---@field layers table[] each with `kind`, `activation` and its sizes
---@field output "softmax"|"gaussian"
---@field outputs integer
---@field is_vector boolean whether predictions are vectors, as a Gaussian y was
---@field names? string[] of the columns of X
---@field noise_sd? number
---@field prior_sd number|"scaled"

local MOST_LAYERS, MOST_CLASSES = 64, 100000
local SIZE = check.integer_from(1, 2147483647)
local ACTIVATION = check.one_of("relu", "tanh", "identity")
local KIND = check.one_of("dense", "convolution", "max_pool", "mean_pool")

architecture.rules = {
  X = { check.array },
  y = { check.array },
  data = { check.callback },
  activation = { ACTIVATION, default = "relu" },
  output = { check.one_of("softmax", "gaussian"), default = "softmax" },
  classes = { check.integer_from(2, MOST_CLASSES) },
  noise_sd = { check.positive },
  prior_sd = { check.either(check.positive, check.one_of("scaled")) },
  standardize = { check.boolean },
}

local POOL = {
  { KIND },
  size = { SIZE, default = 2 },
  stride = { SIZE },
  activation = { ACTIVATION, default = "identity" },
}
local LAYER_RULES = {
  dense = { { KIND }, units = { SIZE, required = true }, activation = { ACTIVATION } },
  convolution = {
    { KIND },
    filters = { SIZE, required = true },
    size = { SIZE, default = 3 },
    stride = { SIZE, default = 1 },
    padding = { check.integer_from(0, 2147483647) },
    activation = { ACTIVATION },
  },
  max_pool = POOL,
  mean_pool = POOL,
}

local SHAPE_RULES = {
  channels = { SIZE, default = 1 },
  height = { SIZE, required = true },
  width = { SIZE, required = true },
}

architecture.list = check.rule(("a list of at most %d"):format(MOST_LAYERS), function(value)
  local entries = 0
  for _ in pairs(type(value) == "table" and value or {}) do
    entries = entries + 1
  end
  return type(value) == "table" and entries == #value and entries <= MOST_LAYERS
end)

---@param caller string
---@param hidden table
---@return table[]
function architecture.dense_layers(caller, hidden)
  local layers = {}
  for i = 1, #hidden do
    local units = check.argument(caller, ("hidden[%d]"):format(i), hidden[i], SIZE)
    layers[i] = { "dense", units = units }
  end
  return layers
end

---@param caller string names the layer
---@param given any
---@param activation string
---@return table
local function check_layer(caller, given, activation)
  given = type(given) == "table" and given or { given }
  local kind = check.argument(caller, "its kind", given[1], KIND)
  local layer = check.options(caller, given, LAYER_RULES[kind])
  layer.kind, layer[1] = kind, nil
  if LAYER_RULES[kind] == POOL then
    layer.stride = layer.stride or layer.size
  elseif kind == "convolution" then
    layer.padding = layer.padding or (layer.size - 1) // 2
  end
  layer.activation = layer.activation or activation
  return layer
end

---Raises unless y is a vector of classes. Returns the largest.
---@param caller string
---@param y sgbl.Array
---@param classes integer
---@return integer
function architecture.check_classes(caller, y, classes)
  if y.cols ~= 1 or y.rows == 0 then
    check.fail(caller, "expected a vector of classes as y, got %s", check.describe(y))
  end
  y = y:to("double"):flatten()
  local row = (y:isnan() | y:ne(y:round():clamp(1, classes))):find():totable()[1]
  if row then
    local label = y[row]
    local advice = label == 0 and "; add 1 to labels that start at 0"
      or label % 1 > 0 and '; for numbers, use output = "gaussian"'
      or ""
    local problem = "row %d of y is %s, but must be a class from 1 to %d%s"
    check.fail(caller, problem, row, ("%g"):format(label):gsub("-nan", "nan"), classes, advice)
  end
  return math.tointeger(y:max()) --[[@as integer]]
end

---@param caller string
---@param options table
---@param y sgbl.Array
---@return integer
local function count_outputs(caller, options, y)
  local foreign = options.output == "softmax" and "noise_sd" or "classes"
  if options[foreign] then
    check.fail(caller, 'option "%s" does not go with output = "%s"', foreign, options.output)
  elseif options.output == "gaussian" then
    return y.cols
  end
  local largest = architecture.check_classes(caller, y, options.classes or MOST_CLASSES)
  return options.classes or largest
end

---@param caller string
---@param options table checked, with `layers`
---@param X sgbl.Array
---@param y sgbl.Array
---@return sgbl.NetArchitecture
function architecture.new(caller, options, X, y)
  local shape = options.shape or { channels = X.cols, height = 1, width = 1 }
  local layers = {}
  for i = 1, #options.layers do
    layers[i] =
      check_layer(("%s: layer %d"):format(caller, i), options.layers[i], options.activation)
  end
  return {
    shape = check.options(caller .. ": shape", shape, SHAPE_RULES),
    layers = layers,
    output = options.output,
    outputs = count_outputs(caller, options, y),
    is_vector = options.output == "gaussian" and y.is_vector,
    noise_sd = options.noise_sd,
    prior_sd = options.prior_sd or 1,
  }
end

local STORED_RULES = {
  shape = { check.table, required = true },
  layers = { architecture.list, required = true },
  output = { architecture.rules.output[1], required = true },
  outputs = { SIZE, required = true },
  is_vector = { check.boolean, required = true },
  names = { check.strings },
  noise_sd = architecture.rules.noise_sd,
  prior_sd = { architecture.rules.prior_sd[1], default = 1 },
}

---A checked copy of an architecture that came from a file.
---@param caller string
---@param stored any
---@return sgbl.NetArchitecture
function architecture.restore(caller, stored)
  local net =
    check.options(caller, check.argument(caller, "the net", stored, check.table), STORED_RULES)
  local layers = {}
  for i, layer in ipairs(net.layers) do
    local given = {}
    for key, value in pairs(check.argument(caller, "a layer", layer, check.table)) do
      given[key == "kind" and 1 or key] = value
    end
    layers[i] = check_layer(caller, given, "identity")
  end
  net.shape, net.layers = check.options(caller, net.shape, SHAPE_RULES), layers
  net.names = deep_copy(net.names)
  return net
end

---@param net sgbl.NetArchitecture
---@return integer
function architecture.inputs(net)
  return net.shape.channels * net.shape.height * net.shape.width
end

---Such as "784-500-300-10" or "3x32x32-convolution 32-max_pool-10".
---@param net sgbl.NetArchitecture
---@return string
function architecture.describe(net)
  local shape = net.shape
  local is_image = shape.height * shape.width > 1
  local parts = {
    is_image and ("%dx%dx%d"):format(shape.channels, shape.height, shape.width) or shape.channels,
  }
  for i, layer in ipairs(net.layers) do
    parts[i + 1] = layer.units or layer.filters and "convolution " .. layer.filters or layer.kind
  end
  return table.concat(parts, "-") .. "-" .. net.outputs
end

return architecture

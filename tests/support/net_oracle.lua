-- Neural nets in plain Lua doubles, one row at a time, with the gradient from a scalar tape. Images
-- are indexed [channel][row][column].
local oracle = {}

local tape

-- A value, with its derivatives by the nodes that it came from.
local function node(value, parents, slopes)
  local new = { value = value, parents = parents or {}, slopes = slopes, adjoint = 0 }
  tape[#tape + 1] = new
  return new
end

local function affine(inputs, weights, unit, bias)
  local value, parents, slopes = bias.value, { bias }, { 1 }
  for i, input in ipairs(inputs) do
    local weight = weights[i][unit]
    value = value + input.value * weight.value
    parents[2 * i], slopes[2 * i] = input, weight.value
    parents[2 * i + 1], slopes[2 * i + 1] = weight, input.value
  end
  return node(value, parents, slopes)
end

local function activate(kind, x)
  if kind == "relu" then
    return x.value > 0 and x or node(0)
  elseif kind == "tanh" then
    local value = 1 - 2 / (math.exp(2 * x.value) + 1)
    return node(value, { x }, { 1 - value ^ 2 })
  end
  return x
end

local function pool(kind, inputs)
  local largest, sum, shares = inputs[1], 0, {}
  for i, input in ipairs(inputs) do
    largest = input.value > largest.value and input or largest
    sum, shares[i] = sum + input.value, 1 / #inputs
  end
  return kind == "max_pool" and largest or node(sum / #inputs, inputs, shares)
end

-- The values of some channels in a rectangle, by row, then column, then channel.
local function window(channels, top, left, height, width)
  local values = {}
  for row = top, top + height - 1 do
    for col = left, left + width - 1 do
      for _, channel in ipairs(channels) do
        values[#values + 1] = channel[row] and channel[row][col] or node(0)
      end
    end
  end
  return values
end

local function build_image(channels, height, width, value_at)
  local image = {}
  for channel = 1, channels do
    image[channel] = {}
    for row = 1, height do
      image[channel][row] = {}
      for col = 1, width do
        image[channel][row][col] = value_at(channel, row, col)
      end
    end
  end
  return image
end

-- Every field of the layer is given: the oracle knows no defaults.
local function apply(layer, image, weights, bias)
  local height, width = #image[1], #image[1][1]
  if layer[1] == "dense" then
    local inputs = window(image, 1, 1, height, width)
    return build_image(layer.units, 1, 1, function(unit)
      return activate(layer.activation, affine(inputs, weights, unit, bias[unit]))
    end)
  end
  local size, stride, padding = layer.size, layer.stride, layer.padding or 0
  local rows = (height + 2 * padding - size) // stride + 1
  local cols = (width + 2 * padding - size) // stride + 1
  return build_image(layer.filters or #image, rows, cols, function(channel, row, col)
    local top, left = (row - 1) * stride - padding + 1, (col - 1) * stride - padding + 1
    if not layer.filters then
      return pool(layer[1], window({ image[channel] }, top, left, size, size))
    end
    local inputs = window(image, top, left, size, size)
    return activate(layer.activation, affine(inputs, weights, channel, bias[channel]))
  end)
end

local function outputs_of(options, parameters, values)
  local shape = options.shape or { channels = #values, height = 1, width = 1 }
  local image = build_image(shape.channels, shape.height, shape.width, function(channel, row, col)
    return node(values[((channel - 1) * shape.height + row - 1) * shape.width + col])
  end)
  local number = 1
  for i = 1, #options.layers + 1 do
    local weights, bias = parameters["weights_" .. number], parameters["bias_" .. number]
    local layer = options.layers[i] or { "dense", units = #bias }
    image = apply(layer, image, weights, bias)
    number = number + ((layer.units or layer.filters) and 1 or 0)
  end
  return window(image, 1, 1, 1, 1)
end

local function softmax_terms(outputs, label)
  local total, slopes = 0, {}
  for _, output in ipairs(outputs) do
    total = total + math.exp(output.value)
  end
  for k, output in ipairs(outputs) do
    slopes[k] = (k == label and 1 or 0) - math.exp(output.value) / total
  end
  return { node(outputs[label].value - math.log(total), outputs, slopes) }
end

local function gaussian_terms(outputs, y, log_sds, noise_sd)
  local terms = {}
  for k, output in ipairs(outputs) do
    local log_sd = log_sds and log_sds[k] or node(math.log(noise_sd))
    local sd = math.exp(log_sd.value)
    local z = ((type(y) == "table" and y[k] or y) - output.value) / sd
    local value = -z ^ 2 / 2 - math.log(sd * math.sqrt(2 * math.pi))
    terms[k] = node(value, { output, log_sd }, { z / sd, z ^ 2 - 1 })
  end
  return terms
end

local function map(values, action)
  if type(values) == "number" or values.value then
    return action(values)
  end
  local mapped = {}
  for i, value in ipairs(values) do
    mapped[i] = map(value, action)
  end
  return mapped
end

-- The log likelihood of some rows, and its gradient by name, for the options of a convnet.
function oracle.log_likelihood(options, blocks, rows)
  tape = {}
  local parameters, X, y, total = {}, options.X:totable(), options.y:totable(), 0
  for name, block in pairs(blocks) do
    parameters[name] = map(block:totable(), node)
  end
  for _, row in ipairs(rows) do
    local outputs = outputs_of(options, parameters, X[row])
    local terms = options.output == "gaussian"
        and gaussian_terms(outputs, y[row], parameters.log_noise_sd, options.noise_sd)
      or softmax_terms(outputs, y[row])
    for _, term in ipairs(terms) do
      total, term.adjoint = total + term.value, 1
    end
  end
  for i = #tape, 1, -1 do
    for j, parent in ipairs(tape[i].parents) do
      parent.adjoint = parent.adjoint + tape[i].adjoint * tape[i].slopes[j]
    end
  end
  local gradient = {}
  for name, nodes in pairs(parameters) do
    gradient[name] = map(nodes, function(parameter)
      return parameter.adjoint
    end)
  end
  tape = nil
  return total, gradient
end

return oracle

local files = require("support.files")
local gradients = require("support.gradients")
local oracle = require("support.net_oracle")
local sgbl = require("sgbl")

local function dense(units, activation)
  return { "dense", units = units, activation = activation }
end

local function convolution(filters, size, stride, padding, activation)
  return {
    "convolution",
    filters = filters,
    size = size,
    stride = stride,
    padding = padding,
    activation = activation,
  }
end

local function pool(kind, size, stride)
  return { kind .. "_pool", size = size, stride = stride }
end

-- Adds random data to the options, with a share `density` of X that is not 0.
local function with_data(options, rows, channels, height, width, density)
  local rng, cols = sgbl.rng({ rows, channels, height }), channels * height * width
  options.shape = { channels = channels, height = height, width = width }
  options.standardize = false
  options.X = rng:normal(rows, cols):emul(rng:uniform(rows, cols):lt(density or 1))
  options.y = options.y or options.output and rng:normal(rows, 2) or sgbl.range(rows) % 3 + 1
  return options
end

local function random_point(net, seed)
  return (net:init({ seed = seed }) + 0.1 * sgbl.rng(seed):normal(net.dimension)):to("float")
end

-- A float rounds to 6e-8, and a gradient sums up to a few thousand such terms.
local function assert_like_oracle(options, rows)
  local net = sgbl.models.convnet(options)
  local x = random_point(net, 1)
  local value, gradient = net:log_likelihood(x, rows)
  rows = rows or sgbl.range(net.rows):totable()
  local expected, slopes = oracle.log_likelihood(options, net:unpack(x), rows)
  gradients.assert_close(expected, value, 1e-5)
  for name, block in pairs(net:unpack(gradient)) do
    local plain = block.is_vector and sgbl.vector(slopes[name]) or sgbl.matrix(slopes[name])
    assert.near(0, (plain - block):abs():max(), 2e-5 * (1e-2 + plain:abs():max()), name)
  end
end

describe("a net's likelihood and gradient are those of plain Lua", function()
  it("for dense layers, on rows that repeat", function()
    local options = { layers = { dense(7, "relu"), dense(4, "tanh"), dense(5, "identity") } }
    assert_like_oracle(with_data(options, 9, 6, 1, 1), { 9, 2, 2, 5 })
  end)

  it("for more rows than go through at once", function()
    assert_like_oracle(with_data({ layers = { dense(3, "tanh") } }, 515, 2, 1, 1))
    local options = { layers = { convolution(1, 2, 1, 0, "tanh") } }
    assert_like_oracle(with_data(options, 259, 1, 2, 3))
  end)

  it("for inputs that are mostly zeros, at widths around whole vectors and panels", function()
    for _, units in ipairs({ 7, 8, 9, 23, 32, 40, 47, 50, 64, 71, 80, 81, 163 }) do
      assert_like_oracle(with_data({ layers = { dense(units, "relu") } }, 3, 13, 1, 1, 0.2))
    end
    assert_like_oracle(with_data({ layers = { dense(9, "tanh") } }, 4, 131, 1, 1, 0.2))
    assert_like_oracle(with_data({ layers = { dense(9, "tanh") } }, 131, 4, 1, 1, 0.2))
  end)

  it("for Gaussian outputs, with noise known or not", function()
    for _, noise_sd in ipairs({ 0.7, false }) do
      local options =
        { layers = { dense(4, "tanh") }, output = "gaussian", noise_sd = noise_sd or nil }
      assert_like_oracle(with_data(options, 5, 3, 1, 1))
    end
  end)

  it("for over nine layers, whose names sort out of order", function()
    local layers = {}
    for i = 1, 11 do
      layers[i] = dense(2 + i % 3, "tanh")
    end
    assert_like_oracle(with_data({ layers = layers }, 4, 3, 1, 1))
  end)

  it("for slopes that max pooling leaves mostly zeros", function()
    local layers = {
      convolution(5, 3, 1, 1, "relu"),
      pool("max", 3, 2),
      convolution(4, 2, 1, 1, "tanh"),
      pool("max", 2, 2),
      dense(3, "tanh"),
    }
    assert_like_oracle(with_data({ layers = layers }, 3, 3, 9, 7))
    layers = { convolution(4, 1, 1, 0, "tanh"), convolution(3, 3, 2, 2, "tanh"), pool("max", 3, 3) }
    assert_like_oracle(with_data({ layers = layers }, 3, 2, 9, 5))
  end)

  it("for a convolution whose windows take several bands", function()
    local layers = { convolution(3, 1, 1, 0, "tanh"), convolution(1, 9, 1, 4, "tanh") }
    assert_like_oracle(with_data({ layers = layers }, 3, 1, 17, 17), { 2 })
  end)

  it("where pooled values tie", function()
    local layers = { convolution(2, 1, 1, 0, "tanh"), pool("max", 2, 1) }
    assert_like_oracle(with_data({ layers = layers }, 3, 1, 4, 5, 0.3))
  end)

  it("for random image layers", function()
    for seed = 1, 25 do
      local rng, layers = sgbl.rng(seed), {}
      local function up_to(most)
        return math.ceil(rng:uniform() * most)
      end
      local height, width = 3 + up_to(4), 3 + up_to(4)
      local side = math.min(height, width)
      for i = 1, up_to(3) do
        local size, stride, kind = up_to(math.min(side, 3)), up_to(2), up_to(4)
        local padding = kind > 2 and up_to(size) - 1 or 0
        layers[i] = kind > 2 and convolution(up_to(4), size, stride, padding, "tanh")
          or pool(kind == 1 and "max" or "mean", size, stride)
        side = (side + 2 * padding - size) // stride + 1
      end
      assert_like_oracle(with_data({ layers = layers }, 3, up_to(3), height, width))
    end
  end)
end)

describe("a net", function()
  it("has the gradient that finite differences give", function()
    local layers = { convolution(2, 3, 2, 1, "tanh"), pool("mean", 2, 1), dense(3, "tanh") }
    for _, output in ipairs({ "gaussian", false }) do
      local options = { layers = layers, output = output or nil, prior_sd = 0.8 }
      local net = sgbl.models.convnet(with_data(options, 4, 2, 5, 4))
      local x = random_point(net, 2)
      local _, gradient = net:log_density(x, { 1, 4 })
      for i = 1, net.dimension do
        local above, below = x:copy(), x:copy()
        above[i], below[i] = x[i] + 0.004, x[i] - 0.004
        local rise = net:log_density(above, { 1, 4 }) - net:log_density(below, { 1, 4 })
        gradients.assert_close(rise / (above[i] - below[i]), gradient[i], 2e-3, net.names[i])
      end
    end
  end)

  it("with no hidden layer is softmax regression", function()
    local data = with_data({}, 20, 4, 1, 1)
    local net = sgbl.models.mlp({ X = data.X, y = data.y, hidden = {}, prior_sd = 2 })
    local regression = sgbl.models.softmax_regression({
      X = data.X,
      y = data.y,
      prior_sd = 2,
      intercept = true,
      intercept_sd = 2,
    })
    local x = random_point(net, 3)
    local blocks = net:unpack(x)
    local point = regression:unconstrain({ beta = blocks.weights_1, intercept = blocks.bias_1 })
    gradients.assert_close(regression:log_density(point), net:log_density(x), 1e-6)
    gradients.assert_close(regression:predict(point, data.X), net:predict(x, data.X), 1e-6)
  end)

  it("scales its prior and its start to each unit's inputs", function()
    local X, y = sgbl.ones(2, 400), { 1, 2 }
    local net = sgbl.models.mlp({ X = X, y = y, hidden = { 200 }, prior_sd = "scaled" })
    local x = net:init({ seed = 1 }) + 0.01
    local value, gradient = net:log_prior(x)
    local sds = { weights_1 = (2 / 400) ^ 0.5, weights_2 = 200 ^ -0.5, bias_1 = 1, bias_2 = 1 }
    for name, block in pairs(net:unpack(x)) do
      local sd = sds[name]
      value = value - sgbl.dist.normal(0, sd):log_pdf(block:to("double")):sum()
      gradients.assert_close(-block / sd ^ 2, net:unpack(gradient)[name], 1e-6)
      local spread = block.is_vector and 0 or sd
      assert.near(spread, block:sd(), 1e-6 + 4.5 * spread / math.sqrt(2 * block.rows * block.cols))
    end
    assert.near(0, value, 1e-4)
  end)

  it("reads sparse and bit-packed rows like dense ones", function()
    local X, y = sgbl.rng(1):bernoulli(0.3, 5, 1030):to("double"), { 1, 2, 1, 2, 2 }
    local results = {}
    for i, storage in ipairs({ "double", "float", "sparse", "bits" }) do
      local net = sgbl.models.mlp({ X = X:to(storage), y = y, hidden = { 2 } })
      local x = net:init({ seed = 1 })
      results[i] = { net:log_density(x), (net:predict(x, X:to(storage))) }
      files.assert_values(results[1], results[i])
    end
  end)

  it("gives the same bits on any number of threads", function()
    local before = sgbl.threads()
    finally(function()
      sgbl.threads(before)
    end)
    local layers = { convolution(8, 3, 1, 1, "relu"), pool("max", 2, 2), dense(200, "relu") }
    local nets = {
      sgbl.models.convnet(with_data({ layers = layers }, 40, 3, 10, 10)),
      sgbl.models.convnet(with_data({ layers = { dense(200, "relu") } }, 40, 400, 1, 1, 0.2)),
    }
    local results = {}
    for threads = 1, 3 do
      sgbl.threads(threads)
      results[threads] = sgbl.concat({
        nets[1]:fit({ iterations = 2, seed = 1 }).positions[1],
        nets[2]:sample({ iterations = 2, draws = 1, seed = 1 }).positions[1],
      })
      assert.equal(0, (results[threads] - results[1]):abs():max())
    end
  end)

  it("splits into shards whose gradients add up", function()
    local net = sgbl.models.convnet(with_data({ layers = { dense(4, "relu") } }, 7, 3, 1, 1))
    local x = net:shard(1, 2):init({ seed = 1 })
    local sum = sgbl.zeros(net.dimension)
    for j = 1, 3 do
      sum = sum + select(2, net:shard(j, 3):with_prior_power(1 / 3):log_density(x))
    end
    gradients.assert_close(select(2, net:log_density(x)), sum, 1e-5)
  end)
end)

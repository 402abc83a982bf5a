-- Work that reaches the kernels gives the same result on every target. Other specs hold the widest
-- to exact answers, and tests/kernels/ has the kernels that can be tested alone.
local checks = require("support.rbm_checks")
local simd = require("sgbl.native.simd")

local TARGETS = simd.targets()

-- `tolerance` is for the portable target, which on x86-64 has no fused multiply-add.
local function it_agrees(name, tolerance, work)
  it(name, function()
    local _ <close> = checks.silence()
    finally(function()
      simd.use(TARGETS[#TARGETS])
    end)
    local widest
    for index = #TARGETS, 1, -1 do
      simd.use(TARGETS[index])
      local result = work(sgbl.rng(1))
      widest = widest or result
      checks.near(widest, result, TARGETS[index] == "portable" and tolerance or 0)
    end
  end)
end

-- Sizes are odd and beyond two vectors, so that whole vectors and remainders both run.
local function regression(rng, family)
  local y = family == "softmax" and rng:integer(1, 3, 77) or rng:bernoulli(0.5, 77)
  return sgbl.models[family .. "_regression"]({ X = rng:normal(77, 19), y = y })
end

local function value_and_gradient(model, x)
  local value, gradient = model:log_density(x)
  return { value, gradient }
end

describe("on every target", function()
  local rules = { "sgd", "adagrad", "adadelta", "rmsprop", "adam", "ssd", "rmsspectral" }
  for _, name in ipairs(rules) do
    it_agrees(name .. " takes the same steps", 0, function(rng)
      local parameters = { W = rng:normal(71, 37), b = rng:normal(37):to("float") }
      local optimizer = sgbl.optim[name](parameters, { learning_rate = 0.1, weight_decay = 0.1 })
      for _ = 1, 3 do
        optimizer:step({ W = rng:normal(71, 37), b = rng:normal(37) })
      end
      return { parameters.W, parameters.b }
    end)
  end

  it_agrees("ssd with a rank takes the same steps", 1e-4, function(rng)
    local W = rng:normal(71, 53)
    local optimizer = sgbl.optim.ssd({ W = W }, { rank = 48, learning_rate = 0.1 })
    for _ = 1, 3 do
      optimizer:step({ W = rng:normal(71, 53) })
    end
    return W
  end)

  it_agrees("many rows of bits give the same gradient", 1e-4, function(rng)
    local rbm = sgbl.rbm.new({ visible = 37, hidden = 213, weight_sd = 0.1, seed = 1 })
    local chains = sgbl.rbm.pcd(rbm, { chains = 41, gibbs_steps = 1, seed = 1 })
    return chains:gradient(rng:bernoulli(0.5, 39, 37)).weights
  end)

  it_agrees("a DBM has the same mean field", 1e-4, function(rng)
    local dbm = sgbl.dbm.new({ visible = 37, hidden = { 150, 71 }, weight_sd = 0.1, seed = 1 })
    return dbm:transform(rng:bernoulli(0.2, 11, 37))
  end)

  for _, family in ipairs({ "linear", "logistic", "poisson", "softmax" }) do
    it_agrees(family .. " regression has the same density", 1e-12, function(rng)
      local model = regression(rng, family)
      return value_and_gradient(model, 0.1 * rng:normal(model.dimension))
    end)
  end

  for _, name in ipairs({ "sgld", "sghmc", "sgnht" }) do
    it_agrees(name .. " draws the same noise", 1e-12, function(rng)
      local model = regression(rng, "softmax")
      local init = sgbl.zeros(model.dimension)
      local options = { step_size = 1e-3, batch_size = 19, init = init, seed = 1 }
      return sgbl.mcmc[name](model, options):run(5).position
    end)
  end

  for _, covariance in ipairs({ "diagonal", "full" }) do
    it_agrees("a mixture has the same " .. covariance .. " fit", 1e-10, function(rng)
      local X = rng:normal(301, 3) + 4 * rng:bernoulli(0.5, 301, 3)
      local mixture = sgbl.models.gaussian_mixture({ components = 3, covariance = covariance })
      mixture:fit(X, { iterations = 3, tolerance = 0, seed = 1 })
      return mixture:log_likelihood(X)
    end)

    it_agrees("a " .. covariance .. " Gaussian has the same fit", 1e-7, function(rng)
      local options = { covariance = covariance, iterations = 20, check_draws = 0, seed = 1 }
      return sgbl.variational.fit(regression(rng, "logistic"), options):mean()
    end)
  end

  it_agrees("a net has the same density", 1e-4, function(rng)
    local net = sgbl.models.convnet({
      X = rng:normal(5, 3 * 8 * 8):emul(rng:bernoulli(0.2, 5, 3 * 8 * 8)),
      y = { 1, 2, 3, 1, 2 },
      shape = { channels = 3, height = 8, width = 8 },
      layers = {
        { "convolution", filters = 19, size = 3 },
        { "max_pool" },
        { "mean_pool" },
        { "dense", units = 37, activation = "tanh" },
      },
    })
    return value_and_gradient(net, net:init({ seed = 1 }))
  end)

  it_agrees("SNEP moves a net alike", 1e-4, function(rng)
    local X, y = rng:normal(40, 7), rng:integer(1, 3, 40)
    local net = sgbl.models.mlp({ X = X, y = y, hidden = { 9 } })
    return sgbl.distributed.snep(net, { shards = 2, iterations = 10, seed = 1 }):mean()
  end)

  for _, method in ipairs({ "gibbs", "svi", "sgrld" }) do
    it_agrees("LDA by " .. method .. " finds the same topics", 0, function(rng)
      local lda = sgbl.models.lda({ topics = 19, words = 101, seed = 1 })
      lda:fit(rng:poisson(0.7, 30, 101), { method = method, iterations = 4, seed = 1 })
      return lda:topics()
    end)
  end

  it_agrees("a factorization predicts the same", 1e-5, function(rng)
    local ratings = sgbl.ratings({
      user = rng:integer(1, 20, 300),
      item = rng:integer(1, 30, 300),
      rating = rng:integer(1, 5, 300),
      duplicates = "keep",
    })
    local model, means = sgbl.models.matrix_factorization({ rank = 37, seed = 1 }), {}
    for index, options in ipairs({ { epochs = 4, batch_size = 50 }, { epochs = 2 } }) do
      model:fit(ratings, options)
      means[index] = model:predict(ratings).mean
    end
    return sgbl.concat(means)
  end)

  it_agrees("sequences get the same weights", 0, function(rng)
    return sgbl.sequences.weights(rng:bernoulli(0.12, 300, 37) + 1)
  end)
end)

describe("long arrays, whose ordinary strips go a quicker way,", function()
  local EDGES = { 0, 5e-324, 0x1p-1023, 0x1p-1022, 700, 709.7, 710, 745, 1e200, math.huge, 0 / 0 }

  local function check_each(name, x)
    local in_place = x:copy()
    sgbl[name](in_place, { out = in_place })
    for _, y in ipairs({ sgbl[name](x), in_place }) do
      for i = 1, #x do
        local alone = sgbl[name](x[i])
        if y[i] ~= alone and (y[i] == y[i] or alone == alone) then
          error(("%s(%a) is %a at %d, but %a alone"):format(name, x[i], y[i], i, alone))
        end
      end
    end
  end

  for _, target in ipairs(TARGETS) do
    it("get the exp and log of single numbers on " .. target, function()
      finally(function()
        simd.use(TARGETS[#TARGETS])
      end)
      simd.use(target)
      local rng, strip = sgbl.rng(1), 256
      local powers = (rng:uniform((2 * #EDGES + 2) * strip + 7) - 0.5) * 1400
      for name, x in pairs({ exp = powers, log = sgbl.exp(powers) }) do
        for k = 1, 2 * #EDGES do
          x[k * strip + k * 11] = EDGES[(k + 1) // 2] * (-1.0) ^ k
        end
        check_each(name, x)
      end
    end)
  end
end)

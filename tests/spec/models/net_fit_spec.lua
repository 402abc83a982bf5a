local files = require("support.files")
local gradients = require("support.gradients")
local posteriors = require("support.posteriors")
local sgbl = require("sgbl")

local quietly = posteriors.quietly

-- Two classes in opposite quadrants, which no line parts.
local function quadrants(rows, seed)
  local X = sgbl.rng(seed):normal(rows, 2)
  return X, X:column(1):emul(X:column(2)):gt(0) + 1
end

local function classifier()
  local X, y = quadrants(300, 1)
  return sgbl.models.mlp({ X = X, y = y, hidden = { 12 } })
end

-- A net with no hidden layer and known noise, and the mean and covariance of its bias and weights.
local function linear_net()
  local rng = sgbl.rng(2)
  local X = rng:normal(40, 2)
  local y = X * sgbl.vector({ 1, -2 }) + 0.5 + 2 * rng:normal(40)
  local design = sgbl.concat({ sgbl.ones(40, 1), X }, { over = "columns" })
  local covariance = (design:t() * design / 4 + 4 * sgbl.eye(3)):inverse()
  local options = { X = X, y = y, hidden = {}, output = "gaussian", noise_sd = 2, prior_sd = 0.5 }
  return sgbl.models.mlp(options), covariance * (design:t() * y) / 4, covariance
end

describe("Net:fit", function()
  local optimizers = { "adam", "ssd", "sgd", "rmsprop", "adagrad", "adadelta", "rmsspectral" }
  for _, name in ipairs(optimizers) do
    it("learns what no line can, by " .. name, function()
      local fitted = classifier():fit({ optimizer = name, batch_size = 30, seed = 1 })
      assert.is_true(fitted:score(quadrants(500, 2)).accuracy > 0.85)
      assert.is_true(fitted.losses[#fitted.losses] < fitted.losses[1])
    end)
  end

  it("finds the exact mode of a linear net, prior included", function()
    local net, mean = linear_net()
    local fitted = net:fit({ optimizer = "sgd", learning_rate = 1, iterations = 300, seed = 1 })
    gradients.assert_close(mean, fitted.positions[1], 1e-5)
  end)

  it("trains a shard on its own rows", function()
    local net = sgbl.models.mlp({ X = { { 1 }, { 1 } }, y = { 1, 2 }, hidden = {}, prior_sd = 1 })
    for j = 1, 2 do
      local fitted = net:shard(j, 2):fit({ optimizer = "sgd", iterations = 100, seed = 1 })
      assert.is_true(fitted:predict({ { 1 } })[1][j] > 0.7)
    end
  end)

  it("leaves its start alone, and reports each epoch's mean loss", function()
    local net, seen = classifier(), {}
    local start = net:init({ seed = 1 })
    local fitted = net:fit({
      init = start,
      seed = 1,
      on_step = function(iteration, _, loss)
        seen[iteration] = loss
        return iteration < 4
      end,
    })
    files.assert_values(net:init({ seed = 1 }), start)
    assert.is_true(fitted.stopped)
    local expected = sgbl.vector({ (seen[1] + seen[2] + seen[3]) / 3, seen[4] })
    gradients.assert_close(expected, fitted.losses, 1e-12)
  end)

  it("reports a rate that is too large", function()
    local options = { optimizer = "sgd", learning_rate = 1e4, seed = 1 }
    local net = linear_net()
    files.assert_fails("smaller learning_rate", net.fit, net, options)
  end)
end)

describe("Net:sample", function()
  local chains = {
    { method = "sgld", step_size = 0.02, freeze_mass = true },
    { method = "sghmc", step_size = 0.05, friction = 4 },
    { method = "sgnht", step_size = 0.05, friction = 4 },
  }
  for _, options in ipairs(chains) do
    it("has the exact posterior of a linear net, by " .. options.method, function()
      local net, mean, covariance = linear_net()
      options.warmup, options.thin, options.draws = 1000, 40, 2000
      options.iterations, options.seed = 81000, 1
      local draws = sgbl.draws(net:sample(options).positions:to("double"))
      posteriors.assert_gaussian(draws, mean, covariance, 0.04)
    end)
  end

  it("averages on the fly what the draws give afterwards", function()
    local X, y = quadrants(50, 3)
    local options = { iterations = 60, warmup = 10, thin = 5, decay = 0.5, seed = 1 }
    options.step_size, options.test = 0.001, { X = X, y = y }
    local fitted = classifier():sample(options)
    assert.same({ 10, 10 }, { fitted.positions.rows, fitted.predictions.count })
    gradients.assert_close(0.001 * sgbl.range(15, 60, 5) ^ -0.5, fitted.weights, 1e-15)
    files.assert_values({ fitted:predict(X) }, { fitted.predictions:get() })
    assert.equal(fitted:score(X, y).log_loss, fitted.predictions:score().log_loss)
  end)

  it("keeps evenly spaced positions", function()
    local options = { iterations = 23, warmup = 0, thin = 1, seed = 1 }
    local all = classifier():sample(options).positions
    options.draws = 6
    files.assert_values(all:take({ 4, 8, 12, 16, 20 }), classifier():sample(options).positions)
  end)

  it("learns the noise, and its intervals then hold", function()
    local rng = sgbl.rng(1)
    local X = rng:uniform(2500, 1) * 4 - 2
    local y = X:column(1):sin() + 0.2 * rng:normal(2500)
    local net = sgbl.models.mlp({
      X = X:slice(1, 500),
      y = y:slice(1, 500),
      hidden = { 8 },
      activation = "tanh",
      output = "gaussian",
    })
    posteriors.assert_warns(quietly(net.sample, net, { iterations = 600, seed = 1 }), "still fell")
    local fitted = net:sample({ init = net:fit({ seed = 1 }), iterations = 6000, seed = 1 })
    assert.same({}, fitted.warnings)
    local score = fitted:score(X:slice(501, 2500), y:slice(501, 2500))
    -- The noise is known to 3% from 500 rows, which moves the coverage by 0.011.
    assert.near(0.9, score.coverage, 4 * math.sqrt(0.09 / 2000 + 0.011 ^ 2))
    assert.near(0.2, score.rmse, 0.02)
    local _, sd = fitted:predict({ { 0 }, { 8 } })
    assert.is_true(sd[2] > 2 * sd[1])
  end)

  it("warns when it is stopped before a draw", function()
    local function stop()
      return false
    end
    local net = classifier()
    posteriors.assert_warns(quietly(net.sample, net, { on_step = stop, seed = 1 }), "first draw")
  end)
end)

describe("a net's run", function()
  for _, method in ipairs({ "fit", "sample" }) do
    it("resumes from a checkpoint to the same bits, in " .. method, function()
      local folder <close> = files.scratch()
      local X, y = quadrants(5, 3)
      local function run(net, checkpoint, last, seed)
        local options = { iterations = 40, checkpoint = checkpoint, seed = seed }
        if method == "sample" then
          options.test, options.draws = { X = X, y = y }, 5
        end
        function options.on_step(iteration)
          return iteration ~= last
        end
        local fitted = quietly(net[method], net, options)
        return { fitted:state(), fitted.losses or fitted.predictions:state() }
      end
      local path = folder.path("run.npz")
      run(classifier(), path, 23, 4)
      files.assert_values(run(classifier(), nil, nil, 4), run(classifier(), path))

      local other_X, other_y = quadrants(300, 1)
      other_X[2][1] = 0
      local other = sgbl.models.mlp({ X = other_X, y = other_y, hidden = { 12 } })
      files.assert_fails("net.data", run, other, path)
    end)
  end
end)

describe("a fitted net", function()
  it("is saved and loaded", function()
    local folder <close> = files.scratch()
    local X = sgbl.rng(1):normal(6, 16)
    local net = sgbl.models.convnet({
      X = X,
      y = X:column(1),
      output = "gaussian",
      shape = { height = 4, width = 4 },
      layers = { { "convolution", filters = 2 }, "max_pool", { "dense", units = 3 } },
    })
    local plain = sgbl.models.mlp({ X = X, y = { 1, 2, 3, 1, 2, 3 }, hidden = {} })
    for _, model in ipairs({ net, plain }) do
      local fitted = model:sample({ iterations = 8, seed = 1 })
      local loaded = folder.round_trip("net.npz", fitted)
      files.assert_values({ fitted:predict(X) }, { loaded:predict(X) })
      assert.equal(1, model:fit({ init = loaded, iterations = 1, seed = 1 }).positions.rows)
      files.assert_fails("no data", loaded.net.fit, loaded.net)
    end
  end)

  it("is refused if its file was altered", function()
    local restore = require("sgbl.kinds.net").restore
    local fitted = classifier():fit({ iterations = 1, seed = 1 })
    local state = fitted:state()
    state.architecture.layers[1].units = 13
    files.assert_fails("the net's 67 parameters", restore, state)
    state = fitted:state()
    state.weights[1] = -1
    files.assert_fails("a positive weight", restore, state)
  end)
end)

local files = require("support.files")
local gradients = require("support.gradients")
local sgbl = require("sgbl")

local assert_close, assert_fails = gradients.assert_close, files.assert_fails

describe("a net's predictions", function()
  -- The parameters are two biases and two weights. With weights 0 and 1, X is the logit of class 2.
  local classifier = sgbl.models.mlp({ X = { { 0 } }, y = { 2 }, hidden = {} })

  it("have the accuracy, log loss and calibration worked out by hand", function()
    local X = sgbl.logit(sgbl.matrix({ { 0.9 }, { 0.1 }, { 0.9 }, { 0.9 }, { 0.45 } }))
    local score = classifier:score({ 0, 0, 0, 1 }, X, { 2, 1, 2, 1, 1 })
    assert.near(0.8, score.accuracy, 1e-12)
    assert.near(0.2, score.accuracy_stderr, 1e-12)
    assert.near(-math.log(0.9 ^ 3 * 0.1 * 0.55) / 5, score.log_loss, 1e-6)
    assert_close(sgbl.vector({ 0.55, 0.9 }), score.calibration.expected, 1e-6)
    assert.same({ 1, 0.75 }, score.calibration.observed:totable())
    assert.near((0.45 + 4 * 0.15) / 5, score.calibration_error, 1e-6)
  end)

  it("average probabilities, not logits, by weight", function()
    local predictions = classifier:predictions({ { 1 } }, { 1 })
    predictions:add({ 0, 0, 0, math.log(9) }, 3):add({ 0, 0, 0, 0 })
    local mean, sd = predictions:get()
    assert_close(sgbl.matrix({ { 0.2, 0.8 } }), mean, 1e-6)
    assert.near(0.4 * math.sqrt(3 / 16), sd[1][2], 1e-6)
    assert.near(-math.log(0.2), predictions:score().log_loss, 1e-6)
  end)

  it("keep the log loss of a class whose probability underflows", function()
    assert.near(2000, classifier:score({ 0, 0, 0, 1 }, { { 2000 } }, { 1 }).log_loss, 1e-3)
  end)

  it("are a mixture of normals for Gaussian outputs", function()
    local net = sgbl.models.mlp({ X = { { 0 } }, y = { 0 }, hidden = {}, output = "gaussian" })
    local draws = { { -1, 0, 0 }, { 3, math.log(2), 0 } } -- bias, log noise sd, weight
    local mean, sd, predictive_sd = net:predict(draws, { { 0 } })
    assert_close(sgbl.vector({ 1, 2, 6.5 ^ 0.5 }), sgbl.concat({ mean, sd, predictive_sd }), 1e-6)

    -- The mixture puts 0.454 below 0 and 0.989 below 7.
    local score = net:score(draws, { { 0 }, { 0 } }, { 0, 7 })
    local function density(y)
      return (math.exp(-(y + 1) ^ 2 / 2) + math.exp(-(y - 3) ^ 2 / 8) / 2) / math.sqrt(8 * math.pi)
    end
    assert.near(-math.log(density(0) * density(7)) / 2, score.log_loss, 1e-6)
    assert.near(math.sqrt(37 / 2), score.rmse, 1e-6)
    assert.equal(0.5, score.coverage)
    assert.near(2 / 9, score.calibration_error, 1e-12)
  end)

  it("take the draws of sgbl.sample", function()
    local options = { method = "sgld", step_size = 0.1, chains = 1, draws = 5, seed = 1 }
    local draws = require("support.posteriors").sample(classifier, options)
    local x = draws:matrix()
    local logits = x:column(2) - x:column(1) + x:column(4) - x:column(3)
    assert.near(logits:sigmoid():mean(), classifier:predict(draws, { { 1 } })[1][2], 1e-6)
  end)

  it("refuse what does not fit", function()
    local x, score = { 0, 0, 0, 1 }, classifier.score
    assert_fails("rows of 1 values", score, classifier, x, { { 1, 2 } }, { 1 })
    assert_fails("4 parameters", score, classifier, { 1 }, { { 1 } }, { 1 })
    assert_fails(
      "row 2, column 1 of X is nan",
      score,
      classifier,
      x,
      { { 1 }, { 0 / 0 } },
      { 1, 1 }
    )
    assert_fails(
      "row 1 of y is 3, but must be a class from 1 to 2",
      score,
      classifier,
      x,
      { { 1 } },
      { 3 }
    )
    assert_fails("y with 1 rows", score, classifier, x, { { 1 } }, { 1, 2 })
    assert_fails("not finite", score, classifier, { 0, 0, 0, 1e30 }, { { 1e30 } }, { 1 })
    local empty = classifier:predictions({ { 1 } })
    assert_fails("no draw", empty.get, empty)
    assert_fails("without y", empty.score, empty:add(x))
    assert_fails(
      "other predictions",
      empty.restore,
      classifier:predictions({ { 1 }, { 2 } }),
      empty:state()
    )
  end)
end)

describe("making a net", function()
  local X = { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }

  it("names a label that is out of range", function()
    local mlp = sgbl.models.mlp
    assert_fails("row 2 of y is 0, but", mlp, { X = X, y = { 1, 0 } })
    assert_fails("add 1 to labels", mlp, { X = X, y = { 0, 1 } })
    assert_fails("a class from 1 to 3", mlp, { X = X, y = { 1, 4 }, classes = 3 })
    assert_fails('output = "gaussian"', mlp, { X = X, y = { 1, 2.5 } })
    assert_fails("row 1 of y is nan", mlp, { X = X, y = { 0 / 0, 2 } })
    assert_fails("from 2 to", mlp, { X = X, y = { 1, 1 } })
    assert_fails("y must have 2 rows", mlp, { X = X, y = { 1, 2, 2 } })
    assert_fails(
      "row 2, column 1 of y is inf",
      mlp,
      { X = X, y = { 1, 1 / 0 }, output = "gaussian" }
    )
    assert_fails(
      "row 1, column 2 of X is 1e+300",
      mlp,
      { X = { { 0, 1e300 } }, y = { 2 }, prior_sd = 1 }
    )
  end)

  it("names a layer that cannot be", function()
    local function refuses(text, layers, shape)
      shape = shape or { height = 2, width = 2 }
      assert_fails(
        text,
        sgbl.models.convnet,
        { X = X, y = { 1, 2 }, shape = shape, layers = layers }
      )
    end
    refuses("rows of 6 values", {}, { height = 2, width = 3 })
    refuses("layer 2: its window of 2 does not fit its input of 1 x 1", { "max_pool", "mean_pool" })
    refuses(
      "layer 2: convolutions and pooling must come before",
      { { "dense", units = 2 }, "max_pool" }
    )
    refuses("layer 1: its padding", { { "convolution", filters = 1, padding = 3 } })
    refuses('layer 1: unknown option "filter"', { { "convolution", filter = 1 } })
    refuses("a list of at most 64", { "max_pool", size = 2 })
    refuses("over 2^31", { { "dense", units = 2 ^ 30 } })
  end)

  it("can load its rows shard by shard", function()
    local function data(j)
      return { X = { X[j] }, y = { j } }
    end
    local unsure = sgbl.models.mlp({ data = data })
    assert_fails('needs "classes"', unsure.shard, unsure, 1, 2)
    local shard = sgbl.models.mlp({ data = data, classes = 2, hidden = { 3 } }):shard(1, 2)
    local whole, x =
      sgbl.models.mlp({ X = X, y = { 1, 2 }, hidden = { 3 } }), shard:init({ seed = 1 })
    files.assert_values({ whole:log_likelihood(x, { 1 }) }, { shard:log_likelihood(x) })
  end)
end)

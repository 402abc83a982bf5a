local make_schedule = require("sgbl.optim.schedule")
local sgbl = require("sgbl")

local GRADIENTS = {
  { W = { { 1, 2, -1 }, { 0.5, 0, 3 } }, b = { 0.5, -1 } },
  { W = { { -2, 1, 0 }, { 1, 1, -1 } }, b = { 0, 2 } },
  { W = { { 0.25, -3, 1 }, { 2, -1, 0.5 } }, b = { -1.5, 1 } },
}

-- The first five were computed by torch.optim in float64, the spectral ones with NumPy's SVD.
local CASES = {
  {
    name = "sgd",
    options = { learning_rate = 0.1, momentum = 0.9, weight_decay = 0.1 },
    W = { { 0.5579795, -1.367799, 2.055968 }, { -0.522605, 1.3275685, -0.89872475 } },
    b = { 0.960774, -2.099548 },
  },
  {
    name = "adagrad",
    options = {},
    W = {
      { 0.4978331607995, -1.006454298697, 2.002928932188 },
      { -0.02767298751626, 1.497071067812, -0.2583994599584 },
    },
    b = { 0.9994868329819, -2.003026754815 },
  },
  {
    name = "rmsprop",
    options = { memory = 0.9 },
    W = {
      { 0.4932104328124, -1.020195775599, 2.008117751418 },
      { -0.08819294204986, 1.491318797259, -0.2765824322541 },
    },
    b = { 0.9986663514275, -2.010544345943 },
  },
  {
    name = "adadelta",
    options = {},
    W = {
      { 0.5001757253085, -1.001248461425, 1.999922334404 },
      { -0.01246516360328, 1.500082149925, -0.2524721772828 },
    },
    b = { 1.001012805503, -2.003433682972 },
  },
  {
    name = "adam",
    options = { weight_decay = 0.1 },
    W = {
      { 0.4995106597532, -1.001796008495, 2.001148032924 },
      { -0.00288676862808, 1.498039387564, -0.2517851642123 },
    },
    b = { 0.9985617493001, -1.999649024441 },
  },
  {
    name = "ssd",
    options = {},
    W = {
      { 1.190796469276, -1.722189355167, 1.992277531047 },
      { -3.36272488644, 0.4241418963634, -1.696131364583 },
    },
    b = { 1.5, -3.5 },
  },
  {
    name = "ssd",
    options = { momentum = 0.5, weight_decay = 0.1 },
    W = {
      { 0.9576319807373, -2.054354685711, 1.69747411681 },
      { -3.770420886667, 0.3941151935061, -2.88652359094 },
    },
    b = { 0.735, -3.335 },
  },
  {
    name = "rmsspectral",
    options = { epsilon = 1e-8 },
    W = {
      { 0.4999358845547, -1.001691508165, 2.000298703086 },
      { -0.006026121512168, 0.2246809461632, -0.2513019244335 },
    },
    b = { 0.9990450780944, -2.00036301183 },
  },
}

describe("three steps", function()
  for _, case in ipairs(CASES) do
    it(("of %s with momentum %s match"):format(case.name, case.options.momentum or 0), function()
      local W, b = sgbl.matrix({ { 0.5, -1, 2 }, { 0, 1.5, -0.25 } }), sgbl.vector({ 1, -2 })
      local optimizer = sgbl.optim[case.name]({ W = W, b = b }, case.options)
      for _, gradient in ipairs(GRADIENTS) do
        optimizer:step(gradient)
      end
      assert.near(0, sgbl.abs(W - sgbl.matrix(case.W)):max(), 1e-11)
      assert.near(0, sgbl.abs(b - sgbl.vector(case.b)):max(), 1e-11)
    end)
  end
end)

describe("a schedule", function()
  local function assert_multipliers(expected, spec)
    local x = sgbl.zeros(1)
    local sgd = sgbl.optim.sgd({ x = x }, { learning_rate = 1, schedule = spec })
    for _, multiplier in ipairs(expected) do
      x[1] = 0
      sgd:step({ x = { -1 } })
      assert.near(multiplier, x[1], 1e-15)
    end
  end

  it("starts at 1 and holds its final value after the last iteration", function()
    assert_multipliers({ 1, 1, 1 }, "constant")
    assert_multipliers({ 1, 0.75, 0.5, 0.25, 0, 0 }, { "linear", iterations = 4 })
    assert_multipliers({ 1, 0.75, 0.5, 0.5 }, { "linear", iterations = 2, final = 0.5 })
    assert_multipliers({ 1, 0.75, 0.25, 0, 0 }, { "cosine", iterations = 3 })
    assert_multipliers({ 1, 0.1, 0.01, 0.01 }, { "exponential", iterations = 2 })
    assert_multipliers({ 1, 0.125, 0 }, { "polynomial", iterations = 2, power = 3 })
  end)

  it("warms up within its iterations", function()
    assert_multipliers({ 0.25, 0.5, 0.75, 1, 1 }, { "constant", warmup = 4 })
    assert_multipliers({ 0.5, 1, 1, 0.5, 0 }, { "linear", iterations = 4, warmup = 2 })
    assert_multipliers({ 0.5, 1, 0 }, { "linear", iterations = 2, warmup = 2 })
  end)

  it("may be a function of the step, counted from 1", function()
    assert_multipliers({ 1, 1 / 2, 1 / 3 }, function(step)
      return 1 / step
    end)
    assert.error_matches(function()
      assert_multipliers({ 1 }, function()
        return 0 / 0
      end)
    end, "at least 0 as the schedule's result")
  end)

  it("is checked", function()
    for pattern, spec in pairs({
      ['option "iterations", got nil'] = "linear",
      ['name, got "cosin"'] = { "cosin", iterations = 3 },
      ['unknown option "power"'] = { "linear", iterations = 3, power = 2 },
      ["exceeds its iterations"] = { "linear", iterations = 3, warmup = 4 },
    }) do
      assert.error_matches(function()
        make_schedule("f", spec)
      end, pattern)
    end
  end)
end)

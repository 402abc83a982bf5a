-- Built-in models take text as text, and find their columns again in any other file.
local files = require("support.files")
local gradients = require("support.gradients")
local log = require("sgbl.log")
local tables = require("support.tables")

local models = sgbl.models

local function regression(name, target)
  local function make(T)
    local X = T:columns(tables.INPUTS)
    return models[name]({ X = X, y = T:column(target), intercept = name ~= "poisson_regression" })
  end
  return {
    fit = function(T)
      return sgbl.sample(make(T), { chains = 1, warmup = 20, draws = 10, seed = 1 })
    end,
    -- A new process has only the draws, and a model of whatever rows are at hand.
    predict = function(draws, rows, at_hand)
      return make(at_hand):predict(draws, rows)
    end,
  }
end

local function net_of(T, target)
  local output = target == "price" and "gaussian" or "softmax"
  return models.mlp({
    X = T:columns(tables.INPUTS),
    y = T:column(target),
    output = output,
    hidden = { 3 },
  })
end

local function predict_alone(fitted, rows)
  return fitted:predict(rows)
end

local CASES = {
  linear = regression("linear_regression", "price"),
  spike_and_slab = regression("spike_and_slab", "price"),
  logistic = regression("logistic_regression", "sold"),
  softmax = regression("softmax_regression", "grade"),
  poisson = regression("poisson_regression", "visits"),
  ["net of numbers"] = {
    fit = function(T)
      return net_of(T, "price"):fit({ iterations = 20, seed = 1 })
    end,
    predict = predict_alone,
  },
  ["net of classes"] = {
    fit = function(T)
      return net_of(T, "grade"):sample({ iterations = 20, seed = 1 })
    end,
    predict = predict_alone,
  },
  ["net's draws"] = {
    fit = function(T)
      local run = { method = "sgld", step_size = 1e-3, chains = 1, warmup = 0, draws = 5, seed = 1 }
      return sgbl.sample(net_of(T, "grade"), run)
    end,
    predict = function(draws, rows, at_hand)
      return net_of(at_hand, "grade"):predict(draws, rows)
    end,
  },
  mixture = {
    fit = function(T)
      local mixture = models.gaussian_mixture({ components = 2, seed = 1 })
      mixture:fit(T:columns({ "area", "price" }))
      return mixture
    end,
    predict = function(mixture, rows)
      return mixture:log_likelihood(rows)
    end,
  },
}

describe(
  "storing a model, and reordering, subsetting or respelling new rows, changes nothing",
  function()
    for name, case in pairs(CASES) do
      it(name, function()
        local scratch <close> = files.scratch()
        local homes = tables.homes(1)
        local T = scratch.load("fit.csv", tables.plain(homes), { text = { "rooms" } })
        local fitted = log.quietly(case.fit, T)
        local expected = case.predict(fitted, T, T)
        local stored = scratch.round_trip("model.npz", fitted)
        local at_hand = T[T:column("town"):ne("Bergen") & T:column("grade"):ne("high")]
        at_hand =
          scratch.load("at_hand.csv", scratch.saved("at_hand.csv", at_hand), { text = { "rooms" } })
        for seed = 1, 6 do
          local text, rows = tables.variant(homes, seed)
          local actual = case.predict(stored, scratch.load("new.csv", text, { like = T }), at_hand)
          gradients.assert_close(expected:take(rows), actual, 1e-6)
          assert.same(expected.names, actual.names)
        end
        files.assert_fails(
          'no column "area"',
          case.predict,
          stored,
          T:columns({ "price", "town" }),
          T
        )
      end)
    end
  end
)

describe("a text column", function()
  local scratch = files.scratch()
  teardown(scratch.remove)
  local T = scratch.load("trial.csv", "dose,y\n" .. ("low,0\nmedium,4\nhigh,9\nlow,2\n"):rep(30))
  local X, y = T:columns({ "dose" }), T:column("y")

  it("gives each level its own mean, with or without an intercept", function()
    for _, intercept in ipairs({ true, false }) do
      local model =
        models.linear_regression({ X = X, y = y, intercept = intercept, prior_sd = 1e3 })
      local mode = sgbl.find_mode(model)
      gradients.assert_close({ 1, 4, 9 }, model:predict(mode, { "low", "medium", "high" }), 1e-3)
      assert.equal(intercept and "dose=low" or "dose=high", model.predictors[1])
      files.assert_fails(
        'row 1 has "none" in column "dose"',
        model.predict,
        model,
        mode,
        { "none" }
      )
    end
  end)

  it("is a target only of classes, which name the probabilities", function()
    files.assert_fails('text of column "dose"', models.linear_regression, { X = y, y = X })
    files.assert_fails('text of column "dose"', models.mlp, { X = y, y = X, output = "gaussian" })
    files.assert_fails("2 different texts, but has 3", models.logistic_regression, { X = y, y = X })
    local two = T[T:column("dose"):ne("low")]
    local model =
      models.logistic_regression({ X = two:column("y"), y = two:column("dose"), intercept = true })
    local chances = model:predict(sgbl.find_mode(model), { 4, 9 })
    assert.same({ { "medium" }, true, true }, { chances.names, chances[1] > 0.9, chances[2] < 0.1 })

    local fitted = models.mlp({ X = y, y = X, hidden = { 5 } }):fit({ iterations = 500, seed = 1 })
    assert.same({ "high", "low", "medium" }, fitted:predict({ 9 }).names)
    assert.equal(1, fitted:score({ 4, 0 }, { "medium", "low" }).accuracy)
  end)

  it("is not paired with draws that may have taken it for its codes", function()
    local model = models.linear_regression({ X = X, y = y, noise_sd = 1 })
    local net = models.mlp({ X = y, y = X, hidden = {} })
    for rows, made in pairs({ [X] = model, [y] = net }) do
      local points = sgbl.rng(1):normal(8, made.dimension)
      files.assert_fails("X:codes()", made.predict, made, log.quietly(sgbl.draws, points), rows)
      local known = log.quietly(sgbl.draws, points, { model = made })
      files.assert_values(made:predict(points, rows), made:predict(known, rows))
    end
  end)

  it("is refused by a mixture, and where it is missing", function()
    local mixture = models.gaussian_mixture({ components = 1 })
    files.assert_fails('column "dose" holds text', mixture.fit, mixture, T)
    local gaps = scratch.load("gaps.csv", "dose,age\nlow,1\nhigh,\n")
    for _, make in ipairs({ models.logistic_regression, models.mlp }) do
      files.assert_fails(
        'row 2 of X has no finite value in column "age"',
        make,
        { X = gaps, y = { 1, 1 } }
      )
    end
  end)
end)

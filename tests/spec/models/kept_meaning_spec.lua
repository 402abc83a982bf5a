-- Text and missing values keep their meaning in files, in flat vectors and in arithmetic.
local files = require("support.files")
local log = require("sgbl.log")

local NAN = 0 / 0

local function table_of(towns)
  local X = sgbl.matrix({ { 1, 0.5 }, { 2, 1 }, { 3, 2 }, { 1, 4 }, { 2, 3 }, { 3, 7 } })
  return X:set_labels({ names = { "town", "v" }, levels = { town = towns } })
end

local A, B = table_of({ "Bergen", "Lund", "Oslo" }), table_of({ "Lund", "Oslo", "Sala" })
local Y = sgbl.vector({ 1, 20, 300, 2, 21, 302 })

local function regression(X)
  return sgbl.models.linear_regression({ X = X, y = Y, intercept = true })
end

local function stored(name, value)
  local scratch <close> = files.scratch()
  return scratch.round_trip(name, value)
end

local function assert_refused(pattern, action, ...)
  local ok, problem = pcall(action, ...)
  assert.is_false(ok)
  assert.matches(pattern, problem)
end

describe("a flat vector of parameters", function()
  local model = regression(A)
  local mode, info = sgbl.find_mode(model)

  it("is matched by text or refused, also once stored", function()
    local run = { chains = 1, warmup = 30, draws = 5, seed = 1 }
    local draws = log.quietly(sgbl.sample, model, run)
    for _, x in ipairs({
      mode,
      model:init({ seed = 1 }),
      model:unconstrain(info.parameters),
      sgbl.mcmc.nuts(model, { seed = 1 }):run(3).position,
      draws:matrix({ unconstrained = true })[2],
    }) do
      local loaded, p = stored("x.npz", x), model:constrain(x)
      local lund = p.intercept + p.beta[1] + 0.5 * p.beta[3]
      assert.near(lund, regression(B):predict(loaded, B:slice(1, 1))[1], 1e-9)
      assert_refused("Sala", regression(B).predict, regression(B), loaded, B)
      assert_refused("other levels", regression(B).constrain, regression(B), loaded)
    end
    local parameters = stored("p.npz", info.parameters)
    assert_refused("other levels", regression(B).unconstrain, regression(B), parameters)
  end)

  it("knows the order of its columns", function()
    local X = A:codes()
    local swapped, x = regression(X:columns({ "v", "town" })), sgbl.find_mode(regression(X))
    assert.same(regression(X):predict(x, X):totable(), swapped:predict(x, X):totable())
    assert_refused("another place", swapped.log_density, swapped, stored("x.npz", x))
  end)

  it("keeps a net's levels and scales", function()
    local function net(X, y)
      return sgbl.models.mlp({ X = X, y = y, output = "gaussian", hidden = { 2 } })
    end
    local fitted = net(A, Y):fit({ iterations = 5, seed = 1 })
    local x, rows = stored("x.npz", fitted.positions[1]), B:slice(1, 2)
    assert.same(fitted:predict(rows):totable(), net(B, 10 * Y):predict(x, rows):totable())
    assert_refused("other levels", net(B, Y).predict, net(B, Y), net(A, Y):init({ seed = 1 }), B)
  end)

  it("keeps the levels of a model of one's own", function()
    local function own(X)
      return sgbl.model({
        parameters = { a = sgbl.real(3) },
        data = { town = X:column("town"), y = Y },
        log_likelihood = function(p, d)
          return sgbl.dist.normal(p.a[d.town], 1):log_pdf(d.y)
        end,
      })
    end
    local x, found = sgbl.find_mode(own(A))
    assert_refused("other levels", own(B).constrain, own(B), stored("x.npz", x))
    assert_refused("other levels", own(B).unconstrain, own(B), stored("p.npz", found.parameters))
  end)
end)

describe("draws from a Stan CSV file", function()
  it("predict as they did before", function()
    for _, model in ipairs({
      regression(A),
      sgbl.models.softmax_regression({ X = A, y = { 1, 2, 3, 3, 2, 1 }, intercept = true }),
      sgbl.models.mlp({ X = A, y = Y, output = "gaussian", hidden = { 2 } }),
    }) do
      local points = sgbl.rng(1):normal(4, model.dimension)
      local draws = sgbl.draws(points, { model = model })
      local loaded = stored("d.stan.csv", draws)
      assert.near(0, (model:predict(draws, A) - model:predict(loaded, A)):norm("max"), 1e-3)
      if model.simulate then
        local gap = model:simulate(draws, A, { seed = 1 }) - model:simulate(loaded, A, { seed = 1 })
        assert.near(0, gap:norm("max"), 1e-6)
      end
    end
  end)
end)

describe("text", function()
  it("is saved as text", function()
    local rows = stored("rows.csv", { A[3], B[3] })
    assert.same({ "town", "v" }, rows.names)
    assert.same({ "Oslo", "Sala" }, rows:levels("town"))
    assert.same({ town = "Lund", v = 1 }, stored("table.json", A)[2])
    local column = stored("column.json", { town = A:column("town"):slice(2, 3) })
    assert.same({ town = { "Lund", "Oslo" } }, column)
    assert_refused("number in JSON", stored, "nan.json", table_of({ "Inf", "b", "c" }))
  end)

  it("is refused where only numbers fit", function()
    local town, rng = A:column("town"), sgbl.rng(1)
    for name, value in pairs({
      ["a.npy"] = A,
      ["rows.npy"] = { A[1], A[2] },
      ["a.mtx"] = town,
      ["x.svm"] = { X = A, y = Y },
      ["y.svm"] = { X = A:codes(), y = town },
    }) do
      assert_refused('"town".*codes%(%)', stored, name, value)
    end
    for _, law in ipairs({ "poisson", "exponential", "categorical", "dirichlet" }) do
      assert_refused('"town".*codes%(%)', rng[law], rng, town)
    end
    assert_refused('"town".*codes%(%)', sgbl.draws, { A })
  end)
end)

describe("a missing value", function()
  it("in an index is skipped as the message says", function()
    local town = A:column("town"):copy()
    town[2] = NAN
    assert_refused("sgbl.where%(x:isnan%(%)", Y.take, Y:slice(1, 3), town)
    local model = sgbl.model({
      parameters = { a = sgbl.real(3) },
      data = { g = town, y = Y },
      log_likelihood = function(p, d)
        local means = p.a[sgbl.where(d.g:isnan(), "Bergen", d.g)]
        return sgbl.where(d.g:isnan(), 0, sgbl.dist.normal(means, 1):log_pdf(d.y))
      end,
    })
    assert.near(0, (sgbl.find_mode(model) - sgbl.vector({ 1.5, 21, 301 })):norm("max"), 1e-5)
  end)

  it("stays missing in every operation, in models too", function()
    local operations = {}
    for name in
      ("abs sign floor ceil round sqrt exp expm1 log1p tanh sigmoid softplus"):gmatch("%S+")
    do
      operations[name] = sgbl[name]
    end
    local binary = { maximum = sgbl.maximum, minimum = sgbl.minimum, logaddexp = sgbl.logaddexp }
    function binary.power(a, b)
      return a ^ b
    end
    function binary.clamp(a, b)
      return sgbl.clamp(a, b, math.huge)
    end
    for name, operation in pairs(binary) do
      for _, other in ipairs({ 0, 1, -math.huge, math.huge }) do
        operations[("%s(x, %g)"):format(name, other)] = function(x)
          return operation(x, other)
        end
        operations[("%s(%g, x)"):format(name, other)] = function(x)
          return operation(other, x)
        end
      end
    end
    for name, operation in pairs(operations) do
      assert(operation(sgbl.vector({ NAN })):isnan():all(), name)
      local model = sgbl.model({
        parameters = { a = sgbl.real(1) },
        log_likelihood = function(p)
          return sgbl.where(operation(p.a):isnan(), 7, 0):sum() - p.a:isnan():sum()
        end,
      })
      assert.equal(6, (model:log_likelihood({ NAN })), name)
    end
  end)
end)

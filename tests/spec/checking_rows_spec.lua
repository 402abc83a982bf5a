-- The likelihood, response and replicates of each row.
local checking = require("support.checking")
local sgbl = require("sgbl")
local dist = sgbl.dist

local N = 12
local rng = sgbl.rng(1)
local x = rng:normal(N)
local y, weights = 2 * x + rng:normal(N), rng:uniform(N) + 0.5
local is_cut = sgbl.range(N) % 2 -- as many of each kind, so their lengths do not tell them apart
local POINTS = sgbl.matrix({ { 1.5, 0.2 }, { 2.5, -0.3 }, { 1.9, 0.5 } }) -- b and log s

local function normal_terms(point, values)
  local z = (values - point[1] * x) / math.exp(point[2])
  return -z ^ 2 / 2 - point[2] - math.log(2 * math.pi) / 2
end

local function censored_terms(point)
  local z = (y - point[1] * x) / math.exp(point[2])
  return sgbl.where(is_cut, (sgbl.erfc(z / math.sqrt(2)) / 2):log(), normal_terms(point, y))
end

local function traced(log_likelihood, options)
  return sgbl.model(sgbl.merge({
    parameters = { b = sgbl.real(), s = sgbl.positive() },
    data = { x = x, y = y, w = weights, cut = is_cut },
    log_likelihood = log_likelihood,
  }, options or {}))
end

local function plain(p, d)
  return dist.normal(p.b * d.x, p.s):log_pdf(d.y)
end

local function stan(statements, rest)
  local head = "data { int N; vector[N] x; vector[N] y; array[N] int cut; } "
    .. "parameters { real b; real<lower=0> s; } "
  local source = ("%s model { b ~ normal(0, 5); %s } %s"):format(head, statements, rest or "")
  return checking.stan(source, { N = N, x = x, y = y, cut = is_cut })
end

local function in_shards(j)
  local rows = j == 1 and sgbl.range(5) or sgbl.range(6, N)
  return { X = x:take(rows):as_column(), y = y:take(rows) }
end

local function of_y(point)
  return normal_terms(point, y)
end

local CASES = {
  { "a traced model", traced(plain), of_y },
  { "one that is recorded at each call", traced(plain, { trace = false }), of_y },
  { "a built-in regression", sgbl.models.linear_regression({ X = x:as_column(), y = y }), of_y },
  { "a model in shards", sgbl.models.linear_regression({ data = in_shards }), of_y, shards = 2 },
  { "Stan's ~", stan("y ~ normal(b * x, s);"), of_y },
  {
    "an unnormalized density that is assigned",
    stan("for (n in 1:N) { real term = normal_lupdf(y[n] | b * x[n], s); target += term; }"),
    of_y,
  },
  { "a truncation", stan("for (n in 1:N) y[n] ~ normal(b * x[n], s) T[-99, ];"), of_y },
  {
    "weighted rows",
    traced(function(p, d)
      return plain(p, d):emul(d.w)
    end),
    function(point)
      return of_y(point):emul(weights)
    end,
  },
  {
    "censored rows",
    traced(function(p, d)
      return dist.normal(p.b * d.x, p.s):log_censored(d.y, sgbl.where(d.cut:eq(1), math.huge, d.y))
    end),
    censored_terms,
  },
  {
    "a Stan loop with a branch",
    stan([[for (n in 1:N)
      if (cut[n] == 1) target += normal_lccdf(y[n] | b * x[n], s);
      else y[n] ~ normal(b * x[n], s);]]),
    censored_terms,
  },
}

describe("the rows of", function()
  for _, case in ipairs(CASES) do
    it(case[1] .. " have whole densities and replicates, in the data's order", function()
      local options = { model = case[2], shards = case.shards }
      local draws = sgbl.draws(POINTS)
      local terms = draws:log_likelihood(options)
      for point = 1, POINTS.rows do
        assert.near(0, (terms[point] - case[3](POINTS[point])):norm("max"), 1e-9)
      end
      local some = draws:log_likelihood(sgbl.merge(options, { rows = { 9, 2, 9 } }))
      assert.same(terms:columns({ 9, 2, 9 }):totable(), some:totable())
      assert.same(y:totable(), draws:observed(options):totable())

      local points = POINTS:take(sgbl.range(60) % 3 + 1)
      local replicates = sgbl.draws(points):replicates(sgbl.merge(options, { seed = 1 }))
      local z = (replicates - points:column(1):outer(x)):ediv(points:column(2):exp():as_column())
      assert.near(0, z:mean(), 4 / math.sqrt(60 * N))
      assert.near(1, z:sd(), 4 / math.sqrt(2 * 60 * N))
    end)
  end
end)

describe("the likelihood of a row", function()
  it("is that of the model's own batch, for each built-in family and for a shard", function()
    local X, counts = rng:normal(N, 2), (y:abs()):floor()
    for _, model in ipairs({
      sgbl.models.logistic_regression({ X = X, y = is_cut, intercept = true }),
      sgbl.models.poisson_regression({ X = X, y = counts }),
      sgbl.models.softmax_regression({ X = X, y = counts % 3 + 1 }),
      traced(plain):shard(2, { { 1, 2, 3, 4, 5, 6, 7, 8 }, { 12, 9, 10, 11 } }),
    }) do
      local points = rng:normal(3, model.dimension)
      local terms = sgbl.draws(points, { model = model }):log_likelihood()
      for row = 1, model.rows do
        assert.near(model:log_likelihood(points[2], { row }), terms[2][row], 1e-12)
      end
    end
  end)

  it("is in the units of y for a net that standardizes it", function()
    local function terms_of(values)
      local net =
        sgbl.models.mlp({ X = x:as_column(), y = values, hidden = { 2 }, output = "gaussian" })
      local draws = sgbl.draws(sgbl.rng(2):normal(3, net.dimension) / 3, { model = net })
      assert.near(0, (draws:observed() - values):norm("max"), 1e-9)
      return draws:log_likelihood()
    end
    assert.near(0, (terms_of(y) - terms_of(100 * y) - math.log(100)):norm("max"), 1e-3)
  end)

  it("is a program's own log_lik, also from a file without the model", function()
    local model = stan(
      "y ~ normal(b * x, s);",
      [[generated quantities { vector[2] log_lik = [normal_lpdf(y[1:5] | b * x[1:5], s),
                                                    normal_lpdf(y[6:N] | b * x[6:N], s)]'; }]]
    )
    local draws = sgbl.draws(POINTS, { model = model })
    local bare = sgbl.draws(draws:matrix())
    for _, terms in ipairs({ draws:log_likelihood(), bare:log_likelihood() }) do
      assert.equal(2, terms.cols)
      assert.near(of_y(POINTS[2]):slice(6):sum(), terms[2][2], 1e-10)
    end
  end)

  it("is refused with the cause", function()
    local no_rows = sgbl.model({ parameters = { b = sgbl.real(2) } })
    local draws = sgbl.draws(POINTS, { model = traced(plain) })
    for cause, call in pairs({
      ['give option "model"'] = { sgbl.draws(POINTS) },
      ["has no rows"] = { sgbl.draws(POINTS, { model = no_rows }) },
      ["from 1 to 12, got 13"] = { draws, { rows = { 13 } } },
      ["and the draws have 1"] = { sgbl.draws(POINTS:column(1)), { model = traced(plain) } },
    }) do
      assert.error_matches(function()
        call[1]:log_likelihood(call[2])
      end, cause, nil, true)
    end
  end)
end)

describe("replicates", function()
  it("are not guessed for a mixture that is written out, but may be given", function()
    local model = traced(function(p, d)
      return sgbl.logaddexp(plain(p, d), dist.normal(0, 3):log_pdf(d.y)) - math.log(2)
    end)
    local draws = sgbl.draws(POINTS, { model = model })
    assert.same(y:totable(), draws:observed():totable())
    assert.error_matches(function()
      draws:replicates({ seed = 1 })
    end, 'option "simulate"')
    local function simulate(p)
      return p.b * x
    end
    local given = draws:replicates({ simulate = simulate, seed = 1 })
    assert.near(0, (given - POINTS:column(1):outer(x)):norm("max"), 1e-12)
  end)

  it("of the prior have the prior predictive variance", function()
    local model = checking.regression(x:as_column(), y)
    local prior = checking.quietly(model.sample_prior, model, { chains = 1, seed = 1 })
    local z = prior:replicates({ rows = { 4 }, seed = 1 }) / math.sqrt(9 * x[4] ^ 2 + 1)
    assert.near(1, z:sd(), 4 / math.sqrt(2 * prior:summary()["beta[1]"].ess_bulk))
    assert.error_matches(function()
      prior:loo()
    end, "power 0")
  end)
end)

describe("the plots of draws", function()
  local function drawn(draws, kind, options)
    local path = os.tmpname()
    draws:plot(kind, sgbl.merge(options or {}, { file = path .. ".svg" }))
    local file <close> = assert(io.open(path .. ".svg"))
    os.remove(path)
    os.remove(path .. ".svg")
    return file:read("a")
  end

  it("follow the kind of response, and name its classes", function()
    local X, points = x:as_column(), rng:normal(8, 1)
    local answers = (is_cut + 1):set_labels({ names = { "a" }, levels = { a = { "nay", "aye" } } })
    local function of(name, values)
      return sgbl.draws(points, { model = sgbl.models[name]({ X = X, y = values }) })
    end
    local classes = drawn(of("logistic_regression", answers), "predictive")
    assert.matches(">nay<.*>aye<.*predicted probability", classes)
    assert.matches("share of rows", drawn(of("poisson_regression", y:abs():floor()), "predictive"))
    local censored = sgbl.draws(POINTS, { model = CASES[#CASES][2] })
    assert.matches("censored values filled in", drawn(censored, "predictive"))
    assert.matches("50%% and 80%% intervals", drawn(censored, "intervals", { probability = 0.8 }))
  end)
end)

describe("the summary", function()
  it("takes any quantiles, with or without weights", function()
    local values = sgbl.range(0, 200):take(rng:permutation(201))
    local draws = sgbl.draws(values, { names = { "a" } })
    local summary = checking.quietly(draws.summary, draws, { quantiles = { 0, 0.025, 0.3, 1 } })
    assert.same({ 0, 5, 60, 200 }, { summary.a.q00, summary.a.q025, summary.a.q30, summary.a.q100 })
    assert.matches("mcse +q00 +q025 +q30 +q100 +ess_bulk", tostring(summary))

    local weighted = sgbl.draws(values, { names = { "a" }, weights = values + 0.5 })
    local row = checking.quietly(weighted.summary, weighted, "a", { quantiles = { 0.25 } }).a
    assert.near(100, row.q25, 1) -- the share below v is (v / 200) ^ 2
  end)
end)

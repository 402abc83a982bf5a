-- Cross-validation and comparison, against closed forms.
local checking = require("support.checking")
local sgbl = require("sgbl")
local dist = sgbl.dist

local function assert_agrees(exact, loo)
  assert.near(exact:sum(), loo.elpd, 4 * loo.mcse)
  assert.near(0, (exact - loo.pointwise):norm("max"), 4 * loo.mcse)
  assert.is_true(loo.mcse < 0.5)
  assert.equal(0, #loo.unreliable)
end

local function regression_data(rows, seed)
  local rng = sgbl.rng(seed)
  local X = rng:normal(rows, 2)
  return X, X * sgbl.vector({ 1, 0.3 }) + rng:normal(rows)
end

describe("Draws:loo", function()
  local X, y = regression_data(40, 1)
  local model, covariance = checking.regression(X, y)
  local exact = checking.exact(y, covariance)

  it("gives the exact predictive densities, on any number of threads", function()
    local draws = checking.regression_draws(X, y, 1000)
    local loo = checking.loo(draws)
    assert_agrees(exact, loo)
    assert.near(exact:sd() * math.sqrt(40), loo.stderr, 4 * loo.mcse)
    local fitted = draws:log_likelihood():exp():mean({ over = "rows" }):log():sum()
    assert.near(fitted - loo.elpd, loo.p, 1e-9)
    local threads = sgbl.threads()
    finally(function()
      sgbl.threads(threads)
    end)
    sgbl.threads(threads % 3 + 1)
    assert.same(loo.pointwise:totable(), checking.loo(draws).pointwise:totable())
  end)

  it("follows the weights of draws", function()
    local _, points = checking.regression_draws(X, y, 4000)
    local center = points:mean({ over = "rows" })
    local wide = center + 1.5 * (points - center)
    local log_weights = sgbl.zeros(wide.rows)
    for draw = 1, wide.rows do
      log_weights[draw] = model:log_density(wide[draw]) - model:log_density(points[draw])
    end
    assert_agrees(
      exact,
      checking.loo(sgbl.draws(wide, { model = model, weights = log_weights:exp() }))
    )
  end)

  it("counts in its error that the rows share their draws", function()
    -- Every row is the same, so the total errs by 20 times as much as one does.
    local ones = sgbl.ones(20, 1)
    local draws = checking.regression_draws(ones, sgbl.zeros(20), 4000)
    local ratios = (-draws:log_likelihood():column(1)):exp()
    local stderr = 20 * ratios:sd() / ratios:mean() / 4000 ^ 0.5
    assert.near(stderr, checking.loo(draws).mcse, 0.15 * stderr)
  end)

  it("refuses a model of other data", function()
    local draws = checking.regression_draws(X, y, 1000)
    local again = checking.regression(X, y)
    assert.same(checking.loo(draws).elpd, checking.loo(draws, { model = again }).elpd)
    assert.error_matches(function()
      checking.loo(draws, { model = checking.regression(X, y + X:column(2)) })
    end, "do not follow this model")
  end)

  it("estimates the total from a subsample, and finds an influential row outside it", function()
    local many, values = regression_data(600, 2)
    many[77], values[77] = { 9, -9 }, 3
    local draws = checking.regression_draws(many, values, 400)
    local whole, some = checking.loo(draws), checking.loo(draws, { subsample = 40 })
    assert.is_false(some.subsample.units:eq(77):any())
    assert.equal(whole.pointwise[77], some.pointwise[77])
    local spread = 600 * some.subsample.errors:sd() / math.sqrt(40)
    assert.near(whole.elpd, some.elpd, 4 * spread)
    assert.is_true(spread < whole.stderr / 20)
    assert.near(whole.stderr, some.stderr, whole.stderr / 20)
  end)
end)

describe("refits", function()
  local X, y = regression_data(15, 3)
  X[4], y[4] = { 14, 0 }, 2
  local model, covariance = checking.regression(X, y)
  local exact = checking.exact(y, covariance)
  local function in_shards(j)
    local rows = j == 1 and sgbl.range(6) or sgbl.range(7, 15)
    return { X = X:take(rows), y = y:take(rows) }
  end
  local sharded = sgbl.models.linear_regression({ data = in_shards, prior_sd = 3, noise_sd = 1 })
  local listed = checking.stan(
    [[data { matrix[15, 2] X; vector[15] y; } parameters { vector[2] beta; }
      model { beta ~ normal(0, 3); y ~ multi_normal(X * beta, identity_matrix(15)); }
      generated quantities {
        vector[15] log_lik;
        for (n in 1:15) log_lik[n] = normal_lpdf(y[n] | X[n] * beta, 1);
      }]],
    { X = X, y = y }
  )

  for name, case in pairs({
    ["a built-in regression"] = { model },
    ["a program with log_lik"] = { listed },
    ["a model in shards"] = { sharded, { shards = 2 } },
  }) do
    it("mend an influential row of " .. name, function()
      local loo = checking.loo(checking.sample(case[1], case[2]))
      assert.is_true(loo.refitted:eq(4):any())
      assert.is_true(loo.mcse < 2)
      assert.near(exact[4], loo.pointwise[4], 4 * loo.mcse)
    end)
  end

  it("reach an outlier that no draw of the refit explains", function()
    local values = sgbl.rng(2):normal(20)
    values[7] = 60
    local draws = checking.sample(sgbl.model({
      parameters = { mu = sgbl.real(), s = sgbl.positive() },
      data = { y = values },
      log_prior = function(p)
        return -sgbl.log(p.s)
      end,
      log_likelihood = function(p, d)
        return dist.normal(p.mu, p.s):log_pdf(d.y)
      end,
    }))
    local others = values:take(sgbl.range(20):ne(7))
    local truth = dist.student_t(18, others:mean(), others:sd() * math.sqrt(20 / 19)):log_pdf(60)
    local loo, unmended = checking.loo(draws), checking.loo(draws, { refits = 0 })
    assert.near(truth, loo.pointwise[7], 4 * loo.mcse)
    assert.is_true(loo.mcse < 0.2 and unmended.pointwise[7] > truth + 10)
    assert.same({ 7 }, unmended.unreliable:totable())
    assert.matches("row 7", unmended.warnings[1])
  end)

  it("share folds when there are too many", function()
    local values = sgbl.rng(4):normal(6) * 3
    local saturated, own = checking.regression(sgbl.eye(6), values)
    local loo = checking.loo(checking.sample(saturated), { refits = 2 })
    assert.equal(2, loo.refits)
    assert.is_true(#loo.refitted > 2)
    local errors = (checking.exact(values, own) - loo.pointwise):take(loo.refitted)
    assert.near(0, errors:norm("max"), 4 * loo.mcse)
  end)
end)

describe("with group effects, Draws:loo", function()
  local group, rng = sgbl.group_codes({ 1, 1, 1, 2, 3, 5, 12, 15 }), sgbl.rng(5)
  local x = rng:normal(#group)
  local y = 2 * rng:normal(8):take(group) + rng:normal(8):take(group):emul(x) + rng:normal(#x) / 2
  local same_group = group:as_column():eq(group:as_column():t())
  local covariance = 9 + same_group:emul(4 + x:outer(x)) + sgbl.eye(#x) / 4
  local draws = checking.sample(sgbl.model({
    parameters = { mu = sgbl.real(), a = sgbl.real(8), b = sgbl.real(8) },
    data = { x = x, y = y, group = group },
    log_prior = function(p)
      -- The slopes' prior lacks its constant, which must not matter.
      return { dist.normal(0, 3):log_pdf(p.mu), dist.normal(p.mu, 2):log_pdf(p.a), -p.b ^ 2 / 2 }
    end,
    log_likelihood = function(p, d)
      return dist.normal(p.a[d.group] + p.b[d.group]:emul(d.x), 0.5):log_pdf(d.y)
    end,
  }))

  it("integrates them out for the rows of small groups", function()
    local loo = checking.loo(draws)
    assert_agrees(checking.exact(y, covariance), loo)
    assert.same({ 1, 2, 3 }, loo.integrated:slice(1, 3):totable())
    assert.equal(0, loo.refits)
  end)

  it("draws those of a group that is left out from their prior", function()
    local loo = draws:loo({ groups = "group" })
    assert_agrees(checking.exact(y, covariance, group), loo)
    assert.equal(0, loo.refits)
    local pairs_of_groups = (group + 1) // 2
    assert_agrees(
      checking.exact(y, covariance, pairs_of_groups),
      draws:loo({ groups = pairs_of_groups })
    )
  end)

  it("integrates over a likelihood that is not normal", function()
    local counts = dist.poisson((rng:normal(8):take(group)):exp()):sample(rng)
    local model = sgbl.model({
      parameters = { unused = sgbl.real(), a = sgbl.real(8) },
      data = { y = counts, group = group },
      log_prior = function(p)
        return { dist.normal(0, 1):log_pdf(p.unused), dist.normal(0, 1.5):log_pdf(p.a) }
      end,
      log_likelihood = function(p, d)
        return dist.poisson_log(p.a[d.group]):log_pdf(d.y)
      end,
    })
    local loo = sgbl.draws(rng:normal(100, 9) / 3, { model = model }):loo({ groups = "group" })
    local grid = sgbl.linspace(-8, 8, 801)
    for index = 1, 8 do
      local own = counts:take(group:eq(index))
      local logs = own:sum() * grid - #own * grid:exp() - (own + 1):lgamma():sum()
      local integral = (logs + dist.normal(0, 1.5):log_pdf(grid)):logsumexp() + math.log(0.02)
      assert.near(integral, loo.pointwise[index], 0.05) -- the rule's own tolerance, for 8 groups
    end
  end)

  it("refuses groups that do not fit", function()
    for cause, groups in pairs({
      ["no column"] = "town",
      ["each of the 40 rows"] = { 1, 2 },
      ["one group"] = sgbl.ones(40),
      ["row 1 is missing"] = sgbl.concat({ 0 / 0, group:slice(2) }),
    }) do
      assert.error_matches(function()
        draws:loo({ groups = groups })
      end, cause)
    end
  end)
end)

describe("sgbl.compare", function()
  local X, y = regression_data(40, 6)
  local first = X:columns({ 1 })
  local function loo_of(design, values, options)
    return checking.loo((checking.regression_draws(design, values, 400)), options)
  end
  local both, one = loo_of(X, y), loo_of(first, y)

  local function loo_under(log_likelihood, data)
    local model = sgbl.model({
      parameters = { beta = sgbl.real(2) },
      data = sgbl.merge({ X = X, y = y }, data or {}),
      log_likelihood = log_likelihood,
    })
    local _, points = checking.regression_draws(X, y, 400)
    return checking.loo(sgbl.draws(points, { model = model }), { refits = 0 })
  end

  it("pairs the rows, also of a stored result", function()
    local path = os.tmpname()
    sgbl.save(path, one, { format = "npz" })
    local comparison = sgbl.compare({ both = both, one = sgbl.load(path, { format = "npz" }) })
    os.remove(path)
    local differences = both.pointwise - one.pointwise
    assert.equal(differences:sum() > 0 and "both" or "one", comparison[1].name)
    assert.near(-math.abs(differences:sum()), comparison[2].difference, 1e-9)
    assert.near(differences:sd() * math.sqrt(40), comparison[2].difference_stderr, 1e-9)
  end)

  it("adds the Jacobian of a transformed response, once", function()
    local z = (y / 2 + 1):exp()
    local comparison = sgbl.compare({
      log_normal = loo_under(function(p, d)
        return dist.log_normal(d.X * p.beta / 2 + 1, 0.5):log_pdf(d.z)
      end, { z = z }),
      with_jacobian = loo_under(function(p, d)
        return dist.normal(d.X * p.beta / 2 + 1, 0.5):log_pdf(d.z:log()) - d.z:log()
      end, { z = z }),
      of_logs = both,
    })
    assert.near(both.elpd - (z / 2):log():sum(), comparison[1].elpd, 1e-6)
    assert.near(0, comparison[3].difference, 1e-6)
  end)

  it("finds any power, and the logarithm of a shifted response", function()
    local z = y / 10 + 1
    for inverse, log_slopes in pairs({
      [z ^ 3] = (0.3 * z ^ 2):log(),
      [z ^ -0.7] = (0.07 * z ^ -1.7):log(),
      [z:exp() - 0.5] = z - math.log(10),
    }) do
      local other = loo_of(X, inverse)
      local models = sgbl.compare({ a = other, b = both }).models
      assert.near(other.elpd - both.elpd + log_slopes:sum(), models.a.elpd - models.b.elpd, 1e-6)
    end
  end)

  it("takes classes in any order of their codes, but not other classes", function()
    local function loo_of_classes(codes)
      return loo_under(function(p, d)
        return dist.ordered_logistic(d.X * p.beta, { -1, 1 }):log_pdf(d.class)
      end, { class = sgbl.vector(codes):take(sgbl.range(40) % #codes + 1) })
    end
    local a, b = loo_of_classes({ 1, 2, 3 }), loo_of_classes({ 2, 3, 1 })
    assert.near(-math.abs(a.elpd - b.elpd), sgbl.compare({ a, b })[2].difference, 1e-9)
    assert.error_matches(function()
      sgbl.compare({ a, loo_of_classes({ 1, 2, 3, 1 }) })
    end, "different responses")
  end)

  it("knows the response of a Stan program", function()
    local _, points = checking.regression_draws(X, y, 400)
    local function of_program(statement)
      local head = "data { matrix[40, 2] X; vector[40] y; } parameters { vector[2] beta; }"
      local model = checking.stan(("%s model { %s }"):format(head, statement), { X = X, y = y })
      return checking.loo(sgbl.draws(points, { model = model }))
    end
    local comparison = sgbl.compare({
      both,
      of_program("for (n in 1:40) { y[n] ~ normal(X[n] * beta, 1); }"),
      of_program("2 * y ~ normal(2 * X * beta, 2);"),
    })
    assert.near(0, comparison[3].difference, 1e-6)
    assert.same({}, comparison.warnings)
  end)

  it("takes formulas that dropped other rows, and took a logarithm", function()
    local data = { x = X:column(1), z = X:column(2):copy(), y = y:exp(), g = sgbl.range(40) % 5 }
    data.z[3] = 0 / 0
    local function loo_of_formula(formula, family)
      local model =
        checking.quietly(sgbl.models.regression, formula, { data = data, family = family })
      return checking.loo(checking.sample(model, { chains = 1, draws = 200 }), { refits = 0 })
    end
    local of_logs = loo_of_formula("log(y) ~ x + (1 | g)")
    local models =
      sgbl.compare({ logs = of_logs, other = loo_of_formula("y ~ z", "lognormal") }).models
    local on_scale = of_logs.pointwise - y
    assert.near(on_scale:sum() - on_scale[3], models.logs.elpd, 1e-6)
  end)

  it("gives every model the same subsample", function()
    local a, b = loo_of(X, y, { subsample = 20 }), loo_of(first, y, { subsample = 20 })
    assert.same(a.subsample.units:totable(), b.subsample.units:totable())
    local models = sgbl.compare({ a = a, b = b }).models
    assert.near(a.elpd - b.elpd, models.a.difference - models.b.difference, 1e-9)
  end)

  it("refuses what it cannot put right", function()
    for cause, other in pairs({
      ["not the same"] = loo_of(X:slice(2), y:slice(2)),
      ["different responses"] = loo_of(X, y:take(sgbl.range(40, 1, -1))),
      ["left out groups"] = loo_of(X, y, { groups = sgbl.range(40) // 2 }),
      ["weigh their rows"] = loo_under(function(p, d)
        return dist.normal(d.X * p.beta, 1):log_pdf(d.y):emul(d.w)
      end, { w = sgbl.range(40) / 20 }),
    }) do
      assert.error_matches(function()
        sgbl.compare({ both, other })
      end, cause)
    end
    local is_high = { high = y:gt(0):to("double") }
    local mass = loo_under(function(p, d)
      return dist.bernoulli_logit(d.X * p.beta):log_pdf(d.high)
    end, is_high)
    assert.error_matches(function()
      sgbl.compare({ mass, loo_of(X, is_high.high) })
    end, "gives probabilities")
  end)
end)

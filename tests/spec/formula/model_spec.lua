-- The density of a formula's model, against closed forms in the reported parameters.
local dist, exp, log, lgamma = sgbl.dist, math.exp, math.log, sgbl.lgamma

local ROWS = 12
local rng = sgbl.rng(1)
local DATA = {
  x = 5 + rng:normal(ROWS),
  z = rng:uniform(ROWS),
  g = sgbl.range(ROWS) % 3 + 1,
  real = 1 + rng:exponential(1, ROWS),
  count = rng:integer(0, 4, ROWS),
  rank = sgbl.range(ROWS) // 2 % 3 + 1,
  cut = sgbl.range(ROWS) % 4 - 1,
}

local function fit(formula, options)
  options = sgbl.merge({ data = DATA }, options or {})
  return sgbl.messages.quietly(sgbl.models.regression, formula, options)
end

local function sigmoid(eta)
  return 1 / (1 + exp(-eta))
end

local function phi(z)
  return sgbl.erfc(-z / 2 ^ 0.5) / 2
end

local function normal(y, mean, sd)
  return -((y - mean) / sd) ^ 2 / 2 - log(sd * (2 * math.pi) ^ 0.5)
end

local function poisson(k, eta)
  return k * eta - exp(eta) - lgamma(k + 1)
end

local function binomial(k, n, p)
  return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(p) + (n - k) * log(1 - p)
end

local function ranked(cdf)
  return function(row, eta, p)
    local cuts = { -math.huge, p.b_Intercept[1], p.b_Intercept[2], math.huge }
    return log(cdf(cuts[row.rank + 1] - eta) - cdf(cuts[row.rank] - eta))
  end
end

-- The family, the left side, a row's log density, and its mean.
-- stylua: ignore
local CASES = {
  { "gaussian", "log(real) | weights(z)", function(row, eta, p)
    return row.z * normal(log(row.real), eta, p.sigma)
  end },
  { "gaussian(log)", "real", function(row, eta, p)
    return normal(row.real, exp(eta), p.sigma)
  end, exp },
  { "gaussian", "real | cens(cut, real + 1)", function(row, eta, p)
    local below, above = phi((row.real - eta) / p.sigma), phi((eta - row.real) / p.sigma)
    local shares = { [-1] = below, above, phi((row.real + 1 - eta) / p.sigma) - below }
    return row.cut == 0 and normal(row.real, eta, p.sigma) or log(shares[row.cut])
  end },
  { "student", "real", function(row, eta, p)
    local front = lgamma((p.nu + 1) / 2) - lgamma(p.nu / 2) - log(p.sigma * (p.nu * math.pi) ^ 0.5)
    return front - (p.nu + 1) / 2 * log(1 + ((row.real - eta) / p.sigma) ^ 2 / p.nu)
  end },
  { "lognormal", "real", function(row, eta, p)
    return normal(log(row.real), eta, p.sigma) - log(row.real)
  end, function(eta, p) return exp(eta + p.sigma ^ 2 / 2) end },
  { "gamma", "real", function(row, eta, p)
    local scaled = p.shape * row.real / exp(eta)
    return p.shape * log(scaled) - scaled - lgamma(p.shape) - log(row.real)
  end, exp },
  { "poisson", "count", function(row, eta) return poisson(row.count, eta) end, exp },
  { "poisson", "count | cens(cut > 0)", function(row, eta)
    local above = 0
    for k = row.count + 1, 80 do
      above = above + exp(poisson(k, eta))
    end
    return row.cut > 0 and log(above) or poisson(row.count, eta)
  end, exp },
  { "negbinomial", "count", function(row, eta, p)
    local k, share = row.count, p.shape / (p.shape + exp(eta))
    local ways = lgamma(k + p.shape) - lgamma(p.shape) - lgamma(k + 1)
    return ways + p.shape * log(share) + k * log(1 - share)
  end, exp },
  { "binomial", "count > 1", function(row, eta)
    return log(sigmoid(row.count > 1 and eta or -eta))
  end, sigmoid },
  { "bernoulli(probit)", "count > 1", function(row, eta)
    return log(phi(row.count > 1 and eta or -eta))
  end, phi },
  { "binomial", "cbind(count, rank)", function(row, eta)
    return binomial(row.count, row.count + row.rank, sigmoid(eta))
  end, sigmoid },
  { 'binomial(link = "cloglog")', "count | trials(5)", function(row, eta)
    return binomial(row.count, 5, 1 - exp(-exp(eta)))
  end, function(eta) return 1 - exp(-exp(eta)) end },
  { "ordinal", "rank", ranked(sigmoid) },
  { "cumulative(probit)", "rank", ranked(phi) },
  { "categorical", "rank", function(row, etas)
    return log(({ 1, exp(etas[1]), exp(etas[2]) })[row.rank] / (1 + exp(etas[1]) + exp(etas[2])))
  end },
}

local function row_at(number)
  local row = {}
  for name, column in pairs(DATA) do
    row[name] = column[number]
  end
  return row
end

local function eta_of(p, row, category)
  local b, r =
    category and "b_" .. category .. "_" or "b_", p[category and "r_g__" .. category or "r_g"]
  local intercept = type(p[b .. "Intercept"]) == "number" and p[b .. "Intercept"] or 0
  return intercept + r:get(row.g, 1) + (p[b .. "x"] + r:get(row.g, 2)) * row.x + row.z
end

describe("a formula's likelihood", function()
  for _, case in ipairs(CASES) do
    it(
      ("is that of %s for %s, in the fit, its checks and new rows"):format(case[1], case[2]),
      function()
        local model = fit(case[2] .. " ~ x + offset(z) + (x | g)", { family = case[1] })
        local x = model:init({ seed = 1, radius = 0.5 })
        local p, expected, mean = model:constrain(x), sgbl.zeros(ROWS), model:predict(x, DATA)
        for number = 1, ROWS do
          local row = row_at(number)
          local eta = p.r_g and eta_of(p, row) or { eta_of(p, row, "mu2"), eta_of(p, row, "mu3") }
          expected[number] = case[3](row, eta, p)
          if mean.is_vector then
            assert.near(case[4] and case[4](eta, p) or eta, mean[number], 1e-9)
          else
            assert.near(exp(expected[number]), mean:get(number, row.rank), 1e-9)
          end
        end
        assert.near(expected:sum(), model:log_likelihood(x), 1e-8)
        assert.near(0, (model:log_predictive(x, DATA) - expected):norm(), 1e-8)
        assert.near(0, (model:unconstrain(p) - x):norm(), 1e-8)
        assert(model:check_gradient({ x = x }))
        local draws = sgbl.draws(sgbl.stack({ x, x }), { model = model })
        assert.near(0, (draws:log_likelihood()[1] - expected):norm(), 1e-8)
        assert.same({ 2, ROWS }, draws:replicates({ seed = 1 }).shape)
      end
    )
  end
end)

describe("a formula's prior", function()
  local function reported(model, x)
    return sgbl.draws(x:reshape(1, #x), { model = model }):matrix():set_labels({}):flatten()
  end

  -- The density of the reported values, by a Jacobian from finite differences.
  local function log_prior_of(model, x)
    local slopes = sgbl.zeros(#x, #x)
    for i, step in ipairs(1e-5 * sgbl.eye(#x)) do
      slopes[i] = (reported(model, x + step) - reported(model, x - step)) / 2e-5
    end
    return model:log_prior(x) - slopes:singular_values():log():sum()
  end

  local function assert_prior(model, closed_form)
    local gaps = {}
    for seed = 1, 2 do
      local x = model:init({ seed = seed, radius = 1 })
      gaps[seed] = log_prior_of(model, x) - closed_form(model:constrain(x))
    end
    assert.near(gaps[1], gaps[2], 1e-5)
  end

  it("is the one that was given, on the reported values", function()
    local priors = { b = "normal(1, 2)", b_z = dist.cauchy(-1, 3), Intercept = "normal(4, 0.5)" }
    priors.sd, priors.sd_g__x, priors.cor = "exponential(2)", "normal(0, 3)", "lkj(1.5)"
    priors.sigma = "gamma(2, 3)"
    local model = fit("real ~ x * z + (x + z | g)", { priors = priors })
    assert.equal("cauchy(-1, 3)", model.priors.b_z)
    assert_prior(model, function(p)
      local a, b, c = p.cor_g__Intercept__x, p.cor_g__Intercept__z, p.cor_g__x__z
      local C = sgbl.matrix({ { 1, a, b }, { a, 1, c }, { b, c, 1 } })
      local sds = sgbl.vector({ p.sd_g__Intercept, p.sd_g__x, p.sd_g__z })
      local eta = p.b_Intercept + p.b_x * DATA.x + (p.b_z + p["b_x:z"] * DATA.x):emul(DATA.z)
      return normal(eta:mean(), 4, 0.5)
        + normal(p.b_x, 1, 2)
        + normal(p["b_x:z"], 1, 2)
        - log(1 + ((p.b_z + 1) / 3) ^ 2)
        + (log(p.sigma) - 3 * p.sigma)
        + (normal(sds[2], 0, 3) - 2 * (sds[1] + sds[3]))
        + 0.5 * C:log_det()
        + dist.multivariate_normal(0, C:emul(sds:outer(sds))):log_pdf(p.r_g):sum()
    end)
  end)

  it("and likelihood are the same where nested effects are sampled as sums", function()
    local a, b = (sgbl.range(ROWS) + 3) // 4, (sgbl.range(ROWS) + 1) // 2
    local y = 100 * a + 5 * (b % 2) + DATA.z
    local priors = { sd = "exponential(0.1)", sigma = "exponential(0.1)", Intercept = "flat" }
    local model = fit("y ~ (1 | a) + (1 | b)", { data = { a = a, b = b, y = y }, priors = priors })
    assert_prior(model, function(p)
      return dist.normal(0, p.sd_a__Intercept):log_pdf(p.r_a):sum()
        + dist.normal(0, p.sd_b__Intercept):log_pdf(p.r_b):sum()
        - 0.1 * (p.sd_a__Intercept + p.sd_b__Intercept + p.sigma)
    end)
    local x = model:init({ seed = 1 })
    local p = model:constrain(x)
    local eta = p.b_Intercept + p.r_a:column(1)[a] + p.r_b:column(1)[b]
    assert.near(dist.normal(eta, p.sigma):log_pdf(y):sum(), model:log_likelihood(x), 1e-8)
    assert.near(0, (model:unconstrain(p) - x):norm(), 1e-8)
    local _, slopes = model:log_likelihood(x)
    assert.equal(0, model:unpack(slopes).r_a:count_nonzero())
  end)

  it("is on the thresholds, as they are or at the means", function()
    for key, at in pairs({ b_Intercept = 0, Intercept = DATA.x:mean() }) do
      local priors = { [key] = "normal(1, 2)", b = "flat" }
      assert_prior(fit("rank ~ x", { family = "ordinal", priors = priors }), function(p)
        return dist.normal(1, 2):log_pdf(p.b_Intercept - at * p.b_x):sum()
      end)
    end
  end)

  it("is by default the one that prints", function()
    local model = fit("real ~ x + (1 | g)")
    local s, mean = DATA.real:sd({ ddof = 0 }), DATA.real:mean()
    local slope_sd = 2.5 * s / DATA.x:sd({ ddof = 0 })
    assert.matches(("b_x +~ normal%%(0, %.4g%%)"):format(slope_sd), tostring(model))
    assert_prior(model, function(p)
      return normal(p.b_Intercept + p.b_x * DATA.x:mean(), mean, 10 * s)
        + normal(p.b_x, 0, slope_sd)
        + dist.student_t(3, 0, 2.5 * s):log_pdf({ p.sigma, p.sd_g__Intercept }):sum()
        + dist.normal(0, p.sd_g__Intercept):log_pdf(p.r_g):sum()
    end)
  end)

  it("is by default the same whichever level or class comes first", function()
    local function mode_of(order)
      local model =
        fit(("factor(rank, levels = %s) ~ factor(g, levels = %s)"):format(order, order), {
          family = "categorical",
          data = { rank = DATA.rank, g = (sgbl.range(ROWS) + 3) // 4 },
        })
      return (model:predict((sgbl.find_mode(model)), { g = { 1, 2, 3 } }))
    end
    assert.near(
      0,
      (mode_of("c(1, 2, 3)") - mode_of("c(3, 1, 2)"):columns({ 2, 3, 1 })):norm(),
      1e-4
    )
  end)

  it("has by default the t laws that print, under a link to a probability", function()
    local model = fit("I(count > 1) ~ x", { family = "bernoulli" })
    local scale = 2.5 * 1.25 ^ 0.5
    local slope_scale = scale / DATA.x:sd({ ddof = 0 })
    assert.equal(("student_t(4, 0, %.4g)"):format(slope_scale), model.priors.b_x)
    assert_prior(model, function(p)
      return dist.student_t(4, 0, 4 * scale):log_pdf(p.b_Intercept + p.b_x * DATA.x:mean())
        + dist.student_t(4, 0, slope_scale):log_pdf(p.b_x)
    end)
  end)

  it("is by default flat on the correlation of a pair", function()
    assert.equal("lkj(1)", fit("real ~ (x | g)").priors.cor_g)
  end)

  it("gives the same posterior for other units and zeros", function()
    local moved = { x = 1e3 * DATA.x + 1e6, z = DATA.z / 50 - 3, real = 1e4 * DATA.real - 7 }
    for formula, family in pairs({
      ["real ~ x * z + I(x^2) + (x | g)"] = "student",
      ["real ~ 0 + factor(g) / x"] = "gaussian",
      ["count ~ x * factor(g) + (z | rank)"] = "poisson",
      ["rank ~ x * z"] = "ordinal",
    }) do
      local a = fit(formula, { family = family })
      local b = fit(formula, { family = family, data = sgbl.merge(DATA, moved) })
      local x = rng:normal(a.dimension) / 2
      local _, expected = a:log_density(x)
      assert.near(0, (select(2, b:log_density(x)) - expected):norm() / expected:norm(), 1e-6)
    end
  end)

  it("does not outweigh data on skewed or collinear columns", function()
    local own = sgbl.rng(2)
    local income, start = (3 * own:normal(600)):exp(), 1e4 * own:normal(600)
    local data = { income = income, start = start, stop = start + own:normal(600) }
    data.y = own:bernoulli(sgbl.sigmoid(0.5 * income + data.stop - start - 1))
    local found = {}
    for _, priors in ipairs({ {}, { b = "flat", Intercept = "flat" } }) do
      local model =
        fit("y ~ income + start + stop", { data = data, family = "bernoulli", priors = priors })
      table.insert(found, model:constrain((sgbl.find_mode(model))))
    end
    assert.near(found[2].b_income, found[1].b_income, 0.03)
    assert.near(found[2].b_stop, found[1].b_stop, 0.03)
  end)
end)

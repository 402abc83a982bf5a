local files = require("support.files")
local posteriors = require("support.posteriors")

local family, fails = sgbl.family, files.assert_fails
local LOG_TWO_PI = math.log(2 * math.pi)

local function run(data, options)
  return posteriors.quietly(sgbl.variational.conjugate, data, options)
end

local function with(options, more)
  for name, value in pairs(more or {}) do
    options[name] = value
  end
  return options
end

local function assert_never_falls(elbo)
  assert.is_true(#elbo > 3)
  assert.is_true((elbo:slice(2) - elbo:slice(1, -2)):min() > -1e-10)
end

-- Counts ~ Poisson(rate), with rate ~ Gamma(2, 3).
local function poisson(more)
  return with({
    prior = { rate = family.gamma({ shape = 2, rate = 3 }) },
    local_step = function(q, y)
      local of_rate = q.rate:mean_parameters()
      local bound = y:sum() * of_rate.mean_log - #y * of_rate.mean - (y + 1):lgamma():sum()
      return { rate = { exponent = y:sum(), rate = #y } }, bound
    end,
  }, more)
end

-- A mixture of two normals of variance 1: the labels are local variables.
local function mixture(more)
  return with({
    prior = {
      weights = family.dirichlet({ concentration = { 1, 1 } }),
      means = family.normal({ mean = { 0, 0 }, variance = 9 }),
    },
    init = { means = family.normal({ mean = { -1, 1 }, variance = 1 }) },
    local_step = function(q, y)
      local of_means = q.means:mean_parameters()
      local logits = y:outer(of_means.mean)
        - (y ^ 2 / 2):as_column()
        + (q.weights:mean_parameters().mean_log - (of_means.second_moment + LOG_TWO_PI) / 2)
      local labels = family.categorical({ logits = logits })
      local counts = labels:mean():sum({ over = "rows" })
      local means = { precision = counts, shift = labels:mean():t() * y }
      return { weights = counts, means = means }, labels:log_normalizer()
    end,
  }, more)
end

describe("sgbl.variational.conjugate", function()
  local counts = sgbl.rng(1):poisson(4, 60)
  local exact = family.gamma({ shape = 2 + counts:sum(), rate = 63 })
  local points = sgbl.rng(2):normal(200) + 3 * sgbl.rng(3):bernoulli(0.3, 200) - 1

  it("has the log evidence as its ELBO where the family holds the posterior", function()
    -- The product of each count's negative binomial prediction from those before it.
    local evidence, shape, rate = 0, 2, 3
    for _, y in ipairs(counts) do
      local ways = sgbl.lgamma(shape + y) - sgbl.lgamma(shape) - sgbl.lgamma(y + 1)
      evidence = evidence + ways + shape * math.log(rate / (rate + 1)) - y * math.log(rate + 1)
      shape, rate = shape + y, rate + 1
    end
    local fit = run(counts, poisson())
    assert.near(evidence, fit.final_elbo, 1e-10)
    assert.near(0, fit.q.rate:kl(exact), 1e-11)
    assert.same({ true, 2, {} }, { fit.converged, fit.iterations, fit.warnings })

    -- With steps of 1 / t, an epoch of SVI averages its batches.
    local epoch =
      run(counts, poisson({ batch_size = 5, iterations = 12, delay = 0, forgetting = 1, seed = 1 }))
    assert.near(evidence, epoch.final_elbo, 1e-10)
  end)

  it("does so for a regression with a full normal, from named data", function()
    local X = sgbl.rng(1):normal(8, 2)
    local y = sgbl.rng(2):normal(8)
    local fit = run({ X = X, y = y }, {
      prior = { beta = family.normal({ mean = 0, covariance = sgbl.eye(2) }) },
      local_step = function(q, d)
        local gram = d.X:t() * d.X
        local squares = (d.y - d.X * q.beta:mean()):norm() ^ 2
          + gram:emul(q.beta:covariance()):sum()
        return { beta = { precision = gram, shift = d.X:t() * d.y } },
          -(squares + 8 * LOG_TWO_PI) / 2
      end,
    })
    local marginal = sgbl.dist.multivariate_normal(sgbl.zeros(8), X * X:t() + sgbl.eye(8))
    assert.near(marginal:log_pdf(y), fit.final_elbo, 1e-11)
  end)

  it("never lowers the ELBO, which stays under the evidence of a mixture", function()
    local y = points:slice(1, 8)
    local terms = sgbl.zeros(256)
    for code = 0, 255 do
      local labels = sgbl.floor(code / 2 ^ sgbl.range(0, 7)) % 2
      local same = labels:outer(labels) + (1 - labels):outer(1 - labels)
      local ones = labels:sum()
      terms[code + 1] = sgbl.lgamma(ones + 1)
        + sgbl.lgamma(9 - ones)
        - sgbl.lgamma(10)
        + sgbl.dist.multivariate_normal(sgbl.zeros(8), 9 * same + sgbl.eye(8)):log_pdf(y)
    end
    for _, simultaneous in ipairs({ false, true }) do
      local fit = run(y, mixture({ simultaneous = simultaneous }))
      assert_never_falls(fit.elbo)
      assert.is_true(fit.final_elbo < terms:logsumexp() and fit.final_elbo > terms:logsumexp() - 3)
    end
  end)

  it("updates coupled factors one at a time, and warns if updating them together fails", function()
    -- y ~ N(a + b + c, 1): together, each factor would make up for the whole error.
    local function sum_of_three(more)
      local prior = family.normal({ mean = 0, variance = 100 })
      return with({
        prior = { a = prior, b = prior, c = prior },
        iterations = 6,
        tolerance = 0,
        local_step = function(q, y)
          local residuals, statistics, variance = y - q.a:mean() - q.b:mean() - q.c:mean(), {}, 0
          for name, factor in pairs(q) do
            statistics[name] = { precision = #y, shift = (residuals + factor:mean()):sum() }
            variance = variance + factor:variance()
          end
          return statistics, -(residuals ^ 2 + variance + LOG_TWO_PI):sum() / 2
        end,
      }, more)
    end
    assert_never_falls(run(counts, sum_of_three()).elbo)
    posteriors.assert_warns(run(counts, sum_of_three({ simultaneous = true })), "ELBO fell")
  end)

  it("comes to the optimum of batch VB by SVI", function()
    local best = run(points, mixture())
    local fit = run(points, mixture({ batch_size = 50, iterations = 400, seed = 1 }))
    -- The last steps, of 0.03, leave 0.03 / 2 * 200 / 50 posterior variances in each of 3 values.
    assert.near(best.final_elbo, fit.final_elbo, 0.3)
    assert.is_true(fit.converged)
    local late = fit.elbo:slice(201)
    assert.near(best.final_elbo, late:mean(), 0.3)
  end)

  it("resumes with the same bits, and refuses another run", function()
    local scratch <close> = files.scratch()
    for _, more in ipairs({ { tolerance = 0 }, { batch_size = 30, seed = 1 } }) do
      local whole = run(points, with(mixture(more), { iterations = 12 }))
      more.checkpoint = scratch.path(whole.method .. ".npz")
      posteriors.assert_warns(run(points, mixture({ iterations = 2 })), "not converged")
      run(points, with(mixture(more), { iterations = 5 }))
      local resumed = run(points, with(mixture(more), { iterations = 12 }))
      files.assert_values(whole.elbo, resumed.elbo)
      files.assert_values(whole.q.means:mean(), resumed.q.means:mean())
      fails("data was", run, points + 1, mixture(more))
    end
  end)

  it("works without a bound", function()
    local fit = run(
      counts,
      poisson({
        local_step = function(_, y)
          return { rate = { exponent = y:sum(), rate = #y } }
        end,
      })
    )
    assert.same({ true, 0 }, { fit.converged, #fit.elbo })
    assert.near(0, fit.q.rate:kl(exact), 1e-11)
  end)

  it("names what is wrong with the statistics", function()
    local function refuses(text, statistics, bound)
      local function local_step()
        return statistics, bound
      end
      fails(text, run, counts, poisson({ local_step = local_step }))
    end
    refuses("as statistics.rate, got nil", {})
    refuses('unknown option "shape"', { rate = { shape = 1, rate = 1 } })
    refuses("statistics.rate.rate, got", { rate = { exponent = 1, rate = { 1, 2 } } })
    refuses("statistics.rate.exponent must be finite", { rate = { exponent = 0 / 0, rate = 1 } })
    refuses("factor rate is improper: rate is -1", { rate = { exponent = 1, rate = -4 } })
    refuses("finite number as the bound", { rate = { exponent = 1, rate = 1 } }, 0 / 0)
    fails("does not go with", run, counts, poisson({ method = "vb", batch_size = 3 }))
  end)
end)

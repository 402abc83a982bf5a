local oracle = require("support.lda_oracle")

local function assert_close(expected, actual, tolerance)
  local gap = (expected - actual):norm("max")
  assert(gap <= tolerance, ("the arrays differ by %g, over %g"):format(gap, tolerance))
end

-- The mean of independent estimates is within 4.5 standard errors of the exact value.
local function assert_estimates(exact, estimates, bias)
  local values = sgbl.vector(estimates)
  local stderr = values:sd() / math.sqrt(#values)
  assert.near(exact, values:mean(), 4.5 * stderr + (bias or 0))
  assert.is_true(stderr < 0.05 * exact, "the test is too blunt")
end

describe("the local step of LDA", function()
  -- Sizes straddle the kernels' 8 topics and 32 words. Small priors make topics drop out.
  local cases = {
    { topics = 3, words = 5, alpha = 0.7, shape = 2 },
    { topics = 8, words = 45, alpha = 0.02, shape = 0.5 },
    { topics = 19, words = 70, alpha = 0.01, shape = 0.2 },
    { topics = 10, words = 12, alpha = sgbl.range(10) ^ 3 / 500, shape = 1 },
  }
  for seed, case in ipairs(cases) do
    local rng = sgbl.rng(seed)
    local init = rng:gamma(case.shape, 0.3, case.topics, case.words) + 0.05
    local documents = rng:poisson(1.2, 3, case.words):totable()
    documents[2][1] = 0.25
    local function new()
      return sgbl.models.lda({ init = init, alpha = case.alpha, eta = 0.3 })
    end
    local options = { local_iterations = 6, local_tolerance = 0 }

    it(("gives the ELBO and the SVI update of %d topics"):format(case.topics), function()
      local lda = new()
      local elbo, statistics = oracle.expect(lda, documents, 6)
      assert.near(elbo, lda:elbo(documents, options), 1e-5 * math.abs(elbo))
      local step =
        { corpus_size = 12, learning_rate = 0.3, local_iterations = 6, local_tolerance = 0 }
      lda:step(documents, step)
      assert_close(0.7 * init:t() + 0.3 * (0.3 + 4 * statistics), lda.weights, 2e-4)

      lda = new()
      local vb =
        { method = "vb", iterations = 1, local_iterations = 6, local_tolerance = 0, seed = 1 }
      assert.near(elbo, lda:fit(documents, vb).elbo[1], 1e-5 * math.abs(elbo))
      assert_close(0.3 + statistics, lda.weights, 2e-4)
    end)

    it(("gives the proportions of %d topics"):format(case.topics), function()
      local lda = new()
      local proportions = lda:transform(documents, options)
      for row, counts in ipairs(documents) do
        local gamma = oracle.local_step(lda:topics():log():totable(), case.alpha, counts, 6)
        assert_close(sgbl.vector(gamma) / sgbl.vector(gamma):sum(), proportions[row], 2e-5)
      end
    end)
  end

  it("is what fit runs, with the steps of the schedule", function()
    local counts, truth = oracle.planted(1, 7, 3, 20, 15)
    local fitted, stepped =
      sgbl.models.lda({ init = truth + 1 }), sgbl.models.lda({ init = truth + 1 })
    fitted:fit(counts, { iterations = 3, delay = 2, forgetting = 0.8, seed = 1 })
    for t = 1, 3 do
      stepped:step(counts, { corpus_size = 7, learning_rate = (2 + t) ^ -0.8 })
    end
    assert_close(stepped.weights, fitted.weights, 1e-4)
  end)

  it("scales each batch up to the corpus, whatever its size", function()
    local same = sgbl.ones(11, 1) * sgbl.matrix({ { 3, 0, 1 } })
    local lda = sgbl.models.lda({ topics = 1, words = 3, eta = 0.5, seed = 1 })
    local function on_step()
      assert_close(sgbl.matrix({ { 33.5 }, { 0.5 }, { 11.5 } }), lda.weights, 1e-5)
    end
    local fit =
      lda:fit(same, { epochs = 1, batch_size = 4, forgetting = 0, on_step = on_step, seed = 1 })
    assert.same({ 3, 11 }, { fit.iterations, fit.documents })
  end)
end)

describe("batch VB for LDA", function()
  it("reaches the log evidence and the exact posterior with one topic", function()
    local lda = sgbl.models.lda({ topics = 1, words = 4, eta = 0.4, seed = 1 })
    local fit = lda:fit({ { 3, 0, 1, 0 }, { 2, 0, 7, 1 } }, { method = "vb", seed = 1 })
    assert.is_true(fit.converged)
    assert.near(oracle.log_polya({ 5, 0, 8, 1 }, 0.4), fit.elbo[#fit.elbo], 1e-5)
    local a = sgbl.matrix({ { 5.4, 0.4, 8.4, 1.4 } })
    assert_close(a / 15.6, lda:topics(), 1e-7)
    assert_close((a:emul(15.6 - a) / (15.6 ^ 2 * 16.6)):sqrt(), lda:topics_sd(), 1e-7)
  end)

  it("stays below the enumerated log evidence", function()
    local documents, evidence = { { 3, 1, 0 }, { 0, 1, 3 } }, 0
    oracle.each_assignment(documents, 2, function(by_document, by_topic)
      evidence = evidence + math.exp(oracle.log_joint(by_document, by_topic, 0.5, 0.3))
    end)
    local lda = sgbl.models.lda({ topics = 2, words = 3, alpha = 0.5, eta = 0.3, seed = 1 })
    local elbo = lda:fit(documents, { method = "vb", seed = 1 }).elbo:max()
    assert.is_true(elbo < math.log(evidence) and elbo > math.log(evidence) - 4, elbo)
  end)

  it("never lowers the ELBO, even with short local steps and sparse priors", function()
    for seed = 1, 12 do
      local counts = oracle.planted(seed, 40, 4, 30, 25)
      local alpha = ({ 0.001, 0.05, 1 })[seed % 3 + 1]
      local lda = sgbl.models.lda({ topics = 3 + seed, words = 30, alpha = alpha, seed = seed })
      -- The C step is watched directly, since fit would stop rather than record a fall.
      local memory, last = sgbl.zeros(40, 3 + seed, { storage = "float" }), -math.huge
      for _ = 1, 25 do
        local statistics = sgbl.zeros(30, 3 + seed)
        local documents = require("sgbl.lda.source").of("test", "counts", lda, counts)
        local options = { local_iterations = seed % 2 == 0 and 2 or 50, local_tolerance = 1e-3 }
        local elbo =
          require("sgbl.lda.methods").elbo_of(lda, documents, options, statistics, memory)
        assert.is_true(elbo >= last - 1e-6 * math.abs(elbo), elbo .. " after " .. last)
        lda.weights:assign(statistics + lda.eta)
        last = elbo
      end
    end
  end)
end)

describe("Gibbs sampling for LDA", function()
  it("predicts the enumerated mean and sd of a document's proportions", function()
    local topics = sgbl.matrix({ { 0.6, 0.3, 0.1 }, { 0.1, 0.2, 0.7 }, { 0.3, 0.4, 0.3 } })
    local counts, alpha = { 3, 1, 1 }, sgbl.vector({ 0.4, 0.1, 1.5 })
    local total, first, second = 0, sgbl.zeros(3), sgbl.zeros(3)
    oracle.each_assignment({ counts }, 3, function(by_document, by_topic)
      local weight = math.exp(
        oracle.log_polya(by_document[1]:totable(), alpha) + by_topic:emul(topics:log()):sum()
      )
      local a = by_document[1] + alpha
      total = total + weight
      first:add_scaled(weight, a / a:sum())
      second:add_scaled(weight, a:emul(a + 1) / (a:sum() * (a:sum() + 1)))
    end)
    local lda = sgbl.models.lda({ init = topics, alpha = alpha })
    local mean, sd = sgbl.zeros(30, 3), sgbl.zeros(30, 3)
    for seed = 1, mean.rows do
      local means, sds = lda:predict({ counts }, { gibbs_steps = 2000, seed = seed })
      mean[seed], sd[seed] = means[1], sds[1]
    end
    for topic = 1, 3 do
      assert_estimates(first[topic] / total, mean:column(topic):totable())
      local squares = mean:column(topic) ^ 2 + sd:column(topic) ^ 2
      assert_estimates(second[topic] / total, squares:totable())
    end
  end)

  it("lets SGRLD reach the enumerated posterior from minibatches", function()
    -- Topics can swap, so the test uses sums over them: E beta and E beta^2 of the first word.
    local documents, alpha, eta = { { 3, 0, 0 }, { 1, 1, 0 }, { 0, 0, 2 } }, 0.5, 1
    local total, first, second = 0, 0, 0
    oracle.each_assignment(documents, 2, function(by_document, by_topic)
      local weight = math.exp(oracle.log_joint(by_document, by_topic, alpha, eta))
      local a, sums = by_topic:column(1) + eta, by_topic:sum({ over = "columns" }) + 3 * eta
      total, first = total + weight, first + weight * a:ediv(sums):sum()
      second = second + weight * a:emul(a + 1):ediv(sums:emul(sums + 1)):sum()
    end)
    local means, variances = {}, {}
    for seed = 1, 8 do
      local lda = sgbl.models.lda({ topics = 2, words = 3, alpha = alpha, eta = eta, seed = seed })
      local options =
        { method = "sgrld", batch_size = 1, step_size = 0.04, decay = 0, gibbs_steps = 6 }
      options.iterations, options.seed = 4000, seed
      lda:fit(documents, options)
      local mean, sd = lda:topics():column(1), lda:topics_sd():column(1)
      means[seed] = mean:sum()
      variances[seed] = (mean ^ 2 + sd ^ 2):sum()
        - (first / total) * (mean:sum() - first / total / 2)
    end
    -- A step of 0.04 leaves a bias of that order, relatively.
    assert_estimates(first / total, means, 0.01)
    assert_estimates(second / total - (first / total) ^ 2 / 2, variances, 0.004)
  end)
end)

describe("Lda:perplexity", function()
  it("is the size of the vocabulary for a uniform model, on any test set", function()
    local lda = sgbl.models.lda({ init = sgbl.ones(4, 23) })
    for _, rows in ipairs({ 2, 50 }) do
      assert.near(23, lda:perplexity((oracle.planted(rows, rows, 3, 23, 20))), 1e-9)
    end
  end)

  it("predicts the unseen tokens from the seen ones only", function()
    -- With a word for each topic, seen counts n give the proportions (n + alpha) / (N + 2 alpha).
    local lda = sgbl.models.lda({ init = sgbl.eye(2), alpha = 0.5 })
    local _, info = lda:perplexity({ { 40, 0 } }, { held_out = 0.25 })
    local seen = 40 - info.tokens
    assert.near(info.tokens * math.log((seen + 0.5) / (seen + 1)), info.log_probability, 1e-6)
    assert.near(2, lda:perplexity({ { 40, 0 } }, { held_out = 1 }), 1e-12)
    local _, long = lda:perplexity({ { 6000, 4000 } }, { held_out = 0.25 })
    assert.near(2500, long.tokens, 4.5 * math.sqrt(10000 * 0.25 * 0.75))
  end)

  it("scores a document alike in any test set, and gives the spread between them", function()
    local counts, truth = oracle.planted(3, 12, 3, 20, 30)
    local lda = sgbl.models.lda({ init = truth + 1e-3 })
    local value, info = lda:perplexity(counts)
    local residuals = sgbl.zeros(12)
    for row = 1, 12 do
      local _, own = lda:perplexity(counts:slice(row, row))
      residuals[row] = own.log_probability + own.tokens * math.log(value)
    end
    assert.near(0, residuals:sum(), 1e-9)
    assert.near(value * residuals:sd() * math.sqrt(12) / info.tokens, info.stderr, 1e-9)
    assert.is_not.near(value, lda:perplexity(counts, { seed = 2 }), 1e-9)
  end)
end)

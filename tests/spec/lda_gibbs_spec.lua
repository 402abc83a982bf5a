local files = require("support.files")
local lda_chain = require("support.lda_chain")
local log = require("sgbl.log")
local oracle = require("support.lda_oracle")

local function on_threads(count)
  local before = sgbl.threads()
  sgbl.threads(count)
  return setmetatable({}, {
    __close = function()
      sgbl.threads(before)
    end,
  })
end

local function new(documents, options)
  return sgbl.models.lda(
    sgbl.merge({ topics = 3, words = documents.cols, seed = 1 }, options or {})
  )
end

describe("collapsed Gibbs sampling for LDA", function()
  local posterior = lda_chain.posterior()

  for _, blocks in ipairs({ 1, 3 }) do
    it(
      ("visits each state as the enumerated posterior says, in %d blocks"):format(blocks),
      function()
        local _ <close> = on_threads(1)
        local visits = lda_chain.visits(blocks, 6000, 1)
        assert.is_true(lda_chain.misfit(visits, posterior) < 5)
        assert.is_true(lda_chain.misfit(visits, lda_chain.posterior(1.2)) > 5, "the test is blunt")
      end
    )
  end

  it("averages to the enumerated moments of topics and proportions", function()
    local documents, alpha, eta = { { 3, 0, 0 }, { 1, 1, 0 }, { 0, 0, 2 } }, { 0.3, 2 }, 0.7
    local total, exact = 0, sgbl.zeros(3)
    oracle.each_assignment(documents, 2, function(by_document, by_topic)
      local weight = math.exp(oracle.log_joint(by_document, by_topic, sgbl.vector(alpha), eta))
      local a, sum = by_topic[2][1] + eta, by_topic[2]:sum() + 3 * eta
      local share = (by_document[3][1] + 0.3) / (2 + 2.3)
      exact:add_scaled(weight, sgbl.vector({ a / sum, a * (a + 1) / (sum * (sum + 1)), share }))
      total = total + weight
    end)
    local estimates = sgbl.zeros(24, 3)
    for seed = 1, estimates.rows do
      local lda = sgbl.models.lda({ topics = 2, words = 3, alpha = alpha, eta = eta, seed = seed })
      local fit = lda:fit(documents, { method = "gibbs", iterations = 600, seed = seed })
      local mean, sd = lda:topics()[2][1], lda:topics_sd()[2][1]
      estimates[seed] = sgbl.vector({ mean, mean ^ 2 + sd ^ 2, fit.proportions[3][1] })
    end
    for moment, value in ipairs(exact / total) do
      local stderr = estimates:column(moment):sd() / math.sqrt(estimates.rows)
      assert.near(value, estimates:column(moment):mean(), 5 * stderr)
      assert.is_true(stderr < 0.06 * value, "the test is too blunt")
    end
  end)

  -- With one topic the counts are known, and the evidence is a function of eta alone.
  it("learns the eta that gives the highest evidence", function()
    local rng = sgbl.rng(1)
    local counts = rng:poisson(3000 * rng:dirichlet(0.4 * sgbl.ones(300), 1))
    local lda = new(counts, { topics = 1 })
    lda:fit(counts, { seed = 1 })
    local best = oracle.log_polya(counts[1]:totable(), lda.eta)
    for _, factor in ipairs({ 0.98, 1.02 }) do
      assert.is_true(oracle.log_polya(counts[1]:totable(), factor * lda.eta) < best)
    end
  end)

  it("recovers planted priors, and the proportions of its documents", function()
    local rng, alpha, eta = sgbl.rng(2), sgbl.vector({ 0.1, 0.3, 0.9 }), 0.08
    local truth = rng:dirichlet(eta * sgbl.ones(400), 3)
    local proportions = rng:dirichlet(alpha, 500)
    local counts = rng:poisson(50 * proportions * truth)
    local lda = new(counts)
    local fit = lda:fit(counts, { seed = 1 })
    local order = lda.alpha:argsort()
    -- Over seeds, the logs of all four have an sd of up to 0.12.
    assert.is_true(lda.alpha:take(order):ediv(alpha):log():norm("max") < 0.55)
    assert.near(0, math.log(lda.eta / eta), 0.55)
    -- Over seeds this is 0.030, with an sd of 0.002.
    assert.is_true((fit.proportions:columns(order) - proportions):abs():mean() < 0.05)
    assert.is_true((fit.proportions:sum({ over = "columns" }) - 1):norm("max") < 1e-12)
  end)

  it("finds small themes beside a large one", function()
    local THEMES, WORDS, DOCUMENTS = 10, 20, 500
    local truth = sgbl.zeros(THEMES, THEMES * WORDS)
    for word = 1, truth.cols do
      truth:set((word - 1) // WORDS + 1, word, 1 / WORDS)
    end
    for seed = 1, 3 do
      local rng, proportions = sgbl.rng(seed), sgbl.zeros(DOCUMENTS, THEMES)
      for row = 1, DOCUMENTS do
        proportions:set(row, rng:integer(1, THEMES), 0.35)
        local main = row % 2 == 0 and 1 or rng:integer(2, THEMES)
        proportions:set(row, main, proportions:get(row, main) + 0.65)
      end
      local lda = sgbl.models.lda({ topics = THEMES, words = truth.cols, seed = seed })
      lda:fit(
        rng:poisson(30 * proportions * truth),
        { method = "gibbs", iterations = 20, seed = seed }
      )
      -- A topic that holds two themes has about half of its weight on each.
      local on_theme = WORDS * truth * lda:topics():t()
      assert.is_true(on_theme:max({ over = "columns" }):min() > 0.8)
    end
  end)

  it("gives the same on any number of threads, and when resumed, in many blocks", function()
    local scratch <close> = files.scratch()
    local counts = oracle.planted(1, 200, 4, 100, 250)
    local function run(threads, options)
      local _ <close> = on_threads(threads)
      local lda = new(counts, { topics = 70 })
      local fit = lda:fit(counts, sgbl.merge({ method = "gibbs", seed = 1 }, options))
      return sgbl.concat({ lda.weights, lda.variance, fit.proportions, lda.alpha:t() }), lda.eta
    end
    local whole, eta = run(1, { iterations = 8 })
    run(3, { iterations = 5, checkpoint = scratch.path("run.npz") })
    local resumed, resumed_eta = run(8, { iterations = 8, checkpoint = scratch.path("run.npz") })
    assert.same({ 0, eta }, { (whole - resumed):norm("max"), resumed_eta })
  end)

  it("refuses what it cannot sample, and leaves the model alone", function()
    local scratch <close> = files.scratch()
    local lda = sgbl.models.lda({ topics = 2, words = 2, seed = 1 })
    local before = lda:state().weights
    for cause, documents in pairs({
      ["expected a whole count"] = { { 1, 0.5 } },
      ["document 2 has 20000000 tokens"] = { { 1, 1 }, { 1e7, 1e7 } },
      ["word 2 has 20000000 tokens"] = { { 1, 1e7 }, { 0, 1e7 } },
      ["every token in memory"] = sgbl.corpus(scratch.write("a.ldac", "1 1:2\n")),
    }) do
      files.assert_fails(cause, lda.fit, lda, documents, { method = "gibbs", seed = 1 })
    end
    files.assert_values(before, lda.weights)
  end)
end)

describe("the priors of LDA", function()
  local counts = oracle.planted(1, 30, 3, 20, 15)
  local SHORT = { method = "gibbs", iterations = 8, seed = 1 }

  it("stay fixed if they were given, or written later", function()
    local lda = new(counts, { alpha = 1 / 3 })
    local usual_eta = lda.eta
    lda:fit(counts, SHORT)
    assert.same({ 1 / 3, true }, { lda.alpha, lda.eta ~= usual_eta })

    lda = new(counts, { eta = usual_eta })
    lda:fit(counts, SHORT)
    assert.same({ 3, usual_eta }, { #lda.alpha, lda.eta })
    lda.alpha[2] = 0.5
    local written = lda.alpha:copy()
    lda:fit(counts, SHORT)
    files.assert_values(written, lda.alpha)
  end)

  it("serve the other methods, and go on being learned after saving", function()
    local scratch <close> = files.scratch()
    local learned = new(counts)
    learned:fit(counts, SHORT)
    local lda = scratch.round_trip("lda.npz", learned)
    local empty, prior_mean = sgbl.zeros(1, 20), learned.alpha / learned.alpha:sum()
    assert.is_true((lda:transform(empty)[1] - prior_mean):norm("max") < 1e-12)
    assert.is_true((lda:predict(empty, { seed = 1 })[1] - prior_mean):norm("max") < 1e-12)
    for _, method in ipairs({ "svi", "vb", "sgrld" }) do
      lda:fit(counts, { method = method, iterations = 2, seed = 1 })
      files.assert_values(learned.alpha, lda.alpha)
    end
    lda:fit(counts, SHORT)
    assert.is_true(lda.eta ~= learned.eta and (lda.alpha - learned.alpha):abs():min() > 0)
  end)

  it("are learned in an older file only where they have the default's value", function()
    local scratch <close> = files.scratch()
    local state = new(counts, { eta = 0.2 }):state()
    state.automatic = nil
    local lda = new(counts):restore(scratch.round_trip("state.npz", state))
    lda:fit(counts, SHORT)
    assert.same({ 3, 0.2 }, { #lda.alpha, lda.eta })
  end)

  it("are checked", function()
    files.assert_fails("one for each of the 3 topics", new, counts, { alpha = { 1, 2 } })
    files.assert_fails("each value of alpha", new, counts, { alpha = { 1, 0, 2 } })
    files.assert_fails("each value of alpha", new, counts, { alpha = { 1, 0 / 0, 2 } })
  end)
end)

describe("the default method of LDA", function()
  local counts = sgbl.matrix({ { 600, 200 }, { 0, 400 } })

  local function fit_once(documents, options, lda)
    local once = sgbl.merge({ seed = 1 }, options or {})
    function once.on_step()
      return false
    end
    lda = lda or new(documents)
    return log.quietly(lda.fit, lda, documents, once)
  end

  it("is Gibbs sampling, unless SVI suits the corpus or the options", function()
    local scratch <close> = files.scratch()
    assert.equal("gibbs", fit_once(counts, { validation = counts }).method)
    for _, options in ipairs({
      { batch_size = 1 },
      { delay = 1 },
      { epochs = 1 },
      { iterations = 1 },
    }) do
      assert.equal("svi", fit_once(counts, options).method)
    end
    for _, documents in ipairs({
      counts + 0.5,
      counts / 2,
      counts * 1e3,
      counts * 1e6,
      sgbl.corpus(scratch.write("a.ldac", "1 1:2000\n")),
    }) do
      assert.equal("svi", fit_once(documents).method)
    end
  end)

  it("is that of the checkpoint, which the same model resumes", function()
    local scratch <close> = files.scratch()
    local lda, path = new(counts), scratch.path("gibbs.npz")
    lda:fit(counts, { method = "gibbs", iterations = 4, checkpoint = path, seed = 1 })
    local fit = fit_once(counts, { iterations = 500, checkpoint = path }, lda)
    assert.same({ "gibbs", 5 }, { fit.method, fit.iterations })

    fit_once(counts, { method = "svi", checkpoint = scratch.path("svi.npz") })
    fit = fit_once(counts, { checkpoint = scratch.path("svi.npz") })
    assert.same({ "svi", 2 }, { fit.method, fit.iterations })
  end)
end)

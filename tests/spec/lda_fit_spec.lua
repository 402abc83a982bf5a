local files = require("support.files")
local oracle = require("support.lda_oracle")
local program = require("support.program")

local METHODS = { "gibbs", "svi", "vb", "sgrld" }

local function with(options, more)
  local merged = {}
  for _, part in ipairs({ options, more }) do
    for key, value in pairs(part) do
      merged[key] = value
    end
  end
  return merged
end

local function short_run(method)
  local has_batches = method == "svi" or method == "sgrld"
  return { method = method, iterations = 6, batch_size = has_batches and 16 or nil, seed = 2 }
end

local function fitted(documents, options, topics)
  local lda = sgbl.models.lda({ topics = topics or 5, words = documents.cols, seed = 1 })
  return lda, lda:fit(documents, options)
end

local function assert_same_model(expected, actual)
  assert.equal(0, (expected.weights - actual.weights):norm("max"))
  assert.equal(0, (expected:topics_sd() - actual:topics_sd()):norm("max"))
  assert.equal(expected.eta, actual.eta)
  assert.equal(0, (sgbl.zeros(actual.weights.cols) + expected.alpha - actual.alpha):norm("max"))
end

describe("Lda:fit", function()
  local counts = oracle.planted(1, 60, 4, 150, 30)

  for _, method in ipairs(METHODS) do
    it(method .. " recovers planted topics", function()
      for seed = 1, 3 do
        local planted, truth = oracle.planted(seed, 400, 4, 60, 50)
        local options =
          { method = method, iterations = method == "sgrld" and 100 or nil, seed = seed }
        local topics = fitted(planted, with({ iterations = 60 }, options), 4):topics()
        for topic = 1, 4 do
          -- Counting each topic's 5,000 tokens with known labels would leave about 0.025.
          local distance = (topics - truth[topic]):abs():sum({ over = "columns" }):min() / 2
          assert.is_true(distance < 0.08, ("seed %d: total variation %g"):format(seed, distance))
        end
      end
    end)

    it(method .. " gives the same on any number of threads", function()
      local threads = sgbl.threads()
      finally(function()
        sgbl.threads(threads)
      end)
      sgbl.threads(1)
      local alone = fitted(counts, short_run(method))
      sgbl.threads(3)
      assert_same_model(alone, (fitted(counts, short_run(method))))
    end)

    it(method .. " resumes to the numbers of an unbroken run", function()
      local scratch <close> = files.scratch()
      local options = with(short_run(method), { validation = counts, evaluate_every = 3 })
      local whole, whole_fit = fitted(counts, options)
      options.checkpoint = scratch.path("run.npz")
      fitted(counts, with(options, { iterations = 3 }))
      options.seed = nil
      local resumed, fit = fitted(counts, options)
      assert_same_model(whole, resumed)
      assert.same({ 2, whole_fit.documents }, { #fit.history, fit.history[2].documents })
      assert.equal(whole:perplexity(counts), fit.history[2].perplexity)
      files.assert_fails("documents was", fitted, counts:slice(2), options)
      files.assert_fails("topics was 5 and is now 4", fitted, counts, options, 4)
    end)

    it(method .. " is not changed by empty documents", function()
      local empty = sgbl.zeros(25, 150)
      local padded = sgbl.concat({ empty, counts:to("double"), empty })
      assert_same_model(fitted(counts, short_run(method)), (fitted(padded, short_run(method))))
      files.assert_fails("none of the 25 documents has any words", fitted, empty, short_run(method))
    end)

    it(method .. " stays finite with 1,000 topics, tiny priors and unseen words", function()
      local lda = sgbl.models.lda({ topics = 1000, words = 40, alpha = 1e-4, eta = 1e-4, seed = 1 })
      lda:fit(oracle.planted(1, 6, 3, 30, 20), with(short_run(method), { iterations = 4 }))
      local unseen = sgbl.sparse(2, 40, { 1, 2, 2 }, { 40, 1, 39 }, { 1, 2, 3 })
      for _, rows in ipairs({
        lda:topics(),
        lda:transform(unseen),
        (lda:predict(unseen, { gibbs_steps = 4, seed = 1 })),
      }) do
        assert.is_true((rows:sum({ over = "columns" }) - 1):norm("max") < 1e-9 and rows:min() >= 0)
      end
      assert.is_true(lda:perplexity(unseen, { held_out = 0.9 }) < math.huge)
    end)

    it(method .. " gives a model that saves and loads", function()
      local scratch <close> = files.scratch()
      local lda = fitted(counts, short_run(method))
      local loaded = scratch.round_trip("lda.npz", lda)
      assert_same_model(lda, loaded)
      assert.equal(lda:perplexity(counts), loaded:perplexity(counts))
    end)
  end

  it("records a rising ELBO until it converges", function()
    local _, fit = fitted(counts, { method = "vb", seed = 1 })
    assert.is_true(fit.converged and not fit.stopped and #fit.elbo > 5)
    assert.is_true((fit.elbo:slice(2) - fit.elbo:slice(1, -2)):min() >= 0)
  end)

  it("runs VB from topics that rule words out", function()
    local lda = sgbl.models.lda({ init = { { 1, 0 }, { 0, 1 } }, eta = 0.5 })
    assert.is_true(lda:fit({ { 40, 0 }, { 0, 20 } }, { method = "vb", seed = 1 }).converged)
    assert.is_true((lda.weights - sgbl.matrix({ { 40.5, 0.5 }, { 0.5, 20.5 } })):norm("max") < 0.01)
  end)

  it("stops when on_step says so", function()
    local function on_step(iteration)
      return iteration < 3
    end
    local _, fit = fitted(counts, { on_step = on_step, seed = 1 })
    assert.same({ 3, true }, { fit.iterations, fit.stopped })
  end)

  it("refuses what is no count, and words past the model's, and leaves the model alone", function()
    local lda = sgbl.models.lda({ topics = 2, words = 3, seed = 1 })
    local before = lda:state().weights
    local function refuses(text, documents, options)
      files.assert_fails(text, lda.fit, lda, documents, with({ seed = 1 }, options or {}))
    end
    refuses("at most the model's 3 words in documents, got 4", { { 1, 0, 0, 1 } })
    refuses("for word 2 of document 2, got -1", { { 1, 0, 0 }, { 0, -1, 0 } })
    refuses("for word 1 of document 1", { { 0 / 0, 0, 0 } })
    refuses("expected a whole count", { { 1.5, 0, 0 } }, { method = "sgrld" })
    refuses(
      '"gibbs_steps" does not apply to the method "svi"',
      { { 1, 0, 0 } },
      { gibbs_steps = 3 }
    )
    refuses("texts need a model with a vocabulary", { "some text" })
    refuses('format = "documents"', { "some text" })
    files.assert_values(before, lda.weights)
    lda.weights[2][2] = -1
    files.assert_fails("Lda:transform: the weights of topic 2", lda.transform, lda, { { 1, 0, 0 } })
  end)
end)

describe("an LDA's words", function()
  local function new()
    local init = { { 8, 1, 3 }, { 1, 9, 2 } }
    return sgbl.models.lda({ init = init, vocabulary = { "ant", "bee", "cod" }, alpha = 0.5 })
  end

  it("are listed by probability", function()
    local words, probabilities = new():top_words(2)
    assert.same({ { "ant", "cod" }, { "bee", "cod" } }, words)
    assert.same({ { 8 / 12, 3 / 12 }, { 9 / 12, 2 / 12 } }, probabilities:totable())
    assert.same({ { 2, 3, 1 } }, (sgbl.models.lda({ init = { { 1, 9, 2 } } }):top_words()))
  end)

  it("are matched by name, and unknown ones are left out and counted", function()
    local lda = new()
    local expected = lda:transform({ { 2, 0, 1 }, { 0, 0, 0 } })
    assert.same({ 0.5, 0.5 }, expected[2]:totable())
    local named = sgbl.matrix({ { 1, 5, 2 }, { 0, 1, 0 } })
    named:set_labels({ names = { "cod", "yak", "ant" } })
    files.assert_values(expected, lda:transform(named))
    files.assert_values(expected, lda:transform({ "Ant,\nyak & ant-COD", "" }))
    assert.equal(6, select(2, lda:perplexity(named, { held_out = 1 })).unknown_tokens)
    assert.matches(
      "1 of the documents' 3 words",
      lda:fit(named, { epochs = 1, seed = 1 }).warnings[1]
    )
    files.assert_fails("no token was held out", lda.perplexity, lda, { "yak" })
  end)

  it("are taken from the first corpus", function()
    local named = sgbl.matrix({ { 1, 5 } }):set_labels({ names = { "ant", "bee" } })
    assert.same({ "ant", "bee" }, fitted(named, { epochs = 1, seed = 1 }):topics().names)
  end)

  it("give an empty document the prior's mean and sd", function()
    local mean, sd = new():predict({ { 0, 0, 0 } }, { seed = 1 })
    assert.same({ 0.5, math.sqrt(1 / 8) }, { mean[1][1], sd[1][2] })
  end)
end)

describe("LDA on a streamed corpus", function()
  local scratch, sorted

  -- Three windows of documents, sorted by their only word.
  setup(function()
    scratch = files.scratch()
    local lines = {}
    for word = 0, 3 do
      lines[word + 1] = ("1 %d:2\n"):format(word):rep(4500) .. ("0\n"):rep(100)
    end
    sorted = scratch.write("sorted.ldac", table.concat(lines))
  end)

  teardown(function()
    local _ <close> = scratch
  end)

  it("equals LDA on the matrix, if the corpus fits one window", function()
    local counts = oracle.planted(1, 300, 3, 20, 4)
    sgbl.save(scratch.path("small.uci.gz"), counts)
    local corpus <close> = sgbl.corpus(scratch.path("small.uci.gz"))
    for _, method in ipairs({ "svi", "sgrld" }) do
      assert_same_model(fitted(counts, short_run(method)), (fitted(corpus, short_run(method))))
    end
    local lda, fit = fitted(corpus, { method = "vb", seed = 1 })
    assert.is_true(#fit.elbo > 3 and (fit.elbo:slice(2) - fit.elbo:slice(1, -2)):min() >= 0)
    assert.equal(lda:perplexity(counts), lda:perplexity(corpus))
  end)

  it("sees every document once an epoch, in batches from all over the file", function()
    local corpus <close> = sgbl.corpus(sorted)
    local lda = sgbl.models.lda({ topics = 1, words = 4, seed = 1 })
    local documents = require("sgbl.lda.source").of("test", "corpus", lda, corpus)
    local batches, total = require("sgbl.lda.minibatches")(documents, 1000, 1), sgbl.zeros(4)
    for iteration = batches.per_epoch + 1, 2 * batches.per_epoch do
      local sums = batches.at(iteration):sum({ over = "rows" })
      assert.equal(4, sums:count_nonzero())
      total = total + sums
    end
    assert.same({ 9000, 9000, 9000, 9000 }, total:totable())
    lda:fit(corpus, { method = "vb", iterations = 1, seed = 1 })
    assert.is_true((lda.weights - 9000 - lda.eta):norm("max") < 0.01)
    assert.equal(corpus.rows, lda:transform(corpus):sum())
  end)

  it("resumes in the middle of a window", function()
    local options = { batch_size = 2000, iterations = 8, seed = 1 }
    local whole = fitted(sgbl.corpus(sorted), options, 2)
    options.checkpoint = scratch.path("run.npz")
    fitted(sgbl.corpus(sorted), with(options, { iterations = 4 }), 2)
    assert_same_model(whole, (fitted(sgbl.corpus(sorted), options, 2)))
    local other = scratch.write("other.ldac", (program.read_file(sorted):gsub("3:2", "3:1", 1)))
    files.assert_fails("documents.checksum was", fitted, sgbl.corpus(other), options, 2)
  end)
end)

describe("scripts/lda.lua", function()
  local function run(scratch, flags)
    local script = program.quote(program.absolute("scripts/lda.lua"))
    return program.shell(("$SGBL %s %s"):format(script, flags), { folder = scratch.folder })
  end

  it("says that it generates text, and reports every method", function()
    local scratch <close> = files.scratch()
    local outcome = run(scratch, "--epochs 2")
    assert.equal(0, outcome.status, outcome.stderr)
    assert.matches("generated", outcome.stdout)
    assert.equal("\137PNG", program.read_file(scratch.path("results/lda.png")):sub(1, 4))
    assert.same(
      { "gibbs", "sgrld", "svi", "vb" },
      sgbl.load(scratch.path("results/lda.csv")):levels("method")
    )
  end)

  it("finds the topics of a user's text, loaded or streamed", function()
    local scratch <close> = files.scratch()
    scratch.write("notes.txt", ("Ant bee ant\nCod eel cod\n"):rep(300))
    for _, flag in ipairs({ "", "--stream" }) do
      local outcome =
        run(scratch, "notes.txt --topics 2 --methods svi --epochs 5 --count 2 " .. flag)
      assert.equal(0, outcome.status, outcome.stderr)
      assert.matches("ant bee\n", outcome.stdout)
      assert.matches("cod eel\n", outcome.stdout)
      assert.equal(4, #sgbl.load(scratch.path("results/lda.npz")).model.vocabulary)
    end
  end)
end)

describe("one document as a named vector", function()
  it("is matched to the vocabulary by name", function()
    local counts = sgbl.matrix({ { 9, 0, 1 }, { 0, 8, 1 } })
    counts:set_labels({ names = { "a", "b", "c" } })
    local lda = sgbl.models.lda({ topics = 2, words = 3, seed = 1 })
    lda:fit(counts, { method = "vb", iterations = 20, seed = 1 })
    local reordered = counts:columns({ "b", "c", "a" })[1]
    assert.near(0, (lda:transform(reordered) - lda:transform(counts:slice(1, 1))):norm("max"), 1e-9)
  end)
end)

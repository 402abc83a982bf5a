local files = require("support.files")
local program = require("support.program")

local function stderr_of(code, folder)
  local child = program.run({ "-e", code }, { folder = folder })
  assert.equal(0, child.status, child.stderr)
  return child.stderr
end

describe("habits from one model, or from other libraries", function()
  local X = sgbl.rng(1):normal(50, 2)
  local net = sgbl.models.mlp({ X = X, y = X:column(1):gt(0) + 1, hidden = { 2 } })
  local lda = sgbl.models.lda({
    init = { { 9, 1, 1 }, { 1, 9, 9 } },
    vocabulary = { "ant", "bee", "new_york" },
  })

  it("count a run in epochs", function()
    local options = { epochs = 4, batch_size = 10, seed = 1 }
    local mixture = sgbl.models.gaussian_mixture({ components = 1 })
    assert.equal(20, net:fit(options).iterations)
    assert.equal(20, net:sample(options).iterations)
    assert.equal(20, mixture:fit(X, options).iterations)
    options.iterations = 3
    files.assert_fails("not both", net.fit, net, options)
    files.assert_fails("not both", mixture.fit, mixture, X, options)
  end)

  it("give a net one row as a vector", function()
    local mode = net:fit({ iterations = 3, seed = 1 })
    assert.same(mode:predict({ { 1, 2 } }):totable(), mode:predict({ 1, 2 }):totable())
  end)

  it("predict from named columns in another order", function()
    local named, y = X:copy():set_labels({ names = { "a", "b" } }), X:column(1):gt(0) + 1
    local swapped = named:columns({ "b", "a" })
    local mode = sgbl.models.mlp({ X = named, y = y, hidden = {} }):fit({ epochs = 1, seed = 1 })
    assert.same(mode:predict(X):totable(), mode:predict(swapped):totable())
    local model, seed = sgbl.models.spike_and_slab({ X = named, y = y, noise_sd = 1 }), { seed = 1 }
    files.assert_values(model:simulate({ 1, 0 }, X, seed), model:simulate({ 1, 0 }, swapped, seed))
  end)

  it("give LDA lists of words", function()
    local lists = { {}, { "new_york", "ant", "unknown", "new_york" } }
    assert.same(
      lda:transform({ { 0, 0, 0 }, { 1, 0, 2 } }):totable(),
      lda:transform(lists):totable()
    )
    files.assert_fails("document 2", lda.transform, lda, { { "ant" }, { 3 } })
  end)

  it("cannot give LDA the dense counts of a smaller vocabulary", function()
    files.assert_fails("each of the model's 3 words", lda.transform, lda, { { 1, 2 } })
    assert.equal(1, lda:transform(sgbl.matrix({ { 1, 2 } }):to("sparse")).rows)
  end)

  it("are told of LDA that is not fitted", function()
    local code =
      "local lda = sgbl.models.lda({ topics = 2, words = 2, seed = 1 }) %s lda:top_words()"
    assert.matches("has not been fitted", stderr_of(code:format("")))
    assert.equal("", stderr_of(code:format("lda:fit({ { 1, 2 } }, { iterations = 1, seed = 1 })")))
  end)

  it("are told of ratings in a table of users x items", function()
    local scratch <close> = files.scratch()
    sgbl.save(scratch.path("wide.csv"), sgbl.range(12):outer(sgbl.ones(4)))
    local code = 'sgbl.load("wide.csv", { format = "ratings" })'
    assert.matches("must first be reshaped", stderr_of(code, scratch.folder))
  end)

  it("are told what to give instead", function()
    files.assert_fails("give rate = 1 / scale", sgbl.family.gamma, { shape = 2, scale = 3 })
    files.assert_fails("give variance = sd ^ 2", sgbl.family.normal, { mean = 0, sd = 3 })
    local model = sgbl.models.matrix_factorization({ rank = 1, seed = 1 })
    files.assert_fails('format = "ratings"', model.fit, model, X)
    local ratings = sgbl.ratings({ user = { 1, 1, 2 }, item = { 1, 2, 1 }, rating = { 1, 5, 3 } })
    local options = { method = "map", learning_rate = 1e9 }
    files.assert_fails("Factorization:fit: the fit diverged", model.fit, model, ratings, options)
  end)
end)

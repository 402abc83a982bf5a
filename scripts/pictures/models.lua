-- Topics, ratings, nets and sparse regression.
local pictures = {}

function pictures.topics()
  local rng, word, line = sgbl.rng(1), sgbl.range(0, 24):t(), sgbl.range(0, 4):as_column()
  local planted = sgbl.concat({ (word // 5):eq(line), (word % 5):eq(line) }) / 5
  local counts = rng:poisson(100 * rng:dirichlet(0.2 * sgbl.ones(10), 1000) * planted)
  local lda = sgbl.models.lda({ topics = 10, words = 25, seed = 1 })
  lda:fit(counts, { seed = 2 })
  return {
    { "images", planted, title = "planted", cols = 4 },
    { "images", counts:slice(1, 12), title = "documents", cols = 4 },
    { "images", lda:topics(), title = "found", cols = 4 },
  }, { size = { 7.5, 2.2 }, colormap = "viridis" }
end

function pictures.recommend()
  local rng, users, items, count = sgbl.rng(1), 300, 150, 8000
  local user = rng:integer(1, users, count)
  local item = rng:categorical(sgbl.range(items) ^ -1.1, count)
  local taste =
    rng:normal(users, 2)[user]:emul(rng:normal(items, 2)[item]):sum({ over = "columns" })
  local rating = 3 + 0.4 * rng:normal(items)[item] + 0.4 * taste + 0.5 * rng:normal(count)
  local model = sgbl.models.matrix_factorization({ rank = 4, seed = 1 })
  model:fit(sgbl.ratings({ user = user, item = item, rating = rating, duplicates = "keep" }))

  local rated, counts = item:unique()
  local guess = model:predict({ user = 1, item = rated }, { include_noise = false, clip = false })
  local points = { x = counts, y = guess.upper - guess.lower, size = 0.6 }
  local panel =
    { "scatter", points, xlabel = "ratings of the item", ylabel = "width of the interval" }
  return { panel }, { logx = true, yrange = { 0 }, size = { 5.5, 2.8 } }
end

function pictures.nets()
  local rng = sgbl.rng(1)
  local x = sgbl.concat({ rng:uniform(30) - 2, rng:uniform(30) + 1 })
  local y = sgbl.sin(2 * x) + 0.1 * rng:normal(#x)
  local net = sgbl.models.mlp({
    X = x:as_column(),
    y = y,
    hidden = { 20 },
    activation = "tanh",
    output = "gaussian",
    noise_sd = 0.1,
    prior_sd = 1,
  })
  local mode =
    net:fit({ optimizer = { "adam", learning_rate = 0.02 }, iterations = 5000, seed = 1 })
  local posterior =
    net:sample({ init = mode, method = "sghmc", step_size = 0.004, iterations = 200000, seed = 2 })

  local grid = sgbl.linspace(-3.5, 3.5, 200)
  local mean, sd = posterior:predict(grid:as_column())
  local series = {
    { x = grid, y = mean:flatten(), error = 2 * sd:flatten(), label = "sample: mean ± 2 sd" },
    { x = grid, y = mode:predict(grid:as_column()):flatten(), dash = "dashed", label = "fit" },
    { x = x, y = y, style = "points", size = 0.4, color = "#000000" },
  }
  return { { "lines", series, xlabel = "x", ylabel = "y" } }, { size = { 6, 3 } }
end

function pictures.sparse_regression()
  local rng = sgbl.rng(1)
  local X, effects = rng:normal(100, 12), sgbl.zeros(12)
  effects[{ 2, 5, 9 }] = { 1, -0.6, 0.35 }
  local model = sgbl.models.spike_and_slab({ X = X, y = X * effects + rng:normal(100) })
  local draws = sgbl.sample(model, { seed = 1 })
  local probabilities, series = model:inclusion(draws), {}
  for label, chosen in ipairs({ effects:ne(0), effects:eq(0) }) do
    series[label] = {
      x = chosen:find(),
      y = probabilities[chosen],
      style = "stems",
      label = label == 1 and "has an effect" or "has none",
    }
  end
  return {
    {
      "scatter",
      series,
      xlabel = "predictor",
      ylabel = "inclusion probability",
      xrange = { 0, 13 },
      yrange = { 0, 1.4 },
    },
    { "histogram", draws:get("beta[9]"), xlabel = "beta[9]", ylabel = "draws", bins = 40 },
  }
end

return pictures

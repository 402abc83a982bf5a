local pictures = require("support.pictures")

local function new_rbm(options)
  options.hidden, options.weight_sd, options.seed = 3, options.weight_sd or 0.7, 1
  return sgbl.rbm.new(options)
end

local function draw(rbm, count, seed)
  return rbm:sample({ count = count, gibbs_steps = 20, seed = seed })
end

local function one_hot(rbm, rows)
  if not rbm.categories then
    return rows
  end
  local wide = sgbl.zeros(rows.rows, rbm.weights.rows)
  for row, codes in ipairs(rows:totable()) do
    for site, code in ipairs(codes) do
      wide[row][(site - 1) * rbm.categories + code] = 1
    end
  end
  return wide
end

local function assert_close(expected, actual, tolerance)
  assert.near(0, (expected - actual):norm(), tolerance or 1e-10)
end

local MODELS = {
  binary = new_rbm({ visible = 5 }),
  spin = new_rbm({ visible = 5, visible_units = "spin" }),
  gaussian = new_rbm({ visible = 5, visible_units = "gaussian", visible_sd = 2 }),
  categorical = new_rbm({ visible = 5, visible_units = "categorical", categories = 2 }),
}

describe("Rbm:compare", function()
  for units, rbm in pairs(MODELS) do
    it("finds the moments and principal axes of " .. units .. " units", function()
      local data, samples = draw(rbm, 201, 2), draw(rbm, 90, 3)
      local result = rbm:compare(data, { count = 90, gibbs_steps = 20, plot = false, seed = 3 })
      assert.same(samples:totable(), result.samples:totable())
      assert.equal(rbm.categories and 40 or 10, #result.pairs.data)
      for name, rows in pairs({ data = one_hot(rbm, data), samples = one_hot(rbm, samples) }) do
        assert_close(rows:mean({ over = "rows" }), result.means[name])
        local covariance = rows:covariance()
        for pair, value in ipairs(result.pairs[name]) do
          assert.near(covariance[result.pairs.first[pair]][result.pairs.second[pair]], value, 1e-10)
        end
      end

      local variances = one_hot(rbm, data):covariance():eigh():sort({ descending = true })
      assert_close(variances:slice(1, 2), result.pca.data:variance({ over = "rows" }))
      local centered = one_hot(rbm, samples) - result.means.data
      assert_close(centered * result.pca.axes, result.pca.samples)
    end)
  end

  it("scores the agreement", function()
    local rbm = MODELS.gaussian
    local data = draw(rbm, 100, 2)
    local result = rbm:compare(data, { samples = -2 * data, plot = false, seed = 1 })
    assert_close(sgbl.vector({ -1, -2 }), { result.means.correlation, result.means.slope })
    assert_close(sgbl.vector({ 1, 4 }), { result.pairs.correlation, result.pairs.slope })
    assert.near(3 * math.sqrt((data:mean({ over = "rows" }) ^ 2):mean()), result.means.rmse, 1e-10)
    assert.matches("100 samples against 100 rows.*pairs +1%.0000", tostring(result))
  end)

  it("gives the error of a perfect model as its yardstick, even for sorted data", function()
    local columns, rows, count = 300, 400, 50
    local rbm = new_rbm({ visible = columns, visible_units = "gaussian", weight_sd = 0 })
    local data = sgbl.rng(1):normal(rows, columns)
    data = data:take(data:sum({ over = "columns" }):argsort())
    local result = rbm:compare(data, { count = count, gibbs_steps = 1, plot = false, seed = 2 })
    local expected = math.sqrt(1 / rows + 1 / count)
    local tolerance = 4.5 / math.sqrt(2 * columns)
    for _, agreement in ipairs({ result.means, result.pairs }) do
      assert.near(1, agreement.rmse / expected, tolerance)
      assert.near(1, agreement.noise_rmse / expected, tolerance)
      assert.near(1, agreement.halves.rmse / math.sqrt(4 / rows), tolerance)
    end
  end)

  it("weighs the rows", function()
    local rbm = new_rbm({ visible = 2 })
    local data = { { 1, 1 }, { 0, 1 }, { 0, 0 }, { 0, 0 }, { 1, 0 } }
    local options = { row_weights = { 4, 2, 1, 1, 0 }, gibbs_steps = 1, plot = false, seed = 1 }
    local result = rbm:compare(data, options)
    assert_close(sgbl.vector({ 0.5, 0.75 }), result.means.data)
    assert.near((0.5 - 0.5 * 0.75) / (1 - 22 / 64), result.pairs.data[1], 1e-12)
  end)

  it("limits rows and pairs on wide data, in any storage, and finds its clusters", function()
    local rng, columns = sgbl.rng(1), 1000
    local centers = rng:bernoulli(0.5, 2, columns) * 0.3
    local data = rng:bernoulli(centers:take(rng:integer(1, 2, 150)))
    local rbm, results = new_rbm({ visible = columns }), {}
    for index, storage in ipairs({ "double", "float", "bits", "sparse" }) do
      local stored = data:to(storage)
      local options = { samples = stored, max_rows = 100, max_cols = 30, plot = false, seed = 1 }
      results[index] = rbm:compare(stored, options)
      assert_close(results[1].pairs.data, results[index].pairs.data)
      assert_close(
        results[1].pca.data:column(1):abs(),
        results[index].pca.data:column(1):abs(),
        1e-8
      )
    end
    local result, gap = results[1], centers[1] - centers[2]
    assert.same({ 100, 30 * 29 // 2 }, { result.pca.data.rows, #result.pairs.data })
    assert.is_true(result.means.data:take(result.pairs.first):min() > 0)
    assert.is_true(math.abs(result.pca.axes:column(1):dot(gap)) > 0.9 * gap:norm())
  end)

  it("draws three panels, even of one constant unit", function()
    for _, rbm in ipairs({ MODELS.categorical, new_rbm({ visible = 1 }) }) do
      local data = rbm.categories and draw(rbm, 20, 2) or sgbl.zeros(4, 1)
      local svg = pictures.draw("svg", function(rows, options)
        rbm:compare(rows, options)
      end, data, { count = 10, gibbs_steps = 1, title = "Run 1", seed = 1 })
      assert.matches("Means: r = .*Pairs: .*Principal components", svg)
      assert.truthy(pictures.texts(svg)["Run 1"])
    end
  end)

  it("names what is wrong with its input", function()
    local rbm, data = MODELS.binary, sgbl.zeros(4, 5)
    for _, case in ipairs({
      { "at least 4 rows", sgbl.zeros(3, 5), {} },
      { "each of the 5 visible units", data, { samples = sgbl.zeros(4, 2) } },
      { "Rbm:compare: samples.*255", data, { samples = data + 255 } },
      { "at least 2 rows", data, { samples = sgbl.zeros(1, 5) } },
      { "do not go with", data, { samples = data, count = 5 } },
      { "row_weights", data, { row_weights = { 1, 2 } } },
    }) do
      case[3].seed = 1
      assert.error_matches(function()
        rbm:compare(case[2], case[3])
      end, case[1])
    end
  end)
end)

describe("the pictures of an RBM", function()
  local function picture(rbm, method, options)
    local returned
    local png = pictures.draw("png", function(_, with_file)
      returned = rbm[method](rbm, with_file)
    end, nil, options)
    return png, returned
  end

  local function images(rows, options)
    return pictures.draw("png", sgbl.plot.images, rows, options)
  end

  it("show the strongest filters, or those asked for", function()
    local filters = { { 1, 0, 0, -2 }, { 0, 0.1, 0, 0 }, { 0, 3, -1, 0 } }
    local rbm = sgbl.rbm.new({ weights = sgbl.matrix(filters):t() })
    local png, units = picture(rbm, "plot_filters", { count = 2, dpi = 30 })
    assert.same({ 1, 3 }, units:totable())
    assert.is_true(png == images({ filters[1], filters[3] }, { colormap = "diverging", dpi = 30 }))
    png = picture(rbm, "plot_filters", { units = { 2, 1 }, colormap = "gray", dpi = 30 })
    assert.is_true(png == images({ filters[2], filters[1] }, { dpi = 30 }))
    assert.error_matches(function()
      rbm:plot_filters({ units = { 4 } })
    end, "from 1 to 3")
  end)

  it("give each category a line of a filter", function()
    local weights = sgbl.range(6):reshape(6, 1)
    local rbm = sgbl.rbm.new({ weights = weights, visible_units = "categorical", categories = 2 })
    local expected = images(
      { { 1, 3, 5, 2, 4, 6 } },
      { width = 3, colormap = "diverging", dpi = 30 }
    )
    assert.is_true(expected == picture(rbm, "plot_filters", { dpi = 30 }))
  end)

  for units, rbm in pairs(MODELS) do
    it("show the samples of " .. units .. " units", function()
      local width = not rbm.categories and 5 or nil
      local options = { count = 4, gibbs_steps = 20, width = width, dpi = 30, seed = 2 }
      local png, samples = picture(rbm, "plot_samples", options)
      assert.same(draw(rbm, 4, 2):totable(), samples:totable())
      local rows = rbm.categories and samples:flatten() or samples
      local colormap = rbm.categories and "viridis"
      assert.is_true(png == images(rows, { width = 5, colormap = colormap, dpi = 30 }))
    end)
  end
end)

describe("a printed comparison", function()
  it("has no correlation for data that never vary", function()
    local options = { count = 4, gibbs_steps = 1, plot = false, seed = 1 }
    local text = tostring(new_rbm({ visible = 3 }):compare(sgbl.ones(6, 3), options))
    assert.matches("means +n/a +n/a +n/a +%d", text)
  end)
end)

local files = require("support.files")
local posteriors = require("support.posteriors")
local program = require("support.program")

local new, fails, Z = sgbl.models.gaussian_mixture, files.assert_fails, posteriors.Z

local function fitted(settings, X, options)
  settings.seed = settings.seed or 1
  local mixture = new(settings)
  return mixture, posteriors.quietly(mixture.fit, mixture, X, options)
end

local WEIGHTS, CENTERS = { 0.5, 0.3, 0.2 }, sgbl.matrix({ { 0, 0 }, { 7, 1 }, { 2, 9 } })
local ROOT = sgbl.matrix({ { 1, 0.6 }, { 0, 0.5 } })

local function planted(rows)
  local rng = sgbl.rng(1)
  local labels = rng:categorical(WEIGHTS, rows)
  return CENTERS:take(labels) + rng:normal(rows, 2) * ROOT, labels
end

-- The closed form of the evidence of one component whose prior has mean 1, a mean weight of 0.5, an
-- sd of 2, and the order plus 4 as its degrees.
local PRIOR = { prior_mean = 1, mean_weight = 0.5, prior_sd = 2 }
local function log_evidence(X, covariance)
  local n, d, total = X.rows, X.cols, 0
  if covariance == "diagonal" then
    for column = 1, d do
      total = total + log_evidence(X:columns({ column }))
    end
    return total
  end
  local degrees, scale, mean = d + 4, sgbl.eye(d) * 4 * 3, X:mean({ over = "rows" })
  local updated = scale
    + (X - mean):t() * (X - mean)
    + (mean - 1):outer(mean - 1) * (0.5 * n / (0.5 + n))
  for i = 0, d - 1 do
    total = total + sgbl.lgamma((degrees + n - i) / 2) - sgbl.lgamma((degrees - i) / 2)
  end
  return total
    + (degrees * scale:log_det() - (degrees + n) * updated:log_det()) / 2
    + d / 2 * (math.log(0.5 / (0.5 + n)) - n * math.log(math.pi))
end

local function with_prior(components, covariance, columns)
  local settings = { components = components, covariance = covariance, concentration = 1.5 }
  for name, value in pairs(PRIOR) do
    settings[name] = value
  end
  settings.degrees = (covariance == "full" and columns or 1) + 4
  return settings
end

for _, covariance in ipairs({ "full", "diagonal" }) do
  describe("a Gaussian mixture with " .. covariance .. " covariances", function()
    -- 13 columns take the path through BLAS, and 150 rows end in a short tile.
    for _, columns in ipairs({ 1, 3, 13 }) do
      local rng = sgbl.rng(columns)
      local X = rng:normal(150, columns) * rng:normal(columns, columns) + 3

      it(("is exact for one component of %d columns"):format(columns), function()
        local mixture, fit = fitted(with_prior(1, covariance, columns), X:slice(2))
        local evidence = log_evidence(X:slice(2), covariance)
        assert.near(evidence, fit.final_elbo, 1e-8)
        local predicted = mixture:log_likelihood(X:slice(1, 1))[1]
        assert.near(log_evidence(X, covariance) - evidence, predicted, 1e-8)
      end)

      it(("is exact for two far clusters of %d columns"):format(columns), function()
        -- The labels are certain, so the ELBO is the joint density of the data and those labels.
        local near, far = X:slice(1, 60), X:slice(61) + 1e3
        local settings = with_prior(2, covariance, columns)
        local mixture, fit = fitted(settings, sgbl.concat({ near, far }))
        local lgamma = sgbl.lgamma
        local of_labels = lgamma(61.5) + lgamma(91.5) - lgamma(153) - 2 * lgamma(1.5) + lgamma(3)
        local of_rows = log_evidence(near, covariance) + log_evidence(far, covariance)
        assert.near(of_labels + of_rows, fit.final_elbo, 1e-6)
        assert.near(91.5 / 153, mixture:weights():max(), 1e-12)
        posteriors.assert_warns(fit, "the prior makes up")
      end)

      it(("never lowers the ELBO on %d columns"):format(columns), function()
        local settings = { components = 5, covariance = covariance }
        local _, fit = fitted(settings, X, { iterations = 40, tolerance = 0 })
        assert.is_true((fit.elbo:slice(2) - fit.elbo:slice(1, -2)):min() > -1e-9)
        assert.is_true(fit.elbo[40] > fit.elbo[1])
      end)
    end

    it("has a predictive density that integrates to 1, and draws from it", function()
      local mixture = fitted({ components = 2, covariance = covariance }, (planted(40)))
      local axis, grid = sgbl.range(-25, 35, 0.25), {}
      for index, x in ipairs(axis) do
        grid[index] = sgbl.concat({ axis * 0 + x, axis }, { over = "columns" })
      end
      grid = sgbl.concat(grid)
      local mass = mixture:log_likelihood(grid):exp() / 16
      assert.near(1, mass:sum(), 1e-5)
      assert.near(0, (mixture:transform(grid):t() * mass - mixture:weights()):norm(), 1e-5)
      local own = mixture:log_likelihood((mixture:sample({ count = 20000, seed = 1 })))
      assert.near(
        mass:dot(mixture:log_likelihood(grid)),
        own:mean(),
        Z * own:sd() / math.sqrt(20000)
      )
      local second = (grid ^ 2):t() * mass
      local means, sds = mixture:means()
      for k, weight in ipairs((mixture:weights())) do
        second = second - weight * (means[k] ^ 2 + sds[k] ^ 2 + mixture:covariances()[k]:diag())
      end
      assert.near(0, second:norm(), 1e-2)
    end)
  end)
end

describe("a Gaussian mixture", function()
  local X, labels = planted(3000)

  it("recovers planted components within its error bars, and empties the others", function()
    local mixture, fit = fitted({ components = 5 }, X)
    assert.same({ true, {} }, { fit.converged, fit.warnings })
    local weights, weight_sds = mixture:weights()
    local means, sds = mixture:means()
    local places = mixture:predict(CENTERS)
    for index, k in ipairs(places) do
      assert.near(WEIGHTS[index], weights[k], Z * weight_sds[k])
      assert.near(0, (means[k] - CENTERS[index]):ediv(sds[k]):norm("max"), Z)
      local rows = 3000 * WEIGHTS[index]
      assert.near(1, sds[k][1] * math.sqrt(rows), Z / math.sqrt(rows))
      assert.near(
        0,
        (mixture:covariances()[k] - ROOT:t() * ROOT):norm("max"),
        Z * math.sqrt(2 / rows)
      )
    end
    assert.is_true(mixture:predict(X):eq(places:take(labels)):mean() > 0.999)
  end)

  it("comes to the same optimum by SVI", function()
    local _, best = fitted({ components = 3 }, X)
    local _, fit = fitted({ components = 3 }, X, { batch_size = 300, iterations = 300 })
    -- The last steps, of 0.033, leave 0.033 / 2 * 10 posterior variances in each of 17 values.
    assert.near(best.final_elbo, fit.final_elbo, 17 * 0.165 / 2)
  end)

  it("does not depend on the units, the storage or the threads", function()
    local mixture, fit = fitted({ components = 3 }, X)
    local _, moved = fitted({ components = 3 }, X:emul({ 1e-5, 1e3 }) + { 0, 1e9 })
    assert.near(fit.final_elbo - 3000 * math.log(1e-2), moved.final_elbo, 1e-4)
    assert.near(
      fit.final_elbo,
      select(2, fitted({ components = 3 }, X:to("float"))).final_elbo,
      1e-2
    )
    local threads = sgbl.threads()
    for _, count in ipairs({ 1, 3 }) do
      sgbl.threads(count)
      files.assert_values(mixture:means(), (fitted({ components = 3 }, X:to("sparse")):means()))
    end
    sgbl.threads(threads)
  end)

  it("is stored, and resumes with the same bits", function()
    local scratch <close> = files.scratch()
    for _, options in ipairs({ { tolerance = 0 }, { batch_size = 100 } }) do
      options.iterations = 10
      local whole, fit = fitted({ components = 4 }, X, options)
      options.checkpoint, options.iterations = scratch.path(fit.method .. ".npz"), 4
      local part = fitted({ components = 4 }, X, options)
      options.iterations = 10
      local resumed, rest = fitted({ components = 4 }, X, options)
      files.assert_values(fit.elbo, rest.elbo)
      posteriors.quietly(part.fit, part, X, options)
      for _, mixture in ipairs({ part, scratch.round_trip("mixture.npz", resumed) }) do
        files.assert_values(whole:transform(CENTERS), mixture:transform(CENTERS))
      end
      local other = new({ components = 3, seed = 1 })
      fails("from another run", other.fit, other, X, options)
      assert.is_nil(other.dimension)
    end
  end)

  it("takes repeated rows, collinear columns and fewer rows than components", function()
    local x = sgbl.vector({ 1, 1, 1, 2 })
    local mixture, fit = fitted({ components = 6 }, sgbl.concat({ x, 2 * x }, { over = "columns" }))
    assert.is_true(fit.converged)
    assert.near(1, mixture:transform({ 1e6, -1e6 }):sum(), 1e-12)
  end)

  it("names what is wrong with its data", function()
    local named = X:slice(1, 20):copy():set_labels({ names = { "a", "b" } })
    local mixture = fitted({ components = 2 }, named)
    fails('column "b" is constant', fitted, { components = 2 }, named:copy():set_column("b", 1))
    fails("data[2][1] is", fitted, { components = 2 }, { { 1, 2 }, { 0 / 0, 1 } })
    fails("at least one value", fitted, { components = 2 }, sgbl.zeros(0, 2))
    fails("degrees must be above 3", fitted, { components = 2, degrees = 3 }, named)
    fails("rows of 2 values", mixture.predict, mixture, { { 1, 2, 3 } })
    fails('no column "a"', mixture.predict, mixture, named:columns({ "b" }))
    fails("not fitted", mixture.means, new({ components = 2 }))
    fails(
      "no finite density",
      mixture.predict,
      fitted({ components = 1 }, { 0, 1e-100 }),
      { 1e100 }
    )
  end)
end)

describe("scripts/mixture.lua", function()
  local script = program.absolute("scripts/mixture.lua")

  it("says that it generates data, and finds its components", function()
    local scratch <close> = files.scratch()
    local child = program.run({ script, "--components", "2,3,4" }, { folder = scratch.folder })
    assert.equal(0, child.status, child.stderr)
    assert.matches("generated", child.stdout)
    assert.matches("Chosen: mixture of 3 Gaussians", child.stdout)
    assert.equal(3, sgbl.load(scratch.path("results/mixture.npz")).model.components)
  end)

  it("leaves out the text columns and the incomplete rows of a file", function()
    local scratch <close> = files.scratch()
    scratch.write("own.csv", "name,x\na,0.1\nb,0.3\nc,\nd,9.2\ne,9.1\nf,0\ng,9\n")
    local child = program.run(
      { script, "own.csv", "--components", "2" },
      { folder = scratch.folder }
    )
    assert.equal(0, child.status, child.stderr)
    assert.matches("Left out 1 of %d+ rows, for missing values", child.stdout)
    local written = sgbl.load(scratch.path("results/mixture_rows.csv"))
    assert.same({ 1, 2, 4, 5, 6, 7 }, written:column("row"):totable())
    local components = written:column("component")
    assert.same({ 1, 1, 0, 0, 1, 0 }, components:eq(components[1]):totable())
  end)
end)

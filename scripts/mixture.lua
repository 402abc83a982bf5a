-- Clusters the rows of a table with a Bayesian Gaussian mixture. Run it with --help.
local Report = require("lib.report")
local columns = require("lib.columns")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local model_file = require("lib.model_file")

local MOST_POINTS_DRAWN, MOST_COLUMNS_SHOWN = 5000, 50

local options = inputs.parse("mixture", "Clusters the rows of a table by a Gaussian mixture.", {
  columns.FLAGS.file,
  columns.FLAGS.columns,
  columns.FLAGS.drop,
  {
    "--components",
    flags.COUNTS,
    "The numbers of components to try.",
    default = { 1, 2, 3, 4, 5, 6 },
  },
  {
    "--covariance",
    flags.one_of("full", "diagonal"),
    "The covariance of each component.",
    otherwise = "full; diagonal if there are more columns than rows",
  },
  { "--iterations", flags.COUNT, "The most steps of each fit.", default = 1000 },
  { "--batch-size", flags.COUNT, "Rows in a step, which makes the fit SVI.", otherwise = "all" },
  columns.FLAGS.format,
})
local report <close> = Report.new(options, { "components", "iterations", "elbo", "score" }, 1)

---@param seed integer
---@return sgbl.Array
local function generate(seed)
  print("No file was given, so the data is generated: 2000 rows from 3 Gaussians.")
  local rng = sgbl.rng({ seed, "data" })
  return sgbl.concat({
    rng:multivariate_normal({ 0, 0 }, { { 1, 0.7 }, { 0.7, 1 } }, 1000),
    rng:multivariate_normal({ 4, 0 }, { { 0.5, -0.3 }, { -0.3, 1.5 } }, 600),
    rng:multivariate_normal({ 0, 4 }, { { 1.2, 0 }, { 0, 0.3 } }, 400),
  })
end

---@param X sgbl.Array
---@return sgbl.GaussianMixture
---@return sgbl.VariationalFit
local function best_fit(X)
  local lines, best = {}, nil
  local covariance = options.covariance or X.cols > X.rows and "diagonal" or "full"
  for index, count in ipairs(options.components) do
    local mixture = sgbl.models.gaussian_mixture({ components = count, covariance = covariance })
    local fit = mixture:fit(X, {
      batch_size = options.batch_size,
      iterations = options.iterations,
      seed = options.seed,
      checkpoint = inputs.checkpoint(options, count),
    })
    -- The fit covers one way to number the components, and the evidence counts them all.
    local empty = (mixture:weights() * X.rows):lt(1):sum()
    local score = fit.final_elbo + sgbl.lgamma(count + 1) - sgbl.lgamma(empty + 1)
    lines[index] =
      { components = count, iterations = fit.iterations, elbo = fit.final_elbo, score = score }
    if not best or score > best.score and empty == 0 then
      best = { score = score, mixture = mixture, fit = fit }
    end
  end
  report:add({ rows = lines })
  Report.print(lines, report.columns)
  return best.mixture, best.fit
end

---@param mixture sgbl.GaussianMixture
local function describe(mixture)
  print("\nChosen: " .. tostring(mixture))
  local weights, weight_sds = mixture:weights()
  local means, sds = mixture:means()
  for k, variances in ipairs(mixture:variances()) do
    print(("\nComponent %d: weight %.3f +- %.3f"):format(k, weights[k], weight_sds[k]))
    for j = 1, math.min(means.cols, MOST_COLUMNS_SHOWN) do
      local name = inputs.printable(inputs.name_of(means, j))
      local spread = math.sqrt(variances[j])
      print(("  %s: mean %.6g +- %.2g, sd %.3g"):format(name, means[k][j], sds[k][j], spread))
    end
    if means.cols > MOST_COLUMNS_SHOWN then
      print(("  and %d more columns"):format(means.cols - MOST_COLUMNS_SHOWN))
    end
  end
end

---The first two columns, or the density if there is only one.
---@param X sgbl.Array
---@param mixture sgbl.GaussianMixture
---@return table
local function picture(X, mixture)
  local names = assert(X.names)
  if X.cols == 1 then
    local x = sgbl.linspace(X:min(), X:max(), 400)
    local overlay = { x = x, y = mixture:log_likelihood(x):exp() }
    return { "histogram", X:column(1), density = true, overlay = overlay, xlabel = names[1] }
  end
  local shown = X:take(sgbl.range(1, X.rows, math.ceil(X.rows / MOST_POINTS_DRAWN)))
  local points = { x = shown:column(1), y = shown:column(2), group = mixture:predict(shown) }
  return { "scatter", points, xlabel = names[1], ylabel = names[2] }
end

---@param mixture sgbl.GaussianMixture
---@param X sgbl.Array
---@param rows sgbl.Array their numbers in the file
local function apply(mixture, X, rows)
  local components, probabilities = mixture:predict(X)
  local densities = mixture:log_likelihood(X)
  print(("\nMean log-likelihood of %d rows: %.4f"):format(X.rows, densities:mean()))
  report:save_rows({
    { "row", rows },
    { "component", components },
    { "probability", probabilities },
    { "log_likelihood", densities },
  })
end

if options.load then
  local needed = { model = "sgbl.GaussianMixture", layout = "table" }
  local stored = model_file.load(options, needed, columns.FORMAT)
  local X = columns.match(inputs.file_to_apply(options), options, stored.layout)
  apply(stored.model, columns.complete_rows(X))
  return
end

local data = options.file and columns.read(options.file, options)
  or columns.as_table("generated", generate(options.seed))
local numeric = columns.without(columns.choose(data, options), "text or constant", function(values)
  return values:levels() or columns.is_constant(values)
end)
local X, rows = columns.complete_rows(numeric)
local mixture, fit = best_fit(X)
describe(mixture)
apply(mixture, X, rows)
model_file.save(options, { model = mixture, layout = columns.layout(data, X) }, columns.FORMAT)
local trace = { "lines", { y = fit.elbo }, xlabel = "iteration", ylabel = "ELBO" }
report:plot({ picture(X, mixture), trace }, {})

-- Clusters the rows of a table with a Bayesian Gaussian mixture. Run it with --help.
local Report = require("lib.report")
local argparse = require("argparse")
local flags = require("lib.flags")
local fs = require("sgbl.native.fs")
local inputs = require("lib.inputs")

local MOST_POINTS_DRAWN = 5000

---@return table
local function parse()
  local description = "Fits Gaussian mixtures by variational Bayes and keeps the best. Writes the "
    .. "model, each row's component and a figure."
  local parser = argparse("sgbl scripts/mixture.lua", description):help_max_width(80)
  parser
    :argument(
      "file",
      "A table with one observation in each row: CSV, NPY, ... (default: generated)"
    )
    :args("?")
  parser
    :option("--columns", "Names or positions, separated by commas. (default: all the numeric ones)")
    :convert(flags.list_of(tostring))
  inputs.add_drop(parser)
  parser
    :option("--components", "Numbers of components to try, separated by commas.", "1,2,3,4,5,6")
    :convert(flags.list_of(flags.integer_from("--components", 1)))
  parser:option("--covariance", "Of each component.", "full"):choices({ "full", "diagonal" })
  parser
    :option("--batch-size", "Fit by SVI, with this many rows in a step. (default: batch VB)")
    :convert(flags.integer_from("--batch-size", 1))
  parser:option("--iterations", "At most.", "1000"):convert(flags.integer_from("--iterations", 1))
  return inputs.parse(parser, "mixture")
end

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
---@param options table
---@return integer[]
local function choose_columns(X, options)
  local columns, is_dropped = {}, inputs.dropped(X, options)
  for index = 1, options.columns and #options.columns or X.cols do
    local col = options.columns and inputs.find_column(X, options.columns[index]) or index
    local known = X:column(col)
    known = known[~known:isnan()]
    if X:levels(col) or #known == 0 or known:min() == known:max() then
      local name = inputs.printable(inputs.name_of(X, col))
      print(("Left out column %s: it is text or constant."):format(name))
    elseif not is_dropped[col] then
      columns[#columns + 1] = col
    end
  end
  return columns
end

---@param options table
---@return sgbl.Array X
---@return sgbl.Array rows their positions in the file
local function read(options)
  local X = options.file and inputs.load(options.file, nil, options.read) or generate(options.seed)
  if not require("sgbl.check").is_array(X) then
    inputs.refuse("%s holds no single table of numbers", options.file)
  end
  X = X.is_vector and X:as_column() or X:to("double")
  local columns = choose_columns(X, options)
  if #columns == 0 then
    inputs.refuse("%s has no numeric column that varies", options.file)
  end
  X = X:columns(columns)
  local rows = X:isnan():any({ over = "columns" }):eq(0):find()
  if #rows < X.rows then
    print(("Left out %d rows with missing values."):format(X.rows - #rows))
  end
  return X:take(rows), rows
end

---@param X sgbl.Array
---@param options table
---@return sgbl.GaussianMixture
---@return sgbl.VariationalFit
local function best_fit(X, options)
  local lines, best = {}, nil
  for index, count in ipairs(options.components) do
    local mixture =
      sgbl.models.gaussian_mixture({ components = count, covariance = options.covariance })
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
      { components = count, iterations = fit.iterations, ELBO = fit.final_elbo, score = score }
    if not best or score > best.score and empty == 0 then
      best = { score = score, mixture = mixture, fit = fit }
    end
  end
  Report.print(lines, { "components", "iterations", "ELBO", "score" })
  return best.mixture, best.fit
end

---@param mixture sgbl.GaussianMixture
local function describe(mixture)
  print("\nChosen: " .. tostring(mixture))
  local weights, weight_sds = mixture:weights()
  local means, sds = mixture:means()
  for k, covariance in ipairs(mixture:covariances()) do
    print(("\nComponent %d: weight %.3f +- %.3f"):format(k, weights[k], weight_sds[k]))
    for j = 1, means.cols do
      local name = inputs.printable(inputs.name_of(means, j))
      local spread = math.sqrt(covariance[j][j])
      print(("  %s: mean %.6g +- %.2g, sd %.3g"):format(name, means[k][j], sds[k][j], spread))
    end
  end
end

---The first two columns, or the density if there is only one.
---@param X sgbl.Array
---@param mixture sgbl.GaussianMixture
---@return table
local function picture(X, mixture)
  local names = X.names or { "column 1", "column 2" }
  if X.cols == 1 then
    local x = sgbl.linspace(X:min(), X:max(), 400)
    local overlay = { x = x, y = mixture:log_likelihood(x):exp() }
    return { "histogram", X:column(1), density = true, overlay = overlay, xlabel = names[1] }
  end
  local shown = X:take(sgbl.range(1, X.rows, math.ceil(X.rows / MOST_POINTS_DRAWN)))
  local points = { x = shown:column(1), y = shown:column(2), group = mixture:predict(shown) }
  return { "scatter", points, xlabel = names[1], ylabel = names[2] }
end

local options = parse()
local X, rows = read(options)
fs.make_directories(options.out)
local mixture, fit = best_fit(X, options)
describe(mixture)

local stem = options.out .. "/mixture"
local components, probabilities = mixture:predict(X)
local columns = { rows, components, probabilities, mixture:log_likelihood(X) }
local names = { "row", "component", "probability", "log_density" }
sgbl.save(stem .. ".npz", mixture)
sgbl.save(stem .. ".csv", sgbl.concat(columns, { over = "columns" }):set_labels({ names = names }))
print(("\nModel: %s.npz\nRows: %s.csv"):format(stem, stem))

local trace = { "lines", { y = fit.elbo }, xlabel = "iteration", ylabel = "ELBO" }
sgbl.plot.panels({ picture(X, mixture), trace }, { file = stem .. ".png" })
print("Figure: " .. stem .. ".png")

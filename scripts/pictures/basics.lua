-- Arrays, random numbers and optimizers.
local pictures = {}

function pictures.arrays()
  local A = sgbl.zeros(4, 7)
  A[2] = sgbl.ones(7)
  A:set_column(6, A:column(6) + 2)
  local function sums(over, xlabel)
    local values = A:sum({ over = over })
    return {
      "scatter",
      { y = values, style = "stems", width = 2 },
      title = ('A:sum{ over = "%s" }'):format(over),
      xlabel = xlabel,
      xrange = { 0.5, #values + 0.5 },
      yrange = { 0, 10 },
    }
  end
  return {
    { "heatmap", A, title = "A", xlabel = "column", ylabel = "row" },
    sums("rows", "column"),
    sums("columns", "row"),
  }, { size = { 7.5, 2.2 } }
end

---@param title string
---@param draws sgbl.Array
---@param distribution sgbl.Distribution
---@return table panel
local function under_density(title, draws, distribution)
  local x = sgbl.linspace(draws:min(), draws:max(), 200)
  local curve = { x = x, y = sgbl.exp(distribution:log_pdf(x)) }
  return { "histogram", draws, title = title, overlay = curve, density = true, bins = 30 }
end

function pictures.random()
  local rng, dist = sgbl.rng(1), sgbl.dist
  return {
    under_density("10 + 2 * rng:normal(n)", 10 + 2 * rng:normal(5000), dist.normal(10, 2)),
    under_density("rng:gamma(3, 2, n)", rng:gamma(3, 2, 5000), dist.gamma(3, 2)),
    under_density("rng:beta(2, 5, n)", rng:beta(2, 5, 5000), dist.beta(2, 5)),
  }, { size = { 7.5, 2.2 } }
end

function pictures.optimizers()
  local rng = sgbl.rng(1)
  local gradient = rng:normal(30, 10):emul(10 ^ sgbl.linspace(0, -2, 10))
  local direction = sgbl.optim.sharp(gradient) / math.sqrt(gradient.rows * gradient.cols)
  local spectra = {
    { y = gradient:singular_values(), label = "gradient" },
    { y = direction:singular_values(), label = "SSD's direction" },
  }

  -- With a gradient of -1 and a rate of 1, each step of SGD is the schedule's multiplier.
  local schedules = {}
  for position, name in ipairs({ "linear", "cosine", "polynomial", "exponential" }) do
    local x, steps = sgbl.zeros(1), {}
    local schedule = { name, iterations = 100, warmup = 10 }
    local sgd = sgbl.optim.sgd({ x = x }, { learning_rate = 1, schedule = schedule })
    for step = 1, 100 do
      x[1] = 0
      sgd:step({ x = -sgbl.ones(1) })
      steps[step] = x[1]
    end
    schedules[position] = { y = steps, label = name }
  end
  return {
    { "scatter", spectra, xlabel = "index", ylabel = "singular value", logy = true },
    {
      "lines",
      schedules,
      xlabel = "step",
      ylabel = "multiplier",
      legend = "top right",
      xrange = { 0, 120 },
    },
  }
end

return pictures

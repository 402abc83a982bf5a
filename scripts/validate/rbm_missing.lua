-- Missing values on clustered data, where chains stick, against exact answers.
--
--   sgbl scripts/validate/rbm_missing.lua DATA_FOLDER [SEED]
local folder = assert(arg[1], "give the folder that holds density/")
local NAN, ROWS, IDLE_UNITS = 0 / 0, 40, 20
local SEED = math.tointeger(arg[2] or 2)
local passed = true

---@param is_good boolean
---@param format string
---@param ... any
local function report(is_good, format, ...)
  print(format:format(...) .. (is_good and "" or "  FAILED"))
  passed = passed and is_good
end

---The same distribution, with units that are never on and that put an exact sum out of reach.
---@param rbm sgbl.Rbm
---@return sgbl.Rbm
local function padded(rbm)
  return sgbl.rbm.new({
    weights = sgbl.concat(
      { rbm.weights, sgbl.zeros(rbm.visible, IDLE_UNITS) },
      { over = "columns" }
    ),
    visible_bias = rbm.visible_bias,
    hidden_bias = sgbl.concat({ rbm.hidden_bias, sgbl.zeros(IDLE_UNITS) - 40 }),
  })
end

---Annealed answers for a model of the mushrooms, beside the sums over its 14 hidden units.
local function compare_with_sums()
  local train = sgbl.load(folder .. "/density/mushrooms.train.csv.gz"):set_labels({})
  local test = sgbl.load(folder .. "/density/mushrooms.test.csv.gz"):set_labels({}):slice(1, ROWS)
  local rbm = sgbl.rbm.new({ visible = train.cols, hidden = 14, seed = 1 })
  rbm:fit(train, { iterations = 2000, weight_decay = 1e-4, evaluate_every = false, seed = 1 })
  local large, rng = padded(rbm), sgbl.rng(1)
  for _, mask in ipairs({
    { "half at random", rng:bernoulli(0.5, ROWS, test.cols) },
    { "90% at random", rng:bernoulli(0.9, ROWS, test.cols) },
    { "all but the first 20", sgbl.zeros(ROWS, test.cols) + sgbl.range(test.cols):gt(20) },
  }) do
    local X = sgbl.where(mask[2]:eq(1), NAN, test)
    local _, exact = rbm:impute(X)
    local _, annealed = large:impute(X, { tolerance = 0.02 })
    local gaps = (annealed.probabilities - exact.probabilities):abs():max({ over = "columns" })
    local nats = large:free_energy(X, { tolerance = 0.02 }) - rbm:free_energy(X)
    local format =
      "%-20s a row's worst probability is off by %.3f (%.3f at most), its likelihood by %.2f"
    report(
      gaps:max() < 0.1 and nats:norm("max") < 0.5,
      format,
      mask[1],
      gaps:mean(),
      gaps:max(),
      nats:abs():mean()
    )
  end
end

---Three clusters show in 60 columns, which most rows lack, and sway a few others. Rows whose holes
---stuck in any one cluster would hide that sway.
local function learn_a_weak_link()
  local rng, rows = sgbl.rng(SEED), 3000
  local centers = sgbl.concat(
    { 0.05 + 0.9 * rng:bernoulli(0.5, 3, 60):to("double"), 0.25 + 0.5 * sgbl.eye(3) },
    { over = "columns" }
  )
  local clusters = rng:categorical({ 0.6, 0.3, 0.1 }, rows)
  local X = rng:bernoulli(centers:take(clusters)):to("double")
  local is_hidden = rng:bernoulli(0.7, rows):outer(sgbl.range(63):le(60):to("double"))
  local rbm = sgbl.rbm.new({ visible = 63, hidden = 12, seed = 1 })
  rbm:fit(sgbl.where(is_hidden:eq(1), NAN, X), { evaluate_every = false, seed = 1 })
  local _, details = rbm:impute(sgbl.where(sgbl.range(63):gt(60), NAN, X))
  local links = sgbl.zeros(3)
  for cluster = 1, 3 do
    links[cluster] = details.probabilities:column(60 + cluster):take(clusters:eq(cluster)):mean()
  end
  local format = "links of 0.75 with 70%% of the rows blank: %.3f, %.3f and %.3f"
  report(
    (links - 0.75):ediv({ 0.06, 0.08, 0.14 }):norm("max") < 1,
    format,
    links[1],
    links[2],
    links[3]
  )
  local samples = rbm:sample({ count = 4000, seed = 1 })
  local gap = (samples:mean({ over = "rows" }) - X:mean({ over = "rows" })):norm("max")
  report(gap < 0.06, "the worst column mean of its samples is off by %.3f", gap)
end

compare_with_sums()
learn_a_weak_link()
print(passed and "passed" or "FAILED")
os.exit(passed)

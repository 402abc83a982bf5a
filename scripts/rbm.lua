-- A restricted Boltzmann machine on a table: its likelihood, and each row's features and blanks.
local Report = require("lib.report")
local columns = require("lib.columns")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local model_file = require("lib.model_file")
local rbm_axes = require("lib.rbm_axes")
local rbm_data = require("lib.rbm_data")
local rbm_results = require("lib.rbm_results")

local VALIDATION_SHARE, SCORES = 0.1, 20
local INCHES_A_NAME, LEAST_HEIGHT, MOST_HEIGHT = 0.2, 4, 9
local MOST_ROWS_DRAWN = 1000

local options = inputs.parse("rbm", "Fits an RBM to a table, and fills in its blanks.", {
  columns.FLAGS.file,
  columns.FLAGS.columns,
  columns.FLAGS.drop,
  { "--test", flags.SHARE, "The share of the rows to hold out.", default = 0.2 },
  {
    "--bins",
    flags.integer_from(2),
    "Cut each column of numbers into so many ranges, and take those as categories.",
  },
  { "--hidden", flags.COUNT, "Hidden units.", default = 16 },
  {
    "--iterations",
    flags.COUNT,
    "Updates. The best model on the way is kept.",
    otherwise = "5 for each row, from 1000 to 5000",
  },
  {
    "--visible-sd",
    flags.POSITIVE,
    "For real numbers: a unit's noise, in sds of its column.",
    otherwise = "learned",
  },
  columns.FLAGS.format,
})
local report <close> = Report.new(options, { "model", "train_ll", "test_ll", "stderr" }, 1)

---@return sgbl.Array
local function generate()
  print("No file was given, so the data is generated: 2000 rows from an RBM with 4 hidden units.")
  local seed = { options.seed, "data" }
  local weights = 1.5 * sgbl.rng(seed):normal(20, 4)
  local truth = sgbl.rbm.new({
    weights = weights,
    visible_bias = -weights:sum({ over = "columns" }) / 2,
    hidden_bias = -weights:sum({ over = "rows" }) / 2,
  })
  return columns.as_table("generated", truth:sample({ count = 2000, seed = seed }))
end

---Writes what the model says of each row, after the columns `parts`.
---@param stored table
---@param X sgbl.Array
---@param parts table[]
---@return sgbl.Array log_likelihoods
local function apply(stored, X, parts)
  local scores = rbm_results.add(parts, stored, X)
  report:save_rows(parts)
  return scores
end

if options.load then
  local needed = { model = "sgbl.Rbm", layout = "table", coding = "table", log_z = "number" }
  local stored = model_file.load(options, needed, rbm_data.FORMAT)
  if stored.format < rbm_data.FORMAT then
    rbm_data.upgrade(stored)
  end
  local X = rbm_data.finite(columns.match(inputs.file_to_apply(options), options, stored.layout))
  local scores = columns.blaming(options.file, apply, stored, X, { { "row", sgbl.range(X.rows) } })
  print(("Mean log-likelihood of %d rows: %.4f"):format(#scores, scores:mean()))
  return
end

local data = options.file and columns.read(options.file, options) or generate()
local chosen = rbm_data.finite(columns.choose(data, options, nil, true))
local train, test, is_held_out = inputs.split(chosen.rows, options.test, options.seed)
-- A small table is soon overfitted, so some training rows choose the update whose model is kept.
local fitted, validation = inputs.split(#train, VALIDATION_SHARE, options.seed + 1)
fitted, validation = train:take(fitted), train:take(validation)
local X = columns.without(chosen, "constant", columns.is_constant)
X = columns.without(X, "blank in all the training rows", function(values)
  return values:take(fitted):isnan():all()
end)

local coding, units = rbm_data.choose_coding(X, train, options.bins)
local V, reals = rbm_data.encode(X, coding), rbm_data.real_columns(coding)
if options.visible_sd and #reals == 0 then
  inputs.refuse("--visible-sd is for real numbers, but no column is taken as such")
end
local are_independent = false
if not options.visible_sd then
  coding.axes, are_independent = rbm_axes.choose(V:take(fitted), reals)
end
-- Hidden bits will do for uncorrelated real units alone. They miss the weak links of those to a
-- column of another kind, so the library's choice stands there.
local will_bits_do = (coding.axes or are_independent) and #reals == V.cols
local U = rbm_axes.turn(V, coding.axes)
local rbm = sgbl.rbm.new({
  data = U,
  hidden_units = (will_bits_do or options.visible_sd) and "binary" or nil,
  column_units = units,
  hidden = options.hidden,
  visible_sd = options.visible_sd,
  seed = options.seed,
})
print(("%d rows to train on, and %d held out."):format(#train, #test))
print(rbm)
if coding.axes then
  print("The real units lie along the principal axes of their columns.")
end

local iterations = options.iterations or math.min(math.max(5 * #train, 1000), 5000)
local fit = rbm:fit(U:take(fitted), {
  iterations = iterations,
  validation = U:take(validation),
  evaluate_every = math.ceil(iterations / (rbm.hidden_units == "binary" and SCORES or SCORES / 2)),
  patience = SCORES + 1,
  seed = options.seed,
  checkpoint = inputs.checkpoint(options),
})
local log_z, info = rbm:log_z({ data = U:take(train), seed = options.seed })
local stored = { model = rbm, layout = columns.layout(data, X), coding = coding, log_z = log_z }
model_file.save(options, stored, rbm_data.FORMAT)
local scores = apply(stored, X, { { "row", sgbl.range(X.rows) }, { "held_out", is_held_out } })
local jacobians = rbm_data.log_jacobians(X, coding)

---@param name string
---@param values sgbl.Array for each row
---@param log_z_stderr number
local function add_score(name, values, log_z_stderr)
  local held = values:take(test)
  local stderr = #held > 1 and math.sqrt(held:variance() / #held + log_z_stderr ^ 2) or math.huge
  local row = { model = name, train_ll = values:take(train):mean(), test_ll = held:mean() }
  row.stderr = stderr
  report:add({ rows = { row } })
end

local baseline = rbm_results.baseline(rbm, V, train) + jacobians
add_score("independent columns", baseline, 0)
add_score("RBM", scores, info.stderr)
add_score("gain", scores - baseline, info.stderr)
print(("\nLog-likelihood of a row in nats, after %d updates:"):format(fit.best_iteration))
report:print_last_rows("%.3f")

-- The fit sees no real column of a row that has a blank on the axes.
for _, col in ipairs(coding.axes and reals or {}) do
  local is_hidden = U:column(col):isnan()
  V:set_column(col, sgbl.where(is_hidden, 0 / 0, V:column(col)))
  jacobians[is_hidden] = 0
end
local x, trained, validated = {}, {}, {}
for index, entry in ipairs(fit.history) do
  x[index], trained[index] = entry.iteration, entry.train_ll + jacobians:take(fitted):mean()
  validated[index] = entry.validation_ll + jacobians:take(validation):mean()
end
local level = (rbm_results.baseline(rbm, V, fitted) + jacobians):take(validation):mean()
local curves = {
  { x = x, y = trained, label = "training" },
  { x = x, y = validated, label = "validation" },
  { x = { 0, x[#x] }, y = { level, level }, label = "independent", dash = "dashed" },
}
local named = rbm_axes.weights(rbm, coding.axes):set_labels({ row_names = rbm:input_names() })
local title = "Weights"
if named.rows > MOST_ROWS_DRAWN then
  local order = (named ^ 2):sum({ over = "columns" }):argsort({ descending = true })
  named = named:take(order:slice(1, MOST_ROWS_DRAWN):sort())
  title = ("The %d rows with the largest weights"):format(MOST_ROWS_DRAWN)
end
local weights = { "heatmap", named, title = title, colormap = "diverging" }
weights.xlabel = "hidden unit"
local learning = { "lines", curves, xlabel = "updates", ylabel = "mean log-likelihood (nats)" }
local height = math.min(math.max(1 + INCHES_A_NAME * named.rows, LEAST_HEIGHT), MOST_HEIGHT)
report:plot({ learning, weights }, { size = { 12, height } })

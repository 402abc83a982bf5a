-- From an alignment to a model of the family, contacts, mutation scores and new sequences.
local Report = require("lib.report")
local family_outputs = require("lib.family_outputs")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local model_file = require("lib.model_file")
local planted_family = require("lib.planted_family")

local sequences = sgbl.sequences

local ONLY_AT_THE_END = 2147483647

---@type FlagValue
local UNIT_AT_VALUE = {
  placeholder = "UNIT=VALUE",
  expected = "a hidden unit and its value, such as 7=2.5",
  read = function(text)
    local unit, value = text:match("^(%d+)%s*=(.+)$")
    unit, value = unit and flags.COUNT.read(unit), value and tonumber(value)
    return unit and value and math.abs(value) < math.huge and { unit, value } or nil
  end,
}

local DESCRIPTION =
  "Fits an RBM to a family of proteins or RNA, and finds contacts and new members."
local options = inputs.parse("protein", DESCRIPTION, {
  inputs.file_flag("An alignment, such as a FASTA, A2M or Stockholm file."),
  { "--hidden", flags.COUNT, "Hidden units.", otherwise = "100, or 12 for generated data" },
  {
    "--hidden-units",
    flags.one_of("drelu", "relu", "gaussian", "binary", "spin"),
    "Their kind.",
    default = "drelu",
  },
  { "--iterations", flags.COUNT, "Updates.", otherwise = "as for Rbm:fit" },
  {
    "--test",
    flags.SHARE_OR_ZERO,
    "The share of the family that a second fit leaves out, to be scored on; 0 for none.",
    default = 0.2,
  },
  {
    "--reference",
    flags.text("NAME"),
    "The sequence whose mutations are scored, by name or number.",
    default = "1",
    with_load = true,
  },
  { "--count", flags.integer_from(0), "New sequences.", default = 100, with_load = true },
  {
    "--hold",
    flags.list_of(UNIT_AT_VALUE, { adds_up = true }),
    "Keep hidden units at these values in the new sequences.",
    otherwise = "none",
    with_load = true,
  },
  {
    "--gibbs-steps",
    flags.COUNT,
    "Make them by so many sweeps from members of the family, which is quicker.",
    otherwise = "true samples",
    with_load = true,
  },
  {
    "--format",
    flags.text("NAME"),
    "The format of the file, such as a2m.",
    otherwise = "from its name",
    with_load = true,
  },
})
local COLUMNS = { "model", "train_ll", "test_ll", "stderr" }
local report <close> = Report.new(options, COLUMNS, 1, nil, family_outputs.FILES)

---@param like? sgbl.Rbm whose alphabet the file is read in
---@return sgbl.Array
local function read_alignment(like)
  local path = options.file
  local family = inputs.load(path, { format = options.format, like = like }, options.read)
  if type(family) ~= "userdata" or not sequences.alphabet(family) then
    inputs.refuse("%s is no alignment; --format fasta, a2m or stockholm reads it as one", path)
  end
  return family --[[@as sgbl.Array]]
end

if options.load then
  local stored = model_file.load(options, { model = "sgbl.Rbm" })
  inputs.file_to_apply(options)
  local family = read_alignment(stored.model)
  if family.cols ~= stored.model.visible then
    local format = "%s has %d sites, but the model has %d"
    inputs.refuse(format, options.file, family.cols, stored.model.visible)
  end
  local request = family_outputs.request(options, family, stored.model)
  family_outputs.rows(report, stored, family)
  family_outputs.mutations(report, stored.model, request)
  family_outputs.samples(report, stored.model, request)
  return
end

if not options.file then
  print("No file was given, so the data is generated: a family whose contacts form a hairpin.")
end
local family = options.file and read_alignment() or planted_family.hairpin(options.seed)
local fresh = sgbl.rbm.new({
  visible = family.cols,
  visible_units = "categorical",
  categories = #sequences.alphabet(family),
  hidden = options.hidden or options.file and 100 or 12,
  hidden_units = options.hidden_units,
  seed = options.seed,
})
local request = family_outputs.request(options, family, fresh)
local weights = sequences.weights(family)
local sizes = "%d sequences of %d sites, worth %.0f once close relatives are counted as one."
print(sizes:format(family.rows, family.cols, weights:sum()))
if sequences.clusters(family):max() < 2 and options.test > 0 then
  inputs.refuse("all the sequences are close relatives, so none can be held out; give --test 0")
end

---@param rows sgbl.Array their numbers
---@param run? string names its checkpoint
---@return { model: sgbl.Rbm, log_z: number? }
---@return number? log_z_stderr
local function fit(rows, run)
  local rbm = fresh:copy()
  local history = rbm:fit(family:take(rows), {
    row_weights = weights:take(rows),
    iterations = options.iterations,
    validation = family:slice(1, 1),
    evaluate_every = ONLY_AT_THE_END,
    seed = options.seed,
    checkpoint = inputs.checkpoint(options, run),
  }).history
  -- The fit's own score gives log Z far sooner than `rbm:log_z`, and closely enough.
  local last = history[#history]
  local log_z = last and sequences.score(rbm, family[1]) - last.validation_ll
  return { model = rbm, log_z = log_z }, last and last.stderr
end

---Under independent sites, with one made-up sequence spread over the letters.
---@param train sgbl.Array
---@return sgbl.Array log_likelihoods
local function baseline(train)
  local total = weights:take(train):sum()
  local shares = sequences.frequencies(family:take(train), { row_weights = weights:take(train) })
  local logs = ((total * shares + 1 / shares.cols) / (total + 1)):log()
  local scores = sgbl.zeros(family.rows)
  for site = 1, family.cols do
    scores = scores + logs[site]:copy():set_labels({}):take(family:column(site):codes())
  end
  return scores
end

---Relatives count as one in the means. Their errors go together, as those of a cluster.
local function report_held_out()
  local is_held_out = sequences.split(family, { test = options.test, seed = options.seed })
  ---@cast is_held_out sgbl.Array
  local train, test = (~is_held_out):find(), is_held_out:find()
  local stored, log_z_stderr = fit(train, "test")
  if not log_z_stderr then
    return
  end
  local scores = sequences.score(stored.model, family, { log_z = stored.log_z })
  local independent, clusters = baseline(train), sequences.clusters(family:take(test))

  ---@param name string
  ---@param values sgbl.Array for each sequence
  ---@param shared_stderr number
  local function add(name, values, shared_stderr)
    local shares = weights:take(test) / weights:take(test):sum()
    local mean, errors = values:take(test):dot(shares), sgbl.zeros(clusters:max())
    for row, cluster in ipairs(clusters) do
      errors[cluster] = errors[cluster] + shares[row] * (values[test[row]] - mean)
    end
    local variance = #errors > 1 and errors:dot(errors) * #errors / (#errors - 1) or math.huge
    local row = { model = name, test_ll = mean, stderr = math.sqrt(variance + shared_stderr ^ 2) }
    row.train_ll = values:take(train):dot(weights:take(train)) / weights:take(train):sum()
    report:add({ rows = { row } })
  end
  add("independent sites", independent, 0)
  add("RBM", scores, log_z_stderr)
  add("gain", scores - independent, log_z_stderr)
  print(("\nLog-likelihood of a sequence in nats, with %d held out:"):format(#test))
  report:print_last_rows("%.3f")
end

if options.test > 0 then
  report_held_out()
end
local stored = fit(sgbl.range(family.rows))
model_file.save(options, stored)
family_outputs.rows(report, stored, family, weights)
family_outputs.contacts(report, stored.model, family, weights)
family_outputs.logos(report, stored.model, family, weights)
family_outputs.mutations(report, stored.model, request)
family_outputs.samples(report, stored.model, request)

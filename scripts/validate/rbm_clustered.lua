-- The default `fit` on clustered and small data, seed by seed: its test likelihood, the means and
-- cluster shares of its samples, and, where the exact log Z is at hand, the estimates of it.
-- Finished fits are kept in --out, so a run that is stopped goes on where it was.
local fs = require("sgbl.native.fs")
local join = require("sgbl.base.join")

local parser = require("argparse")("sgbl scripts/validate/rbm_clustered.lua")
parser:argument("data", "The folder that holds genomes/, density/ and tables/.")
parser:option("--cases", "A Lua pattern that their names, such as dna-100, must match.", "")
parser:option("--seeds", "Separated by commas.", "1,2,3,4,5")
parser:option("--out", "A folder for the fitted models.", "results/rbm_clustered")
local options = parser:parse()

local LARGEST_MEAN_ERROR, LARGEST_SHARE_ERROR, LARGEST_LOG_Z_ERROR = 0.05, 0.03, 0.3
local LEAST_COVERAGE, SAMPLES, EXACT_UNITS, IDLE_UNITS = 0.9, 4000, 20, 20
local BY_ROW, BY_COLUMN = { over = "rows" }, { over = "columns" }

---@class ClusteredCase
---@field data string
---@field hidden integer
---@field target? number the least test log-likelihood
---@field beats? string the case whose likelihood it must pass
---@field checks_means? boolean
---@field clusters? integer whose shares are checked
---@field tuned? table options that were chosen on the validation file
---@field is_one_hot? boolean whether runs of columns are to be fitted as categorical units

---@type ClusteredCase[]
local CASES = {
  { data = "mushrooms", hidden = 16, target = -14.4, checks_means = true },
  { data = "planted", hidden = 16, checks_means = true },
  { data = "plants", hidden = 100, target = -12.9 },
  { data = "dna", hidden = 100, target = -83.5 },
  { data = "mushrooms", hidden = 100, target = -10.3, checks_means = true },
  { data = "nips", hidden = 100, target = -273 },
  { data = "genomes", hidden = 20, target = -402, checks_means = true },
  { data = "genomes", hidden = 100, beats = "genomes-20", clusters = 3 },
  { data = "dna", hidden = 200, target = -82.31, tuned = { l1 = 0.004, gibbs_steps = 5 } },
  {
    data = "mushrooms",
    hidden = 30,
    target = -9.68,
    is_one_hot = true,
    tuned = { iterations = 15000, l1 = 3e-4, weight_decay = 0, gibbs_steps = 10 },
  },
  { data = "plants", hidden = 20 },
  { data = "dna", hidden = 20 },
  { data = "nips", hidden = 20 },
}

---Six centers of 120 bits with weights from a half down to a hundredth, and a tenth flipped.
---@param seed integer
---@return sgbl.Array
local function planted(seed)
  local rng = sgbl.rng({ seed, "planted" })
  local centers = rng:bernoulli(0.5, 6, 120):to("double")
  local members = rng:categorical({ 0.5, 0.25, 0.12, 0.08, 0.04, 0.01 }, 12000)
  return centers:take(members):ne(rng:bernoulli(0.1, 12000, 120))
end

---@param name string
---@param seed integer
---@return sgbl.Array train
---@return sgbl.Array test
local function load_data(name, seed)
  if name == "planted" then
    local rows = planted(seed)
    return rows:slice(1, 10000), rows:slice(10001, 12000)
  elseif name == "genomes" then
    local rows = sgbl.load(options.data .. "/genomes/snp805.csv.gz"):to("bits")
    local is_held_out = sgbl.rng(1):permutation(rows.rows):le(1000)
    return rows[~is_held_out], rows[is_held_out]
  end
  local stem = ("%s/density/%s."):format(options.data, name)
  return sgbl.load(stem .. "train.csv.gz"):to("bits"), sgbl.load(stem .. "test.csv.gz"):to("bits")
end

---Turns each run of columns in which every training row has a single 1 into a column of codes.
---No two rows of bits get the same codes, so their likelihoods compare with those of the bits.
---@param train sgbl.Array
---@param test sgbl.Array
---@return sgbl.Array train
---@return sgbl.Array test
local function as_codes(train, test)
  local rows, codes, first = sgbl.concat({ train, test }):to("double"), {}, 1
  for last = 1, rows.cols do
    local run = rows:columns(sgbl.range(first, last))
    local ones = run:sum(BY_COLUMN)
    if ones:slice(1, train.rows):ge(1):all() then
      assert(ones:eq(1):all(), "the columns are not one-hot")
      codes[#codes + 1], first = run:argmax(BY_COLUMN):as_column(), last + 1
    end
  end
  assert(first > rows.cols, "the last columns are not one-hot")
  rows = sgbl.concat(codes, BY_COLUMN)
  return rows:slice(1, train.rows), rows:slice(train.rows + 1, rows.rows)
end

local passed, estimates, covered, scores = true, 0, 0, {}

---@param holds boolean
---@param format string
---@param ... any
local function report(holds, format, ...)
  io.write("; ", format:format(...), holds and "" or " FAILED")
  passed = passed and holds
end

---The share of each cluster among the samples less that among the rows, at its largest. The
---clusters are those of a mixture on the two leading principal components.
---@param train sgbl.Array
---@param samples sgbl.Array
---@param count integer
---@return number
local function share_error(train, samples, count)
  local mean = train:mean(BY_ROW)
  local _, _, axes = (train:slice(1, 1000):to("double") - mean):svd()
  local leading = axes:slice(1, 2):t()
  local points, drawn = (train:to("double") - mean) * leading, (samples - mean) * leading
  local mixture = sgbl.models.gaussian_mixture({ components = count, seed = 1 })
  mixture:fit(points)
  local real, made, largest = mixture:predict(points), mixture:predict(drawn), 0
  for cluster = 1, count do
    largest = math.max(largest, math.abs(real:eq(cluster):mean() - made:eq(cluster):mean()))
  end
  return largest
end

---Estimates log Z with the ladder and the data, and with neither: idle units hide that the model is
---small, and each doubles Z.
---@param rbm sgbl.Rbm
---@param train sgbl.Array
---@param seed integer
local function check_estimates(rbm, train, seed)
  local exact, largest = rbm:log_z({ method = "exact" }), 0
  local padded = sgbl.rbm.new({
    weights = sgbl.concat({ rbm.weights, sgbl.zeros(rbm.visible, IDLE_UNITS) }, BY_COLUMN),
    visible_bias = rbm.visible_bias,
    hidden_bias = sgbl.concat({ rbm.hidden_bias, sgbl.zeros(IDLE_UNITS) }),
  })
  for run = 1, 4 do
    local is_blind = run > 2
    local settings = { method = "ais", data = not is_blind and train or nil, seed = { seed, run } }
    local log_z, info = (is_blind and padded or rbm):log_z(settings)
    local miss = math.abs(log_z - exact - (is_blind and IDLE_UNITS * math.log(2) or 0))
    estimates, covered = estimates + 1, covered + (miss <= 1.96 * info.stderr and 1 or 0)
    largest = math.max(largest, miss)
  end
  report(largest <= LARGEST_LOG_Z_ERROR, "log Z within %.2f", largest)
end

---@param name string
---@param case ClusteredCase
---@param train sgbl.Array
---@param seed integer
---@return { rbm: sgbl.Rbm, fit: sgbl.RbmFit }
local function fitted(name, case, train, seed)
  local path = ("%s/%s-seed%d.npz"):format(options.out, name, seed)
  if not fs.exists(path) then
    local rbm = sgbl.rbm.new({
      visible = train.cols,
      hidden = case.hidden,
      visible_units = case.is_one_hot and "categorical" or "binary",
      categories = case.is_one_hot and math.tointeger(train:max()) or nil,
      seed = seed,
    })
    sgbl.save(path, { rbm = rbm, fit = rbm:fit(train, join(case.tuned or {}, { seed = seed })) })
  end
  return sgbl.load(path)
end

---@param name string
---@param case ClusteredCase
---@param seed integer
local function run_case(name, case, seed)
  local train, test = load_data(case.data, seed)
  if case.is_one_hot then
    train, test = as_codes(train, test)
  end
  local stored = fitted(name, case, train, seed)
  local rbm, fit = stored.rbm, stored.fit
  local line = "%s, seed %d: %s, decay %.2g, l1 %.2g, %.0f s"
  io.write(
    line:format(name, seed, fit.method, fit.penalty.weight_decay, fit.penalty.l1, fit.seconds)
  )

  local score = rbm:log_likelihood(test, { data = train, seed = seed }):mean()
  local target = case.target or case.beats and scores[case.beats .. seed] or -math.huge
  scores[name .. seed] = score
  report(score >= target and (not case.beats or target > -math.huge), "test %.2f", score)
  if case.checks_means or case.clusters then
    local count = case.hidden <= EXACT_UNITS and 10 * SAMPLES or SAMPLES
    local samples = rbm:sample({ count = count, seed = seed })
    local miss = (samples:mean(BY_ROW) - train:mean(BY_ROW)):norm("max")
    report(miss <= LARGEST_MEAN_ERROR or not case.checks_means, "means within %.3f", miss)
    if case.clusters then
      miss = share_error(train, samples, case.clusters)
      report(miss <= LARGEST_SHARE_ERROR, "shares within %.3f", miss)
    end
  end
  if case.hidden <= EXACT_UNITS then
    check_estimates(rbm, train, seed)
  end
  print()
end

---scripts/rbm.lua against one normal with a full covariance, on the rows that the script holds out.
---@param seed integer
local function run_table(seed)
  local path, out = options.data .. "/tables/breast_cancer.csv", options.out .. "/table" .. seed
  local script = arg[0]:gsub("validate/[^/]*$", "rbm.lua")
  if not fs.exists(out .. "/rbm_rows.csv") then
    local flags = { path, "--drop", "target", "--out", out, "--seed", tostring(seed) }
    local command, program = {}, -1
    while arg[program - 1] do -- options may follow it
      program = program - 1
    end
    for index, word in ipairs({ arg[program], script, table.unpack(flags) }) do
      command[index] = "'" .. word:gsub("'", [['\'']]) .. "'"
    end
    assert(os.execute(table.concat(command, " ") .. " >/dev/null"))
  end
  local rows = sgbl.load(out .. "/rbm_rows.csv")
  local X = sgbl.load(path):columns(sgbl.range(30)):take(rows:column("row"))
  local is_held_out = rows:column("held_out"):eq(1)
  local train = X[~is_held_out]
  local normal = sgbl.dist.multivariate_normal(train:mean(BY_ROW), train:covariance())
  local target = normal:log_pdf(X[is_held_out]):mean()
  local score = rows:column("log_likelihood")[is_held_out]:mean()
  io.write(("breast_cancer, seed %d: one normal %.2f"):format(seed, target))
  report(score > target, "test %.2f", score)
  print()
end

io.stdout:setvbuf("line")
fs.make_directories(options.out)
for word in options.seeds:gmatch("%d+") do
  local seed = assert(math.tointeger(tonumber(word)))
  for _, case in ipairs(CASES) do
    local name = ("%s-%d"):format(case.data, case.hidden)
    if name:find(options.cases) then
      run_case(name, case, seed)
    end
  end
  if ("breast_cancer"):find(options.cases) then
    run_table(seed)
  end
end
if estimates > 0 then
  io.write(("%d estimates of log Z"):format(estimates))
  report(covered >= LEAST_COVERAGE * estimates, "%d have it in their 95%% interval", covered)
  print()
end
print(passed and "passed" or "FAILED")
os.exit(passed)

-- bnn.lua's defaults on real and generated tables, beside its baseline, over several seeds.
--   build/sgbl scripts/validate/bnn_tables.lua DATA [SEEDS]
-- DATA holds tables/diabetes.csv, tables/breast_cancer.csv and the JSON files of posteriordb/.
local folder = assert(arg[1], "give the folder of the data")
local SEEDS, TEST_ROWS = math.tointeger(tonumber(arg[2] or 5)), 1000

---@alias Maker fun(rng: sgbl.Rng): sgbl.Array, integer a table whose last column is the target, and
---how many of its rows to train on

---@param X sgbl.Array
---@param y sgbl.Array
---@return sgbl.Array
local function joined(X, y)
  return sgbl.concat({ X, (y + 0):as_column() }, { over = "columns" })
end

---@param read fun(): sgbl.Array
---@return Maker
local function real(read)
  return function(rng)
    local rows = read()
    return rows:take(rng:permutation(rows.rows)), rows.rows * 4 // 5
  end
end

---@param name string
---@return Maker
local function csv(name)
  return real(function()
    return sgbl.load(("%s/tables/%s.csv"):format(folder, name))
  end)
end

---@param name string
---@param fields string[]
---@return Maker
local function json(name, fields)
  return real(function()
    local data, columns = sgbl.load(("%s/posteriordb/%s.data.json"):format(folder, name)), {}
    for col, field in ipairs(fields) do
      columns[col] = data[field]:as_column()
    end
    return sgbl.concat(columns, { over = "columns" })
  end)
end

---@param rows integer
---@param cols integer
---@param target fun(X: sgbl.Array, noise: sgbl.Array, rng: sgbl.Rng): sgbl.Array
---@return Maker
local function generated(rows, cols, target)
  return function(rng)
    local X = rng:normal(rows + TEST_ROWS, cols)
    return joined(X, target(X, rng:normal(X.rows), rng)), rows
  end
end

---@param noise_sd number
---@return fun(X: sgbl.Array, noise: sgbl.Array, rng: sgbl.Rng): sgbl.Array
local function linear(noise_sd)
  return function(X, noise, rng)
    return X * rng:normal(X.cols) / math.sqrt(X.cols) + noise_sd * noise
  end
end

---@param X sgbl.Array
---@param noise sgbl.Array
---@return sgbl.Array
local function curved(X, noise)
  return X:column(1):emul(X:column(2)) + (2 * X:column(3)):sin() + 0.3 * noise
end

---@param X sgbl.Array
---@param noise sgbl.Array
---@return sgbl.Array
local function wave(X, noise)
  return (3 * X:column(1)):sin() + 0.1 * noise
end

---@param X sgbl.Array
---@param noise sgbl.Array
---@return sgbl.Array
local function ring(X, noise)
  return (X:column(1) ^ 2 + X:column(2) ^ 2 + 0.3 * noise):gt(1.4)
end

---@param X sgbl.Array
---@param noise sgbl.Array
---@param rng sgbl.Rng
---@return sgbl.Array
local function probit(X, noise, rng)
  return linear(1)(X, noise, rng):gt(0)
end

---A nonlinear table must beat least squares clearly, and any other must be level with it.
local CASES = {
  { "diabetes", csv("diabetes") },
  { "children's scores", json("kidiq-kidscore_momiq", { "mom_hs", "mom_iq", "kid_score" }) },
  { "earnings", json("earnings-logearn_height", { "height", "male", "earn" }) },
  { "linear, 40 x 3", generated(40, 3, linear(1)) },
  { "linear, 150 x 40", generated(150, 40, linear(0.5)) },
  { "linear, little noise", generated(300, 8, linear(0.02)) },
  { "linear, 6000 x 15", generated(6000, 15, linear(2)) },
  { "pure noise, 100 x 10", generated(100, 10, linear(1e3)) },
  { "curved, 300 x 6", generated(300, 6, curved), most_ratio = 0.7 },
  { "wave, 150 x 1", generated(150, 1, wave), most_ratio = 0.4 },
  { "breast cancer", csv("breast_cancer"), has_classes = true },
  { "probit, 120 x 12", generated(120, 12, probit), has_classes = true },
  { "ring, 300 x 4", generated(300, 4, ring), has_classes = true },
}

local scratch = assert(io.popen("mktemp -d")):read("l")

---@param case table
---@param seed integer
---@return sgbl.Array scores a row for each of Adam, SGLD and the baseline
local function run(case, seed)
  local rows, count = case[2](sgbl.rng({ seed, case[1] }))
  sgbl.save(scratch .. "/train.csv", rows:slice(1, count))
  sgbl.save(scratch .. "/test.csv", rows:slice(count + 1))
  local command =
    "%s scripts/bnn.lua %s/train.csv --test %s/test.csv --out %s --seed %d %s >%s/log 2>&1"
  local kind = case.has_classes and "" or "--regression"
  local is_done =
    os.execute(command:format(arg[-1], scratch, scratch, scratch, seed, kind, scratch))
  assert(is_done, "bnn.lua failed: see " .. scratch .. "/log")
  return sgbl.load(scratch .. "/bnn.csv")
end

local failures = 0
for _, case in ipairs(CASES) do
  local names = case.has_classes and { "log_loss", "calibration_error" } or { "rmse", "coverage" }
  local ratios, checks = sgbl.zeros(SEEDS), sgbl.zeros(SEEDS)
  for seed = 1, SEEDS do
    local scores = run(case, seed)
    ratios[seed] = scores:column(names[1])[2] / scores:column(names[1])[3]
    checks[seed] = scores:column(names[2])[2]
  end
  local is_calibrated = case.has_classes and checks:mean() < 0.07
    or not case.has_classes and math.abs(checks:mean() - 0.9) < 0.05
  local passes = is_calibrated and ratios:mean() < (case.most_ratio or 1.05)
  failures = failures + (passes and 0 or 1)
  local line = "%-4s %-22s %s over the baseline's %.3f (worst %.3f); %s %.3f (%.3f to %.3f)"
  local verdict = passes and "ok" or "FAIL"
  print(
    line:format(
      verdict,
      case[1],
      names[1],
      ratios:mean(),
      ratios:max(),
      names[2],
      checks:mean(),
      checks:min(),
      checks:max()
    )
  )
end
os.execute("rm -r " .. scratch)
os.exit(failures == 0)

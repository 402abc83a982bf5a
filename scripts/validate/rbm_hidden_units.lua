-- The default `fit` with each kind of hidden unit: its test likelihood beside that of hidden bits,
-- its warnings, and, where the exact log Z is at hand, the estimate of it.
local parser = require("argparse")("sgbl scripts/validate/rbm_hidden_units.lua")
parser:argument("data", "The folder that holds density/ and tables/.")
parser:option("--cases", "A Lua pattern that their names must match.", "")
parser:option("--seeds", "Separated by commas.", "1,2,3")
local options = parser:parse()

local KINDS = { "binary", "gaussian", "relu", "drelu" }
---Real units may fall short of bits by this share of the test log-likelihood.
local TOLERATED_SHARE, TOLERATED_ERRORS, EXACT_UNITS = 0.03, 4, 20

local CASES = {
  { name = "nltcs", hidden = 16, iterations = 5000 },
  { name = "plants", hidden = 24, iterations = 1500 },
  { name = "mushrooms", hidden = 24, iterations = 1500 },
  { name = "dna", hidden = 32, iterations = 1500 },
  { name = "nips", hidden = 24, iterations = 600 },
  { name = "diabetes", hidden = 8, iterations = 2000, is_table = true },
  { name = "breast_cancer", hidden = 16, iterations = 1000, is_table = true },
}

---@param case table
---@return sgbl.Array train
---@return sgbl.Array test
local function load_case(case)
  if case.is_table then
    local rows = sgbl.load(("%s/tables/%s.csv"):format(options.data, case.name))
    local is_test = sgbl.rng(1):permutation(rows.rows):le(0.2 * rows.rows)
    return rows[~is_test], rows[is_test]
  end
  local stem = ("%s/density/%s"):format(options.data, case.name)
  return sgbl.load(stem .. ".train.csv.gz"), sgbl.load(stem .. ".test.csv.gz")
end

---@param case table
---@param seed integer
---@return boolean passes
local function run(case, seed)
  local train, test = load_case(case)
  local passes, of_bits = true, 0
  for _, kind in ipairs(KINDS) do
    local rbm =
      sgbl.rbm.new({ data = train, hidden = case.hidden, hidden_units = kind, seed = seed })
    local began = os.clock()
    local fit = rbm:fit(train, { iterations = case.iterations, seed = seed })
    local seconds = os.clock() - began
    local log_z = rbm:log_z({ data = train, seed = seed })
    local score = rbm:log_likelihood(test, { log_z = log_z }):mean()
    of_bits = kind == "binary" and score or of_bits
    local is_good = #fit.warnings == 0 and score >= of_bits - TOLERATED_SHARE * math.abs(of_bits)
    if train.cols <= EXACT_UNITS and not case.is_table then
      local estimate, info = rbm:log_z({ method = "ais", seed = seed })
      is_good = is_good and math.abs(estimate - log_z) <= TOLERATED_ERRORS * info.stderr
    end
    local line = "%-14s seed %d  %-8s  test %8.2f  %-10s  %5.1f CPU s  %s"
    print(line:format(case.name, seed, kind, score, fit.method, seconds, is_good and "" or "FAILS"))
    io.stdout:flush()
    passes = passes and is_good
  end
  return passes
end

local runs, failures = 0, 0
for _, case in ipairs(CASES) do
  for seed in (case.name:find(options.cases) and options.seeds or ""):gmatch("%d+") do
    runs = runs + 1
    failures = failures + (run(case, math.tointeger(seed) or 1) and 0 or 1)
  end
end
assert(runs > 0, "no case matches")
os.exit(failures == 0)

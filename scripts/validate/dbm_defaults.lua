-- Runs the default `fit` of a DBM on small and clustered data. It must not come out worse on the
-- test rows than the RBM of its first layer, beyond the errors of the two scores.
local parser = require("argparse")("sgbl scripts/validate/dbm_defaults.lua")
parser:argument("data", "The folder that holds density/.")
parser:argument("sets", "Of dna, mushrooms, nips, nltcs and plants (default all)."):args("*")
parser:option("--hidden", "The units of each hidden layer.", "16,32")
parser:option("--iterations", "Updates of each stage.", "5000"):convert(tonumber)
parser:option("--seeds", "How many to run.", "3"):convert(tonumber)
local options = parser:parse()

local SETS = { "dna", "mushrooms", "nips", "nltcs", "plants" }
---Two fits of one RBM differ by about this share of their score.
local NOISE_SHARE = 0.002

local hidden = {}
for size in options.hidden:gmatch("%d+") do
  table.insert(hidden, tonumber(size))
end

local passed = true
for _, name in ipairs(#options.sets > 0 and options.sets or SETS) do
  local pattern = options.data .. "/density/" .. name .. ".%s.csv.gz"
  local train, test = sgbl.load(pattern:format("train")), sgbl.load(pattern:format("test"))
  for seed = 1, options.seeds do
    local settings = { iterations = options.iterations, evaluate_every = false, seed = seed }
    local rbm = sgbl.rbm.new({ visible = train.cols, hidden = hidden[1], seed = seed })
    rbm:fit(train, settings)
    local log_z, rbm_info = rbm:log_z({ data = train, seed = seed })
    local alone = rbm:log_likelihood(test, { log_z = log_z }):mean()

    local dbm = sgbl.dbm.new({ visible = train.cols, hidden = hidden, seed = seed })
    local fit = dbm:fit(train, settings)
    local bounds, info = dbm:lower_bound(test, { data = train, seed = seed })
    local slack = 2 * math.sqrt(info.stderr ^ 2 + rbm_info.stderr ^ 2) - NOISE_SHARE * alone
    local is_worse = bounds:mean() < alone - slack
    local line = "%-10s seed %d: RBM %.2f, DBM %.2f by %s, %d warnings%s"
    local verdict = is_worse and ": WORSE" or ""
    print(line:format(name, seed, alone, bounds:mean(), fit.method, #fit.warnings, verdict))
    passed = passed and not is_worse
  end
end
print(passed and "passed" or "FAILED")
os.exit(passed and true)

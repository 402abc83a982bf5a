-- `fit` with no options but a seed, on data other than MNIST. It must beat the paper's recipe over
-- the same number of updates, and independent units by a wide margin.
--
--   sgbl scripts/validate/rbm_defaults.lua DATA_FOLDER
local folder = assert(arg[1], "give the folder that holds a9a/")

---Eight random centers of 400 bits, with a tenth of the bits flipped.
---@return sgbl.Array train
---@return sgbl.Array test
local function clusters()
  local rng = sgbl.rng(1)
  local centers = rng:bernoulli(0.5, 8, 400):to("double")
  local rows = centers:take(rng:integer(1, 8, 6000)):ne(rng:bernoulli(0.1, 6000, 400))
  return rows:slice(1, 5000), rows:slice(5001, 6000)
end

---@param file string
---@return sgbl.Array
local function a9a(file)
  return sgbl.load(folder .. "/a9a/" .. file, { format = "libsvm", cols = 123 }).X
end

local fashion = sgbl.datasets.fashion_mnist({ binarize = "stochastic", seed = 1 })
local CASES = {
  { "Fashion-MNIST", 25, fashion.train, fashion.test },
  { "a9a", 25, a9a("a9a"), a9a("a9a.t") },
  { "clusters", 16, clusters() },
}

local passed = true
for _, case in ipairs(CASES) do
  local name, hidden = case[1], case[2]
  local train = case[3] --[[@as sgbl.Array]]
  local test = case[4] --[[@as sgbl.Array]]
  local function score(weight_sd, options)
    local rbm =
      sgbl.rbm.new({ visible = train.cols, hidden = hidden, weight_sd = weight_sd, seed = 1 })
    local fit = rbm:fit(train, options)
    return rbm:log_likelihood(test, { method = "exact" }):mean(), fit.method
  end
  local independent = score(0, { iterations = 0, seed = 1 })
  local paper = score(0.1, { preset = "paper", evaluate_every = false, seed = 1 })
  local default, method = score(nil, { seed = 1 })
  local line = "%-14s J = %d: default %.2f (%s), the paper's recipe %.2f, independent units %.2f"
  print(line:format(name, hidden, default, method, paper, independent))
  passed = passed and default > paper and default > 0.75 * independent
end
print(passed and "passed" or "FAILED")
os.exit(passed)

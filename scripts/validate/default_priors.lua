---Fits regressions to correlated, skewed, tied and wide designs under their default priors, and
---compares the last slope with a nearly flat prior's. Usage: sgbl default_priors.lua [SEEDS]
local log = require("sgbl.log")

local SEEDS, ROWS = tonumber(arg[1]) or 5, 200

---@param ... sgbl.Array
---@return sgbl.Array
local function side_by_side(...)
  return sgbl.concat({ ... }, { over = "columns" })
end

---Each gives X and X * beta, from a generator and two standard normal columns.
---@type { [1]: string, [2]: fun(rng: sgbl.Rng, z: sgbl.Array, w: sgbl.Array): sgbl.Array, any }[]
local DESIGNS = {
  {
    "year and its square",
    function(_, z)
      return side_by_side(2010 + 5 * z, (2010 + 5 * z) ^ 2), 1 - z ^ 2
    end,
  },
  {
    "cubic in year",
    function(_, z)
      local year = 2010 + 10 * z
      return side_by_side(year, year ^ 3, year ^ 2), 1 - z ^ 2
    end,
  },
  {
    "start and end",
    function(rng, z, w)
      return side_by_side(rng:normal(ROWS, 5), 1e4 * z, 1e4 * z + 100 * w), w
    end,
  },
  {
    "the same beside duplicates",
    function(rng, z, w)
      local twice = rng:normal(ROWS)
      return side_by_side(twice, twice, 1e4 * z, 1e4 * z + 100 * w), w + twice
    end,
  },
  {
    "skewed",
    function(_, z)
      return side_by_side((3 * z):exp()), 2 - (3 * z):exp()
    end,
  },
  {
    "mostly 0, and skewed",
    function(_, z, w)
      local x = (2 * z):exp():emul(w:gt(0.2))
      return side_by_side(x), 1 - x
    end,
  },
}

---@type table<string, fun(rng: sgbl.Rng, eta: sgbl.Array): sgbl.Array>
local RESPONSES = {
  linear = function(rng, eta)
    return eta + 0.3 * rng:normal(ROWS)
  end,
  logistic = function(rng, eta)
    return rng:bernoulli(eta:sigmoid())
  end,
  poisson = function(rng, eta)
    return rng:poisson(eta:exp())
  end,
}

local failures = 0
for _, design in ipairs(DESIGNS) do
  for _, name in ipairs({ "linear", "logistic", "poisson" }) do
    local worst_gap, least_ratio, warnings, seconds = 0, math.huge, 0, 0
    for seed = 1, SEEDS do
      local rng = sgbl.rng({ seed, design[1] })
      local X, eta = design[2](rng, rng:normal(ROWS), rng:normal(ROWS))
      local data = { X = X, y = RESPONSES[name](rng, eta), intercept = true }
      local make, slope = sgbl.models[name .. "_regression"], ("beta[%d]"):format(X.cols)
      local draws = log.quietly(sgbl.sample, make(data), { seed = seed })
      data.prior_sd = 1e5
      local flat = log.quietly(sgbl.sample, make(data), { seed = seed })
      local gap = math.abs(draws:mean(slope) - flat:mean(slope)) / flat:sd(slope)
      worst_gap = math.max(worst_gap, gap)
      least_ratio = math.min(least_ratio, draws:sd(slope) / flat:sd(slope))
      warnings, seconds = warnings + #draws.warnings, seconds + draws.seconds
    end
    local line = "%-28s %-9s gap at most %.2f sds, sd ratio at least %.2f, %d warnings, %.2f s"
    print(line:format(design[1], name, worst_gap, least_ratio, warnings, seconds / SEEDS))
    failures = failures + ((worst_gap > 0.5 or least_ratio < 0.8) and 1 or 0)
  end
end
os.exit(failures == 0)

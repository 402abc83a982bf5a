---Fits regressions to correlated, skewed, tied and steep designs under their default priors, and
---compares the last slope with a nearly flat prior's. Usage: sgbl default_priors.lua [SEEDS]
local log = require("sgbl.log")

local SEEDS, ROWS, STEEP_ROWS = tonumber(arg[1]) or 5, 200, 10000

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

---A label, a model's name, and a function of a generator and a standard normal column. That gives X
---and y, with a slope of 17 for each sd of the last column.
---@type { [1]: string, [2]: string, [3]: function }[]
local STEEP = {
  {
    "steep",
    "logistic",
    function(rng, z)
      return side_by_side(z), rng:bernoulli((17 * z):sigmoid())
    end,
  },
  {
    "steep, sparse, an indicator",
    "logistic",
    function(rng, z)
      local group = rng:normal(#z):gt(0) + 0
      return side_by_side(group, z):to("sparse"), rng:bernoulli((17 * (z + group - 1)):sigmoid())
    end,
  },
  {
    "steep",
    "softmax",
    function(rng, z)
      return side_by_side(z), 1 + rng:bernoulli((17 * z):sigmoid())
    end,
  },
  {
    "steep",
    "poisson",
    function(rng, z)
      local x = math.sqrt(12) * (rng:uniform(#z) - 1)
      return side_by_side(x), rng:poisson((17 * x + 1):exp())
    end,
  },
}

---@param draws sgbl.Draws
---@param column integer
---@param name string
---@return sgbl.Array values of a slope; for softmax, the second class's less the first's
local function slope_of(draws, column, name)
  local values = draws:matrix()
  if name == "softmax" then
    return values:column(2 * column) - values:column(2 * column - 1)
  end
  return values:column(column)
end

---@param label string
---@param name string
---@param generate fun(rng: sgbl.Rng): sgbl.Array, sgbl.Array
---@return boolean agrees
local function compare(label, name, generate)
  local worst_gap, least_ratio, warnings, seconds = 0, math.huge, 0, 0
  for seed = 1, SEEDS do
    local X, y = generate(sgbl.rng({ seed, label }))
    local make, data = sgbl.models[name .. "_regression"], { X = X, y = y, intercept = true }
    local draws = log.quietly(sgbl.sample, make(data), { seed = seed })
    -- The classes' common slope has only its prior, which must stay within a sampler's reach.
    data.prior_sd = name == "softmax" and 100 or 1e5
    local flat = slope_of(log.quietly(sgbl.sample, make(data), { seed = seed }), X.cols, name)
    local slope = slope_of(draws, X.cols, name)
    worst_gap = math.max(worst_gap, math.abs(slope:mean() - flat:mean()) / flat:sd())
    least_ratio = math.min(least_ratio, slope:sd() / flat:sd())
    warnings, seconds = warnings + #draws.warnings, seconds + draws.seconds
  end
  local line = "%-28s %-9s gap at most %.2f sds, sd ratio at least %.2f, %d warnings, %.2f s"
  print(line:format(label, name, worst_gap, least_ratio, warnings, seconds / SEEDS))
  return worst_gap <= 0.5 and least_ratio >= 0.8
end

local all_agree = true
for _, design in ipairs(DESIGNS) do
  for _, name in ipairs({ "linear", "logistic", "poisson" }) do
    local agrees = compare(design[1], name, function(rng)
      local X, eta = design[2](rng, rng:normal(ROWS), rng:normal(ROWS))
      return X, RESPONSES[name](rng, eta)
    end)
    all_agree = all_agree and agrees
  end
end
for _, case in ipairs(STEEP) do
  local agrees = compare(case[1], case[2], function(rng)
    return case[3](rng, rng:normal(STEEP_ROWS))
  end)
  all_agree = all_agree and agrees
end
os.exit(all_agree)

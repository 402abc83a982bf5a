-- The default sampler on every family of a formula, with and without groups. Each run must end
-- without a warning, and with the true slopes within 4 posterior sds.
--
--   sgbl scripts/validate/formula_families.lua [ROWS [SEED [PATTERN]]]
--
-- From 2,000 rows the blocked sampler must have run. PATTERN picks the cases whose line it matches.
local dist = sgbl.dist

local ROWS, SEED, PATTERN = tonumber(arg[1]) or 400, tonumber(arg[2]) or 1, arg[3] or ""
local YEAR_SLOPE, SEX_SLOPE, NOISE = 0.05, -0.4, 0.8
local BLOCKED_FROM = 2000

---@param eta sgbl.Array
---@param rng sgbl.Rng
---@return sgbl.Array
local function probit_ranks(eta, rng)
  local latent = eta + rng:normal(#eta)
  return 1 + latent:gt(-0.5) + latent:gt(0.5) + latent:gt(1.5)
end

-- The family, the left side, and the law of y or a function that draws it.
---@type { [1]: string, [2]: string, [3]: fun(eta: sgbl.Array, rng: sgbl.Rng): any }[]
local CASES = {
  {
    "gaussian",
    "y",
    function(eta)
      return dist.normal(eta, NOISE)
    end,
  },
  {
    "gaussian",
    "y | weights(w)",
    function(eta)
      return dist.normal(eta, NOISE)
    end,
  },
  {
    "gaussian",
    "pmin(y, 1) | cens(y > 1)",
    function(eta)
      return dist.normal(eta, NOISE)
    end,
  },
  {
    "student",
    "y",
    function(eta)
      return dist.student_t(4, eta, NOISE)
    end,
  },
  {
    "lognormal",
    "y",
    function(eta)
      return dist.log_normal(eta, NOISE)
    end,
  },
  {
    "gamma",
    "y",
    function(eta)
      return dist.gamma(3, 3 * sgbl.exp(-eta))
    end,
  },
  { "poisson", "y", dist.poisson_log },
  {
    "negbinomial",
    "y",
    function(eta)
      return dist.negative_binomial(eta:exp(), 3)
    end,
  },
  { "bernoulli", "y", dist.bernoulli_logit },
  {
    "bernoulli(probit)",
    "y",
    function(eta)
      return dist.bernoulli(dist.normal(0, 1):cdf(eta))
    end,
  },
  {
    "bernoulli(cloglog)",
    "y",
    function(eta)
      return dist.bernoulli(1 - sgbl.exp(-eta:exp()))
    end,
  },
  {
    "binomial",
    "y | trials(8)",
    function(eta)
      return dist.binomial_logit(8, eta)
    end,
  },
  {
    "ordinal",
    "y",
    function(eta)
      return dist.ordered_logistic(eta, { -1, 0.3, 1.5 })
    end,
  },
  { "ordinal(probit)", "y", probit_ranks },
  {
    "categorical",
    "y",
    function(eta)
      return dist.categorical_logit(sgbl.stack({ 0 * eta, eta, -eta / 2 }, { over = 2 }))
    end,
  },
}

local GROUPS = { "", " + (1 | g)", " + (year | g)", " + (1 | g) + (1 | h)" }

---@param case table
---@param groups string
---@return table
local function simulate(case, groups)
  local rng, count = sgbl.rng({ SEED, case[1], groups }), math.max(ROWS // 40, 10)
  local year, is_male = 2000 + 8 * rng:normal(ROWS), rng:bernoulli(0.5, ROWS)
  local g, h = rng:integer(1, count, ROWS), rng:integer(1, count // 2, ROWS)
  local eta = 0.3 + YEAR_SLOPE * (year - 2000) + SEX_SLOPE * is_male
  local effects = { ["| g"] = 0.6 * rng:normal(count)[g], ["| h"] = 0.4 * rng:normal(count)[h] }
  effects["year |"] = 0.03 * rng:normal(count)[g]:emul(year - 2000)
  for _, sign in ipairs({ "| g", "| h", "year |" }) do
    eta = groups:find(sign, 1, true) and eta + effects[sign] or eta
  end
  local y = case[3] == probit_ranks and probit_ranks(eta, rng) or case[3](eta):sample(rng)
  local w = 0.5 + rng:uniform(ROWS)
  return { y = y, year = year, male = is_male + 0, g = g, h = h, w = w }
end

local LINE = "%-68s %-8s %6.2f CPU s, least ESS %5.0f, slopes off by %.1f sd, %d warnings"

local passed = true
for _, case in ipairs(CASES) do
  for _, groups in ipairs(GROUPS) do
    local formula = case[2] .. " ~ year + male" .. groups
    local label = case[1] .. ": " .. formula
    if label:find(PATTERN) then
      local data, start = simulate(case, groups), os.clock()
      local model = sgbl.models.regression(formula, { data = data, family = case[1] })
      local draws = sgbl.sample(model, { seed = SEED })
      local seconds, summary, least, off = os.clock() - start, draws:summary(), math.huge, 0
      for _, row in pairs(summary) do
        least = math.min(least, row.ess_bulk, row.ess_tail)
      end
      for name, truth in pairs({ year = YEAR_SLOPE, male = SEX_SLOPE }) do
        local row = summary[(case[1] == "categorical" and "b_mu2_" or "b_") .. name]
        off = math.max(off, math.abs(row.mean - truth) / row.sd)
      end
      print(LINE:format(label, draws.method, seconds, least, off, #draws.warnings))
      local is_quick = ROWS < BLOCKED_FROM or draws.method == "blocked"
      passed = passed and is_quick and off < 4 and #draws.warnings == 0
    end
  end
end
print(passed and "passed" or "FAILED")
os.exit(passed)

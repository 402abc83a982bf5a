-- Draws:loo against brute force: one long fit without each row or group, on hierarchical models
-- whose scales are learned.
--
--   sgbl scripts/validate/loo_refits.lua [SEED]
local dist = sgbl.dist
local quietly = require("sgbl.log").quietly

local seed = math.tointeger(arg[1] or 1)
local rng = sgbl.rng(seed)

---@class LooCase
---@field name string
---@field sizes { [1]: integer, [2]: integer } of the effects a and b
---@field data table<string, sgbl.Array> a and b give each row's two groups, and z multiplies b
---@field law fun(eta: any): sgbl.Distribution
---@field groups? string

---@param case LooCase
---@param rows? sgbl.Array
---@return sgbl.Model
local function model_of(case, rows)
  local data = {}
  for name, column in pairs(case.data) do
    data[name] = rows and column:take(rows) or column
  end
  return sgbl.model({
    parameters = {
      mu = sgbl.real(),
      scales = sgbl.positive(2),
      a = sgbl.real(case.sizes[1]),
      b = sgbl.real(case.sizes[2]),
    },
    data = data,
    log_prior = function(p)
      local unit = dist.normal(0, 1)
      local of_scales = dist.gamma(4, 4):log_pdf(p.scales)
      return { dist.normal(0, 2):log_pdf(p.mu), of_scales, unit:log_pdf(p.a), unit:log_pdf(p.b) }
    end,
    log_likelihood = function(p, d)
      local eta = p.mu + p.scales[1] * p.a[d.a] + p.scales[2] * p.b[d.b]:emul(d.z)
      return case.law(eta):log_pdf(d.y)
    end,
  })
end

---@param name string
---@param law fun(eta: any): sgbl.Distribution
---@param data table<string, sgbl.Array>
---@param groups? string
---@return LooCase
local function simulated(name, law, data, groups)
  local sizes = { data.a:max() // 1 | 0, data.b:max() // 1 | 0 }
  data.z = data.z or sgbl.ones(#data.a)
  local eta = 1 + rng:normal(sizes[1]):take(data.a) + rng:normal(sizes[2]):take(data.b):emul(data.z)
  data.y = law(eta):sample(rng)
  return { name = name, sizes = sizes, data = data, law = law, groups = groups }
end

---@param eta any
---@return sgbl.Distribution
local function normal(eta)
  return dist.normal(eta, 0.7)
end

local few, rows = sgbl.range(0, 23), sgbl.range(0, 71)
local CASES = {
  simulated("counts, an effect for each row", dist.poisson_log, { a = few + 1, b = few % 4 + 1 }),
  simulated(
    "binary, groups with slopes",
    dist.bernoulli_logit,
    { a = rows // 8 + 1, b = rows // 8 + 1, z = rng:normal(#rows) },
    "a"
  ),
  simulated("nested, the outer groups", normal, { a = rows // 9 + 1, b = rows // 3 + 1 }, "a"),
  simulated("crossed, one factor", normal, { a = rows // 9 + 1, b = rows % 9 + 1 }, "a"),
}

---@param case LooCase
---@return number elpd
---@return number variance
local function by_brute_force(case)
  local unit_of_row = case.groups and case.data[case.groups] or sgbl.range(#case.data.y)
  local elpd, variance = 0, 0
  for unit = 1, unit_of_row:max() do
    local fewer = model_of(case, unit_of_row:ne(unit):find())
    local draws = quietly(sgbl.sample, fewer, { draws = 2500, seed = { seed, unit } })
    local terms = draws:log_likelihood({ model = model_of(case, unit_of_row:eq(unit):find()) })
    local logs = terms:sum({ over = "columns" })
    local scaled = sgbl.draws((logs - logs:max()):exp(), { names = { "share" } })
    local share = quietly(scaled.summary, scaled).share
    elpd = elpd + logs:max() + math.log(share.mean)
    variance = variance + (share.mcse / share.mean) ^ 2
  end
  return elpd, variance
end

local has_passed = true
for _, case in ipairs(CASES) do
  local draws = quietly(sgbl.sample, model_of(case), { seed = seed })
  local loo = quietly(draws.loo, draws, { groups = case.groups })
  local terms = draws:log_likelihood():t()
  terms = case.groups and sgbl.sum_by(terms, case.data[case.groups]) or terms
  local raw = require("sgbl.native.diagnostics").leave_one_out(terms:t(), 4):column(1):sum()
  local truth, variance = by_brute_force(case)
  local stderr = math.sqrt(variance + loo.mcse ^ 2)
  local text = "%-31s loo %8.2f (%d refits), brute force %8.2f, stderr %.2f; weights alone %8.2f"
  print(text:format(case.name, loo.elpd, loo.refits, truth, stderr, raw))
  has_passed = has_passed and math.abs(loo.elpd - truth) < 4 * stderr
end
print(has_passed and "passed" or "FAILED")
os.exit(has_passed)

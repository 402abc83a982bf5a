-- The memory and time of Draws:loo on a million rows of 10 predictors, with 4,000 exact draws. The
-- data and what loo adds must together stay under twice the data.
local dist = sgbl.dist

local ROWS, PREDICTORS, DRAWS = 1000000, 10, 4000
local DATA_MB = ROWS * (PREDICTORS + 1) * 8 / 1e6

---@param field string of /proc/self/status
---@return number megabytes
local function memory(field)
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match(field .. ":%s*(%d+) kB")) * 1024 / 1e6
end

---@return number megabytes now held, which become the peak
local function reset_peak()
  require("sgbl.base.reclaim")()
  assert(assert(io.open("/proc/self/clear_refs", "w")):write("5")):close()
  return memory("VmRSS")
end

local rng = sgbl.rng(1)
local X = rng:normal(ROWS, PREDICTORS)
local y = X * rng:normal(PREDICTORS) + rng:normal(ROWS)
local covariance = (X:t() * X + sgbl.eye(PREDICTORS)):inverse()
local mean = covariance * (y * X)
local points = dist.multivariate_normal(mean, covariance):sample({ count = DRAWS, seed = 1 })

local leverages = (X * covariance):emul(X):sum({ over = "columns" })
local exact =
  dist.normal(0, (1 - leverages) ^ -0.5):log_pdf((y - X * mean):ediv(1 - leverages)):sum()

local STAN = [[
data { int N; int K; matrix[N, K] X; vector[N] y; }
parameters { vector[K] beta; }
model { beta ~ std_normal(); y ~ normal(X * beta, 1); }
]]

---@type { [1]: string, [2]: fun(): sgbl.Model }[]
local MODELS = {
  {
    "built-in",
    function()
      return sgbl.models.linear_regression({ X = X, y = y, prior_sd = 1, noise_sd = 1 })
    end,
  },
  {
    "traced",
    function()
      return sgbl.model({
        parameters = { beta = sgbl.real(PREDICTORS) },
        data = { X = X, y = y },
        log_prior = function(p)
          return dist.normal(0, 1):log_pdf(p.beta)
        end,
        log_likelihood = function(p, d)
          return dist.normal(d.X * p.beta, 1):log_pdf(d.y)
        end,
      })
    end,
  },
  {
    "Stan",
    function()
      local path = os.tmpname()
      sgbl.fs.write(path, STAN)
      local model = sgbl.stan(path, { data = { N = ROWS, K = PREDICTORS, X = X, y = y } })
      os.remove(path)
      return model
    end,
  },
}

local has_passed = true
for _, case in ipairs(MODELS) do
  local draws = sgbl.draws(points, { model = case[2]() })
  local before, start = reset_peak(), sgbl.clock()
  local loo = draws:loo()
  local seconds, added = sgbl.clock() - start, memory("VmHWM") - before
  local text =
    "%-8s %.2f s; adds %.0f MB to %.0f MB of data, %.2f times in all; off by %.2f, mcse %.2f"
  print(
    text:format(case[1], seconds, added, DATA_MB, 1 + added / DATA_MB, loo.elpd - exact, loo.mcse)
  )
  has_passed = has_passed and added < DATA_MB and math.abs(loo.elpd - exact) < 4 * loo.mcse
end
print(has_passed and "passed" or "FAILED")
os.exit(has_passed)

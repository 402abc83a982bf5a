-- SGLD with its defaults on a varying-intercept model, centered and not, with weak and with strong
-- simulated data. It must match NUTS, or warn with the cause.
--
--   sgbl scripts/validate/sgld_varying_intercepts.lua
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local agreement = require("agreement")
local dist = sgbl.dist

local GROUPS = 20

---@param rows integer
---@param spread number the sd of the intercepts
---@return table
local function simulate(rows, spread)
  local rng = sgbl.rng(rows)
  local group, x = sgbl.range(rows) % GROUPS + 1, rng:normal(rows)
  local intercepts = 1 + spread * rng:normal(GROUPS)
  return { group = group, x = x, y = intercepts:take(group) - 0.7 * x + rng:normal(rows) }
end

---@param data table
---@param is_centered boolean
---@return sgbl.Model
local function varying_intercepts(data, is_centered)
  local positive, real = sgbl.positive, sgbl.real
  return sgbl.model({
    parameters = {
      a = real(GROUPS),
      mu = real(),
      slope = real(),
      sigma = positive(),
      tau = positive(),
    },
    data = data,
    log_prior = function(p)
      return {
        (is_centered and dist.normal(p.mu, p.tau) or dist.normal(0, 1)):log_pdf(p.a),
        dist.normal(0, 5):log_pdf(p.mu),
        dist.normal(0, 5):log_pdf(p.slope),
        dist.half_normal(2):log_pdf(p.sigma),
        dist.half_normal(2):log_pdf(p.tau),
      }
    end,
    log_likelihood = function(p, d)
      local intercepts = is_centered and p.a or p.mu + p.tau * p.a
      return dist.normal(intercepts[d.group] + p.slope * d.x, p.sigma):log_pdf(d.y)
    end,
  })
end

local passed = true
for _, case in ipairs({ { rows = 200, spread = 0.3 }, { rows = 2000, spread = 1 } }) do
  for _, is_centered in ipairs({ true, false }) do
    local model = varying_intercepts(simulate(case.rows, case.spread), is_centered)
    local reference = sgbl.sample(model, { method = "nuts", target_acceptance = 0.95, seed = 1 })
    local draws = sgbl.sample(model, { method = "sgld", seed = 2 })
    local matches, figures = agreement(draws, reference)
    local warning = draws.warnings[1] or ""
    local cause = warning:match("no mode")
      or warning:match("far from Gaussian")
      or warning:match("not at a peak")
    passed = passed and (matches or cause ~= nil)
    local form = is_centered and "centered" or "non-centered"
    print(("%4d rows, %-12s %s; warns: %s"):format(case.rows, form, figures, cause or "no"))
  end
end
print(passed and "passed" or "FAILED")
os.exit(passed)

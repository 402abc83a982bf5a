---The course of an EP run: a row for each iteration, the step that its noise allows, and the
---average of its last estimates.
local deep_copy = require("sgbl.base.deep_copy")

---One iteration of EP. Divergences are in nats.
---@class sgbl.EpIteration
---@field iteration integer
---@field change number the KL divergence of the undamped update from the q before it
---@field noise number the part of `change` to expect from Monte Carlo error alone
---@field step number the share of the update that was taken: 1 - damping
---@field turned_back boolean whether the update pointed back past the one before, which overshot
---@field improper_cavities integer
---@field skipped integer sites that kept their value, since their draws did not vary
---@field divergences integer
---@field draws integer in all shards
---@field misleading_gradients integer sites whose draws and gradients disagreed

---@class (private) sgbl.EpHistory
---@field rows sgbl.EpIteration[]
---@field estimates sgbl.Member[] undamped, of the later half of the iterations
---@field last_q sgbl.Member the q from which the latest iteration started
local History = {}
History.__index = History

local USUAL_STEP, CUT, SHORTEST_STEP = 0.75, 2 / 3, 0.1

---In nats for each parameter. A mean that is off by z sds gives z^2 / 2.
local SETTLED_CHANGE, LARGE_ERROR, NOISE_IN_STEP = 0.002, 0.02, 0.05
local NOISE_MARGIN = 4
local NUDGE = 1e-3

local UNSETTLED = "EP has not converged: its last update moved the posterior by %.3g nats, and "
  .. "noise explains %.3g. Give it more iterations, or more damping if `change` in .history "
  .. "does not fall"
local NOISY = "the Monte Carlo error is about %.2f posterior sds: raise the sampler's draws, or "
  .. "the iterations"
local DIVERGED = "%d of the last %d draws came from divergent steps, so the moments may be biased: "
  .. "raise the sampler's target_acceptance, or use a non-centered model"
local SKIPPED = "%d of the last site updates were skipped, since their draws did not vary: the "
  .. "sampler is stuck, or needs more draws"
local MISLEADING = "the draws and their gradients disagree, as they do where a density jumps or a "
  .. 'chain has not mixed: compare with moments = "draws"'

---@return sgbl.EpHistory
function History.new()
  return setmetatable({ rows = {}, estimates = {} }, History)
end

---@param estimate sgbl.Member
---@param q sgbl.Member
---@return number
local function distance(estimate, q)
  if estimate:is_proper() then
    return estimate:kl(q)
  end
  -- The divergence is quadratic near q, and is continued so.
  local nudge = NUDGE
  local nudged
  repeat
    nudge = nudge / 2
    nudged = q * (estimate / q) ^ nudge
  until nudged:is_proper()
  return nudged:kl(q) / nudge ^ 2
end

---Adds an iteration's row, all but its `step`.
---@param reports sgbl.EpReport[] one for each site
---@param estimate sgbl.Member
---@param q sgbl.Member before the iteration
---@return sgbl.EpIteration
function History:note(reports, estimate, q)
  local row = { iteration = #self.rows + 1, change = distance(estimate, q), noise = 0.0 }
  local counted = { "improper_cavities", "skipped", "divergences", "draws", "misleading_gradients" }
  for _, report in ipairs(reports) do
    row.noise = row.noise + report.noise
    for _, name in ipairs(counted) do
      row[name] = (row[name] or 0) + report[name]
    end
  end
  row.turned_back = row.iteration > 2 and distance(estimate, self.last_q) < row.change
  self.last_q = q
  table.insert(self.rows, row)
  table.insert(self.estimates, estimate)
  if #self.estimates > (#self.rows + 1) // 2 then
    table.remove(self.estimates, 1)
  end
  return row
end

---@param change number
---@param noise number
---@param dimension integer
---@return boolean
local function is_settled(change, noise, dimension)
  return change <= NOISE_MARGIN * noise + SETTLED_CHANGE * dimension
end

---The usual step, cut for each iteration that overshot, and further if the latest row says that it
---would add more noise than it removes error.
---@param dimension integer
---@return number
function History:automatic_step(dimension)
  local rows, step = self.rows, USUAL_STEP
  for _, row in ipairs(rows) do
    if row.turned_back and not is_settled(row.change, row.noise, dimension) then
      step = math.max(step * CUT, SHORTEST_STEP)
    end
  end
  local row = rows[#rows]
  if not row or row.noise == 0 then
    return step
  end
  local signal_share = row.change > 2 * row.noise and 1 - 2 * row.noise / row.change or 0
  return math.min(step, math.max(NOISE_IN_STEP * dimension / row.noise, step * signal_share))
end

---@param name string
---@param first? integer (default 1)
---@return number
function History:total(name, first)
  local sum = 0
  for iteration = first or 1, #self.rows do
    sum = sum + self.rows[iteration][name]
  end
  return sum
end

---The first iteration of the later half that changed little more than noise would, as those after
---it did on average; nil if there is none.
---@param dimension integer
---@return integer?
function History:first_settled(dimension)
  local half = #self.rows - #self.estimates + 1
  local noise = self:total("noise", half) / #self.estimates
  for iteration = half, #self.rows do
    local since = self:total("change", iteration) / (#self.rows - iteration + 1)
    if is_settled(math.max(self.rows[iteration].change, since), noise, dimension) then
      return iteration
    end
  end
  return nil
end

---@class (private) sgbl.EpOutcome
---@field member sgbl.Member
---@field converged boolean
---@field averaged integer
---@field error number
---@field warnings string[]

---@param first integer
---@param outcome sgbl.EpOutcome
function History:warn(first, outcome)
  local warnings, last = outcome.warnings, self.rows[#self.rows]
  local function warn_if(condition, format, ...)
    warnings[#warnings + 1] = condition and format:format(...) or nil
  end
  local dimension = outcome.member.dimension
  local divergences, draws = self:total("divergences", first), self:total("draws", first)
  local skipped = self:total("skipped", first)
  warn_if(not outcome.converged, UNSETTLED, last.change, last.noise)
  warn_if(outcome.error > LARGE_ERROR * dimension, NOISY, math.sqrt(2 * outcome.error / dimension))
  warn_if(divergences > draws / 1000, DIVERGED, divergences, draws)
  warn_if(skipped > 0, SKIPPED, skipped)
  warn_if(self:total("misleading_gradients", first) > 0.75 * outcome.averaged, MISLEADING)
end

---The average, in natural parameters, of the estimates since EP settled.
---@param q sgbl.Member the result if that average is improper
---@return sgbl.EpOutcome
function History:outcome(q)
  local settled = self:first_settled(q.dimension)
  local first = settled or #self.rows
  local count, average = #self.rows - first + 1, q ^ 0
  for position = #self.estimates - count + 1, #self.estimates do
    average = average * self.estimates[position] ^ (1 / count)
  end
  local outcome = {
    member = average:is_proper() and average or q,
    converged = settled ~= nil,
    averaged = count,
    error = self:total("noise", first) / count ^ 2,
    warnings = {},
  }
  self:warn(first, outcome)
  return outcome
end

---@return table
function History:state()
  return deep_copy({ rows = self.rows, estimates = self.estimates, last_q = self.last_q })
end

---@param state table
function History:restore(state)
  self.rows, self.estimates = deep_copy(state.rows), deep_copy(state.estimates)
  self.last_q = state.last_q
end

return History

---Batch VB and SVI for a conjugate model: the loop, the global step and the record of the ELBO.
local arrays = require("sgbl.array")
local batches_of = require("sgbl.batches").batches
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local driver = require("sgbl.driver")
local errors = require("sgbl.errors")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local native = require("sgbl.native.variational")
local schedule = require("sgbl.variational.schedule")
local strict = require("sgbl.base.strict")
local values = require("sgbl.family.values")

local ascent = {}

local ALL_ROWS = (1 << 31) - 1

---A fall of the ELBO by this share of its terms is rounding.
local ROUNDING = 1e-9

---@class (private) sgbl.ConjugateProblem
---@field data any what sgbl.batches takes
---@field parameters table<string, sgbl.Array> natural, up to constants; updated in place
---@field prior table<string, sgbl.Array> likewise; one that is missing is 0
---@field groups string[][] parameters that one step of batch VB may update together
---@field local_step fun(batch: any): table<string, sgbl.Array>, number?
---@field divergence fun(): number from the prior
---@field changed fun(): any called when the parameters have changed; gives what on_step is passed
---@field identity table what a checkpoint must share, besides the options
---@field defaults? table for the identity, as `sgbl.loop` takes them

---@class sgbl.AscentOptions: sgbl.SviScheduleOptions
---@field method? "vb"|"svi" (default "vb", or "svi" if there is a `batch_size`)
---@field iterations? integer at most, counting those that a checkpoint holds (default 1000)
---@field epochs? integer passes over the rows, instead of `iterations`
---@field batch_size? integer rows in a step of SVI (default 1000)
---@field tolerance? number batch VB stops once a step gains less, in nats a row (default 1e-7)
---@field seed? sgbl.Seed (default: drawn and logged)
---@field checkpoint? string a file to resume from and to write
---@field checkpoint_every? integer iterations between checkpoints (default: one a minute)
---@field on_step? fun(iteration: integer, q: any, elbo: number?): boolean? false stops

---How a run of batch VB or SVI went.
---@class sgbl.VariationalFit
---@field q? table<string, sgbl.Member> the global factors, from `sgbl.variational.conjugate`
---@field method "vb"|"svi"
---@field elbo sgbl.Array one for each iteration: after it for VB, and for SVI its batch's estimate
---@field final_elbo? number over all rows, at the end
---@field converged boolean for SVI, whether the estimates have stopped rising beyond their noise
---@field iterations integer
---@field seconds number
---@field stopped boolean whether `on_step` ended the run
---@field seed? sgbl.Seed
---@field warnings string[]
local VariationalFit = { __name = "sgbl.VariationalFit", __kind = "table" }
strict.guard(VariationalFit)

---@return string
function VariationalFit:__tostring()
  local ending = self.converged and "converged" or "not converged"
  local elbo = self.final_elbo and (", ELBO %.10g"):format(self.final_elbo) or ""
  local lines = { ("%s: %d iterations, %s%s"):format(self.method, self.iterations, ending, elbo) }
  lines[2] = "uncorrected: where variables are coupled, the sds of a mean-field fit are too small"
  return log.with_warnings(lines, self.warnings)
end

---@param caller string
---@param options any
---@param rules table<string, sgbl.OptionRule> the caller's own
---@return table
function ascent.choose(caller, options, rules)
  rules.method = { check.one_of("vb", "svi") }
  rules.iterations = { check.size, default = 1000 }
  rules.epochs = { check.integer_from(1, ALL_ROWS), instead_of = "iterations" }
  rules.batch_size = { check.integer_from(1, ALL_ROWS), default = 1000 }
  rules.tolerance = { check.nonnegative, default = 1e-7 }
  rules = join(driver.rules, rules)
  local chosen, given = check.options(caller, options, schedule.add_rules(rules)), options or {}
  chosen.method = chosen.method or given.batch_size and "svi" or "vb"
  local others = chosen.method == "vb" and { "batch_size", "delay", "forgetting" }
    or { "tolerance" }
  for _, name in ipairs(others) do
    if given[name] then
      check.fail(caller, 'option "%s" does not go with method "%s"', name, chosen.method)
    end
  end
  return chosen
end

---@class (private) sgbl.AscentRun
---@field caller string
---@field problem sgbl.ConjugateProblem
---@field chosen table
---@field batches sgbl.Batches
---@field elbo number[]
---@field is_settled boolean
---@field fall? number[] the first iteration that lowered the ELBO, and by how much
---@field subject any
---@field everything? any all rows as one batch
---@field statistics? table<string, sgbl.Array> of all rows, at the current parameters
local Run = {}
Run.__index = Run

---@return table
function Run:state()
  local state = { elbo = arrays.vector(self.elbo), is_settled = self.is_settled, fall = self.fall }
  state.parameters = self.problem.parameters
  return deep_copy(state)
end

---@param state table
function Run:restore(state)
  local stored = check.argument(self.caller, "the stored parameters", state.parameters, check.table)
  for name, array in pairs(self.problem.parameters) do
    if not (check.is_array(stored[name]) and values.same_shape(array, stored[name])) then
      check.fail(self.caller, "the checkpoint has no %s of the right shape", name)
    end
    array:assign(stored[name])
  end
  self.elbo, self.is_settled, self.fall = state.elbo:totable(), state.is_settled, state.fall
  self.subject = self.problem.changed()
end

---@param group string[]
---@param statistics table<string, sgbl.Array>
---@param scale number
---@param rate number
function Run:update(group, statistics, scale, rate)
  local problem = self.problem
  for _, name in ipairs(group) do
    native.natural_step(problem.parameters[name], statistics[name], scale, rate)
    if problem.prior[name] then
      problem.parameters[name]:add_scaled(rate, problem.prior[name])
    end
  end
end

---@param before table<string, sgbl.Array>
---@param after table<string, sgbl.Array>
---@return number
local function relative_change(before, after)
  local largest = 0
  for name, array in pairs(after) do
    local gap = (array - before[name]):norm("max")
    largest = math.max(largest, gap > 0 and gap / array:norm("max") or 0)
  end
  return largest
end

---The local step that gives the ELBO also gives the statistics for the next iteration.
---@param iteration integer
function Run:batch_step(iteration)
  local problem, elbo = self.problem, self.elbo
  local before = #elbo == 0 and deep_copy(problem.parameters)
  self.everything = self.everything or self.batches:next()
  local bound
  self.statistics = self.statistics or problem.local_step(self.everything)
  for _, group in ipairs(problem.groups) do
    self:update(group, self.statistics, 1, 1)
    self.subject = problem.changed()
    self.statistics, bound = problem.local_step(self.everything)
  end
  if not bound then
    self.is_settled = before and relative_change(before, problem.parameters) < self.chosen.tolerance
    return
  end
  local divergence = problem.divergence()
  local gain = bound - divergence - (elbo[#elbo] or -math.huge)
  elbo[#elbo + 1] = bound - divergence
  self.is_settled = math.abs(gain) < self.chosen.tolerance * self.batches.rows
  if gain < -ROUNDING * (math.abs(bound) + divergence + self.batches.rows) then
    self.fall = self.fall or { iteration, -gain }
  end
end

---@param iteration integer
function Run:stochastic_step(iteration)
  local problem, batches = self.problem, self.batches
  local scale = batches.rows / batches.batch_size
  local statistics, bound = problem.local_step((batches:next()))
  self.elbo[#self.elbo + 1] = bound and scale * bound - problem.divergence()
  for _, group in ipairs(problem.groups) do
    self:update(group, statistics, scale, schedule.rate(self.chosen, iteration))
  end
  self.subject = problem.changed()
end

---One more pass, in batches of the size that the local step has been given.
---@return number?
function Run:full_elbo()
  if self.chosen.method == "vb" or #self.elbo == 0 then
    return self.elbo[#self.elbo]
  end
  local total = -self.problem.divergence()
  local options = { batch_size = self.batches.batch_size, shuffle = false }
  for batch in batches_of(self.problem.data, options) do
    total = total + (select(2, self.problem.local_step(batch)) or (0 / 0))
  end
  return total
end

---Whether the last quarter of the estimates lies no higher than the one before, within their noise.
---@param elbo sgbl.Array
---@return boolean
local function has_leveled_off(elbo)
  local quarter = #elbo // 4
  if quarter < 5 then
    return false
  end
  local last = elbo:slice(-quarter)
  local rise = last:mean() - elbo:slice(-2 * quarter, -quarter - 1):mean()
  local noise = (last:slice(2) - last:slice(1, -2)):sd() / math.sqrt(quarter)
  return rise <= 3 * noise + 1e-6 * math.abs(last:mean())
end

---@param fit table the driver's report
---@return sgbl.VariationalFit
function Run:result(fit)
  fit.elbo, fit.final_elbo = arrays.vector(self.elbo), self:full_elbo()
  fit.converged = self.is_settled or fit.method == "svi" and has_leveled_off(fit.elbo)
  if self.fall then
    local format = "%s: the ELBO fell by %.3g at iteration %d, which batch VB cannot do if the "
      .. "statistics and the bound are right and the factors updated together are not coupled"
    log.warn(fit.warnings, format, self.caller, self.fall[2], self.fall[1])
  end
  local can_tell = fit.method == "vb" and self.chosen.tolerance > 0
    or fit.method == "svi" and #fit.elbo > 0
  if can_tell and not fit.converged and not fit.stopped then
    local format = "%s: not converged after %d iterations; give it more"
    log.warn(fit.warnings, format, self.caller, fit.iterations)
  end
  return setmetatable(fit, VariationalFit --[[@as table]])
end

---@param caller string
---@param data any
---@param chosen table
---@return sgbl.Batches
local function open_batches(caller, data, chosen)
  local options = { batch_size = ALL_ROWS, shuffle = false }
  if chosen.method == "svi" then
    -- A short batch would be scaled up further than the others, and so be noisier.
    options = { batch_size = chosen.batch_size, iterations = chosen.iterations, drop_last = true }
    options.seed = chosen.seed
    options.batch_size = math.min(options.batch_size, open_batches(caller, data, {}).rows)
  end
  return errors.relay(caller, "", batches_of, data, options)
end

---@param caller string
---@param problem sgbl.ConjugateProblem
---@param chosen table from `choose`, with a seed for SVI
---@return sgbl.VariationalFit
function ascent.run(caller, problem, chosen)
  local run =
    setmetatable({ caller = caller, problem = problem, chosen = chosen }, Run --[[@as table]])
  if chosen.epochs then
    local rows = open_batches(caller, problem.data, {}).rows
    local per_epoch = chosen.method == "svi" and math.max(rows // chosen.batch_size, 1) or 1
    chosen.iterations = chosen.epochs * per_epoch
  end
  run.batches, run.elbo, run.is_settled = open_batches(caller, problem.data, chosen), {}, false
  local step = chosen.method == "vb" and Run.batch_step or Run.stochastic_step
  local identity = problem.identity
  for _, name in ipairs({ "method", "batch_size", "tolerance", "delay", "forgetting", "seed" }) do
    identity[name] = chosen[name]
  end
  identity.data = problem.data

  return run:result(driver.run(caller, chosen, {
    step = function(iteration)
      step(run, iteration)
    end,
    observe = function()
      return run.is_settled and "converged" or nil
    end,
    shown = function(iteration)
      return run.subject, run.elbo[iteration]
    end,
    identity = identity,
    defaults = problem.defaults,
    objects = { run = run, batches = chosen.method == "svi" and run.batches or nil },
  }))
end

return ascent

---Watches a fit: scores, snapshots, early stopping, and the signs of a run gone wrong. It reads the
---RBM and the chains, and draws from streams of its own, so it never changes the training.
local arrays = require("sgbl.array")
local call = require("sgbl.rbm.call")
local holes = require("sgbl.rbm.holes")
local log = require("sgbl.log")
local log_z = require("sgbl.rbm.log_z")
local mixing = require("sgbl.rbm.mixing")
local model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")

local SCORED_ROWS = 2000

---Scores that nobody asked for take about a tenth of the time. Annealing takes so many sweeps,
---and a gradient as long as 10 for each row.
local ANNEALING_SWEEPS, GRADIENT_SWEEPS = 2e6, 10

---A likelihood has collapsed when it is below its best by this share of it, and this many nats.
local COLLAPSE_SHARE, COLLAPSE_NATS = 0.1, 1

---@class sgbl.RbmEvaluation
---@field iteration integer
---@field train_ll number mean log-likelihood of up to 2000 training rows
---@field validation_ll? number
---@field stderr number of log Z; 0 if that is exact
---@field flips? number hidden units that change in a sweep of the persistent chains

---@class (private) sgbl.RbmMonitor
---@field caller string
---@field rbm sgbl.Rbm
---@field own sgbl.RbmModel
---@field phase sgbl.RbmNegativePhase
---@field chosen table
---@field rows sgbl.Array the training rows that are scored
---@field places sgbl.Array where those stand in the data
---@field every integer|false
---@field snapshot_at table<integer, boolean>
---@field record table what a checkpoint holds
local Monitor = {}
Monitor.__index = Monitor

---Each kind of warning is given once.
---@param kind string
---@param format string
---@param ... any
function Monitor:warn(kind, format, ...)
  if not self.record.warned[kind] then
    local warnings = self.record.warnings
    log.warn(warnings, "%s: " .. format, self.caller, ...)
    self.record.warned[kind] = warnings[#warnings]
  end
end

---@param kind string
function Monitor:withdraw(kind)
  local record = self.record
  for place, message in ipairs(record.warnings) do
    if message == record.warned[kind] then
      table.remove(record.warnings, place)
    end
  end
  record.warned[kind] = nil
end

---@param iteration integer
---@return number? memory of plain persistent chains
---@return number? flips
function Monitor:probe_chains(iteration)
  if self.phase:method() ~= "pcd" then
    return nil
  end
  local memory, flips = mixing.probe(self.caller, self.phase.chains)
  local limit = mixing.is_young(iteration) and mixing.NEARLY_FROZEN or mixing.FROZEN
  if memory > limit and not self.chosen.adapts then
    local format = "at update %d the chains are stuck: %d sweeps leave them near where they were, "
      .. 'so the weights of the modes may be wrong. Try method = "trajectory"'
    self:warn("stuck", format, iteration, mixing.PROBE_SWEEPS)
  end
  return memory, flips
end

---@param latest sgbl.RbmEvaluation
function Monitor:check_for_collapse(latest)
  local best = self.record.independent_ll
  for _, entry in ipairs(self.record.history) do
    if entry.iteration > self.phase.origin then
      best = math.max(best, entry.train_ll - 3 * entry.stderr)
    end
  end
  if latest.train_ll < best - math.max(COLLAPSE_SHARE * math.abs(best), COLLAPSE_NATS) then
    local format = "at update %d the model is collapsing: its log-likelihood is %.1f, where %s "
      .. "%.1f. Lower the learning rate, or use more gibbs_steps or chains"
    local source = best == self.record.independent_ll and "independent units give" or "it had been"
    self:warn("collapse", format, latest.iteration, latest.train_ll, source, best)
  elseif latest.train_ll >= best - COLLAPSE_NATS / 2 and self.record.warned.collapse then
    self:withdraw("collapse")
    log.info("%s: at update %d the model has recovered", self.caller, latest.iteration)
  end
end

---@param rows sgbl.Array
---@return sgbl.Array
function Monitor:energies(rows)
  if self.chosen.depth then
    return self.chosen.depth:energies(rows, self.chosen.seed)
  end
  local options = { seed = seeds.child(self.chosen.seed, "monitor"), typical = self.phase.data }
  return holes.free_energy(self.caller, self.own, rows, options)
end

---@return number
function Monitor:validation_energy()
  local energies, weights = self:energies(self.chosen.validation), self.chosen.validation_weights
  return weights and energies:dot(weights) / arrays.vector(weights):sum() or energies:mean()
end

---@param iteration integer
function Monitor:evaluate(iteration)
  local chosen = self.chosen
  self.phase:attach_ladder()
  local options = {
    data = self.phase.data:take(self.places),
    seed = seeds.child(chosen.seed, "monitor", iteration),
  }
  local normalizer, info = log_z.try(self.caller, self.own, options, chosen.effort or log_z.QUICK)
  if not (normalizer and info) then
    local format = "at update %d no estimate of log Z could be trusted, so it has no score"
    self:warn("unscored", format, iteration)
    return
  end
  local memory, flips = self:probe_chains(iteration)
  local entry = {
    iteration = iteration,
    train_ll = -self:energies(self.rows):mean() - normalizer,
    validation_ll = chosen.validation and -self:validation_energy() - normalizer,
    stderr = info.stderr,
    flips = flips,
  }
  -- A model that is young, or trained with dropout, may rightly be below independent units.
  local previous = self.record.history[#self.record.history]
  local is_young = iteration - self.phase.origin < 1000
    and not (previous and previous.iteration > self.phase.origin)
  -- Slow chains let the shares of the modes swing, until the default fit sets them.
  local is_swinging = chosen.adapts
    and iteration < chosen.iterations
    and (memory or 0) > mixing.NEARLY_FROZEN
  if not (chosen.dropout or is_young or is_swinging) then
    self:check_for_collapse(entry)
  end

  local record = self.record
  table.insert(record.history, entry)
  if self.chosen.patience and (not record.best or entry.validation_ll > record.best.score) then
    record.best = { score = entry.validation_ll, place = #record.history, rbm = self.rbm:state() }
  end
end

---Returns a reason to stop, if there is one. It may be called again for the same update.
---@param iteration integer
---@return string?
function Monitor:observe(iteration)
  local record, every = self.record, self.every
  local period, last_snapshot = self.chosen.snapshots, record.snapshots[#record.snapshots]
  local wants_snapshot = self.snapshot_at[iteration]
    or type(period) == "number" and iteration % period == 0
  if wants_snapshot and not (last_snapshot and last_snapshot.iteration == iteration) then
    self.phase:attach_ladder()
    table.insert(record.snapshots, { iteration = iteration, rbm = self.rbm:copy() })
  end

  local last = record.history[#record.history]
  local is_due = every and (iteration % every == 0 or iteration == self.chosen.iterations)
  if is_due and not (last and last.iteration == iteration) then
    self:evaluate(iteration)
  end
  -- A fit that has started over needs time to catch up with itself.
  local patience = iteration > 2 * self.phase.origin and self.chosen.patience
  if is_due and patience and record.best and #record.history - record.best.place >= patience then
    return ("no better validation score in %d evaluations"):format(patience)
  end
end

---@return table
function Monitor:state()
  return self.record
end

---@param state table
function Monitor:restore(state)
  self.record = state
end

---@param own sgbl.RbmModel
---@param chosen table
---@return integer|false
local function evaluation_period(own, chosen)
  if chosen.evaluate_every ~= nil then
    return chosen.evaluate_every
  end
  local tenth = math.max(chosen.iterations // 10, 1)
  local sweeps = (chosen.chains or chosen.batch_size) * (chosen.gibbs_steps or 0)
  local total = chosen.iterations * (sweeps + GRADIENT_SWEEPS * chosen.batch_size)
  local affordable = math.floor(total / 10 / math.min(log_z.exact_sweeps(own), ANNEALING_SWEEPS))
  local period = math.ceil(chosen.iterations / math.max(affordable, 1))
  return chosen.validation and tenth or math.max(tenth, period)
end

---@param caller string
---@param phase sgbl.RbmNegativePhase
---@param chosen table the checked options of the fit
---@param columns? sgbl.RbmColumns if sds are learned
---@return sgbl.RbmMonitor
return function(caller, phase, chosen, columns)
  local own, data = phase.own, phase.data
  local places = require("sgbl.batches")
    .batches(data.rows, {
      batch_size = chosen.row_weights and SCORED_ROWS or math.min(data.rows, SCORED_ROWS),
      row_weights = chosen.row_weights,
      seed = seeds.child(chosen.seed, "monitor"),
    })
    :next()
  local rows = (phase.known or data):take(places)
  local independent = model.new(caller, {
    weights = arrays.zeros(model.inputs(own), 1),
    visible_units = own.visible_units,
    categories = own.categories,
    column_units = own.column_units,
    visible_sd = columns and columns.sd or own.visible_sd,
  })
  independent.parameters.visible_bias:assign(
    model.independent_bias(caller, independent, data, chosen.row_weights)
  )
  local snapshot_at = {}
  for _, iteration in ipairs(type(chosen.snapshots) == "table" and chosen.snapshots or {}) do
    snapshot_at[iteration] = true
  end

  local independent_ll = -holes.free_energy(caller, independent, rows, {}):mean()
    - call(caller, "log_z", independent)
  return setmetatable({
    caller = caller,
    rbm = phase.chains.rbm,
    own = own,
    phase = phase,
    chosen = chosen,
    rows = rows,
    places = places,
    every = evaluation_period(own, chosen),
    snapshot_at = snapshot_at,
    record = {
      history = {},
      snapshots = {},
      warnings = {},
      warned = {},
      independent_ll = independent_ll,
    },
  }, Monitor)
end

---The methods of draws.
local array = require("sgbl.array")
local blocks = require("sgbl.draws.blocks")
local check = require("sgbl.check")
local checked_parts = require("sgbl.draws.parts")
local deep_copy = require("sgbl.base.deep_copy")
local labels = require("sgbl.array.labels")
local model_class = require("sgbl.model.class")
local pick = require("sgbl.draws.pick")
local provenance = require("sgbl.model.provenance")
local runtime = require("sgbl.native.runtime")
local standing = require("sgbl.draws.standing")
local strict = require("sgbl.base.strict")
local summary = require("sgbl.draws.summary")
local summary_table = require("sgbl.draws.summary_table")

---Draws from one or more chains. `sgbl.save` stores them as .npz, or as Stan CSV.
---@class sgbl.Draws
---@field names string[] one for each constrained or generated value, such as "beta[1]"
---@field chains integer
---@field count integer draws in all chains
---@field lengths integer[] draws in each chain
---@field statistics? sgbl.Array one row a draw; columns such as "log_density" and "divergent"
---@field weights? sgbl.Array one a draw, when the step size decreased
---@field tracked table<string, sgbl.Estimate> the results of `track`
---@field divergences? integer divergent steps after warm-up
---@field method? string
---@field seed? sgbl.Seed
---@field warnings string[]
---@field correction? "weights"|"chains"|"none" of an approximate method's draws; nil for exact ones
---@field pareto_k? number of the importance weights, if those were tried
---@field bias? { mean: number, sd: number } what the correction removed: the largest error of a
---mean, in sds, and of an sd, as a share
---@field combination? sgbl.Combination what a method of `sgbl.combine` found
---@field unthinned? sgbl.Draws if a run over shards kept only some of its draws (`keep`): all those
---of the smaller parameters. The summary, means and sds are then still from all the draws
---@field shard_draws? sgbl.Draws[] each shard's own draws, after `sgbl.distributed.consensus`
---@field iterations? integer steps of each chain. This and the next two are set by the driver that
---made the draws, and are not stored
---@field seconds? number
---@field stopped? boolean whether `on_step` ended the run
---@field tuning? sgbl.Tuning of a full-batch sampler, for the option `tuning`. It is not stored
---@field reading? table how the file of the model's data was read, for `like` of `sgbl.load`
---@field fitted_on? sgbl.FittedOn (internal)
---@field package parts sgbl.DrawsParts
---@field package model? sgbl.Model
---@field package is_from_shards? boolean so `model` may lack rows
---@field package rows? sgbl.SummaryRow[]
local Draws = { __name = "sgbl.Draws", __kind = "draws" }
Draws.__index = Draws
strict.guard(Draws)

local is_draws = check.instance_of(Draws)

local MOST_PLOTTED = { trace = 12, density = 12, autocorrelation = 12, pairs = 5 }

---@return string
function Draws:__tostring()
  local shown = table.concat(self.names, ", ", 1, math.min(#self.names, 6))
  local rest = #self.names > 6 and (" and %d more"):format(#self.names - 6) or ""
  local kept = self.parts.running and "the moments of " or ""
  local warnings = #self.warnings > 0 and ("; warnings: %d"):format(#self.warnings) or ""
  local chains = self.chains == 1 and "1 chain" or self.chains .. " chains"
  local corrected = self.correction and "; " .. standing.word(self.correction) or ""
  return ("sgbl.Draws: %s%d draws in %s of %s%s%s%s"):format(
    kept,
    self.count,
    chains,
    runtime.printable(shown),
    rest,
    corrected,
    warnings
  )
end

---@param caller string
---@param self any
---@return sgbl.Array
local function stored_values(caller, self)
  check.argument(caller, "self", self, is_draws)
  if self.parts.running then
    check.fail(caller, "the draws were not kept; there are only mean, sd and summary")
  end
  return self.parts.values
end

---@param caller string
---@param self sgbl.Draws
local function check_not_empty(caller, self)
  check.argument(caller, "self", self, is_draws)
  for chain, length in ipairs(self.lengths) do
    if length == 0 then
      check.fail(caller, "chain %d has no draws: it has not got past warm-up", chain)
    end
  end
end

---The draws of one value as a vector, or of an array as a matrix with one row a draw.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:get("x[1]"), draws:get("x", { chain = 2 }))
---```
---@param name string such as "sigma", "beta[2]" or "beta"
---@param options? { chain: integer? } one chain only (default all, one after another)
---@return sgbl.Array
function Draws:get(name, options)
  local values = stored_values("Draws:get", self)
  local chain = check.options("Draws:get", options, { chain = { check.count } }).chain
  local columns, block = pick.columns("Draws:get", self, name)
  values = pick.chain("Draws:get", self, values, chain)
  if not block then
    return values:column(columns[1])
  end
  values = values:columns(columns)
  -- The list is new, and becomes the row names of one draw or of a mean over the draws.
  labels.of(values).names.fitted = #block.shape == 1 and provenance.levels_of(self.fitted_on, name)
    or nil
  return values
end

---@class sgbl.DrawsMatrixOptions
---@field unconstrained? boolean give the sampler's own flat vectors instead (default false)
---@field chain? integer one chain only (default all, one after another)

local MATRIX_RULES = { unconstrained = { check.boolean, default = false }, chain = { check.count } }

---A copy of all the draws, one in each row, with named columns.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:matrix():covariance())
---```
---@param options? sgbl.DrawsMatrixOptions
---@return sgbl.Array
function Draws:matrix(options)
  local values = stored_values("Draws:matrix", self)
  local checked = check.options("Draws:matrix", options, MATRIX_RULES)
  if checked.unconstrained and not self.parts.unconstrained then
    check.fail("Draws:matrix", "these draws came without their unconstrained values")
  end
  values = checked.unconstrained and self.parts.unconstrained or values
  return provenance.mark(
    pick.chain("Draws:matrix", self, values, checked.chain):copy(),
    self.fitted_on
  )
end

---Looks for chains that did not mix, once, and reports them on stderr and in `.warnings`.
---`sgbl.sample` and `summary` call it. Returns the draws.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:diagnose().warnings[1])
---```
---@return sgbl.Draws self
function Draws:diagnose()
  local parts = check.argument("Draws:diagnose", "self", self, is_draws).parts
  if parts.is_diagnosed or array.vector(self.lengths):min() == 0 then
    return self
  end
  if parts.running then
    summary.warn_of_moments(parts)
  else
    self.rows = self.rows or summary.rows(parts)
    summary.warn(parts, self.rows)
  end
  parts.is_diagnosed = true
  return self
end

---@param draws sgbl.Draws
---@return sgbl.SummaryRow[] rows by column, which the caller must leave as they are
local function rows_of(draws)
  draws.rows = draws.rows or summary.rows(draws.parts)
  return draws.rows
end

---@class sgbl.SummaryOptions
---@field quantiles? number[] the probabilities to show. Each is a field named by its percent, with
---two digits before any point: `q025` is at 0.025, `q25` at 0.25 (default 0.05, 0.5 and 0.95)

local SUMMARY_RULES = {
  quantiles = { check.list_of("a list of probabilities", check.probability) },
}

---A table that prints in columns, and has for each name the `mean`, `sd`, `mcse`, `q05`, `q50`,
---`q95`, `ess_bulk`, `ess_tail` and `rhat`. Where some are NaN, `undefined` says why.
---That of an uncorrected approximation says so, and prints no MCSE, ESS or R-hat. `sgbl.save`
---writes it as CSV.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:summary())
---print(draws:summary("x", { quantiles = { 0.025, 0.975 } })["x[1]"].q975)
---```
---@param names? string|string[]|sgbl.SummaryOptions values or arrays to include (default all); or
---the options
---@param options? sgbl.SummaryOptions
---@return table<string, sgbl.SummaryRow>
function Draws:summary(names, options)
  local caller = "Draws:summary"
  check_not_empty(caller, self)
  if options == nil and type(names) == "table" and type((next(names))) == "string" then
    names, options = nil, names
  end
  local levels = check.options(caller, options, SUMMARY_RULES).quantiles
  local columns = pick.all_columns(caller, self, names --[[@as string|string[]?]])
  if levels then
    stored_values(caller, self)
  end
  return summary_table(self.parts, rows_of(self:diagnose()), columns, levels)
end

---@param caller string
---@param self sgbl.Draws
---@param moment "mean"|"sd"
---@param name? string
---@return number|sgbl.Array
local function moment_of(caller, self, moment, name)
  check_not_empty(caller, self)
  if self.tracked[name] then
    return self.tracked[name][moment]
  end
  local all = self.parts.running and self.parts.running[moment]:copy()
  if not all then
    all = array.zeros(#self.names)
    for column, row in ipairs(rows_of(self)) do
      all[column] = row[moment]
    end
  end
  if name == nil then
    return provenance.mark(all, self.fitted_on)
  end
  local columns, block = pick.columns(caller, self, name)
  return block and blocks.value(block, all, self.fitted_on) or all[columns[1]]
end

---The posterior mean of a value, an array or a tracked function, in its own shape. It works without
---stored draws too.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:mean("x[1]"), draws:mean("x"))
---```
---@param name? string (default: a vector for all of `names`)
---@return any moment a number or an array
function Draws:mean(name)
  return moment_of("Draws:mean", self, "mean", name)
end

---The posterior standard deviation, as `mean` gives the mean.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:sd("x"))
---```
---@param name? string (default: a vector for all of `names`)
---@return any moment a number or an array
function Draws:sd(name)
  return moment_of("Draws:sd", self, "sd", name)
end

---@class sgbl.PredictOptions
---@field draws? integer how many to use, evenly spaced (default all)
---@field seed? sgbl.Seed (default: drawn and logged)

local PREDICT_RULES = { draws = { check.count }, seed = { check.seed } }

---The posterior predictive: calls a function with each draw's values by name and a generator, and
---returns its results, one in each row. In it, a column of text is matched by its texts to the
---column of that name in the fit. The draws of a formula also take rows in place of the function,
---and then give the mean and the sd of `FormulaModel:predict`, with its options.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:predict(function(p, rng) return p.x[1] + rng:normal() end, { seed = 1 }))
---```
---@param simulate table|sgbl.Array|fun(p: table<string, any>, rng: sgbl.Rng): number|sgbl.Array
---@param options? sgbl.PredictOptions
---@return sgbl.Array a vector if the results are numbers
---@return sgbl.Array? sd for a formula's rows
function Draws:predict(simulate, options)
  local caller = "Draws:predict"
  local values = stored_values(caller, self)
  check_not_empty(caller, self)
  if type(simulate) ~= "function" and self.fitted_on and self.fitted_on.formula then
    return require("sgbl.formula").predict(caller, self, simulate, options)
  end
  check.argument(caller, "the function", simulate, check.callback)
  local checked = check.options(caller, options, PREDICT_RULES)
  ---@cast simulate function
  local rng = require("sgbl.rng").rng(require("sgbl.seeds").resolve(caller, checked.seed))
  return require("sgbl.draws.predict")(
    caller,
    values:take(pick.spaced_rows(self, checked.draws)),
    simulate,
    rng,
    self.fitted_on
  )
end

---@param caller string
---@param self any
---@return sgbl.Draws
local function with_values(caller, self)
  stored_values(caller, self)
  check_not_empty(caller, self)
  return self
end

for name, method in pairs(require("sgbl.draws.checks")) do
  Draws[name] = method
end

---@class sgbl.SteinOptions
---@field draws? integer how many to use, evenly spaced; each costs a pass over the data
---(default 1000)

---The kernel Stein discrepancy between the draws and a model. Unlike R-hat, it sees a bias that all
---chains share, such as that of a large step. `info.baseline` is its usual size for as many
---independent exact draws, so the two should be close once the draws are thinned enough.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local discrepancy, info = sgbl.sample(model, { method = "sgld", seed = 1 }):stein_discrepancy()
---print(discrepancy / info.baseline)
---```
---@param model? sgbl.Model (default: the one that was sampled)
---@param options? sgbl.SteinOptions
---@return number discrepancy
---@return { baseline: number, draws: integer } info
function Draws:stein_discrepancy(model, options)
  local caller = "Draws:stein_discrepancy"
  with_values(caller, self)
  if self.is_from_shards and not model then
    check.fail(caller, "these draws were made from shards: give the model of all the rows")
  end
  local target = check.argument(caller, "model", model or self.model, model_class.rule)
  provenance.check_alike(
    caller,
    model_class.fitted_on(target),
    self.fitted_on,
    "the model",
    "the draws"
  )
  local wanted = check.options(caller, options, { draws = { check.count, default = 1000 } }).draws
  local rows = pick.spaced_rows(self, wanted)
  local discrepancy, baseline =
    require("sgbl.draws.stein")(target, self:matrix({ unconstrained = true }), rows)
  return discrepancy, { baseline = baseline, draws = #rows }
end

---@class sgbl.DrawsPlotOptions: sgbl.PanelsOptions
---@field names? string|string[] what to draw (default the first 12 that vary, 5 for pairs, or the
---small arrays for intervals)
---@field probability? number of the outer intervals (default 0.9)
---@field sort? boolean intervals by their medians (default: those of one array of over 20 values)
---@field draws? integer how many replicates a predictive check takes (default 200)
---@field rows? sgbl.Array|integer[] those to check (default all, or 5000 at random)
---@field statistic? fun(y: sgbl.Array): number checks this in place of the whole distribution
---@field simulate? string|fun(p: table, rng: sgbl.Rng): sgbl.Array as in `Draws:replicates`
---@field observed? sgbl.Array the data, with `simulate` (default: the model's response)
---@field seed? sgbl.Seed of the replicates (default 1)
---@field model? sgbl.Model|sgbl.ShardedModel (default: the one that was sampled)
---@field shards? integer how many, if its `data` is a function (default: as it was sampled)

local PLOT_KIND =
  check.one_of("trace", "density", "autocorrelation", "pairs", "intervals", "predictive")

---Draws one panel for each value, with a curve for each chain. "pairs" draws the values against
---each other, and marks the divergent draws. "intervals" has a line for each value. "predictive"
---sets the model's response against replicates of it.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---draws:plot("trace", { file = "trace.svg" })
---```
---@param kind? "trace"|"density"|"autocorrelation"|"pairs"|"intervals"|"predictive"
---(default "trace")
---@param options? sgbl.DrawsPlotOptions
function Draws:plot(kind, options)
  local caller = "Draws:plot"
  local values = stored_values(caller, self)
  check_not_empty(caller, self)
  kind = check.argument(caller, "kind", kind or "trace", PLOT_KIND)
  local names = require("sgbl.draws.plot_options")(caller, kind, options).names
  if kind == "intervals" then
    return require("sgbl.draws.intervals")(caller, self, values, options)
  elseif kind == "predictive" then
    return require("sgbl.checking.predictive_plot")(caller, self, options)
  end
  local columns = names and pick.all_columns(caller, self, names)
    or pick.moving_columns(values, MOST_PLOTTED[kind])
  local plotted = {}
  for index = 1, #columns do
    local all, chains = values:column(columns[index]):set_labels({}), {}
    for chain = 1, self.chains do
      chains[chain] = pick.chain(caller, self, all, chain)
    end
    plotted[index] = { name = self.names[columns[index]], all = all, chains = chains }
  end
  require("sgbl.draws.plots").draw(kind, plotted, self.statistics, options or {})
end

---Everything in the draws, as a plain table. `sgbl.save` uses it.
---```lua
---local draws = sgbl.draws({ sgbl.rng(1):normal(500, 2), sgbl.rng(2):normal(500, 2) })
---print(draws:state().values)
---```
---@return table
function Draws:state()
  return deep_copy(check.argument("Draws:state", "self", self, is_draws).parts)
end

local class = { rule = is_draws, summary_rows = rows_of, with_values = with_values }

---What the draws hold, which the caller must leave as it is, and the model that was sampled.
---@param draws sgbl.Draws
---@return sgbl.DrawsParts
---@return sgbl.Model?
---@return boolean? is_from_shards
function class.contents(draws)
  return draws.parts, draws.model, draws.is_from_shards
end

---Notes that the draws' model names and constrains them, but may not be the one that they follow.
---@param draws sgbl.Draws
---@return sgbl.Draws
function class.from_shards(draws)
  draws.is_from_shards = true
  return draws
end

---@param caller string
---@param given table the parts, which the draws then own
---@param model? sgbl.Model
---@return sgbl.Draws
function class.new(caller, given, model)
  local parts = checked_parts(caller, given)
  parts.fitted_on = parts.fitted_on or model_class.fitted_on(model)
  if parts.values then
    parts.values:set_labels({ names = parts.names })
  end
  local draws = { parts = parts, model = model, chains = #parts.lengths }
  draws.count = math.floor(array.vector(parts.lengths):sum())
  for _, name in ipairs({
    "names",
    "lengths",
    "statistics",
    "weights",
    "tracked",
    "divergences",
    "method",
    "seed",
    "warnings",
    "correction",
    "pareto_k",
    "bias",
    "combination",
    "unthinned",
    "shard_draws",
    "fitted_on",
  }) do
    draws[name] = parts[name]
  end
  draws.reading = parts.fitted_on and parts.fitted_on.reading
  return setmetatable(draws, Draws)
end

return class

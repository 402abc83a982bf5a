---The methods that every model has, whatever computes its density.
local check = require("sgbl.check")
local derived = require("sgbl.native.derived")
local deriving = require("sgbl.model.deriving")
local factors_of = require("sgbl.model.factors")
local gradient_check = require("sgbl.model.gradient_check")
local join = require("sgbl.base.join")
local labels_or_nil = require("sgbl.native.array").labels
local native = require("sgbl.native.model")
local provenance = require("sgbl.model.provenance")
local runtime = require("sgbl.native.runtime")
local seeds = require("sgbl.seeds")
local split = require("sgbl.model.split")
local strict = require("sgbl.base.strict")
local unconstrain = require("sgbl.model.unconstrain")

---A named part of a flat vector: a scalar (rank 0), a vector (1) or a matrix stored by row (2).
---@class sgbl.Block
---@field name string
---@field rank integer
---@field rows integer
---@field cols integer the values in each row
---@field shape? integer[]
---@field offset? integer values that come before it

---A log density over a flat vector of parameters: what every sampler takes.
---@class sgbl.Model
---@field dimension integer length of the flat, unconstrained vector x
---@field rows integer rows of data; 0 if the likelihood cannot be split
---@field names string[] one for each value of x
---@field output_names string[] one for each constrained or generated value
---@field blocks sgbl.Block[] (internal) the parts of x
---@field output_blocks sgbl.Block[] (internal) the constrained parameters, then generated values
---@field storage "double"|"float"
---@field needs_main_thread boolean whether it calls Lua, so that its chains run one by one
---@field reading? table how the file of its data was read, for `like` of `sgbl.load`
---@field coding? sgbl.Coding of a built-in regression's or net's columns
---@field handle userdata (internal)
---@field kind sgbl.ModelKind (internal)
local Model = { __name = "sgbl.Model" }

---What a kind of model adds to its handle.
---@class sgbl.ModelKind
---@field label string such as "logistic regression"
---@field unconstrain? fun(values: table): table the unconstrained values, by name
---@field methods? table<string, function>
---@field nan_advice? string names the columns of `data` that have missing values
---@field methods_take_derived? boolean `methods` are given a derived model, and not its base
---@field start? fun(model: sgbl.Model, seed: sgbl.Seed): sgbl.Array a random x of a fitting scale.
---Such a model's density is finite at any moderate x, so starts are not checked on all rows
---@field architecture? sgbl.NetArchitecture of a neural net
---@field data_checksum? string of a neural net's X and y
---@field has_default_prior? boolean of a neural net on standardized data
---@field encoding? sgbl.NetEncoding of a neural net's rows
---@field regression? table a built-in regression's `name`, `options`, `coding` and `least_y`
---@field frame? sgbl.Frame coordinates in which the parameters do not depend on the data's units
---@field with_fixed_defaults? fun(): sgbl.Model if a default prior follows the data's scale
---@field with_data? fun(changed: table): sgbl.Model the same, with some data replaced
---@field uses_at? fun(model: sgbl.Model, x: sgbl.Array, rows?: sgbl.Array): sgbl.LawUse[] the laws
---that its likelihood applies to those rows
---@field ignores_rows? boolean `uses_at` always takes all the rows
---@field plain_response? fun(rows: integer): sgbl.Response? the same at less cost, if it is simple
---@field row_constant? number added to each row's term, it gives the density in the user's units
---@field shard_of? { model: sgbl.ShardedModel, count: integer } that whose `data` gave its rows
---@field column? fun(name: string): any a column of its data
---@field response? { name: string?, levels: string[]? } words for what its likelihood explains
---@field row_numbers? sgbl.Array of its rows in the user's table, if it may have left some out
---@field with_whole_rows? fun(model: sgbl.Model): sgbl.Model the same posterior, with rows that
---have their constants and the order of the data
---@field without_log_lik? fun(rows: sgbl.Array): sgbl.Model its density less those of its `log_lik`
---@field normal_prior? fun(model: sgbl.Model): table? `precision` and `shift` if the prior is
---Gaussian, for a model whose gradients do not show it
---@field tail_bound? table|false `precision` and `shift` of a wide normal, times which every power
---of its prior is proper
---@field meaning? table<string, string> what shards must agree on, such as the names of columns
---@field read_levels? table<string, string> of the text columns in the files of a shard
---@field fitted_on? sgbl.FittedOn what it knew of its data, which its draws and posteriors keep
---@field shards? sgbl.ShardJob those over which a pooled model sums
---@field whole? sgbl.Model that this one stands for, with its groups integrated out or recentered
---@field axes? table<string, string[][]> for matrices, the names of their rows and of their columns
---@field wants_recentering? boolean its groups are written for that, however few they are
---@field text? string what it prints as, if not its blocks
---@field base? sgbl.Model what a derived model was made from; the other fields are that model's

local class = {}

local is_model = check.instance_of(Model)

---The names of a large model are many, so they are made on first use.
---@param key any
---@return any
function Model:__index(key)
  local own = Model[key]
  if own then
    return own
  elseif key == "names" or key == "output_names" then
    self[key] = native.names(self, key == "output_names")
    provenance.name_by_axes(
      self[key] --[=[@as string[]]=],
      self.kind.axes,
      key == "names" and self.blocks or self.output_blocks
    )
    return self[key]
  end
  local methods = rawget(self, "kind").methods
  return methods and methods[key]
end
strict.guard(Model)

---@param model sgbl.Model
---@return string
local function describe_blocks(model)
  local parts = {}
  for i, block in ipairs(model.output_blocks) do
    local sizes = block.rank > 0 and ("[%s]"):format(table.concat(block.shape, ",")) or ""
    parts[i] = runtime.printable(block.name) .. sizes
  end
  return ("%s; dimension %d"):format(table.concat(parts, ", "), model.dimension)
end

---@param model sgbl.Model
---@return string
local function describe_groups(model)
  local parts, factors = {}, factors_of(model).factors
  local function names(factor)
    return runtime.printable(table.concat(factor.names, ", "))
  end
  for i, factor in ipairs(factors) do
    local within = factor.parent and (" within those of %s"):format(names(factors[factor.parent]))
    parts[i] = ("; %d groups of %s%s"):format(factor.groups, names(factor), within or "")
  end
  return table.concat(parts)
end

---@return string
function Model:__tostring()
  if rawget(self.kind, "text") then
    return self.kind.text
  end
  local rows = self.rows > 0 and (", %d rows"):format(self.rows) or ""
  local text = "sgbl.Model (%s): %s%s%s"
  return text:format(self.kind.label, describe_blocks(self), rows, describe_groups(self))
end

---@param caller string
---@param model any
---@param x any
---@return any x
local function checked_point(caller, model, x)
  if labels_or_nil(x) and is_model.accepts(model) then
    provenance.check_point(caller, model.kind.fitted_on, x)
  end
  return x
end

---@param model sgbl.Model
---@param values table<string, any> by parameter
---@return table<string, any> values
local function with_row_names(model, values)
  for name, value in pairs(values) do
    provenance.name_rows(model.kind.fitted_on, name, value)
    local axes = model.kind.axes and model.kind.axes[name]
    if axes then
      value:set_labels({ row_names = axes[1], names = axes[2] })
    end
  end
  return values
end

---The log prior at x, with the log Jacobian of the constraints, and its gradient.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:log_prior(model:init({ seed = 1 })))
---```
---@param x sgbl.Array flat and unconstrained
---@return number value
---@return sgbl.Array gradient
function Model:log_prior(x)
  return native.log_prior(self, checked_point("Model:log_prior", self, x))
end

---The plain sum of the log likelihood over some rows, and its gradient.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:log_likelihood(model:init({ seed = 1 }), { 2 }))
---```
---@param x sgbl.Array flat and unconstrained
---@param rows? sgbl.Array|integer[] row numbers (default all)
---@return number value
---@return sgbl.Array gradient
function Model:log_likelihood(x, rows)
  return native.log_likelihood(self, checked_point("Model:log_likelihood", self, x), rows)
end

---The log prior plus N/n times the log likelihood of n rows out of N, and its gradient.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---local value, gradient = model:log_density(model:init({ seed = 1 }))
---```
---@param x sgbl.Array flat and unconstrained
---@param rows? sgbl.Array|integer[] row numbers (default all)
---@return number value
---@return sgbl.Array gradient
function Model:log_density(x, rows)
  return native.log_density(self, checked_point("Model:log_density", self, x), rows)
end

---The constrained parameters and the generated values at x, by name.
---```lua
---local model = sgbl.model({ parameters = { sigma = sgbl.positive() } })
---print(model:constrain({ 0 }).sigma)
---```
---@param x sgbl.Array flat and unconstrained
---@return table<string, number|sgbl.Array>
function Model:constrain(x)
  return with_row_names(self, native.constrain(self, checked_point("Model:constrain", self, x)))
end

---The flat, unconstrained x for the given parameters. Generated values are ignored.
---```lua
---local model = sgbl.model({ parameters = { sigma = sgbl.positive() } })
---print(model:unconstrain({ sigma = 2 }))
---```
---@param values table<string, number|sgbl.Array> every parameter, by name
---@return sgbl.Array x
function Model:unconstrain(values)
  check.argument("Model:unconstrain", "self", self, is_model)
  check.argument("Model:unconstrain", "the parameters", values, check.table)
  return provenance.mark(unconstrain.checked(self, values), self.kind.fitted_on)
end

---Views of the parts of x by name, still unconstrained. A scalar is a vector of one value.
---```lua
---local model = sgbl.model({ parameters = { W = sgbl.real(2, 3) } })
---print(model:unpack(model:init({ seed = 1 })).W)
---```
---@param x sgbl.Array
---@return table<string, sgbl.Array>
function Model:unpack(x)
  return with_row_names(self, native.unpack(self, checked_point("Model:unpack", self, x)))
end

---@class sgbl.InitOptions
---@field seed? sgbl.Seed
---@field radius? number each value is uniform within this of 0 (default 2; a neural net scales each
---layer to its inputs)

local INIT_OPTIONS = { seed = { check.seed }, radius = { check.nonnegative } }
local SHRINKING_ATTEMPTS, INIT_ATTEMPTS = 100, 300

---A random x at which the log density and its gradient are finite. If there is none in 300 tries,
---the error names the parameter or row at fault.
---```lua
---local model = sgbl.model({ parameters = { mu = sgbl.real(3) } })
---print(model:init({ seed = 1 }))
---```
---@param options? sgbl.InitOptions
---@return sgbl.Array x
function Model:init(options)
  check.argument("Model:init", "self", self, is_model)
  local checked = check.options("Model:init", options, INIT_OPTIONS)
  local seed = seeds.resolve("Model:init", checked.seed)
  if self.kind.start and not checked.radius then
    -- A start fits no scale yet, so it may go on to a net that has other rows.
    local unscaled = join(self.kind.fitted_on or {})
    unscaled.architecture = nil
    return provenance.mark(self.kind.start(self, seed), unscaled)
  end
  local radius, attempt, first_fault = checked.radius or 2, 0, nil
  while true do
    attempt = attempt + 1
    -- Tries come closer to 0, where unscaled predictors do not overflow. If the model rejects 0,
    -- they go back to the whole range.
    local share = attempt <= SHRINKING_ATTEMPTS and 0.9 ^ (attempt - 1) or 1
    local x = native.random_point(self, seed, attempt, radius * share)
    local fault = native.find_fault(self, x)
    first_fault = first_fault or fault
    if not fault then
      return provenance.mark(x, self.kind.fitted_on)
    elseif attempt == INIT_ATTEMPTS then
      local cause = class.with_nan_advice(first_fault, self.kind.nan_advice)
      check.fail("Model:init", "no usable start in %d tries: %s", attempt, cause)
    end
  end
end

---@class sgbl.GradientCheckOptions
---@field x? sgbl.Array where to check (default a random point)
---@field seed? sgbl.Seed picks the point and the coordinates (default 1)
---@field tolerance? number of the relative error (default 1e-5; 1e-2 for floats)
---@field coordinates? integer at most this many are checked (default 200)

local GRADIENT_CHECK_OPTIONS = {
  x = { check.array },
  seed = { check.seed, default = 1 },
  tolerance = { check.positive },
  coordinates = { check.count, default = 200 },
}

---Compares the gradient of the log density with finite differences.
---```lua
---local model = sgbl.model({
---  dimension = 2,
---  log_density = function(x)
---    return -x:dot(x) / 2, -x
---  end,
---})
---assert(model:check_gradient())
---```
---@param options? sgbl.GradientCheckOptions
---@return boolean ok
---@return sgbl.GradientReport report on the worst coordinate; it prints as a sentence
function Model:check_gradient(options)
  check.argument("Model:check_gradient", "self", self, is_model)
  local checked = check.options("Model:check_gradient", options, GRADIENT_CHECK_OPTIONS)
  checked.x = checked.x
    or self:init({ seed = checked.seed, radius = not self.kind.start and 1 or nil })
  local fault = native.find_fault(self, checked.x)
  if fault then
    check.fail("Model:check_gradient", "%s", fault)
  end
  local report = gradient_check(self, checked)
  return report.error <= (checked.tolerance or self.storage == "float" and 1e-2 or 1e-5), report
end

---@param model sgbl.Model
---@param handle userdata
---@return sgbl.Model
local function derive(model, handle)
  return class.wrap(handle, deriving.kind_from(model))
end

---@param caller string
---@param model sgbl.Model
---@param j integer
---@param shards sgbl.Split
---@return sgbl.Model
function class.shard(caller, model, j, shards)
  return derive(model, derived.shard(model, split.rows(caller, shards, j, model.rows)))
end

---The model of shard j out of m: some of the rows, under the whole prior. It shares the data.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 }, { 2 } }, y = { 1, 0, 1 } })
---print(model:shard(2, 3), model:shard(1, { 2, 1 }), model:shard(1, { { 1, 3 }, { 2 } }))
---```
---@param j integer
---@param m sgbl.Split a number of nearly equal runs of rows; or the sizes of the runs; or a list
---with each shard's row numbers
---@return sgbl.Model
function Model:shard(j, m)
  local caller = "Model:shard"
  check.argument(caller, "self", self, is_model)
  m = check.argument(caller, "the shards", m, split.rule)
  j = check.argument(caller, "the shard's number", j, check.integer_from(1, split.count(m)))
  return class.shard(caller, self, j, m)
end

---The model with its prior, Jacobian included, raised to a power.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:shard(1, 2):with_prior_power(1 / 2):log_prior({ 3 }))
---```
---@param power number at least 0
---@return sgbl.Model
function Model:with_prior_power(power)
  check.argument("Model:with_prior_power", "self", self, is_model)
  check.argument("Model:with_prior_power", "the power", power, check.nonnegative)
  return derive(self, derived.with_prior_power(self, power))
end

---The model with its likelihood raised to a power. With 0 only the prior is left.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:with_likelihood_power(2):log_likelihood({ 3 }))
---```
---@param power number at least 0
---@return sgbl.Model
function Model:with_likelihood_power(power)
  check.argument("Model:with_likelihood_power", "self", self, is_model)
  check.argument("Model:with_likelihood_power", "the power", power, check.nonnegative)
  return derive(self, derived.with_likelihood_power(self, power))
end

---Draws from the prior alone. Their `plot("predictive")` shows what data the prior expects.
---```lua
---local model = sgbl.models.poisson_regression({ X = { { 1 }, { -1 } }, y = { 3, 0 } })
---print(model:sample_prior({ seed = 1 }):replicates({ draws = 3, seed = 1 }))
---```
---@param options? sgbl.SampleOptions
---@return sgbl.Draws
function Model:sample_prior(options)
  check.argument("Model:sample_prior", "self", self, is_model)
  return require("sgbl.checking.prior")("Model:sample_prior", self, options)
end

---The model with another prior. A normal is over the unconstrained x, and replaces the Jacobian
---too. A gamma, a beta or a Dirichlet is over the constrained parameters, which must all have its
---range. An improper member is left unnormalized.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:with_prior({ precision = { 4 }, shift = { 2 } }):log_prior({ 0.5 }))
---```
---@param member sgbl.Member|table of `sgbl.family`; or just the `precision` and `shift` of a normal
---@return sgbl.Model
function Model:with_prior(member)
  check.argument("Model:with_prior", "self", self, is_model)
  local replaced = derive(self, deriving.with_member("with_prior", self, member))
  -- Derived models share their kind.
  local own = { tail_bound = false, methods = replaced.kind.methods }
  replaced.kind = setmetatable(own, { __index = replaced.kind })
  return replaced
end

---The model with its prior multiplied by a member, on the scale that `with_prior` uses.
---```lua
---local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
---print(model:with_prior_times({ precision = { 4 }, shift = { 2 } }):log_prior({ 0.5 }))
---```
---@param member sgbl.Member|table of `sgbl.family`; or just the `precision` and `shift` of a normal
---@return sgbl.Model
function Model:with_prior_times(member)
  check.argument("Model:with_prior_times", "self", self, is_model)
  return derive(self, deriving.with_member("with_prior_times", self, member))
end

---The `precision` and `shift` of a prior that is Gaussian on the unconstrained scale, or nil.
---@param model sgbl.Model
---@return { precision: sgbl.Array, shift: sgbl.Array }?
function class.normal_prior(model)
  if require("sgbl.native.sampler").has_spikes(model) then
    return nil
  end
  return (model.kind.normal_prior or require("sgbl.model.normal_prior"))(model)
end

---What two shards of one model have in common, as texts by name.
---@param model sgbl.Model
---@return table<string, string>
function class.meaning(model)
  local parameters = describe_blocks(model) .. " (" .. model.storage .. ")"
  return join({ parameters = parameters }, model.kind.meaning or {})
end

---@param handle userdata
---@param kind sgbl.ModelKind
---@return sgbl.Model
function class.wrap(handle, kind)
  local model = native.describe(handle)
  model.handle, model.kind = handle, kind
  return setmetatable(model, Model)
end

---@param problem any an error
---@param advice? string to add if it speaks of a NaN
---@return any
function class.with_nan_advice(problem, advice)
  local is_of_nan = type(problem) == "string" and problem:lower():find("%f[%w]nan%f[%W]")
  return advice and is_of_nan and problem .. advice or problem
end

---@param model? sgbl.Model
---@return sgbl.FittedOn? fitted_on nil if it knew nothing worth keeping
function class.fitted_on(model)
  local known = model and model.kind.fitted_on
  for _, fact in pairs(known or {}) do
    if type(fact) ~= "table" or next(fact) then
      return known
    end
  end
  return nil
end

---For the modules that make a kind of model, and know which fields they gave it.
---@param model sgbl.Model
---@return table
function class.kind_of(model)
  return model.kind
end

---The rule for an argument that is a model.
class.rule = is_model

return class

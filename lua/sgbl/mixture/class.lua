---The Gaussian mixture.
local arrays = require("sgbl.array")
local call_as = require("sgbl.base.call_as")
local check = require("sgbl.check")
local codings = require("sgbl.coding.class")
local deep_copy = require("sgbl.base.deep_copy")
local errors = require("sgbl.errors")
local family = require("sgbl.family")
local identity = require("sgbl.loop.identity")
local first_text = require("sgbl.array.levels").first_text
local match = require("sgbl.coding.match")
local native = require("sgbl.native.mixture")
local new_rng = require("sgbl.rng").rng
local posterior = require("sgbl.mixture.posterior")
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")
local values = require("sgbl.family.values")

---Sums of the squares of values up to this stay finite.
local LARGEST_VALUE = 1e140

---A mixture of Gaussians, with an approximate posterior over its weights, means and covariances.
---@class sgbl.GaussianMixture
---@field components integer
---@field dimension? integer the data's columns, once it is fitted
---@field reading? table how the file of its data was read, for the option `like` of `sgbl.load`
local GaussianMixture = { __name = "sgbl.GaussianMixture", __kind = "gaussian_mixture" }

---@type table<sgbl.GaussianMixture, { settings: table, posterior: sgbl.MixturePosterior? }>
local contents_of = setmetatable({}, { __mode = "k" })

local is_mixture = check.rule("sgbl.GaussianMixture", function(value)
  return contents_of[value] ~= nil
end)

local SETTINGS = {
  components = { check.integer_from(1, 10000), required = true },
  covariance = { check.one_of("full", "diagonal"), default = "full" },
  concentration = { check.positive },
  prior_mean = { values.rule },
  mean_weight = { check.positive, default = 0.01 },
  prior_sd = { values.rule },
  degrees = { check.positive },
  seed = { check.seed },
}

---@param caller string
---@param mixture any
---@return table
local function open(caller, mixture)
  return contents_of[check.argument(caller, "self", mixture, is_mixture)]
end

---@param caller string
---@param mixture any
---@return sgbl.MixturePosterior
local function fitted(caller, mixture)
  return open(caller, mixture).posterior
    or check.fail(caller, "the mixture is not fitted: call fit") --[[@as any]]
end

---A vector is one column, or one row for a mixture of several.
---@param caller string
---@param own? sgbl.MixturePosterior
---@param data any
---@return sgbl.Array
local function read_rows(caller, own, data)
  check.argument(caller, "data", data, check.array)
  if own then
    local coding = codings.from_state(caller, { cols = #own.center, names = own.names })
    data = match.rows(caller, coding, match.to_array(caller, "data", data))
  end
  local text = check.is_array(data) and first_text(data)
  if text then
    check.fail(caller, 'column "%s" holds text; choose the numeric ones with X:columns', text)
  end
  local is_usable = check.is_array(data) and data.storage ~= "sparse" and data.rows * data.cols > 0
  local X = is_usable and data or values.read(caller, "data", data)
  X = X.is_vector and X:as_column() or X
  if X:norm("max") > LARGEST_VALUE or X:sum() ~= X:sum() then
    values.demand(caller, "data", X, X:abs():le(LARGEST_VALUE), "finite and at most 1e140 in size")
  end
  return X
end

---@param name any
---@return any
function GaussianMixture:__index(name)
  local contents = contents_of[self]
  if contents and name == "components" then
    return contents.settings.components
  elseif contents and name == "dimension" then
    return contents.posterior and #contents.posterior.center
  elseif contents and name == "reading" then
    return contents.posterior and deep_copy(contents.posterior.reading)
  end
  return GaussianMixture[name]
end
strict.guard(GaussianMixture)

---@return string
function GaussianMixture:__tostring()
  local contents = open("tostring", self)
  local settings, own = contents.settings, contents.posterior
  local text = ("mixture of %d Gaussians (%s)"):format(settings.components, settings.covariance)
  if not own then
    return text .. ", not fitted"
  end
  local used = own.statistics:column(1):ge(1):sum()
  local format = "%s over %d columns; %d hold a row or more; a mean-field fit, uncorrected"
  return format:format(text, #own.center, used)
end

---Fits the posterior by batch VB or by SVI. The first call takes the prior's defaults from the data
---and starts from k-means. A later call keeps that prior and goes on from where the last one ended,
---toward the posterior of its own data alone.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---print(mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 }))
---```
---@param data sgbl.Values one observation in each row, or a vector of single values
---@param options? sgbl.AscentOptions `on_step` is passed the mixture
---@return sgbl.VariationalFit
function GaussianMixture:fit(data, options)
  local caller = "GaussianMixture:fit"
  local contents = open(caller, self)
  local X = read_rows(caller, contents.posterior, data)
  return require("sgbl.mixture.fit")(self, contents, X, options, identity.defaults(SETTINGS))
end

---@param caller string
---@param mixture any
---@param data any
---@param wants_probabilities boolean
---@return sgbl.Array
local function predictive(caller, mixture, data, wants_probabilities)
  local own = fitted(caller, mixture)
  local result =
    call_as(caller, native.predict, own, read_rows(caller, own, data), wants_probabilities)
  if result:sum() ~= result:sum() then
    local row = result:isnan():reshape(result.rows, result.cols):any({ over = "columns" }):find()[1]
    errors.raise(
      "numeric",
      caller,
      "row %d is so far from every component that it has no finite density",
      row
    )
  end
  return result
end

---For each row, the probability of each component, averaged over the posterior of the parameters.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:transform({ 0, 2.6, 5 }))
---```
---@param data sgbl.Values
---@return sgbl.Array probabilities rows x components
function GaussianMixture:transform(data)
  return predictive("GaussianMixture:transform", self, data, true)
end

---The most probable component of each row, and its probability.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:predict({ 0, 2.6, 5 }))
---```
---@param data sgbl.Values
---@return sgbl.Array components from 1
---@return sgbl.Array probabilities
function GaussianMixture:predict(data)
  local probabilities = predictive("GaussianMixture:predict", self, data, true)
  return probabilities:argmax({ over = "columns" }), probabilities:max({ over = "columns" })
end

---The log predictive density of each row, in nats. It is a mixture of Student t's, since it allows
---for the uncertainty of the parameters.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:log_likelihood({ 0, 2.6, 5 }))
---```
---@param data sgbl.Values
---@return sgbl.Array
function GaussianMixture:log_likelihood(data)
  return predictive("GaussianMixture:log_likelihood", self, data, false)
end

---The posterior mean and sd of each component's weight. The fit is mean-field, so this sd and that
---of a mean are too small where components overlap.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:weights())
---```
---@return sgbl.Array means
---@return sgbl.Array sds
function GaussianMixture:weights()
  local own = fitted("GaussianMixture:weights", self)
  local concentration = own.statistics:column(1) + own.concentration
  if #concentration == 1 then
    return arrays.ones(1), arrays.zeros(1)
  end
  local weights = family.dirichlet({ concentration = concentration })
  return weights:mean(), weights:variance():sqrt()
end

---The posterior mean and sd of each component's mean, as matrices of components x columns.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:means())
---```
---@return sgbl.Array means
---@return sgbl.Array sds
function GaussianMixture:means()
  local own, means, sds = fitted("GaussianMixture:means", self), {}, {}
  for k = 1, own.statistics.rows do
    local component = posterior.component(own, k)
    means[k] = component.mean
    sds[k] = (component.variances / (component.mean_weight * (component.degrees - 2))):sqrt()
  end
  local labels = { names = own.names }
  return arrays.matrix(means):set_labels(labels), arrays.matrix(sds):set_labels(labels)
end

---The posterior mean of each component's covariance matrix.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:covariances()[1])
---```
---@return sgbl.Array[]
function GaussianMixture:covariances()
  local own, covariances = fitted("GaussianMixture:covariances", self), {}
  for k = 1, own.statistics.rows do
    local component = posterior.component(own, k)
    local covariance = component.spread / (component.degrees - 2)
    covariances[k] = covariance.is_vector and covariance:diag() or covariance
  end
  return covariances
end

---The diagonals of `covariances`, as a matrix of components x columns.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:variances())
---```
---@return sgbl.Array
function GaussianMixture:variances()
  local own, variances = fitted("GaussianMixture:variances", self), {}
  for k = 1, own.statistics.rows do
    local component = posterior.component(own, k)
    variances[k] = component.variances / (component.degrees - 2)
  end
  return arrays.matrix(variances):set_labels({ names = own.names })
end

---@class sgbl.MixtureSampleOptions
---@field count? integer (default 1)
---@field seed? sgbl.Seed (default: drawn and logged)

---Independent rows from the predictive law, and their components.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2, seed = 1 })
---mixture:fit({ 0.1, 0.4, -0.3, 5.2, 4.9, 5.5 })
---print(mixture:sample({ count = 4, seed = 2 }))
---```
---@param options? sgbl.MixtureSampleOptions
---@return sgbl.Array rows
---@return sgbl.Array components
function GaussianMixture:sample(options)
  local caller = "GaussianMixture:sample"
  local own = fitted(caller, self)
  local count = { check.integer_from(1, (1 << 28) // #own.center), default = 1 }
  local chosen = check.options(caller, options, { count = count, seed = { check.seed } })
  local rng = new_rng(seeds.resolve(caller, chosen.seed))
  local labels = rng:categorical(own.statistics:column(1) + own.concentration, chosen.count)
  local rows = arrays.zeros(chosen.count, #own.center)
  for k = 1, own.statistics.rows do
    local places = labels:eq(k):find()
    if #places > 0 then
      rows[places] = posterior.draw(own, k, #places, rng)
    end
  end
  return rows:set_labels({ names = own.names }), labels
end

---The settings and the posterior, as a plain table. `sgbl.save` stores the mixture itself.
---```lua
---local state = sgbl.models.gaussian_mixture({ components = 2 }):state()
---```
---@return table
function GaussianMixture:state()
  return deep_copy(open("GaussianMixture:state", self))
end

local class = {}

---@param caller string
---@param options any
---@return table
local function read_settings(caller, options)
  local settings = check.options(caller, options, SETTINGS)
  for name, least in pairs({ prior_mean = -math.huge, prior_sd = 0 }) do
    local array = settings[name] and values.read(caller, name, settings[name])
    if array then
      local expected = least == 0 and "positive and finite" or "finite"
      values.demand(caller, name, array, array:gt(least) & array:isfinite(), expected)
      settings[name] = type(settings[name]) == "number" and settings[name] or array
    end
  end
  return deep_copy(settings)
end

local STORED = {
  concentration = { check.positive, required = true },
  mean_weight = { check.positive, required = true },
  degrees = { check.positive, required = true },
  center = { check.true_array, required = true },
  scale = { check.true_array, required = true },
  statistics = { check.true_array, required = true },
  names = { check.table },
  reading = { check.table },
}

---@param caller string
---@param state any
---@return table contents
local function read_state(caller, state)
  check.argument(caller, "state", state, check.table)
  local settings = check.argument(caller, "the state's settings", state.settings, check.table)
  local contents = { settings = read_settings(caller, settings) }
  local own = state.posterior and deep_copy(check.options(caller, state.posterior, STORED))
  if own then
    call_as(caller, native.divergence, own)
    local is_whole = own.center.is_vector and own.scale.is_vector and own.center:isfinite():all()
    if not is_whole or own.statistics.rows ~= contents.settings.components then
      check.fail(caller, "the parts of the stored mixture do not fit together")
    end
  end
  contents.posterior = own
  return contents
end

---Returns to a state.
---```lua
---local mixture = sgbl.models.gaussian_mixture({ components = 2 })
---mixture:restore(mixture:state())
---```
---@param state table from `state` of any mixture
---@return sgbl.GaussianMixture self
function GaussianMixture:restore(state)
  open("GaussianMixture:restore", self)
  contents_of[self] = read_state("GaussianMixture:restore", state)
  return self
end

---@param caller string
---@param options any
---@return sgbl.GaussianMixture
function class.new(caller, options)
  local mixture = setmetatable({}, GaussianMixture)
  contents_of[mixture] = { settings = read_settings(caller, options) }
  return mixture
end

---@param caller string
---@param state any
---@return sgbl.GaussianMixture
function class.from_state(caller, state)
  local mixture = setmetatable({}, GaussianMixture)
  contents_of[mixture] = read_state(caller, state)
  return mixture
end

return class

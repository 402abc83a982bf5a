---The RBM as users see it.
local call = require("sgbl.rbm.call")
local check = require("sgbl.check")
local columns = require("sgbl.rbm.columns")
local deep_copy = require("sgbl.base.deep_copy")
local holes = require("sgbl.rbm.holes")
local join = require("sgbl.base.join")
local ladder = require("sgbl.rbm.ladder")
local model = require("sgbl.rbm.model")
local spelling = require("sgbl.base.spelling")
local visible = require("sgbl.rbm.visible")
local strict = require("sgbl.base.strict")

---A restricted Boltzmann machine. Its arrays are live, and assigning to one copies into it.
---@class sgbl.Rbm
---@field visible integer
---@field hidden integer
---@field visible_units "binary"|"spin"|"gaussian"|"categorical"|"mixed"
---@field column_units? sgbl.RbmColumnUnit[] the kind of each column, if they were chosen one by one
---@field hidden_units "binary"|"spin"|"gaussian"|"relu"|"drelu"
---@field categories? integer of each categorical unit
---@field visible_sd? sgbl.Array for each row of the weights; 1 unless its unit is Gaussian
---@field learn_sd? boolean whether `fit` changes `visible_sd`
---@field ladder? sgbl.RbmLadder earlier models, from trajectory tempering; a change drops it
---@field names? string[] of the visible units, by which the columns of data are found
---@field levels? table<string, string[]> by name, the texts that the categories stand for
---@field reading? table how its training file was read, for the option `like` of `sgbl.load`
---@field weights sgbl.Array visible x hidden; categorical units have a row for each category
---@field visible_bias sgbl.Array
---@field hidden_bias sgbl.Array
---@field hidden_precision? sgbl.Array of real hidden units; for dReLU units, above 0
---@field hidden_negative_precision? sgbl.Array of dReLU units, below 0
---@field hidden_threshold? sgbl.Array of dReLU units
---@field parameters sgbl.RbmParameters those arrays by name, for an optimizer
---@field seed? sgbl.Seed of the first weights
local Rbm = { __name = "sgbl.Rbm", __kind = "rbm" }

---@param own sgbl.RbmModel
---@return sgbl.Rbm
local function wrap(own)
  local rbm = setmetatable({}, Rbm)
  model.behind[rbm] = own
  return rbm
end

---@param name string
---@return any
function Rbm:__index(name)
  local own = model.behind[self]
  if own and name == "ladder" then
    return ladder.of(own)
  end
  return Rbm[name] or own and (own.parameters[name] or own[name])
end
strict.guard(Rbm)

---@param name string
---@param value any
function Rbm:__newindex(name, value)
  local own = model.of("sgbl.Rbm", self)
  if own.parameters[name] == nil then
    local hint = spelling.hint(name, own.parameters)
    check.fail("sgbl.Rbm", "only the parameters can be set, not %s%s", check.describe(name), hint)
  end
  check.argument("sgbl.Rbm", name, value, check.array)
  model.assign("sgbl.Rbm", own, { [name] = value })
end

---@return function, table
function Rbm:__pairs()
  local fields = {}
  for name, value in pairs(model.of("pairs", self)) do
    fields[name] = value
  end
  for _, name in ipairs(model.parameter_names(model.behind[self])) do
    fields[name] = self[name]
  end
  fields.ladder, fields.runs = self.ladder, nil
  return next, fields
end

---@return string
function Rbm:__tostring()
  local own = model.of("tostring", self)
  local units = (own.runs and ("mixed (%s)"):format(visible.summary(own)) or own.visible_units)
    .. (own.categories and (" (1 to %d)"):format(own.categories) or "")
  local format = "RBM with %d %s visible units and %d %s hidden units"
  return format:format(own.visible, units, own.hidden, own.hidden_units)
end

---These matter only for rows with too many missing values to sum exactly.
---@class sgbl.RbmMissingOptions
---@field tolerance? number the standard error of a probability (default: from 0.003 to 0.02)
---@field seed? sgbl.Seed (default: a fixed one)

local MISSING_RULES = { tolerance = holes.TOLERANCE_RULE, seed = { check.seed } }

---@param caller string
---@param options any
---@return sgbl.RbmHoleOptions
local function hole_options(caller, options)
  return join(check.options(caller, options, MISSING_RULES), { warnings = {} })
end

---The free energy F of each row, where p(v) = exp(-F(v)) / Z. Missing values are summed out.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(rbm:free_energy({ { 0, 1, 1 }, { 1, 0, 0 } }))
---```
---@param data sgbl.Array|number[][]
---@param options? sgbl.RbmMissingOptions
---@return sgbl.Array
function Rbm:free_energy(data, options)
  local caller = "Rbm:free_energy"
  local own = model.of(caller, self)
  local rows = model.rows(caller, "data", own, data)
  return (holes.free_energy(caller, own, rows, hole_options(caller, options)))
end

---The features of each row: the mean of each hidden unit, given the row's known values.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(rbm:transform({ { 0, 1, 1 }, { 1, 0, 0 } }))
---```
---@param data sgbl.Array|number[][]
---@param options? sgbl.RbmMissingOptions
---@return sgbl.Array features rows x hidden
function Rbm:transform(data, options)
  local caller = "Rbm:transform"
  local own = model.of(caller, self)
  local rows = model.rows(caller, "data", own, data)
  return (holes.transform(caller, own, rows, hole_options(caller, options)))
end

---Fills in each missing value, given the rest of its row: with its likeliest state, or with its
---mean if it is real. The result has the RBM's columns, under their own names and texts.
---```lua
---local rbm = sgbl.rbm.new({ column_units = { "binary", 3, "gaussian" }, hidden = 2, seed = 1 })
---local filled, details = rbm:impute({ { 1, 0 / 0, 0.5 }, { 0 / 0, 2, 0 / 0 } })
---print(filled, details.probabilities, details.sds)
---```
---@param data sgbl.Array|number[][] with NaN where a value is missing
---@param options? sgbl.RbmMissingOptions
---@return sgbl.Array filled
---@return sgbl.RbmImputation details
function Rbm:impute(data, options)
  local caller = "Rbm:impute"
  local own, chosen = model.of(caller, self), hole_options(caller, options)
  local filled, details = require("sgbl.rbm.impute").rows(caller, own, data, chosen)
  return filled, details
end

---Predicts one column from the others by its exact conditional, so a label that was a column in
---training makes the RBM a classifier. The data need not have that column, and its values are not
---read.
---```lua
---local rbm = sgbl.rbm.new({ column_units = { "gaussian", "binary", 3 }, hidden = 2, seed = 1 })
---print(rbm:predict({ { 0.5, 1 }, { -2, 0 } }, 3))
---```
---@param data sgbl.Array|number[][]
---@param column string|integer its name or position
---@param options? sgbl.RbmMissingOptions
---@return sgbl.Array values the likeliest state, or the mean of a real column
---@return sgbl.Array probabilities rows x states; for a real column, the sd of each row
function Rbm:predict(data, column, options)
  local caller = "Rbm:predict"
  local own, chosen = model.of(caller, self), hole_options(caller, options)
  local values, spread = require("sgbl.rbm.impute").column(caller, own, data, column, chosen)
  return values, spread
end

---A name for each row of the weights, such as "age", "car=yes" and "town=Lund".
---```lua
---local rbm = sgbl.rbm.new({ column_units = { "binary", 3 }, hidden = 2, seed = 1 })
---print(table.unpack(rbm:input_names()))
---```
---@return string[]
function Rbm:input_names()
  return (require("sgbl.rbm.impute").input_names(model.of("Rbm:input_names", self)))
end

---The mean of each visible unit, given the hidden units. A categorical unit gets a column for the
---chance of each category.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(rbm:inverse_transform(rbm:transform({ { 0, 1, 1 } })))
---```
---@param features sgbl.Array|number[][] rows x hidden: states or means
---@return sgbl.Array
function Rbm:inverse_transform(features)
  local caller = "Rbm:inverse_transform"
  local own = model.of(caller, self)
  check.argument(caller, "features", features, check.array)
  return (call(caller, "inverse_transform", own, features))
end

---For each row, the sum over visible units of log p(unit | the others). It needs no log Z.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(rbm:log_pseudo_likelihood({ { 0, 1, 1 } }))
---```
---@param data sgbl.Array|number[][] complete states, not probabilities; not for Gaussian units
---@return sgbl.Array
function Rbm:log_pseudo_likelihood(data)
  local caller = "Rbm:log_pseudo_likelihood"
  local own = model.of(caller, self)
  return (call(caller, "pseudo_likelihood", own, model.rows(caller, "data", own, data)))
end

---The log of the normalizing constant: exact if that takes a few seconds at most, and otherwise by
---annealing both ways until the estimates agree. If they never do, it raises an error.
---```lua
---local rbm = sgbl.rbm.new({ visible = 6, hidden = 4, weight_sd = 1, seed = 1 })
---local log_z, info = rbm:log_z({ method = "ais", temperatures = 100, seed = 1 })
---print(log_z, info.stderr, (rbm:log_z()))
---```
---@param options? sgbl.LogZOptions
---@return number log_z
---@return sgbl.LogZInfo info
function Rbm:log_z(options)
  local own = model.of("Rbm:log_z", self)
  local log_z, info = require("sgbl.rbm.log_z").find("Rbm:log_z", own, options)
  return log_z, strict.record("sgbl.LogZInfo", info)
end

---@class sgbl.LogLikelihoodOptions: sgbl.LogZOptions
---@field log_z? number (default: found as by `Rbm:log_z`, with these rows as its `data`)
---@field tolerance? number for missing values, as in `Rbm:impute`; it allows 5 times as many nats

---The log-likelihood of each row's known values, in nats. Their mean is as uncertain as log Z, and
---more.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---print(rbm:log_likelihood({ { 0, 1, 1 }, { 1, 0, 0 } }):mean())
---```
---@param data sgbl.Array|number[][]
---@param options? sgbl.LogLikelihoodOptions
---@return sgbl.Array
function Rbm:log_likelihood(data, options)
  local caller = "Rbm:log_likelihood"
  local own, log_z = model.of(caller, self), require("sgbl.rbm.log_z")
  local chosen = check.options(caller, options, log_z.LIKELIHOOD_RULES)
  local rows = model.rows(caller, "data", own, data)
  local for_holes = { seed = chosen.seed, tolerance = chosen.tolerance, warnings = {} }
  local free_energy = holes.free_energy(caller, own, rows, for_holes)
  chosen.tolerance = nil
  chosen.data = chosen.data or rows.rows > 0 and data or nil
  return -free_energy - (chosen.log_z or log_z.find(caller, own, chosen))
end

---Visible states in the model's true proportions, one a row. With `gibbs_steps`, they are the ends
---of plain Gibbs chains instead.
---```lua
---local rbm = sgbl.rbm.new({ visible = 4, hidden = 2, weight_sd = 1, seed = 1 })
---print(rbm:sample({ count = 3, seed = 2 }))
---print(rbm:sample({ count = 3, init = { 1, 1, 0, 0 }, clamp = { 1, 1, 0, 0 }, seed = 2 }))
---```
---@param options? sgbl.RbmSampleOptions
---@return sgbl.Array
function Rbm:sample(options)
  local own = model.of("Rbm:sample", self)
  return (columns.label(own, require("sgbl.rbm.sample")("Rbm:sample", own, options)))
end

---Trains the RBM in place, by default with centered SSD and a bounded step that falls to zero. It
---turns to trajectory tempering if its chains stick, and chooses a penalty if the rows are few.
---Visible biases that are all zero first move to match the data's means.
---```lua
---local data = sgbl.rng(1):bernoulli(0.2, 200, 12)
---local rbm = sgbl.rbm.new({ visible = 12, hidden = 4, seed = 1 })
---print(rbm:fit(data, { iterations = 100, seed = 2 }))
---```
---@param data sgbl.Array|number[][] in any storage
---@param options? sgbl.RbmFitOptions
---@return sgbl.RbmFit
function Rbm:fit(data, options)
  return (require("sgbl.rbm.fit")("Rbm:fit", self, data, options))
end

---Compares samples with data by their means, connected pair correlations and principal components,
---and draws the three. Two halves of the data show how close chance allows them to be.
---```lua
---local rbm = sgbl.rbm.new({ visible = 6, hidden = 3, weight_sd = 1, seed = 1 })
---local data = rbm:sample({ count = 500, gibbs_steps = 20, seed = 2 })
---print(rbm:compare(data, { gibbs_steps = 20, file = "compare.svg", seed = 3 }))
---```
---@param data sgbl.Array|number[][] in any storage
---@param options? sgbl.RbmCompareOptions
---@return sgbl.RbmComparison
function Rbm:compare(data, options)
  return (require("sgbl.rbm.compare")("Rbm:compare", self, data, options))
end

---Draws the weights of each hidden unit as a picture, which needs `width` unless it is square.
---With categorical units, it has a column for each unit and a line for each category.
---```lua
---sgbl.rbm.new({ visible = 12, hidden = 4, seed = 1 }):plot_filters({ width = 4, file = "w.svg" })
---```
---@param options? sgbl.RbmFiltersOptions
---@return sgbl.Array units those shown, in order
function Rbm:plot_filters(options)
  return (require("sgbl.rbm.pictures").filters("Rbm:plot_filters", self, options))
end

---Draws each row of `Rbm:sample` as a picture, which needs `width` unless it is square.
---With categorical units and no `width`, each sample is one line of colors.
---```lua
---local rbm = sgbl.rbm.new({ visible = 16, hidden = 4, seed = 1 })
---rbm:plot_samples({ count = 9, gibbs_steps = 10, file = "samples.svg", seed = 2 })
---```
---@param options? sgbl.RbmSamplePicturesOptions
---@return sgbl.Array samples
function Rbm:plot_samples(options)
  return (require("sgbl.rbm.pictures").samples("Rbm:plot_samples", self, options))
end

---Makes the weights and the biases of each categorical unit sum to zero over its categories,
---which changes no probability. `fit` leaves them so, unless that would move an L1 penalty's zeros.
---```lua
---local weights = { { 1 }, { 2 }, { 6 } }
---local rbm = sgbl.rbm.new({ weights = weights, visible_units = "categorical", categories = 3 })
---rbm.visible_bias[1] = 3
---print(rbm:fix_gauge().visible_bias)
---```
---@return sgbl.Rbm self
function Rbm:fix_gauge()
  local own = model.of("Rbm:fix_gauge", self)
  local earlier = ladder.of(own)
  call("Rbm:fix_gauge", "fix_gauge", own)
  ladder.attach(own, earlier and earlier.rungs)
  return self
end

---Chains run on the weights rounded to multiples of this step, which is at most 1/256. Spins are
---rounded in their form as bits, whose weights are 2 or 4 times the RBM's.
---```lua
---print(sgbl.rbm.new({ visible = 784, hidden = 25, weight_sd = 0.1, seed = 1 }):rounding_step())
---```
---@return number
function Rbm:rounding_step()
  return (call("Rbm:rounding_step", "rounding_step", model.of("Rbm:rounding_step", self)))
end

---Copies of the sizes, units and parameters, as a plain table that `sgbl.rbm.new` also takes.
---```lua
---local state = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 }):state()
---print(state.hidden, state.weights)
---```
---@return table
function Rbm:state()
  model.of("Rbm:state", self)
  local state = {}
  for name, value in
    pairs(self --[[@as table<string, any>]])
  do
    if name ~= "parameters" then
      state[name] = deep_copy(value)
    end
  end
  return state
end

---Copies the parameters of a state into the RBM, which must have the same sizes and units.
---```lua
---local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 })
---local before = rbm:state()
---rbm.weights[1][1] = 5
---rbm:restore(before)
---```
---@param state table
---@return sgbl.Rbm self
function Rbm:restore(state)
  local caller = "Rbm:restore"
  local own = model.of(caller, self)
  check.argument(caller, "state", state, check.table)
  check.argument(caller, "state.weights", state.weights, check.array)
  local stored = model.new(caller, state)
  local described = tostring(wrap(stored))
  if described ~= tostring(self) then
    check.fail(caller, "the state is of an %s, but this is an %s", described, tostring(self))
  elseif
    own.runs and table.concat(visible.kinds(own), " ") ~= table.concat(visible.kinds(stored), " ")
  then
    check.fail(caller, "the state is of an RBM with other kinds of column")
  end
  own.column_units = stored.column_units
  model.assign(caller, own, stored.parameters)
  if own.visible_sd then
    own.visible_sd:assign(stored.visible_sd)
  end
  own.names, own.levels, own.reading = stored.names, stored.levels, stored.reading
  own.seed = stored.seed
  own.learn_sd, own.ladder = stored.learn_sd, stored.ladder
  return self
end

---An RBM that shares nothing with this one.
---```lua
---local twin = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 }):copy()
---```
---@return sgbl.Rbm
function Rbm:copy()
  model.of("Rbm:copy", self)
  return wrap(model.new("Rbm:copy", self:state()))
end

return { wrap = wrap }

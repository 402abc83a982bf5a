---The deep Boltzmann machine as users see it.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local columns = require("sgbl.rbm.columns")
local deep_copy = require("sgbl.base.deep_copy")
local join = require("sgbl.base.join")
local ladder = require("sgbl.rbm.ladder")
local mean_field = require("sgbl.dbm.mean_field")
local model = require("sgbl.dbm.model")
local rbm_model = require("sgbl.rbm.model")
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")

---A deep Boltzmann machine of binary units. Its parameters are read by `layer` and `state`.
---@class sgbl.Dbm
---@field visible integer
---@field hidden integer[] the units of each hidden layer, from the bottom up
---@field names? string[] of the visible units, by which the columns of data are found
---@field seed? sgbl.Seed of the first weights
local Dbm = { __name = "sgbl.Dbm", __kind = "dbm" }

---@type table<table, sgbl.DbmModel>
local behind = setmetatable({}, { __mode = "k" })

local IS_DBM = check.rule("a DBM", function(value)
  return behind[value] ~= nil
end)

local ARRAYS = check.list_of("a list of arrays", check.array)

local STATE_RULES = {
  weights = { ARRAYS, required = true },
  biases = { ARRAYS, required = true },
  names = { check.strings },
  levels = { check.table },
  reading = { check.table },
  ladder = { check.table },
  seed = { check.seed },
}

---@param own sgbl.DbmModel
---@return sgbl.Dbm
local function wrap(own)
  local dbm = setmetatable({}, Dbm)
  behind[dbm] = own
  return dbm
end

---@param caller string
---@param dbm any
---@return sgbl.DbmModel
local function model_of(caller, dbm)
  return behind[dbm] or check.argument(caller, "self", dbm, IS_DBM)
end

---@param caller string
---@param state any
---@return sgbl.Dbm
local function from_state(caller, state)
  check.argument(caller, "state", state, check.table)
  return wrap(model.new(caller, check.options(caller, state, STATE_RULES)))
end

---@param own sgbl.DbmModel
---@return table
local function fields_of(own)
  return {
    visible = own.sizes[1],
    hidden = { table.unpack(own.sizes, 2) },
    names = deep_copy(own.columns.names),
    seed = own.seed,
  }
end

---@param name string
---@return any
function Dbm:__index(name)
  return Dbm[name] or behind[self] and fields_of(behind[self])[name]
end
strict.guard(Dbm)

---@param name string
function Dbm.__newindex(_, name)
  check.fail("sgbl.Dbm", "%s cannot be set; Dbm:restore takes new parameters", check.describe(name))
end

---@return function, table
function Dbm:__pairs()
  return next, fields_of(model_of("pairs", self))
end

---@return string
function Dbm:__tostring()
  local sizes = model_of("tostring", self).sizes
  local format = "DBM with %d binary visible units and hidden layers of %s"
  return format:format(sizes[1], table.concat(sizes, ", ", 2))
end

---Trains all layers together, in place, by centered SSD with mean field for the data. A fresh first
---layer is fitted as an RBM beforehand, and fresh layers above it start from rows of the data.
---```lua
---local data = sgbl.rng(1):bernoulli(0.2, 200, 12)
---local dbm = sgbl.dbm.new({ visible = 12, hidden = { 4, 6 }, seed = 1 })
---print(dbm:fit(data, { iterations = 20, seed = 2 }))
---```
---@param data sgbl.Array|number[][] from 0 to 1, in any storage
---@param options? sgbl.DbmFitOptions
---@return sgbl.DbmFit
function Dbm:fit(data, options)
  local own, shown = model_of("Dbm:fit", self), { dbm = self, wrap = wrap }
  return (require("sgbl.dbm.fit")("Dbm:fit", own, data, options, shown))
end

---A lower bound on each row's log-likelihood, in nats, by importance sampling from the mean field.
---It is a bound in expectation, and nears the likelihood as the draws grow.
---```lua
---local dbm = sgbl.dbm.new({ visible = 3, hidden = { 4, 2 }, weight_sd = 1, seed = 1 })
---local bounds, info = dbm:lower_bound({ { 0, 1, 1 }, { 1, 0, 0 } }, { seed = 2 })
---print(bounds:mean(), info.stderr, info.mean_field:mean())
---```
---@param data sgbl.Array|number[][]
---@param options? sgbl.DbmBoundOptions
---@return sgbl.Array bounds
---@return sgbl.DbmBoundInfo info
function Dbm:lower_bound(data, options)
  local caller = "Dbm:lower_bound"
  local bounds, info =
    require("sgbl.dbm.bound").lower(caller, model_of(caller, self), data, options)
  return bounds, info
end

---The log of the normalizing constant, found and checked as by `Rbm:log_z`. It is exact if the odd
---layers together, or the even ones, have few units.
---```lua
---print((sgbl.dbm.new({ visible = 6, hidden = { 4, 5 }, weight_sd = 1, seed = 1 }):log_z()))
---```
---@param options? sgbl.LogZOptions
---@return number log_z
---@return sgbl.LogZInfo info
function Dbm:log_z(options)
  local own = model_of("Dbm:log_z", self)
  local log_z, info = require("sgbl.dbm.bound").log_z("Dbm:log_z", own, options)
  return log_z, info
end

---@class sgbl.DbmTransformOptions
---@field layer? integer the hidden layer to return, from 1 at the bottom (default: the top)

---The features of each row: one layer's means under mean field, which feel the layers above too.
---```lua
---local dbm = sgbl.dbm.new({ visible = 3, hidden = { 4, 2 }, seed = 1 })
---print(dbm:transform({ { 0, 1, 1 } }), dbm:transform({ { 0, 1, 1 } }, { layer = 1 }))
---```
---@param data sgbl.Array|number[][]
---@param options? sgbl.DbmTransformOptions
---@return sgbl.Array features rows x hidden
function Dbm:transform(data, options)
  local caller = "Dbm:transform"
  local own = model_of(caller, self)
  local top = #own.sizes - 1
  local rules = { layer = { check.integer_from(1, top), default = top } }
  local layer = check.options(caller, options, rules).layer
  return (mean_field.means(caller, own, model.rows(caller, "data", own.columns, data), layer))
end

---@class sgbl.DbmSampleOptions
---@field count? integer (default: the rows of `init`, or 100)
---@field gibbs_steps? integer sweeps of plain chains, which may not mix (default: true samples)
---@field init? sgbl.Array|number[][] 1 row or `count`: held values, or starts (default: none)
---@field clamp? sgbl.Array|number[][] 1 row or `count`; 1 holds a unit at `init` (default: none)
---@field seed? sgbl.Seed (default: drawn and logged)

local SAMPLE_RULES = {
  count = { check.integer_from(0, 2147483647) },
  gibbs_steps = { check.size },
  init = { check.array },
  clamp = { check.array },
  seed = { check.seed },
}

---The RBM would find this too, but speak of rows that the user never saw.
---@param caller string
---@param name string
---@param rows sgbl.Array
---@param count? integer
---@return integer count
local function check_rows(caller, name, rows, count)
  if count and rows.rows ~= 1 and rows.rows ~= count then
    check.fail(caller, "expected 1 row or %d as %s, got %d", count, name, rows.rows)
  end
  return count or rows.rows
end

---Visible states in the model's true proportions, one a row. With `gibbs_steps`, they are the ends
---of plain Gibbs chains instead.
---```lua
---local dbm = sgbl.dbm.new({ visible = 4, hidden = { 3, 2 }, weight_sd = 1, seed = 1 })
---print(dbm:sample({ count = 3, seed = 2 }))
---print(dbm:sample({ count = 3, init = { 1, 1, 0, 0 }, clamp = { 1, 1, 0, 0 }, seed = 2 }))
---```
---@param options? sgbl.DbmSampleOptions
---@return sgbl.Array
function Dbm:sample(options)
  local caller = "Dbm:sample"
  local own, chosen = model_of(caller, self), check.options(caller, options, SAMPLE_RULES)
  chosen.seed = seeds.resolve(caller, chosen.seed)
  local count = chosen.count
  if chosen.init then
    local init = model.rows(caller, "init", own.columns, chosen.init)
    count = check_rows(caller, "init", init, count)
    chosen.init = mean_field.complete(caller, own, init, chosen.seed)
  end
  if chosen.clamp then
    local clamp = model.rows(caller, "clamp", join(own.columns, { levels = {} }), chosen.clamp)
    check_rows(caller, "clamp", clamp, count)
    chosen.clamp = model.pad(own, clamp:ne(0))
  end
  local states = require("sgbl.rbm.sample")(caller, own.flat, chosen)
  return (columns.label(own.columns, states:columns(arrays.range(own.sizes[1]))))
end

---A copy of the weights and biases of a hidden layer and the one below, as an RBM. It lacks the
---other layers' pull, so it is for looking at the parameters, as by `plot_filters`.
---```lua
---print(sgbl.dbm.new({ visible = 3, hidden = { 4, 2 }, seed = 1 }):layer(2).weights)
---```
---@param layer integer from 1 at the bottom
---@return sgbl.Rbm
function Dbm:layer(layer)
  local caller = "Dbm:layer"
  local own = model_of(caller, self)
  layer = check.argument(caller, "layer", layer, check.integer_from(1, #own.sizes - 1))
  return (model.rbm(caller, own, layer))
end

---Copies of the parameters, as a plain table. Its `weights` and `biases` are as in `sgbl.dbm.new`.
---```lua
---print(sgbl.dbm.new({ visible = 3, hidden = { 4, 2 }, seed = 1 }):state().weights[2])
---```
---@return table
function Dbm:state()
  local own = model_of("Dbm:state", self)
  local state = deep_copy({
    biases = { model.bias(own, 0) },
    weights = {},
    names = own.columns.names,
    levels = own.columns.levels,
    reading = own.columns.reading,
    ladder = ladder.of(own.flat),
    seed = own.seed,
  })
  for layer = 1, #own.sizes - 1 do
    state.weights[layer] = model.weights(own, layer)
    state.biases[layer + 1] = model.bias(own, layer):copy()
  end
  return state
end

---Copies the parameters of a state into the DBM, which must have the same sizes.
---```lua
---local dbm = sgbl.dbm.new({ visible = 3, hidden = { 4, 2 }, seed = 1 })
---local state = dbm:state()
---state.weights[2][1][1] = 5
---dbm:restore(state)
---```
---@param state table
---@return sgbl.Dbm self
function Dbm:restore(state)
  local caller = "Dbm:restore"
  local own, stored = model_of(caller, self), from_state(caller, state)
  if tostring(stored) ~= tostring(self) then
    check.fail(caller, "the state is of a %s, but this is a %s", tostring(stored), tostring(self))
  end
  local theirs = behind[stored]
  rbm_model.assign(caller, own.flat, theirs.flat.parameters)
  own.flat.ladder, own.columns, own.seed = theirs.flat.ladder, theirs.columns, theirs.seed
  return self
end

---A DBM that shares nothing with this one.
---```lua
---local twin = sgbl.dbm.new({ visible = 3, hidden = { 4, 2 }, seed = 1 }):copy()
---```
---@return sgbl.Dbm
function Dbm:copy()
  model_of("Dbm:copy", self)
  return (from_state("Dbm:copy", self:state()))
end

return { wrap = wrap, from_state = from_state, ARRAYS = ARRAYS }

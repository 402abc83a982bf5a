---The deep belief network as users see it.
local check = require("sgbl.check")
local columns = require("sgbl.rbm.columns")
local model = require("sgbl.rbm.model")
local new_rng = require("sgbl.rng").rng
local rbm_from_state = require("sgbl.rbm.from_state")
local seeds = require("sgbl.seeds")
local stack = require("sgbl.dbn.stack")
local strict = require("sgbl.base.strict")

---A deep belief network.
---@class sgbl.Dbn
---@field layers sgbl.Rbm[] from the bottom up; each is live, and may outlast the network
---@field seed? sgbl.Seed of the first weights
local Dbn = { __name = "sgbl.Dbn", __kind = "dbn" }
Dbn.__index = Dbn
strict.guard(Dbn)

local IS_DBN = check.instance_of(Dbn)

---@param caller string
---@param layers any
---@param seed? sgbl.Seed
---@return sgbl.Dbn
local function new(caller, layers, seed)
  return setmetatable({ layers = stack.check(caller, layers), seed = seeds.copy(seed) }, Dbn)
end

---@param caller string
---@param state any
---@return sgbl.Dbn
local function from_state(caller, state)
  check.argument(caller, "state", state, check.table)
  local layers = {}
  for level, layer in pairs(check.argument(caller, "state.layers", state.layers, check.table)) do
    layers[level] =
      rbm_from_state(caller, check.argument(caller, "a layer's state", layer, check.table))
  end
  local seed = state.seed and check.argument(caller, "state.seed", state.seed, check.seed)
  return new(caller, layers, seed)
end

---Users may change the list, so each call checks it anew.
---@param caller string
---@param self any
---@return sgbl.Rbm[]
local function layers_of(caller, self)
  return stack.check(caller, check.argument(caller, "self", self, IS_DBN).layers)
end

---@return string
function Dbn:__tostring()
  local layers, sizes = layers_of("tostring", self), {}
  for level, rbm in ipairs(layers) do
    sizes[level] = rbm.hidden
  end
  local bottom = layers[1]
  local format = "DBN with %d %s visible units and hidden layers of %s"
  return format:format(bottom.visible, bottom.visible_units, table.concat(sizes, ", "))
end

---Trains the layers in place from the bottom up, each by `Rbm:fit` on draws from the layer below.
---```lua
---local data = sgbl.rng(1):bernoulli(0.2, 200, 12)
---local dbn = sgbl.dbn.new({ visible = 12, hidden = { 6, 4 }, seed = 1 })
---print(dbn:fit(data, { iterations = 50, layers = { [2] = { iterations = 20 } }, seed = 2 }))
---```
---@param data sgbl.Array|number[][] in any storage
---@param options? sgbl.DbnFitOptions
---@return sgbl.DbnFit
function Dbn:fit(data, options)
  return (require("sgbl.dbn.fit")("Dbn:fit", layers_of("Dbn:fit", self), data, options))
end

---A Monte Carlo estimate of the variational lower bound on each row's log-likelihood, in nats.
---```lua
---local dbn = sgbl.dbn.new({ visible = 3, hidden = { 4, 2 }, weight_sd = 1, seed = 1 })
---local bounds, info = dbn:lower_bound({ { 0, 1, 1 }, { 1, 0, 0 } }, { seed = 2 })
---print(bounds:mean(), info.stderr)
---```
---@param data sgbl.Array|number[][]
---@param options? sgbl.DbnBoundOptions
---@return sgbl.Array bounds
---@return sgbl.DbnBoundInfo info
function Dbn:lower_bound(data, options)
  local caller = "Dbn:lower_bound"
  local bounds, info = require("sgbl.dbn.bound")(caller, layers_of(caller, self), data, options)
  return bounds, info
end

---@class sgbl.DbnTransformOptions
---@field layer? integer whose hidden units to return (default: the top)

---The features of each row: the means of a layer's hidden units, given the means of the one below.
---```lua
---local dbn = sgbl.dbn.new({ visible = 3, hidden = { 4, 2 }, seed = 1 })
---print(dbn:transform({ { 0, 1, 1 } }), dbn:transform({ { 0, 1, 1 } }, { layer = 1 }))
---```
---@param data sgbl.Array|number[][]
---@param options? sgbl.DbnTransformOptions
---@return sgbl.Array features rows x hidden
function Dbn:transform(data, options)
  local caller = "Dbn:transform"
  local layers = layers_of(caller, self)
  local rules = { layer = { check.integer_from(1, #layers), default = #layers } }
  local level = check.options(caller, options, rules).layer
  return (stack.means_up(layers, level, stack.rows(caller, "data", layers, data)))
end

---@class sgbl.DbnSampleOptions
---@field count? integer chains (default: the rows of `init`, or 100)
---@field gibbs_steps? integer sweeps of plain chains in the top layer (default: true samples)
---@field init? sgbl.Array|number[][] data to start from: 1 or `count` rows (default: none)
---@field seed? sgbl.Seed (default: drawn and logged)

local SAMPLE_RULES = {
  count = { check.integer_from(0, 2147483647) },
  gibbs_steps = { check.size },
  init = { check.array },
  seed = { check.seed },
}

---Visible states, one a row: each is a sample of the top layer, passed down once.
---```lua
---local dbn = sgbl.dbn.new({ visible = 5, hidden = { 4, 2 }, weight_sd = 1, seed = 1 })
---print(dbn:sample({ count = 3, gibbs_steps = 100, seed = 2 }))
---```
---@param options? sgbl.DbnSampleOptions
---@return sgbl.Array
function Dbn:sample(options)
  local caller = "Dbn:sample"
  local layers = layers_of(caller, self)
  local chosen = check.options(caller, options, SAMPLE_RULES)
  chosen.seed = seeds.resolve(caller, chosen.seed)
  local rng = new_rng(seeds.child(chosen.seed, "passes"))
  local init = chosen.init and stack.rows(caller, 'option "init"', layers, chosen.init)
  if init and init.rows ~= 1 and init.rows ~= (chosen.count or init.rows) then
    local format = 'expected 1 or %d rows in option "init", got %d'
    check.fail(caller, format, chosen.count, init.rows)
  elseif init and #layers > 1 then
    chosen.init = stack.draw_up(layers, #layers - 1, init, 1, rng)
  end
  local samples = stack.draw_down(layers, layers[#layers]:sample(chosen), rng)
  return (columns.label(model.of(caller, layers[1]), samples))
end

---The state of each layer, as a plain table.
---```lua
---print(sgbl.dbn.new({ visible = 3, hidden = { 4, 2 }, seed = 1 }):state().layers[2].weights)
---```
---@return table
function Dbn:state()
  local states = {}
  for level, rbm in ipairs(layers_of("Dbn:state", self)) do
    states[level] = rbm:state()
  end
  return { layers = states, seed = seeds.copy(self.seed) }
end

---Copies the parameters of a state into the layers, which must have the same sizes and units.
---```lua
---local dbn = sgbl.dbn.new({ visible = 3, hidden = { 4, 2 }, seed = 1 })
---local before = dbn:state()
---dbn.layers[2].weights[1][1] = 5
---dbn:restore(before)
---```
---@param state table
---@return sgbl.Dbn self
function Dbn:restore(state)
  local caller = "Dbn:restore"
  local layers, stored = layers_of(caller, self), from_state(caller, state)
  if #stored.layers ~= #layers then
    check.fail(caller, "the state is of a %s, but this is a %s", tostring(stored), tostring(self))
  end
  for level, rbm in ipairs(layers) do
    local theirs, ours = tostring(stored.layers[level]), tostring(rbm)
    if theirs ~= ours then
      check.fail(caller, "layer %d of the state is an %s, but here an %s", level, theirs, ours)
    end
  end
  for level, rbm in ipairs(layers) do
    rbm:restore(state.layers[level])
  end
  self.seed = stored.seed
  return self
end

---A network that shares nothing with this one.
---```lua
---local twin = sgbl.dbn.new({ visible = 3, hidden = { 4, 2 }, seed = 1 }):copy()
---```
---@return sgbl.Dbn
function Dbn:copy()
  layers_of("Dbn:copy", self)
  return (from_state("Dbn:copy", self:state()))
end

return { new = new, from_state = from_state }

---Deep Boltzmann machines: layers of bits that are trained together.
local check = require("sgbl.check")
local class = require("sgbl.dbm.class")
local join = require("sgbl.base.join")
local model = require("sgbl.dbm.model")
local rbm_model = require("sgbl.rbm.model")

local dbm = {}

---@class sgbl.DbmOptions
---@field visible? integer units that hold the data (default: from `weights` or `first_layer`)
---@field hidden? integer[] units in each hidden layer, from the bottom (default: from `weights`)
---@field first_layer? sgbl.Rbm a fitted binary one, copied, for `fit` to go on from (default: none)
---@field weights? (sgbl.Array|number[][])[] for each hidden layer, below x above (default: drawn)
---@field biases? (sgbl.Array|number[])[] for each layer, the visible one first (default 0)
---@field weight_sd? number of the drawn weights (default 0.01)
---@field seed? sgbl.Seed (default: drawn and logged)

local RULES = {
  visible = { check.count },
  hidden = { check.list_of("a list of sizes, such as { 500, 1000 }", check.count) },
  first_layer = { check.any },
  weights = { class.ARRAYS },
  biases = { class.ARRAYS },
  weight_sd = { check.nonnegative, default = 0.01 },
  seed = { check.seed },
}

---@param caller string
---@param chosen table
---@return sgbl.DbmModel
local function on_top_of_rbm(caller, chosen)
  local first = rbm_model.of(caller, chosen.first_layer, 'option "first_layer"')
  if chosen.weights or chosen.biases then
    check.fail(caller, 'option "first_layer" does not go with "weights" or "biases"')
  elseif first.visible_units ~= "binary" or first.hidden_units ~= "binary" then
    check.fail(caller, "a DBM has binary units, but the first layer is an %s", chosen.first_layer)
  end
  local described = { names = first.names, levels = first.levels, reading = first.reading }
  local own = model.new(caller, join({ visible = first.visible }, chosen, described))
  if own.sizes[1] ~= first.visible or own.sizes[2] ~= first.hidden then
    local format = 'the first two layers have %d and %d units, but "first_layer" is an %s'
    check.fail(caller, format, own.sizes[1], own.sizes[2], chosen.first_layer)
  end
  model.set_first_layer(own, first)
  return own
end

---A new deep Boltzmann machine. With x[1] the visible layer and x[2], x[3], ... the hidden ones,
---its energy is minus the sum over l of biases[l] . x[l] + x[l]' weights[l] x[l + 1].
---```lua
---print(sgbl.dbm.new({ visible = 64, hidden = { 50, 100 }, seed = 1 }))
---```
---@param options sgbl.DbmOptions
---@return sgbl.Dbm
function dbm.new(options)
  local caller = "sgbl.dbm.new"
  local chosen = check.options(caller, options, RULES)
  return (
    class.wrap(
      chosen.first_layer ~= nil and on_top_of_rbm(caller, chosen) or model.new(caller, chosen)
    )
  )
end

return dbm

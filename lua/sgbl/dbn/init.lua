---Deep belief networks: stacks of RBMs, trained one layer at a time.
local class = require("sgbl.dbn.class")
local check = require("sgbl.check")
local seeds = require("sgbl.seeds")

local dbn = {}

---@class sgbl.DbnOptions
---@field visible? integer units that hold the data
---@field hidden? integer[] the units of each hidden layer, from the bottom up
---@field layers? sgbl.Rbm[] in place of every other option: RBMs to share, not copy
---@field visible_units? "binary"|"spin"|"gaussian"|"categorical" (default "binary")
---@field hidden_units? "binary"|"spin" of every hidden layer (default "binary")
---@field categories? integer for categorical units, whose data are codes from 1 to this
---@field visible_sd? number|sgbl.Array|number[] for Gaussian units (default 1, or learned)
---@field learn_sd? boolean whether `fit` learns it (default: unless `visible_sd` is given)
---@field weight_sd? number of the drawn weights (default 0.01)
---@field seed? sgbl.Seed (default: drawn and logged)

local COUNTS = check.list_of("a list of sizes, such as { 100, 200 }", check.count)
local SIZES = check.rule(COUNTS.expected, function(value)
  return COUNTS.accepts(value) and #value > 0
end)

---What is left as `check.any` here is checked by the RBM that gets it.
local RULES = {
  visible = { check.count },
  hidden = { SIZES },
  layers = { check.table },
  visible_units = { check.one_of("binary", "spin", "gaussian", "categorical") },
  hidden_units = { check.one_of("binary", "spin") },
  categories = { check.any },
  visible_sd = { check.any },
  learn_sd = { check.any },
  weight_sd = { check.any },
  seed = { check.seed },
}

---@param caller string
---@param chosen table
---@return sgbl.Dbn
local function from_sizes(caller, chosen)
  check.argument(caller, 'option "visible"', chosen.visible, check.count)
  local sizes = check.argument(caller, 'option "hidden"', chosen.hidden, SIZES)
  local seed = seeds.resolve(caller, chosen.seed)
  local layers, options = {}, chosen
  for level, hidden in ipairs(sizes) do
    options.hidden, options.seed = hidden, seeds.child(seed, "layer", level)
    layers[level] = require("sgbl.rbm.class").wrap(require("sgbl.rbm.model").new(caller, options))
    options.visible, options.visible_units = hidden, options.hidden_units
    options.categories, options.visible_sd, options.learn_sd = nil, nil, nil
  end
  return class.new(caller, layers, seed)
end

---A new deep belief network. Its top layer is an RBM, and each layer below draws its visible units
---given its hidden ones.
---```lua
---local dbn = sgbl.dbn.new({ visible = 784, hidden = { 100, 200 }, seed = 1 })
---local top = sgbl.rbm.new({ visible = 100, hidden = 50, seed = 2 })
---print(dbn, sgbl.dbn.new({ layers = { dbn.layers[1], top } }))
---```
---@param options sgbl.DbnOptions
---@return sgbl.Dbn
function dbn.new(options)
  local caller = "sgbl.dbn.new"
  local chosen = check.options(caller, options, RULES)
  if not chosen.layers then
    return (from_sizes(caller, chosen))
  end
  for name in pairs(chosen) do
    if name ~= "layers" then
      check.fail(caller, 'option "%s" does not go with option "layers"', name)
    end
  end
  return (class.new(caller, chosen.layers))
end

return dbn

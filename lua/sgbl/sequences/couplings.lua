---Effective couplings between sites, after Tubiana, Cocco and Monasson (2019): how the log weight
---of a sequence changes with two letters at once, on average over an alignment.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local native = require("sgbl.native.sequences")
local potts = require("sgbl.sequences.potts")

local couplings = {}

couplings.RULES = {
  alphabet = { alphabets.rule },
  row_weights = { check.array },
  count = { check.count, default = 1000 },
}

---The grid of a unit's inputs, and the points at each end that only the interpolation reads.
local POINTS, MARGIN = 256, 6

---What each hidden unit adds to a sequence's log weight, up to a constant, along its grid. The
---slope of that is the unit's mean, which an RBM with the grid as its weights gives.
---@param rbm sgbl.Rbm
---@param first sgbl.Array the lowest input of each unit
---@param step sgbl.Array
---@return sgbl.Array responses units x points
local function responses(rbm, first, step)
  local halves = 2 * POINTS + 1
  local probe = { visible_units = "categorical", categories = halves }
  for name, value in pairs(rbm:state()) do
    probe[name] = name:find("^hidden") and value or probe[name]
  end
  probe.weights = arrays.range(0, halves - 1):outer(step / 2) + first
  local slopes = require("sgbl.rbm").new(probe):transform(arrays.range(halves):as_column())
  local middles = 2 * arrays.range(POINTS)
  local simpson = slopes:take(middles - 1) + 4 * slopes:take(middles) + slopes:take(middles + 1)
  -- Each sum reaches to the end of its cell, so the responses begin one step past `first`.
  return simpson:cumsum():emul(step / 6):t():copy()
end

---@param rbm sgbl.Rbm
---@param some sgbl.WeightedSequences
---@return fun(kernel: function, site: integer): sgbl.Array
local function on_grids(rbm, some)
  local categories, moves = rbm.categories, rbm.weights:copy()
  for site = 1, rbm.visible do
    local block = moves:slice((site - 1) * categories + 1, site * categories)
    block:assign(block - block:min({ over = "rows" }))
  end
  local widest, inputs = moves:max({ over = "rows" }), potts.inputs(rbm.weights, some.codes)
  local lowest = inputs:min({ over = "rows" }) - 2 * widest
  local span = inputs:max({ over = "rows" }) + 2 * widest - lowest
  local step = (span + span:eq(0)) / (POINTS - 2 * MARGIN)
  local first = lowest - MARGIN * step

  local table_of_responses = responses(rbm, first - step, step)
  local places, steps = (inputs - first):ediv(step):t():copy(), moves:ediv(step):t():copy()
  local codes = some.codes:t():copy()
  return function(kernel, site)
    return kernel(table_of_responses, places, steps, codes, some.shares, site)
  end
end

---@param rbm sgbl.Rbm
---@param some sgbl.WeightedSequences
---@return fun(site: integer): sgbl.Array blocks later sites x letters x letters, in no fixed gauge
function couplings.with_later_sites(rbm, some)
  local run = on_grids(rbm, some)
  return function(site)
    local blocks = run(native.pair_landscapes, site)
    return blocks:reshape(blocks.rows, rbm.categories, rbm.categories)
  end
end

---@param rbm sgbl.Rbm
---@param some sgbl.WeightedSequences
---@return fun(site: integer): sgbl.Array chances sequences x letters, given the other sites
function couplings.conditionals(rbm, some)
  local run = on_grids(rbm, some)
  return function(site)
    local biases = rbm.visible_bias:slice((site - 1) * rbm.categories + 1, site * rbm.categories)
    return (run(native.site_landscapes, site) + biases):softmax()
  end
end

---@param block sgbl.Array
---@return sgbl.Array
function couplings.in_zero_sum_gauge(block)
  local centered = block - block:mean({ over = "rows" })
  return centered - centered:mean({ over = "columns" }):as_column()
end

---@param caller string
---@param rbm any
---@param alignment any
---@param options any
---@return sgbl.Array
function couplings.all(caller, rbm, alignment, options)
  local chosen = check.options(caller, options, couplings.RULES)
  local some = potts.thinned(potts.weighted(caller, rbm, alignment, chosen), chosen.count)
  local all = arrays.zeros(rbm.visible, rbm.visible, rbm.categories, rbm.categories)
  local blocks_of = couplings.with_later_sites(rbm, some)
  for site = 1, rbm.visible - 1 do
    local blocks = blocks_of(site)
    for other = site + 1, rbm.visible do
      local block = couplings.in_zero_sum_gauge(blocks[other - site])
      all[site][other]:assign(block)
      all[other][site]:assign(block:t())
    end
  end
  return all
end

return couplings

---Effective couplings between sites, after Tubiana, Cocco and Monasson (2019), and contacts.
local alphabets = require("sgbl.sequences.alphabets")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local native = require("sgbl.native.sequences")
local potts = require("sgbl.sequences.potts")

local couplings = {}

local RULES = {
  alphabet = { alphabets.rule },
  row_weights = { check.array },
  count = { check.count, default = 1000 },
}

couplings.PAIR_RULES = { count = { check.size }, separation = { check.count, default = 5 } }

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
  local probe = rbm:state()
  probe.names, probe.levels, probe.reading, probe.ladder, probe.visible_bias =
    nil, nil, nil, nil, nil
  probe.visible, probe.visible_units, probe.categories = 1, "categorical", halves
  probe.weights = arrays.range(0, halves - 1):outer(step / 2) + first
  local slopes = require("sgbl.rbm").new(probe):transform(arrays.range(halves):as_column())
  local middles = 2 * arrays.range(POINTS)
  local simpson = slopes:take(middles - 1) + 4 * slopes:take(middles) + slopes:take(middles + 1)
  -- Each sum reaches to the end of its cell, so the responses begin one step past `first`.
  return simpson:cumsum():emul(step / 6):t():copy()
end

---@param caller string
---@param rbm any
---@param alignment any
---@param options any
---@return fun(site: integer): sgbl.Array landscapes later sites x letters x letters
---@return string? alphabet
local function prepare(caller, rbm, alignment, options)
  local chosen = check.options(caller, options, RULES)
  local codes, shares, alphabet = potts.representatives(caller, rbm, alignment, chosen)
  local categories, moves = rbm.categories, rbm.weights:copy()
  for site = 1, rbm.visible do
    local block = moves:slice((site - 1) * categories + 1, site * categories)
    block:assign(block - block:min({ over = "rows" }))
  end
  local widest = moves:max({ over = "rows" })

  local inputs = potts.inputs(rbm.weights, codes)
  local lowest = inputs:min({ over = "rows" }) - 2 * widest
  local span = inputs:max({ over = "rows" }) + 2 * widest - lowest
  local step = (span + span:eq(0)) / (POINTS - 2 * MARGIN)
  local first = lowest - MARGIN * step
  local table_of_responses = responses(rbm, first - step, step)
  local places = (inputs - first):ediv(step):t():copy()
  moves, codes = moves:ediv(step):t():copy(), codes:t():copy()
  return function(site)
    local blocks = native.landscapes(table_of_responses, places, moves, codes, shares, site)
    return blocks:reshape(blocks.rows, categories, categories)
  end,
    alphabet
end

---@param block sgbl.Array
---@return sgbl.Array
local function in_zero_sum_gauge(block)
  local centered = block - block:mean({ over = "rows" })
  return centered - centered:mean({ over = "columns" }):as_column()
end

---@param caller string
---@param rbm any
---@param alignment any
---@param options any
---@return sgbl.Array
function couplings.all(caller, rbm, alignment, options)
  local landscapes = prepare(caller, rbm, alignment, options)
  local all = arrays.zeros(rbm.visible, rbm.visible, rbm.categories, rbm.categories)
  for site = 1, rbm.visible - 1 do
    local blocks = landscapes(site)
    for other = site + 1, rbm.visible do
      local block = in_zero_sum_gauge(blocks[other - site])
      all[site][other]:assign(block)
      all[other][site]:assign(block:t())
    end
  end
  return all
end

---Takes away what two sites owe to being variable, or to shared ancestry, each by itself.
---@param norms sgbl.Array with a diagonal of 0
---@return sgbl.Array
local function less_average_product(norms)
  local sites, sums = norms.rows, norms:sum({ over = "rows" })
  if sums:sum() == 0 then
    return norms
  end
  local products = sums:outer(sums) * (sites / (sites - 1) / sums:sum())
  return (norms - products):emul(1 - arrays.eye(sites))
end

---@param caller string
---@param rbm any
---@param alignment any
---@param options any
---@return sgbl.Array
function couplings.contacts(caller, rbm, alignment, options)
  local landscapes, alphabet = prepare(caller, rbm, alignment, options)
  -- Gaps come in runs, which tell of the alignment and not of the fold.
  local letters = arrays.range(rbm.categories):ne((alphabet or ""):find("-", 1, true) or 0):find()
  local norms = arrays.zeros(rbm.visible, rbm.visible)
  for site = 1, rbm.visible - 1 do
    local blocks = landscapes(site)
    for other = site + 1, rbm.visible do
      local block = in_zero_sum_gauge(blocks[other - site]:take(letters):columns(letters))
      norms:set(site, other, math.sqrt((block ^ 2):sum()))
    end
  end
  return less_average_product(norms + norms:t())
end

---@param caller string
---@param given any
---@return sgbl.Array
function couplings.check_scores(caller, given)
  local scores = arrays.array(check.argument(caller, "scores", given, check.array))
  if #scores.shape ~= 2 or scores.rows ~= scores.cols or scores.rows == 0 then
    check.fail(caller, "expected a square matrix as scores, got %s", check.describe(scores))
  elseif scores:isnan():any() then
    check.fail(caller, "the scores hold NaN")
  end
  return scores:to("double"):copy():set_labels({})
end

---@param caller string
---@param given any
---@param chosen { count: integer?, separation: integer }
---@return sgbl.Array
function couplings.top_pairs(caller, given, chosen)
  local scores = couplings.check_scores(caller, given)
  local cells = arrays.range(0, scores.rows ^ 2 - 1)
  local first, second = cells // scores.rows + 1, cells % scores.rows + 1
  local listed = arrays.concat({ first, second, scores:flatten() }, { over = "columns" })
  listed = listed:take((second - first):ge(chosen.separation))
  local order = listed:column(3):argsort({ descending = true })
  listed = listed:take(order:slice(1, math.min(chosen.count or #order, #order)))
  return listed:set_labels({ names = { "site_1", "site_2", "score" } })
end

return couplings

---Close relatives among sequences: weights that count them once, and splits that never part them.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local native = require("sgbl.native.sequences")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local relatives = {}

local IDENTITY = 0.8

local SHARE = check.number_that("a number above 0 and below 1", function(value)
  return value > 0 and value < 1
end)

relatives.RULES = { identity = { check.probability, default = IDENTITY } }
relatives.SPLIT_RULES =
  join(relatives.RULES, { test = { SHARE, default = 0.2 }, seed = { check.seed } })

---@param codes sgbl.Array
---@param identity? number
---@return sgbl.Array
function relatives.weights(codes, identity)
  return (native.weights(codes, identity or IDENTITY))
end

---@param codes sgbl.Array
---@param identity? number
---@return sgbl.Array clusters
---@return sgbl.Array weights
function relatives.clusters(codes, identity)
  local weights, clusters = native.weights(codes, identity or IDENTITY, true)
  return clusters, weights
end

---The given weights of the sequences, or else their own, scaled to sum to 1.
---@param caller string
---@param codes sgbl.Array
---@param given? sgbl.Array|number[]
---@return sgbl.Array
function relatives.shares(caller, codes, given)
  local weights = given and arrays.vector(given) or relatives.weights(codes)
  if
    not (#weights == codes.rows and weights:ge(0):all() and check.positive.accepts(weights:sum()))
  then
    local format = 'expected %d finite weights, at least 0 and not all 0, as "row_weights"'
    check.fail(caller, format, codes.rows)
  end
  return weights / weights:sum()
end

---Takes clusters in a random order, as long as they fit into the share; failing that, the lightest.
---@param clusters sgbl.Array of each row
---@param weights sgbl.Array of each row
---@param share number
---@param seed sgbl.Seed
---@return sgbl.Array? is_held_out nil unless two clusters have weight
function relatives.hold_out(clusters, weights, share, seed)
  local masses = arrays.zeros(#clusters > 0 and clusters:max() or 0)
  for row, cluster in ipairs(clusters) do
    masses[cluster] = masses[cluster] + weights[row]
  end
  local counted = masses:gt(0):find()
  if #counted < 2 then
    return nil
  end
  local is_taken, room = arrays.zeros(#masses), share * masses:sum()
  local order = counted:take(new_rng(seeds.child(seed, "split")):permutation(#counted))
  for _, cluster in ipairs(order) do
    if masses[cluster] <= room then
      is_taken[cluster], room = 1, room - masses[cluster]
    end
  end
  if not is_taken:any() then
    is_taken[order[masses:take(order):argmin()]] = 1
  end
  return is_taken:take(clusters):gt(0)
end

return relatives

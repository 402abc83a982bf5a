---Models with a factor integrated out: their parameters are the shared coordinates, and their rows
---are the groups. See src/mcmc/grouped/integrated.h.
local array = require("sgbl.array")
local class = require("sgbl.model.class")
local native = require("sgbl.native.integrated")
local recentered = require("sgbl.mcmc.grouped.recentered")

local integrated = {}

---A rule for means under a standard normal.
---@alias sgbl.Quadrature { nodes: sgbl.Array, weights: sgbl.Array }

local ORDERS, MOST_NODES = { 3, 5, 9, 15 }, 125

---In posterior sds, by which a finer rule may move the shared parameters.
local TOLERANCE = 0.03

---Gauss-Hermite's nodes are the eigenvalues of its polynomials' recurrence.
---@param order integer
---@param size integer
---@return sgbl.Quadrature
function integrated.on_grid(order, size)
  local recurrence = array.zeros(order, order)
  for degree = 1, order - 1 do
    recurrence[degree][degree + 1] = math.sqrt(degree)
  end
  local points, vectors = (recurrence + recurrence:t()):eigh()
  local count = math.tointeger(order ^ size) --[[@as integer]]
  local rule = { nodes = array.zeros(count, size), weights = array.ones(count) }
  for axis = 1, size do
    local digits = ((array.range(count) - 1) / order ^ (axis - 1)):floor() % order + 1
    rule.nodes:set_column(axis, points:take(digits))
    rule.weights = rule.weights:emul(vectors[1]:take(digits) ^ 2)
  end
  return rule
end

---From Laplace's one node, by a pair on each axis, to ever finer grids.
---@param size integer of a group
---@return sgbl.Quadrature[]
local function rules_for(size)
  local axes = array.eye(size) * math.sqrt(size)
  local rules = {
    { nodes = array.zeros(1, size), weights = array.ones(1) },
    { nodes = array.concat({ axes, -axes }), weights = array.ones(2 * size) / (2 * size) },
  }
  for _, order in ipairs(ORDERS) do
    rules[#rules + 1] = order ^ size <= MOST_NODES and integrated.on_grid(order, size) or nil
  end
  return rules
end

---The coarsest rule that the next one agrees with, or else the finest.
---@param size integer of a group
---@param pull_under fun(rule: sgbl.Quadrature): sgbl.Array the likelihood's gradient in posterior
---sds, with a row for each of a few typical points
---@param is_rough? boolean the result only starts exact chains, which a grid would cost more than
---@return sgbl.Quadrature
function integrated.choose_rule(size, pull_under, is_rough)
  local rules = rules_for(size)
  rules = is_rough and { rules[1], rules[2] } or rules
  local pull = pull_under(rules[1])
  for next_rule = 2, #rules do
    local finer = pull_under(rules[next_rule])
    if (finer - pull):norm() / math.sqrt(pull.rows) < TOLERANCE then
      return rules[next_rule - 1]
    end
    pull = finer
  end
  return rules[#rules]
end

---@class (private) sgbl.IntegratedIn
---@field whole sgbl.Model of which the base is a part, or the base itself
---@field shared sgbl.Array the coordinates of the whole that are left
---@field has_rows boolean false if some row reads no group, which no batch of groups would hold

---Fits the groups once, for any number of rules.
---@param base sgbl.Model
---@param factor integer
---@param x sgbl.Array a point of the base near the posterior's center
---@param within sgbl.IntegratedIn
---@return fun(rule: sgbl.Quadrature): sgbl.Model
---@return sgbl.Array shared the same coordinates in the base
function integrated.around(base, factor, x, within)
  local change, _, shared = recentered.at(base, x, { factor })
  local kind = { label = "the shared parameters of " .. class.kind_of(within.whole).label }
  local function under(rule)
    local whole, places, has_rows = within.whole, within.shared, within.has_rows
    local handle = native.new(base, change, whole, places, rule.nodes, rule.weights, has_rows)
    return class.wrap(handle, kind)
  end
  return under, shared
end

---Points of the base, one a row, whose groups are drawn given those of the integrated model.
---@type fun(model: sgbl.Model, points: sgbl.Array, seed: sgbl.Seed): sgbl.Array
integrated.complete = native.complete

return integrated

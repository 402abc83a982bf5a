---Intercepts that are nested in others. Where the rows pin down the sum of a child's effect and its
---parent's, the two would lie on a ridge that bends with the parents' sd. So the sampler gets that
---sum, whose prior is around the parent's effect.
local arrays = require("sgbl.array")
local dist = require("sgbl.dist")
local groups = require("sgbl.groups")
local join = require("sgbl.base.join")

local nesting = {}

---The variance among a parent's children over what the noise would give. Below it, the effects
---themselves are the freer of each other.
local LEAST_RATIO = 3

---Beside a crossed factor, the blocked sampler does better on the effects of larger families.
local LARGEST_CROSSED_FAMILY = 10

---@param child sgbl.Grouping
---@param parent sgbl.Grouping
---@return sgbl.Array? parents of each level of the child; nil unless it has only one
local function parents_of(child, parent)
  local parents = arrays.zeros(#child.levels)
  parents[child.codes] = parent.codes
  return parents:take(child.codes):eq(parent.codes):all() and parents or nil
end

---@param y sgbl.Array
---@param grouping sgbl.Grouping
---@return number squares around each group's mean
local function squares_within(y, grouping)
  local rest = y - groups.mean_by(y, grouping.codes, #grouping.levels):take(grouping.codes)
  return rest:dot(rest)
end

---Whether the means of the middle one of three nested groupings differ by more than chance.
---@param y sgbl.Array
---@param finer? sgbl.Grouping (default: the rows)
---@param own sgbl.Grouping
---@param coarser? sgbl.Grouping (default: the whole)
---@return boolean
local function is_well_determined(y, finer, own, coarser)
  local squares, count = squares_within(y, own), #own.levels
  local above = coarser and squares_within(y, coarser) or y:variance({ ddof = 0 }) * #y
  local below = squares - (finer and squares_within(y, finer) or 0)
  local spare = (finer and #finer.levels or #y) - count
  local between = (above - squares) / (count - (coarser and #coarser.levels or 1))
  return spare > 0 and between > LEAST_RATIO * below / spare
end

---@param y sgbl.Array
---@param all sgbl.Grouping[]
---@param child sgbl.Grouping
---@param parent sgbl.Grouping
---@return boolean
local function suits_sums(y, all, child, parent)
  for _, other in ipairs(#child.levels > LARGEST_CROSSED_FAMILY * #parent.levels and all or {}) do
    if not (parents_of(child, other) or parents_of(other, child)) then
      return false
    end
  end
  return is_well_determined(y, nil, child, parent)
end

---@class (private) sgbl.Nest
---@field child integer the number of a grouping
---@field parent? integer none for a topmost one, whose prior is around 0
---@field parents? sgbl.Array of each of the child's levels

---@param layout sgbl.FormulaLayout
---@return sgbl.Nest[] coarse ones first; no grouping is the parent of two
function nesting.find(layout)
  local all, order, nests, is_taken, is_child = layout.groupings, {}, {}, {}, {}
  local y = layout.response.y:ediv(arrays.maximum(layout.response.trials or 1, 1))
  for number, grouping in ipairs(all) do
    local term = grouping.terms[1].terms
    order[#order + 1] = #grouping.terms == 1 and #term == 0 and number or nil
  end
  table.sort(order, function(a, b)
    return #all[a].levels < #all[b].levels or #all[a].levels == #all[b].levels and a < b
  end)
  for place, child in ipairs(order) do
    for before = place - 1, 1, -1 do
      local parent = order[before]
      local is_open = not is_taken[parent] and #all[parent].levels < #all[child].levels
      local parents = is_open and parents_of(all[child], all[parent])
      if parents and suits_sums(y, all, all[child], all[parent]) then
        if not is_child[parent] and is_well_determined(y, all[child], all[parent]) then
          nests[#nests + 1] = { child = parent }
        end
        is_child[child] = true
        nests[#nests + 1], is_taken[parent] =
          { child = child, parent = parent, parents = parents }, true
        break
      end
    end
  end
  return nests
end

---Turns the part of a child into one whose value includes its parent's.
---@param child sgbl.FormulaPart changed in place; its parameters are one sd, and the effects
---@param parent? sgbl.FormulaPart
---@param parents? sgbl.Array
---@param unit number of both
function nesting.apply(child, parent, parents, unit)
  local own, sd, name = join(child), child.parameters[1].name, child.parameters[2].name
  local function centers(p)
    return parent and (parent.value(p)[1] / unit)[parents]:as_column() or 0
  end
  function child.value(p)
    return { unit * p[name]:column(1) }
  end
  function child.log_prior(p)
    return { own.log_prior(p, true), dist.normal(centers(p), p[sd]):log_pdf(p[name]) }
  end
  function child.report(p, values)
    own.report({ [sd] = p[sd], [name] = (p[name] - centers(p)) / p[sd] }, values)
  end
  function child.restore(values, p)
    if parent then
      parent.restore(values, p)
    end
    own.restore(values, p)
    p[name] = p[sd] * p[name] + centers(p)
  end
end

return nesting

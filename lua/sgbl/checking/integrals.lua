---The likelihood of units with the effects of their groups integrated out: the integral of a
---group's prior and rows, over the same without the unit. Leaving a unit out then moves only the
---other parameters, which importance sampling can follow.
local array = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local groups = require("sgbl.model.groups")
local integrated = require("sgbl.mcmc.grouped.integrated")
local native = require("sgbl.native.pointwise")
local new_rng = require("sgbl.rng").rng
local recentered = require("sgbl.mcmc.grouped.recentered")
local units_of = require("sgbl.checking.units")

local integrals = {}

---@alias sgbl.LooScorer fun(sample: sgbl.LooSample, list: sgbl.Array): sgbl.Array

local ORDERS, MOST_NODES, RANDOM_NODES = { 1, 3, 5, 9, 15, 25, 41 }, 750, { 128, 512 }
local PROBED_DRAWS, PROBED_GROUPS, MOST_FACTORS = 8, 300, 3

---In nats: the root mean square by which a finer rule may change a group's likelihood.
local TOLERANCE = 0.02

---Pairs of opposite normal draws, with exactly the identity as their covariance.
---@param count integer
---@param size integer
---@return sgbl.Quadrature
local function at_random(count, size)
  local half = new_rng(count):normal(count // 2, size)
  half = half * (half:t() * half / half.rows):cholesky():inverse():t()
  return { nodes = array.concat({ half, -half }), weights = array.ones(count) / count }
end

---@param size integer of a group
---@return sgbl.Quadrature[]
local function rules_for(size)
  local rules = {}
  for _, order in ipairs(ORDERS) do
    rules[#rules + 1] = order ^ size <= MOST_NODES and integrated.on_grid(order, size) or nil
  end
  for _, count in ipairs(#rules < 4 and RANDOM_NODES or {}) do
    rules[#rules + 1] = at_random(count, size)
  end
  return rules
end

---@param subject sgbl.Subject
---@return integer[] factors whose groups have rows, the finest first
function integrals.factors(subject)
  local model, numbers = subject.source and subject.source.whole, {}
  for _, number in ipairs(model and recentered.factors(model) or {}) do
    ---@cast model -?
    local has_rows = groups.of(model).factors[number].rows_in_group:count_nonzero() > 1
    numbers[#numbers + 1] = has_rows and #numbers < MOST_FACTORS and number or nil
  end
  return numbers
end

---@param subject sgbl.Subject
---@param factor integer
---@return sgbl.Array group of each row, or 0
function integrals.group_of_row(subject, factor)
  return (assert(groups.of_rows(assert(subject.source).whole, factor)))
end

---@param model sgbl.Model
---@param coordinates sgbl.Array
---@return integer? factor the one with those groups
local function factor_like(model, coordinates)
  for number, factor in ipairs(groups.of(model).factors) do
    local own = factor.coordinates
    if
      own.rows == coordinates.rows
      and own.cols == coordinates.cols
      and own:eq(coordinates):all()
    then
      return number
    end
  end
  return nil
end

---@param subject sgbl.Subject
---@param factor integer
---@param rows sgbl.Array that are left out
---@param touched sgbl.Array their groups
---@return (fun(points: sgbl.Array, list: sgbl.Array): sgbl.Array)? ratios nil unless a rule serves
local function ratios_for(subject, factor, rows, touched)
  local source, points = assert(subject.source), subject:points()
  local whole, fewer = assert(source.whole), source:without(rows)
  local found = groups.of(whole).factors[factor]
  local twin = factor_like(fewer, found.coordinates)
  if not twin then
    return nil
  end
  local center = points:mean({ over = "rows" }):flatten()
  local of_whole = recentered.at(whole, center, { factor })
  local of_fewer = recentered.at(fewer, center, { twin })
  local probes = points:take(array.linspace(1, points.rows, PROBED_DRAWS):round())
  local probed = touched:take(array.linspace(1, #touched, PROBED_GROUPS):round():unique())

  local coarser, before = nil, nil
  for _, rule in ipairs(rules_for(found.size)) do
    local above = native.integrals(whole, of_whole, rule.nodes, rule.weights)
    local below = native.integrals(fewer, of_fewer, rule.nodes, rule.weights)
    local function ratios(at, list)
      return native.at(above, at, list):add_scaled(-1, native.at(below, at, list))
    end
    local values = ratios(probes, probed)
    if before and math.sqrt(((values - before) ^ 2):mean()) < TOLERANCE then
      return coarser
    end
    coarser, before = ratios, values
  end
  return nil
end

---@param subject sgbl.Subject
---@param units sgbl.Units
---@param factor integer
---@param list sgbl.Array of units
---@return sgbl.LooScorer? scorer for any of them. It is nil if two share a group, or if the
---integrals do not settle, as under a flat prior
function integrals.scorer(subject, units, factor, list)
  local group_of_row = integrals.group_of_row(subject, factor)
  local rows, places = units:rows_of(list)
  local grouped = group_of_row:take(rows):find()
  if #grouped == 0 then
    return nil
  end
  local own_groups, owners = group_of_row:take(rows:take(grouped)), list:take(places:take(grouped))
  local owner_of = array.zeros(own_groups:max())
  owner_of[own_groups] = owners
  if not owner_of:take(own_groups):eq(owners):all() then
    return nil
  end
  local has_fit, ratios = attempt(ratios_for, subject, factor, rows, owner_of:find())
  if not (has_fit and ratios) then
    return nil
  end

  return function(sample, some)
    local place_of, total = array.zeros(units.count + 1), array.zeros(sample.count, #some)
    place_of[some + 1] = array.range(#some)
    local columns = place_of:take(owner_of + 1)
    units_of.add_columns(total, columns:find(), columns:take(columns:find()), function(touched)
      return ratios(sample.points(), touched)
    end)
    local own_rows, own_places = units:rows_of(some)
    local loose = group_of_row:take(own_rows):eq(0):find()
    return units_of.add_columns(total, own_rows:take(loose), own_places:take(loose), sample.terms)
  end
end

---Deals units into lists in which no two share a group. Those that fit in none are left over.
---@param subject sgbl.Subject
---@param units sgbl.Units
---@param factor integer
---@param list sgbl.Array
---@param most integer lists
---@return sgbl.Array[]
function integrals.rounds(subject, units, factor, list, most)
  local rows, places = units:rows_of(list)
  local groups_of, next_round, rounds = {}, {}, {}
  for index, group in ipairs(integrals.group_of_row(subject, factor):take(rows):totable()) do
    if group > 0 then
      groups_of[places[index]] = groups_of[places[index]] or {}
      groups_of[places[index]][group] = true
    end
  end
  for place = 1, #list do
    local round = 1
    for group in pairs(groups_of[place] or {}) do
      round = math.max(round, next_round[group] or 1)
    end
    if groups_of[place] and round <= most then
      for group in pairs(groups_of[place]) do
        next_round[group] = round + 1
      end
      rounds[round] = rounds[round] or {}
      table.insert(rounds[round], list[place])
    end
  end
  for round, members in ipairs(rounds) do
    rounds[round] = array.vector(members)
  end
  return rounds
end

return integrals

---Puts the densities of several models on one scale of the response, where that can be done.
local array = require("sgbl.array")
local check = require("sgbl.check")
local transforms = require("sgbl.checking.transforms")

local scales = {}

---One model in a comparison.
---@class (private) sgbl.Entry
---@field name string
---@field loo sgbl.Loo
---@field pointwise sgbl.Array of the common rows
---@field response? sgbl.Response of those
---@field group_of_row? sgbl.Array in the common order of the groups
---@field errors? sgbl.TotalErrors

---Of weights and constants, which are found from rounded terms.
local TOLERANCE = 1e-5

---A density this low is nearly level from one count to the next, as a normal's with an sd of 1 is.
local HIGHEST_LEVEL_DENSITY = -0.9

---@param y sgbl.Array
---@param z sgbl.Array
---@return boolean
local function are_same_classes(y, z)
  local count = #y:unique()
  return #z:unique() == count and #(y * (z:max() - z:min() + 1) + z):unique() == count
end

---@param reference sgbl.Response
---@param other sgbl.Response
---@return boolean is_related
---@return { name: string, log_slopes: sgbl.Array }? change nil if densities need none
local function relate(reference, other)
  local y, z = reference.values, other.values
  if y.cols ~= z.cols then
    return false
  elseif (y:eq(z) | y:isnan() & z:isnan()):all() then
    return true
  elseif reference.is_class and other.is_class then
    return are_same_classes(y:flatten(), z:flatten())
  elseif reference.is_discrete and other.is_discrete then
    return transforms.slope_between(y:flatten(), z:flatten()) ~= nil
  end
  local change = not other.is_discrete and transforms.find(y, z) or nil
  return change ~= nil, change
end

---@param entries sgbl.Entry[] with responses
---@param reference sgbl.Entry
---@return table<sgbl.Entry, table>? changes nil unless every response is a function of that one's
---@return sgbl.Entry? stranger
local function changes_from(entries, reference)
  local changes = {}
  for _, entry in ipairs(entries) do
    local is_related, change = relate(assert(reference.response), assert(entry.response))
    if not is_related then
      return nil, entry
    end
    changes[entry] = change
  end
  return changes
end

---@param a? sgbl.Array
---@param b? sgbl.Array
---@param default number
---@return boolean differ where both are known
local function differ(a, b, default)
  return (a or b) ~= nil and array.abs((a or default) - (b or default)):gt(TOLERANCE):any()
end

---@param caller string
---@param reference sgbl.Entry
---@param entry sgbl.Entry
local function refuse_other_terms(caller, reference, entry)
  local a, b = assert(reference.response), assert(entry.response)
  local are_known = not (
    a.weights and a.weights:isnan():any() or b.weights and b.weights:isnan():any()
  )
  if differ(a.weights, b.weights, 1) then
    check.fail(caller, '"%s" and "%s" weigh their rows differently', reference.name, entry.name)
  elseif are_known and differ(a.censored, b.censored, 0) then
    check.fail(caller, '"%s" and "%s" take different rows as censored', reference.name, entry.name)
  end
end

local MASS_AND_DENSITY = '"%s" gives probabilities and "%s" densities, which compare only for '
  .. "counts whose predictions spread over several values"

---@param caller string
---@param entries sgbl.Entry[] with responses, on one scale
---@param notes string[]
local function check_counts(caller, entries, notes)
  local discrete = nil
  for _, entry in ipairs(entries) do
    discrete = discrete or entry.response.is_discrete and entry or nil
  end
  for _, entry in ipairs(discrete and entries or {}) do
    local response = assert(entry.response)
    if not response.is_discrete then
      local is_level = entry.pointwise:le(HIGHEST_LEVEL_DENSITY * (response.weights or 1)):all()
      if entry.loo.groups or not is_level or #discrete.response.values:unique() < 3 then
        check.fail(caller, MASS_AND_DENSITY, discrete.name, entry.name)
      end
      notes[#notes + 1] = ('the density of "%s" at a count is taken as its probability'):format(
        entry.name
      )
    end
  end
end

local OTHER_RESPONSE = '"%s" and "%s" explain different responses, or the same in another order of '
  .. "rows, so their densities cannot be compared"

---Changes the entries' pointwise values.
---@param caller string
---@param entries sgbl.Entry[] with responses
---@param notes string[]
function scales.unify(caller, entries, notes)
  local reference, changes, stranger
  for _, is_discrete in ipairs({ true, false }) do
    for _, entry in ipairs(entries) do
      if not changes and entry.response.is_discrete == is_discrete then
        reference, changes, stranger = entry, changes_from(entries, entry)
      end
    end
  end
  if not changes then
    check.fail(caller, OTHER_RESPONSE, assert(stranger).name, reference.name)
  end
  ---@cast changes -?
  -- A constant beside a density is a Jacobian that the user has added, or should have.
  local drops_offsets = next(changes) ~= nil
  for _, entry in ipairs(entries) do
    refuse_other_terms(caller, reference, entry)
    drops_offsets = drops_offsets or differ(reference.response.offsets, entry.response.offsets, 0)
  end
  for _, entry in ipairs(drops_offsets and entries or {}) do
    local response, change = assert(entry.response), changes[entry]
    local shifts = array.zeros(#response.values) - (response.offsets or 0)
    if change then
      local slopes = array.where(response.censored or 0, 0, change.log_slopes)
      shifts = shifts + slopes:emul(response.weights or 1)
      if not shifts:isfinite():all() then
        local text = 'the response of "%s" is %s of that of "%s", but its Jacobian cannot be added'
        check.fail(caller, text, entry.name, change.name, reference.name)
      end
      local text = 'the response of "%s" differs by %s, so it is put on the scale of "%s"'
      notes[#notes + 1] = text:format(entry.name, change.name, reference.name)
    elseif response.offsets then
      notes[#notes + 1] = ('constants beside the density of "%s" are left out'):format(entry.name)
    end
    local groups = entry.group_of_row
    entry.pointwise = entry.pointwise
      + (groups and require("sgbl.groups").sum_by(shifts, groups) or shifts)
  end
  check_counts(caller, entries, notes)
end

return scales

---`sgbl.compare`: paired differences between the cross-validations of models.
local IS_LOO = require("sgbl.checking.result").rule
local align = require("sgbl.base.align")
local array = require("sgbl.array")
local check = require("sgbl.check")
local draws_rule = require("sgbl.draws.class").rule
local log = require("sgbl.log")
local responses = require("sgbl.checking.responses")
local runtime = require("sgbl.native.runtime")
local scales = require("sgbl.checking.scales")
local sorted_keys = require("sgbl.base.sorted_keys")
local strict = require("sgbl.base.strict")
local subsample = require("sgbl.checking.subsample")

local CALLER = "sgbl.compare"

---@class sgbl.ComparedModel
---@field name string
---@field difference number its elpd less that of the best
---@field difference_stderr number from the paired differences of the rows, and any subsample
---@field elpd number on the common rows and scale
---@field stderr number
---@field p number

---A list of the models, the best first. It prints as a table.
---@class sgbl.ModelComparison
---@field [integer] sgbl.ComparedModel
---@field models table<string, sgbl.ComparedModel> the same, by name
---@field notes string[] what was done to make them comparable
---@field warnings string[]
local ModelComparison = strict.guard({ __name = "sgbl.ModelComparison", __kind = "table" })

local COLUMNS = { "difference", "difference_stderr", "elpd", "stderr", "p" }

---@param comparison sgbl.ModelComparison
---@return string[][]
local function cells_of(comparison)
  local cells = { { "", table.unpack(COLUMNS) } }
  for index, model in ipairs(comparison) do
    cells[index + 1] = { runtime.printable(model.name) }
    for column, field in ipairs(COLUMNS) do
      cells[index + 1][column + 1] = ("%.1f"):format(model[field]):gsub("^%-0%.0$", "0.0")
    end
  end
  return cells
end

---@return string
function ModelComparison:__tostring()
  local lines = align(cells_of(self))
  return log.with_warnings(table.move(self.notes, 1, #self.notes, #lines + 1, lines), self.warnings)
end

---@return table
function ModelComparison:__as_cells()
  local notes = { table.unpack(self.notes) }
  for _, warning in ipairs(self.warnings) do
    notes[#notes + 1] = "warning: " .. warning
  end
  return { rows = cells_of(self), has_header = true, has_row_names = true, notes = notes }
end

---@return sgbl.Array
function ModelComparison:__as_table()
  local matrix, names = array.zeros(#self, #COLUMNS), {}
  for index, model in ipairs(self) do
    names[index] = model.name
    for column, field in ipairs(COLUMNS) do
      matrix:set(index, column, model[field])
    end
  end
  return matrix:set_labels({ names = COLUMNS, row_names = names })
end

---@param given table
---@return sgbl.Entry[]
local function entries_of(given)
  local named, entries = {}, {}
  if IS_LOO.accepts(given) or draws_rule.accepts(given) then
    check.fail(CALLER, "expected the models in one table, as in { first = a, second = b }")
  end
  for key, value in pairs(given) do
    local name = math.type(key) == "integer" and "model " .. key or key
    named[check.argument(CALLER, "a model's name", name, check.string)] = value
  end
  for index, name in ipairs(sorted_keys(named)) do
    local loo = named[name]
    loo = draws_rule.accepts(loo) and require("sgbl.checking.loo")(CALLER, loo)
      or check.argument(CALLER, check.describe(name), loo, IS_LOO)
    local some = loo.subsample
    entries[index] = { name = name, loo = loo, pointwise = loo.pointwise, response = loo.response }
    entries[index].errors = some
      and { places = some.units, errors = some.errors, among = some.among }
  end
  if #entries < 2 then
    check.fail(CALLER, "expected at least two models, got %d", #entries)
  end
  return entries
end

---@param a sgbl.Array
---@param b sgbl.Array
---@return boolean
local function are_same(a, b)
  return #a == #b and a:eq(b):all()
end

---Groups may have other names and another order in each model.
---@param first sgbl.Entry
---@param entry sgbl.Entry changed in place
local function align_groups(first, entry)
  local wanted, own = first.loo.group_of_row, entry.loo.group_of_row
  local numbers, own_numbers = first.loo.row_numbers, entry.loo.row_numbers
  if not (wanted and own) then
    check.fail(CALLER, 'only one of "%s" and "%s" left out groups', first.name, entry.name)
  elseif #wanted ~= #own or numbers and own_numbers and not are_same(numbers, own_numbers) then
    local text = 'the groups of "%s" and "%s" have different rows: fit both to the same ones'
    check.fail(CALLER, text, first.name, entry.name)
  end
  ---@cast wanted -?
  ---@cast own -?
  local order = array.zeros(#first.pointwise)
  order[wanted] = own
  if #order ~= #entry.pointwise or not are_same(order:take(wanted), own) then
    check.fail(CALLER, '"%s" and "%s" left out different groups', first.name, entry.name)
  end
  entry.pointwise, entry.group_of_row = entry.pointwise:take(order), wanted
  if entry.errors then
    entry.errors.places = order:argsort():take(entry.errors.places)
  end
end

---@param entry sgbl.Entry changed in place
---@param kept sgbl.Array its rows, in the common order
local function keep_rows(entry, kept)
  local place_of = array.zeros(#entry.pointwise)
  place_of[kept] = array.range(#kept)
  entry.pointwise = entry.pointwise:take(kept)
  entry.response = entry.response and responses.take(entry.response, kept)
  if entry.errors then
    entry.errors.places = place_of:take(entry.errors.places)
  end
end

---Models that left out incomplete rows know which they kept, and are compared on the common ones.
---@param entries sgbl.Entry[]
---@param notes string[]
local function align_rows(entries, notes)
  local numbered, lists, other_count, are_alike = {}, {}, nil, true
  for _, entry in ipairs(entries) do
    local numbers = entry.loo.row_numbers
    numbered[#numbered + 1], lists[#lists + 1] = numbers and entry, numbers
    other_count = other_count or #entry.pointwise ~= #entries[1].pointwise and entry
    are_alike = are_alike and (not numbers or are_same(numbers, lists[1]))
  end
  if are_alike and not other_count then
    return
  elseif #numbered < #entries then
    local first, other = entries[1], other_count or numbered[#numbered]
    local text =
      '"%s" has %d rows and "%s" has %d, which are not the same: fit both to the same rows'
    check.fail(CALLER, text, first.name, #first.pointwise, other.name, #other.pointwise)
  end
  local numbers, times = array.concat(lists):unique()
  local common = numbers:take(times:eq(#entries):find())
  if #common < 2 then
    check.fail(CALLER, "the models have under two rows in common")
  end
  for index, entry in ipairs(entries) do
    local place_of = array.zeros(numbers:max())
    place_of[lists[index]] = array.range(#lists[index])
    keep_rows(entry, place_of:take(common))
  end
  notes[#notes + 1] = ("compared on the %d rows that all models have, of %d"):format(
    #common,
    #numbers
  )
end

---@param entry sgbl.Entry
---@param best sgbl.Entry
---@return number difference
---@return number stderr
local function difference_of(entry, best)
  local own, other = entry.errors, best.errors
  local samples = { own }
  if own and other and own.among == other.among and are_same(own.places, other.places) then
    samples = { { places = own.places, errors = own.errors - other.errors, among = own.among } }
  elseif other then
    samples[#samples + 1] = { places = other.places, errors = -other.errors, among = other.among }
  end
  local total, stderr, subsampling = subsample.total(entry.pointwise - best.pointwise, samples)
  return total, math.sqrt(stderr ^ 2 + subsampling ^ 2)
end

---@param entries sgbl.Entry[]
---@return string[] notes
---@return string[] warnings
local function make_comparable(entries)
  local notes, warnings, known, has_groups = {}, {}, {}, false
  for _, entry in ipairs(entries) do
    has_groups = has_groups or entry.loo.group_of_row ~= nil
  end
  for _, entry in ipairs(has_groups and entries or {}) do
    align_groups(entries[1], entry)
  end
  if not has_groups then
    align_rows(entries, notes)
  end
  for _, entry in ipairs(entries) do
    known[#known + 1] = entry.response and entry
    if not entry.response then
      local text = 'the response of "%s" is not known, so nothing shows that it is the same'
      log.warn(warnings, text, entry.name)
    end
    for _, warning in ipairs(entry.loo.warnings) do
      warnings[#warnings + 1] = ("%s: %s"):format(entry.name, warning)
    end
  end
  if #known > 1 then
    scales.unify(CALLER, known, notes)
  end
  return notes, warnings
end

---@class sgbl
local sgbl = {}

---Ranks models by how well they predict rows that are left out. A difference of under two of its
---standard errors shows no winner. Models of a transformed response are put on one scale, and
---formulas that dropped different rows are compared on the common ones. Any other mismatch is an
---error.
---```lua
---local X, y = { { 1 }, { -1 }, { 2 }, { -2 }, { 0.5 } }, { 1, 0, 1, 0, 0 }
---local function fit(prior_sd)
---  local model = sgbl.models.logistic_regression({ X = X, y = y, prior_sd = prior_sd })
---  return sgbl.sample(model, { seed = 1 }):loo()
---end
---print(sgbl.compare({ tight = fit(0.1), loose = fit(1) }))
---```
---@param models table<string|integer, sgbl.Loo|sgbl.Draws> by name. Draws stand for their `loo()`
---@return sgbl.ModelComparison
function sgbl.compare(models)
  local entries = entries_of(check.argument(CALLER, "the models", models, check.table))
  local notes, warnings = make_comparable(entries)
  local comparison, entry_of = { models = {}, notes = notes, warnings = warnings }, {}
  for index, entry in ipairs(entries) do
    local elpd, stderr = subsample.total(entry.pointwise, { entry.errors })
    local model = { name = entry.name, elpd = elpd, stderr = stderr, p = entry.loo.p }
    comparison[index], entry_of[model] = strict.record("sgbl.ComparedModel", model), entry
    comparison.models[entry.name] = model
  end
  table.sort(comparison, function(a, b)
    return a.elpd > b.elpd or a.elpd == b.elpd and a.name < b.name
  end)
  for _, model in ipairs(comparison) do
    model.difference, model.difference_stderr =
      difference_of(entry_of[model], entry_of[comparison[1]])
  end
  return setmetatable(comparison, ModelComparison)
end

return sgbl

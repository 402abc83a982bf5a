---What a formula makes of the rows that it is fitted to: its design, its groups and their names.
local arrays = require("sgbl.array")
local basis = require("sgbl.formula.basis")
local check = require("sgbl.check")
local design = require("sgbl.formula.design")
local families = require("sgbl.formula.families")
local frame = require("sgbl.formula.frame")
local names = require("sgbl.formula.names")
local positions = require("sgbl.base.positions")
local response = require("sgbl.formula.response")
local stored = require("sgbl.formula.stored")
local terms = require("sgbl.formula.terms")

local layout = {}

---All that a model is made from. Draws store it, so they can make the model again.
---@class (private) sgbl.FormulaSource
---@field text string
---@field family string
---@field link string
---@field priors table<string, string>
---@field names string[] of all the table's columns
---@field rows integer
---@field columns table<string, sgbl.Variable> those that the formula reads

---The group terms that share what follows their bar.
---@class (private) sgbl.Grouping
---@field name string
---@field terms sgbl.GroupTerm[]
---@field blocks sgbl.DesignBlock[][] of each term
---@field effects string[] a name for each column
---@field correlated integer[][] the columns, in sets that are independent of each other
---@field levels string[]
---@field codes sgbl.Array

---@class (private) sgbl.FormulaLayout
---@field source sgbl.FormulaSource
---@field formula sgbl.Formula
---@field frame sgbl.FormulaFrame
---@field response sgbl.FormulaResponse
---@field has_thresholds boolean
---@field basis sgbl.Basis without the aliased columns
---@field aliased string[]
---@field ties table<integer, sgbl.Array> by aliased column, a combination that is 0 in every row
---@field sizes sgbl.Array the mean size of each column, aliased or not
---@field groupings sgbl.Grouping[]
---@field predictors sgbl.PredictorNames[]

---@param formula sgbl.Formula
---@return sgbl.Expression[] required those that a row must have
---@return sgbl.Expression[] all
function layout.variables(formula)
  local required, grouping = terms.variables(formula, true)
  table.move(grouping, 1, #grouping, #required + 1, required)
  for _, part in ipairs(terms.REQUIRED) do
    required[#required + 1] = formula.response[part]
  end
  local all = table.move(required, 1, #required, 1, {})
  all[#all + 1] = formula.response.upper
  return required, all
end

---@param rows sgbl.FormulaFrame
---@param term sgbl.GroupTerm
---@return sgbl.Grouping
local function new_grouping(rows, term)
  local factor = design.grouping(rows, term)
  if #factor.levels < 2 then
    check.fail(rows.scope.caller, "the group %s has only one level", term.name)
  end
  local grouping = { terms = {}, blocks = {}, effects = {}, correlated = {} }
  grouping.name, grouping.levels, grouping.codes =
    names.plain(term.name), factor.levels, factor.values
  return grouping
end

---@param rows sgbl.FormulaFrame
---@param grouping sgbl.Grouping
---@param term sgbl.GroupTerm
local function add_term(rows, grouping, term)
  local blocks, earlier, together = design.blocks(rows, term.terms), positions(grouping.effects), {}
  table.insert(grouping.terms, term)
  table.insert(grouping.blocks, blocks)
  for position, name in ipairs(names.of(select(2, design.joined(blocks, rows.rows)))) do
    name = name:gsub("^%d+$", "X%0") -- or it would pass for an index
    if earlier[name] then
      local problem = "%s varies by %s in two terms; a later one can drop its intercept by 0 +"
      check.fail(rows.scope.caller, problem, name, term.name)
    elseif position == 1 or not term.is_correlated then
      together = {}
      table.insert(grouping.correlated, together)
    end
    table.insert(grouping.effects, name)
    table.insert(together, #grouping.effects)
  end
end

---@param rows sgbl.FormulaFrame
---@param formula sgbl.Formula
---@return sgbl.Grouping[]
local function groupings_of(rows, formula)
  local groupings, by_name = {}, {}
  for _, term in ipairs(formula.groups) do
    if not by_name[term.name] then
      by_name[term.name] = new_grouping(rows, term)
      table.insert(groupings, by_name[term.name])
    end
    add_term(rows, by_name[term.name], term)
  end
  return groupings
end

---@param self sgbl.FormulaLayout gets `basis`, `ties`, `aliased` and `sizes`
local function add_design(self)
  local blocks, sizes = design.blocks(self.frame, self.formula.terms), { arrays.zeros(0) }
  for _, block in ipairs(blocks) do
    sizes[#sizes + 1] = block.X:abs():mean({ over = "rows" })
  end
  self.basis, self.sizes, self.aliased = basis.of(self.frame, blocks), arrays.concat(sizes), {}
  self.ties = basis.aliases(self.basis)
  for col, name in ipairs(self.basis.names) do
    self.aliased[#self.aliased + 1] = self.ties[col] and name or nil
  end
  if self.aliased[1] then
    self.basis = basis.of(self.frame, basis.without(blocks, self.ties))
  end
end

---@param caller string
---@param source sgbl.FormulaSource
---@param formula sgbl.Formula
---@param constants table<string, any>
---@return sgbl.FormulaFrame
function layout.frame(caller, source, formula, constants)
  local scope = { caller = caller, rows = source.rows, columns = source.columns }
  scope.constants = constants
  local rows = frame.new(scope, (layout.variables(formula)), {})
  if rows.rows == 0 then
    check.fail(caller, "no row is complete: %s has missing values", table.concat(rows.gaps, " or "))
  end
  return rows
end

---@param caller string
---@param source sgbl.FormulaSource
---@return sgbl.FormulaLayout
local function new(caller, source)
  local formula, outcome =
    terms.parse(caller, source.text, source.names), families.by_name[source.family].outcome
  local rows = layout.frame(caller, source, formula, {})
  local self =
    { source = source, formula = formula, frame = rows, has_thresholds = outcome == "rank" }
  if self.has_thresholds and not formula.terms.has_intercept then
    check.fail(caller, "the thresholds of an ordinal model are its intercept, which must stay")
  end
  self.response = response.read(rows, formula.response, source.family)
  add_design(self)
  self.groupings = groupings_of(rows, formula)
  if self.basis.W.cols == 0 and not self.groupings[1] then
    check.fail(caller, "the formula leaves no coefficient to fit")
  end
  local categories = outcome == "category" and self.response.levels or nil
  self.predictors = names.of_predictors(self.basis.names, self.groupings, categories)
  return self
end

---Draws may outlive their model, and are then asked again and again.
---@type table<sgbl.FormulaSource, sgbl.FormulaLayout>
local known = setmetatable({}, { __mode = "k" })

---@param caller string
---@param source any from a model, or from a file
---@return sgbl.FormulaLayout
function layout.of(caller, source)
  known[source] = known[source] or new(caller, stored(caller, source))
  return known[source]
end

return layout

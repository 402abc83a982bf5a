---Expands a formula into its response, terms, offsets and groups, by R's rules.
local check = require("sgbl.check")
local expand = require("sgbl.formula.expansion")
local positions = require("sgbl.base.positions")
local syntax = require("sgbl.formula.syntax")

local terms = {}

local is_call, text_of = syntax.is_call, syntax.text_of

---The parts of the response without which a row is incomplete.
terms.REQUIRED = { "y", "failures", "trials", "weights", "censoring" }

---@class (private) sgbl.Terms
---@field has_intercept boolean
---@field [integer] sgbl.Expression[] the variables of each term, lower orders first

---@class (private) sgbl.GroupTerm
---@field name string such as "school:class"
---@field by sgbl.Expression[]
---@field terms sgbl.Terms
---@field is_correlated boolean

---@class (private) sgbl.Formula
---@field response table<string, sgbl.Expression> `y`, and any of `failures`, `trials`, `weights`,
---`censoring` and `upper`
---@field terms sgbl.Terms
---@field offsets sgbl.Expression[]
---@field groups sgbl.GroupTerm[]

---@param node sgbl.Expression
---@return boolean
local function is_bar(node)
  return is_call(node, "|") or is_call(node, "||")
end

---@param caller string
---@param node sgbl.Expression
---@param columns string[]
---@param specials? sgbl.Expression[] gets the offsets and the groups, which are otherwise refused
---@return sgbl.Terms
local function terms_of(caller, node, columns, specials)
  local expanded, expansion = expand(caller, node, columns)
  local by_order, highest = {}, 0
  for _, term in ipairs(expanded) do
    local variables, is_special = {}, false
    for position, number in ipairs(term) do
      local variable = expansion.variables[number]
      variables[position], is_special = variable, is_bar(variable) or is_call(variable, "offset")
      if is_special and (#term > 1 or not specials) then
        local problem = "%s must be a term of its own, added to the others"
        check.fail(caller, problem, text_of(variable))
      end
    end
    by_order[#term], highest = by_order[#term] or {}, math.max(highest, #term)
    table.insert(
      is_special and specials or by_order[#term],
      is_special and variables[1] or variables
    )
  end
  local all = { has_intercept = expansion.has_intercept }
  for order = 1, highest do
    table.move(by_order[order] or {}, 1, #(by_order[order] or {}), #all + 1, all)
  end
  return all
end

---@param caller string
---@param bar sgbl.Expression
---@param columns string[]
---@param groups sgbl.GroupTerm[] gets one for each term after the bar
local function add_groups(caller, bar, columns, groups)
  if is_bar(bar[1]) then
    check.fail(caller, "(%s) has two bars, which sgbl does not support", text_of(bar))
  end
  local effects, factors = terms_of(caller, bar[1], columns), terms_of(caller, bar[2], {})
  if #factors == 0 or #effects == 0 and not effects.has_intercept then
    check.fail(caller, "(%s) needs an effect before its bar, and a group after it", text_of(bar))
  end
  for _, by in ipairs(factors) do
    local names = {}
    for position, variable in ipairs(by) do
      names[position] = variable.kind == "name" and variable.name or text_of(variable)
    end
    local name = table.concat(names, ":")
    table.insert(groups, { name = name, by = by, terms = effects, is_correlated = bar.name == "|" })
  end
end

---What may follow the response's bar: the arguments of each, and the parts that they give.
local ADDITIONS = {
  trials = { { "x" }, { x = "trials" } },
  weights = { { "x" }, { x = "weights" } },
  cens = { { "x", "y2" }, { x = "censoring", y2 = "upper" } },
}

---@param caller string
---@param node sgbl.Expression
---@param response table<string, sgbl.Expression>
local function add_to_response(caller, node, response)
  if is_call(node, "+", 2) then
    add_to_response(caller, node[1], response)
    return add_to_response(caller, node[2], response)
  end
  local addition = node.keywords and ADDITIONS[node.name:gsub("^resp_", "")]
  if not addition then
    local problem = "%s is not supported after the response's bar, which takes trials(), "
      .. "weights() and cens()"
    check.fail(caller, problem, text_of(node))
  end
  ---@cast addition -?
  for argument, value in pairs(syntax.bind(caller, node, addition[1])) do
    if response[addition[2][argument]] then
      check.fail(caller, "the response has %s() twice", node.name)
    end
    response[addition[2][argument]] = value
  end
end

---@param caller string
---@param node sgbl.Expression
---@return table<string, sgbl.Expression>
local function response_of(caller, node)
  local y = is_call(node, "|") and node[1] or node
  local response = is_call(y, "cbind", 2) and { y = y[1], failures = y[2] } or { y = y }
  if y ~= node then
    add_to_response(caller, node[2], response)
  end
  return response
end

---@param caller string
---@param text string
---@param columns string[] of the data
---@return sgbl.Formula
function terms.parse(caller, text, columns)
  local tree = syntax.parse(caller, text)
  if not is_call(tree, "~", 2) or is_call(tree[1], "~") then
    check.fail(caller, 'expected a formula such as "y ~ x", got %s', check.describe(text))
  elseif is_bar(tree[2]) then
    check.fail(caller, "a group term needs parentheses, as in y ~ x + (1 | g)")
  end
  local on_left, others, specials = syntax.names_in(tree[1], {}), {}, {}
  for _, name in ipairs(columns) do
    others[#others + 1] = not on_left[name] and name or nil
  end
  local formula = { response = response_of(caller, tree[1]), offsets = {}, groups = {} }
  local all, y = terms_of(caller, tree[2], others, specials), text_of(formula.response.y)
  formula.terms = { has_intercept = all.has_intercept }
  for _, term in ipairs(all) do
    local alone = #term == 1 and text_of(term[1])
    if alone == y then
      check.fail(caller, "the response %s is also among the predictors", y)
    elseif alone == "Intercept" and not positions(columns).Intercept then -- as brms has it
      formula.terms.has_intercept = true
    else
      table.insert(formula.terms, term)
    end
  end
  for _, special in ipairs(specials) do
    if is_bar(special) then
      add_groups(caller, special, others, formula.groups)
    else
      table.insert(formula.offsets, syntax.bind(caller, special, { "object" }).object)
    end
  end
  return formula
end

---All that the right side evaluates, with repeats.
---@param formula sgbl.Formula
---@param with_groups boolean
---@return sgbl.Expression[] predictors offsets included
---@return sgbl.Expression[] grouping the variables after the bars
function terms.variables(formula, with_groups)
  local predictors, grouping = { table.unpack(formula.offsets) }, {}
  local function add(list)
    for _, term in ipairs(list) do
      table.move(term, 1, #term, #predictors + 1, predictors)
    end
  end
  add(formula.terms)
  for _, group in ipairs(with_groups and formula.groups or {}) do
    add(group.terms)
    table.move(group.by, 1, #group.by, #grouping + 1, grouping)
  end
  return predictors, grouping
end

return terms

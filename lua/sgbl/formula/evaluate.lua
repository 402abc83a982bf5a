---Works out an expression on the columns of a table. What it takes from the rows as a whole, such
---as a mean, is kept from the fit and serves for all later rows.
local arrays = require("sgbl.array")
local axes = require("sgbl.array.axes")
local check = require("sgbl.check")
local factors = require("sgbl.formula.factors")
local functions = require("sgbl.formula.functions")
local levels = require("sgbl.array.levels")
local sorted_keys = require("sgbl.base.sorted_keys")
local syntax = require("sgbl.formula.syntax")

local evaluate = {}

local LONGEST_RANGE = 100000

---@class (private) sgbl.FormulaScope
---@field caller string
---@field rows integer
---@field columns table<string, sgbl.Variable>
---@field constants table<string, any> by the text of the call that made them

---Names that need no column. A column of the same name comes first.
evaluate.CONSTANTS = {
  TRUE = { values = 1, is_logical = true },
  T = { values = 1, is_logical = true },
  FALSE = { values = 0, is_logical = true },
  F = { values = 0, is_logical = true },
  NA = { values = 0 / 0, is_logical = true },
  Inf = { values = math.huge },
  pi = { values = math.pi },
}

local ADVICE = {}
for names, advice in pairs({
  ["s t2 te ti gp bs ns splines::bs splines::ns"] = "poly() gives a curve",
  ["Surv"] = "write time | cens(test), with a test that holds for the censored rows",
  ["mvbind cbind"] = "the only response of two columns is cbind(successes, failures)",
  ["mo"] = "ordered() gives polynomial contrasts",
}) do
  for name in names:gmatch("%S+") do
    ADVICE[name] = advice
  end
end

---@class (private) sgbl.FormulaCall
---@field scope sgbl.FormulaScope
---@field node sgbl.Expression
---@field name string
---@field bound table<string|integer, sgbl.Expression> the arguments
local Call = {}
Call.__index = Call

---@param format string
---@param ... any
function Call:fail(format, ...)
  check.fail(self.scope.caller, "in %s, %s", syntax.text_of(self.node), format:format(...))
end

---@param name string|integer
---@return sgbl.Variable
function Call:value(name)
  return evaluate.value(self.scope, self.bound[name] or self:fail("%s is missing", name))
end

---@param name string|integer
---@return sgbl.Variable vector with a value for each row
function Call:column(name)
  local variable = evaluate.rows(self.scope, self.bound[name] or self:fail("%s is missing", name))
  if variable.suffixes then
    self:fail("%s has several columns", syntax.text_of(self.bound[name]))
  end
  return variable
end

---@param name string|integer
---@return sgbl.Array
function Call:numbers(name)
  local variable = self:column(name)
  if variable.levels then
    self:fail("%s holds text, not numbers", syntax.text_of(self.bound[name]))
  end
  return variable.values
end

---@param name string|integer
---@param default? number
---@return any number
function Call:number(name, default)
  local variable = self.bound[name] and self:value(name) or { values = default }
  if variable.levels or check.is_array(variable.values) then
    self:fail("%s must be one number", name)
  end
  return variable.values
end

---@param name string|integer
---@return string[]? texts of a list, or of one value
function Call:texts(name)
  if not self.bound[name] then
    return nil
  end
  local list, texts, seen = self:value(name), {}, {}
  if check.is_array(list.values) and not list.is_list then
    self:fail("expected a list such as c(1, 2), got %s", syntax.text_of(self.bound[name]))
  end
  for position, value in ipairs(arrays.concat({ list.values })) do
    local text = list.levels and list.levels[value] or syntax.number_text(value)
    text = list.is_logical and (value == 1 and "TRUE" or "FALSE") or text
    texts[position], seen[text] = seen[text] and self:fail("%q is listed twice", text) or text, true
  end
  return texts
end

---@param learn fun(): any called only for the rows of the fit
---@return any
function Call:remember(learn)
  local key, constants = syntax.text_of(self.node), self.scope.constants
  constants[key] = constants[key] or learn()
  return constants[key]
end

local ARITHMETIC = {
  ["+"] = arrays.add,
  ["-"] = arrays.sub,
  ["*"] = arrays.ones(1).emul,
  ["/"] = arrays.ones(1).ediv,
  ["^"] = getmetatable(arrays.ones(1)).__pow,
  ["%%"] = getmetatable(arrays.ones(1)).__mod,
  ["%/%"] = getmetatable(arrays.ones(1)).__idiv,
}
local COMPARISONS =
  { ["=="] = "eq", ["!="] = "ne", ["<"] = "lt", ["<="] = "le", [">"] = "gt", [">="] = "ge" }

---A misspelled text would silently match no row.
---@param call sgbl.FormulaCall
---@param factor sgbl.Variable
---@param texts string[]
local function check_texts(call, factor, texts)
  call:remember(function()
    for _, text in ipairs(texts) do
      if not levels.codes_in(factor.levels)[text] then
        call:fail("no row has %s", check.describe(text))
      end
    end
    return true
  end)
end

---@param call sgbl.FormulaCall
---@return sgbl.Array mask
local function compare(call)
  local method, a, b = COMPARISONS[call.name], call:column(1), call:column(2)
  if (a.levels or b.levels) and (method == "eq" or method == "ne") then
    a, b = factors.of(a), factors.of(b)
    if call.node[2].kind == "text" then
      check_texts(call, a, b.levels)
    elseif call.node[1].kind == "text" then
      check_texts(call, b, a.levels)
    end
    b = factors.with_levels(b, levels.extended(a.levels, b.levels))
    return a.values[method](a.values, b.values)
  end
  return a.values[method](call:numbers(1), call:numbers(2))
end

---@param call sgbl.FormulaCall
---@return sgbl.Array mask
local function test(call)
  if COMPARISONS[call.name] then
    return compare(call)
  elseif call.name == "%in%" then
    local column, texts = call:column(1), call:texts(2) --[[@as string[] ]]
    local factor = factors.of(column)
    check_texts(call, factor, column.levels and texts or {})
    local is_listed = ~factors.with_levels(factor, texts).values:isnan()
    return is_listed + 0 * factor.values
  end
  local a = call:numbers(1):ne(0)
  if call.name == "!" then
    return ~a
  end
  local b = call:numbers(2):ne(0)
  return call.name == "&" and a & b or a | b
end

---@param call sgbl.FormulaCall
---@return sgbl.Variable
local function calculate(call)
  local operands = {}
  for position = 1, #call.node do
    local variable = call:value(position)
    if variable.levels or variable.suffixes or variable.is_list then
      call:numbers(position) -- says what is wrong with it
    end
    operands[position] = variable.values
  end
  ---@type number|sgbl.Array, number|sgbl.Array
  local a, b = operands[2] and operands[1] or 0, operands[2] or operands[1]
  local is_number = type(a) == "number" and type(b) == "number"
  a = type(a) == "number" and axes.full({ is_number and 1 or #b }, a) or a
  local values = ARITHMETIC[call.name](a, b)
  return { values = is_number and values[1] or values }
end

---@param call sgbl.FormulaCall
---@return sgbl.Variable
local function list_of(call)
  if call.name == ":" then
    local first, last = call:number(1), call:number(2)
    if not (math.abs(last - first) < LONGEST_RANGE) then
      call:fail("a range has under %d values", LONGEST_RANGE)
    end
    return { values = arrays.range(first, last, last < first and -1 or 1), is_list = true }
  end
  ---@type table, string[], boolean?
  local numbers, texts, is_logical = {}, {}, true
  for position = 1, #call.node do
    local item = call:value(position)
    if check.is_array(item.values) and not item.is_list then
      call:fail("a list holds numbers or texts, and no columns")
    end
    numbers[position], is_logical = item.values, is_logical and item.is_logical
    texts[#texts + 1] = item.levels and not item.is_list and item.levels[1] or nil
  end
  if #numbers == 0 or #texts > 0 and #texts < #numbers then
    call:fail("a list holds either numbers or texts")
  end
  local values = texts[1] and arrays.range(#texts) or arrays.concat(numbers)
  return { values = values, levels = texts[1] and texts, is_list = true, is_logical = is_logical }
end

local IS_TEST = { ["%in%"] = true, ["!"] = true, ["&"] = true, ["|"] = true }

---@param scope sgbl.FormulaScope
---@param node sgbl.Expression
---@return sgbl.Variable
function evaluate.value(scope, node)
  local name = node.name or ""
  if node.kind == "name" then
    return scope.columns[name]
      or evaluate.CONSTANTS[name]
      or check.fail(scope.caller, "there is no column %s", check.describe(name))
  elseif node.kind ~= "call" then
    return node.kind == "text" and { values = 1, levels = { node.value } }
      or { values = node.value }
  end
  local call = setmetatable({ scope = scope, node = node, name = name, bound = node }, Call)
  if node.keywords and functions[name] then
    call.bound = syntax.bind(scope.caller, node, functions[name].arguments)
    return functions[name].apply(call)
  elseif name == "c" or name == ":" then
    return list_of(call)
  elseif
    node.keywords or not (name == "(" or ARITHMETIC[name] or COMPARISONS[name] or IS_TEST[name])
  then
    local advice = ADVICE[name]
      or ("a formula may call " .. table.concat(sorted_keys(functions), ", "))
    call:fail("%s is not supported; %s", node.keywords and name .. "()" or name, advice)
  elseif name == "(" then
    return call:value(1)
  end
  return ARITHMETIC[name] and calculate(call) or { values = test(call) + 0, is_logical = true }
end

---The same, with a value for each row.
---@param scope sgbl.FormulaScope
---@param node sgbl.Expression
---@return sgbl.Variable
function evaluate.rows(scope, node)
  local variable = evaluate.value(scope, node)
  if variable.is_list then
    check.fail(scope.caller, "%s is a list, where a column is needed", syntax.text_of(node))
  elseif type(variable.values) == "number" then
    local values = axes.full({ scope.rows }, variable.values)
    return { values = values, levels = variable.levels, is_logical = variable.is_logical }
  end
  return variable
end

return evaluate

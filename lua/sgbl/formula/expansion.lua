---R's algebra of terms: what `+`, `-`, `:`, `*`, `/`, `^`, `%in%` and the dot expand to.
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local text_of = require("sgbl.formula.syntax").text_of

local MOST_TERMS, MOST_PRODUCTS = 5000, 200000

---A term is the increasing numbers of its variables, which count in order of appearance.
---@class (private) sgbl.Expansion
---@field caller string
---@field columns string[] those that a dot stands for
---@field variables sgbl.Expression[]
---@field numbers table<string, integer> by a variable's text
---@field has_intercept boolean
local Expansion = {}
Expansion.__index = Expansion

---@param list table terms, and their keys as fields
---@param more integer[][]
---@return table list
function Expansion:add(list, more)
  for _, term in ipairs(more) do
    local key = table.concat(term, ":")
    list[#list + 1], list[key] = not list[key] and term or nil, true
  end
  if #list > MOST_TERMS then
    errors.raise("limit", self.caller, "a formula has at most %d terms", MOST_TERMS)
  end
  return list
end

---@param list integer[][]
---@return integer[] term with the variables of them all
local function merged(list)
  local seen, all = {}, {}
  for _, term in ipairs(list) do
    for _, number in ipairs(term) do
      all[#all + 1], seen[number] = not seen[number] and number or nil, true
    end
  end
  table.sort(all)
  return all
end

---@param left integer[][]
---@param right integer[][]
---@return integer[][]
function Expansion:cross(left, right)
  if #left * #right > MOST_PRODUCTS then
    errors.raise("limit", self.caller, "a formula has at most %d terms", MOST_TERMS)
  end
  local products = {}
  for _, a in ipairs(left) do
    for _, b in ipairs(right) do
      products[#products + 1] = merged({ a, b })
    end
  end
  return self:add({}, products)
end

---@param node sgbl.Expression
---@return integer[]
function Expansion:variable(node)
  local text = text_of(node)
  if not self.numbers[text] then
    table.insert(self.variables, node)
    self.numbers[text] = #self.variables
  end
  return { self.numbers[text] }
end

---@param node sgbl.Expression
---@param is_added boolean false under a minus
---@return integer[][]
function Expansion:power(node, is_added)
  local order = node[2].kind == "number" and math.tointeger(node[2].value)
  if not order or order < 1 then
    local problem = "in %s, ^ crosses terms and takes a whole number; arithmetic goes in I()"
    check.fail(self.caller, problem, text_of(node))
  end
  ---@cast order integer
  local base = self:expand(node[1], is_added)
  local all = base
  for _ = 2, math.min(order, #base) do
    all = self:cross(base, all)
  end
  return all
end

---@param node sgbl.Expression
---@param is_added boolean
---@return integer[][]
function Expansion:difference(node, is_added)
  local left = #node == 2 and self:expand(node[1], is_added) or {}
  local removed, kept = self:expand(node[#node], not is_added), {}
  for _, term in ipairs(left) do
    kept[#kept + 1] = not removed[table.concat(term, ":")] and term or nil
  end
  return self:add({}, kept)
end

local IS_JOINING = { ["+"] = true, [":"] = true, ["*"] = true, ["/"] = true, ["%in%"] = true }

---@param node sgbl.Expression
---@param is_added boolean
---@return integer[][]
function Expansion:join(node, is_added)
  local left = #node == 2 and self:expand(node[1], is_added) or {}
  local right = self:expand(node[#node], is_added)
  if node.name == "+" then
    return self:add(left, right)
  elseif #left == 0 or #right == 0 then
    check.fail(self.caller, "in %s, each side of %s needs a variable", text_of(node), node.name)
  elseif node.name == "*" then
    local products = self:cross(left, right)
    return self:add(self:add(left, right), products)
  elseif node.name == "/" then
    return self:add(left, self:cross({ merged(left) }, right))
  end
  return self:cross(left, node.name == ":" and right or { merged(right) })
end

---@param node sgbl.Expression
---@param is_added boolean
---@return integer[][]
function Expansion:expand(node, is_added)
  local sign = node.kind == "call" and not node.keywords and node.name
  if node.value == 0 or node.value == 1 then
    self.has_intercept = is_added == (node.value == 1)
    return {}
  elseif node.value or sign == "~" then
    check.fail(self.caller, "%s is no term of a formula; arithmetic goes in I()", text_of(node))
  elseif node.kind == "name" and node.name == "." then
    local all = {}
    for position, name in ipairs(self.columns) do
      all[position] = self:variable({ kind = "name", name = name })
    end
    return self:add({}, all)
  elseif sign == "(" then
    return self:expand(node[1], is_added)
  elseif sign == "-" then
    return self:difference(node, is_added)
  elseif sign == "^" then
    return self:power(node, is_added)
  end
  return IS_JOINING[sign] and self:join(node, is_added) or self:add({}, { self:variable(node) })
end

---@param caller string
---@param node sgbl.Expression
---@param columns string[] those that a dot stands for
---@return integer[][] terms in order of appearance
---@return sgbl.Expansion
return function(caller, node, columns)
  local expansion = { caller = caller, columns = columns, variables = {}, numbers = {} }
  expansion.has_intercept = true
  return setmetatable(expansion, Expansion):expand(node, true), expansion
end

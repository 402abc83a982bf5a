---Reads the part of R's expressions that formulas use, and writes them back as R would.
local check = require("sgbl.check")
local errors = require("sgbl.errors")

local syntax = {}

---An operator or a pair of parentheses is a call too, whose `name` is its sign.
---@class (private) sgbl.Expression
---@field kind "name"|"number"|"text"|"call"
---@field name? string
---@field value? number|string
---@field keywords? table<integer, string> by position, the names of a call's arguments
---@field [integer] sgbl.Expression a call's arguments

local LONGEST, DEEPEST, LONGEST_CALL = 100000, 100, 2000

---From the loosest to the tightest. Those of one operand stand apart, with their own rank.
local RANKS = {}
for rank, signs in ipairs({ "~", "| ||", "& &&", "", "== != < <= > >=", "+ -", "* /", "%", ":" }) do
  for sign in signs:gmatch("%S+") do
    RANKS[sign] = rank
  end
end
RANKS["^"] = 11
local PREFIX_RANKS = { ["~"] = 1, ["!"] = 4, ["+"] = 10, ["-"] = 10 }
local IS_UNSPACED = { ["/"] = true, ["^"] = true, [":"] = true, ["%%"] = true, ["%/%"] = true }

local NAME = "[%a.\128-\255][%w._\128-\255]*"
local TOKENS = {
  { "number", "^(%d+%.?%d*[eE][+-]?%d+)()" },
  { "number", "^(%.%d+[eE][+-]?%d+)()" },
  { "number", "^(%d+%.?%d*)L?()" },
  { "number", "^(%.%d+)()" },
  { "name", "^(" .. NAME .. "::" .. NAME .. ")()" },
  { "name", "^(" .. NAME .. ")()" },
  { "name", "^`([^`]+)`()" },
  { "text", '^"([^"]*)"()' },
  { "text", "^'([^']*)'()" },
  { "sign", "^(%%[^%%]*%%)()" },
  { "sign", "^([=!<>]=)()" },
  { "sign", "^(||)()" },
  { "sign", "^(&&)()" },
  { "sign", "^(%*%*)()" },
  { "sign", "^([-+*/^:~|&!<>=(),])()" },
}

---@class (private) sgbl.FormulaReader
---@field caller string
---@field text string
---@field kind string of the token at hand
---@field word string
---@field start integer
---@field past integer
local Reader = {}
Reader.__index = Reader

---@param expected string
function Reader:refuse(expected)
  local rest = self.text:sub(self.start)
  local found = rest == "" and "its end" or check.describe(rest)
  local problem = "cannot read %s: expected %s at character %d, but found %s"
  check.fail(self.caller, problem, check.describe(self.text), expected, self.start, found)
end

function Reader:advance()
  self.start = self.text:match("^%s*()", self.past)
  self.kind, self.word = self.start > #self.text and "end" or "unknown", ""
  for _, token in ipairs(TOKENS) do
    local word, past = self.text:match(token[2], self.start)
    if word then
      self.kind, self.word, self.past = token[1], word, past
      self.word = self.kind == "sign" and word == "**" and "^" or word
      return
    end
  end
end

---@param sign string
---@return boolean
function Reader:takes(sign)
  local is_there = self.kind == "sign" and self.word == sign
  if is_there then
    self:advance()
  end
  return is_there
end

---@param name string
---@param depth integer
---@return sgbl.Expression
function Reader:arguments(name, depth)
  local call = { kind = "call", name = name, keywords = {} }
  local start = self.start
  while not self:takes(")") do
    if #call > 0 and not self:takes(",") then
      self:refuse('"," or ")"')
    end
    local argument = self:expression(0, depth)
    if argument.kind == "name" and self:takes("=") then
      call.keywords[#call + 1], argument = argument.name, self:expression(0, depth)
    end
    call[#call + 1] = argument
  end
  if self.start - start > LONGEST_CALL then
    errors.raise("limit", self.caller, "a call in a formula has at most %d bytes", LONGEST_CALL)
  end
  return call
end

---@param depth integer
---@return sgbl.Expression
function Reader:operand(depth)
  local kind, word = self.kind, self.word
  if self:takes("(") then
    local inner = self:expression(0, depth)
    if not self:takes(")") then
      self:refuse('")"')
    end
    return { kind = "call", name = "(", inner }
  elseif PREFIX_RANKS[word] and self:takes(word) then
    return { kind = "call", name = word, self:expression(PREFIX_RANKS[word], depth) }
  elseif kind ~= "name" and kind ~= "number" and kind ~= "text" then
    self:refuse("a name, a number or a parenthesis")
  end
  self:advance()
  if kind == "name" then
    return self:takes("(") and self:arguments(word, depth) or { kind = kind, name = word }
  end
  return { kind = kind, value = kind == "number" and tonumber(word) + 0.0 or word }
end

---@param sign string
---@return integer?
local function rank_of(sign)
  return RANKS[sign:sub(1, 1) == "%" and "%" or sign]
end

---@param least integer only operators above this rank belong to it
---@param depth integer
---@return sgbl.Expression
function Reader:expression(least, depth)
  if depth > DEEPEST then
    errors.raise("limit", self.caller, "a formula is nested at most %d deep", DEEPEST)
  end
  local left = self:operand(depth + 1)
  while self.kind == "sign" and (rank_of(self.word) or 0) > least do
    local sign = self.word
    self:advance()
    local right = self:expression(rank_of(sign) - (sign == "^" and 1 or 0), depth + 1)
    left = { kind = "call", name = sign, left, right }
  end
  return left
end

---@param caller string
---@param text string
---@return sgbl.Expression
function syntax.parse(caller, text)
  if #text > LONGEST then
    errors.raise("limit", caller, "a formula has at most %d bytes", LONGEST)
  end
  local reader = setmetatable({ caller = caller, text = text, past = 1 }, Reader)
  reader:advance()
  local tree = reader:expression(0, 1)
  if reader.kind ~= "end" then
    reader:refuse("an operator (a name with odd characters goes in `backquotes`)")
  end
  return tree
end

---@param node sgbl.Expression
---@param name string
---@param count? integer of the arguments
---@return boolean
function syntax.is_call(node, name, count)
  return node.kind == "call" and node.name == name and #node == (count or #node)
end

---@param number number
---@return string
function syntax.number_text(number)
  local whole = math.tointeger(number)
  return whole and tostring(whole) or (("%.15g"):format(number):gsub(",", "."))
end

---@param node sgbl.Expression
---@return string
function syntax.text_of(node)
  local name = node.name or ""
  if node.kind == "name" then
    return name:find("^" .. NAME .. "$") and name or "`" .. name .. "`"
  elseif node.kind == "number" then
    return syntax.number_text(node.value --[[@as number]])
  elseif node.kind == "text" then
    return '"' .. node.value .. '"'
  end
  local parts = {}
  for position, argument in ipairs(node) do
    local keyword = node.keywords and node.keywords[position]
    parts[position] = (keyword and keyword .. " = " or "") .. syntax.text_of(argument)
  end
  if node.keywords or name == "(" then
    return ("%s(%s)"):format(node.keywords and name or "", table.concat(parts, ", "))
  end
  local sign = IS_UNSPACED[name] and name or " " .. name .. " "
  return #node == 1 and name .. parts[1] or table.concat(parts, sign)
end

---Adds the names that an expression reads to a set.
---@param node sgbl.Expression
---@param names table<string, boolean>
---@return table<string, boolean> names
function syntax.names_in(node, names)
  if node.kind == "name" then
    names[node.name] = true
  end
  for _, argument in ipairs(node) do
    syntax.names_in(argument, names)
  end
  return names
end

---A call's arguments by name, matched as R does: those with a name first, then the rest in order.
---@param caller string
---@param call sgbl.Expression
---@param wanted string[] the first is required
---@return table<string, sgbl.Expression>
function syntax.bind(caller, call, wanted)
  local bound, keywords, is_wanted = {}, call.keywords or {}, {}
  local function refuse()
    local problem = "in %s, the arguments that sgbl supports are: %s"
    check.fail(caller, problem, syntax.text_of(call), table.concat(wanted, ", "))
  end
  for _, name in ipairs(wanted) do
    is_wanted[name] = true
  end
  for position, keyword in pairs(keywords) do
    if bound[keyword] or not is_wanted[keyword] then
      refuse()
    end
    bound[keyword] = call[position]
  end
  local place = 1
  for position, argument in ipairs(call) do
    while bound[wanted[place]] do
      place = place + 1
    end
    if not keywords[position] then
      bound[wanted[place] or refuse()] = argument
    end
  end
  return bound[wanted[1]] and bound or refuse()
end

return syntax

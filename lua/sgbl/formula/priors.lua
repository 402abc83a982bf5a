---The priors of a formula: those that the user gave, written as in brms, and the list that prints.
local check = require("sgbl.check")
local dist = require("sgbl.dist")
local errors = require("sgbl.errors")
local sorted_keys = require("sgbl.base.sorted_keys")
local spelling = require("sgbl.base.spelling")
local syntax = require("sgbl.formula.syntax")

local priors = {}

local MOST_PRINTED = 60

---A center that is a smaller share of its scale prints as 0.
local ROUNDING = 1e-12

local OTHER_NAMES = {
  lognormal = "log_normal",
  inv_gamma = "inverse_gamma",
  double_exponential = "laplace",
  lkj_corr_cholesky = "lkj",
  lkj_corr = "lkj",
}

---The laws that suit each range. One whose own range is narrower would be a wall to a sampler.
local SUITED = { real = { flat = true }, positive = {}, correlation = { lkj = true } }
for name in ("normal student_t cauchy laplace logistic skew_normal"):gmatch("%S+") do
  SUITED.real[name], SUITED.positive[name] = true, true
end
for name in ("half_normal half_student_t half_cauchy log_normal exponential"):gmatch("%S+") do
  SUITED.positive[name] = true
end
for name in ("gamma inverse_gamma weibull"):gmatch("%S+") do
  SUITED.positive[name] = true
end

---@class (private) sgbl.FormulaPrior
---@field name string of the law
---@field numbers number[]
---@field law? sgbl.Distribution none if it is flat, or of correlations
---@field is_given? boolean

---@class (private) sgbl.PriorBook
---@field caller string
---@field given table<string, string>
---@field known table<string, boolean> the keys that would have applied
---@field lines { name: string, text: string, note?: string }[]
local Book = {}
Book.__index = Book

---@param name string
---@param ... number
---@return sgbl.FormulaPrior
function priors.law(name, ...)
  return { name = name, numbers = { ... }, law = name ~= "lkj" and dist[name](...) or nil }
end

---The user's priors as texts, which a fit can store.
---@param caller string
---@param given table
---@return table<string, string>
function priors.texts(caller, given)
  local texts = {}
  for key, value in pairs(given) do
    check.argument(caller, "the name of a prior", key, check.string)
    if check.describe(value) == "sgbl.Distribution" then
      value = tostring(value):gsub("^dist%.", ""):gsub("[%w_]+ = ", "")
    end
    texts[key] = check.argument(caller, ("the prior of %s"):format(key), value, check.string)
  end
  return texts
end

---@param key string
---@param range "real"|"positive"|"correlation"
---@return sgbl.FormulaPrior
function Book:read(key, range)
  local caller, node, numbers = self.caller, syntax.parse(self.caller, self.given[key]), {}
  local name = OTHER_NAMES[node.name] or node.name or self.given[key]
  if not SUITED[range][name] then
    local problem = "%s is not supported as the prior of %s%s"
    check.fail(caller, problem, check.describe(name), key, spelling.hint("", SUITED[range]))
  end
  for position, argument in ipairs(node) do
    local is_negated = syntax.is_call(argument, "-", 1)
    local number = (is_negated and argument[1] or argument).value
    if type(number) ~= "number" or node.keywords[position] then
      check.fail(caller, "the prior of %s takes plain numbers, as in normal(0, 2)", key)
    end
    numbers[position] = is_negated and -number or number
  end
  local prior = { name = name, numbers = numbers, is_given = true }
  if name == "lkj" and (#numbers ~= 1 or numbers[1] <= 0) then
    check.fail(caller, "the prior of %s takes one positive number, as in lkj(2)", key)
  elseif name ~= "lkj" and name ~= "flat" then
    local prefix = ("in the prior of %s: "):format(key)
    prior.law = errors.relay(caller, prefix, dist[name], table.unpack(numbers))
  end
  return prior
end

---@param keys string[] from the narrowest to the widest
---@return string? key the first that has a prior from the user
function Book:find(keys)
  local found
  for _, key in ipairs(keys) do
    self.known[key], found = true, found or self.given[key] and key
  end
  return found
end

---Chooses a parameter's prior, and lists it under the first key.
---@param keys string[]
---@param range "real"|"positive"|"correlation"
---@param default sgbl.FormulaPrior
---@param note? string what the default is on, if not quite the parameter
---@return sgbl.FormulaPrior
function Book:choose(keys, range, default, note)
  local key = self:find(keys)
  local prior, numbers = key and self:read(key, range) or default, {}
  for position, number in ipairs(prior.numbers) do
    local is_rounding = not key and math.abs(number) < ROUNDING * prior.numbers[#prior.numbers]
    local shown = is_rounding and 0 or number + 0.0 -- never "-0"
    numbers[position] = (key and "%.14g" or "%.4g"):format(shown)
  end
  local text = numbers[1] and ("%s(%s)"):format(prior.name, table.concat(numbers, ", "))
  table.insert(
    self.lines,
    { name = keys[1], text = text or prior.name, note = key and "given" or note }
  )
  return prior
end

---Refuses a prior that names no parameter.
---@return table<string, string> priors by name; it prints as a list
function Book:finish()
  for _, key in ipairs(sorted_keys(self.given)) do
    if not self.known[key] then
      local hint = spelling.short_hint(key, self.known)
      check.fail(self.caller, "there is no %s to give a prior%s", check.describe(key), hint)
    end
  end
  local by_name, width, lines = {}, 0, {}
  for _, line in ipairs(self.lines) do
    by_name[line.name], width = line.text, math.max(width, utf8.len(line.name) or #line.name)
  end
  for number, line in ipairs(self.lines) do
    if number <= MOST_PRINTED // 2 or number > #self.lines - MOST_PRINTED // 2 then
      local padding = (" "):rep(width - (utf8.len(line.name) or #line.name))
      local note = line.note and ", " .. line.note or ""
      lines[#lines + 1] = ("  %s%s ~ %s%s"):format(line.name, padding, line.text, note)
    elseif number == MOST_PRINTED // 2 + 1 then
      lines[#lines + 1] = ("  ... and %d more"):format(#self.lines - MOST_PRINTED)
    end
  end
  return setmetatable(by_name, {
    __tostring = function()
      return require("sgbl.native.runtime").printable(table.concat(lines, "\n"), true)
    end,
  })
end

---@param caller string
---@param given table<string, string>
---@return sgbl.PriorBook
function priors.book(caller, given)
  return setmetatable({ caller = caller, given = given, known = {}, lines = {} }, Book)
end

return priors

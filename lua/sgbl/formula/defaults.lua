---The joint law of the coefficients that have default priors.
---
---It favors no baseline. A contrast is one level's effect less the first level's, and it is those
---effects that are independent: independent contrasts would all pull on the first level at once,
---and outweigh its rows. The same holds for the first class of a response.
---
---Under any link but the identity, the intercept and the slopes of numbers have the tails of a t
---law, as in the built-in regressions.
local arrays = require("sgbl.array")
local default_prior = require("sgbl.models.default_prior")
local moments = require("sgbl.coding.moments")
local priors = require("sgbl.formula.priors")

local defaults = {}

local DEGREES = default_prior.DEGREES

---@class (private) sgbl.DefaultPriors
---@field scaling sgbl.CoefficientScaling
---@field contrasts integer[][]
---@field is_contrast table<integer, boolean>
---@field is_heavy sgbl.Array by column
---@field together integer how many linear predictors share one law
local Defaults = {}
Defaults.__index = Defaults

---@param col integer
---@return sgbl.FormulaPrior marginal
function Defaults:of_column(col)
  local variance = (self.together > 1 and 2 or 1) * (self.is_contrast[col] and 2 or 1)
  local center, sd = self.scaling.origin[col], self.scaling.sds[col] * math.sqrt(variance)
  if self.is_heavy[col] == 0 then
    return priors.law("normal", center, sd)
  end
  return priors.law("student_t", DEGREES, center, sd * math.sqrt(1 + self.together / DEGREES))
end

---@param contrasts integer[][]
---@param columns integer[] those with default priors
---@return fun(z: any): any whiten makes those independent, given in units of one effect's sd
local function whitening(contrasts, columns)
  local place_of, numbers, places, shares = {}, {}, {}, {}
  for place, col in ipairs(columns) do
    place_of[col] = place
  end
  for number, set in ipairs(contrasts) do
    local own = {}
    for _, col in ipairs(set) do
      own[#own + 1] = place_of[col]
    end
    for _, place in ipairs(own) do
      numbers[#numbers + 1], places[#places + 1] = number, place
      shares[#shares + 1] = (1 - (#own + 1) ^ -0.5) / #own -- for the inverse root of I + 11'
    end
  end
  local ones = arrays.ones(#places)
  local sums = places[1] and arrays.sparse(#contrasts, #columns, numbers, places, ones)
  local spread = sums and arrays.sparse(#columns, #contrasts, places, numbers, shares)
  return function(z)
    return sums and z - spread * (sums * z) or z
  end
end

---@param columns integer[] those with default priors
---@return fun(list: any[]): any log_density of the coefficients of the predictors that are together
function Defaults:density(columns)
  local whiten, is_heavy = whitening(self.contrasts, columns), self.is_heavy:take(columns)
  local origin, sds = self.scaling.origin:take(columns), self.scaling.sds:take(columns)
  local power = DEGREES + self.together -- which makes the t law's peak as flat as the normal's
  return function(list)
    local squares, total = 0, 0 ---@type any, any
    for _, u in ipairs(list) do
      local z = whiten((u:take(columns) - origin):ediv(sds))
      squares, total = squares + z ^ 2, total + z
    end
    squares = #list > 1 and squares - total ^ 2 / (#list + 1) or squares
    local heavy = is_heavy:any() and power * (squares / power):log1p():dot(is_heavy) or 0
    return -(squares:dot(1 - is_heavy) + heavy) / 2
  end
end

---A prior that is given for one class is against the first, and then so are the others.
---@param predictors sgbl.PredictorNames[]
---@param book sgbl.PriorBook
---@return integer
local function count_together(predictors, book)
  for _, named in ipairs(predictors) do
    if book:find({ named.intercept }) or book:find(named.coefficients) then
      return 1
    end
  end
  return #predictors
end

---@param basis sgbl.Basis
---@return sgbl.Array
local function may_be_steep(basis)
  local is_steep = arrays.zeros(basis.W.cols)
  if basis.numeric[1] then
    is_steep[basis.numeric] = default_prior.may_be_steep(moments.of(basis.W:columns(basis.numeric)))
  end
  if #basis.level == 1 then
    is_steep[basis.level] = 1
  end
  return is_steep
end

---@param layout sgbl.FormulaLayout
---@param scaling sgbl.CoefficientScaling
---@param book sgbl.PriorBook
---@return sgbl.DefaultPriors
function defaults.of(layout, scaling, book)
  local basis, link = layout.basis, layout.source.link
  local self = { scaling = scaling, contrasts = basis.contrasts, is_contrast = {} }
  self.together = count_together(layout.predictors, book)
  self.is_heavy = link == "identity" and 0 * scaling.sds or may_be_steep(basis)
  for _, set in ipairs(basis.contrasts) do
    for _, col in ipairs(set) do
      self.is_contrast[col] = true
    end
  end
  return setmetatable(self, Defaults)
end

return defaults

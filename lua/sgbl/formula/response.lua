---Reads and checks the left side of a formula, and measures the scale that its priors follow.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local factors = require("sgbl.formula.factors")
local families = require("sgbl.formula.families")
local levels = require("sgbl.array.levels")
local syntax = require("sgbl.formula.syntax")

local response = {}

local MOST_CATEGORIES = 200

---@class (private) sgbl.FormulaResponse
---@field name string
---@field y sgbl.Array
---@field levels? string[] of categories, or of a binary text
---@field trials? sgbl.Array
---@field weights? sgbl.Array
---@field low? sgbl.Array with `high`, the interval of each row if any may be censored
---@field high? sgbl.Array

---@param frame sgbl.FormulaFrame
---@param values sgbl.Array
---@param node sgbl.Expression
---@return sgbl.Array values
local function counts(frame, values, node)
  local is_bad = values:lt(0) | values:ne(values:round())
  frame:refuse(is_bad, "in row %d, %s is no count: a whole number from 0", syntax.text_of(node))
  return values
end

---@param frame sgbl.FormulaFrame
---@param parts table<string, sgbl.Expression>
---@return sgbl.Array? trials
function response.trials(frame, parts)
  local function read(node)
    return counts(frame, frame:numbers(node, "a count"), node)
  end
  return parts.trials and read(parts.trials)
    or parts.failures and read(parts.y) + read(parts.failures)
end

---@param frame sgbl.FormulaFrame
---@param node sgbl.Expression
---@param outcome string
---@param fitted? string[] the levels of an earlier fit
---@return sgbl.Array codes
---@return string[] levels
local function categories(frame, node, outcome, fitted)
  local caller, name = frame.scope.caller, syntax.text_of(node)
  local variable = frame:variable(node)
  if variable.suffixes then
    frame:numbers(node, "the response") -- says what is wrong with it
  end
  local factor = factors.of(variable)
  factor = fitted and factors.with_levels(factor, fitted) or factors.used(factor)
  frame:refuse(factor.values:isnan(), "in row %d, %s has a value that the fit never saw", name)
  local count = #factor.levels
  if outcome == "binary" and count ~= 2 then
    local problem = "%s must have 2 different texts, but has %d; the family categorical takes more"
    check.fail(caller, problem, name, count)
  elseif count < 2 or count > MOST_CATEGORIES then
    check.fail(caller, "%s must have 2 to %d values, but has %d", name, MOST_CATEGORIES, count)
  elseif outcome == "rank" and count > 2 and factor.is_alphabetical then
    local problem = "the levels of %s are in alphabetical order, which may not be their rank: "
      .. 'write factor(%s, levels = c("%s")) in the right order'
    check.fail(caller, problem, name, name, table.concat(factor.levels, '", "'))
  end
  return factor.values, factor.levels
end

local CENSORING = { left = -1, none = 0, right = 1, interval = 2 }

---As in brms, a right-censored value is above y, and an interval runs from above y up to its end.
---@param frame sgbl.FormulaFrame
---@param parts table<string, sgbl.Expression>
---@param read sgbl.FormulaResponse gets `low` and `high`
---@param step integer 1 for counts, else 0
local function add_censoring(frame, parts, read, step)
  local variable, y = frame:variable(parts.censoring), read.y
  local kinds = not variable.levels and frame:numbers(parts.censoring, "the censoring")
  if not kinds then
    local by_code = {}
    for code, text in ipairs(variable.levels) do
      by_code[code] = CENSORING[text] or levels.number_of(text) or math.huge
    end
    kinds = arrays.vector(by_code):take(variable.values)
  end
  local problem = 'in row %d, %s is none of "left", "none", "right" and "interval", or -1 to 2'
  frame:refuse(kinds:ne(kinds:round():clamp(-1, 2)), problem, syntax.text_of(parts.censoring))
  local upper = parts.upper and frame:numbers(parts.upper, "an interval's end") or y
  local lacks_end = kinds:eq(2) & (upper:isnan() | upper:le(y))
  frame:refuse(lacks_end, "row %d is an interval, so cens() needs an end above %s", read.name)
  read.low = arrays.where(kinds:eq(-1), -math.huge, y + step * kinds:gt(0))
  read.high = arrays.where(kinds:eq(1), math.huge, arrays.where(kinds:eq(2), upper, y))
  if read.trials then
    frame:refuse(read.low:gt(read.trials), "row %d is censored above its number of trials")
  end
end

---@param frame sgbl.FormulaFrame
---@param parts table<string, sgbl.Expression>
---@param family string
---@param fitted? string[] the levels of an earlier fit
---@return sgbl.FormulaResponse
function response.read(frame, parts, family, fitted)
  local caller, outcome = frame.scope.caller, families.by_name[family].outcome
  local is_text = outcome == "binary" and frame:variable(parts.y).levels
  local is_coded = outcome == "rank" or outcome == "category"
  local read = { name = syntax.text_of(parts.y) }
  if
    (parts.trials or parts.failures) and outcome ~= "successes" or parts.trials and parts.failures
  then
    check.fail(caller, 'either trials() or cbind() goes with the family "binomial", and no other')
  elseif parts.censoring and (is_coded or outcome == "binary") then
    check.fail(caller, "cens() is not supported for the family %s", family)
  elseif is_coded or is_text then
    read.y, read.levels = categories(frame, parts.y, outcome, fitted)
    read.y = read.y - (is_text and 1 or 0)
  else
    read.y = frame:numbers(parts.y, ("the response of the family %s"):format(family))
  end
  local y, is_count = read.y, outcome == "count" or outcome == "successes"
  if outcome == "binary" then
    local problem = "in row %d, %s is neither 0 nor 1; for counts, write successes | trials(n)"
    frame:refuse(y:ne(0) & y:ne(1), problem, read.name)
  elseif is_count then
    counts(frame, y, parts.y)
  end
  read.trials = response.trials(frame, parts)
  if read.trials then
    frame:refuse(y:gt(read.trials), "in row %d, %s is above its number of trials", read.name)
  end
  if parts.censoring then
    add_censoring(frame, parts, read, is_count and 1 or 0)
  end
  if outcome == "positive" then
    local problem = "in row %d, %s is not above 0, as the family %s needs"
    frame:refuse(y:lt(0) | (read.high or y):le(0), problem, read.name, family)
  end
  if parts.weights then
    read.weights = frame:numbers(parts.weights, "the weights")
    frame:refuse(read.weights:lt(0), "the weight of row %d is negative")
  end
  return read
end

---@param law sgbl.Distribution
---@param rows table the columns of a response
---@param has table<string, any> which of them there are
---@return any terms
function response.log_likelihood(law, rows, has)
  local each = has.low and law:log_censored(rows.low, rows.high) or law:log_pdf(rows.y)
  return has.weights and each:emul(rows.weights) or each
end

---@class (private) sgbl.ResponseScale
---@field center number of the linear predictor
---@field size number of its spread, for priors
---@field unit number the same for samplers, which outliers must not set
---@field noise number the size of `sigma`
---@field like table<string, sgbl.Array> built-in regressions whose priors suit, and y as theirs

---@param y sgbl.Array
---@param has_level boolean whether an intercept takes up its mean
---@return number
local function spread_of(y, has_level)
  local spread = has_level and y:max() > y:min() and y:sd({ ddof = 0 }) or y:norm() / math.sqrt(#y)
  return spread > 0 and spread or 1
end

---@param y sgbl.Array less the offset
---@param has_level boolean
---@param has_outliers boolean
---@return sgbl.ResponseScale
local function linear_scale(y, has_level, has_outliers)
  local size = spread_of(y, has_level)
  local scale = { center = y:mean(), size = size, unit = size, noise = size }
  scale.like = { linear_regression = y }
  if has_outliers and has_level then
    scale.center = y:median()
    local distance = (y - scale.center):abs():median()
    scale.unit = distance > 0 and math.min(size, 2 * distance) or size
    scale.like.logistic_regression = y:gt(scale.center) + 0
  end
  return scale
end

---@param read sgbl.FormulaResponse
---@param family string
---@param link string
---@param offset sgbl.Array|number
---@param has_level boolean
---@return sgbl.ResponseScale
function response.scale(read, family, link, offset, has_level)
  local y, outcome = read.y, families.by_name[family].outcome
  if outcome == "positive" and read.high then -- an interval may start at 0
    y = arrays.where(y:gt(0), y, arrays.minimum(read.high, y:max() > 0 and y:max() or 1))
  end
  offset = offset + arrays.zeros(#y)
  local scale = { center = -offset:mean(), size = 1, unit = 1, noise = 1 }
  if link == "identity" then
    y = (family == "lognormal" and y:log() or y) - offset
    scale = linear_scale(y, has_level, family == "student")
  elseif link == "log" then
    local total = y:abs():sum()
    scale.center = math.log(total > 0 and total or 1) - offset:logsumexp()
    scale.like = { poisson_regression = y:abs():ediv((offset + scale.center):exp()) }
    scale.size = family == "gamma" and math.max(spread_of(y:log() - offset, true), 1) or 1
    scale.noise = spread_of(y, true)
  elseif outcome == "category" then
    scale.like = { softmax_regression = y }
  else
    local shares = y:ediv(arrays.maximum(read.trials or 1, 1))
    -- Many ranks can tell apart a longer stretch of the linear predictor.
    scale.size = outcome == "rank" and math.max((#read.levels - 1) / 2, 1) or 1
    scale.like = { logistic_regression = shares:gt(shares:mean()) + 0 }
  end
  if read.low then
    -- Values that are cut off at a limit spread less than the true ones do.
    local hidden = #y / math.max((read.low:isfinite() & read.high:isfinite()):sum(), 1)
    scale.noise = scale.noise * hidden
    scale.size = link == "identity" and scale.size * hidden or scale.size
  end
  return scale
end

return response

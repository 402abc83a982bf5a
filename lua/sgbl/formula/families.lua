---The families of a formula: each one's links, parameters, law and mean. The same functions serve
---the model's symbols and the plain numbers of a prediction.
local arrays = require("sgbl.array")
local axes = require("sgbl.array.axes")
local check = require("sgbl.check")
local dist = require("sgbl.dist")
local spelling = require("sgbl.base.spelling")
local syntax = require("sgbl.formula.syntax")

local families = {}

---`law` and `mean` take the linear predictor (for categories, a list of them), and a table with the
---family's own parameters, the `link` and any `trials`.
---@class (private) sgbl.FormulaFamily
---@field links string[] the first is the default
---@field outcome "real"|"positive"|"count"|"binary"|"successes"|"rank"|"category"
---@field parameters string[] beside the coefficients
---@field law fun(eta: any, given: table): sgbl.Distribution
---@field mean fun(eta: any, given: table): sgbl.Array for ranks and categories, their probabilities

---Log odds keep both tails exact, where a probability would round to 1.
local LOG_ODDS = {
  logit = function(eta)
    return eta
  end,
  probit = function(eta)
    local side = arrays.where(eta:lt(0), -1, 1)
    local smaller = dist.normal(0, 1):log_survival(side:emul(eta))
    return side:emul(arrays.log1p(-arrays.exp(smaller)) - smaller)
  end,
  cloglog = function(eta)
    return arrays.exp(eta) + dist.exponential(1):log_cdf(arrays.exp(eta))
  end,
}

---@param eta any
---@param given table
---@return any
local function location(eta, given)
  return given.link == "log" and arrays.exp(eta) or eta
end

---@param etas any[] of every category but the first
---@return any logits a column for each category
local function logits_of(etas)
  return axes.stack({ 0 * etas[1], table.unpack(etas) }, { over = 2 })
end

---Each is a difference of the smaller tails at its thresholds, which keeps its digits.
---@param eta any
---@param given table
---@return any probabilities a column for each rank
local function ranks(eta, given)
  local columns, step_before, rest_before = {}, 0, 0 ---@type any[], any, any
  for rank = 1, #given.thresholds do
    local gap = given.thresholds[rank] - eta
    local step = arrays.where(gap:lt(0), 0, 1)
    local side = 2 * step - 1
    local distance = side:emul(gap)
    local tail = given.link == "probit" and arrays.erfc(distance / math.sqrt(2)) / 2
      or arrays.sigmoid(-distance)
    columns[rank] = (step - step_before) + (rest_before - side:emul(tail))
    step_before, rest_before = step, side:emul(tail)
  end
  columns[#columns + 1] = (1 - step_before) + rest_before
  return axes.stack(columns, { over = 2 })
end

---@type table<string, sgbl.FormulaFamily>
local FAMILIES = {
  gaussian = {
    links = { "identity", "log" },
    outcome = "real",
    parameters = { "sigma" },
    law = function(eta, given)
      return dist.normal(location(eta, given), given.sigma)
    end,
    mean = location,
  },
  student = {
    links = { "identity", "log" },
    outcome = "real",
    parameters = { "sigma", "nu" },
    law = function(eta, given)
      return dist.student_t(given.nu, location(eta, given), given.sigma)
    end,
    mean = location,
  },
  lognormal = {
    links = { "identity" },
    outcome = "positive",
    parameters = { "sigma" },
    law = function(eta, given)
      return dist.log_normal(eta, given.sigma)
    end,
    mean = function(eta, given)
      return arrays.exp(eta + given.sigma ^ 2 / 2)
    end,
  },
  gamma = {
    links = { "log" },
    outcome = "positive",
    parameters = { "shape" },
    law = function(eta, given)
      return dist.gamma(given.shape, arrays.exp(arrays.log(given.shape) - eta))
    end,
    mean = location,
  },
  poisson = {
    links = { "log" },
    outcome = "count",
    parameters = {},
    law = function(eta)
      return dist.poisson_log(eta)
    end,
    mean = location,
  },
  negbinomial = {
    links = { "log" },
    outcome = "count",
    parameters = { "shape" },
    law = function(eta, given)
      return dist.negative_binomial(arrays.exp(eta), given.shape)
    end,
    mean = location,
  },
  bernoulli = {
    links = { "logit", "probit", "cloglog" },
    outcome = "binary",
    parameters = {},
    law = function(eta, given)
      return dist.bernoulli_logit(LOG_ODDS[given.link](eta))
    end,
    mean = function(eta, given)
      return LOG_ODDS[given.link](eta):sigmoid()
    end,
  },
  binomial = {
    links = { "logit", "probit", "cloglog" },
    outcome = "successes",
    parameters = {},
    law = function(eta, given)
      return dist.binomial_logit(given.trials, LOG_ODDS[given.link](eta))
    end,
    mean = function(eta, given)
      return LOG_ODDS[given.link](eta):sigmoid()
    end,
  },
  ordinal = {
    links = { "logit", "probit" },
    outcome = "rank",
    parameters = {},
    law = function(eta, given)
      -- The check that probabilities add up to 1 would hide the groups, so they go in as logits.
      return given.link == "logit" and dist.ordered_logistic(eta, given.thresholds)
        or dist.categorical_logit(ranks(eta, given):log())
    end,
    mean = ranks,
  },
  categorical = {
    links = { "logit" },
    outcome = "category",
    parameters = {},
    law = function(etas)
      return dist.categorical_logit(logits_of(etas))
    end,
    mean = function(etas)
      return logits_of(etas):softmax({ over = "columns" })
    end,
  },
}

families.by_name = FAMILIES

local OTHER_NAMES = {
  normal = "gaussian",
  student_t = "student",
  log_normal = "lognormal",
  Gamma = "gamma",
  negative_binomial = "negbinomial",
  nbinom2 = "negbinomial",
  cumulative = "ordinal",
}

---@param caller string
---@param text string such as "poisson" or 'binomial(link = "probit")'
---@param link? string
---@return string family
---@return string link
function families.choose(caller, text, link)
  local node = syntax.parse(caller, text)
  local name = OTHER_NAMES[node.name] or node.name or text
  if not FAMILIES[name] then
    local hint = spelling.hint(name, FAMILIES)
    check.fail(caller, "the family %s is not supported%s", check.describe(name), hint)
  end
  local inner = node[1] and syntax.bind(caller, node, { "link" }).link
  if inner and link then
    check.fail(caller, "give the link in the family or as an option, not both")
  end
  local links = FAMILIES[name].links
  link = inner and tostring(inner.value or syntax.text_of(inner)) or link or links[1]
  if not check.one_of(table.unpack(links)).accepts(link) then
    local problem = "the link %s is not supported for the family %s, which takes: %s"
    check.fail(caller, problem, check.describe(link), name, table.concat(links, ", "))
  end
  return name, link
end

return families

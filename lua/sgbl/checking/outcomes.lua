---Finds the law that each row's response follows. A law explains a row if the row's term is its log
---density, times a weight and plus a constant, at three points.
local array = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local check = require("sgbl.check")
local full = require("sgbl.array.axes").full
local kind_of = require("sgbl.model.class").kind_of
local new_rng = require("sgbl.rng").rng
local placed_uses = require("sgbl.checking.placed_uses")

local outcomes = {}

---What a likelihood explains, for some rows.
---@class (private) sgbl.Response
---@field name string
---@field values sgbl.Array
---@field levels? string[] of the classes, whose codes count from `first_code`
---@field first_code? integer
---@field is_discrete boolean
---@field is_class boolean
---@field can_replicate boolean
---@field weights? sgbl.Array of each row's log density; NaN where no law explains it (default 1)
---@field offsets? sgbl.Array what is added to it (default 0)
---@field censored? sgbl.Array 1 where only `low` and `high` are known (default 0)
---@field low? sgbl.Array
---@field high? sgbl.Array

---Rows that one use explains.
---@class (private) sgbl.Claim
---@field index integer|"joint" of the use
---@field rows sgbl.Array among those that were asked for
---@field places sgbl.Array of those rows within the use

---@class (private) sgbl.Outcomes
---@field response sgbl.Response
---@field claims sgbl.Claim[]
---@field use_count integer
---@field uses_at fun(x: sgbl.Array): table<integer|"joint", sgbl.PlacedUse>

local TOLERANCES, DRAWS_TO_TELL = { double = 1e-6, float = 1e-3 }, 40

---@param a sgbl.Array
---@param b sgbl.Array
---@return boolean
local function are_same(a, b)
  return a.rows == b.rows and a.cols == b.cols and (a:eq(b) | a:isnan() & b:isnan()):all()
end

---@param a sgbl.Array
---@param b sgbl.Array
---@param tolerance number
---@return sgbl.Array
local function are_close(a, b, tolerance)
  return (a - b):abs():le(tolerance * (1 + a:abs()))
end

---@param uses sgbl.PlacedUse[][] at each point
---@param index integer|"joint"
---@return boolean
local function is_of_data(uses, index)
  local first = uses[1][index]
  for point = 2, #uses do
    if
      not (first and uses[point][index] and are_same(first.outcome, uses[point][index].outcome))
    then
      return false
    end
  end
  return true
end

---The rows that a use may be of. Those with fewer than all follow each other in some order.
---@param use sgbl.PlacedUse
---@param all sgbl.PlacedUse[]
---@param count integer
---@return sgbl.Array[]
local function layouts_of(use, all, count)
  local size = #use.value
  if use.rows or size >= count then
    local rows = use.rows or array.range(size)
    return rows:max() <= count and (use.rows or size == count) and { rows } or {}
  end
  local layouts = { array.range(size), array.range(size) + (count - size) }
  for _, other in ipairs(all) do
    layouts[#layouts + 1] = #other.value > 1
        and #other.value + size < count
        and array.range(size) + #other.value
      or nil
  end
  return layouts
end

---@param terms sgbl.Array[] at each point
---@param values sgbl.Array[] likewise
---@param must_be_plain boolean
---@param tolerance number
---@return sgbl.Array fits
---@return sgbl.Array weights
---@return sgbl.Array offsets
local function fit(terms, values, must_be_plain, tolerance)
  local weights, offsets = array.ones(#terms[1]), array.zeros(#terms[1])
  if not must_be_plain then
    local change = values[2] - values[1]
    weights = array.where(change:ne(0), (terms[2] - terms[1]):ediv(change), 1)
    weights = array.where(terms[1]:eq(0) & terms[2]:eq(0), 0, weights)
    offsets = terms[1] - weights:emul(values[1])
    offsets = array.where(are_close(terms[1], terms[1] - offsets, tolerance), 0, offsets)
  end
  local fits = weights:ge(0)
  for point, term in ipairs(terms) do
    fits = fits & are_close(term, weights:emul(values[point]) + offsets, tolerance)
  end
  return fits, weights, offsets
end

---@param use sgbl.PlacedUse
---@return boolean
local function has_whole_draws(use)
  local rng = new_rng(1)
  for _ = 1, math.ceil(DRAWS_TO_TELL / #use.value) do
    local has_drawn, draws = attempt(placed_uses.draw, use, rng)
    draws = has_drawn and draws or use.outcome
    if not (draws:eq(draws:round()) | draws:isnan()):all() then
      return false
    end
  end
  return true
end

---@param use sgbl.PlacedUse
---@param count integer
---@return sgbl.Response
local function blank_response(use, count)
  local first = use.parts[1]
  local law = type(first.law) == "userdata" and tostring(first.law):match("^dist%.([%w_]+)") or ""
  local shape = use.outcome.is_vector and { count } or { count, use.outcome.cols }
  local levels = check.is_array(first.outcome) and use.outcome.is_vector and first.outcome:levels(1)
  return {
    name = not use.is_joint and first.name or "y",
    values = full(shape, 0 / 0),
    levels = levels or nil,
    first_code = 1,
    is_discrete = has_whole_draws(use),
    is_class = (law:find("^categorical") or law:find("^ordered") or law:find("^bernoulli")) ~= nil,
    can_replicate = false,
    weights = full({ count }, 0 / 0),
    offsets = array.zeros(count),
    censored = array.zeros(count),
    low = array.zeros(count),
    high = array.zeros(count),
  }
end

---Writes down what was observed of the rows of a claim.
---@param response sgbl.Response
---@param use sgbl.PlacedUse
---@param claim sgbl.Claim
local function note_values(response, use, claim)
  local values, part = use.outcome:take(claim.places), use.parts[1]
  if values.is_vector then
    local low, high, endless = values, values, full({ #values }, math.huge)
    if part.method == "log_censored" then
      high = placed_uses.outcome_of(part, "high"):take(claim.places)
    elseif part.method == "log_cdf" then
      low = -endless
    elseif part.method == "log_survival" then
      low, high = response.is_discrete and low + 1 or low, endless
    elseif tostring(part.law):find("^dist%.censored") then
      -- Its values at a bound are the only ones that have a probability of their own.
      local law = part.law
      local nudge = 1e-9 * (1 + use.outcome:abs())
      local is_least = law:log_cdf(use.outcome - nudge):eq(-math.huge)
      local is_most = law:log_survival(use.outcome):eq(-math.huge)
      response.censored[claim.rows] = (is_least | is_most):take(claim.places)
    end
    response.censored[claim.rows] = response.censored:take(claim.rows):ne(0)
      | low:lt(high) & ~low:isnan()
    response.low[claim.rows], response.high[claim.rows] = low, high
    values = part.method == "log_censored" and array.where(low:isfinite(), low, high) or values
  end
  response.values[claim.rows] = values
end

---With no law for some row, as in a mixture written out, the laws may yet agree on the data.
---@param uses sgbl.PlacedUse[] of the data
---@param count integer
---@return sgbl.PlacedUse?
local function with_common_outcome(uses, count)
  local common = nil
  for _, use in ipairs(uses) do
    if #use.value == count and use.parts[1].method == "log_pdf" then
      if common and not are_same(common.outcome, use.outcome) then
        return nil
      end
      common = common or use
    end
  end
  return common
end

---@param model sgbl.Model
---@param rows? sgbl.Array
---@param count integer
---@param members integer[] filled later: the uses that may be several responses of each row
---@return fun(x: sgbl.Array): table<integer|"joint", sgbl.PlacedUse>
local function lister(model, rows, count, members)
  return function(x)
    -- Plain arrays refuse what a graph allows on a side that is not taken.
    local has_run, applied = attempt(kind_of(model).uses_at, model, x, rows)
    local uses = placed_uses.of(has_run and applied or {}) ---@type table
    local several = {}
    for place, index in ipairs(members) do
      several[place] = uses[index] and #uses[index].value == count and uses[index] or nil
    end
    uses.joint = #several > 1 and placed_uses.joint(several) or nil
    return uses
  end
end

---@param model sgbl.Model one whose kind has `uses_at`
---@param rows? sgbl.Array nil if it takes all
---@param points sgbl.Array three
---@param terms sgbl.Array of the rows at those
---@return sgbl.Outcomes? outcomes nil if no law is applied to the data
function outcomes.find(model, rows, points, terms)
  local count, members, uses, indices, of_data = terms.cols, {}, {}, {}, {}
  local uses_at = lister(model, rows, count, members)
  for point = 1, points.rows do
    uses[point] = uses_at(points[point])
  end
  for index, use in ipairs(uses[1]) do
    if is_of_data(uses, index) then
      indices[#indices + 1], of_data[#of_data + 1] = index, use
      local is_whole = #use.value == count and #use.parts == 1 and use.parts[1].method == "log_pdf"
      members[#members + 1] = is_whole and index or nil
    end
  end
  for point = 1, #members > 1 and points.rows or 0 do
    uses[point] = uses_at(points[point])
  end
  indices[#indices + 1] = uses[1].joint and "joint"

  local response, claims, is_open = nil, {}, array.ones(count) ---@type any, sgbl.Claim[], any
  local function try(index, layout, must_be_plain)
    local use, own_terms, values = uses[1][index], {}, {}
    for point = 1, points.rows do
      own_terms[point], values[point] = terms[point]:take(layout), uses[point][index].value
    end
    local fits, weights, offsets = fit(own_terms, values, must_be_plain, TOLERANCES[model.storage])
    local places = (fits & is_open:take(layout):ne(0)):find()
    if #places == 0 or response and response.values.cols ~= use.outcome.cols then
      return
    end
    local claim = { index = index, rows = layout:take(places), places = places }
    response, claims[#claims + 1] = response or blank_response(use, count), claim
    response.weights[claim.rows] = weights:take(places)
    response.offsets[claim.rows] = offsets:take(places)
    note_values(response, use, claim)
    is_open[claim.rows] = 0
  end
  for _, must_be_plain in ipairs({ true, false }) do
    for _, index in ipairs(indices) do
      for _, layout in ipairs(is_open:any() and layouts_of(uses[1][index], of_data, count) or {}) do
        try(index, layout, must_be_plain)
      end
    end
  end

  if is_open:any() then
    local common = with_common_outcome(of_data, count)
    if not common then
      return nil
    end
    response, claims = blank_response(common, count), {}
    response.values = common.outcome
  end
  response.can_replicate = #claims > 0
  for _, claim in ipairs(claims) do
    local has_drawn = attempt(placed_uses.draw, uses[1][claim.index], new_rng(1))
    response.can_replicate = response.can_replicate and has_drawn
  end
  return { response = response, claims = claims, uses_at = uses_at, use_count = #uses[1] }
end

---@param found sgbl.Outcomes
---@param x sgbl.Array
---@param rng sgbl.Rng
---@return sgbl.Array replicate in the shape of the response; NaN where a law's parameters overflow
function outcomes.replicate(found, x, rng)
  local uses, replicate = found.uses_at(x), found.response.values * (0 / 0)
  for _, claim in ipairs(#uses == found.use_count and found.claims or {}) do
    local has_drawn, draws = attempt(placed_uses.draw, uses[claim.index], rng)
    if has_drawn then
      replicate[claim.rows] = draws:take(claim.places)
    end
  end
  return replicate
end

return outcomes

---The predictive check: the response against replicates of it.
local array = require("sgbl.array")
local bare = require("sgbl.array.levels").bare
local check = require("sgbl.check")
local checking = require("sgbl.checking")
local join = require("sgbl.base.join")
local kinds = require("sgbl.plot.kinds")
local log = require("sgbl.log")
local new_rng = require("sgbl.rng").rng
local panels = require("sgbl.checking.predictive_panels")
local pick = require("sgbl.draws.pick")
local plot = require("sgbl.plot")
local responses = require("sgbl.checking.responses")
local subjects = require("sgbl.checking.subject")

local RULES = join(checking.replicate_rules, {
  draws = { check.integer_from(2), default = 200 },
  seed = { check.seed, default = 1 },
  observed = { check.array },
  statistic = { check.callback },
})

local MOST_ROWS, MOST_COLUMNS = 5000, 6

---@param values sgbl.Array
---@param replicates sgbl.Array
---@return sgbl.Response
local function response_of(values, replicates)
  local numbers = bare(values):to("double")
  local function is_whole(some)
    return (some:eq(some:round()) | some:isnan()):all()
  end
  return {
    name = values.names and #values.names == 1 and values.names[1] or "y",
    values = numbers.cols == 1 and numbers:flatten() or numbers,
    levels = values.cols == 1 and values:levels(1) or nil,
    is_discrete = is_whole(numbers) and is_whole(replicates),
    is_class = false,
    can_replicate = true,
  }
end

---@param count integer
---@param options table
---@return sgbl.Array
local function rows_to_show(count, options)
  return options.rows and array.vector(options.rows)
    or count > MOST_ROWS and new_rng(options.seed):permutation(count, MOST_ROWS):sort()
    or array.range(count)
end

---@param caller string
---@param draws sgbl.Draws
---@param options table
---@return sgbl.Response
---@return sgbl.Array replicates
local function simulated_by_user(caller, draws, options)
  local replicates = checking.simulated(caller, draws, options)
  local given = options.observed and array.array(options.observed)
  ---@type sgbl.Response?, string?
  local response, why = given and response_of(given, replicates), nil
  if not response then
    local subject
    subject, why = subjects.find(caller, draws, options)
    if subject then
      response, why = subject:response()
    end
  end
  if not response then
    check.fail(caller, '%s; or give the data as option "observed"', why)
  end
  ---@cast response -?
  local count, width = response.values.rows, response.values.cols
  if replicates.cols ~= count * width then
    check.fail(caller, "a replicate has %d values, and the data %d", replicates.cols, count * width)
  end
  local rows = rows_to_show(count, options)
  local columns = (((rows - 1) * width):as_column() + array.range(width):as_column():t()):flatten()
  return responses.take(response, rows), replicates:columns(columns)
end

---@param caller string
---@param draws sgbl.Draws
---@param options table
---@return sgbl.Response
---@return sgbl.Array replicates
local function drawn_from_laws(caller, draws, options)
  if options.observed then
    check.fail(caller, 'option "observed" goes with option "simulate"')
  end
  local subject = subjects.of(caller, draws, options)
  local rows = rows_to_show(subject.count, options)
  local replicates = subject:replicates(rows, pick.spaced_rows(draws, options.draws), options.seed)
  return assert(subject:response(rows)), replicates
end

---@param caller string
---@param response sgbl.Response
---@param replicates sgbl.Array
---@return sgbl.Array replicates those that have a value for some row
local function without_overflows(caller, response, replicates)
  local counts = replicates:isfinite():sum({ over = "columns" })
  local spoiled, usable = counts:lt(response.values:isfinite():sum()):sum(), counts:find()
  local text = "%d of %d replicates overflow, as under a prior that is far too wide"
  if #usable < 2 then
    check.fail(caller, text, spoiled, replicates.rows)
  elseif spoiled > 0 then
    log.warn({}, text .. ", and those values are not shown", spoiled, replicates.rows)
  end
  return replicates:take(usable)
end

---Replicates are not censored, so each censored value gives way to one of them within its bounds.
---@param response sgbl.Response
---@param replicates sgbl.Array
---@param rng sgbl.Rng
---@return sgbl.Array
local function completed(response, replicates, rng)
  local values = response.values:copy()
  for _, row in ipairs(response.censored and response.censored:find():totable() or {}) do
    local own = replicates:column(row)
    own = own:take(own:ge(response.low[row]) & own:le(response.high[row]))
    values[row] = #own > 0 and own[rng:permutation(#own, 1)[1]] or values[row]
  end
  return values
end

---@param response sgbl.Response
---@param data sgbl.Replicated
---@param statistic? function
---@return table[]
local function panels_for(response, data, statistic)
  if statistic then
    return panels.statistic(data, statistic)
  elseif not response.is_discrete then
    return panels.continuous(data)
  end
  local is_binary = data.replicates:max() <= 1 and data.observed:max() <= 1
  if response.is_class or response.levels or is_binary then
    return panels.classes(data, response.levels, response.first_code)
  end
  return panels.counts(data)
end

---@param caller string
---@param draws sgbl.Draws
---@param given any
return function(caller, draws, given)
  local options, figure =
    check.options(caller, given, join(kinds.PANELS_RULES, RULES)), join(given or {})
  for name in pairs(RULES) do
    figure[name] = nil
  end
  local response, replicates = (options.simulate and simulated_by_user or drawn_from_laws)(
    caller,
    draws,
    options
  )
  replicates = without_overflows(caller, response, replicates)
  local values = completed(response, replicates, new_rng(options.seed))
  local weights = response.weights and response.weights:isfinite():all() and response.weights
  local statistic = options.statistic
    and function(some)
      return check.argument(
        caller,
        "the statistic",
        options.statistic(some),
        check.rule("a number", math.type)
      )
    end

  local list, width = {}, values.cols
  for column = 1, width <= MOST_COLUMNS and width or 1 do
    local is_pooled = width > MOST_COLUMNS
    local places = is_pooled and array.range(replicates.cols)
      or array.range(column, replicates.cols, width)
    places = places:take(values:flatten():take(places):isfinite())
    local shares = weights and weights:take((places - 1) // width + 1) or array.ones(#places)
    local name = (width == 1 or is_pooled) and response.name
      or ("%s[%d]"):format(response.name, column)
    local is_filled = response.censored and response.high:gt(response.low):any()
    local own = panels_for(response, {
      name = is_filled and name .. " (censored values filled in)" or name,
      observed = values:flatten():take(places),
      replicates = replicates:columns(places),
      weights = shares / shares:sum(),
    }, statistic)
    table.move(own, 1, #own, #list + 1, list)
    figure.cols = figure.cols or #own
  end
  plot.panels(list, figure)
end

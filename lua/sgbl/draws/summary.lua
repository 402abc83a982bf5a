---The summary of draws: its numbers, and the warnings that follow from it.
local array = require("sgbl.array")
local check = require("sgbl.check")
local log = require("sgbl.log")
local native = require("sgbl.native.diagnostics")
local positions = require("sgbl.base.positions")
local standing = require("sgbl.draws.standing")

local summary = {}

---@class sgbl.SummaryRow
---@field mean number
---@field sd number
---@field mcse number Monte Carlo standard error of the mean
---@field q05 number
---@field q50 number
---@field q95 number
---@field ess_bulk number effective sample size of the ranks
---@field ess_tail number the smaller one of the 5% and 95% quantiles
---@field rhat number rank-normalized split R-hat
---@field undefined? string why some of these are NaN

local COLUMNS = { "mean", "sd", "mcse", "q05", "q50", "q95", "ess_bulk", "ess_tail", "rhat" }
local COLUMN_OF = positions(COLUMNS)
local DIAGNOSTICS = { "mcse", "ess_bulk", "ess_tail", "rhat" }

local HIGHEST_RHAT, LOWEST_ESS_A_CHAIN = 1.01, 100
local HIGHEST_RUNNING_RHAT = 1.05
local CONSTANT = "every draw is the same constant"
local UNEARNED = "the draws are an uncorrected approximation"

---An sd under this share of the mean is rounding, as on the diagonal of L * L:t().
local ROUNDING = 1e-15

summary.COLUMNS, summary.ROUNDING = COLUMNS, ROUNDING

---@param running sgbl.Estimate
---@return sgbl.SummaryRow[]
local function rows_of_moments(running)
  local rows = {}
  for column = 1, #running.mean do
    local row = {}
    for _, name in ipairs(COLUMNS) do
      row[name] = running[name] and running[name][column] or 0 / 0
    end
    rows[column], row.undefined = row, "the draws were not kept"
  end
  return rows
end

---@param sd number
---@param mean number
---@return boolean whether values with these moments differ by rounding at most
function summary.is_constant(sd, mean)
  return sd <= ROUNDING * math.abs(mean)
end

---The summary of draws that are gone.
---@class (private) sgbl.StoredSummary
---@field numbers sgbl.Array a row for each value
---@field undefined table<string, string> by name

---@param names string[]
---@param rows sgbl.SummaryRow[]
---@return sgbl.StoredSummary
function summary.to_stored(names, rows)
  local stored = { numbers = array.zeros(#rows, #COLUMNS), undefined = {} }
  for index, row in ipairs(rows) do
    for column, statistic in ipairs(COLUMNS) do
      stored.numbers:set(index, column, row[statistic])
    end
    stored.undefined[names[index]] = row.undefined
  end
  return stored
end

---@param value any
---@param count integer of the names
---@return boolean
function summary.is_stored(value, count)
  local numbers = type(value.undefined) == "table" and value.numbers ---@type any
  return check.is_array(numbers) and numbers.rows == count and numbers.cols == #COLUMNS
end

---The rows are views, which take a fifth of the memory of tables.
---@param names string[]
---@param stored sgbl.StoredSummary
---@return sgbl.SummaryRow[]
local function rows_of_stored(names, stored)
  local View, rows = {}, {}
  function View:__index(field)
    if COLUMN_OF[field] then
      return stored.numbers:get(self[1], COLUMN_OF[field])
    end
    return field == "undefined" and stored.undefined[names[self[1]]] or nil
  end
  for index = 1, #names do
    rows[index] = setmetatable({ index }, View)
  end
  return rows
end

---@param parts table of draws
---@return sgbl.SummaryRow[] one for each name
function summary.rows(parts)
  if parts.running then
    return rows_of_moments(parts.running)
  elseif parts.full_summary then
    return rows_of_stored(parts.names, parts.full_summary)
  end
  local rows = native.summary(parts.values, parts.lengths, parts.weights)
  local flaw = standing.flaw(parts)
  local unearned = flaw and not flaw.has_chains and UNEARNED
  for _, row in ipairs(rows) do
    local reason = not row.undefined
      and (summary.is_constant(row.sd, row.mean) and CONSTANT or unearned)
    if reason then
      for _, name in ipairs(DIAGNOSTICS) do
        row[name] = 0 / 0
      end
      row.undefined = reason
    end
  end
  return rows
end

---@param parts table of draws with running moments only
function summary.warn_of_moments(parts)
  local running, names = parts.running, parts.names
  local broken = running.mean:isnan():find()
  if #broken > 0 then
    log.warn(parts.warnings, "the mean of %s is undefined: a draw was not finite", names[broken[1]])
  end
  local apart = running.rhat:gt(HIGHEST_RUNNING_RHAT):find()
  if #apart > 0 then
    local problem = "the chains disagree: R-hat is over %g for %d of %d values, such as %s"
    log.warn(parts.warnings, problem, HIGHEST_RUNNING_RHAT, #apart, #names, names[apart[1]])
  end
end

---The names that are NaN in every draw, as one that a Stan program never assigns is.
---@param parts table of draws
---@param rows sgbl.SummaryRow[]
---@return string[] names
---@return table<integer, boolean> is_blank by column
local function blanks_of(parts, rows)
  local names, is_blank, counts = {}, {}, nil ---@type string[], table<integer, boolean>, any
  for column, row in ipairs(rows) do
    if row.mean ~= row.mean and parts.values and not parts.full_summary then
      counts = counts or parts.values:isnan():sum({ over = "rows" })
      is_blank[column] = counts[column] == parts.values.rows
      names[#names + 1] = is_blank[column] and parts.names[column] or nil
    end
  end
  return names, is_blank
end

---A constant among values that move is by design, as a zero in a Cholesky factor is.
---@param parts table of draws
---@param rows sgbl.SummaryRow[]
function summary.warn(parts, rows)
  local worst_rhat, worst_ess, broken, all_constant = { 0 }, { math.huge }, nil, true
  local has_moving_value = false
  local blanks, is_blank = blanks_of(parts, rows)
  for _, row in ipairs(rows) do
    has_moving_value = has_moving_value or not row.undefined or row.undefined == UNEARNED
  end
  for column, row in ipairs(rows) do
    local name, ess = parts.names[column], math.min(row.ess_bulk, row.ess_tail)
    worst_rhat = row.rhat > worst_rhat[1] and { row.rhat, name } or worst_rhat
    worst_ess = ess < worst_ess[1] and { ess, name } or worst_ess
    all_constant = all_constant and row.undefined == CONSTANT
    -- A rare event, or a coefficient that is nearly always in its spike, may miss a whole chain.
    local is_rare = row.q05 == row.q95 and (parts.method == "gibbs" or has_moving_value)
    local is_expected = row.undefined == CONSTANT or row.undefined == UNEARNED or is_rare
    broken = broken or row.undefined and not (is_expected or is_blank[column]) and column
  end
  broken = broken or all_constant and 1
  if broken then
    log.warn(
      parts.warnings,
      "the diagnostics of %s are undefined: %s",
      parts.names[broken],
      rows[broken].undefined
    )
  end
  if blanks[1] then
    local others = #blanks > 1 and (" and %d more are"):format(#blanks - 1) or " is"
    local problem = "%s%s NaN in every draw: never assigned, or not possible to work out"
    log.warn(parts.warnings, problem, blanks[1], others)
  end
  if worst_rhat[1] > HIGHEST_RHAT then
    local problem = "the chains have not mixed: R-hat is %.3f for %s, and should be under %g"
    log.warn(parts.warnings, problem, worst_rhat[1], worst_rhat[2], HIGHEST_RHAT)
  end
  local enough = LOWEST_ESS_A_CHAIN * math.min(#parts.lengths, 4)
  if worst_ess[1] < enough then
    local problem = "the effective sample size is only %.0f for %s, and should be %d: run longer"
    log.warn(parts.warnings, problem, worst_ess[1], worst_ess[2], enough)
  end
end

return summary

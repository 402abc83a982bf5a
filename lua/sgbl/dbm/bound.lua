---log Z of a deep Boltzmann machine, and the lower bound on its likelihood.
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local log_z = require("sgbl.rbm.log_z")
local mean_field = require("sgbl.dbm.mean_field")
local model = require("sgbl.dbm.model")
local seeds = require("sgbl.seeds")
local some_rows = require("sgbl.rbm.witnesses").some_rows
local strict = require("sgbl.base.strict")

local bound = {}

---@class sgbl.DbmBoundOptions: sgbl.LogZOptions
---@field draws_per_row? integer from the mean field; more make the bound tighter (default 100)
---@field log_z? number (default: found as by `Dbm:log_z`)
---@field data? sgbl.Array|number[][] rows that show where the modes are (default: those to score)
---@field seed? sgbl.Seed (default: drawn and logged)

---@class sgbl.DbmBoundInfo
---@field mean_field sgbl.Array for each row, the classic and looser bound, which takes no draws
---@field stderr number of the mean over these rows, from both of the next two
---@field monte_carlo_stderr number of that mean, from the draws
---@field log_z_stderr number 0 if log Z is exact or was given
---@field log_z number
---@field log_z_info? sgbl.LogZInfo unless log Z was given
---@field seed sgbl.Seed
---@field warnings string[]

local RULES =
  join(log_z.BOUND_RULES, { draws_per_row = { check.integer_from(2, 1000000), default = 100 } })

---@param caller string
---@param own sgbl.DbmModel
---@param chosen table checked options
---@param rows? sgbl.Array to use unless they give `data`
---@return number
---@return sgbl.LogZInfo
local function find_log_z(caller, own, chosen, rows)
  local options = {}
  for name in pairs(log_z.RULES) do
    options[name] = chosen[name]
  end
  rows = chosen.data and model.rows(caller, 'option "data"', own.columns, chosen.data) or rows
  options.data = nil
  if rows and rows.rows > 0 then
    -- Any states near the data's will do, so they need no seed of the user's.
    options.data = mean_field.complete(caller, own, some_rows(rows, 1), 1)
  end
  return log_z.find(caller, own.flat, options)
end

---@param caller string
---@param own sgbl.DbmModel
---@param options any
---@return number
---@return sgbl.LogZInfo
function bound.log_z(caller, own, options)
  return find_log_z(caller, own, check.options(caller, options, log_z.RULES))
end

---@param caller string
---@param own sgbl.DbmModel
---@param data any
---@param options any
---@return sgbl.Array
---@return sgbl.DbmBoundInfo
function bound.lower(caller, own, data, options)
  local chosen = check.options(caller, options, RULES)
  local rows = model.rows(caller, "data", own.columns, data)
  chosen.seed = seeds.resolve(caller, chosen.seed)
  local normalizer, normalizer_info = chosen.log_z, nil
  if not normalizer then
    normalizer, normalizer_info = find_log_z(caller, own, chosen, rows)
  end

  local bounds, variances =
    mean_field.weighted_bounds(caller, own, rows, chosen.draws_per_row, chosen.seed)
  local monte_carlo_stderr = math.sqrt(variances:sum()) / math.max(rows.rows, 1)
  local log_z_stderr = normalizer_info and normalizer_info.stderr or 0
  local info = strict.record("sgbl.DbmBoundInfo", {
    mean_field = mean_field.classic_bounds(caller, own, rows) - normalizer,
    stderr = math.sqrt(monte_carlo_stderr ^ 2 + log_z_stderr ^ 2),
    monte_carlo_stderr = monte_carlo_stderr,
    log_z_stderr = log_z_stderr,
    log_z = normalizer,
    log_z_info = normalizer_info,
    seed = chosen.seed,
    warnings = normalizer_info and normalizer_info.warnings or {},
  })
  return bounds - normalizer, info
end

return bound

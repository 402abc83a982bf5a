---Exact chains that start from an approximation. Their user chose another method and cannot tune
---them, so they run again, longer and with more care, if their draws are too few to trust.
local arrays = require("sgbl.array")
local class = require("sgbl.draws.class")
local errors = require("sgbl.errors")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local spikes = require("sgbl.model.spikes")

local chains = {}

---The standard errors to reach with the usual number of draws: of a mean in sds, and of a log sd.
local MEAN_ERROR, SD_ERROR, USUAL_DRAWS = 0.035, 0.03, 4000
local MOST_THINNING = 8
local CAREFUL_ACCEPTANCE = 0.95

---@param model sgbl.Model
---@return integer count of the outputs that are parameters, which come first
local function parameter_count(model)
  local last = model.output_blocks[#model.blocks]
  return last.offset + last.rows * last.cols
end

---How many times longer the chains must be to reach those errors.
---@param model sgbl.Model
---@param draws sgbl.Draws
---@return number
local function shortfall(model, draws)
  local values, worst = class.contents(draws).values, 0
  if not values then
    return worst
  end
  local rows = class.summary_rows(draws)
  for column = 1, parameter_count(model) do
    local row = rows[column]
    if not row.undefined then
      local squares = ((values:column(column) - row.mean) / row.sd) ^ 2
      local needed = math.max(MEAN_ERROR ^ -2, squares:variance() / (2 * SD_ERROR) ^ 2)
      worst = math.max(worst, needed / math.min(row.ess_bulk, row.ess_tail))
    end
  end
  return worst
end

---@param caller string
---@param model sgbl.Model
---@param options table
---@return sgbl.Draws
local function sample(caller, model, options)
  local exact = require("sgbl.sample").sample
  return log.quietly(errors.relay, caller, "in the exact chains: ", exact, model, options)
end

---@param caller string
---@param model sgbl.Model
---@param options table of `sgbl.sample`
---@return sgbl.Draws draws whose warnings have not been shown
function chains.run(caller, model, options)
  local draws = sample(caller, model, options)
  if options.method or spikes.are_in(model) then
    return draws
  end
  local share = math.min(options.chains * options.draws / USUAL_DRAWS, 1)
  local factor, has_diverged = share * shortfall(model, draws), (draws.divergences or 0) > 0
  local is_doubtful = has_diverged or #draws.warnings > 0 and share == 1
  if factor <= 1 and not is_doubtful then
    return draws
  end
  local again = { thin = math.ceil(arrays.clamp(1.2 * factor, 2, MOST_THINNING)) }
  again.target_acceptance = has_diverged and CAREFUL_ACCEPTANCE or nil
  return sample(caller, model, join(options, again))
end

---@param draws sgbl.Draws
---@return sgbl.Pool
function chains.pool(draws)
  local parts = class.contents(draws)
  return {
    points = parts.unconstrained:set_labels({}),
    lengths = parts.lengths,
    statistics = parts.statistics,
    divergences = parts.divergences,
  }
end

return chains

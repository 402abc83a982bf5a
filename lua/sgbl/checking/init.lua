---What draws say of their model's rows: the likelihood of each, its response, and replicates of it.
local array = require("sgbl.array")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local new_rng = require("sgbl.rng").rng
local pick = require("sgbl.draws.pick")
local seeds = require("sgbl.seeds")
local subjects = require("sgbl.checking.subject")

local checking = {}

---@class sgbl.ObservedOptions
---@field rows? sgbl.Array|integer[] row numbers (default all)
---@field model? sgbl.Model|sgbl.ShardedModel (default: the one that was sampled)
---@field shards? integer how many, if its `data` is a function (default: as it was sampled)

---@class sgbl.PointwiseOptions: sgbl.ObservedOptions
---@field draws? integer how many to use, evenly spaced (default all)

---@class sgbl.ReplicateOptions: sgbl.PointwiseOptions
---@field seed? sgbl.Seed (default: drawn and logged)
---@field simulate? string|fun(p: table, rng: sgbl.Rng): sgbl.Array a generated value's name, or a
---function that draws all the rows (default: the law of each row in the likelihood)

local ROW_LIST = check.list_of("a list of row numbers", check.count)
local ROW_VECTOR = check.rule("a vector of them", function(value)
  return check.is_array(value) and value.is_vector
end)

local OBSERVED_RULES = join(subjects.rules, { rows = { check.either(ROW_LIST, ROW_VECTOR) } })
local POINTWISE_RULES = join(OBSERVED_RULES, { draws = { check.count } })

checking.replicate_rules = join(POINTWISE_RULES, {
  seed = { check.seed },
  simulate = { check.either(check.string, check.callback) },
})

---@param draws sgbl.Draws
---@param wanted? integer
---@return sgbl.Array?
local function picks_of(draws, wanted)
  return wanted and pick.spaced_rows(draws, wanted)
end

---@param caller string
---@param draws sgbl.Draws
---@param options any
---@return sgbl.Array
function checking.log_likelihood(caller, draws, options)
  local checked = check.options(caller, options, POINTWISE_RULES)
  local subject = subjects.of(caller, draws, checked)
  return subject:log_likelihood(checked.rows, picks_of(draws, checked.draws))
end

---@param caller string
---@param draws sgbl.Draws
---@param options any
---@return sgbl.Array
---@return string
function checking.observed(caller, draws, options)
  local checked = check.options(caller, options, OBSERVED_RULES)
  local response, why = subjects.of(caller, draws, checked):response(checked.rows)
  if not response then
    check.fail(caller, "%s", why)
  end
  ---@cast response -?
  return response.values, response.name
end

---The user's own replicates of all the rows.
---@param caller string
---@param draws sgbl.Draws
---@param options table checked, with the seed
---@return sgbl.Array
function checking.simulated(caller, draws, options)
  local picks, simulate =
    picks_of(draws, options.draws) or array.range(draws.count), options.simulate
  local values = require("sgbl.draws.class").contents(draws).values --[[@as sgbl.Array]]
  if type(simulate) == "string" then
    return values:columns((pick.columns(caller, draws, simulate))):take(picks):set_labels({})
  end
  local predict = require("sgbl.draws.predict")
  local all = predict(caller, values:take(picks), simulate, new_rng(options.seed), draws.fitted_on)
  return all.is_vector and all:as_column() or all
end

---@param caller string
---@param draws sgbl.Draws
---@param options any
---@return sgbl.Array
function checking.replicates(caller, draws, options)
  local checked = check.options(caller, options, checking.replicate_rules)
  checked.seed = type(checked.simulate) == "string" and 0 or seeds.resolve(caller, checked.seed)
  if checked.simulate then
    local all = checking.simulated(caller, draws, checked)
    return checked.rows and all:columns(array.vector(checked.rows)) or all
  end
  local subject = subjects.of(caller, draws, checked)
  return subject:replicates(checked.rows, picks_of(draws, checked.draws), checked.seed)
end

return checking

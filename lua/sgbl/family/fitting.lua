---Fits a member to draws.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local store = require("sgbl.family.store")
local values = require("sgbl.family.values")

---@class (private) sgbl.FamilySample
---@field rows sgbl.Array one draw in each row, leaving out those of weight 0
---@field weights sgbl.Array they sum to 1
---@field effective_size number
---@field is_scalar boolean whether the draws came as a vector
---@field average fun(matrix: sgbl.Array): sgbl.Array the weighted mean of the rows

---@param caller string
---@param given any
---@param count integer
---@return sgbl.Array
local function read_weights(caller, given, count)
  local weights = given and values.read(caller, "row_weights", given) or arrays.ones(count)
  if not weights.is_vector or #weights ~= count then
    check.fail(caller, "expected %d row_weights, got %s", count, check.describe(weights))
  end
  values.demand(caller, "row_weights", weights, weights:isfinite() & weights:ge(0), "at least 0")
  if weights:max() == 0 then
    check.fail(caller, "all row_weights are 0")
  end
  weights = weights / weights:max()
  return weights / weights:sum()
end

---@param caller string
---@param law sgbl.FamilyLaw
---@param draws any
---@param row_weights any
---@return sgbl.FamilySample
local function read_sample(caller, law, draws, row_weights)
  local class = getmetatable(draws)
  if type(class) == "table" and class.__name == "sgbl.Draws" then
    row_weights = row_weights or draws.weights
    draws = draws:matrix({ unconstrained = law.name == "normal" })
  end
  local given = values.read(caller, "draws", check.argument(caller, "draws", draws, check.array))
  values.demand(caller, "draws", given, given:isfinite(), "finite")
  if law.check_draws then
    law.check_draws(caller, given)
  end
  local rows = given:reshape(given.rows, given.cols)
  local weights = read_weights(caller, row_weights, rows.rows)
  if weights:min() == 0 then
    rows, weights = rows[weights:gt(0)], weights[weights:gt(0)]
  end
  return {
    rows = rows,
    weights = weights,
    effective_size = row_weights and 1 / weights:dot(weights) or rows.rows,
    is_scalar = given.is_vector,
    average = function(matrix)
      return arrays.product(matrix, weights, { transpose_a = true })
    end,
  }
end

---@param law sgbl.FamilyLaw
---@param draws any
---@param options any
---@param rules? table<string, sgbl.OptionRule> besides row_weights
---@return sgbl.Member
return function(law, draws, options, rules)
  local caller = ("sgbl.family.%s.fit"):format(law.name)
  rules = rules or {}
  rules.row_weights = { check.array }
  local chosen = check.options(caller, options, rules)
  local sample = read_sample(caller, law, draws, chosen.row_weights)
  local parameters = law.fit(caller, sample, chosen)
  if sample.is_scalar and not law.is_joint then
    for name, array in pairs(parameters) do
      parameters[name] = array[1]
    end
  end
  return store.build(caller, law, parameters)
end

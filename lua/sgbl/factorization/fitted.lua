---What a fit leaves behind. It is never changed once it is made, and stores no rating's value.
local array = require("sgbl.array")
local check = require("sgbl.check")
local entries = require("sgbl.native.lda").entries
local ids = require("sgbl.ratings.ids")
local join = require("sgbl.base.join")
local ratings_class = require("sgbl.ratings.class")

local fitted = {}

---@alias sgbl.FactorizationMethod "gibbs"|"sgld"|"map"|"als"

---Rows hold a bias and then the factors, for ratings of mean 0 and sd 1.
---@class (private) sgbl.FactorDraw
---@field users sgbl.Array
---@field items sgbl.Array
---@field user_prior sgbl.Array the means of the columns, then their sds
---@field item_prior sgbl.Array
---@field noise_sds sgbl.Array of a user who was not seen, then of each user

---@class (private) sgbl.FittedFactors
---@field method sgbl.FactorizationMethod
---@field users string[]
---@field items string[]
---@field raters string[] the users, and then those who are known only from `exclude`
---@field rated sgbl.Array raters x items, sparse: 1 for a pair that lists leave out
---@field draws sgbl.FactorDraw[]
---@field center number the mean of the ratings
---@field scale number their sd
---@field lowest number
---@field highest number
---@field reading? table of the ratings' file
---@field ratings? sgbl.RatingParts only from a file of format 1, and never stored again
---@field user_index table<string, integer>
---@field item_index table<string, integer>
---@field rater_index table<string, integer>

fitted.method_rule = check.one_of("gibbs", "sgld", "map", "als")

---The methods that draw from the posterior, and so give intervals.
fitted.SAMPLERS = { gibbs = true, sgld = true }

local STORED = {
  method = fitted.method_rule,
  users = check.strings,
  items = check.strings,
  raters = check.strings,
  rated = check.rule("a sparse matrix", function(value)
    return check.is_array(value) and value.storage == "sparse"
  end),
  draws = check.table,
  center = check.number,
  scale = check.positive,
  lowest = check.number,
  highest = check.number,
}

---@param fit table
---@return sgbl.FittedFactors
local function with_indices(fit)
  fit.user_index, fit.item_index = ids.index(fit.users), ids.index(fit.items)
  fit.rater_index = ids.index(fit.raters)
  return fit
end

---@param rows integer
---@param cols integer
---@param users sgbl.Array
---@param items sgbl.Array
---@return sgbl.Array
local function pairs_matrix(rows, cols, users, items)
  return array.sparse(rows, cols, users, items, array.ones(#users)):sign()
end

---@param method sgbl.FactorizationMethod
---@param ratings sgbl.RatingParts
---@param draws sgbl.FactorDraw[]
---@return sgbl.FittedFactors
function fitted.new(method, ratings, draws)
  local values = ratings.values
  local lowest, highest = values:min(), values:max()
  return with_indices({
    method = method,
    users = ratings.users,
    items = ratings.items,
    raters = ratings.users,
    rated = pairs_matrix(#ratings.users, #ratings.items, ratings.user_codes, ratings.item_codes),
    draws = draws,
    center = method == "als" and 0 or values:mean(),
    scale = highest > lowest and values:sd() or 1,
    lowest = lowest,
    highest = highest,
    reading = ratings.reading,
  })
end

---The same fit, with these pairs among the rated ones. Items that it lacks are never listed anyway.
---@param fit sgbl.FittedFactors
---@param ratings sgbl.RatingParts
---@return sgbl.FittedFactors
function fitted.excluding(fit, ratings)
  local items = ids.recode(ratings.items, ratings.item_codes, fit.item_index)
  local known = items:gt(0):find()
  local users, user_codes = ids.compact(ratings.users, ratings.user_codes:take(known))
  local raters = table.move(fit.raters, 1, #fit.raters, 1, {})
  for _, user in ipairs(users) do
    raters[#raters + 1] = not fit.rater_index[user] and user or nil
  end
  local wider = with_indices(join(fit, { raters = raters }))
  local old_users, old_items = entries(fit.rated)
  wider.rated = pairs_matrix(
    #raters,
    #fit.items,
    array.concat({ old_users, ids.recode(users, user_codes, wider.rater_index) }),
    array.concat({ old_items, items:take(known) })
  )
  return wider
end

---@param caller string
---@param draws any
---@param fit sgbl.FittedFactors
---@param rank integer
---@return sgbl.FactorDraw[]
function fitted.check_draws(caller, draws, fit, rank)
  local shapes = {
    users = { #fit.users, 1 + rank },
    items = { #fit.items, 1 + rank },
    user_prior = { 2, 1 + rank },
    item_prior = { 2, 1 + rank },
    noise_sds = { 1 + #fit.users, 1 },
  }
  for number = 1, #check.argument(caller, "the draws", draws, check.table) do
    for name, shape in pairs(shapes) do
      ---@type any
      local part = type(draws[number]) == "table" and draws[number][name]
      local fits = check.is_array(part)
        and part.storage == "float"
        and part.is_vector == (name == "noise_sds")
        and part.rows == shape[1]
        and part.cols == shape[2]
      if not fits then
        check.fail(caller, "`%s` of draw %d does not fit the ratings and the rank", name, number)
      end
    end
  end
  return draws
end

---@param fit sgbl.FittedFactors
---@return table which shares its parts
function fitted.state(fit)
  local state = { reading = fit.reading }
  for name in pairs(STORED) do
    state[name] = fit[name]
  end
  return state
end

---@param caller string
---@param stored any a state, which it takes over. One of format 1 has the ratings themselves
---@param rank integer
---@return sgbl.FittedFactors
function fitted.from_state(caller, stored, rank)
  check.argument(caller, "the fit", stored, check.table)
  local ratings = stored.ratings and ratings_class.check_parts(caller, stored.ratings)
  if ratings then
    stored = fitted.new(stored.method, ratings, stored.draws)
  end
  local fit = { reading = stored.reading, ratings = ratings }
  for name, rule in pairs(STORED) do
    fit[name] = check.argument(caller, ("the fit's `%s`"):format(name), stored[name], rule)
  end
  if fit.rated.rows ~= #fit.raters or fit.rated.cols ~= #fit.items then
    check.fail(caller, "the rated pairs do not fit the users and items")
  elseif #fitted.check_draws(caller, fit.draws, fit, rank) == 0 then
    check.fail(caller, "the fit has no draws")
  end
  return with_indices(fit)
end

return fitted

---What a fit leaves behind. It is never changed once it is made.
local check = require("sgbl.check")
local positions = require("sgbl.base.positions")
local ratings_class = require("sgbl.ratings.class")

local fitted = {}

---Rows hold a bias and then the factors, for ratings of mean 0 and sd 1.
---@class (private) sgbl.FactorDraw
---@field users sgbl.Array
---@field items sgbl.Array
---@field user_prior sgbl.Array the means of the columns, then their sds
---@field item_prior sgbl.Array
---@field noise_sds sgbl.Array of a user who was not seen, then of each user

---@class (private) sgbl.FittedFactors
---@field method "sgld"|"map"
---@field ratings sgbl.RatingParts
---@field draws sgbl.FactorDraw[]
---@field center number the mean of the ratings
---@field scale number their sd
---@field lowest number
---@field highest number
---@field user_index table<string, integer>
---@field item_index table<string, integer>

---@param method "sgld"|"map"
---@param ratings sgbl.RatingParts
---@param draws sgbl.FactorDraw[]
---@return sgbl.FittedFactors
function fitted.new(method, ratings, draws)
  local values = ratings.values
  local lowest, highest = values:min(), values:max()
  return {
    method = method,
    ratings = ratings,
    draws = draws,
    center = values:mean(),
    scale = highest > lowest and values:sd() or 1,
    lowest = lowest,
    highest = highest,
    user_index = positions(ratings.users),
    item_index = positions(ratings.items),
  }
end

---@param caller string
---@param draws any
---@param ratings sgbl.RatingParts
---@param rank integer
---@return sgbl.FactorDraw[]
function fitted.check_draws(caller, draws, ratings, rank)
  local shapes = {
    users = { #ratings.users, 1 + rank },
    items = { #ratings.items, 1 + rank },
    user_prior = { 2, 1 + rank },
    item_prior = { 2, 1 + rank },
    noise_sds = { 1 + #ratings.users, 1 },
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

---@param caller string
---@param stored any with `method`, `ratings` and `draws`, which it takes over
---@param rank integer
---@return sgbl.FittedFactors
function fitted.from_state(caller, stored, rank)
  check.argument(caller, "the fit", stored, check.table)
  local method = check.argument(caller, "the method", stored.method, check.one_of("sgld", "map"))
  local ratings = ratings_class.check_parts(caller, stored.ratings)
  if #fitted.check_draws(caller, stored.draws, ratings, rank) == 0 then
    check.fail(caller, "the fit has no draws")
  end
  return fitted.new(method, ratings, stored.draws)
end

return fitted

---A list of ratings.
local attempt = require("sgbl.base.attempt")
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local ids = require("sgbl.ratings.ids")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")

---@class sgbl.RatingParts
---@field users string[] the ids of the users who have a rating here
---@field items string[] the ids of the items that have one
---@field user_codes sgbl.Array for each rating, the place of its user in `users`
---@field item_codes sgbl.Array for each rating, the place of its item in `items`
---@field values sgbl.Array the ratings
---@field are_likes? boolean no ratings were given, so all values are 1
---@field reading? table how their file was read, for the option `like` of sgbl.load

---Who rated what, and how highly. `#ratings` counts them.
---@class sgbl.Ratings: sgbl.RatingParts
---@operator len: integer
local Ratings = { __name = "sgbl.Ratings", __kind = "ratings" }
Ratings.__index = Ratings
strict.guard(Ratings)

local class = {}

---@param parts sgbl.RatingParts
---@return sgbl.Ratings
function class.new(parts)
  return setmetatable(parts, Ratings) --[[@as sgbl.Ratings]]
end

---@param list any
---@param codes any
---@param count integer
---@return boolean
local function are_codes_of(list, codes, count)
  if type(list) ~= "table" or not check.is_array(codes) or not codes.is_vector then
    return false
  end
  for code = 1, #list do
    if type(list[code]) ~= "string" then
      return false
    end
  end
  return #codes == count
    and codes:eq(codes:round():clamp(1, math.max(#list, 1))):all()
    and #list > 0
end

---The fields are open to the user and come from files, so they are checked at each use.
---@param caller string
---@param parts any
---@return sgbl.RatingParts
function class.check_parts(caller, parts)
  ---@type any
  local values = type(parts) == "table" and parts.values
  local is_sound = check.is_array(values)
    and values.is_vector
    and #values > 0
    and values:isfinite():all()
    and are_codes_of(parts.users, parts.user_codes, #values)
    and are_codes_of(parts.items, parts.item_codes, #values)
  if not is_sound then
    check.fail(caller, "the ratings' ids, codes and values do not fit together")
  end
  return parts
end

class.rule = check.rule(
  'sgbl.Ratings (from sgbl.ratings, or sgbl.load with format = "ratings")',
  check.instance_of(Ratings).accepts
)

---@param caller string
---@param name string
---@param ratings any
function class.check(caller, name, ratings)
  class.check_parts(caller, check.argument(caller, name, ratings, class.rule))
end

---@return integer
function Ratings:__len()
  return #self.values
end

---@return string
function Ratings:__tostring()
  local what = self.are_likes and "likes"
    or ("ratings from %g to %g"):format(self.values:min(), self.values:max())
  local text = "sgbl.Ratings: %d %s, by %d users of %d items"
  return text:format(#self, what, #self.users, #self.items)
end

---@param ratings sgbl.Ratings
---@param rows sgbl.Array
---@return sgbl.Ratings
local function take(ratings, rows)
  local parts = { values = ratings.values:take(rows) }
  parts.are_likes, parts.reading = ratings.are_likes, deep_copy(ratings.reading)
  parts.users, parts.user_codes = ids.compact(ratings.users, ratings.user_codes:take(rows))
  parts.items, parts.item_codes = ids.compact(ratings.items, ratings.item_codes:take(rows))
  return class.new(parts)
end

---The ratings that row numbers or a mask select. Users and items left with none are forgotten.
---```lua
---local ratings = sgbl.ratings({ user = { 1, 1, 2 }, item = { 7, 8, 7 }, rating = { 4, 2, 5 } })
---print(ratings:take(ratings.values:gt(3)))
---```
---@param rows sgbl.Array|integer[]|boolean[]
---@return sgbl.Ratings
function Ratings:take(rows)
  local caller = "Ratings:take"
  class.check(caller, "self", self)
  local all = require("sgbl.array").range(#self)
  local is_valid, chosen = attempt(all.take, all, check.argument(caller, "rows", rows, check.array))
  if not is_valid or not chosen.is_vector or #chosen == 0 then
    check.fail(caller, "expected some of the rows 1 to %d, got %s", #self, check.describe(rows))
  end
  return take(self, chosen)
end

---@class sgbl.RatingSplitOptions
---@field held_out? number the share of the ratings in the second part (default 0.1)
---@field seed? sgbl.Seed (default: drawn and logged)

---Splits the ratings at random. The second part may have users and items that the first lacks.
---```lua
---local ratings = sgbl.ratings({ user = { 1, 1, 2 }, item = { 7, 8, 7 }, rating = { 4, 2, 5 } })
---print(ratings:split({ held_out = 0.3, seed = 1 }))
---```
---@param options? sgbl.RatingSplitOptions
---@return sgbl.Ratings train
---@return sgbl.Ratings test
function Ratings:split(options)
  local caller = "Ratings:split"
  class.check(caller, "self", self)
  local rules = { held_out = { check.fraction, default = 0.1 }, seed = { check.seed } }
  local chosen = check.options(caller, options, rules)
  local held = math.floor(chosen.held_out * #self + 0.5)
  if held == 0 or held == #self then
    check.fail(caller, "held_out = %g of %d ratings leaves a part empty", chosen.held_out, #self)
  end
  local order = new_rng(seeds.child(seeds.resolve(caller, chosen.seed), "split")):permutation(#self)
  return take(self, order:slice(held + 1):sort()), take(self, order:slice(1, held):sort())
end

---The lists `user`, `item` and `rating`, which `sgbl.ratings` takes. A CSV file gets the same.
---```lua
---local ratings = sgbl.ratings({ user = { 1, 2 }, item = { "a", "a" }, rating = { 4, 5 } })
---print(ratings:totable().item[2])
---```
---@return { user: string[], item: string[], rating?: number[] }
function Ratings:totable()
  class.check("Ratings:totable", "self", self)
  local columns =
    { user = {}, item = {}, rating = not self.are_likes and self.values:totable() or nil }
  for row = 1, #self do
    columns.user[row] = self.users[self.user_codes[row]]
    columns.item[row] = self.items[self.item_codes[row]]
  end
  return columns
end

Ratings.__as_table = Ratings.totable

---A copy of the fields, as `sgbl.save` stores them.
---```lua
---print(sgbl.ratings({ user = { 1, 2 }, item = { "a", "a" }, rating = { 4, 5 } }):state().users[2])
---```
---@return sgbl.RatingParts
function Ratings:state()
  class.check("Ratings:state", "self", self)
  return {
    users = table.move(self.users, 1, #self.users, 1, {}),
    items = table.move(self.items, 1, #self.items, 1, {}),
    user_codes = self.user_codes:copy(),
    item_codes = self.item_codes:copy(),
    values = self.values:copy(),
    are_likes = self.are_likes,
    reading = deep_copy(self.reading),
  }
end

return class

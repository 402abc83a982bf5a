local array = require("sgbl.array")
local check = require("sgbl.check")
local class = require("sgbl.ratings.class")
local duplicates = require("sgbl.ratings.duplicates")
local ids = require("sgbl.ratings.ids")

local CALLER = "sgbl.ratings"

---@class sgbl.RatingsOptions
---@field user sgbl.Id[]|sgbl.Array who gave each rating
---@field item sgbl.Id[]|sgbl.Array what it is of
---@field rating? number[]|sgbl.Array (default: none, for likes)
---@field duplicates? "last"|"mean"|"keep"|"error" for a user who rated an item more than once
---(default: the last, with a message)

local RULES = {
  user = { ids.list_rule, required = true },
  item = { ids.list_rule, required = true },
  rating = { check.array },
  duplicates = { duplicates.rule },
}

---@class sgbl
local sgbl = {}

---Ratings from three lists of one length, or likes from two. An id is any text or integer, and is
---kept as text, as are the levels of a text column. For a file, use
---`sgbl.load(path, { format = "ratings" })`.
---```lua
---print(sgbl.ratings({ user = { "ann", "ann", "bo" }, item = { 7, 12, 7 }, rating = { 4, 2, 5 } }))
---```
---@param options sgbl.RatingsOptions
---@return sgbl.Ratings
function sgbl.ratings(options)
  local given = check.options(CALLER, options, RULES)
  local ratings = given.rating or array.ones(#given.user)
  if check.is_array(ratings) and ratings.is_vector and ratings:levels() then
    check.fail(CALLER, 'option "rating" holds text, such as "%s"', ratings:levels()[1])
  end
  local count = #ratings
  if count == 0 or #given.user ~= count or #given.item ~= count then
    local text = "expected lists of one length, at least 1; got %d users, %d items and %d ratings"
    check.fail(CALLER, text, #given.user, #given.item, count)
  end
  local parts = { values = array.zeros(count), are_likes = not given.rating or nil }
  for row = 1, count do
    local value = ratings[row]
    parts.values[row] = check.number.accepts(value) and value
      or check.argument(CALLER, "rating " .. row, value, check.number)
  end
  parts.users, parts.user_codes = ids.encode(CALLER, "user", given.user)
  parts.items, parts.item_codes = ids.encode(CALLER, "item", given.item)
  duplicates.settle(CALLER, parts, given.duplicates)
  return class.new(parts)
end

return sgbl

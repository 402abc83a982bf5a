---One rating or like a line, as in MovieLens' ratings.csv, ratings.dat and u.data.
local check = require("sgbl.check")
local class = require("sgbl.ratings.class")
local duplicates = require("sgbl.ratings.duplicates")
local errors = require("sgbl.errors")
local file_values = require("sgbl.files.values")
local files = require("sgbl.ratings.files")
local ids = require("sgbl.ratings.ids")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local native = require("sgbl.native.rating_files")
local row_numbers = require("sgbl.files.row_numbers")

local CALLER = "sgbl.load"
local FEWEST_TO_JUDGE = 10

---Dates such as 20240131, and seconds since 1970, lie above it.
local HIGHEST_LIKELY_RATING = 1e7

local NAME, PLACE = { check.string }, { check.integer_from(1, 2147483647) }

local MARK = check.rule("a point, a comma, an apostrophe or a space", function(value)
  return type(value) == "string" and value:find("^[.,' ]$") ~= nil
end)

---@param codes sgbl.Array in order of arrival
---@param list string[]
---@return boolean is_repeated the first row's id comes again
---@return boolean is_odd it is the only one that is no number
local function weigh_first_id(codes, list)
  local numbers = 0
  for code = 2, #list do
    numbers = numbers + (tonumber(list[code]) and 1 or 0)
  end
  return codes:eq(1):sum() > 1, numbers > 0 and numbers == #list - 1
end

---A first line of words is a like if one of them comes again, and a header if it stands above
---numbers.
---@param path string
---@param likes sgbl.Ratings
---@param found table gets the header's names
---@return sgbl.Ratings
local function settle_header(path, likes, found)
  local user_repeats, is_odd_user = weigh_first_id(likes.user_codes, likes.users)
  local item_repeats, is_odd_item = weigh_first_id(likes.item_codes, likes.items)
  if user_repeats or item_repeats then
    return likes
  elseif not is_odd_user and not is_odd_item then
    local text =
      '%s: cannot tell whether "%s" and "%s" name the columns; give header = true or false'
    errors.raise("format", CALLER, text, path, likes.users[1], likes.items[1])
  end
  found.user_name, found.item_name = likes.users[1], likes.items[1]
  return likes:take(require("sgbl.array").range(2, #likes))
end

---@param path string
---@param options table
---@param like table
---@return sgbl.Ratings
---@return table found
local function read(path, options, like)
  if options.rating == nil and like.user_place and not like.rating_place then
    options = join(options, { rating = false })
  end
  local users, items, user_codes, item_codes, values, found, shifts, count, note, is_in_doubt =
    native.read_ratings(file_values.source(path, options), options, like)
  files.tell(path, note)
  if count == 0 then
    errors.raise("format", CALLER, "%s: it holds no ratings", path)
  end
  local parts, caller = { values = values:slice(1, count) }, CALLER .. ": " .. path
  parts.users, parts.user_codes = ids.respell(caller, "user", users, user_codes:slice(1, count))
  parts.items, parts.item_codes = ids.respell(caller, "item", items, item_codes:slice(1, count))
  parts.are_likes = not found.rating_place or nil
  local ratings = class.new(parts)
  local follows_headless = like.user_place and not like.user_name
  if options.duplicates == "keep" then -- or rows may yet be merged
    row_numbers.note(ratings, shifts)
  end
  return is_in_doubt and not follows_headless and settle_header(path, ratings, found) or ratings,
    found
end

---@type sgbl.Format
return {
  patterns = { "^u%.data$", "^ratings%.dat$", "^u%w%.base$", "^u%w%.test$" },
  load_options = {
    encoding = file_values.encoding_option,
    header = { check.boolean },
    user = files.column_option,
    item = files.column_option,
    rating = { check.either(files.column_option[1], check.off) },
    duplicates = { duplicates.rule },
    decimal = { check.one_of(".", ",") },
    thousands = { MARK },
    unrated = { check.one_of("error", "keep") },
  },
  found_rules = {
    user_name = NAME,
    item_name = NAME,
    rating_name = NAME,
    user_place = PLACE,
    item_place = PLACE,
    rating_place = PLACE,
  },
  options_of_one_file = { header = true, user = true, item = true, rating = true, unrated = true },
  load = function(path, options, like)
    local ratings, found = read(path, options, like)
    local is_chosen = options.rating or like.rating_place
    if not is_chosen and ratings.values:min() > HIGHEST_LIKELY_RATING then
      local text = "%s: column %d seems to hold times; give rating = false for likes, or the "
        .. "ratings' column as the option rating"
      errors.raise("format", CALLER, text, path, found.rating_place)
    end
    local is_expected = options.user or like.user_place
    if #ratings.users == #ratings and #ratings >= FEWEST_TO_JUDGE and not is_expected then
      local text = "%s: each user has one line. A table of users x items must first be "
        .. "reshaped, to a user, an item and a rating on each line"
      log.warn({}, text, path)
    end
    duplicates.settle(CALLER .. ": " .. path, ratings, options.duplicates)
    return ratings, found
  end,
}

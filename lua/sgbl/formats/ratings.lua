---One rating a line, as in MovieLens' ratings.csv, ratings.dat and u.data.
local check = require("sgbl.check")
local duplicates = require("sgbl.ratings.duplicates")
local file_values = require("sgbl.files.values")
local files = require("sgbl.ratings.files")
local log = require("sgbl.log")
local native = require("sgbl.native.rating_files")

local FEWEST_TO_JUDGE = 10

---@type sgbl.Format
return {
  patterns = { "^u%.data$", "^ratings%.dat$", "^u%w%.base$", "^u%w%.test$" },
  load_options = {
    encoding = file_values.encoding_option,
    header = { check.boolean },
    user = files.column_option,
    item = files.column_option,
    rating = files.column_option,
    duplicates = { duplicates.rule },
  },
  load = function(path, options)
    local source = file_values.source(path, options)
    local users, items, user_codes, item_codes, values, count, note =
      native.read_ratings(source, options.header, options.user, options.item, options.rating)
    files.tell(path, note)
    local parts = { users = users, items = items }
    if count == 0 then
      check.fail("sgbl.load", "%s: it holds no ratings", path)
    end
    if #users == count and count >= FEWEST_TO_JUDGE and not options.user then
      local text = "warning: %s: each user has one line. A table of users x items must first be "
        .. "reshaped, to a user, an item and a rating on each line"
      log.info(text, path)
    end
    parts.user_codes, parts.item_codes = user_codes:slice(1, count), item_codes:slice(1, count)
    parts.values = values:slice(1, count)
    duplicates.settle("sgbl.load: " .. path, parts, options.duplicates)
    return require("sgbl.ratings.class").new(parts), {}
  end,
}

---What happens when a user has rated an item more than once.
local check = require("sgbl.check")
local log = require("sgbl.log")

local duplicates = {}

duplicates.rule = check.one_of("last", "mean", "keep", "error")

---Puts the mean of each run of equal pairs in its last rating.
---@param values sgbl.Array changed in place
---@param order sgbl.Array rows, sorted by pair
---@param repeated sgbl.Array the places in `order` whose pair comes again in the next
local function average(values, order, repeated)
  local count = 1
  for position, place in ipairs(repeated) do
    count = position > 1 and repeated[position - 1] == place - 1 and count + 1 or 2
    local mean, row = values[order[place]], order[place + 1]
    values[row] = mean + (values[row] - mean) / count
  end
end

---@param caller string
---@param parts sgbl.RatingParts changed in place
---@param treatment? string by default the last is kept, and a message says so
function duplicates.settle(caller, parts, treatment)
  local count = #parts.values
  if treatment == "keep" or count < 2 then
    return
  end
  local keys = parts.user_codes * #parts.items + parts.item_codes
  local order = keys:argsort()
  keys = keys:take(order)
  local repeated = keys:slice(1, count - 1):eq(keys:slice(2)):find()
  if #repeated == 0 then
    return
  end

  local first, second = order[repeated[1]], order[repeated[1] + 1]
  local example = ("ratings %d and %d are both by user %s of item %s"):format(
    first,
    second,
    parts.users[parts.user_codes[first]],
    parts.items[parts.item_codes[first]]
  )
  if treatment == "error" then
    check.fail(caller, "%s", example)
  elseif treatment == "mean" then
    average(parts.values, order, repeated)
  elseif not treatment then
    local text = '%s: %s. Only the last of such ratings is kept, which drops %d; see option "%s"'
    log.info(text, caller, example, #repeated, "duplicates")
  end
  local is_kept = keys:fill(1)
  for _, place in ipairs(repeated) do
    is_kept[order[place]] = 0
  end
  for _, name in ipairs({ "user_codes", "item_codes", "values" }) do
    parts[name] = parts[name]:take(is_kept:find())
  end
end

return duplicates

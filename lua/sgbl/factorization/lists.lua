---A user's best items, and how many held-out likes such lists find.
local array = require("sgbl.array")
local predict = require("sgbl.factorization.predict")
local sorted_keys = require("sgbl.base.sorted_keys")

local lists = {}

---Each list takes a pass over all the items.
local MOST_USERS_SCORED = 2000

---@param fit sgbl.FittedFactors
---@param id string
---@return sgbl.Array mask over the items
local function is_unrated(fit, id)
  local row = fit.rater_index[id]
  return (row and fit.rated[row] or array.zeros(#fit.items)):eq(0)
end

---@param fit sgbl.FittedFactors
---@param id string of the user
---@param options table
---@return sgbl.Recommendation[]
function lists.best_items(fit, id, options)
  local items = options.include_rated and array.range(#fit.items) or is_unrated(fit, id):find()
  local list = {}
  if #items == 0 then
    return list
  end
  local users = array.ones(#items) * (fit.user_index[id] or 0)
  local prediction = predict.pairs(fit, users, items, options)
  -- Ranked before clipping, which would tie the best.
  local order = prediction[options.by]:argsort({ descending = true })
  if options.clip then
    predict.clip(fit, prediction)
  end
  for place = 1, math.min(options.count, #items) do
    local row = order[place]
    list[place] = { item = fit.items[items[row]] }
    for _, name in ipairs({ "mean", "sd", "lower", "upper" }) do
      list[place][name] = prediction[name] and prediction[name][row]
    end
  end
  return list
end

---The likes of each user, as a set of items, less those that lists leave out.
---@param fit sgbl.FittedFactors
---@param likes sgbl.RatingParts
---@return table<string, table<string, true>>
local function new_likes(fit, likes)
  local wanted = {}
  for row, code in ipairs(likes.user_codes) do
    local id, item = likes.users[code], likes.items[likes.item_codes[row]]
    local rater, col = fit.rater_index[id], fit.item_index[item]
    if not (rater and col and fit.rated:get(rater, col) ~= 0) then
      wanted[id] = wanted[id] or {}
      wanted[id][item] = true
    end
  end
  return wanted
end

---@param fit sgbl.FittedFactors
---@param likes sgbl.RatingParts
---@param count integer the length of a list
---@return table the fields of an sgbl.RatingScore that only likes have
function lists.score(fit, likes, count)
  local wanted = new_likes(fit, likes)
  local users, recalls, baselines = sorted_keys(wanted), {}, {}
  local by_popularity = fit.rated:sum({ over = "rows" }):argsort({ descending = true })
  for place = 1, #users, math.max(math.ceil(#users / MOST_USERS_SCORED), 1) do
    local id, found, popular_found = users[place], 0, 0
    for _, entry in ipairs(lists.best_items(fit, id, { count = count, by = "mean" })) do
      found = found + (wanted[id][entry.item] and 1 or 0)
    end
    local popular = by_popularity:take(is_unrated(fit, id):take(by_popularity):find())
    for rank = 1, math.min(count, #popular) do
      popular_found = popular_found + (wanted[id][fit.items[popular[rank]]] and 1 or 0)
    end
    local most = math.min(count, #sorted_keys(wanted[id]))
    recalls[#recalls + 1], baselines[#baselines + 1] = found / most, popular_found / most
  end
  if #recalls == 0 then
    return { users = 0 }
  end
  local values = array.vector(recalls)
  return {
    users = #values,
    recall = values:mean(),
    recall_stderr = predict.standard_error(values),
    popular_recall = array.vector(baselines):mean(),
  }
end

return lists

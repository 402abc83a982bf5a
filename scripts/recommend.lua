-- Fits a matrix factorization to a file of ratings or of likes, and recommends items.
local Report = require("lib.report")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local model_file = require("lib.model_file")
local rating_file = require("lib.rating_file")

local FORMAT = 2
local HAS_INTERVALS = { gibbs = true, sgld = true }
local HEADINGS = { map = "expected ratings", als = "scores" }

---An id may hold a comma, so the flag is repeated for several.
---@type FlagValue
local ID = {
  placeholder = "ID",
  expected = "an id",
  adds_up = true,
  read = function(text)
    return text ~= "" and { text } or nil
  end,
}

local options = inputs.parse("recommend", "Recommends items by matrix factorization.", {
  inputs.file_flag("A user, an item and a rating on each line. Without ratings, they are likes."),
  rating_file.COLUMNS_FLAG,
  { "--test", flags.SHARE_OR_ZERO, "The share of the ratings to hold out.", default = 0.1 },
  {
    "--duplicates",
    flags.one_of("last", "mean", "keep", "error"),
    "What counts if a user rated an item twice.",
    otherwise = "last",
  },
  {
    "--method",
    flags.one_of("gibbs", "sgld", "map", "als"),
    "Draw from the posterior, find its mode, or rank from likes.",
    otherwise = "gibbs, or als for likes",
  },
  { "--rank", flags.integer_from(0), "Factors of each user and item.", default = 20 },
  {
    "--epochs",
    flags.COUNT,
    "Passes over the ratings.",
    otherwise = "500; sgld 600; map 100; als 12",
  },
  {
    "--titles",
    flags.FILE,
    "An item and its title on each line.",
    otherwise = "none, or the model's",
    with_load = true,
  },
  { "--user", ID, "Whom to advise; may be repeated.", otherwise = "the first", with_load = true },
  { "--count", flags.COUNT, "Items in each list.", default = 10, with_load = true },
  {
    "--by",
    flags.one_of("mean", "lower", "upper"),
    "What orders a list: the mean, or an end of its 90% interval.",
    default = "mean",
    with_load = true,
  },
})

---@param seed integer
---@return sgbl.Ratings
local function generate(seed)
  local users, items, rank, rng = 200, 150, 3, sgbl.rng({ seed, "ratings" })
  local tastes = 0.4 * rng:normal(users, rank) * rng:normal(rank, items) + 0.4 * rng:normal(items)
  local cells = rng:permutation(users * items, users * 30)
  local stars = (3.3 + tastes:flatten():take(cells) + 0.5 * rng:normal(#cells)):round():clamp(1, 5)
  return sgbl.ratings({
    user = (cells - 1) // items + 1,
    item = (cells - 1) % items + 1,
    rating = stars,
  })
end

---@return table<string, string>?
local function read_titles()
  local given = { encoding = options.read.encoding }
  return options.titles and inputs.load(options.titles, { format = "titles" }, given)
end

---@param title string
---@param model sgbl.Factorization
---@param ratings sgbl.Ratings
local function print_score(title, model, ratings)
  local score = model:score(ratings, { count = options.count })
  local text = ("%s: %d %s, %d of unseen users or items"):format(
    title,
    score.rows,
    score.rmse and "ratings" or "likes",
    score.unseen
  )
  if score.rmse then
    text = ("%s. RMSE %.4f +- %.4f"):format(text, score.rmse, score.rmse_stderr)
  elseif score.recall then
    local format = "%s. Recall of lists of %d: %.3f +- %.3f; of the most liked items: %.3f"
    text =
      format:format(text, options.count, score.recall, score.recall_stderr, score.popular_recall)
  end
  local intervals = score.coverage
    and ("; 90%% intervals cover %.1f%%"):format(100 * score.coverage)
  print(text .. (intervals or ""))
end

---@param method string
local function check_order(method)
  if not HAS_INTERVALS[method] and options.by ~= "mean" then
    inputs.refuse("--by %s needs the intervals of --method gibbs, and so ratings", options.by)
  end
end

---@param ratings sgbl.Ratings
---@return boolean
local function are_equal(ratings)
  return ratings.values:min() == ratings.values:max()
end

---@return string?
local function advise_on_likes()
  return options.method == "als" and " (--columns USER,ITEM passes over ratings)" or nil
end

---@return table stored
local function fit()
  check_order(options.method or "gibbs")
  local titles = read_titles()
  if not options.file then
    inputs.note("no file was given, so these ratings are generated")
  end
  local all = options.file and rating_file.read(options) or generate(options.seed)
  print(all)
  local train, test = all, nil
  if options.test > 0 then
    train, test = all:split({ held_out = options.test, seed = options.seed })
  end
  local model = sgbl.models.matrix_factorization({ rank = options.rank, seed = options.seed })
  local ok, result = pcall(model.fit, model, train, {
    method = options.method,
    epochs = options.epochs,
    checkpoint = inputs.checkpoint(options),
  })
  if not ok then
    inputs.refuse_error(result, advise_on_likes)
  end
  check_order(model.method)
  -- Its warnings have been shown already.
  print((tostring(result):match("[^\n]*")))
  if test and are_equal(train) == are_equal(all) then
    print_score("Held out", model, test)
  end
  local stored = { model = model:exclude(all), titles = titles }
  model_file.save(options, stored, FORMAT)
  return stored
end

---@param stored table
---@param report Report
local function list_items(stored, report)
  local model, titles = stored.model, stored.titles
  local has_intervals = HAS_INTERVALS[model.method]
  report.columns = has_intervals and { "user", "item", "mean", "lower", "upper" }
    or { "user", "item", model.method == "als" and "score" or "mean" }
  report.columns[#report.columns + 1] = titles and "title" or nil
  local heading = has_intervals and "expected ratings and 90% intervals" or HEADINGS[model.method]
  for _, user in ipairs(options.user or { model.users[1] }) do
    print(("\nFor user %s, %s:"):format(inputs.printable(user), heading))
    local list = model:recommend(user, { count = options.count, by = options.by })
    for _, entry in ipairs(list) do
      entry.user, entry.score, entry.title = user, entry.mean, titles and titles[entry.item] or ""
      local interval = entry.sd and (" (%.2f to %.2f)"):format(entry.lower, entry.upper) or ""
      local name = entry.title ~= "" and entry.title or "item " .. entry.item
      print(("  %.2f%s  %s"):format(entry.mean, interval, inputs.printable(name)))
    end
    report:add({ rows = list })
  end
end

---@param stored table
---@param report Report
local function predict_file(stored, report)
  if options.user then
    inputs.refuse("--load either predicts a file or advises a --user; give one of them")
  end
  local ratings = rating_file.read(options, stored)
  local model, is_ranking = stored.model, stored.model.method == "als"
  local rated = inputs.rows_to_score(ratings.values)
  ratings.values = sgbl.where(ratings.values:isfinite(), ratings.values, 0)
  local scored = rated and ratings:take(rated)
  if scored and (is_ranking and are_equal(scored) or not is_ranking and not ratings.are_likes) then
    print_score(inputs.printable(options.file), model, scored)
  end
  local guess = model:predict(ratings)
  report:save_rows({
    { "row", sgbl.range(#ratings) },
    { "user", ratings.user_codes, levels = ratings.users },
    { "item", ratings.item_codes, levels = ratings.items },
    { "seen", guess.is_seen },
    { is_ranking and "score" or "mean", guess.mean },
    guess.sd and { "sd", guess.sd },
  })
end

local report <close> = Report.new(options, {}, 1, { [".png"] = true, ["_rows.csv"] = true })
if not options.load then
  list_items(fit(), report)
  return
end

local stored = model_file.load(options, { model = "sgbl.Factorization" }, FORMAT)
if stored.held_out then -- format 1 kept them apart from the model
  stored.model:exclude(stored.held_out)
end
if options.file then
  predict_file(stored, report)
else
  check_order(stored.model.method)
  stored.titles = read_titles() or stored.titles
  list_items(stored, report)
end

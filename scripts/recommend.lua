-- Fits a matrix factorization to a file of ratings, and recommends items with intervals.
local Report = require("lib.report")
local flags = require("lib.flags")
local inputs = require("lib.inputs")
local log = require("sgbl.log")
local model_file = require("lib.model_file")
local rating_file = require("lib.rating_file")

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
  inputs.file_flag("A user, an item and a rating on each line."),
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
    flags.one_of("sgld", "map"),
    "Draw from the posterior, or find its mode.",
    default = "sgld",
  },
  { "--rank", flags.integer_from(0), "Factors of each user and item.", default = 20 },
  { "--epochs", flags.COUNT, "Passes over the ratings.", otherwise = "600, or 100 for map" },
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
  return options.titles and inputs.load(options.titles, { format = "titles" })
end

---@param title string
---@param score sgbl.RatingScore
local function print_score(title, score)
  local text = "%s: %d ratings, %d of unseen users or items. RMSE %.4f +- %.4f"
  local intervals = score.coverage
    and ("; 90%% intervals cover %.1f%%"):format(100 * score.coverage)
  print(
    text:format(title, score.rows, score.unseen, score.rmse, score.rmse_stderr) .. (intervals or "")
  )
end

---@param method string
local function check_order(method)
  if method == "map" and options.by ~= "mean" then
    inputs.refuse("--by %s needs the intervals of --method sgld", options.by)
  end
end

---@return table stored
local function fit()
  check_order(options.method)
  local stored = { titles = read_titles() }
  local train
  if options.file then
    train, stored.columns = rating_file.read(options)
  else
    log.info("no file was given, so these ratings are generated")
    train = generate(options.seed)
  end
  print(train)
  if options.test > 0 then
    train, stored.held_out = train:split({ held_out = options.test, seed = options.seed })
  end
  stored.model = sgbl.models.matrix_factorization({ rank = options.rank, seed = options.seed })
  local run =
    { method = options.method, epochs = options.epochs, checkpoint = inputs.checkpoint(options) }
  -- Its warnings have been shown already.
  print((tostring(stored.model:fit(train, run)):match("[^\n]*")))
  if stored.held_out then
    print_score("Held out", stored.model:score(stored.held_out))
  end
  model_file.save(options, stored)
  return stored
end

---The model leaves out what the user rated in training, and this what they rated in the test set.
---@param model sgbl.Factorization
---@param user string
---@param test? sgbl.Ratings
---@return table[]
local function advise(model, user, test)
  local is_rated, held_out, list = {}, 0, {}
  for row = 1, test and #test or 0 do
    if test and test.users[test.user_codes[row]] == user then
      is_rated[test.items[test.item_codes[row]]], held_out = true, held_out + 1
    end
  end
  for _, entry in
    ipairs(model:recommend(user, { count = options.count + held_out, by = options.by }))
  do
    if #list < options.count and not is_rated[entry.item] then
      list[#list + 1] = entry
    end
  end
  return list
end

---@param stored table
---@param report Report
local function list_items(stored, report)
  local model, titles = stored.model, stored.titles
  local has_intervals = model.method == "sgld"
  report.columns = has_intervals and { "user", "item", "mean", "lower", "upper" }
    or { "user", "item", "mean" }
  report.columns[#report.columns + 1] = titles and "title" or nil
  for _, user in ipairs(options.user or { model.users[1] }) do
    local intervals = has_intervals and " and 90% intervals" or ""
    print(("\nFor user %s, expected ratings%s:"):format(inputs.printable(user), intervals))
    local list = advise(model, user, stored.held_out)
    for _, entry in ipairs(list) do
      entry.user, entry.title = user, titles and titles[entry.item] or ""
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
  print_score(inputs.printable(options.file), stored.model:score(ratings))
  local guess = stored.model:predict(ratings)
  report:save_rows({
    { "row", sgbl.range(#ratings) },
    { "user", ratings.user_codes, levels = ratings.users },
    { "item", ratings.item_codes, levels = ratings.items },
    { "seen", guess.is_seen },
    { "mean", guess.mean },
    guess.sd and { "sd", guess.sd },
  })
end

local report <close> = Report.new(options, {}, 1, { [".png"] = true, ["_rows.csv"] = true })
if not options.load then
  list_items(fit(), report)
  return
end

local stored = model_file.load(options, { model = "sgbl.Factorization" })
if options.file then
  predict_file(stored, report)
else
  check_order(stored.model.method)
  stored.titles = read_titles() or stored.titles
  list_items(stored, report)
end

-- Fits a matrix factorization to a file of ratings, and recommends items with intervals.
--
--   sgbl scripts/recommend.lua ratings.csv --user 1
local Report = require("lib.report")
local argparse = require("argparse")
local flags = require("lib.flags")
local fs = require("sgbl.native.fs")
local inputs = require("lib.inputs")
local log = require("sgbl.log")

local USUAL_TITLES = { "movies.csv", "movies.dat", "u.item" }

---@return table
local function parse()
  local description = "Fits a matrix factorization and recommends items, with 90% intervals."
  local parser = argparse("sgbl scripts/recommend.lua", description):help_max_width(80)
  parser
    :argument("file", "User, item and rating on each line. Without it, ratings are generated.")
    :args("?")
  parser:option("--titles", "Item and title on each line. (default: MovieLens', beside the file)")
  parser:option("--user", "Whom to advise; may be repeated. (default: the first)"):count("*")
  parser:option("--count", "Items in a list.", "10"):convert(flags.integer_from("--count", 1))
  parser:option("--by", "The order of a list.", "mean"):choices({ "mean", "lower", "upper" })
  parser:option("--method", "Posterior or mode.", "sgld"):choices({ "sgld", "map" })
  parser:option("--rank", "Factors.", "20"):convert(flags.integer_from("--rank", 0))
  parser
    :option("--epochs", "Passes over the ratings. (default: 600, or 100 for map)")
    :convert(flags.integer_from("--epochs", 1))
  parser
    :option("--test", "Share of the ratings held out to score the fit; 0 uses all.", "0.1")
    :convert(inputs.share("--test"))
  parser
    :option("--columns", "Names or numbers of the user's, item's and rating's columns.")
    :args(3)
    :argname({ "USER", "ITEM", "RATING" })
  parser
    :option("--duplicates", "For an item that one user rated twice. (default: last)")
    :choices({ "last", "mean", "keep", "error" })
  parser:option("--save", "Store the model in this .npz file.")
  parser:option("--load", "Advise from a stored model, and fit nothing.")
  local options = inputs.parse(parser, "recommend")
  if options.method == "map" and options.by ~= "mean" then
    parser:error("--by " .. options.by .. " needs the intervals of --method sgld")
  elseif options.load and options.file then
    parser:error("--load fits nothing, so it takes no file of ratings")
  elseif options.save and not options.save:find("%.npz$") then
    parser:error("--save takes a name that ends in .npz")
  end
  return options
end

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

---@param options table
---@return sgbl.Ratings
local function read_ratings(options)
  if not options.file then
    log.info("no file was given, so these ratings are generated")
    return generate(options.seed)
  end
  local reading = { format = "ratings", duplicates = options.duplicates }
  for place, role in ipairs(options.columns and { "user", "item", "rating" } or {}) do
    reading[role] = inputs.column(options.columns[place])
  end
  return inputs.load(options.file, reading, options.read)
end

---@param options table
---@return table<string, string>?
local function read_titles(options)
  local path = options.titles
  for _, name in ipairs(options.file and USUAL_TITLES or {}) do
    local beside = options.file:gsub("[^/]*$", "") .. name
    path = path or fs.exists(beside) and beside or nil
  end
  return path and inputs.load(path, { format = "titles" })
end

---@param score sgbl.RatingScore
local function print_score(score)
  local text = "Held out: %d ratings, %d of unseen users or items. RMSE %.4f +- %.4f"
  local intervals = score.coverage
    and ("; 90%% intervals cover %.1f%%"):format(100 * score.coverage)
  print(text:format(score.rows, score.unseen, score.rmse, score.rmse_stderr) .. (intervals or ""))
end

---@param options table
---@return sgbl.Factorization
---@return sgbl.Ratings? test
local function fit(options)
  local train, test = read_ratings(options), nil
  print(train)
  if options.test > 0 then
    train, test = train:split({ held_out = options.test, seed = options.seed })
  end
  local model = sgbl.models.matrix_factorization({ rank = options.rank, seed = options.seed })
  local run =
    { method = options.method, epochs = options.epochs, checkpoint = inputs.checkpoint(options) }
  -- Its warnings have been shown already.
  print((tostring(model:fit(train, run)):match("[^\n]*")))
  if test then
    print_score(model:score(test))
  end
  return model, test
end

---@param path string
---@return sgbl.Factorization
local function load_model(path)
  local model = inputs.load(path)
  if not tostring(model):find("^sgbl%.Factorization") then
    inputs.refuse("%s holds no matrix factorization", path)
  end
  return model
end

---The model leaves out what the user rated in training, and this what they rated in the test set.
---@param model sgbl.Factorization
---@param user string
---@param test? sgbl.Ratings
---@param options table
---@return table[]
local function advise(model, user, test, options)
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

local options = parse()
local titles = read_titles(options)
local report <close> = Report.new(options, {}, 1)
local model, test
if options.load then
  model = load_model(options.load)
else
  inputs.check_writable(options.save)
  model, test = fit(options)
end
if options.save then
  sgbl.save(options.save, model)
  print("Model: " .. options.save)
end

local has_intervals = model.method == "sgld"
report.columns = has_intervals and { "user", "item", "mean", "lower", "upper" }
  or { "user", "item", "mean" }
report.columns[#report.columns + 1] = titles and "title" or nil
for _, user in ipairs(#options.user > 0 and options.user or { model.users[1] }) do
  print(
    ("\nFor user %s, expected ratings%s:"):format(
      user,
      has_intervals and " and 90% intervals" or ""
    )
  )
  local list = advise(model, user, test, options)
  for _, entry in ipairs(list) do
    entry.user, entry.title = user, titles and titles[entry.item] or ""
    local interval = entry.sd and (" (%.2f to %.2f)"):format(entry.lower, entry.upper) or ""
    local name = entry.title ~= "" and entry.title or "item " .. entry.item
    print(("  %.2f%s  %s"):format(entry.mean, interval, inputs.printable(name)))
  end
  report:add({ rows = list })
end

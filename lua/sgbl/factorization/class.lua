---Matrix factorization of ratings.
local array = require("sgbl.array")
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local fitted = require("sgbl.factorization.fitted")
local identity = require("sgbl.loop.identity")
local ids = require("sgbl.ratings.ids")
local join = require("sgbl.base.join")
local lists = require("sgbl.factorization.lists")
local log = require("sgbl.log")
local predict = require("sgbl.factorization.predict")
local ratings_class = require("sgbl.ratings.class")
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")

local SETTINGS = {
  rank = { check.integer_from(0, 1000), default = 20 },
  noise = { check.one_of("by_user", "shared") },
  noise_sd = { check.positive },
  bias_sd = { check.positive },
  factor_sd = { check.positive },
  seed = { check.seed },
}

---A rating is the mean of all, plus a bias of its user and one of its item, plus the dot product
---of their factors, plus normal noise. For likes, that sum is a score that ranks the items.
---@class sgbl.Factorization
---@field rank integer factors of each user and item
---@field method? "gibbs"|"sgld"|"map"|"als" of the latest fit
---@field draws integer how many it holds: 0 before a fit, and 1 after MAP or ALS
---@field users string[] a copy of the ids, in the order of the rows of a `draw`
---@field items string[] likewise
---@field reading? table how the training ratings' file was read, for the option `like` of sgbl.load
---@field ratings? sgbl.Ratings those of training, if its file is of the first release.
---Saving leaves them out
local Factorization = { __name = "sgbl.Factorization", __kind = "factorization" }

local is_factorization = check.instance_of(Factorization)

---@type table<table, { settings: sgbl.FactorizationOptions, fit?: sgbl.FittedFactors }>
local private = setmetatable({}, { __mode = "k" })

---@param caller string
---@param model any
---@return { settings: sgbl.FactorizationOptions, fit?: sgbl.FittedFactors }
local function own(caller, model)
  check.argument(caller, "self", model, is_factorization)
  if not private[model] then
    check.fail(caller, "self was not made by sgbl.models.matrix_factorization")
  end
  return private[model]
end

---@param caller string
---@param model any
---@return sgbl.FittedFactors
local function fit_of(caller, model)
  local fit = own(caller, model).fit
  if not fit then
    check.fail(caller, "the model has not been fitted")
  end
  return fit --[[@as sgbl.FittedFactors]]
end

---@param key any
---@return any
function Factorization:__index(key)
  local parts = private[self]
  local fit = parts and parts.fit
  if key == "users" or key == "items" then
    return deep_copy(fit and fit[key] or {})
  elseif key == "reading" then
    return fit and deep_copy(fit.reading)
  elseif key == "ratings" then
    local ratings = fit and deep_copy(fit.ratings)
    return ratings and ratings_class.new(ratings)
  elseif key == "draws" then
    return fit and #fit.draws or 0
  elseif key == "method" then
    return fit and fit.method
  end
  return key == "rank" and parts and parts.settings.rank or Factorization[key]
end
strict.guard(Factorization)

---@return string
function Factorization:__tostring()
  local fit, status = own("Factorization", self).fit, "not fitted"
  if fit then
    local held = fit.method == "als" and "a ranking"
      or fit.method == "map" and "the mode"
      or ("%d draws"):format(#fit.draws)
    status = ("%s for %d users and %d items"):format(held, #fit.users, #fit.items)
  end
  return ("sgbl.Factorization of rank %d: %s"):format(self.rank, status)
end

---@class sgbl.FactorizationFitOptions
---@field method? "gibbs"|"sgld"|"map"|"als" draws from the posterior, exact or by minibatches; its
---mode by SGD; or a ranking from likes (default "gibbs"; "als" if all ratings are equal; "sgld"
---with `step_size`, `batch_size` or a checkpoint of SGLD)
---@field epochs? integer passes over the ratings (default 500 for Gibbs, 600 for SGLD, 100 for MAP,
---12 for ALS)
---@field iterations? integer the same in steps, warm-up included. A step of Gibbs or ALS is an
---epoch (default: from `epochs`)
---@field implicit? boolean Gibbs: also learn from who rated what (default true)
---@field warmup? integer Gibbs and SGLD: steps before the draws (default 200 epochs, or a third of
---the run)
---@field draws? integer Gibbs and SGLD: how many to keep (default 100; Gibbs keeps down to 25 where
---they would take over 1 GiB)
---@field thin? integer Gibbs and SGLD: steps from one draw to the next (default 3 and 4 epochs)
---@field batch_size? integer SGLD and MAP: ratings in a step (default a twentieth, up to 5000)
---@field step_size? number SGLD: the steps of one epoch together, under a mass that is the
---curvature (default 0.6)
---@field learning_rate? number MAP: 1 makes an epoch about one diagonal Newton step (default 0.5)
---@field decay? number MAP: epoch e, from 0, has learning_rate * (1 + e / decay_offset) ^ -decay
---(default 1)
---@field decay_offset? number MAP (default 20)
---@field seed? sgbl.Seed (default: the model's, else drawn and logged)
---@field on_step? fun(iteration: integer, model: sgbl.Factorization): boolean? called after each
---epoch, with the model as it then is; false stops the run
---@field checkpoint? string a file to resume from and to write
---@field checkpoint_every? integer iterations between checkpoints (default: one a minute)

---Fits the model from a fresh start. After Ctrl-C the model has the draws so far.
---```lua
---local ratings = sgbl.ratings({ user = { 1, 1, 2 }, item = { 7, 8, 7 }, rating = { 4, 2, 5 } })
---local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
---print(model:fit(ratings, { method = "map", epochs = 5 }))
---```
---@param ratings sgbl.Ratings
---@param options? sgbl.FactorizationFitOptions
---@return sgbl.FactorizationFit
function Factorization:fit(ratings, options)
  local parts = own("Factorization:fit", self)
  ratings_class.check("Factorization:fit", "the ratings", ratings)
  local run = require("sgbl.factorization.fit")
  local function publish(fit)
    parts.fit = fit
  end
  return run(self, parts.settings, ratings:state(), options, publish, identity.defaults(SETTINGS))
end

local PAIR_RULE = { check.either(ids.rule, ids.list_rule), required = true }

---@param caller string
---@param fit sgbl.FittedFactors
---@param given any
---@return sgbl.Array users
---@return sgbl.Array items
local function codes_of(caller, fit, given)
  if ratings_class.rule.accepts(given) then
    ratings_class.check_parts(caller, given)
    return ids.recode(given.users, given.user_codes, fit.user_index),
      ids.recode(given.items, given.item_codes, fit.item_index)
  end
  check.argument(caller, "the pairs", given, check.table)
  local given_ids = check.options(caller, given, { user = PAIR_RULE, item = PAIR_RULE })
  local codes = {}
  for role, index in pairs({ user = fit.user_index, item = fit.item_index }) do
    local list = type(given_ids[role]) == "string" and { given_ids[role] } or given_ids[role]
    local known, places = ids.encode(caller, role, list)
    codes[role] = ids.recode(known, places, index)
  end
  local users, items = codes.user, codes.item
  if type(given_ids.user) == "string" then
    users = array.ones(#items) * users[1]
  elseif type(given_ids.item) == "string" then
    items = array.ones(#users) * items[1]
  end
  if #users ~= #items or #users == 0 then
    check.fail(caller, "expected as many users as items, and some; got %d and %d", #users, #items)
  end
  return users, items
end

local PREDICT_RULES = {
  level = { check.proper_share, default = 0.9 },
  include_noise = { check.boolean, default = true },
  clip = { check.boolean, default = true },
}

---@class sgbl.RatingPredictOptions
---@field level? number the probability of an interval (default 0.9)
---@field include_noise? boolean false gives the uncertainty of the expected rating, not of a new
---rating (default true)
---@field clip? boolean hold means and intervals to the range of the training ratings (default true)

---One value for each pair. Only Gibbs and SGLD give `sd`, `lower` and `upper`.
---@class sgbl.RatingPrediction
---@field mean sgbl.Array for likes, a score that is higher for a likelier one
---@field sd? sgbl.Array
---@field lower? sgbl.Array the interval is that of a normal with this mean and sd
---@field upper? sgbl.Array
---@field is_seen sgbl.Array a mask: whether training had both the user and the item

---@param caller string
---@param fit sgbl.FittedFactors
---@param given any
---@param chosen table
---@return sgbl.RatingPrediction
local function predict_pairs(caller, fit, given, chosen)
  local users, items = codes_of(caller, fit, given)
  local prediction = predict.pairs(fit, users, items, chosen)
  return chosen.clip and predict.clip(fit, prediction) or prediction
end

---Predicts ratings, averaged over the draws. A user or an item that training did not see is taken
---to be a new one of the population, which widens the interval.
---```lua
---local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
---model:fit(sgbl.ratings({ user = { 1, 2 }, item = { 7, 8 }, rating = { 4, 2 } }), { draws = 40 })
---local prediction = model:predict({ user = 1, item = { 8, "new" } }, { level = 0.8 })
---print(prediction.mean, prediction.lower, prediction.upper)
---```
---@param wanted sgbl.Ratings|table or `{ user =, item = }`, each an id or a list of them
---@param options? sgbl.RatingPredictOptions
---@return sgbl.RatingPrediction
function Factorization:predict(wanted, options)
  local caller = "Factorization:predict"
  local fit, chosen = fit_of(caller, self), check.options(caller, options, PREDICT_RULES)
  return predict_pairs(caller, fit, wanted, chosen)
end

---@class sgbl.RatingScore
---@field rows integer the ratings that were scored
---@field unseen integer ratings whose user or item training did not see; they count like the rest
---@field rmse? number none for likes, as for the next four
---@field rmse_stderr? number as if the errors were independent
---@field mae? number
---@field coverage? number the share of the ratings inside their intervals; none for MAP
---@field width? number the mean length of those intervals
---@field users? integer for likes: up to 2000 of those with new ones, whose lists were scored
---@field recall? number the mean of the new likes in a list over the most that it could hold
---@field recall_stderr? number
---@field popular_recall? number the same for lists of the most liked items

---@class sgbl.RatingScoreOptions: sgbl.RatingPredictOptions
---@field count? integer for likes: the length of a list (default 10)

local LIST_RULES = join(PREDICT_RULES, { count = { check.count, default = 10 } })

---Compares predictions with held-out ratings, or lists with held-out likes.
---```lua
---local ratings = sgbl.ratings({ user = { 1, 1, 2 }, item = { 7, 8, 7 }, rating = { 4, 2, 5 } })
---local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
---model:fit(ratings:take({ 1, 2 }), { method = "map", epochs = 5 })
---print(model:score(ratings:take({ 3 })).rmse)
---```
---@param ratings sgbl.Ratings
---@param options? sgbl.RatingScoreOptions
---@return sgbl.RatingScore
function Factorization:score(ratings, options)
  local caller = "Factorization:score"
  check.argument(caller, "the ratings", ratings, ratings_class.rule)
  local fit, chosen = fit_of(caller, self), check.options(caller, options, LIST_RULES)
  local prediction, values = predict_pairs(caller, fit, ratings, chosen), ratings.values
  if fit.method == "als" and values:min() < values:max() then
    check.fail(caller, "the model was fitted to likes, but these ratings differ: leave them out")
  elseif fit.method ~= "als" and ratings.are_likes then
    check.fail(caller, "these pairs have no ratings to compare the predictions with")
  end
  local score = fit.method == "als" and lists.score(fit, ratings, chosen.count)
    or predict.score(prediction, values)
  score.rows, score.unseen = #values, #values - prediction.is_seen:count_nonzero()
  return strict.record("sgbl.RatingScore", score)
end

---Keeps these pairs out of later lists, as those of training are. Nothing is learned from them.
---```lua
---local ratings = sgbl.ratings({ user = { 1, 2, 1 }, item = { 7, 8, 8 }, rating = { 4, 2, 5 } })
---local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
---model:fit(ratings:take({ 1, 2 }), { method = "map", epochs = 5 })
---print(#model:recommend(1), #model:exclude(ratings):recommend(1))
---```
---@param ratings sgbl.Ratings
---@return sgbl.Factorization self
function Factorization:exclude(ratings)
  local caller = "Factorization:exclude"
  local fit = fit_of(caller, self)
  ratings_class.check(caller, "the ratings", ratings)
  private[self].fit = fitted.excluding(fit, ratings)
  return self
end

---@class sgbl.RecommendOptions
---@field count? integer the length of the list (default 10)
---@field by? "mean"|"lower"|"upper" the order: "lower" favors safe bets, and "upper" items worth
---exploring (default "mean")
---@field include_rated? boolean list what the user has rated too (default false)
---@field level? number the probability of an interval (default 0.9)
---@field include_noise? boolean intervals for a new rating, not the expected one (default false)
---@field clip? boolean hold means and intervals to the range of the training ratings (default true)

---@class sgbl.Recommendation
---@field item string
---@field mean number for likes, a score
---@field sd? number only after Gibbs or SGLD
---@field lower? number
---@field upper? number

local RECOMMEND_RULES = join(LIST_RULES, {
  by = { check.one_of("mean", "lower", "upper"), default = "mean" },
  include_rated = { check.boolean, default = false },
  include_noise = { check.boolean, default = false },
})

---The items that a user is expected to rate highest, best first. For a user that training did not
---see, they are those of the population, and a message says so.
---```lua
---local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
---model:fit(sgbl.ratings({ user = { 1, 2 }, item = { 7, 8 }, rating = { 4, 2 } }), { draws = 40 })
---local best = model:recommend(1, { count = 5 })[1]
---print(best.item, best.mean, best.lower, best.upper)
---```
---@param user sgbl.Id
---@param options? sgbl.RecommendOptions
---@return sgbl.Recommendation[]
function Factorization:recommend(user, options)
  local caller = "Factorization:recommend"
  local fit, chosen = fit_of(caller, self), check.options(caller, options, RECOMMEND_RULES)
  local id = check.argument(caller, "the user", user, ids.rule)
  if not fitted.SAMPLERS[fit.method] and chosen.by ~= "mean" then
    check.fail(caller, 'by = "%s" needs intervals: fit ratings with method = "gibbs"', chosen.by)
  elseif not fit.user_index[id] then
    log.info("%s: user %s has no ratings in training, so the list is not personal", caller, id)
  end
  return lists.best_items(fit, id, chosen)
end

---In the units of the ratings, with rows in the order of the model's `users` and `items`.
---@class sgbl.FactorParameters
---@field mean number of the training ratings
---@field user_bias sgbl.Array
---@field item_bias sgbl.Array
---@field user_factors? sgbl.Array users x rank; none at rank 0
---@field item_factors? sgbl.Array
---@field noise_sd sgbl.Array one for each user

---A copy of one draw. Factors of different draws may be rotated against each other, so average
---what is computed from them, never the factors.
---```lua
---local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
---local ratings = sgbl.ratings({ user = { 1, 2 }, item = { 7, 8 }, rating = { 4, 2 } })
---model:fit(ratings, { method = "map", epochs = 5 })
---print(model:draw().item_factors)
---```
---@param number? integer from 1 to `draws` (default the last)
---@return sgbl.FactorParameters
function Factorization:draw(number)
  local caller = "Factorization:draw"
  local fit = fit_of(caller, self)
  number =
    check.argument(caller, "the draw", number or #fit.draws, check.integer_from(1, #fit.draws))
  local draw, rank = fit.draws[number], private[self].settings.rank
  local values = { mean = fit.center, noise_sd = draw.noise_sds:slice(2):to("double") * fit.scale }
  for role, rows in pairs({ user = draw.users:to("double"), item = draw.items:to("double") }) do
    values[role .. "_bias"] = rows:column(1) * fit.scale
    values[role .. "_factors"] = rank > 0 and rows:t():slice(2):t() * math.sqrt(fit.scale) or nil
  end
  return values
end

---The settings, the draws and who rated what, as `sgbl.save` stores them. It has no rating's value.
---```lua
---print(sgbl.models.matrix_factorization({ rank = 2 }):state().settings.rank)
---```
---@return table
function Factorization:state()
  local parts = own("Factorization:state", self)
  return deep_copy({ settings = parts.settings, fit = parts.fit and fitted.state(parts.fit) })
end

local class = {}

---@param caller string
---@param options any
---@return sgbl.Factorization
function class.new(caller, options)
  local settings = check.options(caller, options, SETTINGS)
  if settings.noise_sd and settings.noise == "by_user" then
    check.fail(caller, 'noise_sd fixes one noise for all users, so leave out noise = "by_user"')
  end
  settings.noise = settings.noise or settings.noise_sd and "shared" or "by_user"
  settings.seed = settings.seed and seeds.copy(settings.seed)
  local model = setmetatable({}, Factorization)
  private[model] = { settings = settings }
  return model
end

---@param caller string
---@param state any whose arrays it takes over
---@return sgbl.Factorization
function class.from_state(caller, state)
  check.argument(caller, "the state", state, check.table)
  local model = class.new(caller, check.argument(caller, "settings", state.settings, check.table))
  private[model].fit = state.fit and fitted.from_state(caller, state.fit, model.rank)
  return model
end

---Takes on a state, and returns the model. One that is not sound changes nothing.
---```lua
---local state = sgbl.models.matrix_factorization({ rank = 2 }):state()
---print(sgbl.models.matrix_factorization():restore(state))
---```
---@param state table
---@return sgbl.Factorization self
function Factorization:restore(state)
  local caller = "Factorization:restore"
  own(caller, self)
  private[self] = private[class.from_state(caller, class.from_state(caller, state):state())]
  return self
end

return class

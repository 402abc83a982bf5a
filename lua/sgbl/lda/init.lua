---Makes the model of `sgbl.models.lda`.
local array_argument = require("sgbl.array.argument")
local check = require("sgbl.check")
local class = require("sgbl.lda.class")
local coerce = require("sgbl.array.coerce")
local model = require("sgbl.lda.model")
local new_rng = require("sgbl.rng").rng
local priors = require("sgbl.lda.priors")
local seeds = require("sgbl.seeds")
local vocabulary = require("sgbl.corpus.vocabulary")

local CALLER = "sgbl.models.lda"
local MOST_TOPICS = 100000

---The first weights are near 1, and differ just enough to tell the topics apart.
local INIT_SHAPE = 100

---@class sgbl.LdaOptions
---@field topics? integer (default: the rows of `init`)
---@field words? integer (default: the size of the vocabulary, or the columns of `init`)
---@field vocabulary? string|string[] the words, or a file of them (default: the corpus's)
---@field alpha? number|number[]|sgbl.Array the Dirichlet prior of a document's topics, for all or
---for each (default: 1 / topics, until "gibbs" learns it)
---@field eta? number the Dirichlet prior of a topic's words (default: 0.5 / sqrt(topics), until
---"gibbs" learns it)
---@field init? sgbl.Array|number[][] weights to start from, topics x words (default: random)
---@field seed? sgbl.Seed (default: drawn and logged)

local RULES = {
  topics = { check.integer_from(1, MOST_TOPICS) },
  words = { check.integer_from(1, 2147483647) },
  vocabulary = { vocabulary.rule },
  alpha = { check.either(model.prior_rule, check.array) },
  eta = { model.prior_rule },
  init = { check.array },
  seed = { check.seed },
}

---@param chosen table
---@return sgbl.Array weights
---@return string[]? names
local function given_weights(chosen)
  local init = coerce(chosen.init)
  local topics, words = chosen.topics or init.rows, chosen.words or init.cols
  if init.is_vector or init.rows ~= topics or init.cols ~= words or topics * words == 0 then
    local format = 'expected a matrix of topics x words as option "init", got %s'
    check.fail(CALLER, format, check.describe(init))
  end
  local weights = init:to("double"):t():set_labels({})
  local totals = weights:sum({ over = "rows" })
  if not (weights:min() >= 0 and totals:min() > 0 and totals:max() < math.huge) then
    check.fail(CALLER, 'each row of option "init" must be finite, at least 0, and not all 0')
  end
  return weights, init.names
end

---@param options any
---@return sgbl.Lda
return function(options)
  local chosen = check.options(CALLER, options, RULES)
  local words = vocabulary.given(CALLER, chosen)
  local weights, names
  if chosen.init then
    weights, names = given_weights(chosen)
  else
    local topics = check.argument(CALLER, 'option "topics"', chosen.topics, RULES.topics[1])
    local rows = chosen.words or words and #words
    if not rows then
      check.fail(CALLER, 'give the option "words", such as the corpus\'s cols, or "vocabulary"')
    end
    chosen.seed = seeds.resolve(CALLER, chosen.seed)
    weights = new_rng(seeds.child(chosen.seed, "lda")):gamma(INIT_SHAPE, INIT_SHAPE, rows, topics)
  end
  local usual, alpha = priors.usual(weights.cols), chosen.alpha
  if alpha and type(alpha) ~= "number" then
    alpha = array_argument(CALLER, 'option "alpha"', alpha):to("double")
  end
  return class.new(CALLER, {
    weights = weights,
    alpha = alpha or usual.alpha,
    eta = chosen.eta or usual.eta,
    automatic = {
      alpha = not alpha and usual.alpha or nil,
      eta = not chosen.eta and usual.eta or nil,
    },
    vocabulary = words or names,
    seed = seeds.copy(chosen.seed),
    is_new = not chosen.init,
  })
end

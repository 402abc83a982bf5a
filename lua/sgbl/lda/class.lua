---Latent Dirichlet allocation as users see it.
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local deep_copy = require("sgbl.base.deep_copy")
local methods = require("sgbl.lda.methods")
local log = require("sgbl.log")
local model = require("sgbl.lda.model")
local perplexity = require("sgbl.lda.perplexity")
local priors = require("sgbl.lda.priors")
local seeds = require("sgbl.seeds")
local source = require("sgbl.lda.source")
local strict = require("sgbl.base.strict")

---Word counts with a row for each document, a streamed corpus, a list or column of texts, or a list
---of lists of words.
---@alias sgbl.Documents sgbl.Array|sgbl.Corpus|number[][]|string[]|string[][]

---A topic model. A column of `weights` is a topic's Dirichlet posterior or, after "gibbs"
---or "sgrld", a multiple of its posterior mean.
---@class sgbl.Lda
---@field weights sgbl.Array words x topics, live and writable
---@field variance? sgbl.Array (internal) words x topics: of the probabilities, after sampling
---@field alpha number|sgbl.Array the Dirichlet prior of a document's topics, for all or each
---@field eta number the Dirichlet prior of a topic's words
---@field automatic table (internal) the priors as sgbl last set them; any other value is the user's
---@field vocabulary? string[]
---@field reading? table how the first fit's file was read, for the option `like` of sgbl.load
---@field seed? sgbl.Seed of the first weights
---@field is_new boolean (internal) the weights are still noise, to which `fit` will add its start
local Lda = { __name = "sgbl.Lda", __kind = "lda" }
Lda.__index = Lda
strict.guard(Lda)

local IS_LDA = check.instance_of(Lda)
local LOCAL_RULES = model.with_local_rules({})

---@param caller string
---@param self any
---@return sgbl.Lda
local function own(caller, self)
  return model.check(caller, check.argument(caller, "self", self, IS_LDA))
end

---Random topics give answers that look like any others.
---@param caller string
---@param self any
---@return sgbl.Lda
local function fitted(caller, self)
  if own(caller, self).is_new then
    log.warn({}, "%s: the model has not been fitted, so its topics are random", caller)
  end
  return self
end

local FIELDS = { "weights", "variance", "alpha", "eta", "vocabulary", "reading", "seed" }

---@param fields table checked
---@return table
local function own_fields(fields)
  local kept = { is_new = fields.is_new == true }
  for _, name in ipairs(FIELDS) do
    kept[name] = fields[name]
  end
  -- A state of the first two formats does not say which priors were given.
  kept.automatic = fields.automatic or priors.usual(fields.weights.cols)
  return kept
end

---A model that takes over these fields.
---@param caller string
---@param fields any
---@return sgbl.Lda
local function new(caller, fields)
  model.check(caller, check.argument(caller, "state", fields, check.table))
  return setmetatable(own_fields(fields), Lda)
end

---@return string
function Lda:__tostring()
  local weights = own("tostring", self).weights
  local format = "LDA with %d topics over %d words (alpha %s, eta %.3g)"
  return format:format(weights.cols, weights.rows, priors.describe(self.alpha), self.eta)
end

---Learns the topics in place, from where they stand: by collapsed Gibbs sampling, stochastic
---variational inference, batch variational Bayes, or stochastic-gradient Riemannian Langevin
---dynamics. The first also learns the priors that you did not give. Empty documents change nothing.
---A model without a vocabulary takes the names of the documents' columns.
---```lua
---local counts = { { 3, 2, 0, 0 }, { 0, 0, 4, 1 }, { 1, 3, 0, 1 } }
---local lda = sgbl.models.lda({ topics = 2, words = 4, seed = 1 })
---print(lda:fit(counts, { method = "gibbs", iterations = 5, seed = 2 }).proportions, lda.alpha)
---print(lda:fit(counts, { method = "svi", iterations = 5, seed = 2 }))
---print(lda:fit(counts, { method = "vb", iterations = 3, validation = counts, seed = 2 }))
---print(lda:fit(counts, { method = "sgrld", iterations = 5, seed = 2 }))
---```
---@param documents sgbl.Documents
---@param options? sgbl.LdaFitOptions
---@return sgbl.LdaFit
function Lda:fit(documents, options)
  return (require("sgbl.lda.fit")(own("Lda:fit", self), documents, options))
end

---@class sgbl.LdaStepOptions: sgbl.LdaLocalOptions
---@field corpus_size integer the documents that the batch stands for
---@field learning_rate number from 0 to 1

local STEP_RULES = model.with_local_rules({
  corpus_size = { check.integer_from(1, 2147483647), required = true },
  learning_rate = { check.probability, required = true },
})

---One update of stochastic variational inference, for a loop of your own.
---```lua
---local lda = sgbl.models.lda({ topics = 2, words = 4, seed = 1 })
---lda:step({ { 3, 2, 0, 0 } }, { corpus_size = 100, learning_rate = 0.1 })
---```
---@param batch sgbl.Array|number[][]|string[]
---@param options sgbl.LdaStepOptions
---@return sgbl.Lda self
function Lda:step(batch, options)
  local caller = "Lda:step"
  local documents = source.to_learn(caller, "batch", own(caller, self), batch)
  local chosen = check.options(caller, options, STEP_RULES)
  if not documents.matrix then
    check.fail(caller, "expected a batch, got a whole corpus; see Corpus:read and Lda:fit")
  elseif documents.filled > 0 then
    local scale = chosen.corpus_size / documents.rows
    model.solve(caller, "svi_step", self, documents.matrix, chosen, scale, chosen.learning_rate)
    self.variance, self.is_new = nil, false
    source.name_words(self, documents)
  end
  return self
end

---@param lda sgbl.Lda
---@return sgbl.Array means words x topics
---@return sgbl.Array totals
local function means_of(lda)
  local totals = lda.weights:sum({ over = "rows" })
  return lda.weights:ediv(totals), totals
end

---@param lda sgbl.Lda
---@param by_word sgbl.Array
---@return sgbl.Array
local function by_topic(lda, by_word)
  return by_word:t():set_labels({ names = lda.vocabulary })
end

---The posterior mean of each topic's word probabilities, topics x words. Rows sum to 1.
---```lua
---print(sgbl.models.lda({ topics = 2, vocabulary = { "ant", "bee", "cod" }, seed = 1 }):topics())
---```
---@return sgbl.Array
function Lda:topics()
  return by_topic(self, (means_of(own("Lda:topics", self))))
end

---The posterior sd of each of those probabilities: over the draws of "gibbs" or "sgrld", or else of
---the variational Dirichlet, which understates it where topics share words.
---```lua
---print(sgbl.models.lda({ topics = 2, words = 3, seed = 1 }):topics_sd())
---```
---@return sgbl.Array
function Lda:topics_sd()
  local variance = own("Lda:topics_sd", self).variance
  if not variance then
    local means, totals = means_of(self)
    variance = means:emul(1 - means):ediv(totals + 1)
  end
  return by_topic(self, variance:sqrt())
end

---The likeliest words of each topic, in falling order: texts, or numbers without a vocabulary.
---```lua
---local lda = sgbl.models.lda({ init = { { 9, 1 }, { 1, 9 } }, vocabulary = { "ant", "bee" } })
---local words, probabilities = lda:top_words(2)
---print(table.concat(words[1], " "), probabilities[1])
---```
---@param count? integer (default 10, or all the words if there are fewer)
---@return (string|integer)[][] words a list for each topic
---@return sgbl.Array probabilities topics x count
function Lda:top_words(count)
  local caller = "Lda:top_words"
  local topics = means_of(fitted(caller, self)):t()
  count = math.min(check.argument(caller, "count", count or 10, check.count), topics.cols)
  local words, probabilities = {}, arrays.zeros(topics.rows, count)
  for topic = 1, topics.rows do
    local order = topics[topic]:argsort({ descending = true }):slice(1, count)
    probabilities[topic]:assign(topics[topic]:take(order))
    words[topic] = {}
    for rank, number in ipairs(order) do
      words[topic][rank] = self.vocabulary and self.vocabulary[number] or math.tointeger(number)
    end
  end
  return words, probabilities
end

---Each document's topic proportions, documents x topics: their variational mean under `topics()`.
---An empty document gets the prior's. Words outside the vocabulary are left out.
---```lua
---local lda = sgbl.models.lda({ init = { { 9, 1 }, { 1, 9 } }, vocabulary = { "ant", "bee" } })
---print(lda:transform({ { 5, 0 }, { 0, 0 } }), lda:transform({ "A bee, another BEE!" }))
---```
---@param documents sgbl.Documents
---@param options? sgbl.LdaLocalOptions
---@return sgbl.Array
function Lda:transform(documents, options)
  local caller = "Lda:transform"
  local given = source.of(caller, "documents", fitted(caller, self), documents)
  local chosen = check.options(caller, options, LOCAL_RULES)
  local proportions = arrays.zeros(given.rows, self.weights.cols)
  for counts, first in source.chunks(given) do
    local part = model.solve(caller, "transform", self, counts, chosen)
    proportions:slice(first, first + part.rows - 1):assign(part)
  end
  return proportions
end

---@class sgbl.LdaPredictOptions
---@field gibbs_steps? integer sweeps over each document; the first half is dropped (default 400)
---@field seed? sgbl.Seed (default: drawn and logged)

local PREDICT_RULES = {
  gibbs_steps = { check.integer_from(2, 2147483647), default = 400 },
  seed = { check.seed },
}

---The posterior mean and sd of each document's topic proportions under `topics()`, by Gibbs
---sampling. It is slower than `transform`, and needs whole counts. Under one seed, a document
---gets the same numbers wherever it stands.
---```lua
---local lda = sgbl.models.lda({ init = { { 9, 1 }, { 1, 9 } } })
---local mean, sd = lda:predict({ { 5, 1 }, { 50, 10 } }, { gibbs_steps = 20, seed = 1 })
---print(mean, sd)
---```
---@param documents sgbl.Documents
---@param options? sgbl.LdaPredictOptions
---@return sgbl.Array mean documents x topics
---@return sgbl.Array sd
function Lda:predict(documents, options)
  local caller = "Lda:predict"
  local given = source.of(caller, "documents", fitted(caller, self), documents)
  local chosen = check.options(caller, options, PREDICT_RULES)
  local seed = seeds.resolve(caller, chosen.seed)
  local mean = arrays.zeros(given.rows, self.weights.cols)
  local sd = mean:copy()
  for counts, first in source.chunks(given) do
    local last = first + counts.rows - 1
    local means, sds = model.call(caller, "predict", self, counts, chosen.gibbs_steps, seed)
    mean:slice(first, last):assign(means)
    sd:slice(first, last):assign(sds)
  end
  return mean, sd
end

---Held-out perplexity by document completion: each document's tokens are split at random, one part
---gives its proportions, and those predict the other. Lower is better, and a model that knows
---nothing scores the size of its vocabulary.
---```lua
---local lda = sgbl.models.lda({ init = { { 9, 1 }, { 1, 9 } } })
---local perplexity, info = lda:perplexity({ { 8, 1 }, { 0, 12 } })
---print(perplexity, info.stderr)
---```
---@param documents sgbl.Documents
---@param options? sgbl.PerplexityOptions
---@return number perplexity
---@return sgbl.PerplexityInfo info
function Lda:perplexity(documents, options)
  local caller = "Lda:perplexity"
  local given = source.of(caller, "documents", own(caller, self), documents)
  local value, info = perplexity.of(self, given, check.options(caller, options, perplexity.rules))
  return value, strict.record("sgbl.PerplexityInfo", info)
end

---The variational lower bound on the log evidence of the documents' token sequences, in nats, with
---`weights` as the topics' Dirichlet and a fresh local step.
---```lua
---print(sgbl.models.lda({ topics = 2, words = 2, seed = 1 }):elbo({ { 8, 1 }, { 0, 12 } }))
---```
---@param documents sgbl.Documents
---@param options? sgbl.LdaLocalOptions
---@return number
function Lda:elbo(documents, options)
  local caller = "Lda:elbo"
  local given = source.of(caller, "documents", own(caller, self), documents)
  if not (self.weights:min() > 0) then -- luacheck: ignore 581
    check.fail(caller, "the weights are no Dirichlet, since some are not above 0")
  end
  return (methods.elbo_of(self, given, check.options(caller, options, LOCAL_RULES)))
end

---The model's fields, as a plain table that shares nothing with it.
---```lua
---print(sgbl.models.lda({ topics = 2, words = 3, seed = 1 }):state().weights)
---```
---@return table
function Lda:state()
  return deep_copy(own_fields(own("Lda:state", self)))
end

---Copies a state into the model, which must have as many words and topics.
---```lua
---local lda = sgbl.models.lda({ topics = 2, words = 3, seed = 1 })
---local before = lda:state()
---lda.weights:fill(1)
---lda:restore(before)
---```
---@param state table
---@return sgbl.Lda self
function Lda:restore(state)
  local caller = "Lda:restore"
  local weights, stored = own(caller, self).weights, deep_copy(own_fields(new(caller, state)))
  if stored.weights.rows ~= weights.rows or stored.weights.cols ~= weights.cols then
    local format = "the state is of an %s, but this is an %s"
    check.fail(caller, format, tostring(new(caller, stored)), tostring(self))
  end
  weights:assign(stored.weights)
  self.variance, self.vocabulary, self.seed = stored.variance, stored.vocabulary, stored.seed
  self.alpha, self.eta, self.is_new = stored.alpha, stored.eta, stored.is_new
  self.reading, self.automatic = stored.reading, stored.automatic
  return self
end

return { new = new }

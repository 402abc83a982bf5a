---Starts each topic of a new model from the corpus's word frequencies and a cluster of documents,
---all topics with the same weight. From noise alone, the first topics to learn the common words
---take every document: true topics are merged, and others stay empty for good.
local arrays = require("sgbl.array")
local cluster = require("sgbl.lda.clusters")
local minibatches = require("sgbl.lda.minibatches")
local native = require("sgbl.native.lda")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")

local LEAST_SAMPLE, LARGEST_SAMPLE, SAMPLE_PER_TOPIC = 1000, 8000, 4

---The weights of the two parts, in units of an average topic's tokens.
local OWN_WEIGHT, SHARED_WEIGHT = 0.5, 0.75

---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param seed sgbl.Seed
return function(lda, documents, seed)
  local words, topics = lda.weights.rows, lda.weights.cols
  local size = math.min(math.max(SAMPLE_PER_TOPIC * topics, LEAST_SAMPLE), LARGEST_SAMPLE)
  local sample = minibatches(documents, size, seeds.child(seed, "start")).at(1)
  lda.is_new = false
  if not sample or sample:sum() == 0 then
    return
  end
  local topic_of = cluster(sample, topics, new_rng(seeds.child(seed, "centers")))
  local rows, cols, counts = native.entries(sample)
  local own = arrays.sparse(words, topics, cols, topic_of:take(rows), counts):to("double")
  local shared, totals = own:sum({ over = "columns" }) / own:sum(), own:sum({ over = "rows" })
  local tokens = documents.tokens / topics
  lda.weights:add_scaled(OWN_WEIGHT * tokens, own:ediv(totals + totals:eq(0), { out = own }))
  lda.weights:add_scaled(SHARED_WEIGHT * tokens, shared:outer(arrays.ones(topics)))
end

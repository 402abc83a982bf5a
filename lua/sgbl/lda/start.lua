---Starts each topic of a new model from a few random documents. From noise alone, words settle in
---whichever topic the first batches happen to favor, and the fit ends worse.
local arrays = require("sgbl.array")
local minibatches = require("sgbl.lda.minibatches")
local native = require("sgbl.native.lda")
local seeds = require("sgbl.seeds")

local DOCUMENTS_PER_TOPIC = 3

---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param seed sgbl.Seed
return function(lda, documents, seed)
  local words, topics = lda.weights.rows, lda.weights.cols
  local batch =
    minibatches(documents, DOCUMENTS_PER_TOPIC * topics, seeds.child(seed, "start")).at(1)
  if batch then
    local rows, cols, counts = native.entries(batch)
    local topic_of_entry = rows - topics * ((rows - 1) / topics):floor()
    lda.weights:add_scaled(
      1,
      arrays.sparse(words, topics, cols, topic_of_entry, counts):to("double")
    )
  end
  lda.is_new = false
end

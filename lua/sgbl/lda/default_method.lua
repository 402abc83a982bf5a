---The method of a fit that names none: Gibbs sampling, unless SVI is better for the time or the
---options are meant for it. The choice rests on counted work, so it is the same on every machine.
local checkpoint = require("sgbl.loop.checkpoint")
local methods = require("sgbl.lda.methods").by_name
local native = require("sgbl.native.lda")

---A sweep's work is its tokens times the topics and this many more. The default run of the most
---work takes about a minute of one core, and that of the slight work about a second.
local TOKEN_COST, MOST_WORK, SLIGHT_WORK = 128, 2e9, 5e7

---The chain keeps 12 bytes for each topic of each document and word.
local MOST_COUNTS = 5e7

---With fewer tokens the chain swaps its topics about, and their averages come out alike.
local LEAST_TOKENS = 1000

---SVI pays for a word of a document once, and the chain for each of its tokens.
local MOST_REPEATS = 10

---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@return boolean
local function suits_gibbs(lda, documents)
  local topics = lda.weights.cols
  local work, counts = documents.tokens * (topics + TOKEN_COST), documents.matrix
  if
    not counts
    or work > MOST_WORK
    or (documents.rows + documents.words) * topics > MOST_COUNTS
  then
    return false
  end
  if documents.tokens < LEAST_TOKENS then
    return false
  end
  local _, _, values = native.entries(counts)
  local has_few_repeats = documents.tokens <= MOST_REPEATS * #values
  return (has_few_repeats or work <= SLIGHT_WORK) and values:floor():eq(values):all()
end

---@param lda sgbl.Lda
---@param documents sgbl.LdaSource
---@param options table not yet checked
---@return "gibbs"|"svi"
return function(lda, documents, options)
  for key in pairs(options) do
    if methods.svi.rules[key] then
      return "svi"
    end
  end
  local path = options.checkpoint
  local stored = type(path) == "string" and checkpoint.read(documents.caller, path)
  if stored then
    return stored.identity.method == '"gibbs"' and "gibbs" or "svi"
  end
  -- A few updates or epochs are a fair run of SVI, but hardly the start of a chain.
  local has_length = options.iterations or options.epochs
  return not has_length and suits_gibbs(lda, documents) and "gibbs" or "svi"
end

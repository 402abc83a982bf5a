-- The chain of collapsed Gibbs sampling against the enumerated posterior of a tiny corpus.
local native = require("sgbl.native.lda_chain")
local oracle = require("support.lda_oracle")

local lda_chain = {}

local DOCUMENTS, ALPHA, ETA = { { 2, 0, 0 }, { 0, 1, 1 }, { 1, 0, 0 } }, { 0.9, 0.5, 1.3 }, 0.6

-- The prior rules out all topics but three, which stand in different lanes and vectors.
local TOPICS, DIGIT_OF = 40, { [2] = 0, [18] = 1, [39] = 2 }

-- Sweeps between the states that are counted, after which they are as good as independent.
local THIN = 4

-- The probability of each of the 243 states.
function lda_chain.posterior(eta)
  local logs = {}
  oracle.each_assignment(DOCUMENTS, #ALPHA, function(by_document, by_topic)
    logs[#logs + 1] = oracle.log_joint(by_document, by_topic, sgbl.vector(ALPHA), eta or ETA)
  end)
  return sgbl.softmax(sgbl.vector(logs))
end

-- How often the chain is in each.
function lda_chain.visits(blocks, draws, seed)
  local weights, alpha = sgbl.ones(3, TOPICS), sgbl.zeros(TOPICS):fill(1e-10)
  for topic, digit in pairs(DIGIT_OF) do
    alpha[topic] = ALPHA[digit + 1]
  end
  local chain = native.new(weights, alpha, ETA, sgbl.matrix(DOCUMENTS):to("sparse"), blocks)
  native.start(weights, alpha, ETA, chain, 1, seed)
  local visits = sgbl.zeros(243):totable()
  for draw = 1, draws do
    for sweep = 1, THIN do
      native.sweep(weights, alpha, ETA, chain, (seed << 40) + THIN * draw + sweep)
    end
    local topics, state = native.get(chain), 0
    for token = #topics, 1, -1 do
      state = 3 * state + DIGIT_OF[topics[token]]
    end
    visits[state + 1] = visits[state + 1] + 1
  end
  return sgbl.vector(visits)
end

-- Pearson's chi-square, as standard deviations above its mean.
function lda_chain.misfit(visits, posterior)
  local expected, degrees = visits:sum() * posterior, #visits - 1
  return (((visits - expected) ^ 2):ediv(expected):sum() - degrees) / math.sqrt(2 * degrees)
end

return lda_chain

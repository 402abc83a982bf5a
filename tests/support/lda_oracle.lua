-- LDA in plain Lua and doubles, straight from the definitions. Documents are lists of counts, and
-- weights are lists by word, then topic.
local oracle = {}

local function log_gamma(x)
  return sgbl.lgamma(sgbl.vector({ x }))[1]
end

local function digamma(x)
  local shifted = 0
  while x < 30 do
    shifted, x = shifted + 1 / x, x + 1
  end
  return math.log(x) - 1 / (2 * x) - 1 / (12 * x ^ 2) + 1 / (120 * x ^ 4) - shifted
end

local function sum(values)
  local total = 0
  for _, value in ipairs(values) do
    total = total + value
  end
  return total
end

local function filled(count, value)
  return sgbl.ones(count):scale(value):totable()
end

-- A prior as a list, from a number or a vector.
local function listed(count, prior)
  return type(prior) == "number" and filled(count, prior) or prior:totable()
end

local function expected_logs(concentration)
  local logs, of_total = {}, digamma(sum(concentration))
  for index, value in ipairs(concentration) do
    logs[index] = digamma(value) - of_total
  end
  return logs
end

-- E log Dirichlet(x | concentration), given E log x.
local function expected_log_density(concentration, logs)
  local total = log_gamma(sum(concentration))
  for index, value in ipairs(concentration) do
    total = total + (value - 1) * logs[index] - log_gamma(value)
  end
  return total
end

-- E log beta, by topic, then word.
function oracle.topic_logs(lda)
  local logs = {}
  for topic, weights in ipairs(lda.weights:t():totable()) do
    logs[topic] = expected_logs(weights)
  end
  return logs
end

local function responsibilities(logs, gamma)
  local theta, shares = expected_logs(gamma), {}
  for word = 1, #logs[1] do
    local scores = {}
    for topic in ipairs(logs) do
      scores[topic] = theta[topic] + logs[topic][word]
    end
    shares[word] = sgbl.softmax(sgbl.vector(scores)):totable()
  end
  return shares
end

-- Updates a document's Dirichlet so many times from equal counts. Returns it, and each word's
-- shares of the topics.
function oracle.local_step(logs, alpha, counts, iterations)
  local gamma = (sgbl.vector(listed(#logs, alpha)) + sum(counts) / #logs):totable()
  for _ = 1, iterations do
    local shares = responsibilities(logs, gamma)
    gamma = listed(#logs, alpha)
    for word, count in ipairs(counts) do
      for topic in ipairs(logs) do
        gamma[topic] = gamma[topic] + count * shares[word][topic]
      end
    end
  end
  return gamma, responsibilities(logs, gamma)
end

-- The ELBO as the sum of its seven expectations, and the expected counts, words x topics.
function oracle.expect(lda, documents, iterations)
  local logs, words, topics = oracle.topic_logs(lda), lda.weights.rows, lda.weights.cols
  local elbo, statistics = 0, sgbl.zeros(words, topics)
  for topic, weights in ipairs(lda.weights:t():totable()) do
    elbo = elbo + expected_log_density(filled(words, lda.eta), logs[topic])
    elbo = elbo - expected_log_density(weights, logs[topic])
  end
  for _, counts in ipairs(documents) do
    local gamma, shares = oracle.local_step(logs, lda.alpha, counts, iterations)
    local theta = expected_logs(gamma)
    elbo = elbo + expected_log_density(listed(topics, lda.alpha), theta)
    elbo = elbo - expected_log_density(gamma, theta)
    for word, count in ipairs(counts) do
      statistics[word]:add_scaled(count, sgbl.vector(shares[word]))
      for topic, share in ipairs(shares[word]) do
        local gain = share > 0 and theta[topic] + logs[topic][word] - math.log(share) or 0
        elbo = elbo + count * share * gain
      end
    end
  end
  return elbo, statistics
end

-- The log probability of a sequence with these counts, under a Dirichlet.
function oracle.log_polya(counts, prior)
  local priors = listed(#counts, prior)
  local total = log_gamma(sum(priors)) - log_gamma(sum(priors) + sum(counts))
  for index, count in ipairs(counts) do
    total = total + log_gamma(priors[index] + count) - log_gamma(priors[index])
  end
  return total
end

-- Calls visit(by_document, by_topic) for each way to give every token a topic, with the counts as
-- matrices of documents x topics and topics x words. The first token's topic changes fastest.
function oracle.each_assignment(documents, topics, visit)
  local tokens = {}
  for row, counts in ipairs(documents) do
    for word, count in ipairs(counts) do
      for _ = 1, count do
        tokens[#tokens + 1] = { row = row, word = word }
      end
    end
  end
  for code = 0, math.tointeger(topics ^ #tokens) - 1 do
    local by_document, by_topic = sgbl.zeros(#documents, topics), sgbl.zeros(topics, #documents[1])
    local rest = code
    for _, token in ipairs(tokens) do
      local topic = rest % topics + 1
      rest = rest // topics
      by_document[token.row][topic] = by_document[token.row][topic] + 1
      by_topic[topic][token.word] = by_topic[topic][token.word] + 1
    end
    visit(by_document, by_topic)
  end
end

-- The log probability of the words and one assignment, with topics and proportions summed out.
function oracle.log_joint(by_document, by_topic, alpha, eta)
  local total = 0
  for _, counts in ipairs(by_document:totable()) do
    total = total + oracle.log_polya(counts, alpha)
  end
  for _, counts in ipairs(by_topic:totable()) do
    total = total + oracle.log_polya(counts, eta)
  end
  return total
end

-- Sparse counts drawn from the model, and its topics x words.
function oracle.planted(seed, documents, topics, words, length)
  local rng = sgbl.rng(seed)
  local truth = rng:dirichlet(filled(words, 0.1), topics)
  local proportions = rng:dirichlet(filled(topics, 0.2), documents)
  return rng:poisson(length * proportions * truth):to("sparse"), truth
end

return oracle

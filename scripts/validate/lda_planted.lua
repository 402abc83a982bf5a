-- Fits LDA to corpora drawn from 10 known topics. For each seed it prints the total variation
-- between the worst recovered topic and its truth: about 0.1 is recovery, 0.4 two topics merged.
-- Then it prints how far the priors that Gibbs sampling learns are from planted ones.
-- Usage: sgbl scripts/validate/lda_planted.lua [SEEDS [METHOD...]]
local TOPICS, WORDS, DOCUMENTS, LENGTH, ETA = 10, 300, 1500, 60, 0.1
local seeds = tonumber(arg[1] or 20)

---@param method string
---@param alpha sgbl.Array
---@param seed integer
---@return sgbl.Lda
---@return sgbl.Array distances planted topics x fitted topics
local function fit_planted(method, alpha, seed)
  local rng = sgbl.rng(seed)
  local truth = rng:dirichlet(ETA * sgbl.ones(WORDS), TOPICS)
  local counts = rng:poisson(LENGTH * rng:dirichlet(alpha, DOCUMENTS) * truth)
  local lda = sgbl.models.lda({ topics = TOPICS, words = WORDS, seed = seed })
  lda:fit(counts, { method = method, seed = seed })
  local distances = sgbl.zeros(TOPICS, TOPICS)
  for topic = 1, TOPICS do
    distances[topic] = (lda:topics() - truth[topic]):abs():sum({ over = "columns" }) / 2
  end
  return lda, distances
end

local methods = arg[2] and { table.unpack(arg, 2) } or { "gibbs", "svi", "vb", "sgrld" }
for _, method in ipairs(methods) do
  io.write(("%-6s"):format(method))
  for seed = 1, seeds do
    local _, distances = fit_planted(method, 0.2 * sgbl.ones(TOPICS), seed)
    io.write((" %.2f"):format(distances:min({ over = "columns" }):max()))
  end
  print()
end

local planted_alpha = sgbl.range(TOPICS) / 25 + 0.04
for seed = 1, seeds do
  local lda, distances = fit_planted("gibbs", planted_alpha, seed)
  local alpha = lda.alpha --[[@as sgbl.Array]]
  local ratios = alpha:take(distances:argmin({ over = "columns" })):ediv(planted_alpha)
  local worst = distances:min({ over = "columns" }):max()
  local format = "seed %d: worst topic %.2f; learned over planted: alpha %.2f to %.2f, eta %.2f"
  print(format:format(seed, worst, ratios:min(), ratios:max(), lda.eta / ETA))
end

-- Fits LDA to corpora drawn from 10 known topics. For each seed it prints the total variation
-- between the worst recovered topic and its truth: about 0.1 is recovery, 0.4 two topics merged.
-- Usage: sgbl scripts/validate/lda_planted.lua [SEEDS [METHOD...]]
local TOPICS, WORDS, DOCUMENTS, LENGTH = 10, 300, 1500, 60

for _, method in ipairs(arg[2] and { table.unpack(arg, 2) } or { "svi", "vb", "sgrld" }) do
  io.write(("%-6s"):format(method))
  for seed = 1, tonumber(arg[1] or 20) do
    local rng = sgbl.rng(seed)
    local truth = rng:dirichlet(0.1 * sgbl.ones(WORDS), TOPICS)
    local counts = rng:poisson(LENGTH * rng:dirichlet(0.2 * sgbl.ones(TOPICS), DOCUMENTS) * truth)
    local lda = sgbl.models.lda({ topics = TOPICS, words = WORDS, seed = seed })
    lda:fit(counts, { method = method, seed = seed })
    local topics, worst = lda:topics(), 0
    for topic = 1, TOPICS do
      worst = math.max(worst, (topics - truth[topic]):abs():sum({ over = "columns" }):min() / 2)
    end
    io.write((" %.2f"):format(worst))
  end
  print()
end

-- The sgbl side of lda.py. Fits a UCI file, saves the topics and alpha, and prints the seconds that
-- making and fitting the model took. Without SWEEPS the fit is the default one.
-- Usage: sgbl lda.lua CORPUS OUT.npz TOPICS SEED [SWEEPS]
local corpus = sgbl.load(arg[1], { format = "uci" })
local topics, seed = tonumber(arg[3]), tonumber(arg[4])

local start = sgbl.clock()
local lda = sgbl.models.lda({ topics = topics, words = corpus.cols, seed = seed })
lda:fit(corpus, { method = arg[5] and "gibbs", iterations = tonumber(arg[5] or ""), seed = seed })
print(sgbl.clock() - start)
sgbl.save(arg[2], { topics = lda:topics(), alpha = sgbl.zeros(topics) + lda.alpha })

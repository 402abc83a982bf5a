-- The sgbl side of lda_svi.py. Fits a UCI file, saves the topics, and prints the seconds that
-- making and fitting the model took.
-- Usage: sgbl lda_svi.lua CORPUS TOPICS SEED OUT.npy [EPOCHS BATCH_SIZE DELAY FORGETTING]
local corpus = sgbl.load(arg[1], { format = "uci" })
local topics, seed = tonumber(arg[2]), tonumber(arg[3])
local model = { topics = topics, words = corpus.cols, seed = seed }
local options = { method = "svi", seed = seed }
if arg[5] then
  model.alpha, model.eta = 1 / topics, 1 / topics
  options.epochs, options.batch_size = tonumber(arg[5]), tonumber(arg[6])
  options.delay, options.forgetting = tonumber(arg[7]), tonumber(arg[8])
  options.local_iterations, options.local_tolerance = 100, 1e-3
end

local start = sgbl.clock()
local lda = sgbl.models.lda(model)
lda:fit(corpus, options)
print(sgbl.clock() - start)
sgbl.save(arg[4], lda:topics())

-- Trains a 500-unit RBM on MNIST, and a 784-500-1000 DBM on top of it, both with the default `fit`.
-- The DBM's test bound must beat that RBM's likelihood and the published figure, by two standard
-- errors. With --validation it trains on the first 50,000 images and scores the other 10,000.
local parser = require("argparse")("sgbl scripts/validate/dbm_mnist.lua")
parser:argument("data", "The folder that holds mnist/.")
parser:argument("folder", "Keeps the RBM, checkpoints and the DBM, so that a run resumes.")
parser:option("--iterations", "Joint updates.", "5000"):convert(tonumber)
parser:option("--sgd", "Make them by centered SGD with this learning rate."):convert(tonumber)
parser:option("--seed", "Of the data, the start and the chains.", "1"):convert(tonumber)
parser
  :option("--upper", "Units of the second layer; with 0, the RBM just goes on.", "1000")
  :convert(tonumber)
parser:option("--rbm", "A file with the RBM, if it was fitted before.")
parser:flag("--redraw", "Binarize the training images anew at each joint update.")
parser:flag("--validation", "Leave the test set alone.")
local options = parser:parse()

---The mean-field bound that is usually quoted for a machine of this size.
local PUBLISHED = -84.62

local seed, dir = options.seed, options.data .. "/mnist"
local data = sgbl.datasets.mnist({ dir = dir, binarize = "stochastic", seed = seed })
local last_row = options.validation and 50000 or 60000
local train = data.train:slice(1, last_row)
local held_out = options.validation and data.train:slice(last_row + 1) or data.test
local stem = ("%s/seed%d_rows%d"):format(options.folder, seed, last_row)

local rbm = options.rbm and sgbl.load(options.rbm)
if not rbm then
  rbm = sgbl.rbm.new({ visible = train.cols, hidden = 500, seed = seed })
  rbm:fit(train, { evaluate_every = false, checkpoint = stem .. "_rbm.npz", seed = seed })
end
local log_z, rbm_info = rbm:log_z({ data = train, seed = seed })
local alone = rbm:log_likelihood(held_out, { log_z = log_z }):mean()
io.stdout:setvbuf("line")
print(("RBM: held out %.2f +- %.2f"):format(alone, rbm_info.stderr))

local method = (options.sgd and "sgd" .. options.sgd or "ssd")
  .. (options.redraw and "_redraw" or "")
stem = ("%s_%s_%dx%d"):format(stem, method, options.upper, options.iterations)
local hidden = { rbm.hidden, options.upper > 0 and options.upper or nil }
local dbm = sgbl.dbm.new({ first_layer = rbm, hidden = hidden, seed = seed })
local rows = options.redraw and sgbl.datasets.mnist({ dir = dir }).train:slice(1, last_row) or train
local fit = dbm:fit(rows, {
  iterations = options.iterations,
  optimizer = options.sgd and { "sgd", learning_rate = options.sgd },
  evaluate_every = false,
  checkpoint = stem .. "_run.npz",
  seed = seed,
})
sgbl.save(stem .. ".npz", dbm)

local bounds, info = dbm:lower_bound(held_out, { data = train, seed = seed })
local score = bounds:mean()
local seen = dbm:lower_bound(train:slice(1, 5000), { log_z = info.log_z, seed = seed }):mean()
local line = "DBM, %d updates by %s: training %.2f, held out %.2f +- %.2f, by mean field %.2f"
print(line:format(fit.iterations, method, seen, score, info.stderr, info.mean_field:mean()))
local reverse = assert(info.log_z_info.reverse_ais)
print(("by reverse AIS: %.2f +- %.2f"):format(score + info.log_z - reverse.log_z, reverse.stderr))

local beats_rbm = score - alone > 2 * math.sqrt(info.stderr ^ 2 + rbm_info.stderr ^ 2)
local passed = beats_rbm and (options.validation or score - 2 * info.stderr > PUBLISHED)
print(passed and "passed" or "FAILED")
os.exit(passed and true)

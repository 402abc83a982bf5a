-- The RBM's side of rbm_imputation.py: the default fit and impute on a table with holes.
--
--   sgbl scripts/validate/rbm_imputation.lua HOLES.npy HIDDEN SEED OUT.npz
local X = sgbl.load(arg[1])
local hidden, seed = math.tointeger(arg[2]), math.tointeger(arg[3])
local rbm = sgbl.rbm.new({ data = X, hidden = hidden, seed = seed })
local fit = rbm:fit(X, { seed = seed })
local fitted = os.clock()
local filled, details = rbm:impute(X)
local format = "  %s: %s, %.0f CPU seconds to fit and %.1f to impute"
print(format:format(rbm, fit.method, fitted, os.clock() - fitted))
sgbl.save(arg[4], { filled = filled, probabilities = details.probabilities })

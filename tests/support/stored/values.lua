-- The values behind tests/fixtures/format1/kinds. A file is named after its kind, with a second
-- word if the kind has several forms.
local cases = require("support.stored.cases")
local drivers = require("support.stored.drivers")
local sgbl = require("sgbl")

local values = { makers = {} }
local makers = values.makers

values.RBM = {
  weights = { { 0.5, -0.25, 1 }, { 0.75, 1.5, -0.5 } },
  visible_bias = { 0.25, -1 },
  hidden_bias = { 1, -0.75, 0.125 },
}

values.MEMBERS = {
  bernoulli = { "bernoulli", { probability = { 0.25, 0.5 } } },
  beta = { "beta", { a = 2, b = 6 } },
  categorical = { "categorical", { probabilities = { 0.25, 0.25, 0.5 } } },
  diagonal = { "normal", { mean = { 1, -2 }, variance = { 4, 0.25 } } },
  dirichlet = { "dirichlet", { concentration = { 1, 2, 5 } } },
  gamma = { "gamma", { shape = 3, rate = 4 } },
  natural = { "normal", { precision = { { 2, 0 }, { 0, 4 } }, shift = { 1, 2 } } },
}

function makers.array()
  local labels = { names = { "x", "k" }, levels = { k = { "a", "b" } } }
  return sgbl.matrix({ { 0.5, 2 }, { 1.5, 1 } }):set_labels(labels)
end

function makers.table()
  local matrix, members = sgbl.matrix({ { 0, 1, 1 }, { 1, 0, 0 } }), {}
  for name, member in pairs(values.MEMBERS) do
    members[name] = sgbl.family[member[1]](member[2])
  end
  return {
    plain = { count = 3, rate = 3.0, text = "é", list = { true, "two" } },
    marked = { least = -math.huge, bytes = "\255", map = { [0] = true } },
    arrays = { float = matrix:to("float"), bits = matrix:to("bits"), sparse = matrix:to("sparse") },
    members = members,
  }
end

function makers.rng()
  local rng = sgbl.rng(7)
  rng:uniform(3)
  return rng
end

function makers.family()
  return sgbl.family.normal({ mean = { 1, -2 }, covariance = { { 2, 1 }, { 1, 3 } } })
end

function makers.rbm()
  return sgbl.rbm.new(values.RBM)
end

function makers.rbm_categorical()
  return sgbl.rbm.new(cases.join(values.RBM, { visible_units = "categorical", categories = 2 }))
end

function makers.rbm_gaussian()
  local units = { visible_units = "gaussian", hidden_units = "spin", visible_sd = { 0.5, 2 } }
  return sgbl.rbm.new(cases.join(values.RBM, units))
end

function makers.dbm()
  return sgbl.dbm.new({
    weights = { { { 1, 2, 3 }, { 4, 5, 6 } }, { { -1 }, { -2 }, { -3 } } },
    biases = { { 0.25, 0.5 }, { -4, -5, -6 }, { 0.75 } },
  })
end

function makers.dbn()
  local top = sgbl.rbm.new({ weights = { { 1 }, { 2 }, { 3 } }, hidden_bias = { -0.5 } })
  return sgbl.dbn.new({ layers = { sgbl.rbm.new(values.RBM), top } })
end

function makers.draws()
  return sgbl.sample(cases.regression(), { chains = 2, warmup = 100, draws = 100, seed = 1 })
end

function makers.draws_moments()
  return sgbl.sample(cases.regression(), { chains = 2, draws = 500, keep = false, seed = 1 })
end

function makers.draws_weighted()
  local options = { method = "sgld", chains = 1, draws = 200, decay = 0.25, seed = 1 }
  return sgbl.sample(cases.regression(), options)
end

function makers.lda()
  local options = { topics = 2, alpha = 0.5, eta = 0.25, vocabulary = { "ant", "bee", "cod" } }
  return sgbl.models.lda(cases.join(options, { init = { { 8, 1, 3 }, { 1, 9, 2 } } }))
end

function makers.net_convolution()
  local net = sgbl.models.convnet({
    X = { { 1, 0, 0, 0 }, { 0, 0, 0, 0 } },
    y = { 2, 1 },
    shape = { height = 2, width = 2 },
    layers = { { "convolution", filters = 1, size = 1 }, { "max_pool" } },
  })
  local fitted = net:fit({ iterations = 1, seed = 1 })
  local parameters = net:unpack(fitted.positions[1]:fill(0))
  parameters.weights_1:fill(2)
  parameters.weights_2[1][2] = 1
  return fitted
end

function makers.factorization()
  local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
  model:fit(cases.ratings(), { draws = 3, seed = 1 })
  return model
end

makers.ratings = cases.ratings

-- The others are what a driver's run ends with.
for name, driver in pairs({
  draws_combined = "consensus",
  gaussian_mixture = "gaussian_mixture",
  lda_gibbs = "lda_gibbs",
  lda_sgrld = "lda_sgrld",
  net = "net_fit",
  posterior_ep = "ep",
  posterior_snep = "snep",
  posterior_variational = "variational_fit",
}) do
  makers[name] = function()
    return drivers[driver].run({})
  end
end

return values

-- RBMs and deep belief nets on Fashion-MNIST, and a generated family of sequences.
local pictures = {}

local function fashion()
  return sgbl.datasets.fashion_mnist({ binarize = "stochastic", seed = 1 })
end

function pictures.rbm()
  local data = fashion()
  local rbm = sgbl.rbm.new({ visible = 784, hidden = 100, seed = 1 })
  rbm:fit(data.train, { iterations = 1500, evaluate_every = false, seed = 2 })
  local start = data.train:slice(1, 9)
  local samples = rbm:sample({ init = start, gibbs_steps = 1000, seed = 3 })
  return {
    { "images", start, title = "data" },
    { "images", rbm.weights:t():slice(1, 9), title = "filters", colormap = "diverging" },
    { "images", samples, title = "1,000 sweeps from the data" },
  }, { size = { 6, 2.3 } }
end

function pictures.dbn()
  local data = fashion()
  local test = data.test:slice(1, 2000)
  local dbn = sgbl.dbn.new({ visible = 784, hidden = { 20, 40 }, seed = 1 })
  local first = dbn.layers[1]
  first:fit(data.train, { iterations = 3000, evaluate_every = false, seed = 2 })

  local updates, bounds = {}, {}
  dbn:fit(data.train, {
    first_layer = 2,
    iterations = 2048,
    evaluate_every = false,
    on_step = function(iteration)
      if iteration & (iteration - 1) == 0 then -- a power of 2
        table.insert(updates, iteration)
        table.insert(bounds, dbn:lower_bound(test, { seed = 3 }):mean())
      end
    end,
    seed = 4,
  })
  local alone = first:log_likelihood(test):mean()
  local series = {
    { x = updates, y = bounds, style = "both", label = "784-20-40 net, lower bound" },
    { x = { 1, 2048 }, y = { alone, alone }, dash = "dashed", label = "784-20 RBM, exact" },
  }
  return { { "lines", series, xlabel = "updates of the second layer" } }, {
    logx = true,
    yrange = { -280 },
    legend = "bottom right",
    ylabel = "test log-likelihood",
    size = { 5.5, 2.8 },
  }
end

function pictures.sequences()
  local rng, alphabet = sgbl.rng(1), "-ACDEFGHIKLMNPQRSTVWY"
  local allowed = { "G", "W", "C", "P", "ILV", "ILV", "ILV", "ILV" }
  local family, sites, letters = sgbl.zeros(1000, 12), {}, {}
  for site = 1, family.cols do
    local codes = sgbl.sequences.encode(allowed[site] or alphabet:sub(2), { alphabet = "protein" })
    family:set_column(site, codes[rng:integer(1, #codes, family.rows)])
  end
  local rbm = sgbl.rbm.new({
    visible = family.cols,
    visible_units = "categorical",
    categories = #alphabet,
    hidden = 4,
    seed = 2,
  })
  rbm:fit(family, { iterations = 500, evaluate_every = false, seed = 3 })

  local original = "GWCPILVLAKDS"
  for site = 1, #original do
    sites[site] = original:sub(site, site) .. site
  end
  for code = 1, #alphabet do
    letters[code] = alphabet:sub(code, code)
  end
  local changes = sgbl.sequences.mutations(rbm, original)
  return { { "heatmap", changes, x = letters, y = sites, xlabel = "new letter" } }, {
    color_label = "change of log probability",
    size = { 6, 3.2 },
  }
end

function pictures.contacts()
  local family = require("lib.planted_family").hairpin(1)
  local rbm = sgbl.rbm.new({
    visible = family.cols,
    visible_units = "categorical",
    categories = 21,
    hidden = 12,
    hidden_units = "drelu",
    seed = 1,
  })
  rbm:fit(family, { iterations = 600, l1_squared = 0.2, evaluate_every = false, seed = 1 })
  local scores = sgbl.sequences.contacts(rbm, family)
  local unit = rbm.weights:norm({ over = "rows" }):argmax()
  return {
    { "heatmap", scores, title = "Contact scores", xlabel = "site", ylabel = "site", equal = true },
    { "logo", sgbl.sequences.motif(rbm, unit), title = "A hidden unit", xlabel = "site" },
  }, { size = { 8.5, 3.2 } }
end

return pictures

-- A mixture of normals in one dimension, written as a local step and fitted by batch VB and by SVI.
-- For real work, sgbl.models.gaussian_mixture runs the same driver with its local step in C.
local family = sgbl.family
local rng = sgbl.rng(1)
local y = rng:permutation(3000):le(1000):emul(4 + rng:normal(3000)) + 0.5 * rng:normal(3000)

local function local_step(q, batch)
  local of_precisions, column = q.precisions:mean_parameters(), batch:as_column()
  local squares = (column - q.means:mean():reshape(1, 2)) ^ 2 + q.means:variance()
  local logits = squares:emul(-of_precisions.mean / 2)
    + (of_precisions.mean_log - math.log(2 * math.pi)) / 2
    + q.weights:mean_parameters().mean_log
  local labels = family.categorical({ logits = logits })
  local shares = labels:mean()
  local counts = shares:sum({ over = "rows" })
  local statistics = {
    weights = counts,
    means = {
      precision = counts:emul(of_precisions.mean),
      shift = (shares:t() * batch):emul(of_precisions.mean),
    },
    precisions = { exponent = counts / 2, rate = shares:emul(squares):sum({ over = "rows" }) / 2 },
  }
  -- With the best labels, the batch's part of the ELBO is their log normalizer.
  return statistics, labels:log_normalizer()
end

local options = {
  prior = {
    weights = family.dirichlet({ concentration = { 1, 1 } }),
    means = family.normal({ mean = { 0, 0 }, variance = 100 }),
    precisions = family.gamma({ shape = { 1, 1 }, rate = 1 }),
  },
  -- From the prior, the two components would stay equal for ever.
  init = { means = family.normal({ mean = { -1, 1 }, variance = 1 }) },
  local_step = local_step,
}
local batch_fit = sgbl.variational.conjugate(y, options)
print(batch_fit)
for _, name in ipairs({ "weights", "means", "precisions" }) do
  print(name, batch_fit.q[name])
end

options.batch_size, options.iterations, options.seed = 200, 300, 2
print(sgbl.variational.conjugate(y, options))

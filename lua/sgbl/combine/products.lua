---Products of estimates of the shards' densities (Neiswanger, Wang and Xing, 2014).
local fit_and_compare = require("sgbl.combine.overlap")
local native = require("sgbl.native.combine")
local rows = require("sgbl.combine.rows")

local products = {}

local CHAINS, FEWEST_IN_CHAIN, WARMUP = 4, 50, 100

---A shard's draws times its acceptance rate is about how many of them the product can use.
local FEWEST_IN_REACH = 20

local STUCK = "the product rests on few draws: shard %d accepted %.2g%% of its moves. Kernels suit "
  .. "few parameters and shards: raise bandwidth, draw more, or use another combiner"

---@param job sgbl.CombineJob
---@param options table
---@return sgbl.Array
function products.parametric(job, options)
  local _, product = fit_and_compare(job, options.covariance == "diagonal")
  return product:sample({ count = options.draws or job.count, seed = options.seed }) --[[@as any]]
end

---The lengths of the chains, as the C sampler deals them.
---@param draws integer
---@return integer[]
local function chain_lengths(draws)
  local chains, lengths = draws >= CHAINS * FEWEST_IN_CHAIN and CHAINS or 1, {}
  for chain = 1, chains do
    lengths[chain] = draws // chains + (chain <= draws % chains and 1 or 0)
  end
  return lengths
end

---After whitening, the Gaussian product is N(0, I / shards), so a typical shard has sd 1.
---@param job sgbl.CombineJob
---@param options table
---@param is_semiparametric boolean
---@return sgbl.Array points
---@return integer[] lengths
local function kernel_product(job, options, is_semiparametric)
  local fits, product = fit_and_compare(job, false)
  local center = product:mean()
  local inward, outward = rows.whitening(product:covariance() * #fits)
  local white, surprises = {}, is_semiparametric and {} or nil
  for j, points in ipairs(job.points) do
    white[j] = (points - center) * inward
    if surprises then
      surprises[j] = -fits[j]:log_pdf(points)
    end
  end

  local bandwidth = options.bandwidth or job.count ^ (-1 / (4 + #job.names))
  local draws, thin, seed = options.draws or job.count, options.thin, options.seed
  local lengths = chain_lengths(draws)
  local points, rates =
    native.kernel_product(white, surprises, bandwidth, draws, #lengths, WARMUP, thin, seed)
  rates = rates:mean({ over = "rows" })
  job.found.bandwidth, job.found.acceptance = bandwidth, rates
  if rates:min() * job.count < FEWEST_IN_REACH then
    job:warn(STUCK, rates:argmin(), 100 * rates:min())
  end
  return points * outward + center, lengths
end

---@param job sgbl.CombineJob
---@param options table
---@return sgbl.Array points
---@return integer[] lengths
function products.nonparametric(job, options)
  return kernel_product(job, options, false)
end

---@param job sgbl.CombineJob
---@param options table
---@return sgbl.Array points
---@return integer[] lengths
function products.semiparametric(job, options)
  return kernel_product(job, options, true)
end

return products

---The posterior as a product of one factor a shard, and where the servers start on it.
local array = require("sgbl.array")
local cluster = require("sgbl.cluster")
local kind_of = require("sgbl.model.class").kind_of
local laplace = require("sgbl.mcmc.laplace")
local mode = require("sgbl.mcmc.mode")
local new_model = require("sgbl.model").model
local normal = require("sgbl.family").normal
local point = require("sgbl.mcmc.point")
local seeds = require("sgbl.seeds")
local spikes = require("sgbl.mcmc.spikes")

local factors = {}

local MODE_ITERATIONS = 3000

---This rank's factors by shard: the likelihood, and the prior to the shard's share of the rows.
---Point masses have no powers, so shard 1 takes all of a prior that has them.
---@param parts sgbl.Shards
---@return table<integer, sgbl.Model>
function factors.of(parts)
  local rows, made = array.vector(parts.sizes):sum(), {}
  for j, shard in pairs(parts.models) do
    local share = parts.sizes[j] / rows
    if spikes.are_in(shard) then
      share = j == 1 and 1 or 0
    end
    made[j] = shard:with_prior_power(share)
  end
  return made
end

---The option `init` as a vector, or a random start.
---@param caller string
---@param model sgbl.Model
---@param init any
---@param seed sgbl.Seed
---@return sgbl.Array
function factors.point(caller, model, init, seed)
  seed = seeds.child(seed, "init")
  if init then
    return point(caller, "init", model, init, seed)
  end
  return kind_of(model).start and model:init({ seed = seed }):to("double")
    or mode.start(model, seed)
end

---The same for all ranks, which rank 0 finds on its first shard.
---@param parts sgbl.Shards
---@param init any
---@return sgbl.Array
function factors.start(parts, init)
  local model = parts.models[1]
  return cluster.broadcast(model and factors.point(parts.caller, model, init, parts.seed))
end

---@param list table[] of numbers or arrays under the same names
---@return table
local function sum_of(list)
  local total = {}
  for _, terms in ipairs(list) do
    for name, term in pairs(terms) do
      total[name] = total[name] and total[name] + term or term
    end
  end
  return total
end

---L-BFGS on rank 0, with every rank evaluating its factors.
---@param parts sgbl.Shards
---@param own table<integer, sgbl.Model>
---@param start sgbl.Array
---@return { mode: sgbl.Array, fault: string? }
local function find_mode(parts, own, start)
  local function log_density(x)
    local total = sum_of(parts:map(function(j)
      local value, gradient = own[j]:log_density(x)
      return { value = value, gradient = gradient:to("double") }
    end))
    return total.value, total.gradient
  end
  if not cluster.is_root then
    local request = cluster.broadcast()
    while request.x do
      log_density(request.x)
      request = cluster.broadcast()
    end
    return request
  end
  local whole = new_model({
    dimension = #start,
    log_density = function(x)
      return log_density(cluster.broadcast({ x = x }).x)
    end,
  })
  local x, info = mode.climb(whole, start, MODE_ITERATIONS)
  return cluster.broadcast({ mode = x, fault = not info.converged and "no mode was found" or nil })
end

---The Laplace approximation to the posterior, and the Gaussian that each factor adds to it.
---@param parts sgbl.Shards
---@param own table<integer, sgbl.Model>
---@param start sgbl.Array
---@param is_full boolean
---@return sgbl.Member? whole nil if there is none
---@return sgbl.Member[]|string terms by shard, or why there is none
function factors.laplace(parts, own, start, is_full)
  local found = find_mode(parts, own, start)
  if found.fault then
    return nil, found.fault
  end
  local naturals = parts:map(function(j)
    local curvature = laplace.curvature(own[j], found.mode)
    local precision = is_full and (curvature + curvature:t()) / 2 or curvature:diag()
    local pull = is_full and precision * found.mode or precision:emul(found.mode)
    return { precision = precision, shift = pull + select(2, own[j]:log_density(found.mode)) }
  end)
  local total = sum_of(naturals)
  local whole = total.precision:isfinite():all() and total.shift:isfinite():all() and normal(total)
  if not (whole and whole:is_proper()) then
    return nil, "the density is flat, or not at a peak, where its gradient vanishes"
  end
  local terms = {}
  for j in pairs(own) do
    terms[j] = normal(naturals[j])
  end
  return whole, terms
end

factors.sum_of = sum_of

return factors

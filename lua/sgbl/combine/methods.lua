---The combiners by name: their options, and the steps that they share.
local Job = require("sgbl.combine.job")
local check = require("sgbl.check")
local join = require("sgbl.base.join")
local products = require("sgbl.combine.products")
local seeds = require("sgbl.seeds")
local spikes = require("sgbl.model.spikes")

local methods = {}

local SPIKES = "shards of a spike-and-slab model do not combine to its posterior: coefficients "
  .. "that no shard finds alone are pulled to 0. Use sgbl.distributed.ep"

---@param least number
---@param most number
---@return sgbl.Rule
local function number_from(least, most)
  return check.number_that(("a number from %g to %g"):format(least, most), function(value)
    return value >= least and value <= most
  end)
end

local BANDWIDTH = number_from(1e-6, 1e6)
local MOST_DRAWS = 100000000

local COMMON = {
  model = { require("sgbl.model.sharded").any_rule },
  parameters = { check.table },
  names = { check.list_of("a list of names", check.string) },
  seed = { check.seed },
}
local SAMPLED = join(COMMON, { draws = { check.integer_from(1, MOST_DRAWS) } })
local KERNEL = join(SAMPLED, {
  bandwidth = { BANDWIDTH },
  thin = { check.integer_from(1, 1000000), default = 200 },
})

---@type table<string, { run: function, rules: table<string, sgbl.OptionRule> }>
local BY_NAME = {
  consensus = {
    run = require("sgbl.combine.consensus"),
    rules = join(COMMON, {
      weights = { check.one_of("full", "diagonal", "equal"), default = "full" },
      shuffle = { check.boolean, default = false },
    }),
  },
  parametric = {
    run = products.parametric,
    rules = join(SAMPLED, { covariance = { check.one_of("full", "diagonal"), default = "full" } }),
  },
  nonparametric = { run = products.nonparametric, rules = KERNEL },
  semiparametric = { run = products.semiparametric, rules = KERNEL },
  weierstrass = {
    run = require("sgbl.combine.weierstrass"),
    rules = join(SAMPLED, { acceptance = { number_from(1e-4, 1) } }),
  },
  median = {
    run = require("sgbl.combine.median"),
    rules = join(SAMPLED, { bandwidth = { BANDWIDTH, default = 2 } }),
  },
}

methods.rule = check.one_of(table.unpack(require("sgbl.base.sorted_keys")(BY_NAME)))

---@param caller string
---@param method string
---@param options any
---@return table
function methods.check(caller, method, options)
  return check.options(caller, options, BY_NAME[method].rules)
end

---A shard must have more draws than this, for the Gaussian that the method fits to it.
---@param method string
---@param options table checked
---@param dimension integer
---@return integer
function methods.too_few_draws(method, options, dimension)
  if method == "median" or options.weights == "equal" then
    return 1
  end
  return (options.weights or options.covariance) == "diagonal" and 3 or dimension + 2
end

---@param caller string
---@param method string
---@param shards any
---@param options any
---@return sgbl.Draws
function methods.run(caller, method, shards, options)
  local checked = methods.check(caller, method, options)
  local job = Job.new(caller, shards, checked)
  if method ~= "median" and #job.points > 1 and spikes.are_in(job.inputs.model) then
    job:warn(SPIKES)
  end
  local is_random = method ~= "consensus" or checked.shuffle
  checked.seed = is_random and seeds.resolve(caller, checked.seed) or nil
  local points, lengths = BY_NAME[method].run(job, checked)
  local draws = job:draws(points, { method = method, seed = checked.seed, lengths = lengths })
  -- Only the kernel products run chains of their own.
  return job.found.acceptance and draws:diagnose() or draws
end

return methods

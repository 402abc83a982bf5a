---Probability distributions, for models and for plain numbers. A parameter may be a number, an
---array or a symbolic value.
local check = require("sgbl.check")
local laws = require("sgbl.native.laws")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")
local trace = require("sgbl.trace")

---Those of src/prob/laws, which lua/meta/dist.lua describes.
---@type any
local dist = laws.constructors

---A probability law with its parameters, made by a function of `sgbl.dist`.
---@class sgbl.Distribution
local Distribution = laws.metatable
strict.guard(Distribution)

local is_distribution = check.instance_of(Distribution)

---@class sgbl.DistributionSampleOptions
---@field count? integer how many draws; without it, one
---@field seed? sgbl.Seed

local SAMPLE_OPTIONS = { count = { check.size }, seed = { check.seed } }

---Random draws. One draw has the shape of the parameters; `count` draws are the elements of a
---vector, or the rows of a matrix. `sample(rng, count)` draws from a generator instead of a seed.
---In a model's `generated`, give neither: each posterior draw then has a stream of its own.
---```lua
---print(sgbl.dist.gamma(2, 1):sample({ count = 3, seed = 1 }))
---print(sgbl.dist.normal({ 0, 10 }, 1):sample(sgbl.rng(1), 4))
---```
---@param options? sgbl.DistributionSampleOptions|sgbl.Rng
---@param count? integer with a generator
---@return any draws a number or an array
function Distribution:sample(options, count)
  local caller = "Distribution:sample"
  check.argument(caller, "self", self, is_distribution)
  if check.describe(options) == "sgbl.Rng" then
    local rng = options --[[@as sgbl.Rng]]
    return laws.sample(self, rng, count and check.argument(caller, "count", count, check.size))
  end
  local checked = check.options(caller, options, SAMPLE_OPTIONS)
  if trace.records_draw(caller, checked.seed ~= nil) then
    return laws.sample(self, nil, checked.count)
  end
  return laws.sample(self, new_rng(seeds.resolve(caller, checked.seed)), checked.count)
end

return dist

---Generators of random numbers. Most laws are drawn in C and described in meta/rng.lua.
local arrays = require("sgbl.array")
local attempt = require("sgbl.base.attempt")
local check = require("sgbl.check")
local errors = require("sgbl.errors")
local laws = require("sgbl.native.laws")
local native = require("sgbl.native.rng")
local seeds = require("sgbl.seeds")
local strict = require("sgbl.base.strict")

---A stream of random numbers. Draws take the law's parameters and then the sizes: none for a
---number, one for a vector, two for a matrix. A parameter may be an array, for one draw an element.
---@class sgbl.Rng
---@field seed sgbl.Seed what the generator was made from
local Rng = native.class
Rng.__kind = "rng"

local is_rng = check.instance_of(Rng)

local is_state = check.rule("the state of a generator", function(state)
  return type(state) == "table" and check.seed.accepts(state.seed) and type(state.words) == "table"
end)

local is_label =
  check.either(check.rule("an integer", check.integer_from(math.mininteger).accepts), check.string)

---@param name string
---@return any
function Rng:__index(name)
  if name == "seed" then
    return seeds.copy((native.position(self)))
  end
  return Rng[name]
end
strict.guard(Rng)

---@return string
function Rng:__tostring()
  local seed = self.seed
  local text = type(seed) == "table" and "{ " .. table.concat(seed, ", ") .. " }" or seed
  return ("random generator (seed %s)"):format(text)
end

---A new generator, independent of this one and of those with other labels. It depends only on the
---seed and the labels, not on what has been drawn so far.
---```lua
---local rng = sgbl.rng(1)
---print(rng:stream("chain", 2):normal(), sgbl.rng({ 1, "chain", 2 }):normal()) -- the same
---```
---@param ... integer|string one or more labels
---@return sgbl.Rng
function Rng:stream(...)
  check.argument("Rng:stream", "self", self, is_rng)
  for index = 1, math.max(select("#", ...), 1) do
    check.argument("Rng:stream", "label " .. index, (select(index, ...)), is_label)
  end
  return native.new(seeds.child(self.seed, ...))
end

---The generator's seed and position, as a plain table that `sgbl.save` can store.
---```lua
---local state = sgbl.rng(1):state()
---```
---@return table
function Rng:state()
  check.argument("Rng:state", "self", self, is_rng)
  local seed, words = native.position(self)
  return { seed = seeds.copy(seed), words = words }
end

---Returns to a state, after which the same draws come again.
---```lua
---local rng = sgbl.rng(1)
---local state = rng:state()
---local first = rng:normal()
---rng:restore(state)
---assert(rng:normal() == first)
---```
---@param state table from `state` of any generator
---@return sgbl.Rng self
function Rng:restore(state)
  check.argument("Rng:restore", "state", state, is_state)
  native.restore(self, seeds.copy(state.seed), state.words)
  return self
end

---The lower Cholesky factor of a parameter, with errors in the caller's name.
---@param caller string
---@param name string
---@param value any
---@return sgbl.Array
local function factor_of(caller, name, value)
  check.argument(caller, name, value, check.array)
  local ok, factor = attempt(function()
    return arrays.matrix(value):to("double"):cholesky()
  end)
  if not ok then
    local cause = errors.quote(factor)
    check.fail(caller, "%s must be a symmetric, positive definite matrix (%s)", name, cause)
  end
  return factor
end

---Draws from a multivariate normal law: one vector, or `count` rows of a matrix.
---```lua
---local X = sgbl.rng(1):multivariate_normal({ 0, 1 }, { { 2, 1 }, { 1, 3 } }, 100)
---```
---@param mean sgbl.Array|number[]
---@param covariance sgbl.Array|number[][] symmetric and positive definite
---@param count? integer
---@return sgbl.Array
function Rng:multivariate_normal(mean, covariance, count)
  local caller = "Rng:multivariate_normal"
  check.argument(caller, "self", self, is_rng)
  local center = arrays.vector(check.argument(caller, "mean", mean, check.array))
  local factor = factor_of(caller, "covariance", covariance)
  if center.rows ~= factor.rows then
    check.fail(
      caller,
      "mean has %d values but covariance is %s",
      center.rows,
      check.describe(factor)
    )
  end
  if count == nil then
    return factor * self:normal(factor.rows) + center
  end
  count = check.argument(caller, "count", count, check.size)
  return self:normal(count, factor.rows) * factor:t() + center
end

---One matrix from the Wishart law, whose mean is `degrees * scale`.
---```lua
---local precision = sgbl.rng(1):wishart(5, sgbl.eye(3))
---```
---@param degrees number above the dimension less 1
---@param scale sgbl.Array|number[][] symmetric and positive definite
---@return sgbl.Array
function Rng:wishart(degrees, scale)
  local caller = "Rng:wishart"
  check.argument(caller, "self", self, is_rng)
  check.argument(caller, "degrees", degrees, check.positive)
  local size = factor_of(caller, "scale", scale).rows
  if degrees <= size - 1 then
    check.fail(caller, "degrees must be above %d for this scale, got %s", size - 1, degrees)
  elseif size == 0 then
    return arrays.zeros(0, 0)
  end
  return laws.sample(laws.constructors.wishart(degrees, scale), self)
end

---@class sgbl
local sgbl = {}

---A generator of random numbers. The same seed gives the same draws.
---```lua
---local rng = sgbl.rng(1)
---print(rng:uniform(), rng:normal(3, 4), rng:poisson(2.5, 10))
---```
---@param seed? sgbl.Seed an integer, or a list such as `{ 1, round }` (default: drawn and logged)
---@return sgbl.Rng
function sgbl.rng(seed)
  seed = check.argument("sgbl.rng", "seed", seeds.resolve("sgbl.rng", seed), check.seed)
  return native.new(seeds.copy(seed))
end

return sgbl

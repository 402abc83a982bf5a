---The class of every member of every family. The formulas are the laws', one file each.
local algebra = require("sgbl.family.algebra")
local arrays = require("sgbl.array")
local check = require("sgbl.check")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local store = require("sgbl.family.store")
local strict = require("sgbl.base.strict")
local values = require("sgbl.family.values")

---A member of an exponential family, with density exp(natural . statistics(x) - A). It never
---changes. `g * h`, `g / h` and `g ^ a` multiply, divide and raise densities, and the result may be
---improper. Arrays of parameters stand for independent variables. A member that was written with
---numbers answers with numbers.
---@class sgbl.Member
---@field family string such as "normal"
---@field dimension integer the number of values in one draw
---@operator mul(sgbl.Member): sgbl.Member
---@operator div(sgbl.Member): sgbl.Member
---@operator pow(number): sgbl.Member
local Member = store.class

---@param inner sgbl.FamilyContents
---@return { rows: integer, cols: integer, is_vector: boolean } shape of one draw
---@return boolean is_number
local function draw_shape(inner)
  local law = inner.law
  if law.draw_shape then
    return law.draw_shape(inner)
  end
  return inner.held[law.shaped_like or law.forms[1].names[1]], inner.is_scalar
end

---@param name any
---@return any
function Member:__index(name)
  if name == "family" then
    return store.open("Member.family", "self", self).law.name
  elseif name == "dimension" then
    local shape = draw_shape(store.open("Member.dimension", "self", self))
    return shape.rows * shape.cols
  end
  return Member[name]
end
strict.guard(Member)

---@param name any
function Member.__newindex(_, name)
  check.fail("sgbl.Member", "cannot set %s: a member never changes", check.describe(name))
end

---@param array sgbl.Array
---@return string
local function first_values(array)
  local flat, words = array:flatten(), {}
  for index = 1, math.min(#flat, 6) do
    words[index] = ("%.4g"):format(flat[index])
  end
  return table.concat(words, " ") .. (#flat > 6 and " ..." or "")
end

---@return string
function Member:__tostring()
  local inner = store.open("tostring", "self", self)
  local law = inner.law
  local flaw = law.flaw(inner)
  if flaw then
    return ("improper %s: %s"):format(law.describe(inner), flaw)
  end
  local mean, sd = first_values(law.mean(inner)), first_values(law.variance(inner):sqrt())
  return ("%s: mean %s, sd %s"):format(law.describe(inner), mean, sd)
end

---@param other sgbl.Member
---@return sgbl.Member
function Member:__mul(other)
  local caller = "Member * Member"
  local a, b = store.open(caller, "each factor", self), store.open(caller, "each factor", other)
  return algebra.combine(caller, a, 1, b, 1)
end

---@param other sgbl.Member
---@return sgbl.Member
function Member:__div(other)
  local caller = "Member / Member"
  local a, b = store.open(caller, "dividend", self), store.open(caller, "divisor", other)
  return algebra.combine(caller, a, 1, b, -1)
end

---@param power number
---@return sgbl.Member
function Member:__pow(power)
  local caller = "Member ^ number"
  local inner = store.open(caller, "base", self)
  check.argument(caller, "power", power, check.number)
  return algebra.combine(caller, inner, power, inner, 0)
end

---Whether the density has a finite integral. An improper member can be multiplied, divided, raised
---and stored, and has natural parameters; anything else is an error that says why it is improper.
---```lua
---local wide = sgbl.family.normal({ mean = 0, variance = 4 })
---local narrow = sgbl.family.normal({ mean = 1, variance = 1 })
---print((narrow / wide):is_proper(), (wide / narrow):is_proper())
---```
---@return boolean
---@return string? reason why it is improper
function Member:is_proper()
  local inner = store.open("Member:is_proper", "self", self)
  local flaw = inner.law.flaw(inner)
  if flaw then
    return false, flaw
  end
  return true
end

---The mean. That of a categorical member is its probabilities, the mean of its indicators.
---```lua
---print(sgbl.family.normal({ precision = { 2, 4 }, shift = { 1, 1 } }):mean())
---```
---@return sgbl.Array|number
function Member:mean()
  local inner = store.open_proper("Member:mean", "self", self)
  return store.release(inner, inner.law.mean(inner))
end

---The variance of each value, in the shape of the mean.
---```lua
---print(sgbl.family.normal({ precision = { 2, 4 }, shift = { 1, 1 } }):variance())
---```
---@return sgbl.Array|number
function Member:variance()
  local inner = store.open_proper("Member:variance", "self", self)
  return store.release(inner, inner.law.variance(inner))
end

---The standard deviation of each value, in the shape of the mean.
---```lua
---print(sgbl.family.normal({ mean = { 0, 0 }, variance = { 4, 9 } }):sd())
---```
---@return sgbl.Array|number
function Member:sd()
  local inner = store.open_proper("Member:sd", "self", self)
  return store.release(inner, inner.law.variance(inner):sqrt())
end

---The covariance matrix of the mean's values, taken row by row. It is a matrix even if diagonal.
---```lua
---print(sgbl.family.normal({ mean = { 0, 1 }, variance = { 2, 3 } }):covariance())
---```
---@return sgbl.Array|number
function Member:covariance()
  local inner = store.open_proper("Member:covariance", "self", self)
  local law = inner.law
  local covariance = law.covariance and law.covariance(inner)
  return store.release(inner, covariance or law.variance(inner):flatten():diag())
end

---The natural parameters, by name. Products add them, and `with_natural` takes them.
---```lua
---local natural = sgbl.family.normal({ mean = { 0, 1 }, variance = { 2, 4 } }):natural()
---print(natural.precision, natural.shift)
---```
---@return table<string, sgbl.Array|number>
function Member:natural()
  local inner = store.open("Member:natural", "self", self)
  local law, natural = inner.law, {}
  for name, array in pairs(inner.held) do
    local renamed = law.natural_names and law.natural_names[name]
    natural[renamed or name] = renamed and array - law.flat[name] or array
  end
  return store.release_all(inner, natural)
end

---Another member of this family, from natural parameters.
---```lua
---local g = sgbl.family.normal({ mean = { 0, 1 }, variance = { 2, 4 } })
---local natural = g:natural()
---print(g:with_natural({ precision = natural.precision + 1, shift = natural.shift }))
---```
---@param natural table<string, sgbl.Operand> named as by `natural`
---@return sgbl.Member
function Member:with_natural(natural)
  local caller = "Member:with_natural"
  local law = store.open(caller, "self", self).law
  return store.build(caller, law, check.argument(caller, "natural", natural, check.table))
end

---The expected sufficient statistics, by name: the gradient of A. The family's constructor takes
---them, which gives the way back.
---```lua
---local moments = sgbl.family.normal({ mean = 1, variance = 4 }):mean_parameters()
---print(moments.second_moment, sgbl.family.normal(moments))
---```
---@return table<string, sgbl.Array|number>
function Member:mean_parameters()
  local inner = store.open_proper("Member:mean_parameters", "self", self)
  return store.release_all(inner, inner.law.mean_parameters(inner))
end

---A, the logarithm of the integral of exp(natural . statistics(x)): infinite if improper.
---```lua
---print(sgbl.family.normal({ mean = 0, variance = 1 }):log_normalizer()) -- log(2 pi) / 2
---```
---@return number
function Member:log_normalizer()
  local inner = store.open("Member:log_normalizer", "self", self)
  return inner.law.flaw(inner) and math.huge or inner.law.log_normalizer(inner)
end

---A*, the convex conjugate of A, at this member's mean parameters. Its gradient there is the
---natural parameters, and its value is minus the entropy.
---```lua
---print(sgbl.family.normal({ mean = 1, second_moment = 5 }):dual_log_normalizer())
---```
---@return number
function Member:dual_log_normalizer()
  local inner = store.open_proper("Member:dual_log_normalizer", "self", self)
  return -inner.law.entropy(inner)
end

---The entropy in nats, summed over independent variables.
---```lua
---print(sgbl.family.normal({ mean = { 0, 1 }, variance = { 2, 4 } }):entropy())
---```
---@return number
function Member:entropy()
  local inner = store.open_proper("Member:entropy", "self", self)
  return inner.law.entropy(inner)
end

---KL(self, other), the mean of log(self / other) under this member, in nats.
---```lua
---local g = sgbl.family.normal({ mean = 1, variance = 2 })
---print(g:kl(sgbl.family.normal({ mean = 0, variance = 1 })))
---```
---@param other sgbl.Member of the same family and size
---@return number
function Member:kl(other)
  local caller = "Member:kl"
  local a, b = store.open_proper(caller, "self", self), store.open_proper(caller, "other", other)
  algebra.align(caller, a, b)
  -- Rounding can leave the divergence of two close members just below 0.
  return math.max(a.law.kl(a, b), 0.0)
end

---The log density of one draw, or of each of several, in the shapes that `sample` gives.
---```lua
---local g = sgbl.family.normal({ mean = { 0, 1 }, variance = { 2, 4 } })
---print(g:log_pdf({ 0.5, 0.5 }), g:log_pdf(g:sample({ count = 3, seed = 1 })))
---```
---@param x sgbl.Operand
---@return sgbl.Array|number
function Member:log_pdf(x)
  local caller = "Member:log_pdf"
  local inner = store.open_proper(caller, "self", self)
  local law, points, size = inner.law, values.read(caller, "x", x), self.dimension
  values.demand(caller, "x", points, ~points:isnan(), "a number")
  local shape, is_scalar = draw_shape(inner)
  local is_one = type(x) == "number" or not is_scalar and values.same_shape(points, shape)
  local count = is_one and 1 or points.rows
  if points.rows * points.cols ~= count * size then
    local format = "expected one draw of %d values, or a matrix with one in each row, as x, got %s"
    check.fail(caller, format, size, check.describe(x))
  end
  points = points:reshape(count, size)
  local densities = law.distribution
      and law.distribution(inner):log_pdf(points):sum({ over = "columns" })
    or law.log_pdf(inner, points)
  densities = arrays.where(densities:isnan(), -math.huge, densities) -- at an infinite point
  return is_one and densities[1] or densities
end

---@class sgbl.MemberSampleOptions
---@field count? integer gives a matrix with one draw in each row, or a vector of single values
---@field seed? sgbl.Seed (default: drawn and logged)

---One draw, or `count` of them. In rows, a draw that is itself a matrix is laid out row by row.
---```lua
---local g = sgbl.family.normal({ mean = { 0, 1 }, covariance = { { 2, 1 }, { 1, 3 } } })
---print(g:sample({ seed = 1 }), g:sample({ count = 5, seed = 1 }))
---```
---@param options? sgbl.MemberSampleOptions
---@return sgbl.Array|number
function Member:sample(options)
  local caller = "Member:sample"
  local inner = store.open_proper(caller, "self", self)
  local law, size = inner.law, self.dimension
  local most = math.min((1 << 31) - 1, (1 << 32) // size)
  local rules = { count = { check.integer_from(0, most) }, seed = { check.seed } }
  local chosen = check.options(caller, options, rules)
  local rng, count = new_rng(seeds.resolve(caller, chosen.seed)), chosen.count or 1
  local draws = law.distribution and law.distribution(inner):sample(rng, count)
    or law.sample(inner, rng, count)
  local shape, is_scalar = draw_shape(inner)
  if chosen.count then
    return is_scalar and draws:flatten() or draws
  elseif is_scalar then
    return law.is_discrete and math.tointeger(draws[1][1]) or draws[1][1]
  end
  return values.shaped(draws, shape)
end

---The family's name and the options of its constructor, as a plain table. `sgbl.save` stores a
---member itself.
---```lua
---local state = sgbl.family.normal({ mean = 0, variance = 1 }):state()
---print(sgbl.family[state.family](state.parameters))
---```
---@return { family: string, parameters: table }
function Member:state()
  local inner = store.open("Member:state", "self", self)
  local parameters = inner.law.flaw(inner) and self:natural()
    or store.release_all(inner, inner.written or inner.held)
  return { family = inner.law.name, parameters = parameters }
end

return Member

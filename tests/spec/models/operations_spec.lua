local gradients = require("support.gradients")

local rng = sgbl.rng(11)

local PARAMETERS = {
  a = sgbl.real(),
  s = sgbl.positive(),
  u = sgbl.real(4),
  v = sgbl.real(4),
  w = sgbl.positive(3),
  A = sgbl.real(3, 4),
  B = sgbl.real(4, 3),
  Q = sgbl.real(4, 4),
}

local CONSTANTS = {
  sgbl = sgbl,
  ipairs = ipairs,
  c = rng:normal(4),
  C = rng:normal(2, 4),
  tall = rng:normal(300, 4),
  sparse = rng:normal(300, 4):emul(rng:bernoulli(0.1, 300, 4)):to("sparse"),
  rows = { over = "rows" },
  columns = { over = "columns" },
}

-- Each line is an expression in the parameters, the constants and, for data, the columns of d.
local function compile(line)
  return function(p, d)
    local scope = setmetatable({ d = d }, {
      __index = function(_, name)
        return CONSTANTS[name] or p[name]
      end,
    })
    return assert(load("return " .. line, line, "t", scope))()
  end
end

-- Unequal weights, so that a transposition or a wrong order shows in the gradient.
local function weighted(value)
  value = sgbl.concat({ value }):flatten()
  return value:dot(sgbl.sin(sgbl.range(#value)))
end

local EXPRESSIONS = [[
a + s; a - s; a * s; a / s; s ^ a; a ^ 2; s ^ 1.5; 2 ^ a; -a; a * s + a; 1 - a; 3 / s; a % s; a // s
u + v; u - v; u:emul(v); u:ediv(v); u ^ 3; w ^ a; s ^ u; a * u; u / s; s / w; a + s * u; u * s + v
u:emul(u) + u; c + u; c - u; c:emul(u); u + { 1, 2, 3, 4 }; sgbl.add(u, a); u % 0.7; A + u; u - A
A:emul(v); A + w:as_column(); w:as_column() + u:t(); A - u:t(); A:emul(B:t()); C + u; A:emul(u) + A
w:as_column():emul(u:t()) + A; tall + u; sgbl.tanh(tall * a); sgbl.exp(u); u:exp(); sgbl.exp(a)
sgbl.expm1(u); sgbl.log(w); sgbl.log1p(w); sgbl.sqrt(w); sgbl.sin(u); sgbl.cos(u); sgbl.tanh(A)
sgbl.sigmoid(3 * u); sgbl.softplus(3 * u); sgbl.lgamma(w); sgbl.lgamma(u)
sgbl.logit(sgbl.sigmoid(u)); u:abs(); u:sign() + u; u:floor() + u; u:ceil(); u:round()
sgbl.logaddexp(u, v); sgbl.logaddexp(a, u); sgbl.logaddexp(a, s); sgbl.maximum(u, v)
sgbl.minimum(u, 0.1); sgbl.clamp(u, -0.5, s); sgbl.where(u:gt(v), u, v ^ 2)
sgbl.where(u:lt(0), a, s); sgbl.where(u:gt(0), sgbl.sqrt(u), u); sgbl.where(c:gt(0), u, v); u:le(v)
u:ge(0); u:eq(u); u:ne(v); u:gt(0) & v:gt(0); u:gt(0) | v:gt(0); ~u:gt(0); sgbl.log(u):isnan()
sgbl.log(u):isfinite(); u[2]; A[2]; A[3][2]; A:get(2, 4); u:slice(2, 3); u:slice(-2); A:slice(2)
u[{ 4, 1, 1 }]; u[c:gt(0)]; A:take({ 3, 3, 1 }); A:column(2); A:columns({ 4, 1, 4 }); A:t(); u:t()
A:reshape(2, 6); A:flatten(); A:reshape(-1, 3); u:as_column(); A:diag(); sgbl.diag(w); Q:trace()
u:copy(); Q[sgbl.eye(4):eq(0)]; sgbl.vector({ a, 2, u[3] }); sgbl.matrix({ { a, 1 }, { s, u[1] } })
sgbl.matrix({ u, c, v }); sgbl.concat({ a, u, 3, c }); sgbl.concat({ A, u, C })
sgbl.concat({ A, w, w }, columns); u * #u; sgbl.vector(u:totable()); u:sum(); A:sum(); A:sum(rows)
A:sum(columns); u:exp():sum(); (a * u):sum(); (a + u):sum(); A:mean(); A:mean(rows); A:mean(columns)
u:max(); A:max(rows); A:min(columns); u:prod(); A:prod(rows); u:variance(); A:sd(rows)
A:variance({ over = "columns", ddof = 0 }); u:norm(); u:norm(1); u:norm(3); A:norm("max")
A:norm(columns); sgbl.logsumexp(u); A:logsumexp(rows); A:logsumexp(columns)
sgbl.logsumexp({ a, s, 1 }); u:softmax(); A:softmax(); A:log_softmax(rows); u:cumsum(); A:cumsum()
A:cumsum(columns); u:cumprod(); A:cumprod(); A:cumprod(columns); A:gt(0):any(rows)
A:gt(-1):all(columns); A * u; w * A; A * B; C * u; C * B; A * c; tall * u; tall * B; sparse * u
sparse * B; u * tall:t(); u * w:t(); u:dot(v); c:dot(u); u:outer(w)
(Q * Q:t() + sgbl.eye(4)):cholesky(); Q:solve(u); Q:solve(B)
(Q * Q:t() + sgbl.eye(4)):cholesky():solve(B); Q:inverse(); (Q:log_det())
(sgbl.eye(4) * 2):solve(u); sgbl.vector({ Q:log_det() })
sgbl.vector({ Q:take({ 2, 1, 3, 4 }):log_det() }); u:slice(2, 1):sum()
]]

describe("a traced operation", function()
  for line in EXPRESSIONS:gmatch("%s*([^;\n]+)") do
    it("matches arrays and finite differences: " .. line, function()
      local expression = compile(line)
      local model = sgbl.model({
        parameters = PARAMETERS,
        log_likelihood = function(p)
          return weighted(expression(p))
        end,
        generated = function(p)
          return { result = expression(p) }
        end,
      })
      local x = model:init({ seed = 3, radius = 1.5 })
      local values = model:constrain(x)
      local expected = expression(values)
      assert.equal(type(expected), type(values.result))
      gradients.assert_close(expected, values.result, 1e-11, line)
      gradients.assert_gradient(model, x, line)
    end)
  end
end)

local ROW_EXPRESSIONS = [[
d.X * u; d.S * u; d.bits * u; d.X * B; d.S * B; d.single * u; a + s * d.y; d.y:emul(d.X * v)
sgbl.log(d.y:abs()) * a; (d.X - c) * u; (d.X - u) * v; sgbl.tanh(d.X * B + w) * A; d.X:emul(u)
u[d.group]; B[d.group]; c[d.group] * a; u[5 - d.group]; B[d.group]:emul(d.X * B):sum(columns)
d.X:column(2) * a; d.X:column("b") * a; d.X:columns({ "c", "a", "a" }) * w; (d.X * B):column(3)
(d.X * B):logsumexp(columns); (d.X * B):softmax(); (d.X * B):max(columns); (d.X * B):cumsum(columns)
d.X:emul((d.y * a):as_column()); sgbl.concat({ d.y * a, d.X }, columns):tanh(); d.y:outer(w)
sgbl.where(d.y:gt(a), d.y * s, -a); (d.y - a):dot(d.y - a) / s; d.y:sum() * a; d.X:sum(rows):dot(u)
(d.X * B):sum(rows):dot(w); d.y * d.scale * a; d.kind:eq("yes") * a; (d.y * 0 + a):sum()
]]

describe("an operation on rows of data", function()
  local count = 600 -- more than two chunks
  local data = {
    X = rng:normal(count, 4):set_labels({ names = { "a", "b", "c", "d" } }),
    S = rng:normal(count, 4):emul(rng:bernoulli(0.15, count, 4)):to("sparse"),
    bits = rng:bernoulli(0.3, count, 4):to("bits"),
    single = rng:normal(count, 4):to("float"),
    y = rng:normal(count),
    group = rng:integer(1, 4, count),
    kind = rng
      :integer(1, 2, count)
      :set_labels({ names = { "k" }, levels = { k = { "no", "yes" } } }),
    scale = 2.5,
  }

  local function rows_of(indices)
    local batch = {}
    for name, column in pairs(data) do
      batch[name] = type(column) == "number" and column or column:take(indices)
    end
    return batch
  end

  for line in ROW_EXPRESSIONS:gmatch("%s*([^;\n]+)") do
    it("gives the plain sum over any batch: " .. line, function()
      local function likelihood(p, d)
        local value = compile(line)(p, d)
        return (type(value) == "number" or value.rank == 0) and value or sgbl.sin(value)
      end
      local model =
        sgbl.model({ parameters = PARAMETERS, data = data, log_likelihood = likelihood })
      local x = model:init({ seed = 4, radius = 0.7 })
      for _, size in ipairs({ 0, 1, 7, 257 }) do
        local rows = size > 0 and rng:integer(1, count, size) or nil
        local expected = likelihood(model:constrain(x), rows_of(rows or sgbl.range(count)))
        local value = model:log_likelihood(x, rows)
        gradients.assert_close(sgbl.concat({ expected }):sum(), value, 1e-11)
      end
      gradients.assert_gradient(model, x, line)
      gradients.assert_gradient(model, x, line, { 5, 599, 5 })
    end)
  end
end)

describe("a random program", function()
  local STEPS =
    { "x + y", "x - y", "x * a + y", "x:emul(y)", "x:tanh()", "x * y[2]", "x - y:mean()" }

  it("matches finite differences when values are reused", function()
    for seed = 1, 25 do
      local model = sgbl.model({
        parameters = { a = sgbl.real(), u = sgbl.real(3), v = sgbl.real(3) },
        log_prior = function(p)
          local choices, pool = sgbl.rng(seed), { p.u, p.v }
          for _ = 1, 12 do
            local x, y = pool[choices:integer(1, #pool)], pool[choices:integer(1, #pool)]
            local step = STEPS[choices:integer(1, #STEPS)]
            pool[#pool + 1] = load("local x, y, a = ...; return " .. step)(x, y, p.a)
          end
          return pool
        end,
      })
      gradients.assert_gradient(model, model:init({ seed = seed, radius = 0.8 }), "seed " .. seed)
    end
  end)
end)

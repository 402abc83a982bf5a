local oracle = require("support.array_oracle")
local text_columns = require("support.text_columns")
local same, fails = oracle.same, oracle.fails
local text, words = text_columns.of, text_columns.words

local function table_of(...)
  return sgbl.concat({ ... }, { over = "columns" })
end

local function towns()
  local size = sgbl.vector({ 10, 20, 30 }):set_labels({ names = { "size" } })
  return table_of(size, text("town", { "Oslo", "Lund", "Oslo" }))
end

local ARITHMETIC = [[
x + 1; 2 * x; -x; x ^ 2; x % 2; ~x; x:emul(y); y:ediv(x); x:dot(y); x:outer(y); x:mean(); x:sum()
x:max(); x:sd(); x:median(); x:cumsum(); x:any(); x:find(); x:norm(); sgbl.exp(x); x:lt(2); x:eq(1)
y:ne(x); sgbl.where(x, 1, 2); sgbl.where(y, x, 0); sgbl.maximum(x, 1); sgbl.concat({ x, y }); x:t()
sgbl.matrix({ x, y }); x:copy():scale(2); y:copy():add_scaled(1, x); X * { 1, 1 }; X[1]:sum()
X:mean({ over = "rows" }); X:covariance(); X:flatten(); X:svd(); X - 1; X:least_squares(y)
X:sort({ over = "columns" }); x:as_column():flatten() + 1; sgbl.dist.normal(0, 1):log_pdf(x)
sgbl.dist.poisson(x); sgbl.dist.bernoulli(0.5):log_pdf(x); y:slice(1):assign(x)
]]

describe("a column of text", function()
  it("has no arithmetic, and the error names it and codes()", function()
    for line in ARITHMETIC:gmatch("%s*([^;\n]+)") do
      local compute = load("local X, x, y = ...; return " .. line)
      local succeeded, message = pcall(compute, towns(), towns():column("town"), sgbl.ones(3))
      assert.is_false(succeeded, line)
      assert.matches('column "town" holds text.*codes%(%)', message)
    end
  end)

  it("is compared, chosen, joined and written by its texts, whatever its codes", function()
    local POOL = { "a", "b", "c", "d", "e", "?" }
    for seed = 1, 40 do
      local rng = sgbl.rng(seed)
      local function random_column(name)
        local list, shuffled = { "a" }, {}
        for row = 2, 5 do
          list[row] = POOL[rng:integer(1, #POOL)]
        end
        for code, position in ipairs(rng:permutation(5)) do
          shuffled[code] = POOL[position]
        end
        return text(name, list, rng:uniform() < 0.5 and shuffled or nil), list
      end
      local x, xs = random_column("x")
      local y, ys = random_column("y")
      local mask = rng:uniform(5):lt(0.5)
      local equal, chosen = {}, {}
      for i = 1, 5 do
        equal[i] = (xs[i] == "?" or ys[i] == "?") and 0 / 0 or xs[i] == ys[i] and 1 or 0
        chosen[i] = mask[i] == 1 and ys[i] or xs[i]
      end
      same(equal, x:eq(y))
      same(equal, ~y:ne(x))
      assert.same(chosen, words(sgbl.where(mask, y, x)))
      assert.same(table.move(ys, 1, 5, 6, { table.unpack(xs) }), words(sgbl.concat({ x, y })))
      assert.same(ys, words(x:copy():assign(y)))
      assert.same(ys, words(sgbl.zeros(5):assign(y)))
      assert.same(ys, words(table_of(mask, x):set_column("x", y):column("x")))
      assert.same(ys, words(sgbl.zeros(5, 2):set_column(2, y):column(2)))
      x[mask] = y[mask]
      assert.same(chosen, words(x))
    end
  end)

  it("joins tables as one file of all their rows would be", function()
    local more = table_of(towns():column("size"), text("town", { "Bern", "Oslo", "?" }))
    local all = sgbl.concat({ towns(), more, more[1] })
    assert.same({ "Bern", "Lund", "Oslo" }, all:levels("town"))
    assert.same({ "Oslo", "Lund", "Oslo", "Bern", "Oslo", "?", "Bern" }, words(all:column("town")))
    same({ 10, 20, 30, 10, 20, 30, 10 }, all:column("size"))
    local values, counts = all:column("town"):unique()
    assert.same({ "Bern", "Lund", "Oslo", "?" }, words(values))
    same({ 2, 1, 3, 1 }, counts)
    assert.same({ "Bern", "Bern" }, words(all[all:column("town"):argsort()]:column(2):slice(1, 2)))
  end)

  it("takes rows and strings by their texts", function()
    local X, more = towns(), table_of(towns():column("size"):slice(3), text("town", { "Bern" }))
    X[2] = more[1]
    assert.same({ "Bern", "Oslo" }, words(sgbl.matrix({ more[1], X[1] }):column("town")))
    X:set(3, 2, "Rome")
    assert.same({ "Oslo", "Bern", "Rome" }, words(X:column("town")))
    local town = X:column("town")
    town[town:eq("Rome")] = "other"
    town[1] = 0 / 0
    assert.same({ "?", "Bern", "other" }, words(town))
    assert.same({ "?", "x", "other" }, words(sgbl.where(town:eq("Bern"), "x", town)))
    fails("a view cannot add one", town.fill, town:slice(2), "Paris")
    fails("9 is the code of none of its", X.set, X, 1, 2, 9)
  end)

  it("becomes numbers or a mask when it is replaced by them", function()
    local X = towns()
    assert.is_nil(X:copy():set_column("town", { 1, 2, 1 }):levels("town"))
    X:set_column("town", X:column("size"):gt(0))
    same({ 10, 20, 30 }, X:column("size")[X:column("town")])
    local Y = towns()
    assert.is_false(pcall(Y.set_column, Y, "town", { 1, 2 }))
    assert.same({ "Lund", "Oslo" }, Y:levels("town"))
  end)

  it("selects the rows and columns that its texts name, or else those of its codes", function()
    local town = towns():column("town")
    same({ 8, 7, 8 }, sgbl.vector({ 7, 8 })[town])
    local named = sgbl.vector({ 7, 8, 9 }):set_labels({ row_names = { "Oslo", "Bern", "Lund" } })
    same({ 7, 9, 7 }, named[town])
    same({ { 7, 9, 7 } }, named:t():columns(town))
    fails('has "Lund" in row 2, which names no row', named.take, named:slice(1, 2), town)
    fails("names no row", named.take, named, text("town", { "Rome" }))
    fails('"town" is missing (NaN) in row 2', named.take, named, text("town", { "Oslo", "?" }))
  end)
end)

local oracle = require("support.array_oracle")
local same, fails = oracle.same, oracle.fails

before_each(function()
  math.randomseed(1)
end)

local function two_by_three()
  return sgbl.matrix({ { 1, 2, 3 }, { 4, 5, 6 } })
end

local function read(array, key)
  return array[key]
end

local function write(array, key, value)
  array[key] = value
end

describe("making arrays", function()
  it("gives the shapes and values asked for", function()
    local A, x = two_by_three(), sgbl.vector({ 7, 8 })
    assert.same({ 2, 3, false, "double", 2 }, { A.rows, A.cols, A.is_vector, A.storage, #A })
    assert.same({ 2, 1, true, 2 }, { x.rows, x.cols, x.is_vector, #x })
    same({ 0, 0 }, sgbl.zeros(2))
    same({ { 1, 1 } }, sgbl.ones(1, 2, { storage = "bits" }))
    same({ { 7, 0 }, { 0, 8 } }, sgbl.diag(x))
    same({ 1, 5 }, A:diag())
    same({ { 7, 8 }, { 1, 2 } }, sgbl.matrix({ x, { 1, 2 } }))
    for _, storage in ipairs(oracle.STORAGES) do
      same({ { 1, 0 }, { 0, 1 }, { 0, 0 } }, sgbl.eye(3, 2, { storage = storage }))
      assert.equal(storage, sgbl.zeros(2, 2, { storage = storage }).storage)
    end
  end)

  it("counts with both ends included, despite rounding", function()
    same({ 1, 2, 3 }, sgbl.range(3))
    same({ 5, 3, 1 }, sgbl.range(5, 0, -2))
    same({}, sgbl.range(0))
    same({ 0, 0.1, 0.2, 0.3 }, sgbl.range(0, 0.3, 0.1))
    same({ 1e15, 1e15 + 1 }, sgbl.range(1e15, 1e15 + 1.5))
    same({ 1, 1.5, 2 }, sgbl.linspace(1, 2, 3))
  end)

  it("adds up the repeated entries of a sparse matrix", function()
    local S = sgbl.sparse(3, 2, { 3, 1, 3, 3 }, { 2, 2, 1, 2 }, { 1, 2, 3, 4 })
    same({ { 0, 2 }, { 0, 0 }, { 3, 5 } }, S)
    assert.equal(3, S:count_nonzero())
  end)

  it("names what is wrong, and the user's line", function()
    local _, message = pcall(sgbl.zeros, -1)
    assert.matches("array_spec.lua:%d+: sgbl.zeros: expected a size .* 1, got %-1", message)
    fails("row 2 has 1 values, but row 1 has 2", sgbl.matrix, { { 1, 2 }, { 3 } })
    fails('expected a number at position 2, got "x"', sgbl.vector, { 1, "x" })
    fails("expected a list of rows", sgbl.matrix, { 1, 2 })
    fails('did you mean "storage"?', sgbl.zeros, 2, { storge = "float" })
    fails("out of memory", sgbl.zeros, 2e9, 2e9)
    fails("too many", sgbl.range, 0, 1, 1e-300)
    fails("row 1, column 2 is 2", sgbl.matrix, { { 1, 2 } }, { storage = "bits" })
    fails("call methods with a colon", sgbl.zeros(2).copy)
  end)
end)

describe("indexing", function()
  it("reads and writes through rows and slices", function()
    local A = two_by_three()
    A[2][1] = 40
    A:slice(1, 1)[1] = { 7, 8, 9 }
    A:flatten():slice(-1)[1] = 60
    same({ { 7, 8, 9 }, { 40, 5, 60 } }, A)
    local sums = {}
    for i, row in ipairs(A) do
      sums[i] = row:sum()
    end
    same({ 24, 105 }, sums)
  end)

  it("keeps the parent of a view alive", function()
    local view = sgbl.range(1e5):reshape(-1, 10):slice(3)[2]
    collectgarbage()
    sgbl.ones(1e5)
    same(sgbl.range(31, 40), view)
  end)

  it("refuses indices that are not there", function()
    local x = sgbl.range(3)
    assert.is_nil(x[4])
    fails("index 0 is outside 1 to 3; indices start at 1", read, x, 0)
    fails("index 5 is outside 1 to 3", read, x, 5)
    fails("whole number, got 1.5", read, x, 1.5)
    fails("got nil", read, x, nil)
    fails("index 4 is outside", write, x, 4, 0)
    fails("must be a number", write, x, 1, "1")
    fails('cannot set the field "rows"', write, x, "rows", 1)
    fails("cannot slice from 2 to 4 in a vector of 3", x.slice, x, 2, 4)
    fails("do not match", write, two_by_three(), 1, { 1, 2 })
  end)

  it("tells a mask from indices, even when all of it is true", function()
    local x = sgbl.vector({ 5, 6, 7 })
    same({ 5, 5, 5 }, x[{ 1, 1, 1 }])
    same({ 5, 6, 7 }, x[x:gt(0)])
    same({ 5, 6, 7 }, x[x:gt(0):emul(x:lt(9)):copy()])
    same({ 5, 7 }, x[{ true, false, true }])
    same({ 6 }, x[x:gt(5) & ~x:eq(7)])
    same({ 1, 3 }, (x:le(5) | x:ge(7)):find())
    fails("x:ne(0) makes a mask", read, x, { 1, 0, 1 })
    fails("a mask holds 0 or 1, but position 1 is 3", read, x, x:gt(0):assign({ 3, 2, 1 }))
    fails("expected a mask of 3 values, got 2", read, x, { true, true })
  end)

  it("assigns through indices and masks, whatever the overlap", function()
    local A, x = two_by_three(), sgbl.range(4)
    x[{ 4, 3, 2, 1 }] = x
    same({ 4, 3, 2, 1 }, x)
    same({ 5, 6 }, A[A:gt(4)])
    A[A:gt(4)] = 0
    A[{ true, false }] = { 7, 8, 9 }
    same({ { 7, 8, 9 }, { 4, 0, 0 } }, A)
  end)

  it("never loses a write to packed storage", function()
    local bits = sgbl.zeros(2, 70, { storage = "bits" })
    fails("the change would be lost", write, bits[1], 1, 1)
    fails("the change would be lost", bits.fill, bits[1]:slice(2), 1)
    fails("bits hold 0 or 1", bits.set, bits, 1, 1, 2)
    fails("cannot be changed", write, bits:to("sparse"), 1, 0)
    bits[2] = 1
    bits:set(2, 65, 0):set_column(70, { 1, 0 })
    same({ 1, 68 }, bits:sum({ over = "columns" }))
  end)
end)

describe("every storage", function()
  it("converts, transposes, selects and joins as plain tables do", function()
    for _, storage in ipairs(oracle.STORAGES) do
      for _, shape in ipairs({ { 3, 1 }, { 5, 64 }, { 67, 3 }, { 4, 600 }, { 3, 0 } }) do
        local cols = shape[2]
        local whole, values = oracle.random(shape[1], cols, storage)
        local A = whole:slice(2)
        table.remove(values, 1)
        same(oracle.transpose(values, cols), A:t())
        same({ values[2], values[1], values[2] }, A[{ 2, 1, 2 }])
        same(values[2], A[2])
        assert.equal(storage, A[{ 1 }]:t():copy().storage)

        for _, other in ipairs(oracle.STORAGES) do
          same(values, (other == "bits" and storage ~= "bits" and A or A:to(other)))
          local B, more = oracle.random(#values, cols, other)
          local wide = oracle.tabulate(#values, 2 * cols, function(i, j)
            return j <= cols and values[i][j] or more[i][j - cols]
          end)
          same(wide, sgbl.concat({ A, B }, { over = "columns" }))
          same(table.move(values, 1, #values, #more + 1, more), sgbl.concat({ B, A }))
        end
      end
    end
  end)

  it("gives columns", function()
    for _, storage in ipairs(oracle.STORAGES) do
      local A, values = oracle.random(4, 70, storage)
      local columns = oracle.transpose(values, 70)
      same(columns[66], A:column(66))
      same({ columns[70], columns[2] }, A:columns({ 70, 2 }):t())
      assert.equal(storage, A:columns({ 1 }).storage)
    end
  end)
end)

describe("shapes", function()
  it("joins vectors, numbers and matrices", function()
    local A = two_by_three()
    same({ 1, 2, 9 }, sgbl.concat({ sgbl.range(2), 9, {} }))
    same({ { 1, 2, 3 }, { 4, 5, 6 }, { 1, 2, 3 } }, sgbl.concat({ A, A[1] }))
    same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, sgbl.concat({ A[1], A[2] }, { over = "columns" }))
    fails("part 2 has 2 columns, but part 1 has 3", sgbl.concat, { A, A:t() })
  end)

  it("reshapes only what fits, and assigns only the same shape", function()
    local A = two_by_three()
    same({ { 1, 2 }, { 3, 4 }, { 5, 6 } }, A:reshape(-1, 2))
    fails("cannot make a 4 x 1 matrix of a 2 x 3 matrix", A.reshape, A, 4, -1)
    fails("expected a 2 x 3 matrix, got a vector of 3", A.assign, A, { 1, 2, 3 })
  end)

  it("handles empty arrays", function()
    local none, E = sgbl.zeros(0), sgbl.zeros(0, 3)
    assert.same({ 0, 1, -math.huge }, { none:sum(), none:prod(), none:logsumexp() })
    same({ 0 / 0, 0 / 0, 0 / 0, 0 }, { none:mean(), none:sd(), none:median(), none:norm() })
    assert.same({ false, true }, { none:any(), none:all() })
    fails("empty array", none.max, none)
    same({ 0, 0, 0 }, E:sum({ over = "rows" }))
    same(sgbl.zeros(3, 3), E:t() * E)
    assert.equal("0 x 3 matrix", tostring(sgbl.exp(E + { 1, 2, 3 }):sort():softmax()[{}]))
    assert.equal("0 x 0 matrix", tostring(sgbl.matrix({}):inverse():cholesky()))
    same({ 0, 0, 0 }, (E:least_squares({})))
    same({}, (none:unique()))
    assert.equal(0, E:norm("nuclear"))
  end)
end)

describe("memory", function()
  it("stays small while large arrays are dropped", function()
    collectgarbage()
    local before, most = collectgarbage("count"), 0
    local x = sgbl.zeros(2 ^ 17)
    for _ = 1, 300 do
      x = x + 1
      most = math.max(most, collectgarbage("count") - before)
    end
    assert.equal(300, x[1])
    assert.is_true(most >= 1024 and most < 50 * 1024)
  end)
end)

describe("habits from other languages", function()
  it("work, or get an error that gives the sgbl way", function()
    local x, seen = sgbl.vector({ 5, 7 }), {}
    for index, value in pairs(x) do
      seen[index] = value
    end
    assert.same({ 5, 7 }, seen)
    oracle.fails("the last is x[#x]", function()
      return x[-1]
    end)
    oracle.fails("x:eq(y)", function()
      return x[x == 5]
    end)
  end)
end)

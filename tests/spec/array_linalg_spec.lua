local oracle = require("support.array_oracle")
local same, fails = oracle.same, oracle.fails

before_each(function()
  math.randomseed(4)
end)

local function random(rows, cols)
  return sgbl.matrix(oracle.tabulate(rows, cols, function()
    return math.random() - 0.5
  end))
end

local function assert_lower_triangular(L)
  for i = 1, L.rows do
    for j = i, L.cols do
      assert.is_true(L[i][j] == 0 or (i == j and L[i][j] > 0))
    end
  end
end

local SHAPES = { { 1, 1 }, { 1, 4 }, { 4, 1 }, { 7, 3 }, { 3, 7 }, { 40, 30 } }

describe("factorizations", function()
  it("svd gives orthonormal factors that multiply back", function()
    for _, shape in ipairs(SHAPES) do
      local A = random(table.unpack(shape))
      local U, s, Vt = A:svd()
      same(A, U * sgbl.diag(s) * Vt, 1e-13)
      same(sgbl.eye(#s), U:t() * U, 1e-13)
      same(sgbl.eye(#s), Vt * Vt:t(), 1e-13)
      same(s:abs():sort({ descending = true }), A:singular_values(), 1e-13)
    end
  end)

  it("qr gives orthonormal columns and a triangle", function()
    for _, shape in ipairs(SHAPES) do
      local A = random(table.unpack(shape))
      local Q, R = A:qr()
      same(A, Q * R, 1e-13)
      same(sgbl.eye(math.min(A.rows, A.cols)), Q:t() * Q, 1e-13)
      assert_lower_triangular(R:t())
    end
  end)

  it("eigh, cholesky and log_det match the second-difference matrix's closed forms", function()
    local n = 12
    local A = sgbl.matrix(oracle.tabulate(n, n, function(i, j)
      return ({ [0] = 2, -1 })[math.abs(i - j)] or 0
    end))
    local values, V = A:eigh()
    same(2 - 2 * sgbl.cos(sgbl.range(n) * math.pi / (n + 1)), values, 1e-13)
    same(A, V * sgbl.diag(values) * V:t(), 1e-13)
    local L = A:cholesky()
    assert_lower_triangular(L)
    same(A, L * L:t(), 1e-13)
    same({ math.log(n + 1), 1 }, { A:log_det() }, 1e-13)
  end)

  it("log_det gives the sign", function()
    same({ math.log(2), -1 }, { sgbl.matrix({ { 1, 2 }, { 3, 4 } }):log_det() }, 1e-14)
    same({ 0, -1 }, { sgbl.matrix({ { 0, 1 }, { 1, 0 } }):log_det() })
    same({ -math.huge, 0 }, { sgbl.ones(2, 2):log_det() })
  end)

  it("give floats for floats and accept packed storage", function()
    local _, s = random(3, 2):to("float"):svd()
    assert.equal("float", s.storage)
    same({ 1, 2 }, sgbl.eye(2, { storage = "sparse" }):solve({ 1, 2 }))
  end)
end)

describe("solvers", function()
  it("recover a known solution and leave their inputs alone", function()
    local A, X = random(9, 9) + 3 * sgbl.eye(9), random(9, 4)
    local before, B = A:copy(), A * X
    same(X, A:solve(B), 1e-13)
    same(X:column(2), A:solve(B:column(2)), 1e-13)
    same(sgbl.eye(9), A:inverse() * A, 1e-13)
    same(before, A)
    same(A * X, B)
  end)

  it("do not take units for singularity", function()
    local A = sgbl.matrix({ { 2e-20, 1e-40 }, { 1e20, 3 } })
    same({ 1, 2 }, A:solve({ 4e-20, 7e20 }):ediv({ 1, 1e20 }), 1e-13)
  end)

  it("least_squares meets the normal equations, with the shortest solution", function()
    local A, b = random(20, 4), random(20, 2)
    local x, rank = A:least_squares(b)
    same(sgbl.zeros(4, 2), A:t() * (A * x - b), 1e-13)
    assert.equal(4, rank)
    x, rank = sgbl.matrix({ { 1, 2, 2 }, { 2, 4, 4 } }):least_squares({ 9, 18 })
    same({ 1, 2, 2 }, x, 1e-13)
    assert.equal(1, rank)
  end)
end)

describe("LAPACK's inputs", function()
  it("must be finite", function()
    local methods = { "svd", "singular_values", "qr", "eigh", "cholesky", "inverse", "log_det" }
    for name, bad in pairs({ ["an infinite value"] = math.huge, NaN = 0 / 0 }) do
      local A = sgbl.eye(3):set(2, 3, bad)
      for _, method in ipairs(methods) do
        fails(("the matrix has %s at row 2, column 3"):format(name), A[method], A)
      end
      fails(name, A.norm, A, "spectral")
      fails("the right side has " .. name, A.solve, sgbl.eye(3), A)
      fails("the right side has " .. name, A.least_squares, sgbl.eye(3), A)
    end
  end)

  it("must suit the method", function()
    local A = sgbl.range(9):reshape(3, 3) / 10
    fails("singular", A.solve, A, { 1, 2, 3 })
    fails("singular", A.inverse, sgbl.zeros(2, 2))
    fails("not symmetric: [2][1] is 0.4 and [1][2] is 0.2", A.eigh, A)
    fails("not positive definite", A.cholesky, A + A:t())
    fails("expected a square matrix, got a 2 x 3 matrix", A.inverse, A:slice(2))
    fails("needs a right side of 3 rows, got a vector of 2", A.solve, A, { 1, 2 })
  end)
end)

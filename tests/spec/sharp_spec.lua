local sgbl = require("sgbl")
local sharp = sgbl.optim.sharp

local function scale_rows(A, factors)
  local scaled = A:copy()
  for i = 1, A.rows do
    scaled[i]:assign(A[i] * factors(i))
  end
  return scaled
end

-- A random matrix with these singular values.
local function with_spectrum(rng, rows, cols, rank, singular_value)
  local U = rng:normal(rows, rank):svd()
  local _, _, Vt = rng:normal(rank, cols):svd()
  return U * scale_rows(Vt, singular_value)
end

local function spread(rng, rows, cols, rank, decades)
  return with_spectrum(rng, rows, cols, rank, function(i)
    return 10 ^ (-decades * (i - 1) / math.max(rank - 1, 1))
  end)
end

local function sharp_by_svd(G, cut)
  local U, s, Vt = G:to("double"):svd()
  local sum = 0
  local kept = scale_rows(Vt, function(i)
    local is_kept = s[i] > cut * s[1]
    sum = sum + (is_kept and s[i] or 0)
    return is_kept and 1 or 0
  end)
  return U * kept * sum
end

local function assert_close(expected, actual, tolerance, label)
  local error = sgbl.abs(actual:to("double") - expected):max() / sgbl.abs(expected):max()
  assert.is_true(error <= tolerance, ("%s: relative error %g"):format(label or "sharp", error))
end

local function assert_matches_svd(G, tolerance)
  local expected = sharp_by_svd(G, G.storage == "float" and 1e-5 or 1e-6)
  assert_close(expected, sharp(G), tolerance, ("%d x %d"):format(G.rows, G.cols))
  assert_close(expected:t(), sharp(G:t():copy()), tolerance, ("%d x %d"):format(G.cols, G.rows))
end

-- Rows, columns and rank that lead to each route: full rank, eigenvectors, the factor of the Gram
-- matrix, and the sketch.
local ROUTES = { { 90, 70, 70 }, { 9, 5, 1 }, { 90, 70, 60 }, { 90, 70, 20 }, { 150, 131, 7 } }

describe("sgbl.optim.sharp", function()
  it("is the 1-norm times the sign for a vector", function()
    assert.same({ 5.5, 0, -5.5, 5.5 }, sharp({ 2, 0, -3, 0.5 }):totable())
  end)

  it("leaves a matrix of one row or column as it is", function()
    for _, rows in ipairs({ { { 3, 0, -4 } }, { { 3 }, { 0 }, { -4 } }, { { -2 } } }) do
      assert_close(sgbl.matrix(rows), sharp(rows), 1e-11)
    end
  end)

  it("handles diagonal matrices and repeated singular values", function()
    assert_close(sgbl.matrix({ { 4, 0 }, { 0, -4 } }), sharp({ { 3, 0 }, { 0, -1 } }), 1e-11)
    assert_close(50 * sgbl.eye(50), sharp(sgbl.eye(50)), 1e-11)
    assert_close(sgbl.ones(140, 130), sharp(sgbl.ones(140, 130)), 1e-9)
  end)

  it("is zero at zero, and empty when empty", function()
    assert.same({ { 0, 0, 0 }, { 0, 0, 0 } }, sharp(sgbl.zeros(2, 3)):totable())
    assert.same({ 0, 0 }, sharp(sgbl.zeros(2)):totable())
    assert.same({ 0, 3 }, { sharp(sgbl.zeros(0, 3)).rows, sharp(sgbl.zeros(0, 3)).cols })
  end)

  -- The Gram matrix squares the condition number, so three decades leave ten digits or so.
  it("matches the SVD for random shapes and ranks", function()
    local rng = sgbl.rng(1)
    for _ = 1, 60 do
      local draws = rng:uniform(3)
      local cols = math.ceil(160 * draws[1] ^ 2)
      local rows = cols + math.floor(40 * draws[2])
      assert_matches_svd(
        spread(rng, rows, cols, math.min(cols, math.ceil(1.5 * cols * draws[3])), 3),
        1e-8
      )
    end
  end)

  it("keeps about six digits over five decades", function()
    for seed, route in ipairs(ROUTES) do
      assert_matches_svd(spread(sgbl.rng(seed), route[1], route[2], route[3], 5), 1e-5)
    end
  end)

  it("keeps a singular value well above the cut and drops one well below", function()
    for seed, route in ipairs(ROUTES) do
      for _, last in ipairs({ 2e-5, 1e-7 }) do
        local rank = math.min(route[3] + 1, route[2])
        local G = with_spectrum(sgbl.rng(seed), route[1], route[2], rank, function(i)
          return i == rank and last or 1 / i
        end)
        assert_matches_svd(G, 1e-5)
      end
    end
  end)

  it("does not take the rounding of floats for signal", function()
    for seed, route in ipairs(ROUTES) do
      local G = spread(sgbl.rng(seed), route[1], route[2], route[3], 2):to("float")
      assert.equal("float", sharp(G).storage)
      assert_matches_svd(G, 1e-6)
      assert_matches_svd(G:to("double"), 1e-6)
    end
  end)

  it("scales with the gradient, from 1e-300 to 1e300", function()
    for seed, route in ipairs(ROUTES) do
      local G = spread(sgbl.rng(seed), route[1], route[2], route[3], 3)
      for _, scale in ipairs({ 1e-300, 1e-160, 1e-49, 1e-20, -1, 1e20, 1e49, 1e160, 1e300 }) do
        assert_close(sharp(G) * scale, sharp(G * scale), 1e-8, scale)
      end
    end
  end)

  it("finds a rank that the sketch misses", function()
    -- The first columns of the sketch gather only zeros.
    local Gt, rng = sgbl.zeros(130, 140), sgbl.rng(1)
    for _, row in ipairs({ 20, 52, 84, 125 }) do
      Gt[row]:assign(rng:normal(140))
    end
    assert_matches_svd(Gt, 1e-9)
  end)

  it("works on very tall and very wide matrices", function()
    assert_matches_svd(sgbl.rng(1):normal(100000, 10), 1e-9)
  end)

  it("gives the same bits on any number of threads at low ranks", function()
    local before = sgbl.threads()
    finally(function()
      sgbl.threads(before)
    end)
    for _, rank in ipairs({ 20, 60 }) do
      local G = spread(sgbl.rng(rank), 2100, 130, rank, 3)
      sgbl.threads(1)
      local alone = sharp(G)
      sgbl.threads(3)
      assert_close(alone, sharp(G), 0)
    end
  end)

  it("refuses what is not finite", function()
    assert.error_matches(function()
      sharp({ { 1, 2 }, { 1 / 0, 4 } })
    end, "sgbl.optim.sharp: the gradient has an infinite value at row 2, column 1")
    assert.error_matches(function()
      sharp({ 1e308, 1e308 })
    end, "overflows")
  end)
end)

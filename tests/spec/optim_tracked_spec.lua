local sgbl = require("sgbl")

local function orthonormal(rng, rows, cols)
  return (rng:normal(rows, cols):svd())
end

-- A matrix with the singular values `values(k)`, and its sharp.
local function planted(seed, rows, cols, rank, values)
  local rng, s = sgbl.rng(seed), sgbl.zeros(rank)
  for k = 1, rank do
    s[k] = values(k)
  end
  local U, V = orthonormal(rng, rows, rank), orthonormal(rng, cols, rank)
  return U:emul(s) * V:t(), s:sum() * U * V:t()
end

-- Returns a function that gives the direction of the next step.
local function tracker(like, options)
  local W = like:copy():fill(0)
  local ssd = sgbl.optim.ssd({ W = W }, options or { rank = 32 })
  return function(G)
    W:fill(0)
    ssd:step({ W = G })
    return W:to("double") * -math.sqrt(W.rows * W.cols)
  end,
    ssd
end

local function gap(actual, expected)
  return (actual - expected):norm() / expected:norm()
end

local function settled(G)
  local direction = tracker(G)
  for _ = 1, 12 do
    direction(G)
  end
  return direction(G)
end

local function halving(k)
  return 0.7 ^ k
end

describe("SSD with a rank", function()
  it("settles on sharp where the gradient's rank is lower", function()
    for seed, shape in ipairs({ { 401, 33 }, { 33, 130 }, { 49, 49 }, { 70, 145 } }) do
      for _, rank in ipairs({ 1, 20 }) do
        local G, expected = planted(seed, shape[1], shape[2], rank, halving)
        assert.is_true(gap(settled(G), expected) < 0.01)
        assert.is_true(gap(settled(G:to("float")), expected) < 0.01)
      end
    end
  end)

  it("and where the singular values past its rank are equal", function()
    local G, expected = planted(1, 90, 70, 70, function(k)
      return math.max(100 * halving(k), 1)
    end)
    assert.is_true(gap(settled(G), expected) < 0.01)
  end)

  it("gains most of what sharp does, and goes little further, on gradients that jump", function()
    local direction = tracker(sgbl.zeros(80, 60))
    for seed = 1, 24 do
      local G = planted(seed, 80, 60, 60, function(k)
        return k ^ -(seed % 3)
      end)
      -- Every other gradient lies wholly in columns that the one before it left at zero.
      G = G:emul(sgbl.range(60):le(30):eq(seed % 2))
      local D, _, of_gradient = direction(G), G:svd()
      local nuclear, _, of_direction = of_gradient:sum(), D:svd()
      assert.is_true(D:emul(G):sum() > 0.5 * nuclear ^ 2)
      assert.is_true(of_direction[1] < 2 * nuclear)
    end
  end)

  it("scales with the gradient, beyond the range of floats", function()
    local G, expected = planted(1, 40, 35, 5, halving)
    for _, scale in ipairs({ 1e-200, 1e-9, 1e-7, 1e7, 1e30, 1e200 }) do
      assert.is_true(gap(settled(G * scale) / scale, expected) < 0.01)
    end
    assert.equal(0, settled(G * 0):norm())
  end)

  it("is exact on a small matrix", function()
    local G, expected = planted(1, 100, 24, 24, halving)
    assert.is_true(gap(tracker(G)(G), expected) < 1e-7)
  end)

  it("settles on sharp where its rank exceeds the shorter side", function()
    local G, expected = planted(1, 100, 25, 25, halving)
    assert.is_true(gap(settled(G), expected) < 0.01)
  end)

  it("sees the penalties and the momentum", function()
    local rng = sgbl.rng(1)
    for _, options in ipairs({ { weight_decay = 0.5 }, { l1 = 0.5 }, { momentum = 0.5 } }) do
      options.rank = 32
      local W, velocity = rng:normal(50, 40), sgbl.zeros(50, 40)
      local ssd, direction = sgbl.optim.ssd({ W = W }, options), tracker(W)
      for _ = 1, 3 do
        local G, before = rng:normal(50, 40), W:copy()
        local seen = G + W * (options.weight_decay or 0) + W:sign() * (options.l1 or 0)
        velocity = velocity * (options.momentum or 0) + seen
        ssd:step({ W = G })
        assert.is_true(gap((before - W) * math.sqrt(50 * 40), direction(velocity)) < 1e-4)
      end
    end
  end)

  it("goes on bit for bit from its state, on any number of threads", function()
    local rng, threads = sgbl.rng(1), sgbl.threads()
    finally(function()
      sgbl.threads(threads)
    end)
    local direction, ssd = tracker(sgbl.zeros(800, 40))
    direction(rng:normal(800, 40))
    local state, G = ssd:state(), rng:normal(800, 40)
    local expected = direction(G)
    for _, count in ipairs({ 1, 3 }) do
      sgbl.threads(count)
      local resumed, other = tracker(G)
      other:restore(state)
      assert.equal(0, gap(resumed(G), expected))
    end
  end)

  it("takes the exact step's state, and refuses vectors that cannot be its own", function()
    local G, expected = planted(1, 40, 35, 5, halving)
    local direction, ssd = tracker(G)
    direction(sgbl.rng(1):normal(40, 35))
    local state = ssd:state()
    ssd:restore(select(2, tracker(G, {})):state())
    assert.equal(0, ssd:state().bases.W:norm())
    assert.is_true(gap(direction(G), expected) < 0.1)

    state.bases.W:scale(1e30)
    assert.error_matches(function()
      ssd:restore(state)
    end, "does not hold unit vectors")
    state.bases.W = sgbl.zeros(35, 16)
    assert.error_matches(function()
      ssd:restore(state)
    end, 'basis of "W"')
  end)

  it("says when it has diverged", function()
    local direction = tracker(sgbl.zeros(40, 35), { rank = 32, learning_rate = 1e308 })
    assert.error_matches(function()
      direction(sgbl.rng(1):normal(40, 35) * 1e4)
    end, "diverged")
  end)
end)

local sequences = sgbl.sequences

local SITES, ALPHABET = 4, "A-C"
local LETTERS = #ALPHABET
local HIDDEN_KINDS = { "binary", "spin" }

local function random_rbm(kind, scale, seed)
  local rng = sgbl.rng(seed)
  return sgbl.rbm.new({
    visible_units = "categorical",
    categories = LETTERS,
    hidden_units = kind,
    weights = scale * rng:normal(SITES * LETTERS, 3),
    visible_bias = rng:normal(SITES * LETTERS),
    hidden_bias = rng:normal(3),
  })
end

local function centered(block)
  local by_rows = block - block:mean({ over = "rows" })
  return by_rows - by_rows:mean({ over = "columns" }):as_column()
end

-- Makes every double mutant of every sequence.
local function landscape(rbm, codes, weights, one, other)
  local block, mutants = sgbl.zeros(LETTERS, LETTERS), codes:copy()
  for a = 1, LETTERS do
    for b = 1, LETTERS do
      mutants:set_column(one, a * sgbl.ones(codes.rows))
      mutants:set_column(other, b * sgbl.ones(codes.rows))
      block[a][b] = -rbm:free_energy(mutants):dot(weights) / weights:sum()
    end
  end
  return block
end

describe("the couplings of sites", function()
  local rng = sgbl.rng(1)
  local codes, weights = rng:integer(1, LETTERS, 12, SITES), rng:uniform(12)

  it("are the mean epistasis of all double mutants, with weak weights and with strong", function()
    for index, kind in ipairs(HIDDEN_KINDS) do
      for _, scale in ipairs({ 0.01, 0.5, 2 }) do
        local rbm = random_rbm(kind, scale, index)
        rbm.weights:slice(1, LETTERS):set_column(2, sgbl.zeros(LETTERS))
        local found = sequences.couplings(rbm, codes, { row_weights = weights })
        for one = 1, SITES do
          assert.equal(0, found[one][one]:norm("max"))
          for other = one + 1, SITES do
            local expected = centered(landscape(rbm, codes, weights, one, other))
            assert.near(0, (found[one][other] - expected):norm("max"), 1e-3 * scale ^ 2)
            assert.same(found[one][other]:totable(), found[other][one]:t():totable())
          end
        end
      end
    end
  end)

  it("give contacts by their norms without the gap, less the average product", function()
    local rbm, norms = random_rbm("binary", 1, 3), sgbl.zeros(SITES, SITES)
    for one = 1, SITES do
      for other = 1, SITES do
        local block = landscape(rbm, codes, sequences.weights(codes), one, other)
        local size = (centered(block:take({ 1, 3 }):columns({ 1, 3 })) ^ 2):sum() ^ 0.5
        norms[one][other] = one ~= other and size or 0
      end
    end
    local means, scores =
      norms:sum({ over = "rows" }) / (SITES - 1),
      sequences.contacts(rbm, codes, { alphabet = ALPHABET })
    for one = 1, SITES do
      for other = 1, SITES do
        local expected = norms[one][other] - means[one] * means[other] / means:mean()
        assert.near(one ~= other and expected or 0, scores[one][other], 1e-4)
      end
    end
  end)

  it("pick sequences by weight when there are too many, on any number of threads", function()
    local rbm, threads = random_rbm("binary", 1, 4), sgbl.threads()
    finally(function()
      sgbl.threads(threads)
    end)
    local counts = { 3, 0, 0, 1, 0, 2, 0, 0, 0, 0, 1, 1 }
    local whole = sequences.couplings(rbm, codes, { row_weights = counts })
    sgbl.threads(1)
    local picked = sequences.couplings(rbm, codes, { row_weights = counts, count = 8 })
    assert.near(0, (whole - picked):flatten():norm("max"), 1e-4)
    sgbl.threads(3)
    local again = sequences.couplings(rbm, codes, { row_weights = counts, count = 8 })
    assert.same(picked:totable(), again:totable())
  end)

  it("are zero without weights, and for one site", function()
    assert.equal(0, sequences.contacts(random_rbm("binary", 0, 1), codes):norm("max"))
    local options =
      { visible = 1, visible_units = "categorical", categories = 5, hidden = 1, seed = 1 }
    assert.same({ { 0 } }, sequences.contacts(sgbl.rbm.new(options), { "A", "C" }):totable())
  end)

  it("refuse sequences and weights that do not fit", function()
    local rbm = random_rbm("binary", 1, 1)
    for pattern, call in pairs({
      ["a code from 1 to 3 at row 2, column 3, got 4"] = { { { 1, 1, 1, 1 }, { 1, 1, 4, 1 } } },
      ["at row 1, column 2, got %-?nan"] = { { { 1, 0 / 0, 1, 1 } } },
      ["there are no sequences"] = { sgbl.zeros(0, SITES) },
      ["expected 12 finite weights"] = { codes, { row_weights = { 1, 2 } } },
    }) do
      assert.error_matches(function()
        sequences.contacts(rbm, table.unpack(call))
      end, "sgbl.sequences.contacts: .*" .. pattern)
    end
  end)
end)

describe("sgbl.sequences.top_pairs", function()
  it("lists the pairs that are far enough apart, from the highest score down", function()
    local scores = { { 0, 9, 2, 5 }, { 9, 0, 8, 3 }, { 2, 8, 0, 7 }, { 5, 3, 7, 0 } }
    local listed = sequences.top_pairs(scores, { separation = 2 })
    assert.same({ { 1, 4, 5 }, { 2, 4, 3 }, { 1, 3, 2 } }, listed:totable())
    assert.same(
      { { 1, 2, 9 } },
      sequences.top_pairs(scores, { separation = 1, count = 1 }):totable()
    )
    assert.equal(0, sequences.top_pairs(scores).rows)
  end)
end)

describe("samples with a hidden unit held", function()
  local COUNT, STATES = 4000, LETTERS ^ SITES
  local places = sgbl.range(0, STATES - 1):as_column()
  local powers = sgbl.vector({ 1, LETTERS, LETTERS ^ 2, LETTERS ^ 3 })
  local all = (places * sgbl.ones(1, SITES)):ediv(powers):floor() % LETTERS + 1

  -- The joint energy, summed over the states of the units that are free.
  local function chances(rbm, value)
    local weights = sgbl.zeros(STATES)
    for state = 1, STATES do
      for free = 0, 3 do
        local hidden = sgbl.vector({ free & 1, value, free >> 1 })
        local exponent = rbm.hidden_bias:dot(hidden)
        for site, code in ipairs(all[state]) do
          local input = (site - 1) * LETTERS + code
          exponent = exponent + rbm.visible_bias[input] + rbm.weights[input]:dot(hidden)
        end
        weights[state] = weights[state] + math.exp(exponent)
      end
    end
    return weights / weights:sum()
  end

  local function assert_frequencies(expected, samples)
    local states = (samples - 1) * powers + 1
    for state, chance in ipairs(expected) do
      local stderr = math.sqrt((chance + 1 / COUNT) / COUNT)
      assert.near(chance, states:eq(state):mean(), 4.5 * stderr)
    end
  end

  it("follow the conditional distribution, and leave the model alone", function()
    local rbm = random_rbm("binary", 1, 5)
    local before = rbm.weights:totable()
    for value = 0, 1 do
      local options = { count = COUNT, hold = { [2] = value }, seed = value }
      assert_frequencies(chances(rbm, value), rbm:sample(options))
    end
    local chains = rbm:sample({ count = COUNT, hold = { [2] = 1 }, gibbs_steps = 50, seed = 3 })
    assert_frequencies(chances(rbm, 1), chains)
    assert.same(before, rbm.weights:totable())
  end)

  it("can have sites clamped as well", function()
    local rbm = random_rbm("binary", 1, 6)
    local expected = chances(rbm, 1):emul(all:column(3):eq(2))
    local options = { count = COUNT, hold = { [2] = 1 }, seed = 1 }
    options.init, options.clamp = { 1, 1, 2, 1 }, { 0, 0, 1, 0 }
    assert_frequencies(expected / expected:sum(), rbm:sample(options))
  end)

  it("refuse a unit that the model lacks", function()
    assert.error_matches(function()
      random_rbm("binary", 1, 1):sample({ hold = { [4] = 1 }, seed = 1 })
    end, 'each key of option "hold"')
  end)
end)

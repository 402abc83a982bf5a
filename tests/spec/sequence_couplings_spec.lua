local sequences = sgbl.sequences

local SITES, ALPHABET = 4, "A-C"
local LETTERS = #ALPHABET
local HIDDEN_KINDS = { "binary", "spin", "gaussian", "relu", "drelu" }

local function random_rbm(kind, scale, seed)
  local rng = sgbl.rng(seed)
  local rbm = sgbl.rbm.new({
    visible_units = "categorical",
    categories = LETTERS,
    hidden_units = kind,
    weights = scale * rng:normal(SITES * LETTERS, 3),
    visible_bias = rng:normal(SITES * LETTERS),
    hidden_bias = rng:normal(3),
  })
  if kind == "drelu" then
    rbm.hidden_precision, rbm.hidden_negative_precision = { 1, 2, 0.7 }, { 3, 1, 1.5 }
    rbm.hidden_threshold = { 2, -0.5, 0.3 }
  end
  return rbm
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
      sequences.contacts(rbm, codes, { alphabet = ALPHABET, residuals = false, neighbors = false })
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
    local scores = sequences.contacts(random_rbm("binary", 0, 1), codes, { residuals = false })
    assert.equal(0, scores:norm("max"))
    local options =
      { visible = 1, visible_units = "categorical", categories = 5, hidden = 1, seed = 1 }
    assert.same({ { 0 } }, sequences.contacts(sgbl.rbm.new(options), { "A", "C" }):totable())
  end)

  it("are the same for a model that took its units from the alignment", function()
    local family = sequences.encode({ "A-CA", "CCA-", "-AAC" }, { alphabet = ALPHABET })
    local rbm, inferred =
      random_rbm("binary", 1, 1), sgbl.rbm.new({ data = family, hidden = 3, seed = 1 })
    for name, values in pairs(rbm.parameters) do
      inferred[name] = values
    end
    assert.same(
      sequences.contacts(rbm, family):totable(),
      sequences.contacts(inferred, family):totable()
    )
    rbm.visible_bias[2] = 0 / 0
    assert.error_matches(function()
      sequences.contacts(rbm, family)
    end, "contacts: the model's visible_bias must be finite")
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

describe("the correction of couplings", function()
  local couplings = require("sgbl.sequences.couplings")
  local places = sgbl.range(0, LETTERS ^ SITES - 1):outer(sgbl.ones(SITES))
  local all = places:ediv(sgbl.vector({ 1, 3, 9, 27 })):floor() % LETTERS + 1

  it("starts from the chances that mutation scores give, for every kind of unit", function()
    for index, kind in ipairs(HIDDEN_KINDS) do
      local rbm = random_rbm(kind, 0.7, index)
      local chances = couplings.conditionals(rbm, { codes = all, shares = sgbl.ones(81) / 81 })
      local log_p = -rbm:free_energy(all)
      for _, row in ipairs({ 1, 38, 81 }) do
        local changes = sequences.mutations(rbm, all[row])
        for site = 1, SITES do
          local rows = row + (sgbl.range(LETTERS) - all[row][site]) * LETTERS ^ (site - 1)
          assert.near(0, (log_p:take(rows) - log_p[row] - changes[site]):norm("max"), 1e-10)
          assert.near(0, (chances(site)[row] - log_p:take(rows):softmax()):norm("max"), 1e-4)
        end
      end
    end
  end)

  it("finds a coupling that the data have and the model lacks, and keeps the others", function()
    local rbm = random_rbm("gaussian", 0.15, 7)
    rbm.visible_bias:scale(0.3)
    local extra = centered(0.05 * sgbl.rng(8):normal(LETTERS, LETTERS))
    local added = extra:flatten():take((all:column(1) - 1) * LETTERS + all:column(3))
    local copies = sgbl.range(0, 81 * 600 - 1) % 81 + 1
    local shares = (added - rbm:free_energy(all)):softmax():take(copies) / 600
    local own = couplings.with_later_sites(rbm, { codes = all, shares = sgbl.ones(81) / 81 })(1)
    local corrected, many = own:copy(), { codes = all:take(copies), shares = shares }
    require("sgbl.sequences.residuals")(rbm, many, math.huge)(1, corrected)
    for other = 2, SITES do
      local change = centered(corrected[other - 1] - own[other - 1])
      assert.near(0, (change - (other == 3 and extra or 0)):norm("max"), 0.15 * extra:norm("max"))
    end
  end)
end)

describe("the neighbors of a pair", function()
  -- A hidden unit for each planted pair, and weak ones for noise.
  local function contacts(planted)
    local weights = 0.1 * sgbl.rng(1):normal(2 * 24, #planted + 8)
    for unit, pair in ipairs(planted) do
      weights[2 * pair[1]][unit], weights[2 * pair[2]][unit] = 1, 1
    end
    local rbm = sgbl.rbm.new({ weights = weights, visible_units = "categorical", categories = 2 })
    local codes = sgbl.rng(2):integer(1, 2, 5, 24)
    local alone = sequences.contacts(rbm, codes, { residuals = false, neighbors = false })
    return sequences.contacts(rbm, codes, { residuals = false }), alone
  end

  it("raise the hole in a stem, and leave the stem on top", function()
    local scores, alone =
      contacts({ { 2, 23 }, { 3, 22 }, { 4, 21 }, { 6, 19 }, { 7, 18 }, { 8, 17 } })
    assert.is_true(sequences.top_pairs(alone)[7][3] > alone[5][20])
    assert.same({ 5, 20 }, sequences.top_pairs(scores)[7]:slice(1, 2):totable())
    assert.same(scores:totable(), scores:t():totable())
    assert.equal(0, scores:diag():norm("max"))
  end)

  it("count for nothing where contacts lie apart", function()
    local scores, alone = contacts({ { 1, 9 }, { 4, 20 }, { 7, 15 }, { 12, 24 }, { 17, 23 } })
    assert.same(alone:totable(), scores:totable())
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

  it("follow it for dReLU units too, with the free ones summed by quadrature", function()
    local rbm, grid = random_rbm("drelu", 0.5, 9), sgbl.linspace(-12, 12, 1201)
    local logs = sgbl.zeros(STATES)
    for state = 1, STATES do
      local inputs = all[state] + LETTERS * sgbl.range(0, SITES - 1)
      local fields = rbm.weights:take(inputs):sum({ over = "rows" }) + rbm.hidden_bias
      logs[state] = rbm.visible_bias:take(inputs):sum() - 1.5 * fields[2]
      for unit = 1, 3, 2 do
        local above, below = rbm.hidden_precision[unit], rbm.hidden_negative_precision[unit]
        local squares = sgbl.where(grid:gt(0), above, below):emul(grid ^ 2) / 2
        local terms = fields[unit] * grid - squares - rbm.hidden_threshold[unit] * grid:abs()
        logs[state] = logs[state] + terms:logsumexp()
      end
    end
    assert_frequencies(
      logs:softmax(),
      rbm:sample({ count = COUNT, hold = { [2] = -1.5 }, seed = 1 })
    )
  end)

  it("can have sites clamped as well", function()
    local rbm = random_rbm("binary", 1, 6)
    local expected = chances(rbm, 1):emul(all:column(3):eq(2))
    local options = { count = COUNT, hold = { [2] = 1 }, seed = 1 }
    options.init, options.clamp = { 1, 1, 2, 1 }, { 0, 0, 1, 0 }
    assert_frequencies(expected / expected:sum(), rbm:sample(options))
  end)

  it("refuse a unit that the model lacks, and a value that a unit cannot have", function()
    assert.error_matches(function()
      random_rbm("binary", 1, 1):sample({ hold = { [4] = 1 }, seed = 1 })
    end, 'each key of option "hold"')
    assert.error_matches(function()
      random_rbm("relu", 1, 1):sample({ hold = { -1 }, seed = 1 })
    end, "lie from 0 to inf")
  end)
end)

local sequences = sgbl.sequences

describe("sgbl.sequences.encode", function()
  it("is undone by decode", function()
    assert.same({ 2, 3, 1, 5 }, sequences.encode("ac.T"):totable())
    assert.equal("AC-T", sequences.decode({ 2, 3, 1, 5 }, { alphabet = "dna" }))
    assert.equal("AC-U", sequences.decode(sequences.encode("AC-U")))
    assert.same({ "MKLE", "W--Y" }, sequences.decode(sequences.encode({ "MKLE", "W--Y" })))
  end)

  it("refuses strings of unequal length, and a misspelled alphabet", function()
    assert.error_matches(function()
      sequences.encode({ "MKLE", "MKL" })
    end, "sequence 2 has 3 letters, but the first has 4")
    for _, alphabet in ipairs({ "protien", "DNA", "AAC" }) do
      assert.error_matches(function()
        sequences.encode("MKLE", { alphabet = alphabet })
      end, 'expected "protein", "dna", "rna" or a string')
    end
  end)
end)

describe("sgbl.sequences.weights", function()
  -- Descendants of three ancestors, at distances on both sides of any threshold.
  local function family(rng, count, length, categories)
    local ancestors, rows = rng:integer(1, categories, 3, length):totable(), {}
    for row = 1, count do
      local rate, ancestor = rng:uniform() ^ 2, ancestors[rng:integer(1, 3)]
      rows[row] = {}
      for site = 1, length do
        rows[row][site] = rng:uniform() < rate and rng:integer(1, categories) or ancestor[site]
      end
    end
    return rows
  end

  local function weights_by_pairs(rows, percent)
    local codes, weights = sgbl.matrix(rows), {}
    for row = 1, codes.rows do
      local matches = codes:eq(codes[row]):sum({ over = "columns" })
      weights[row] = 1 / (100 * matches):gt(percent * codes.cols - 0.5):sum()
    end
    return weights
  end

  it("matches a count over all pairs, on any number of threads", function()
    local rng, threads = sgbl.rng(1), sgbl.threads()
    finally(function()
      sgbl.threads(threads)
    end)
    for index, case in ipairs({
      { 1, 1, 21, 80 },
      { 256, 10, 2, 70 },
      { 257, 16, 5, 100 },
      { 530, 35, 21, 80 },
      { 60, 80, 21, 80 },
      { 60, 400, 21, 55 },
      { 40, 33, 255, 0 },
    }) do
      local count, length, categories, percent = table.unpack(case)
      local rows = family(rng, count, length, categories)
      sgbl.threads(1 + index % 3)
      local weights = sequences.weights(rows, { identity = percent / 100 })
      assert.same(weights_by_pairs(rows, percent), weights:totable())
    end
  end)

  it("has clusters that a search along relatives also finds", function()
    local threads, rows = sgbl.threads(), sgbl.matrix(family(sgbl.rng(2), 600, 12, 21))
    finally(function()
      sgbl.threads(threads)
    end)
    local expected, count = {}, 0
    for first = 1, rows.rows do
      local open = expected[first] and {} or { first }
      count = count + #open
      expected[first] = expected[first] or count
      for _, row in ipairs(open) do
        for _, other in ipairs(rows:eq(rows[row]):sum({ over = "columns" }):ge(10):find()) do
          open[#open + 1], expected[other] = not expected[other] and other or nil, count
        end
      end
    end
    for count_of_threads = 1, 3 do
      sgbl.threads(count_of_threads)
      assert.same(expected, sequences.clusters(rows):totable())
    end
  end)

  it("has a split that parts no relatives, and holds out its share", function()
    local rows = sgbl.matrix(family(sgbl.rng(3), 150, 12, 21))
    local weights = sequences.weights(rows)
    for seed = 1, 3 do
      local is_held_out = sequences.split(rows, { test = 0.3, seed = seed })
      local held, kept = rows[is_held_out], rows[~is_held_out]
      for row = 1, held.rows do
        assert.is_true(kept:eq(held[row]):sum({ over = "columns" }):max() < 10)
      end
      assert.near(0.3 * weights:sum(), weights[is_held_out]:sum(), 1)
    end
    assert.equal(1, sequences.split({ "AAAAA", "CCCCC" }, { seed = 1 }):sum())
    assert.error_matches(function()
      sequences.split({ "AAAAA", "AAAAC" }, { seed = 1 })
    end, "do not form two clusters")
  end)

  it("counts exactly 80% as related", function()
    assert.same({ 0.5, 0.5, 1 }, sequences.weights({ "MKLEF", "MKLEW", "MKLYY" }):totable())
    assert.equal(0, #sequences.weights(sgbl.zeros(0, 5)))
  end)

  it("names a cell that is not a code", function()
    assert.error_matches(function()
      sequences.weights({ { 1, 2 }, { 0 / 0, 1 } })
    end, "at row 2, column 1")
  end)
end)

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

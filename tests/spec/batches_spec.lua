local program = require("support.program")

local function collect(batches)
  local lists = {}
  for batch in batches do
    lists[#lists + 1] = batch:totable()
  end
  return lists
end

local function sizes_of(rows, options)
  local sizes = {}
  options.seed = 1
  for batch, iteration in sgbl.batches(rows, options) do
    sizes[iteration] = #batch
  end
  return sizes
end

describe("sgbl.batches", function()
  it("gives one epoch by default, and as many batches as asked for", function()
    assert.same({ 4, 4, 2 }, sizes_of(10, { batch_size = 4 }))
    assert.same({ 4, 4, 2, 4 }, sizes_of(10, { batch_size = 4, iterations = 4 }))
    assert.same({ 4, 4, 4, 4 }, sizes_of(10, { batch_size = 4, epochs = 2, drop_last = true }))
    assert.same({ 3, 3 }, sizes_of(3, { batch_size = 50, epochs = 2, drop_last = true }))
    assert.same({ 1, 1 }, sizes_of(1, { iterations = 2 }))
    assert.same({}, sizes_of(10, { iterations = 0 }))
    assert.same({ 5 }, sizes_of(2147483647, { batch_size = 5, iterations = 1 }))
  end)

  it("shuffles each epoch anew, or keeps the order", function()
    local epochs = collect(sgbl.batches(30, { batch_size = 30, epochs = 2, seed = 1 }))
    assert.not_same(epochs[1], epochs[2])
    assert.not_same(epochs[1], collect(sgbl.batches(30, { seed = 2 }))[1])
    table.sort(epochs[2])
    assert.same(sgbl.range(30):totable(), epochs[2])
    local ordered = sgbl.batches(3, { batch_size = 2, iterations = 3, shuffle = false })
    assert.same({ { 1, 2 }, { 3 }, { 1, 2 } }, collect(ordered))
    assert.is_nil(ordered:next())
  end)

  it("gives the same rows of every storage, and keeps the storage", function()
    local dense = sgbl.rng(1):bernoulli(0.3, 11, 70):totable()
    local data = { plain = dense, number = sgbl.range(11):totable() }
    for _, storage in ipairs({ "double", "float", "bits", "sparse" }) do
      data[storage] = sgbl.matrix(dense):to(storage)
    end
    local options = { batch_size = 4, epochs = 2, seed = 3 }
    local numbers, alone = sgbl.batches(11, options), sgbl.batches(data.bits, options)
    for batch in sgbl.batches(data, options) do
      local rows, expected = numbers:next():totable(), {}
      for index, row in ipairs(rows) do
        expected[index] = dense[row]
      end
      assert.same(rows, batch.number:totable())
      assert.same(expected, alone:next():totable())
      batch.number = nil
      for name, array in pairs(batch) do
        assert.equal(name == "plain" and "double" or name, array.storage)
        assert.same(expected, array:totable())
      end
    end
  end)

  it("gives the one row of a single row, again and again", function()
    assert.same(
      { { { 7, 8 } }, { { 7, 8 } } },
      collect(sgbl.batches({ { 7, 8 } }, { epochs = 2, seed = 1 }))
    )
  end)

  it("draws rows in proportion to their weights, and never one of weight 0", function()
    local weights, counts = { 0, 1, 0, 2.5, 0.5 }, { 0, 0, 0, 0, 0 }
    local options = { batch_size = 8, iterations = 2500, row_weights = weights, seed = 1 }
    for rows in sgbl.batches(5, options) do
      for _, row in ipairs(rows) do
        counts[row] = counts[row] + 1
      end
    end
    for row, weight in ipairs(weights) do
      local p = weight / 4
      assert.near(p, counts[row] / 20000, 5 * math.sqrt(p * (1 - p) / 20000))
    end
  end)

  it("goes on from a stored state, under another seed and a larger total", function()
    local folder <close> = program.scratch_folder()
    for _, weights in ipairs({ false, sgbl.range(10) }) do
      local function make(iterations, seed)
        local options = { batch_size = 4, iterations = iterations, seed = seed }
        options.row_weights = weights or nil
        return sgbl.batches(10, options)
      end
      local whole, first, second = collect(make(9, 1)), make(4, 1), make(9, 2)
      collect(first)
      sgbl.save(folder.path .. "/state.npz", first:state())
      second:restore(sgbl.load(folder.path .. "/state.npz"))
      assert.same({ table.unpack(whole, 5) }, collect(second))
    end
  end)

  it("refuses the state of other batches", function()
    assert.error_matches(function()
      sgbl.batches(10, { seed = 1 }):restore(sgbl.batches(10, { batch_size = 4, seed = 1 }):state())
    end, "batch_size was 4 and is now 10")
  end)

  it("warns of a second loop over batches that are used up", function()
    local code = "local b = sgbl.batches(5, { seed = 1 }) for _ in b do end "
    assert.equal("", program.run({ "-e", code }).stderr)
    assert.matches("used up", program.run({ "-e", code .. "for _ in b do end" }).stderr)
  end)

  it("names what is wrong with its input", function()
    for pattern, call in pairs({
      ["row_weights: the weights are all zero"] = { 2, { row_weights = { 0, 0 } } },
      ["row_weights: weight 2 is %-1"] = { 2, { row_weights = { 1, -1 } } },
      ["row_weights: weight 1 is nan"] = { 2, { row_weights = { 0 / 0, 1 } } },
      ["expected a vector of 3 as row_weights"] = { 3, { row_weights = { 1, 1 } } },
      ["cannot go with shuffle = false"] = { 1, { row_weights = { 1 }, shuffle = false } },
      ["iterations or epochs, not both"] = { 2, { iterations = 1, epochs = 1 } },
      ["data.y has 1 rows but data.x has 2"] = { { x = { 1, 2 }, y = { 1 } } },
      ['as data.y, got "a"'] = { { x = { 1 }, y = "a" } },
      ["there are no rows"] = { sgbl.zeros(0, 3) },
      ["as the row count, got 2.5"] = { 2.5 },
      ['as data, got "file.csv"'] = { "file.csv" },
    }) do
      assert.error_matches(function()
        sgbl.batches(call[1], call[2])
      end, "^sgbl.batches: .*" .. pattern)
    end
  end)
end)

local files = require("support.files")
local json = require("sgbl.native.json")
local numpy = require("sgbl.native.numpy")

describe("NPZ", function()
  local scratch = files.scratch()
  local Counter = { __name = "Counter", __kind = "counter" }
  Counter.__index = Counter

  function Counter:state()
    return { weights = self.weights, steps = self.steps }
  end

  package.preload["sgbl.kinds.counter"] = function()
    return {
      format = 2,
      restore = function(state, format)
        if not state.weights then
          error("no weights")
        end
        return setmetatable(
          { weights = state.weights, steps = state.steps, format = format },
          Counter
        )
      end,
    }
  end

  teardown(function()
    package.preload["sgbl.kinds.counter"] = nil
    scratch.remove()
  end)

  local function load_with_meta(meta, entries)
    entries = entries or {}
    table.insert(entries, { "meta.json", json.encode(meta) })
    numpy.write_npz(scratch.path("made.npz"), entries)
    return sgbl.load(scratch.path("made.npz"))
  end

  it("gives back every plain value with its type", function()
    local state = {
      integers = { math.maxinteger, math.mininteger, 0 },
      floats = { 1.0, 0.1, 1 / 0, -1 / 0, 5e-324 },
      texts = { "", "NaN", "é\n\0", "\255\0" },
      keys = { [0] = true, [2.5] = false, [true] = 1, ["$"] = "array", ["\255"] = {} },
      gaps = { 1, nil, 3 },
    }
    local back = scratch.round_trip("a.npz", state)
    assert.same(state, back)
    assert.same({ "integer", "float" }, { math.type(back.integers[3]), math.type(back.floats[1]) })
    files.assert_values({ 0 / 0, -0.0 }, scratch.round_trip("a.npz", { 0 / 0, -0.0 }))
  end)

  it("gives back arrays of any storage, views and labels", function()
    local X = sgbl.rng(1):bernoulli(0.3, 70, 130)
    for _, storage in ipairs({ "double", "float", "bits", "sparse" }) do
      local stored = X:to(storage)
      local state = { whole = stored, ["a/b"] = stored:slice(3, 4), a_b = stored:slice(1, 0) }
      local back = scratch.round_trip("a.npz", state, { compress = storage == "float" })
      for name, array in pairs(state) do
        assert.same(
          { storage, 130, array:totable() },
          { back[name].storage, back[name].cols, back[name]:totable() }
        )
      end
    end
    local labeled = scratch.load("a.csv", ",x,k\nr,1,u\ns,2,v\n")
    assert.same(labeled:labels(), scratch.round_trip("a.npz", labeled):labels())
    files.assert_values({ 1, 2 }, scratch.round_trip("a.npz", labeled:column("x")))
  end)

  it("stores an object's arrays under their plain names, with its kind and format", function()
    local counter = setmetatable({ weights = sgbl.vector({ 1, 2 }), steps = 3 }, Counter)
    local back = scratch.round_trip("a.npz", counter)
    assert.same({ Counter, 3, 2 }, { getmetatable(back), back.steps, back.format })
    local arrays, _, meta = numpy.read_npz(scratch.path("a.npz"))
    files.assert_values({ 1, 2 }, arrays.weights)
    assert.same({ "counter", 2 }, { meta.kind, meta.format })
    assert.equal(Counter, getmetatable(scratch.round_trip("a.npz", { { counter } })[1][1]))
  end)

  it("reads older formats and says when a file is newer", function()
    assert.equal(
      1,
      load_with_meta({ kind = "counter", format = 1, state = { weights = 0 } }).format
    )
    files.assert_fails(
      'wrote format 3 of the kind "counter"',
      load_with_meta,
      { kind = "counter", format = 3 }
    )
    files.assert_fails(
      "made.npz: cannot restore the counter",
      load_with_meta,
      { kind = "counter", format = 2, state = {} }
    )
  end)

  it("never loads code that a file names", function()
    local search_path = package.path
    finally(function()
      package.path = search_path
    end)
    require("sgbl.native.fs").make_directories(scratch.path("sgbl/kinds"))
    scratch.write("sgbl/kinds/planted.lua", "error('it ran')")
    package.path = scratch.path("?.lua")
    files.assert_fails(
      'the kind "planted"',
      load_with_meta,
      { kind = "planted", format = 1, state = {} }
    )
  end)

  it("refuses missing arrays and sparse indices out of range", function()
    local state = { ["$"] = "sparse", cols = 2, data = "d", indices = "i", indptr = "p" }
    local meta = { kind = "array", format = 1, state = state }
    files.assert_fails('the array "d" is missing', load_with_meta, meta)
    for _, parts in ipairs({
      { { 0, 2 }, { 0, 2 } },
      { { 1, 0 }, { 0, 2 } },
      { { 0, 1 }, { 0, 3 } },
    }) do
      files.assert_fails("is damaged", load_with_meta, meta, {
        { "d.npy", sgbl.ones(2) },
        { "i.npy", sgbl.vector(parts[1]) },
        { "p.npy", sgbl.vector(parts[2]) },
      })
    end
  end)

  it("notices a flipped bit, a cut and a zip bomb", function()
    local bytes = scratch.saved("a.npz", sgbl.zeros(100))
    scratch.refuses("the data is damaged", "b.npz", bytes:sub(1, 499) .. "\1" .. bytes:sub(501))
    scratch.refuses("cut off", "b.npz", bytes:sub(1, -30))
    local size = bytes:find("PK\1\2", 1, true) + 24 -- of the first entry, in the directory
    local bomb = bytes:sub(1, size - 1) .. string.pack("<I4", 4e9) .. bytes:sub(size + 4)
    scratch.refuses("past the limit of 67108864", "b.npz", bomb)
  end)

  it("takes another limit on what an archive unpacks to", function()
    local bytes = scratch.saved("a.npz", sgbl.zeros(1e7), { compress = true })
    scratch.refuses("raise max_bytes if you trust it", "a.npz", bytes)
    assert.equal(1e7, #scratch.load("a.npz", bytes, { max_bytes = 1e8 }))
  end)

  it("names what it cannot store", function()
    local loop, deep = {}, {}
    loop.inner = { loop }
    for _ = 1, 60 do
      deep = { deep }
    end
    files.assert_fails(
      "cannot store a.f: it is a function",
      scratch.saved,
      "a.npz",
      { a = { f = print } }
    )
    files.assert_fails("cannot store inner.1: it contains itself", scratch.saved, "a.npz", loop)
    files.assert_fails("nested more than 50 deep", scratch.saved, "a.npz", deep)
  end)

  it("loads an archive that NumPy compressed", function()
    -- np.savez_compressed(X=np.asfortranarray([[1, 2, 3], [4, 5, 6]]), mask=[True, False], n=7)
    local arrays = sgbl.load("tests/fixtures/numpy.npz")
    files.assert_values(
      { { { 1, 2, 3 }, { 4, 5, 6 } }, { 1, 0 }, 7 },
      { arrays.X, arrays.mask, arrays.n }
    )
  end)
end)

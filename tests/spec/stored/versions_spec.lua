-- What happens when files and releases are of different ages.
local files = require("support.files")
local identity = require("sgbl.loop.identity")
local json = require("sgbl.native.json")
local numpy = require("sgbl.native.numpy")
local program = require("support.program")

local function write_meta(path, meta)
  numpy.write_npz(path, { { "meta.json", json.encode(meta) } })
end

local function run(path, options)
  options.iterations, options.checkpoint = options.iterations or 1, path
  options.step = options.step or function() end
  return sgbl.loop(options)
end

describe("a file from a later release", function()
  local object = { ["$"] = "object", kind = "rbm", format = 99, state = {} }
  for expected, meta in pairs({
    ["container 2, .* reads up to container 1"] = { container = 2, kind = "table", format = 1 },
    ['format 2 of the kind "checkpoint", .* up to format 1'] = { kind = "checkpoint", format = 2 },
    ['format 99 of the kind "rbm", .* up to format %d'] = {
      kind = "checkpoint",
      format = 1,
      state = { objects = { rbm = object } },
    },
    ['the kind "forest", .* knows no such kind'] = { kind = "forest", format = 1 },
    ['a value marked "complex"'] = { kind = "table", format = 1, state = { ["$"] = "complex" } },
  }) do
    it("is refused, and kept by a driver: " .. expected, function()
      local scratch <close> = files.scratch()
      local path = scratch.path("later.npz")
      meta.sgbl_version = "7.2.0"
      write_meta(path, meta)
      local bytes = program.read_file(path)
      for _, action in ipairs({ sgbl.load, run }) do
        local _, message = pcall(action, path, {})
        assert.matches("needs a newer sgbl: sgbl 7%.2%.0 wrote " .. expected, message)
        assert.matches("this is sgbl " .. sgbl.version, message, 1, true)
      end
      assert.equal(bytes, program.read_file(path))
    end)
  end

  it("can be told, since each file names its writer and its container", function()
    local scratch <close> = files.scratch()
    sgbl.save(scratch.path("a.npz"), sgbl.rng(1))
    local meta = select(3, numpy.read_npz(scratch.path("a.npz")))
    assert.same(
      { sgbl.version, 1, "rng", 1 },
      { meta.sgbl_version, meta.container, meta.kind, meta.format }
    )
  end)
end)

describe("a checkpoint's identity", function()
  it("gains an entry only at its default, and keeps it", function()
    local scratch <close> = files.scratch()
    local path, defaults = scratch.path("run.npz"), { rate = 1, unused = 5 }
    run(path, {})
    local changed = { iterations = 3, identity = { rate = 2 }, defaults = defaults }
    files.assert_fails("rate was 1 and is now 2", run, path, changed)
    assert.equal(
      1,
      run(path, { iterations = 2, identity = { rate = 1 }, defaults = defaults }).resumed
    )
    changed.defaults = { rate = 2 }
    files.assert_fails("rate was 1 and is now 2", run, path, changed)
  end)

  it("forgives rounding in what sgbl computed, and nothing more", function()
    local function differences(values)
      local before = identity.of("test", identity.about({ x = sgbl.vector({ 3, 4 }), y = 1e6 }))
      return identity.differences(before, identity.of("test", identity.about(values)))
    end
    assert.is_nil(differences({ x = sgbl.vector({ 3, 4 + 1e-13 }), y = 1e6 + 1e-7 }))
    assert.matches("^x was", differences({ x = sgbl.vector({ 4, 3 }), y = 1e6 }))
    assert.matches("^y was", differences({ x = sgbl.vector({ 3, 4 }), y = 1e6 + 1e-3 }))
  end)

  it("tells a model whose data differ in one cell", function()
    local fingerprint = require("sgbl.model.fingerprint")
    local function texts(last)
      local model = sgbl.models.linear_regression({ X = { { 1 }, { last } }, y = { 1, 2 } })
      return identity.of("test", fingerprint.of(model))
    end
    assert.is_nil(identity.differences(texts(2), texts(2 + 1e-14)))
    assert.matches("log_density was", identity.differences(texts(2), texts(2 + 1e-6)))
  end)
end)

local catalog = require("sgbl.datasets.catalog")
local files = require("support.files")
local fs = require("sgbl.native.fs")
local program = require("support.program")

local GRAYS, IMAGES = { 0, 51, 127, 128, 204, 255 }, 4000

local function write_set(dir, extension)
  fs.make_directories(dir)
  for part, count in pairs({ train = IMAGES, t10k = 100 }) do
    local images = string.char(table.unpack(GRAYS)):rep(count)
    local stem = dir .. "/" .. part
    fs.write_atomically(
      stem .. "-images-idx3-ubyte" .. extension,
      string.pack(">I4I4I4I4", 0x803, count, 2, 3) .. images
    )
    fs.write_atomically(
      stem .. "-labels-idx1-ubyte" .. extension,
      string.pack(">I4I4", 0x801, count) .. ("\0\9"):rep(count // 2)
    )
  end
  return dir
end

describe("sgbl.datasets", function()
  local scratch = files.scratch()
  local plain, packed = write_set(scratch.path("plain"), ""), write_set(scratch.path("it's"), ".gz")
  teardown(scratch.remove)

  it("gives floats from 0 to 1, plain or gzipped", function()
    for _, dir in ipairs({ plain, packed }) do
      local data = sgbl.datasets.mnist({ dir = dir })
      assert.same({ "mnist", dir, "float" }, { data.name, data.dir, data.train.storage })
      assert.same({ IMAGES, 100, 9 }, { data.train.rows, data.test.rows, data.test_labels[100] })
      for col, gray in ipairs(GRAYS) do
        assert.near(gray / 255, data.train[IMAGES][col], 1e-7)
      end
      assert.matches("4000 train and 100 test images of 6 pixels", tostring(data))
    end
  end)

  it("binarizes at one half", function()
    local data = sgbl.datasets.fashion_mnist({ dir = plain, binarize = "threshold" })
    assert.equal("bits", data.test.storage)
    files.assert_values({ { 0, 0, 0, 1, 1, 1 } }, data.test:slice(7, 7))
  end)

  it("draws independent bits with the gray values as probabilities", function()
    local function draw(seed)
      return sgbl.datasets.mnist({ dir = plain, binarize = "stochastic", seed = seed })
    end
    local data = draw(1)
    local X = data.train:to("double")
    local together = X:t() * X / IMAGES
    for i, first in ipairs(GRAYS) do
      for j, second in ipairs(GRAYS) do
        local p = first / 255 * (i == j and 1 or second / 255)
        assert.near(p, together[i][j], 4.5 * math.sqrt(p * (1 - p) / IMAGES) + 1e-12)
      end
    end
    assert.same(data.test:totable(), draw(1).test:totable())
    assert.not_same(data.test:totable(), draw(2).test:totable())
    assert.not_same(data.test:totable(), data.train:slice(1, 100):totable())
  end)

  it("looks under SGBL_DATA, then in the cache, and else says how to get the data", function()
    local env = { SGBL_DATA = scratch.path("data"), XDG_CACHE_HOME = scratch.path("cache") }
    local function found()
      return program.run({ "-e", "print(sgbl.datasets.find('mnist'))" }, { env = env }).stdout
    end
    assert.equal("nil\n", found())
    local result = program.run({ "-e", "sgbl.datasets.mnist()" }, { env = env })
    assert.matches('sgbl.datasets.download("mnist")', result.stderr, 1, true)
    assert.equal(write_set(scratch.path("cache/sgbl/mnist"), "") .. "\n", found())
    assert.equal(write_set(scratch.path("data/mnist"), "") .. "\n", found())
  end)

  it("refuses a given folder that lacks a file, or whose files disagree", function()
    local dir = write_set(scratch.path("broken"), "")
    files.assert_fails("there is no folder", sgbl.datasets.find, "mnist", { dir = dir .. "x" })
    scratch.write("broken/t10k-labels-idx1-ubyte", string.pack(">I4I4B", 0x801, 1, 0))
    files.assert_fails("holds 100 images, but", sgbl.datasets.mnist, { dir = dir })
    scratch.write("broken/train-images-idx3-ubyte", string.pack(">I4I4I4I4", 0x803, 9, 28, 28))
    files.assert_fails(
      "train-images-idx3-ubyte: the header promises",
      sgbl.datasets.mnist,
      { dir = dir }
    )
    os.remove(dir .. "/t10k-labels-idx1-ubyte")
    files.assert_fails(
      "has neither t10k-labels-idx1-ubyte",
      sgbl.datasets.fashion_mnist,
      { dir = dir }
    )
  end)

  describe("download", function()
    local function download(dir, source)
      return sgbl.datasets.download("mnist", { dir = scratch.path(dir), url = "file://" .. source })
    end

    it("keeps nothing whose checksum is wrong", function()
      files.assert_fails("has the wrong checksum", download, "wrong", packed)
      files.assert_fails("cannot fetch", download, "wrong", scratch.path("nowhere"))
      assert.same({}, fs.list(scratch.path("wrong")))
    end)

    it("fetches, verifies, and does not fetch again", function()
      local source, real_sums = catalog.sources.mnist, catalog.sources.mnist.md5
      finally(function()
        source.md5 = real_sums
      end)
      source.md5 = {}
      for index, file in ipairs(catalog.FILES) do
        source.md5[index] = program.shell("md5sum " .. file, { folder = plain }).stdout:sub(1, 32)
      end
      local dir = download("new/mnist", packed)
      assert.equal(4, #fs.list(dir))
      assert.equal(IMAGES, sgbl.datasets.mnist({ dir = dir }).train.rows)
      assert.equal(dir, download("new/mnist", scratch.path("nowhere")))
    end)
  end)
end)

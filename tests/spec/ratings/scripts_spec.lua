local files = require("support.files")
local program = require("support.program")

local function run(scratch, script, ...)
  return program.run({ program.absolute("scripts/" .. script), ... }, { folder = scratch.folder })
end

describe("scripts/recommend.lua", function()
  it("says when its ratings are generated", function()
    local scratch <close> = files.scratch()
    local child = run(scratch, "recommend.lua", "--epochs", "12", "--rank", "2")
    assert.equal(0, child.status, child.stderr)
    assert.matches("are generated", child.stderr)
    assert.matches("intervals cover", child.stdout)
    assert.equal(10, sgbl.load(scratch.path("results/recommend.csv")).rows)
  end)

  it("reads a file and the titles beside it, and advises again from the stored model", function()
    local scratch <close> = files.scratch()
    scratch.write("ratings.dat", "a::1::3\nb::1::3\nb::2::5\nb::3::1\nc::2::5\nc::3::1\n")
    scratch.write("movies.dat", "1::Seen::x\n2::Loved::x\n3::Hated::x\n")
    local first = run(scratch, "recommend.lua", "ratings.dat", "--test=0")
    assert.equal(0, first.status, first.stderr)
    local list = first.stdout:match("For user a.*Numbers")
    assert.matches("Loved\n.*Hated\n", list)
    assert.not_matches("Seen", list)
    local again = run(scratch, "recommend.lua", "--load=results/recommend.npz", "--user=a")
    assert.equal(list, again.stdout:match("For user a.*Numbers"))
  end)
end)

describe("scripts/sparse_regression.lua", function()
  it("says when its data are generated, and finds their predictors", function()
    local scratch <close> = files.scratch()
    local child = run(scratch, "sparse_regression.lua", "--test", "0.2", "--draws", "200")
    assert.equal(0, child.status, child.stderr)
    assert.matches("are generated", child.stderr)
    assert.matches("x1 +1 .*x2 +1 .*x3 +1 .*intervals cover", child.stdout)
  end)

  it("gives effects in the file's own units, with text as indicators", function()
    local scratch <close> = files.scratch()
    local rng, rows = sgbl.rng(1), {}
    for row = 1, 60 do
      local size, town = 1000 * rng:normal(), row % 2 == 0 and "Lund" or "Bergen"
      local price = 0.02 * size + (town == "Lund" and 50 or 0) + rng:normal()
      rows[row] = { price = price, size = size, town = town, flat = 1, gap = 0 / 0 }
    end
    sgbl.save(scratch.path("homes.csv"), rows)
    local refused = run(scratch, "sparse_regression.lua", "homes.csv", "--target=price")
    assert.matches('column "gap" has no finite value in row 1', refused.stderr)
    local child = run(scratch, "sparse_regression.lua", "homes.csv", "--target=price", "--drop=gap")
    assert.matches("town=Lund", child.stdout)
    local means = sgbl.load(scratch.path("results/sparse_regression.csv")):column("mean")
    assert.near(0.02, means[1], 4.5 / 1000 / math.sqrt(60))
    assert.near(50, means[2], 4.5 * 2 / math.sqrt(60))
  end)
end)

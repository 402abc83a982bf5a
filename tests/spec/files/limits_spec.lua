local files = require("support.files")
local fs = require("sgbl.native.fs")

local scratch = files.scratch()
teardown(scratch.remove)

describe("a small file that stands for a huge one", function()
  for _, case in ipairs(require("support.huge_files")(400)) do
    it("is refused by name and cause: " .. case.name, function()
      local path = scratch.write(case.name, case.bytes)
      local succeeded, message = pcall(sgbl[case.reader], path, { format = case.format })
      assert.is_false(succeeded)
      assert.matches(path, message, 1, true)
      assert.matches(case.cause, message, 1, true)
    end)
  end
end)

describe("a file within the limits", function()
  it("is read whole after the search for a bomb has gone through it", function()
    local x = sgbl.zeros(400000)
    x[1], x[200000], x[400000] = 1, 2, 3
    assert.is_true(scratch.round_trip("zeros.npy.gz", x):eq(x):all())
    fs.write_atomically(
      scratch.path("zeros.csv.gz"),
      "5\n" .. ("0.000000000\n"):rep(200000) .. "7\n"
    )
    local column = sgbl.load(scratch.path("zeros.csv.gz"))
    assert.same({ 200002, 5, 7, 12 }, { #column, column[1], column[#column], column:sum() })
  end)

  it("may hold long text that packs well, if sgbl.save wrote it", function()
    local text = ("a"):rep(3 << 20)
    assert.is_true(scratch.round_trip("text.npz", { text }, { compress = true })[1] == text)
  end)
end)

describe("an alignment", function()
  it("has a limit on its sites", function()
    scratch.refuses(
      "has over 2097152 sites",
      "genome.fasta",
      ">1\n" .. ("ACGT"):rep(1 << 19) .. "A"
    )
  end)
end)

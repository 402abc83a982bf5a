local files = require("support.files")
local program = require("support.program")

describe("a second table whose texts get other codes", function()
  -- In a process of its own, since the check remembers the latest file.
  local function errors_of(second, options)
    local scratch <close> = files.scratch()
    local train = scratch.write("train.csv", "town,y\nAyr,1\nBath,2\nCork,3\n")
    local code = ("sgbl.load(%q) sgbl.load(%q, %s)"):format(
      train,
      scratch.write("new.csv", second),
      options or "{}"
    )
    local result = program.run({ "-e", code })
    assert.equal(0, result.status, result.stderr)
    return result.stderr
  end

  it("draws a warning that names the text and both codes", function()
    local message = errors_of("town,x\nAyr,1\nCork,2\n")
    assert.matches('new.csv: "Cork" in column "town" has the code 2, but 3 in .*train.csv', message)
  end)

  it("draws none if the codes agree, are given, or are of another column", function()
    assert.equal("", errors_of("town,x\nAyr,1\nBath,2\n"))
    assert.equal("", errors_of("town,x\nCork,2\n", '{ levels = { town = { "Cork" } } }'))
    assert.equal("", errors_of("city,x\nCork,2\n"))
  end)
end)

local program = require("support.program")

describe("the reference in docs/", function()
  it("is what the doc comments give", function()
    local fresh <close> = program.scratch_folder()
    local written = program.run({ "scripts/reference.lua", fresh.path })
    assert.equal(0, written.status, written.stderr)
    local differences = program.shell(
      'diff -q "$NEW/reference.md" docs/reference.md; diff -qr "$NEW/reference" docs/reference',
      { env = { NEW = fresh.path } }
    )
    local report = differences.stdout .. differences.stderr
    assert(report == "", "it is stale: run build/sgbl scripts/reference.lua\n" .. report)
  end)
end)

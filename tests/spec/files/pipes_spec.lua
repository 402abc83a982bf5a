local files = require("support.files")
local program = require("support.program")

describe("reading from a pipe", function()
  local scratch = files.scratch()
  teardown(scratch.remove)

  local function shell(command, env)
    return program.shell(command, { folder = scratch.folder, env = env })
  end

  it("takes standard input and a substituted process, gzipped or not", function()
    scratch.write("sum.lua", 'print(sgbl.load(..., { format = "csv" }):sum())')
    local result = shell([[
      seq 100000 | "$SGBL" sum.lua /dev/stdin
      "$SGBL" sum.lua <(printf 'a;b\n1,5;2\n' | gzip)]])
    assert.equal("5000050000.0\n3.5\n", result.stdout)
  end)

  it("waits for the writer of a named pipe, which may send an archive", function()
    sgbl.save(scratch.path("run.npz"), { x = sgbl.vector({ 1, 2 }) })
    local result = shell([[
      mkfifo late.npz
      (sleep 0.2; cat run.npz > late.npz) &
      "$SGBL" -e 'print(sgbl.load("late.npz").x:sum())']])
    assert.equal("3.0\n", result.stdout)
  end)

  it("ends on a signal while no data comes", function()
    local result = shell([[
      mkfifo silent.csv
      "$SGBL" -e 'sgbl.load("silent.csv")' &
      exec 3> silent.csv
      kill $!; wait $!]])
    assert.equal(128 + 15, result.status)
  end)

  it("says what cannot be done", function()
    local load = [[echo ant | "$SGBL" -e 'sgbl.load("/dev/stdin", { format = "%s" })']]
    assert.matches("/dev/stdin is a pipe", shell(load:format("documents")).stderr)
    local stderr = shell(load:format("csv"), { TMPDIR = "nowhere" }).stderr
    assert.matches("cannot keep a copy of the pipe /dev/stdin in nowhere", stderr)
    files.assert_fails("neither a file nor a pipe", sgbl.load, "/dev/zero", { format = "csv" })
  end)
end)

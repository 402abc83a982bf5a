local program = require("support.program")

local function run_code(code)
  return program.stock_shell("lua5.4 -e " .. program.quote(code))
end

describe("stock lua5.4", function()
  it("computes on threads, has help, sets no global and ends cleanly", function()
    local result = run_code([[
      local library = require("sgbl")
      library.threads(3)
      local A = library.ones(600, 600)
      print((A * A):sum() == 600 ^ 3, sgbl)
      library.help("threads")
    ]])
    assert.same({ 0, "" }, { result.status, result.stderr })
    assert.matches("^true\tnil\nsgbl.threads%(count%?%)", result.stdout)
  end)

  it("takes the threads from SGBL_THREADS once, and refuses a bad count", function()
    local code = program.quote([[
      local library = require("sgbl")
      print(library.threads())
      library.threads(2)
      package.loaded.sgbl, package.preload.sgbl = nil, nil
      print(require("sgbl").threads())
    ]])
    assert.equal("5\n2\n", program.stock_shell("SGBL_THREADS=5 lua5.4 -e " .. code).stdout)
    local refused = program.stock_shell("SGBL_THREADS=many lua5.4 -e " .. code)
    assert.matches("SGBL_THREADS must be an integer", refused.stderr)
  end)

  it("gets a Ctrl-C that was deferred once the deferral ends", function()
    local result = run_code([[
      require("sgbl")
      local interrupt = require("sgbl.native.interrupt")
      interrupt.defer(true)
      io.popen("kill -INT $PPID"):close()
      while not interrupt.pending() do end
      print("saved")
      interrupt.defer(false)
      print("went on")
    ]])
    assert.same({ 1, "saved\n" }, { result.status, result.stdout })
    assert.matches("interrupted", result.stderr)
  end)

  it("runs plain busted, which requires sgbl anew for each file", function()
    local folder <close> = program.scratch_folder()
    for _, name in ipairs({ "first", "second" }) do
      program.write_file(
        ("%s/%s_spec.lua"):format(folder.path, name),
        [[local sgbl = require("sgbl")
          it("adds", function() assert.equal(6, sgbl.vector({ 1, 2, 3 }):sum()) end)
          it("draws", function() assert.equal(sgbl.rng(1):normal(), sgbl.rng(1):normal()) end)]]
      )
    end
    local result = program.stock_shell('lua5.4 "$(command -v busted)" .', { folder = folder.path })
    assert.matches("4 successes / 0 failures / 0 errors", result.stdout .. result.stderr)
    assert.equal(0, result.status)
  end)
end)

describe("busted inside the program", function()
  it("gives every spec file the same classes", function()
    local folder <close> = program.scratch_folder()
    for _, name in ipairs({ "first", "second" }) do
      program.write_file(
        ("%s/%s_spec.lua"):format(folder.path, name),
        [[it("fits", function()
            local rbm = sgbl.rbm.new({ visible = 2, hidden = 1, seed = 1 })
            assert.equal(1, rbm:fit({ { 0, 1 } }, { iterations = 1, seed = 1 }).iterations)
          end)]]
      )
    end
    local result = program.shell("$SGBL tests/run.lua " .. program.quote(folder.path))
    assert.matches("2 successes / 0 failures / 0 errors", result.stdout)
  end)
end)

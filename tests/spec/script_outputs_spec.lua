local files = require("support.files")
local lfs = require("lfs")
local program = require("support.program")
local scripts = require("support.model_scripts")

describe("a script's files", function()
  local scratch
  local FIT = " --rank 1 --method map --epochs 3 --test 0"
  local RECOMMEND = "$SGBL " .. program.quote(program.absolute("scripts/recommend.lua"))

  local function shell(command, env)
    return program.shell(command, { folder = scratch.folder, env = env })
  end

  local function output(flags)
    return scripts.output(scratch, "recommend", flags)
  end

  local function contents(folder)
    local found = {}
    for name in lfs.dir(scratch.path(folder)) do
      local path = scratch.path(folder .. "/" .. name)
      found[name] = lfs.attributes(path, "mode") == "file" and program.read_file(path) or nil
    end
    return found
  end

  local function assert_refused_untouched(text, flags)
    local before, child = contents("results"), scripts.run(scratch, "recommend", flags)
    assert.equal(1, child.status)
    assert.matches(text, child.stderr, 1, true)
    assert.equal("", child.stdout)
    assert.same(before, contents("results"))
  end

  -- A script that stages a model and a table, and then runs `code`.
  local function toy(code, prefix)
    local source = [[
      package.path = %q .. package.path
      local options = { name = "recommend", out = "results", file = "b.csv", fits_file = true }
      local report <close> = require("lib.report").new(options, { "x" }, 1)
      require("lib.model_file").save(options, { model = 1 })
      report:add({ rows = { { x = 1 } } })
      %s]]
    scratch.write("toy.lua", source:format(program.absolute("scripts/?.lua;"), code))
    return shell((prefix or "") .. "exec $SGBL toy.lua", { SGBL_GNUPLOT = scratch.path("absent") })
  end

  before_each(function()
    scratch = files.scratch()
    scratch.write("a.csv", "user,item,rating\nal,tea,1\nbo,tea,2\nbo,jam,5\n")
    scratch.write("b.csv", "user,item,rating\ncy,ale,4\ncy,pie,2\n")
    output("a.csv" .. FIT)
  end)

  after_each(function()
    scratch.remove()
  end)

  it("replace all of the run before, and keep their permissions", function()
    output("--load results/recommend.npz")
    shell("chmod 600 results/recommend.npz")
    output("b.csv" .. FIT)
    local found = contents("results")
    assert.equal("user,item,mean\n", found["recommend.csv"])
    assert.is_nil(found["recommend_applied.csv"])
    assert.equal("rw-------", lfs.attributes(scratch.path("results/recommend.npz"), "permissions"))
  end)

  it("include the checkpoint of a run that is complete, but not of one that is not", function()
    local path = scratch.path("results/recommend.checkpoint.npz")
    output("a.csv --checkpoint" .. FIT)
    output("--load results/recommend.npz")
    local bytes = program.read_file(path)
    output("b.csv" .. FIT)
    assert.is_nil(lfs.attributes(path))
    output("b.csv" .. FIT)
    program.write_file(path, bytes)
    output("b.csv" .. FIT)
    assert.matches("holds 9 of 9", select(2, output("a.csv --checkpoint" .. FIT)))
  end)

  it("never replace an input, by whatever path it is given", function()
    shell("ln -s results/recommend.csv soft.csv; ln results/recommend.csv hard.csv")
    for _, flags in ipairs({
      "soft.csv",
      "hard.csv",
      "a.csv --titles results/../results/recommend.csv",
      "/dev/stdin <results/recommend.csv",
    }) do
      assert_refused_untouched("results/recommend.csv, which is an input", flags)
    end
  end)

  it("never replace an edited file, a stranger's, or a link", function()
    scratch.write("results/recommend_applied.csv", "my notes\n")
    assert_refused_untouched("was not written by recommend.lua", "b.csv")
    shell("ln -sf ../a.csv results/recommend_applied.csv")
    assert_refused_untouched("is a link", "--load results/recommend.npz")
    shell("echo al,ale,3 >>results/recommend.csv")
    assert_refused_untouched("has been changed", "b.csv")
  end)

  it("go to a folder of their own if the user's file appears during the fit", function()
    local child = toy([[io.open("results/recommend.csv", "w"):write("mine"):close()]])
    assert.matches("They are in results/recommend_new_1", child.stderr)
    assert.equal("mine", contents("results")["recommend.csv"])
    assert.equal("x\n1\n", contents("results/recommend_new_1")["recommend.csv"])
  end)

  it("of a run on generated data leave a fitted model alone", function()
    local before = contents("results")
    for _ = 1, 2 do
      assert.matches("Model: results/demo/recommend.npz", (output(FIT)))
    end
    assert.same(before, contents("results"))
  end)

  it("do not appear after an error, a refusal, a signal or a failed write", function()
    local before = contents("results")
    for code, prefix in pairs({
      ['error("late")'] = "",
      ['require("lib.inputs").refuse("late")'] = "",
      ['io.popen("kill -TERM $PPID"):close() while true do end'] = "",
      ['report:add({ rows = { { x = ("x"):rep(1e5) } } })'] = "ulimit -f 50; ",
    }) do
      assert.not_equal(0, toy(code, prefix).status)
      assert.same(before, contents("results"), code)
    end
  end)

  it("appear without a figure that gnuplot cannot draw", function()
    local child = toy([[report:plot({ { "lines", { y = { 1, 2 } } } }, {})]])
    assert.equal(0, child.status, child.stderr)
    assert.matches("there is no figure", child.stderr)
    assert.equal("x\n1\n", contents("results")["recommend.csv"])
  end)

  it("are written by one run at a time, and a killed run blocks none", function()
    local child = toy(("os.execute(%q) os.exit(9)"):format(RECOMMEND .. " a.csv"))
    assert.matches("another run of recommend.lua is writing to results", child.stderr)
    output("a.csv" .. FIT)
    local listed = shell("LC_ALL=C ls -A results").stdout
    assert.equal(".sgbl-recommend.sums\nrecommend.csv\nrecommend.npz\n", listed)
  end)

  it("from a folder without their sums are set aside", function()
    os.remove(scratch.path("results/.sgbl-recommend.sums"))
    local before = contents("results")
    output("--load results/recommend.npz")
    output("b.csv" .. FIT)
    assert.same(before, contents("results/recommend_earlier_1"))
    assert.same({ "cy" }, sgbl.load(scratch.path("results/recommend.npz")).model.users)
  end)
end)

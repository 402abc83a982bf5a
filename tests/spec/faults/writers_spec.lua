local files = require("support.files")
local fs = require("sgbl.native.fs")
local lfs = require("lfs")
local program = require("support.program")
local sorted_keys = require("sgbl.base.sorted_keys")

local NAMES = sorted_keys(require("support.writers"))
table.insert(NAMES, "download")

-- Writes the files that it is given the names of, in out/, and prints what goes wrong.
local JOB = ([[
  package.path = %q .. package.path
  local writers = require("support.writers")
  function writers.download(path)
    local sum = require("sgbl.native.fs").md5("source")
    local url = "file://" .. os.getenv("PWD") .. "/source"
    require("sgbl.datasets.fetch").file("download", url, path, sum)
  end
  for _, name in ipairs(arg) do
    print(name, select(2, pcall(writers[name], "out/" .. name)))
  end
]]):format(program.absolute("tests") .. "/?.lua;")

-- Root gives up its right to ignore permissions.
local UNPRIVILEGED =
  "$([ $EUID = 0 ] && echo setpriv --bounding-set -dac_override --inh-caps -all) "

local function listing(folder)
  local names = fs.list(folder)
  table.sort(names)
  return names
end

describe("every writer", function()
  local scratch

  local function assert_all_old()
    for _, name in ipairs(NAMES) do
      assert.equal("old", program.read_file(scratch.path("out/" .. name)), name)
    end
  end

  local function assert_all_fail(prefix, cause)
    local command = prefix .. '"$SGBL" job.lua ' .. table.concat(NAMES, " ")
    local said = program.shell(command, { folder = scratch.folder }).stdout
    for _, name in ipairs(NAMES) do
      assert.matches(("cannot write out/%s: %s\n"):format(name, cause), said, 1, true)
    end
    assert.equal(#NAMES, #listing(scratch.path("out")))
  end

  setup(function()
    -- gnuplot fills its font cache now, and not under a limit.
    require("support.pictures").draw("png", sgbl.plot.lines, { 1, 2 })
  end)

  before_each(function()
    scratch = files.scratch()
    scratch.write("job.lua", JOB)
    scratch.write("source", ("x"):rep(9000))
    assert(lfs.mkdir(scratch.path("out")))
    for _, name in ipairs(NAMES) do
      scratch.write("out/" .. name, "old")
    end
  end)

  after_each(function()
    program.shell("chmod u+w out", { folder = scratch.folder })
    scratch:remove()
  end)

  it("keeps the old file and names the cause when it runs out of room", function()
    assert_all_fail("ulimit -f 8; ", "File too large")
    assert_all_old()
  end)

  it("does so in a read-only folder", function()
    assert_all_fail("chmod a-w out; " .. UNPRIVILEGED, "Permission denied")
    assert_all_old()
  end)

  -- lua5.4 has no handler for SIGXFSZ, which kills it in the middle of a write, as kill -9 would.
  it("keeps the old file when it is killed, and the next run clears up", function()
    -- curl hangs if it inherits a sanitizer.
    scratch.write("curl", '#!/bin/sh\nunset LD_PRELOAD\nPATH=${PATH#.:}\nexec curl "$@"\n')
    local command = [[
      chmod +x curl; PATH=.:$PATH; ulimit -c 0 -f 8
      for name in %s; do lua5.4 job.lua $name; echo "$? $(ls -A out | grep -c part$)"; done]]
    local result =
      program.stock_shell(command:format(table.concat(NAMES, " ")), { folder = scratch.folder })
    assert.equal(("153 1\n"):rep(#NAMES), result.stdout)
    assert_all_old()
    program.run({ "job.lua", "a.csv" }, { folder = scratch.folder })
    assert.equal(#NAMES, #listing(scratch.path("out")))
  end)
end)

describe("a save", function()
  local function shell(scratch, command)
    local prelude = [[save() { "$SGBL" -e "sgbl.save('$1', { 7 })"; }; set -e; ]]
    local result = program.shell(prelude .. command, { folder = scratch.folder })
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  it("goes through links, also to a file that is not there yet", function()
    local scratch <close> = files.scratch()
    local command = [[
      mkdir far; ln -s far/next a.csv; ln -s real far/next
      save a.csv; cat far/real
      echo old >far/real; save a.csv; cat far/real; readlink a.csv far/next]]
    assert.equal("7\n7\nfar/next\nreal\n", shell(scratch, command))
    assert(lfs.link("loop.csv", scratch.path("loop.csv"), true))
    files.assert_fails("Too many levels", sgbl.save, scratch.path("loop.csv"), { 7 })
  end)

  it("follows the umask for a new file, and keeps the mode and owner of an old one", function()
    local scratch <close> = files.scratch()
    local command = [[
      umask 027; save a.csv; stat -c %a a.csv
      chmod 604 a.csv; chown 12345:12345 a.csv || true
      stat -c '%a %u %g' a.csv; save a.csv; stat -c '%a %u %g' a.csv]]
    assert.matches("^640\n(604 %d+ %d+\n)%1$", shell(scratch, command))
  end)

  it("refuses a read-only file, and the script fails", function()
    local scratch <close> = files.scratch()
    scratch.write("a.csv", "old")
    local command = "chmod a-w a.csv; "
      .. UNPRIVILEGED
      .. [["$SGBL" -e 'sgbl.save("a.csv", { 7 })']]
    local result = program.shell(command, { folder = scratch.folder })
    assert.equal(1, result.status)
    assert.matches("cannot write a.csv: Permission denied", result.stderr)
    assert.equal("old", program.read_file(scratch.path("a.csv")))
  end)

  it("reports a pipe whose reader has gone", function()
    local scratch <close> = files.scratch()
    local command =
      [[mkfifo a.npy; head -c 1 a.npy & "$SGBL" -e 'sgbl.save("a.npy", sgbl.ones(1e6))']]
    local result = program.shell(command, { folder = scratch.folder })
    assert.equal(1, result.status)
    assert.matches("cannot write a.npy: Broken pipe", result.stderr)
  end)

  it("leaves the parts that are in use, or that another host may be writing", function()
    local scratch <close> = files.scratch()
    local command = [[
      own=.sgbl-$(uname -n)+
      touch ${own}dead.part ${own}held.part .sgbl-far+new.part
      touch -d '2 days ago' .sgbl-far+old.part mine.part
      exec 9<${own}held.part; flock 9; save a.csv; ls -A | sed 's/.*+//' | sort]]
    assert.equal("a.csv\nheld.part\nmine.part\nnew.part\n", shell(scratch, command))
  end)
end)

describe("a checkpoint", function()
  -- The state grows by 800 bytes in a step.
  local JOB_THAT_GROWS = [[
    local size = 0
    local grown = {
      state = function() return { values = sgbl.ones(size) } end,
      restore = function(_, state) size = #state.values end,
    }
    local result = sgbl.loop({
      iterations = 30,
      step = function() size = size + 100 end,
      objects = { grown = grown },
      checkpoint = "run.npz",
      checkpoint_every = 5,
    })
    print(result.resumed, size)
  ]]
  local function run(scratch, prefix)
    scratch.write("job.lua", JOB_THAT_GROWS)
    return program.shell(prefix .. '"$SGBL" job.lua', { folder = scratch.folder })
  end

  it("that finds no room ends the run at once, and the earlier one resumes", function()
    local scratch <close> = files.scratch()
    local result = run(scratch, "ulimit -f 12; ")
    assert.same({ 1, "" }, { result.status, result.stdout })
    local message = '"run.npz" at iteration 15: File too large. The earlier one is whole'
    assert.matches(message, result.stderr, 1, true)
    assert.same({ "job.lua", "run.npz" }, listing(scratch.folder))
    assert.equal("10\t3000\n", run(scratch, "").stdout)
  end)

  it("that is read-only, or in such a folder, is refused before any work", function()
    local scratch <close> = files.scratch()
    run(scratch, "")
    for _, locked in ipairs({ "run.npz", "." }) do
      local result = run(scratch, ("chmod a-w %s; %s"):format(locked, UNPRIVILEGED))
      program.shell("chmod u+w " .. locked, { folder = scratch.folder })
      assert.matches('cannot write the checkpoint "run.npz": Permission denied', result.stderr)
    end
  end)

  it("has one lock under all its names", function()
    local scratch <close> = files.scratch()
    assert(lfs.link("run.npz", scratch.path("link.npz"), true))
    local function rival()
      sgbl.loop({ iterations = 0, step = print, checkpoint = scratch.path("run.npz") })
    end
    local options = { iterations = 1, step = rival, checkpoint = scratch.path("link.npz") }
    files.assert_fails("another run is using", sgbl.loop, options)
  end)
end)

describe("a live plot whose gnuplot keeps dying", function()
  it("warns once, lets the training end, and then fails with its last picture kept", function()
    local scratch <close> = files.scratch()
    scratch.write(
      "frail",
      '#!/bin/sh\nmkdir once 2>/dev/null && exec gnuplot "$@"\nkill -KILL $$\n'
    )
    local job = [[
      local live <close> = sgbl.plot.live({ file = "a.svg", interval = 0 })
      require("sgbl.plot.gnuplot").close()
      for step = 1, 3 do live:add(step, 1 / step) end
      print("trained")]]
    local result = program.shell('chmod +x frail; "$SGBL" -e "$JOB"', {
      folder = scratch.folder,
      env = { JOB = job, SGBL_GNUPLOT = "./frail" },
    })
    assert.same({ 1, "trained\n" }, { result.status, result.stdout })
    local cause = "cannot draw a.svg: gnuplot was ended by signal 9\n"
    assert.matches(
      "^sgbl: warning: [^\n]*" .. cause .. "[^\n]*LivePlot:close: " .. cause,
      result.stderr
    )
    assert.matches("</svg>", program.read_file(scratch.path("a.svg")))
  end)
end)

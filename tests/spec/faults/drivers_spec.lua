local drivers = require("support.drivers")
local files = require("support.files")
local interrupt = require("sgbl.native.interrupt")
local log = require("sgbl.log")
local mpi = require("support.mpi")
local program = require("support.program")

local TESTS = program.absolute("tests") .. "/?.lua"

local function run_counting(driver, checkpoint)
  local calls = 0
  local function on_step()
    calls = calls + 1
  end
  local result = log.quietly(driver.run, { checkpoint = checkpoint, on_step = on_step })
  return files.exactly(result), calls
end

describe("a driver with a checkpoint", function()
  -- "term" is stopped as by Slurm. "kill" starts a rival, and then dies with its lock held.
  local JOB = [[
    package.path = os.getenv("TESTS") .. ";" .. package.path
    require("sgbl")
    -- The clock stands still, so that no round of a server is ever too slow to finish.
    require("sgbl.native.runtime").clock = function() return 0 end
    local role, calls = ..., 0
    local function on_step()
      calls = calls + 1
      if role == "term" and calls == 2 then
        io.popen("kill -CONT 0; kill -TERM 0"):close()
      elseif role == "kill" then
        io.popen('"$HOST" job.lua rival 2>rival; echo "rival $?" >>statuses'):close()
        io.popen("kill -KILL $PPID"):close()
      end
    end
    local driver = require("support.drivers")[tonumber(os.getenv("DRIVER"))]
    driver.run({ checkpoint = "run.npz", on_step = on_step })
  ]]
  local RUNS = [[
    for role in term kill; do
      setsid "$HOST" job.lua $role
      echo "$role $?" >>statuses
    done]]

  for index, driver in ipairs(drivers) do
    for _, host in ipairs({ "sgbl", "lua5.4" }) do
      it(("survives SIGTERM, a rival and kill -9: %s in %s"):format(driver.name, host), function()
        local scratch <close> = files.scratch()
        scratch.write("job.lua", JOB)
        local shell = host == "sgbl" and program.shell or program.stock_shell
        local env =
          { TESTS = TESTS, DRIVER = index, HOST = host == "sgbl" and program.path or host }
        local stderr = shell(RUNS, { folder = scratch.folder, env = env }).stderr
        local statuses = program.read_file(scratch.path("statuses"))
        assert.equal("term 143\nrival 1\nkill 137\n", statuses, stderr)
        local refusal = program.read_file(scratch.path("rival"))
        assert.matches('another run is using the checkpoint "run[.%w]*.npz"', refusal)

        local unbroken, all_calls = run_counting(driver)
        local resumed, calls = run_counting(driver, scratch.path("run.npz"))
        assert.same(unbroken, resumed)
        assert.is_true(calls < all_calls, "it began again")
      end)
    end
  end

  -- The worker has only just been given its next round when on_step runs.
  for _, driver in ipairs({ drivers["distributed.snep"], drivers["distributed.downpour"] }) do
    it("loses no round to a signal at every exchange: " .. driver.name, function()
      local scratch <close> = files.scratch()
      local clock = stub(require("sgbl.native.runtime"), "clock", 0)
      finally(function()
        clock:revert()
      end)
      local function on_step()
        interrupt.adopt("SIGINT")
      end
      local options = { checkpoint = scratch.path("run.npz"), on_step = on_step }
      for _ = 1, 8 do
        assert.is_false((log.quietly(interrupt.catch, driver.run, options)))
      end
      assert.same((run_counting(driver)), (run_counting(driver, scratch.path("run.npz"))))
    end)
  end
end)

describe("a loop", function()
  -- Runs $ACTION in the step or the on_step of iteration 3.
  local JOB = [[
    local function at(place)
      return function(iteration)
        if iteration == 3 and place == os.getenv("PLACE") then
          load(os.getenv("ACTION"))()
        end
      end
    end
    sgbl.loop({
      iterations = 1000,
      step = at("step"),
      on_step = at("on_step"),
      checkpoint = "run.npz",
      collective = true,
    })
  ]]

  local function held(scratch)
    return sgbl.load(scratch.path("run.npz")).iterations
  end

  local function run(scratch, place, action, command)
    scratch.write("job.lua", JOB)
    local env = { PLACE = place, ACTION = action }
    return program.shell(command or '"$SGBL" job.lua', { folder = scratch.folder, env = env })
  end

  it("is not killed by a second SIGTERM", function()
    local scratch <close> = files.scratch()
    local action = [[io.popen("kill -TERM $PPID; sleep 0.2; kill -TERM $PPID"):close()]]
    assert.equal(143, run(scratch, "step", action).status)
    assert.equal(3, held(scratch))
  end)

  it("draws its plot anew when SIGTERM also ends gnuplot", function()
    local scratch <close> = files.scratch()
    scratch.write("doomed", '#!/bin/sh\nmkdir once && kill -TERM $PPID $$\nexec gnuplot "$@"\n')
    local command = 'chmod +x doomed; SGBL_GNUPLOT=./doomed "$SGBL" job.lua'
    local result = run(scratch, "step", 'sgbl.plot.lines({ 1, 2 }, { file = "a.svg" })', command)
    assert.same({ 143, 3 }, { result.status, held(scratch) })
    assert.matches("</svg>", program.read_file(scratch.path("a.svg")))
  end)

  it("saves when SIGTERM makes on_step fail", function()
    local scratch <close> = files.scratch()
    local result = run(scratch, "on_step", [[assert(io.popen("kill -TERM $PPID $$"):close())]])
    assert.same({ 143, 3 }, { result.status, held(scratch) })
  end)

  it("saves, and ends quietly, when the reader of its output has gone", function()
    local scratch <close> = files.scratch()
    local action = [[for _ = 1, 1e5 do print("0123456789") end]]
    local result = run(scratch, "step", action, 'set -o pipefail; "$SGBL" job.lua | head -n 1')
    assert.same({ status = 141, stdout = "0123456789\n", stderr = "" }, result)
    assert.equal(3, held(scratch))
  end)

  it("saves when the ranks and gnuplot all get SIGCONT and SIGTERM", function()
    local scratch <close> = files.scratch()
    scratch.write("job.lua", JOB)
    local action = [[
      sgbl.plot.lines({ 1, 2 }, { file = "a.svg" })
      sgbl.cluster.barrier()
      io.open("ready", "w"):close()
      local pending = require("sgbl.native.interrupt").pending
      repeat sgbl.cluster.receive({ timeout = 0.01 }) until pending()
    ]]
    local command = [[
      descendants() {
        for child in $(grep -ls "^PPid:.$1$" /proc/[0-9]*/status | cut -d / -f 3); do
          echo $child; descendants $child
        done
      }
      $MPIRUN "$SGBL" job.lua & job=$!
      until [ -e ready ] || ! kill -0 $job; do sleep 0.02; done
      all=$(descendants $job | tail -n +2) # all but mpirun
      kill -CONT $all; kill -TERM $all; wait $job]]
    local env = { PLACE = "step", ACTION = action }
    assert.not_equal(0, mpi.shell(2, command, { folder = scratch.folder, env = env }).status)
    assert.equal(3, held(scratch))
  end)
end)

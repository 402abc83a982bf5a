local log = require("sgbl.log")
local program = require("support.program")

local parallel = sgbl.parallel

local FOREVER = 1e15

local SETUP = [[
local model = sgbl.models.logistic_regression({ X = { { 1, 2 }, { -1, 0.5 } }, y = { 1, 0 } })
local function chain(seed, step_size)
  return sgbl.mcmc.sgld(model, { step_size = step_size or 0.01, batch_size = 1, seed = seed })
end
]]
local chain = assert(load(SETUP .. "return chain"))()

local function position_after(worker, steps)
  for _ = 1, steps do
    worker:step()
  end
  return worker.position:totable()
end

local function calling_lua(on_call)
  local model = sgbl.model({
    dimension = 1,
    log_density = function(x)
      on_call()
      return -x:dot(x) / 2, -x
    end,
  })
  return sgbl.mcmc.mala(model, { step_size = 0.5, seed = 1 })
end

describe("sgbl.parallel", function()
  local threads = sgbl.threads()
  before_each(function()
    sgbl.threads(3)
    stub(log, "info")
  end)
  after_each(function()
    parallel.stop()
    sgbl.threads(threads)
    log.info:revert()
  end)

  it("gives what single steps give, on any number of threads", function()
    for _, count in ipairs({ 1, 2, 7 }) do
      sgbl.threads(count)
      local workers = { chain(1), chain(2), chain(3), chain(4) }
      parallel.run(workers, 30)
      for _, worker in ipairs(workers) do
        parallel.start(worker, 20)
      end
      for _ = 1, #workers do
        local worker, seed = parallel.wait_any(workers)
        assert.equal(workers[seed], worker)
        assert.same(position_after(chain(seed), 50), worker.position:totable())
      end
      assert.is_nil(parallel.wait_any())
    end
  end)

  it("gives back a quick worker while a slow one runs, and can stop that", function()
    local slow, quick = chain(1), chain(2)
    parallel.start(slow, FOREVER)
    parallel.start(quick, 5)
    assert.equal(quick, parallel.wait_any())
    assert.is_nil(parallel.wait_any({ quick }))
    parallel.stop()
    assert.not_same(slow.position:totable(), position_after(slow, 1))
  end)

  it("refuses any use of a running worker", function()
    local worker, idle = chain(1), chain(2)
    parallel.start(worker, FOREVER)
    -- stylua: ignore
    for _, use in ipairs({
      function() return worker.position end,
      function() return worker:state() end,
      function() worker:step() end,
      function() parallel.start(worker, 1) end,
      function() parallel.run({ idle, worker }, 1) end,
    }) do
      assert.error_matches(use, "running")
    end
    assert.same(position_after(chain(2), 1), position_after(idle, 1))
  end)

  it("keeps a started worker that nothing else refers to", function()
    parallel.start(chain(1), 2000)
    collectgarbage()
    collectgarbage()
    assert.same(position_after(chain(1), 2000), parallel.wait_any().position:totable())
  end)

  it("refuses the same worker twice, and what is no worker", function()
    local worker = chain(1)
    for workers, pattern in pairs({
      [{ worker, chain(2), worker }] = "workers 1 and 3 are the same object",
      [{ worker, sgbl.rng(1) }] = "as worker 2, got sgbl.Rng",
      [worker] = "expected a list of workers",
    }) do
      assert.error_matches(function()
        parallel.run(workers, 1)
      end, pattern)
    end
  end)

  it("raises the error of a worker that fails, without waiting for the others", function()
    local sound = chain(1)
    assert.error_matches(function()
      parallel.run({ sound, chain(2, 1e6) }, FOREVER)
    end, "sgbl.parallel.run: worker 2: .*diverged")
    parallel.run({ sound }, 1)

    parallel.start(chain(2, 1e6), FOREVER)
    assert.error_matches(parallel.wait_any, "a worker failed: .*diverged")
    assert.is_nil(parallel.wait_any())
  end)

  it("runs workers that call Lua one at a time, and says so once", function()
    local function nothing() end
    local workers = { calling_lua(nothing), chain(1) }
    parallel.run(workers, 4)
    parallel.run(workers, 4)
    parallel.start(workers[1], 2)
    assert.equal(workers[1], parallel.wait_any())
    assert.stub(log.info).was_called(1)
    assert.same(position_after(calling_lua(nothing), 10), workers[1].position:totable())
  end)

  it("survives a callback that steps its own worker", function()
    local worker, is_reentrant = nil, false
    worker = calling_lua(function()
      return is_reentrant and worker:step()
    end)
    is_reentrant = true
    assert.error_matches(function()
      parallel.run({ worker }, 1)
    end, "running")
    is_reentrant = false
    parallel.run({ worker }, 1)
  end)

  it("lets the program end while workers run", function()
    local start = SETUP .. "for i = 1, 4 do sgbl.parallel.start(chain(i), 1e15) end "
    assert.equal(0, program.run({ "--threads", "2", "-e", start }).status)
    assert.equal(3, program.run({ "--threads", "2", "-e", start .. "os.exit(3)" }).status)
  end)

  it("stops at Ctrl-C, with the workers usable", function()
    -- A signal before `run` does no harm, but one before `wait_any` would leave the worker running.
    for wait, pause in pairs({
      ["sgbl.parallel.run({ worker, chain(2) }, 1e15)"] = "sleep 0.2",
      ["sgbl.parallel.start(worker, 1e15) io.open('started', 'w') sgbl.parallel.wait_any()"] = [[
        until [ -e started ] && grep -q 'State:.S' /proc/$PPID/status; do sleep 0.01; done]],
    }) do
      local code = SETUP
        .. [[
        local worker = chain(1)
        local _ <close> = setmetatable({}, { __close = function() print(#worker.position) end })
        local sender = io.popen(os.getenv("PAUSE") .. "; kill -INT $PPID")
        ]]
      local scratch <close> = program.scratch_folder()
      local result = program.run(
        { "-e", code .. wait },
        { folder = scratch.path, env = { PAUSE = pause } }
      )
      assert.same({ 130, "2\n" }, { result.status, result.stdout })
    end
  end)
end)

local lfs = require("lfs")
local log = require("sgbl.log")
local program = require("support.program")

-- A list that remembers every iteration it was told of.
local function new_trail()
  local trail = { seen = {} }
  function trail.add(value)
    table.insert(trail.seen, value)
  end
  function trail:state()
    return { table.unpack(self.seen) }
  end
  function trail:restore(state)
    self.seen = { table.unpack(state) }
  end
  return trail
end

describe("sgbl.loop", function()
  local folder, path
  before_each(function()
    folder = program.scratch_folder()
    path = folder.path .. "/run.npz"
    stub(log, "info")
  end)
  after_each(function()
    log.info:revert()
    local _ <close> = folder
  end)

  -- Runs with a checkpoint and fresh objects, as a new process would.
  local function run(options)
    local trail = new_trail()
    options.step = options.step or trail.add
    options.objects = options.objects or { trail = trail }
    options.checkpoint = options.checkpoint or path
    return sgbl.loop(options), trail.seen
  end

  local function stop_at(last, reason)
    return function(iteration)
      return iteration ~= last, reason
    end
  end

  it("calls step and then on_step, until that returns false", function()
    local trail = new_trail()
    local result = sgbl.loop({
      iterations = 10,
      step = trail.add,
      on_step = function(iteration)
        trail.add(-iteration)
        return iteration < 2
      end,
    })
    assert.same({ 1, -1, 2, -2 }, trail.seen)
    assert.same({ 2, true }, { result.iterations, result.stopped })
  end)

  it("cuts strides at checkpoints without adding calls of on_step", function()
    local steps, reports = {}, new_trail()
    local function step(first, count)
      table.insert(steps, { first, count })
    end
    run({ iterations = 11, stride = 4, checkpoint_every = 6, step = step, on_step = reports.add })
    assert.same({ { 1, 4 }, { 5, 2 }, { 7, 2 }, { 9, 3 } }, steps)
    assert.same({ 4, 8, 11 }, reports.seen)
  end)

  it("resumes up to a larger total, and runs nothing at or past it", function()
    run({ iterations = 3 })
    local result, seen = run({ iterations = 5 })
    assert.same({ 5, 3, false }, { result.iterations, result.resumed, result.stopped })
    assert.same({ 1, 2, 3, 4, 5 }, seen)
    for _, total in ipairs({ 5, 2 }) do
      result, seen = run({ iterations = total, step = error, on_step = error })
      assert.same({ 5, 5 }, { result.iterations, #seen })
    end
    assert.is_nil(lfs.attributes(path .. ".lock"))
  end)

  it("goes on after a plain stop, but not after one with a reason", function()
    run({ iterations = 9, on_step = stop_at(2) })
    assert.is_true(sgbl.load(path).stopped)
    assert.equal(4, run({ iterations = 9, on_step = stop_at(4, "converged") }).iterations)
    local result = run({ iterations = 20, step = error })
    assert.same({ 4, true, "converged" }, { result.iterations, result.stopped, result.reason })
  end)

  it("leaves the last checkpoint after an error in step or on_step", function()
    for _, callback in ipairs({ "step", "on_step" }) do
      local options = { iterations = 9, checkpoint_every = 3 }
      options[callback] = function(iteration)
        assert(iteration < 6, "diverged")
      end
      assert.error_matches(function()
        run(options)
      end, "diverged")
      assert.equal(3, sgbl.load(path).iterations)
      assert.is_false(require("sgbl.native.interrupt").defer(false))
    end
  end)

  it("refuses other data or options, and says which", function()
    local function identity(key, value)
      local values = { rate = 1, optimizer = { beta = 0.9 }, X = sgbl.eye(3), callback = print }
      values.list = sgbl.range(100):totable()
      values[key] = value
      return values
    end
    local function changed(values, index)
      values[index] = values[index] + 1e-9
      return values
    end
    run({ iterations = 1, identity = identity("rate", 1) })
    run({ iterations = 2, identity = identity("rate", 1.0) })
    run({ iterations = 3, identity = identity("callback", nil) })
    for pattern, values in pairs({
      ["rate was 1 and is now 1.0000000000000002"] = identity("rate", 1 + 2 ^ -52),
      ["optimizer.beta was 0.9 and is now not given"] = identity("optimizer", {}),
      ['mode was not given and is now "a"'] = identity("mode", "a"),
      ["X was a 3 x 3 matrix .* is now a 3 x 3 matrix"] = identity("X", 2 * sgbl.eye(3)),
      ["is now a 1 x 9 matrix"] = identity("X", sgbl.eye(3):reshape(1, 9)),
      ["list was { 1, 2"] = identity("list", changed(sgbl.range(100):totable(), 99)),
    }) do
      assert.error_matches(function()
        run({ iterations = 9, identity = values })
      end, pattern)
    end
    assert.error_matches(function()
      run({ iterations = 9, name = "other", identity = identity("rate", 1) })
    end, "other: .* it was written by sgbl.loop")
    assert.error_matches(function()
      run({ iterations = 9, objects = {}, identity = identity("rate", 1) })
    end, "objects was { trail }")
    assert.equal(3, sgbl.load(path).iterations)
  end)

  it("tells a view from other data, but not from its copy", function()
    local checksum = require("sgbl.native.checksum")
    for _, storage in ipairs({ "double", "float", "bits", "sparse" }) do
      local X = sgbl.rng(1):bernoulli(0.5, 6, 70):to(storage)
      assert.equal(checksum(X:take({ 2, 3, 4 })), checksum(X:slice(2, 4)))
      assert.not_equal(checksum(X:take({ 2, 3, 5 })), checksum(X:slice(2, 4)))
    end
  end)

  it("gives a driver the stored seed", function()
    local checkpoint = require("sgbl.loop.checkpoint")
    local seed = checkpoint.seed("driver", path, nil)
    run({ iterations = 1, identity = { seed = seed } })
    assert.equal(seed, checkpoint.seed("driver", path, nil))
    assert.equal(7, checkpoint.seed("driver", path, 7))
  end)

  it("reports a path that it cannot use before any work, and keeps what is there", function()
    local model, text = folder.path .. "/model.npz", folder.path .. "/notes"
    sgbl.save(model, { weights = sgbl.eye(2) })
    program.write_file(text, "notes")
    for bad, pattern in pairs({
      [folder.path .. "/missing/run.npz"] = "cannot write the checkpoint .*No such file",
      [text .. "/run.npz"] = "cannot write the checkpoint .*Not a directory",
      [folder.path] = "expected the path of a file",
      [model] = "exists and is not a checkpoint",
      [text] = "cannot resume from",
    }) do
      assert.error_matches(function()
        run({ iterations = 1, step = error, checkpoint = bad })
      end, pattern)
    end
    assert.equal("notes", program.read_file(text))
    assert.equal(2, sgbl.load(model).weights.rows)
  end)

  it("names the checkpoint whose state an object refuses", function()
    local trail = new_trail()
    local options = { iterations = 1, step = trail.add, objects = { trail = trail } }
    options.checkpoint = path
    sgbl.loop(options)
    function trail.restore()
      error("no such trail", 0)
    end
    local _, message = pcall(sgbl.loop, options)
    assert.matches(path .. ": cannot restore the state of trail: no such trail", message, 1, true)
  end)

  it("refuses a second run on the same checkpoint", function()
    local code = ("sgbl.loop({ iterations = 1, step = print, checkpoint = %q })"):format(path)
    local second
    local function step()
      second = program.run({ "-e", code })
    end
    run({ iterations = 1, step = step })
    assert.matches("another run is using the checkpoint", second.stderr)
    assert.equal("", second.stdout)
  end)

  it("refuses options that cannot work", function()
    local cycle = {}
    cycle.cycle = cycle
    for pattern, options in pairs({
      ["an object with state and restore as objects.x"] = { objects = { x = 1 } },
      ['"checkpoint_every" needs a path'] = { checkpoint_every = 5 },
      ["in a cycle"] = { identity = cycle, checkpoint = path },
    }) do
      options.iterations, options.step = 1, error
      assert.error_matches(function()
        sgbl.loop(options)
      end, pattern)
    end
  end)
end)

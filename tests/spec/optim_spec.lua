local choose = require("sgbl.optim.choose")
local sgbl = require("sgbl")

local NAMES = { "ssd", "sgd", "adagrad", "rmsprop", "adadelta", "adam", "rmsspectral" }

local function random_arrays(rng, rows, cols)
  return { W = rng:normal(rows, cols), b = rng:normal(cols) }
end

local function contents(arrays)
  return { W = arrays.W:totable(), b = arrays.b:totable() }
end

local function options_of(name)
  return {
    momentum = (name == "ssd" or name == "sgd") and 0.5 or nil,
    weight_decay = { W = 0.01 },
    schedule = { "cosine", iterations = 10, warmup = 2 },
  }
end

for _, name in ipairs(NAMES) do
  describe("sgbl.optim." .. name, function()
    local function run(parameters, seed, steps, state)
      local optimizer = sgbl.optim[name](parameters, options_of(name))
      if state then
        optimizer:restore(state)
      end
      for step = optimizer.steps + 1, steps do
        optimizer:step(
          random_arrays(sgbl.rng({ seed, step }), parameters.W.rows, parameters.W.cols)
        )
      end
      return optimizer
    end

    it("resumes bit for bit, from a state that later steps leave alone", function()
      local whole, resumed = random_arrays(sgbl.rng(1), 5, 3), random_arrays(sgbl.rng(1), 5, 3)
      run(whole, 2, 6)
      local first = run(resumed, 2, 3)
      local state, saved = first:state(), { W = resumed.W:copy(), b = resumed.b:copy() }
      first:step(random_arrays(sgbl.rng(3), 5, 3))
      assert.equal(6, run(saved, 2, 6, state).steps)
      assert.same(contents(whole), contents(saved))
    end)

    it("gives the same bits on any number of threads", function()
      local before, results = sgbl.threads(), {}
      finally(function()
        sgbl.threads(before)
      end)
      for threads = 1, 3 do
        sgbl.threads(threads)
        results[threads] = random_arrays(sgbl.rng(1), 1101, 70)
        run(results[threads], 2, 2)
        assert.equal(0, sgbl.abs(results[threads].W - results[1].W):max())
      end
    end)

    it("moves floats and views as it moves plain doubles", function()
      local doubles, holder = random_arrays(sgbl.rng(1), 40, 30), sgbl.zeros(42, 30)
      local floats = { W = doubles.W:to("float"), b = doubles.b:to("float") }
      local views = { W = holder:slice(2, 41), b = holder[42] }
      views.W:assign(doubles.W)
      views.b:assign(doubles.b)
      for _, parameters in ipairs({ doubles, floats, views }) do
        run(parameters, 2, 3)
      end
      assert.same(contents(doubles), contents(views))
      assert.equal(0, sgbl.abs(holder[1]):max())
      assert.near(0, sgbl.abs(floats.W:to("double") - doubles.W):max(), 2e-6)
      assert.near(0, sgbl.abs(floats.b:to("double") - doubles.b):max(), 2e-6)
    end)

    it("leaves the gradient alone, and stands still when it is zero", function()
      local parameters, gradient =
        random_arrays(sgbl.rng(1), 4, 3), random_arrays(sgbl.rng(2), 4, 3)
      local start, given = contents(parameters), contents(gradient)
      sgbl.optim[name](parameters):step({ W = sgbl.zeros(4, 3), b = sgbl.zeros(3) })
      assert.same(start, contents(parameters))
      sgbl.optim[name](parameters, options_of(name)):step(gradient)
      assert.same(given, contents(gradient))
    end)

    it("accepts empty arrays", function()
      local empty = { A = sgbl.zeros(0, 3), B = sgbl.zeros(3, 0), c = sgbl.zeros(0) }
      local optimizer = sgbl.optim[name](empty)
      optimizer:step(empty)
      assert.equal(name .. " optimizer of A, B, c, after 1 step", tostring(optimizer))
    end)

    it("refuses a bad gradient before it changes anything", function()
      local parameters = random_arrays(sgbl.rng(1), 2, 3)
      local optimizer = run(parameters, 2, 1)
      local start, state, W = contents(parameters), optimizer:state(), sgbl.ones(2, 3)
      for pattern, gradient in pairs({
        ['gradient of "b" has NaN at position 2'] = { W = W, b = { 1, 0 / 0, 1 } },
        ['"W" has an infinite value at row 2, column 1'] = {
          W = sgbl.matrix({ { 1, 1, 1 }, { -1 / 0, 1, 1 } }):to("float"),
          b = { 1, 1, 1 },
        },
        ['"b" is a vector of 3, but its gradient is a vector of 2'] = { W = W, b = { 1, 1 } },
        ["its gradient is a 3 x 2 matrix"] = { W = sgbl.ones(3, 2), b = { 1, 1, 1 } },
        ['gradient of "b", got nil'] = { W = W },
        ['has "c", which is not a parameter'] = { W = W, b = { 1, 1, 1 }, c = { 1 } },
        ["table of named arrays"] = W,
      }) do
        assert.error_matches(function()
          optimizer:step(gradient)
        end, "Optimizer:step: .*" .. pattern)
      end
      assert.same(start, contents(parameters))
      assert.equal(1, optimizer.steps)
      for kind, arrays in pairs(optimizer:state().accumulators) do
        assert.same(contents(state.accumulators[kind]), contents(arrays))
      end
    end)

    it("says when it diverged", function()
      for storage, rate in pairs({ double = 1e308, float = 1e45 }) do
        local x = sgbl.matrix({ { -1, 0 }, { 0, 0 } }) * (storage == "double" and 1.797e308 or 1)
        local optimizer = sgbl.optim[name]({ x = x:to(storage) }, { learning_rate = rate })
        assert.error_matches(function()
          optimizer:step({ x = sgbl.ones(2, 2) })
        end, name .. ' diverged at step 1, in "x"')
      end
    end)
  end)
end

describe("an optimizer", function()
  it("reports a mean square that overflows", function()
    assert.error_matches(function()
      sgbl.optim.adagrad({ x = sgbl.zeros(1) }):step({ x = { 1e200 } })
    end, "diverged")
  end)

  it("reads a gradient that is also a parameter before it writes", function()
    local a, b = sgbl.vector({ 1, 2 }), sgbl.vector({ 10, 20 })
    sgbl.optim.sgd({ a = a, b = b }, { learning_rate = 1 }):step({ a = b, b = a })
    assert.same({ { -9, -18 }, { 9, 18 } }, { a:totable(), b:totable() })
  end)

  it("takes bit-packed and sparse gradients", function()
    for _, storage in ipairs({ "bits", "sparse" }) do
      local W = sgbl.zeros(2, 3)
      local gradient = sgbl.matrix({ { 1, 0, 1 }, { 0, 1, 0 } }):to(storage)
      sgbl.optim.sgd({ W = W }, { learning_rate = 2 }):step({ W = gradient })
      assert.same({ { -2, 0, -2 }, { 0, -2, 0 } }, W:totable())
    end
  end)

  it("applies a number to every array, and a table to those it names", function()
    local function after_one_step(options)
      local parameters = { W = sgbl.matrix({ { 2, 0, -2 } }), b = sgbl.vector({ 4 }) }
      sgbl.optim.sgd(parameters, options):step({ W = sgbl.zeros(1, 3), b = { 0 } })
      return contents(parameters)
    end
    assert.same(
      { W = { { 1, 0, -1 } }, b = { 2 } },
      after_one_step({ learning_rate = 1, weight_decay = 0.5 })
    )
    assert.same(
      { W = { { 1.75, 0, -1.75 } }, b = { 4 } },
      after_one_step({ learning_rate = 1, l1 = { W = 0.25 } })
    )
    assert.same(
      { W = { { 1, 0, -1 } }, b = { 4 - 0.01 * 4 } },
      after_one_step({ learning_rate = { W = 0.5 }, weight_decay = 1 })
    )
  end)

  it("refuses bad parameters and options", function()
    local good = { weights = sgbl.zeros(2, 2) }
    for pattern, arguments in pairs({
      ["table of named arrays"] = { sgbl.zeros(2) },
      ["parameters need names"] = { { sgbl.zeros(2) } },
      ["is empty"] = { {} },
      ['doubles or floats as parameter "x"'] = { { x = sgbl.zeros(2, 2):to("bits") } },
      ['unknown option "momentun"; did you mean "momentum"'] = { good, { momentun = 0.5 } },
      ['option "momentum", got 1'] = { good, { momentum = 1 } },
      ['"weight", which is not a parameter; did you mean "weights"'] = {
        good,
        { l1 = { weight = 1 } },
      },
      ['learning_rate of "weights", got %-1'] = { good, { learning_rate = { weights = -1 } } },
    }) do
      assert.error_matches(function()
        sgbl.optim.sgd(arguments[1], arguments[2])
      end, pattern)
    end
  end)

  it("refuses a state that does not fit, whole", function()
    local function stepped(name, options, length)
      local parameters = { a = sgbl.ones(2), x = sgbl.ones(length or 2) }
      local optimizer = sgbl.optim[name](parameters, options)
      optimizer:step(parameters)
      return optimizer
    end
    local sgd = sgbl.optim.sgd({ a = sgbl.ones(2), x = sgbl.ones(2) }, { momentum = 0.5 })
    local spoiled = stepped("sgd", { momentum = 0.5 }):state()
    spoiled.accumulators.velocity.x[1] = 0 / 0
    for pattern, state in pairs({
      ['state of "sgd", got one of "adam"'] = stepped("adam"):state(),
      ["state's velocity, got nil"] = stepped("sgd"):state(),
      ["vector of 2 as .* got a vector of 3"] = stepped("sgd", { momentum = 0.5 }, 3):state(),
      ['velocity of "x" is not finite'] = spoiled,
    }) do
      assert.error_matches(function()
        sgd:restore(state)
      end, pattern)
    end
    assert.same({ 0, 0 }, sgd:state().accumulators.velocity.a:totable())
    assert.error_matches(function()
      stepped("sgd"):restore(sgd:state())
    end, "keeps none")
  end)
end)

describe("a driver's optimizer option", function()
  local function first_step(spec, defaults)
    local x = sgbl.zeros(1)
    choose("fit", spec, { x = x }, defaults):step({ x = { 1 } })
    return -x[1]
  end

  it("is a name, a name with options or a function", function()
    assert.equal(0.01, first_step("sgd"))
    assert.equal(0.1, first_step({ "sgd", learning_rate = 0.1 }))
    assert.equal(1, first_step(sgbl.optim.ssd, { learning_rate = 5 }))
  end)

  it("overrides the driver's defaults", function()
    local function defaults(name)
      return name == "ssd" and { learning_rate = 3 } or nil
    end
    assert.equal(3, first_step("ssd", defaults))
    assert.equal(0.01, first_step("sgd", defaults))
    assert.equal(2, first_step({ "ssd", learning_rate = 2 }, { learning_rate = 3 }))
  end)

  it("is checked in the driver's name", function()
    for pattern, spec in pairs({
      ['fit: expected one of "adadelta", .* got "adamw"'] = "adamw",
      ['fit: optimizer sgd: unknown option "rate"'] = { "sgd", rate = 1 },
      ["fit: expected an object with a step method"] = function() end,
      ["not one made"] = sgbl.optim.sgd({ x = sgbl.zeros(1) }),
    }) do
      assert.error_matches(function()
        first_step(spec)
      end, pattern)
    end
  end)
end)

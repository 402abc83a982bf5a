-- The RBM as an object, and what bad input and tampering get.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local program = require("support.program")

local fails = checks.fails

local rbm, row
before_each(function()
  math.randomseed(1)
  rbm, row = sgbl.rbm.new({ visible = 3, hidden = 2, seed = 1 }), { 0, 1, 1 }
end)

describe("sgbl.rbm.new", function()
  it("draws weights by the seed, with the given spread, and zero biases", function()
    local options = { visible = 100, hidden = 50, weight_sd = 0.3, seed = 1 }
    local first = sgbl.rbm.new(options)
    checks.identical(first, sgbl.rbm.new(options))
    checks.within_errors(0.3, first.weights:sd(), 0.3 / math.sqrt(2 * 5000))
    assert.equal(0, first.visible_bias:norm("max") + first.hidden_bias:norm("max"))
    options.seed = 2
    assert.are_not.equal(first.weights[1][1], sgbl.rbm.new(options).weights[1][1])
  end)

  it("names what is wrong with its options", function()
    for _, case in ipairs({
      { '"hidden"', { visible = 3 } },
      { '"visible"', { visible = 0, hidden = 1 } },
      { "hiden", { visible = 3, hiden = 1 } },
      { "go together", { visible = 3, hidden = 1, categories = 3 } },
      { "go together", { visible = 3, hidden = 1, visible_units = "categorical" } },
      { '"hidden_units"', { visible = 3, hidden = 1, hidden_units = "categorical" } },
      { '"visible_sd" needs', { visible = 3, hidden = 1, visible_sd = 2 } },
      {
        "visible_sd[2] is 0",
        { weights = { { 1 }, { 2 } }, visible_units = "gaussian", visible_sd = { 1, 0 } },
      },
      { "as weights", { visible = 3, weights = sgbl.zeros(2, 2) } },
      { "as hidden_bias", { weights = sgbl.zeros(2, 2), hidden_bias = { 1, 2, 3 } } },
      {
        "as weights",
        { weights = sgbl.zeros(7, 2), visible_units = "categorical", categories = 3 },
      },
      { "out of memory", { visible = 2 ^ 30, hidden = 2 ^ 30, seed = 1 } },
      { "row 2", { weights = { { 1, 2 }, { 3 } } } },
    }) do
      fails(case[1], sgbl.rbm.new, case[2])
    end
  end)
end)

describe("an RBM's parameters", function()
  it("are live, and assignment copies into them", function()
    local weights, given = rbm.weights, sgbl.ones(3, 2)
    rbm.weights = given
    given:fill(7)
    assert.equal(weights, rbm.parameters.weights)
    checks.near(-2 * math.log(1 + math.exp(2)), rbm:free_energy(row), 1e-14)
    weights[2][1] = -1
    checks.near(-math.log(2 + 2 * math.exp(2)), rbm:free_energy(row), 1e-14)
  end)

  it("are shared with no copy or state", function()
    local copy, state, before = rbm:copy(), rbm:state(), checks.values(rbm)
    rbm.weights:fill(3)
    checks.identical(before, copy)
    rbm:restore(state)
    state.weights:fill(4)
    checks.identical(before, rbm)
  end)

  it("are all that can be set, and only in their shape", function()
    local before = rbm:copy()
    for text, action in pairs({
      ["as weights"] = function()
        rbm.weights = sgbl.zeros(2, 3)
      end,
      ['did you mean "weights"'] = function()
        rbm.weigths = sgbl.zeros(3, 2)
      end,
      ["only the parameters can be set"] = function()
        rbm.hidden = 5
      end,
      ["hidden_bias"] = function()
        rbm.hidden_bias = nil
      end,
      ["the state is of an RBM with 3 spin"] = function()
        rbm:restore(cases.model(cases.SPINS, 3, 2, 1))
      end,
    }) do
      fails(text, action)
    end
    checks.identical(before, rbm)
  end)

  it("are named when they are not finite, or too large for chains", function()
    for name, place in pairs({
      weights = "weights[1][1]",
      visible_bias = "visible_bias[1]",
      hidden_bias = "hidden_bias[1]",
    }) do
      local spoiled = rbm:copy()
      spoiled[name]:fill(math.huge)
      fails("Rbm:transform: " .. place .. " is inf", spoiled.transform, spoiled, row)
      fails("Rbm:log_z: " .. place, spoiled.log_z, spoiled)
      fails("Rbm:sample: " .. place, spoiled.sample, spoiled, { seed = 1 })
    end
    rbm.weights:fill(1e308)
    fails("diverged", rbm.sample, rbm, { seed = 1 })
    fails("diverged", rbm.log_z, rbm)
  end)
end)

describe("bad data", function()
  local function uses_of(machine)
    return {
      function(data)
        machine:free_energy(data)
      end,
      function(data)
        machine:transform(data)
      end,
      function(data)
        machine:log_likelihood(data)
      end,
      function(data)
        machine:fit(data, { iterations = 1, seed = 1 })
      end,
      function(data)
        machine:sample({ init = data, seed = 1 })
      end,
      function(data)
        machine:log_z({ method = "ais", data = data, seed = 1 })
      end,
      function(data)
        sgbl.rbm.pcd(machine, { init = data, seed = 1 })
      end,
      function(data)
        sgbl.rbm.cd(machine, { seed = 1 }):gradient(data)
      end,
      function(data)
        sgbl.rbm.exact(machine):gradient(data)
      end,
    }
  end

  for _, case in ipairs({
    { cases.BINARY, 255, "scale the data" },
    { cases.BINARY, -1, 'visible_units = "spin"' },
    { cases.SPINS, 0, "use binary units" },
    { cases.GAUSSIAN, math.huge, "only finite values" },
    { cases.CATEGORICAL, 0, "coded 1 to 3" },
    { cases.CATEGORICAL, 4, "coded 1 to 3" },
    { cases.CATEGORICAL, 1.5, "coded 1 to 3" },
  }) do
    local kind, value, advice = table.unpack(case)
    it(("such as %g for %s gets its place and advice"):format(value, kind.name), function()
      local model = cases.model(kind, 3, 2, 1)
      local data = sgbl.matrix(cases.rows(model, 4))
      data[3][2] = value
      for _, use in ipairs(uses_of(sgbl.rbm.new(model))) do
        fails("row 3, column 2", use, data)
        fails(advice, use, data:to("sparse"))
      end
    end)
  end

  it("of the wrong shape or type is refused", function()
    for _, use in ipairs(uses_of(rbm)) do
      fails("each of the 3 visible units", use, sgbl.zeros(3, 4))
      fails("each of the 3 visible units", use, { 1, 0 })
      fails("expected", use, "101")
    end
    fails("each of the 2 hidden units", rbm.inverse_transform, rbm, { row })
    fails("needs 0 or 1", rbm.log_pseudo_likelihood, rbm, { 0, 0.5, 1 })
  end)

  it("with no rows scores to nothing, and cannot be learned from", function()
    local empty, exact = sgbl.zeros(0, 3), sgbl.rbm.exact(rbm)
    assert.equal(0, #rbm:log_likelihood(empty))
    assert.equal(0, rbm:sample({ count = 0, seed = 1 }).rows)
    fails("no rows", rbm.fit, rbm, empty)
    fails("no rows", exact.gradient, exact, empty)
  end)
end)

describe("options that do not fit", function()
  it("are named", function()
    local spins = sgbl.rbm.new(cases.small_model(cases.SPINS))
    local gaussian = sgbl.rbm.new(cases.small_model(cases.GAUSSIAN))
    fails("clamp needs init", rbm.sample, rbm, { clamp = row, seed = 1 })
    fails("1 row or 5 as init", rbm.sample, rbm, { init = { row, row }, count = 5, seed = 1 })
    fails('"temperature"', rbm.sample, rbm, { temperature = 0 })
    fails("must rise from 0 to 1", rbm.log_z, rbm, { method = "ais", betas = { 0, 0.5 }, seed = 1 })
    fails("must fall from 1", sgbl.rbm.tempering, rbm, { betas = { 0, 1 }, seed = 1 })
    fails('needs option "sparsity_target"', sgbl.rbm.exact, rbm, { sparsity_cost = 1 })
    fails("binary hidden units", sgbl.rbm.pcd, spins, { dropout = 0.5, seed = 1 })
    fails("no pseudo-likelihood", gaussian.log_pseudo_likelihood, gaussian, { 0, 0 })
    fails('does not go with method = "cd"', rbm.fit, rbm, row, { method = "cd", chains = 3 })
    fails('needs option "validation"', rbm.fit, rbm, row, { patience = 3 })
    fails("iteratons", rbm.fit, rbm, row, { iteratons = 3 })
    fails('"portable"', sgbl.rbm.kernel, "sse")
    fails('only "pcd"', sgbl.parallel.run, { sgbl.rbm.cd(rbm, { seed = 1 }) }, 1)
  end)

  it("do not write a gradient over the RBM, or over itself", function()
    local square = sgbl.rbm.new({ visible = 3, hidden = 3, seed = 1 })
    local exact, before = sgbl.rbm.exact(square), square:copy()
    for _, name in ipairs(checks.PARAMETERS) do
      local out = exact:gradient(row)
      out[name] = square[name]
      fails("share memory", exact.gradient, exact, row, { out = out })
    end
    local out = exact:gradient(row)
    out.visible_bias = out.hidden_bias
    fails("share memory", exact.gradient, exact, row, { out = out })
    checks.identical(before, square)
  end)

  it("leave chains as they were", function()
    local chains = sgbl.rbm.pcd(rbm, { chains = 5, seed = 1 })
    fails("state.method", chains.restore, chains, sgbl.rbm.cd(rbm, { seed = 1 }):state())
    fails("state.replicas", chains.restore, chains, sgbl.rbm.pcd(rbm, { seed = 1 }):state())
    checks.identical(
      sgbl.rbm.pcd(rbm, { chains = 5, seed = 1 }):gradient(row),
      chains:gradient(row)
    )
  end)
end)

describe("a file that is not a whole RBM", function()
  it("is refused", function()
    local folder <close> = program.scratch_folder()
    local path = folder.path .. "/rbm.npz"
    for text, change in pairs({
      hidden_bias = { hidden_bias = false },
      ["as visible_bias"] = { visible_bias = sgbl.zeros(4) },
      visible_units = { visible_units = "quantum" },
    }) do
      local state = rbm:state()
      for name, value in pairs(change) do
        state[name] = value or nil
      end
      local impostor = {
        __kind = "rbm",
        __index = {
          state = function()
            return state
          end,
        },
      }
      sgbl.save(path, setmetatable({}, impostor))
      fails(text, sgbl.load, path)
    end
  end)
end)

describe("tampering", function()
  it("with the table of parameters is noticed", function()
    for _, stranger in ipairs({
      sgbl.zeros(300, 2),
      sgbl.zeros(3, 2, { storage = "float" }),
      "text",
    }) do
      rbm.parameters.weights = stranger
      fails("as weights", rbm.sample, rbm, { seed = 1 })
    end
  end)

  it("with self is noticed", function()
    for name, method in pairs(getmetatable(rbm)) do
      if type(method) == "function" and not name:find("^__") then
        fails("an RBM", method, setmetatable({}, getmetatable(rbm)), row)
      end
    end
  end)

  it("with any field of any chains gives an error or a finite gradient", function()
    local strangers = {
      false,
      -1,
      0.5,
      "text",
      {},
      sgbl.zeros(0),
      sgbl.zeros(0, 3),
      sgbl.ones(700),
      sgbl.ones(7, 3),
      sgbl.ones(7, 3):to("sparse"),
      sgbl.zeros(7, 90, { storage = "bits" }),
      sgbl.rbm.new({ visible = 90, hidden = 70, seed = 1 }),
    }
    local refusals = 0
    for _, new in ipairs({ sgbl.rbm.pcd, sgbl.rbm.cd, sgbl.rbm.tempering }) do
      for field in pairs(new(rbm, { seed = 1 })) do
        for _, stranger in ipairs(strangers) do
          local chains = new(rbm, { gibbs_steps = 1, seed = 1 })
          chains[field] = stranger or nil
          local ok, gradient = pcall(chains.gradient, chains, row)
          assert.is_true(not ok or gradient.weights:isfinite():all())
          refusals = refusals + (ok and 0 or 1)
          pcall(sgbl.parallel.run, { chains }, 1)
        end
      end
    end
    assert.is_true(refusals > 100)
  end)
end)

describe("a table of texts", function()
  it("is not taken for bits, even if every code is 1", function()
    local answers = sgbl.ones(1, 3):set_labels({
      names = { "a", "b", "c" },
      levels = { a = { "no" }, b = { "yes" }, c = { "yes" } },
    })
    fails('column "a" of data holds texts, which binary units cannot', rbm.transform, rbm, answers)
    fails("X:eq(", rbm.fit, rbm, answers)
    assert.same(rbm:transform(row):totable(), rbm:transform(answers:eq("yes")):totable())
  end)
end)

-- What must not change a result: threads, kernels, storage, batches, saving.
local cases = require("support.rbm_cases")
local checks = require("support.rbm_checks")
local oracle = require("support.rbm_oracle")
local program = require("support.program")

local KINDS = { cases.BINARY, cases.SPINS, cases.CATEGORICAL, cases.GAUSSIAN }

local default_threads = sgbl.threads()
before_each(function()
  math.randomseed(1)
end)
after_each(function()
  sgbl.threads(default_threads)
end)

local function same_on_any_threads(compute)
  sgbl.threads(1)
  local expected = checks.values(compute())
  for _, threads in ipairs({ 2, 3, 7 }) do
    sgbl.threads(threads)
    checks.identical(expected, compute())
  end
end

describe("1, 2, 3 and 7 threads", function()
  for _, kind in ipairs(KINDS) do
    it(
      "train the same weights, with " .. kind.name,
      checks.on_each_kernel(function()
        local model = cases.model(kind, 45, 35, 0.1)
        local data = sgbl.matrix(cases.rows(model, 60))
        for _, method in ipairs({ "pcd", "cd", "tempering" }) do
          same_on_any_threads(function()
            local rbm = sgbl.rbm.new(model)
            local options = { method = method, iterations = 2, gibbs_steps = 2, batch_size = 37 }
            options.temperatures = method == "tempering" and 2 or nil
            options.evaluate_every, options.seed = false, 1
            rbm:fit(data, options)
            return rbm
          end)
        end
      end)
    )

    it("give the same sums and estimates, with " .. kind.name, function()
      local model = cases.model(kind, 20, 10, 0.1)
      local rbm, rows = sgbl.rbm.new(model), cases.rows(model, 9)
      same_on_any_threads(function()
        local _, info = rbm:log_z({
          method = "reverse_ais",
          temperatures = 20,
          particles = 37,
          data = rows,
          seed = 1,
        })
        return {
          rbm:log_z(),
          info.ais.log_z,
          info.reverse_ais.log_z,
          sgbl.rbm.exact(rbm):gradient(rows),
        }
      end)
    end)
  end
end)

describe("the kernels", function()
  it("roll the same dice", function()
    for _, categories in ipairs({ 2, 16, 17, 32 }) do
      local shape = { visible = 35, hidden = 9, weight_sd = 2, seed = 1 }
      shape.visible_units, shape.categories = "categorical", categories
      local rbm, first = sgbl.rbm.new(shape), nil
      checks.on_each_kernel(function()
        local samples = rbm:sample({ count = 10, gibbs_steps = 5, seed = 1 })
        first = first or samples
        checks.identical(first, samples)
      end)()
    end
  end)

  it("draw the same chains", function()
    for _, scale in ipairs({ 0.3, 4, 40 }) do
      local rbm, first = sgbl.rbm.new(cases.model(cases.BINARY, 230, 70, scale)), nil
      checks.on_each_kernel(function()
        local samples = rbm:sample({ count = 10, gibbs_steps = 20, seed = 1 })
        first = first or samples
        checks.identical(first, samples)
      end)()
    end
  end)
end)

describe("a chain", function()
  -- Many chains share tables of summed rows, where a few add up lists.
  it(
    "is the same alone as among many",
    checks.on_each_kernel(function()
      sgbl.threads(1)
      for _, size in ipairs({ { 5, 3 }, { 97, 33 }, { 200, 130 }, { 70, 420 } }) do
        for _, load in ipairs({ 0, 300 }) do
          local model = cases.model(cases.BINARY, size[1], size[2], 0.5)
          model.weights[1][1] = load
          local rbm = sgbl.rbm.new(model)
          local many = rbm:sample({ count = 40, gibbs_steps = 6, seed = 1 })
          checks.identical(rbm:sample({ count = 2, gibbs_steps = 6, seed = 1 }), many:slice(1, 2))
        end
      end
    end)
  )
end)

describe("every storage", function()
  local function results(model, data)
    local rbm = sgbl.rbm.new(model)
    local found = {
      rbm:free_energy(data),
      rbm:transform(data),
      rbm:sample({ init = data, gibbs_steps = 1, seed = 1 }),
      sgbl.rbm.cd(rbm, { gibbs_steps = 1, seed = 1 }):gradient(data),
      model.visible_sd and {} or rbm:log_pseudo_likelihood(data),
    }
    rbm:fit(data, { iterations = 3, batch_size = 4, evaluate_every = false, seed = 1 })
    return { found, rbm }
  end

  for _, kind in ipairs(KINDS) do
    it("of the data gives the same bits, with " .. kind.name, function()
      local model = cases.model(kind, 70, 5, 0.3)
      local data = sgbl.matrix(cases.rows(model, 12)):round()
      local expected = checks.values(results(model, data:slice(3, 11):totable()))
      for _, storage in ipairs({
        "double",
        "float",
        "sparse",
        kind == cases.BINARY and "bits" or nil,
      }) do
        checks.identical(expected, results(model, data:to(storage):slice(3, 11)))
      end
    end)
  end

  for _, kind in ipairs({ cases.BINARY, cases.SPINS }) do
    it("of the features gives the same means, with " .. kind.name, function()
      local rbm = sgbl.rbm.new(cases.model(kind, 3, 300, 0.1))
      local features = sgbl.rng(1):bernoulli(0.01, 500, 300):to("double")
      for _, storage in ipairs({ "float", "sparse", "bits" }) do
        checks.identical(
          rbm:inverse_transform(features),
          rbm:inverse_transform(features:to(storage))
        )
      end
    end)
  end
end)

describe("a row's score", function()
  it(
    "is the same alone, among 7 and among 2,500",
    checks.on_each_kernel(function()
      local rbm = sgbl.rbm.new(cases.model(cases.BINARY, 11, 6, 1))
      local data = sgbl.rng(1):bernoulli(0.5, 2500, 11)
      for _, score in ipairs({ rbm.log_likelihood, rbm.log_pseudo_likelihood, rbm.transform }) do
        local all = score(rbm, data)
        for _, range in ipairs({ { 1, 1 }, { 1021, 1027 }, { 2500, 2500 } }) do
          checks.identical(
            all:slice(range[1], range[2]),
            score(rbm, data:slice(range[1], range[2]))
          )
        end
      end
    end)
  )
end)

describe("sizes at the edges", function()
  it(
    "work with one unit in each layer",
    checks.on_each_kernel(function()
      for _, kind in ipairs(cases.DISCRETE) do
        local model = cases.model(kind, 1, 1, 1)
        checks.drawn_from(
          model,
          sgbl.rbm.new(model):sample({ count = 2000, gibbs_steps = 10, seed = 1 })
        )
      end
      local rbm = sgbl.rbm.new({ visible = 1, hidden = 1, seed = 1 })
      rbm:fit({ 1, 1, 1, 0 }, { iterations = 200, method = "exact", seed = 2 })
      checks.near(math.log(0.75), rbm:log_likelihood({ 1 }), 1e-3)
    end)
  )

  it(
    "work with 100,000 visible units",
    checks.on_each_kernel(function()
      -- One hidden unit is always on and the other never, so the visible units are independent.
      local units = 100000
      local weights = sgbl.rng(1):normal(units, 2)
      local rbm = sgbl.rbm.new({ weights = weights, hidden_bias = { 1e6, -1e6 } })
      local chances = weights:column(1):sigmoid()
      checks.near(1e6 + weights:column(1):softplus():sum(), (rbm:log_z()), 1e-12)
      local samples = rbm:sample({ count = 4, gibbs_steps = 2, seed = 2 })
      local contrast, variances = chances - 0.5, chances:emul(1 - chances)
      local stderr = math.sqrt(variances:dot(contrast ^ 2) / 4)
      checks.within_errors(chances:dot(contrast), (samples * contrast):mean(), stderr)
      checks.near(-1e6 - samples * weights:column(1), rbm:free_energy(samples), 1e-12)

      local fresh = sgbl.rbm.new({ visible = units, hidden = 2, seed = 3 })
      local before = fresh:log_likelihood(samples):mean()
      fresh:fit(
        samples,
        { iterations = 2, batch_size = 4, gibbs_steps = 1, evaluate_every = false, seed = 4 }
      )
      assert.is_true(fresh:log_likelihood(samples):mean() > before)
    end)
  )
end)

describe("sgbl.save and sgbl.load", function()
  for _, kind in ipairs(cases.ALL) do
    it("keep an RBM with " .. kind.name, function()
      local folder <close> = program.scratch_folder()
      local model = cases.small_model(kind)
      local rbm, rows = sgbl.rbm.new(model), cases.rows(model, 3)
      sgbl.save(folder.path .. "/rbm.npz", rbm)
      local loaded = sgbl.load(folder.path .. "/rbm.npz")
      assert.equal(tostring(rbm), tostring(loaded))
      checks.identical(model, loaded)
      checks.identical(rbm:log_likelihood(rows), loaded:log_likelihood(rows))
    end)
  end
end)

describe("PCD chains", function()
  local function three_chains(rbm)
    return oracle.tabulate(3, function(seed)
      return sgbl.rbm.pcd(rbm, { chains = 9, seed = seed })
    end)
  end

  for _, kind in ipairs(KINDS) do
    it("run under sgbl.parallel as they do alone, with " .. kind.name, function()
      local rbm = sgbl.rbm.new(cases.model(kind, 40, 9, 0.3))
      for _, threads in ipairs({ 1, 3 }) do
        sgbl.threads(threads)
        local together, alone = three_chains(rbm), three_chains(rbm)
        sgbl.parallel.run(together, 5)
        sgbl.parallel.run(together, 2)
        for index, chains in ipairs(alone) do
          checks.identical(chains:run(5):run(2).visible, together[index].visible)
        end
        assert.is_true((together[1].visible:to("double") - together[2].visible):norm("max") > 0)
      end
    end)
  end

  it("run in the background on the weights that they started with", function()
    local rbm = sgbl.rbm.new(cases.model(cases.BINARY, 40, 9, 0.3))
    local expected, chains = three_chains(rbm)[1]:run(300), three_chains(rbm)[1]
    sgbl.parallel.start(chains, 300)
    rbm.weights:fill(0 / 0)
    assert.equal(chains, (sgbl.parallel.wait_any()))
    checks.identical(expected.visible, chains.visible)
    checks.fails("weights[1][1] is", sgbl.parallel.run, { chains }, 1)
  end)

  it("refuse to be used while they run in the background", function()
    local chains = three_chains(sgbl.rbm.new(cases.small_model(cases.BINARY)))[1]
    local state = chains:state()
    sgbl.parallel.start(chains, 1000000000)
    finally(sgbl.parallel.stop)
    checks.fails("running", chains.run, chains, 1)
    checks.fails("running", chains.gradient, chains, { 0, 1, 1, 0 })
    checks.fails("running", chains.state, chains)
    checks.fails("running", chains.restore, chains, state)
    sgbl.parallel.stop()
    assert.equal(chains, chains:run(1))
  end)

  it("go on from a state as if they had not stopped, as do the others", function()
    local model = cases.small_model(cases.BINARY)
    local rbm, rows = sgbl.rbm.new(model), cases.rows(model, 20)
    for _, new in ipairs({ sgbl.rbm.pcd, sgbl.rbm.cd, sgbl.rbm.tempering }) do
      local chains, other =
        new(rbm, { gibbs_steps = 1, seed = 1 }), new(rbm, { gibbs_steps = 1, seed = 2 })
      chains:gradient(rows)
      local state = chains:state()
      local expected = chains:gradient(rows)
      other:restore(state)
      checks.identical(expected, other:gradient(rows))
    end
  end)
end)

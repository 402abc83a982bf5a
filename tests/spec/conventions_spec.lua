-- What holds for every driver: docs/conventions.md.
local files = require("support.files")
local join = require("sgbl.base.join")
local log = require("sgbl.log")
local sgbl = require("sgbl")

local ROWS = 24
local X = sgbl.rng(1):normal(ROWS, 2)
local bits = X:gt(0):to("double")
local classes = bits:column(1) + 1
local model = sgbl.models.linear_regression({ X = X, y = X:column(1), noise_sd = 1, prior_sd = 1 })
local short_chain = { method = "nuts", warmup = 20, draws = 200 }

local function with(options, more)
  return join({ seed = 7 }, more or {}, options)
end

local function new_net()
  return sgbl.models.mlp({ X = X, y = classes, hidden = { 2 } })
end

-- Each takes options, and gives the report of its run and the parameters that it found.
local DRIVERS = {
  rbm = function(options)
    local rbm = sgbl.rbm.new({ visible = 2, hidden = 3, seed = 1 })
    return rbm:fit(bits, with(options)), rbm.weights
  end,
  dbn = function(options)
    local dbn = sgbl.dbn.new({ visible = 2, hidden = { 3 }, seed = 1 })
    return dbn:fit(bits, with(options)), dbn.layers[1].weights
  end,
  dbm = function(options)
    local dbm = sgbl.dbm.new({ visible = 2, hidden = { 3, 2 }, seed = 1 })
    return dbm:fit(bits, with(options)), dbm:layer(2).weights
  end,
  net_fit = function(options)
    local fitted = new_net():fit(with(options))
    return fitted, fitted.positions
  end,
  net_sample = function(options)
    return new_net():sample(with(options, { thin = 1 }))
  end,
  find_mode = function(options)
    local x, info = sgbl.find_mode(model, with(options, { batch_size = 6 }))
    return info, x
  end,
  lda = function(options)
    local lda = sgbl.models.lda({ topics = 2, words = 2, seed = 1 })
    return lda:fit(bits + 1, with(options))
  end,
  mixture = function(options)
    local mixture = sgbl.models.gaussian_mixture({ components = 2 })
    return mixture:fit(X, with(options, { batch_size = 6 }))
  end,
  factorization = function(options)
    local rows = sgbl.range(ROWS)
    local ratings = sgbl.ratings({ user = rows % 5, item = rows, rating = X:column(1) })
    local factorization = sgbl.models.matrix_factorization({ rank = 1 })
    return factorization:fit(ratings, with(options, { method = "map", batch_size = 6 }))
  end,
  variational = function(options)
    return sgbl.variational.fit(model, with(options))
  end,
  sample = function(options)
    return sgbl.sample(model, with(options, { warmup = 0, step_size = 0.1 }))
  end,
  ep = function(options)
    return sgbl.distributed.ep(model, with(options, { shards = 2, sampler = short_chain }))
  end,
  asynchronous_ep = function(options)
    local own = { shards = 2, sampler = short_chain, asynchronous = true }
    return sgbl.distributed.ep(model, with(options, own))
  end,
  snep = function(options)
    return sgbl.distributed.snep(model, with(options, { shards = 2, sync_every = 1 }))
  end,
  downpour = function(options)
    local own = { shards = 1, sync_every = 1 }
    local x, report = sgbl.distributed.downpour(model, with(options, own))
    return report, x
  end,
}

local function run(name, options)
  return log.quietly(DRIVERS[name], options)
end

local function found_by(name, options)
  return select(2, run(name, options)):totable()
end

local function assert_report(report, iterations, stopped)
  assert.same({ iterations, stopped, 7 }, { report.iterations, report.stopped, report.seed })
  assert.is_string(report.method)
  assert.is_true(report.seconds >= 0)
  assert.is_table(report.warnings)
end

describe("the report of a run", function()
  for name in pairs(DRIVERS) do
    it("has the common fields in " .. name, function()
      assert_report(run(name, { iterations = 8 }), 8, false)
      local function on_step(iteration, subject)
        assert.is_not_nil(subject)
        return iteration < 4
      end
      assert_report(run(name, { iterations = 8, on_step = on_step }), 4, true)
    end)
  end

  it("has the common fields in consensus and L-BFGS", function()
    local options = with({ shards = 2, sampler = short_chain })
    assert_report(log.quietly(sgbl.distributed.consensus, model, options), 220, false)
    local _, info = log.quietly(sgbl.find_mode, model, with({ iterations = 1 }))
    assert_report(info, 1, false)
  end)
end)

describe("epochs", function()
  local names =
    { "rbm", "dbn", "dbm", "net_fit", "net_sample", "find_mode", "lda", "mixture", "factorization" }
  for _, name in ipairs(names) do
    it("count passes over the rows in " .. name, function()
      assert.equal(3 * ROWS // 6, run(name, { epochs = 3, batch_size = 6 }).iterations)
      assert.error_matches(function()
        run(name, { epochs = 3, iterations = 5 })
      end, "give iterations or epochs, not both")
    end)
  end

  it("give way to the iterations of a single layer", function()
    local options = { epochs = 3, batch_size = 6, layers = { { iterations = 5 } } }
    assert.equal(5, run("dbn", options).iterations)
  end)
end)

describe("an optimizer and its learning rate", function()
  for _, name in ipairs({ "rbm", "dbn", "dbm", "net_fit", "find_mode", "downpour" }) do
    it("can be written in three ways in " .. name, function()
      local function found(optimizer, rate)
        return found_by(name, { iterations = 4, optimizer = optimizer, learning_rate = rate })
      end
      local expected = found({ "sgd", learning_rate = 0.03 })
      assert.same(expected, found({ method = "sgd", learning_rate = 0.03 }))
      assert.same(expected, found("sgd", 0.03))
      assert.are_not.same(expected, found("sgd", 0.02))
      assert.error_matches(function()
        found({ "sgd", learning_rate = 0.03 }, 0.02)
      end, "learning_rate is given twice")
      assert.error_matches(function()
        found({ "sgd", method = "adam" })
      end, "names its method twice")
    end)
  end
end)

describe("restore", function()
  it("returns its object", function()
    local rbm = sgbl.rbm.new({ visible = 2, hidden = 3, seed = 1 })
    local chains, ssd = sgbl.rbm.pcd(rbm, { seed = 1 }), sgbl.optim.ssd(rbm.parameters)
    for _, object in ipairs({
      rbm,
      chains,
      ssd,
      sgbl.rbm.centered(ssd, chains),
      sgbl.dbn.new({ layers = { rbm } }),
      sgbl.dbm.new({ first_layer = rbm, hidden = { 3, 2 }, seed = 1 }),
      sgbl.rng(1),
      sgbl.batches(ROWS, { seed = 1 }),
      sgbl.mcmc.nuts(model, { seed = 1 }),
      sgbl.models.lda({ topics = 2, words = 2, seed = 1 }),
      sgbl.models.gaussian_mixture({ components = 2 }),
      sgbl.models.matrix_factorization(),
      sgbl.distributed.downpour_worker(model, { seed = 1 }),
      new_net():predictions(X),
    }) do
      assert.is_true(rawequal(object, object:restore(object:state())), tostring(object))
    end
  end)
end)

describe("sd", function()
  it("is the root of the variance, for members and posteriors", function()
    assert.near(1.5, sgbl.family.gamma({ shape = 9, rate = 2 }):sd(), 1e-12)
    local q = run("ep", { iterations = 4 })
    local exact = (X:t() * X + sgbl.eye(2)):inverse():diag():sqrt()
    assert.near(0, (q:sd() - exact):norm(), 1e-6)
  end)
end)

describe("a vector of predictors", function()
  it("is one row, unless the model has one predictor", function()
    assert.same({ 23 }, model:predict({ 2, 3 }, { 4, 5 }):totable())
    assert.equal(1, #model:simulate({ 2, 3 }, X[1], { seed = 1 }))
    local line = sgbl.models.linear_regression({ X = X:column(1), y = X:column(2), noise_sd = 1 })
    assert.same({ 8, 10 }, line:predict({ 2 }, { 4, 5 }):totable())
  end)
end)

describe("a table format", function()
  it("takes a summary, with a row for each name", function()
    local scratch <close> = files.scratch()
    local draws = sgbl.draws(X, { names = { "z", "a" } })
    sgbl.save(scratch.path("summary.csv"), log.quietly(draws.summary, draws))
    local loaded = sgbl.load(scratch.path("summary.csv"))
    assert.same({ "z", "a" }, loaded.row_names)
    assert.near(0, (loaded:column("sd") - X:sd({ over = "rows" })):norm(), 1e-12)
  end)

  it("takes ratings", function()
    local scratch <close> = files.scratch()
    local columns = { user = { "ann", "bo" }, item = { "7", "7" }, rating = { 4, 2.5 } }
    sgbl.save(scratch.path("r.csv"), sgbl.ratings(columns))
    assert.same(columns, sgbl.load(scratch.path("r.csv"), { format = "ratings" }):totable())
  end)
end)

describe("an option's name from another tool", function()
  it("is answered with ours, if the function has it", function()
    for message, call in pairs({
      ['"lr"; did you mean "learning_rate"'] = { run, "rbm", { lr = 0.1 } },
      ['did you mean "hidden"'] = { sgbl.rbm.new, { n_components = 3 } },
      ['did you mean "topics"'] = { sgbl.models.lda, { n_components = 3 } },
      ['did you mean "target_acceptance"'] = { sgbl.sample, model, { adapt_delta = 0.9 } },
      ['did you mean "max_share"'] = { sgbl.load, "a", { format = "documents", max_df = 0.5 } },
      ['did you mean "y"'] = { sgbl.plot.heatmap, X, { yticklabels = {} } },
      ['did you mean "over"'] = { X.mean, X, { axis = 0 } },
      ['"lr"; the choices are'] = { sgbl.batches, X, { lr = 0.1 } },
    }) do
      assert.error_matches(function()
        call[1](table.unpack(call, 2))
      end, message, 1, true)
    end
  end)
end)

describe("named columns", function()
  local named = bits:copy():set_labels({ names = { "a", "b" } })
  local swapped = named:columns({ "b", "a" })

  it("are remembered by an RBM, through a file and a checkpoint", function()
    local scratch <close> = files.scratch()
    local options = { iterations = 2, checkpoint = scratch.path("run.npz"), seed = 1 }
    local fitted = sgbl.rbm.new({ visible = 2, hidden = 3, seed = 1 })
    local resumed = fitted:copy()
    log.quietly(fitted.fit, fitted, named, options)
    log.quietly(resumed.fit, resumed, named, options)
    sgbl.save(scratch.path("rbm.npz"), fitted)
    for _, rbm in ipairs({ fitted, resumed, sgbl.load(scratch.path("rbm.npz")) }) do
      files.assert_values(rbm:transform(named), rbm:transform(swapped))
      assert.same(rbm:free_energy(bits):totable(), rbm:free_energy(named):totable())
    end
  end)

  it("are remembered by a deep belief network", function()
    local dbn = sgbl.dbn.new({ visible = 2, hidden = { 3, 2 }, seed = 1 })
    log.quietly(dbn.fit, dbn, named, { iterations = 2, seed = 1 })
    files.assert_values(dbn:transform(named), dbn:transform(swapped))
  end)

  it("must be as many as an RBM's visible units", function()
    assert.error_matches(function()
      sgbl.rbm.new({ visible = 3, hidden = 2, names = { "a" } })
    end, "1 names for 3 visible units")
  end)

  it("are remembered by a regression, a net and a mixture", function()
    local regression = sgbl.models.linear_regression({ X = named, y = classes, noise_sd = 1 })
    local net = sgbl.models.mlp({ X = named, y = classes, hidden = { 2 } })
    local fitted = log.quietly(net.fit, net, { iterations = 2, seed = 1 })
    local mixture = sgbl.models.gaussian_mixture({ components = 1, seed = 1 })
    log.quietly(mixture.fit, mixture, named)
    for _, call in ipairs({
      { regression.predict, regression, { 1, 2 }, swapped },
      { fitted.predict, fitted, swapped },
      { mixture.predict, mixture, swapped },
    }) do
      local from_swapped = call[1](table.unpack(call, 2))
      call[#call] = named
      files.assert_values(call[1](table.unpack(call, 2)), from_swapped)
    end
  end)
end)

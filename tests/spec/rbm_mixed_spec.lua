local checks = require("support.rbm_checks")
local files = require("support.files")
local oracle = require("support.rbm_oracle")
local tables = require("support.rbm_tables")

local NAN = 0 / 0

local LAYERS = {
  { "binary", 3, "gaussian", "binary", 2, 2, "gaussian" },
  { 3, "binary", "binary", 1, 4 },
  { 34, "binary", 3 },
}

-- Each input's mean, and that of its product with each hidden unit's chance, in standard errors.
local function assert_drawn_from(model, rbm, samples, row)
  local truth = tables.posterior(model, row or {})
  local means = tables.as_inputs(model, samples):mean({ over = "rows" })
  for input, mean in ipairs(truth.means) do
    checks.within_errors(mean, means[input], (truth.sds[input] + 0.02) / math.sqrt(samples.rows))
  end
  local features = rbm:transform(samples)
  for unit, mean in ipairs(truth.hidden) do
    local own = features:column(unit)
    checks.within_errors(mean, own:mean(), (own:sd() + 1e-6) / math.sqrt(samples.rows))
  end
end

describe("an RBM with mixed columns", function()
  for _, units in ipairs(LAYERS) do
    local name = table.concat(units, " ")

    it("has the log Z, likelihoods and gradient of " .. name, function()
      math.randomseed(1)
      local model = tables.random(units, 3, 1)
      local rbm = sgbl.rbm.new(model)
      local log_z = tables.posterior(model, {}).log_weight
      checks.near(log_z, rbm:log_z(), 1e-12)
      checks.near(log_z, sgbl.rbm.new(tables.padded(model, 12)):log_z({ method = "exact" }), 1e-12)
      local rows = rbm:sample({ count = 2, seed = 1 }):totable()
      checks.near(tables.log_likelihood(model, rows[1]), rbm:log_likelihood(rows)[1], 1e-12)
      checks.near(tables.posterior(model, rows[2]).hidden, rbm:transform(rows)[2], 1e-12)
      if #model.weights < 20 then
        local gradient = sgbl.rbm.exact(rbm):gradient(rows, { row_weights = { 1, 3 } })
        checks.near(tables.gradient(model, rows, { 1, 3 }), gradient, 1e-7)
      end
    end)

    it(
      "draws exactly, by chains and by tempering from " .. name,
      checks.on_each_kernel(function()
        local model = tables.random(units, 3, 1)
        local rbm = sgbl.rbm.new(model)
        assert_drawn_from(model, rbm, rbm:sample({ count = 1000, seed = 1 }))
        assert_drawn_from(model, rbm, rbm:sample({ count = 1000, gibbs_steps = 12, seed = 2 }))
        local chains = sgbl.rbm.tempering(rbm, { chains = 200, temperatures = 2, seed = 3 })
        assert_drawn_from(model, rbm, chains:run(12).visible)
      end)
    )
  end

  it(
    "anneals to its log Z, and samples with some columns held or at another temperature",
    function()
      math.randomseed(2)
      local model = tables.random(LAYERS[1], 3, 1)
      local rbm = sgbl.rbm.new(model)
      local log_z, info = rbm:log_z({ method = "ais", seed = 1 })
      checks.within_errors(tables.posterior(model, {}).log_weight, log_z, info.stderr)
      local row = { NAN, 2, NAN, 1, NAN, NAN, 0.7 }
      for _, sweeps in ipairs({ false, 15 }) do
        local options = { count = 1000, init = row, gibbs_steps = sweeps or nil, seed = 2 }
        assert_drawn_from(model, rbm, rbm:sample(options), row)
      end

      local hot = oracle.copy(model)
      for input, weights in ipairs(hot.weights) do
        local is_real = hot.visible_sd[input] ~= 1
        hot.weights[input] = (sgbl.vector(weights) / (is_real and 2 or 4)):totable()
        hot.visible_bias[input] = hot.visible_bias[input] / (is_real and 2 or 4)
        hot.visible_sd[input] = hot.visible_sd[input] * (is_real and 2 or 1)
      end
      hot.hidden_bias = (sgbl.vector(hot.hidden_bias) / 4):totable()
      for _, sweeps in ipairs({ false, 10 }) do
        local options = { count = 1000, temperature = 4, gibbs_steps = sweeps or nil, seed = 3 }
        assert_drawn_from(hot, sgbl.rbm.new(hot), rbm:sample(options))
      end
    end
  )

  it("has a pseudo-likelihood if no column is real", function()
    math.randomseed(3)
    local model, row, total = tables.random(LAYERS[2], 2, 1), { 2, 0, 1, 1, 4 }, 0
    for column = 1, #row do
      local others = oracle.copy(row)
      others[column] = NAN
      total = total + tables.log_likelihood(model, row) - tables.log_likelihood(model, others)
    end
    checks.near(total, sgbl.rbm.new(model):log_pseudo_likelihood(row), 1e-12)
  end)
end)

describe("an RBM that is given a table", function()
  local scratch, people

  setup(function()
    scratch = files.scratch()
    local lines = { "car,town,age,stars,pet,sex,land" }
    for row = 1, 40 do
      local town = ({ "Lund", "Cork", "Oslo", "" })[row % 4 + 1]
      local format = "%s,%s,%g,%d,%d,%d,here"
      local car, stars = row % 2 == 0 and "yes" or "no", ({ 0, 5, 10 })[row % 3 + 1]
      lines[row + 1] = format:format(car, town, 20.5 + row, stars, row % 2, 1 + row // 21)
    end
    scratch.write("people.csv", table.concat(lines, "\n"))
    people = sgbl.load(scratch.path("people.csv"))
  end)

  teardown(function()
    scratch.remove()
  end)

  it("gives each column its own unit, and answers in the user's values", function()
    local rbm = sgbl.rbm.new({ data = people, hidden = 2, weight_sd = 0.5, seed = 1 })
    assert.same({ "binary", 3, "gaussian", { 0, 5, 10 }, "binary", { 1, 2 }, 1 }, rbm.column_units)
    assert.equal(
      "car=yes town=Cork town=Lund town=Oslo age stars=0 stars=5 stars=10 pet sex=2 land=here",
      table.concat(rbm:input_names(), " ")
    )
    local samples = rbm:sample({ count = 100, seed = 1 })
    assert.same({ "no", "yes" }, samples:levels("car"))
    assert.same({ 1, 2 }, samples:column("car"):codes():unique():totable())
    assert.same({ 0, 5, 10 }, samples:column("stars"):unique():totable())

    local model = rbm:state()
    model = {
      column_units = { "binary", 3, "gaussian", 3, "binary", "binary", 1 },
      weights = model.weights:totable(),
      visible_bias = model.visible_bias:totable(),
      hidden_bias = model.hidden_bias:totable(),
      visible_sd = model.visible_sd:totable(),
    }
    scratch.write("new.csv", "id,land,sex,pet,stars,age,town,car\nx,here,2,0,10,1.5,,yes\n")
    local new, coded = sgbl.load(scratch.path("new.csv")), { 1, NAN, 1.5, 3, 0, 1, 1 }
    checks.near(tables.log_likelihood(model, coded), rbm:log_likelihood(new), 1e-12)
    local filled, details = rbm:impute(new)
    assert.same(people.names, filled.names)
    assert.equal(10, filled:column("stars")[1])
    checks.near(
      tables.posterior(model, coded).means[3],
      details.probabilities:column("town=Lund"),
      1e-12
    )
    assert.same({ 1 }, details.probabilities:column("car=yes"):totable())
    checks.fails(
      'has 7 in column "stars", whose unit takes only 0, 5, 10',
      rbm.transform,
      rbm,
      { 1, 1, 30, 7, 0, 1, 1 }
    )
  end)

  it("takes 0, 1 and 2 as categories, and all columns of a genotype table alike", function()
    local genotypes = sgbl.rng(1):integer(0, 2, 30, 12)
    genotypes:set_column(1, genotypes:column(1):clamp(0, 1))
    local rbm = sgbl.rbm.new({ data = genotypes, hidden = 2, seed = 1 })
    assert.same({ "categorical", 3 }, { rbm.visible_units, rbm.categories })
    local coded =
      sgbl.rbm.new({ weights = rbm.weights, visible_units = "categorical", categories = 3 })
    checks.identical(coded:free_energy(genotypes + 1), rbm:free_energy(genotypes))
    local few = sgbl.rbm.new({ data = genotypes:columns({ 1, 2 }), hidden = 2, seed = 1 })
    assert.same({ "binary", { 0, 1, 2 } }, few.column_units)
  end)

  it("lets the user choose some units, and refuses those that cannot be", function()
    local function new(column_units, data)
      return sgbl.rbm.new({
        data = data or people,
        column_units = column_units,
        hidden = 1,
        seed = 1,
      })
    end
    local units = new({ stars = "gaussian", age = "categorical" }).column_units
    assert.same({ "gaussian", 40 }, { units[4], #units[3] })
    checks.fails('no column "star"', new, { star = "gaussian" })
    checks.fails('"town" has 3 texts, but its unit has 2 states', new, { town = "binary" })
    checks.fails('"town"', new, { town = "gaussian" })
    checks.fails("rising numbers", new, { stars = { 5, 0 } })
    checks.fails(
      '"id" has 30 texts in 30 rows',
      new,
      nil,
      { id = oracle.tabulate(30, function(row)
        return "p" .. row
      end) }
    )
  end)

  for _, options in ipairs({
    { method = "cd" },
    { method = "tempering", temperatures = 2 },
    { method = "trajectory", chains = 20 },
    { method = "exact" },
    { method = "pcd", hidden_units = "drelu" },
  }) do
    it("resumes a fit by " .. options.method .. " bit for bit, and is stored whole", function()
      local _ <close> = checks.silence()
      local function fit(stop, checkpoint)
        local rbm =
          sgbl.rbm.new({ data = people, hidden = 2, hidden_units = options.hidden_units, seed = 1 })
        local chosen = oracle.copy(options)
        chosen.hidden_units, chosen.iterations, chosen.seed = nil, 6, 2
        chosen.batch_size, chosen.evaluate_every, chosen.checkpoint = 10, false, checkpoint
        chosen.on_step = function(iteration)
          return iteration ~= stop
        end
        rbm:fit(people, chosen)
        return rbm
      end
      local path = scratch.path(options.method .. ".npz")
      fit(3, path)
      local whole, resumed = fit(), fit(nil, path)
      checks.identical(whole, resumed)
      sgbl.save(scratch.path("rbm.npz"), resumed)
      checks.identical(
        whole:free_energy(people),
        sgbl.load(scratch.path("rbm.npz")):free_energy(people)
      )
    end)
  end
end)

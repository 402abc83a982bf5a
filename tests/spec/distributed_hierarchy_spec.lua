local grouped = require("support.grouped_means")
local mpi = require("support.mpi")
local posteriors = require("support.posteriors")
local program = require("support.program")

local function run(method, model, options)
  options.seed, options.schedule = 1, method == "snep" and "cyclic" or nil
  return posteriors.quietly(sgbl.distributed[method], model, options)
end

local function draws_of(result)
  return rawget(getmetatable(result), "draws") and result:draws(4000, { seed = 2 }) or result
end

local function assert_close(draws, mean, sd, most_in_sds, most_as_share)
  assert.near(0, (draws:mean() - mean):ediv(sd):norm("max"), most_in_sds)
  assert.near(0, (draws:sd():ediv(sd) - 1):norm("max"), most_as_share)
end

describe("a model with its groups integrated out", function()
  local integrated = require("sgbl.mcmc.grouped.integrated")
  local data = grouped.rows(6, 30, 1)

  local function around(model)
    local within = { whole = model, shared = sgbl.vector({ 7, 8 }), has_rows = true }
    return (integrated.around(model, 1, sgbl.zeros(8), within))
  end

  -- Each group's log likelihood at mu = 0.4 and tau = 1.5, by a fine grid over its effect.
  local function by_grid(law_of, y)
    local effects, values = sgbl.linspace(-12, 12, 601), sgbl.zeros(6)
    for group = 1, 6 do
      local terms = sgbl.dist.normal(0.4, 1.5):log_pdf(effects)
      for _, row in ipairs(data.g:eq(group):find():totable()) do
        terms = terms + law_of(effects):log_pdf(y[row])
      end
      values[group] = math.log(terms:exp():sum() * 0.04)
    end
    return values
  end
  local x = sgbl.vector({ 0.4, math.log(1.5) })

  it("needs one node for Gaussian rows, centered or not", function()
    local exact = by_grid(function(effects)
      return sgbl.dist.normal(effects, 1)
    end, data.y)
    for _, is_centered in ipairs({ true, false }) do
      local under = around(grouped.model(data, 6, is_centered))
      local rule = integrated.choose_rule(1, function(rule)
        return select(2, under(rule):log_likelihood(x)):reshape(1, 2)
      end)
      assert.equal(1, #rule.weights)
      assert.near(exact:sum(), under(rule):log_likelihood(x), 1e-4)
      assert.near(1.5, under(rule):constrain(x).tau, 1e-12)
    end
  end)

  it("takes more for binary rows, and has exact gradients and unbiased batches", function()
    local y, logistic = data.y:gt(1):to("double"), sgbl.dist.bernoulli_logit
    local under = around(sgbl.model({
      parameters = { a = sgbl.real(6), mu = sgbl.real(), tau = sgbl.positive() },
      data = { g = data.g, y = y },
      log_prior = function(p)
        return sgbl.dist.normal(p.mu, p.tau):log_pdf(p.a)
      end,
      log_likelihood = function(p, d)
        return logistic(p.a[d.g]):log_pdf(d.y)
      end,
    }))
    local rule = integrated.choose_rule(1, function(rule)
      return 10 * select(2, under(rule):log_likelihood(x)):reshape(1, 2)
    end)
    local model = under(rule)
    local value, gradient = model:log_likelihood(x)
    assert.near(by_grid(logistic, y):sum(), value, 0.003)
    assert.is_true((model:check_gradient({ x = x })))
    local first, first_gradient = model:log_likelihood(x, { 2, 5, 2, 1, 3, 4, 6 })
    local second, second_gradient = model:log_likelihood(x, { 6, 5, 4, 3, 1 })
    assert.near(2 * value, first + second, 1e-9)
    assert.near(0, (first_gradient + second_gradient - 2 * gradient):norm(), 1e-9)
  end)
end)

for _, method in ipairs({ "ep", "snep", "consensus" }) do
  describe(method .. " on a hierarchy", function()
    it("is right for a few groups, once corrected", function()
      local data = grouped.rows(8, 120, 2)
      local result = run(method, grouped.model(data, 8, true), { shards = 3 })
      local mean, sd = grouped.exact(data, 8)
      assert.are_not.equal("none", result.correction)
      assert_close(draws_of(result), mean, sd, 0.15, 0.12)
    end)

    it("is right by itself for many groups, whatever cuts them", function()
      local groups = method == "snep" and 1001 or 200
      local data = grouped.rows(groups, 5 * groups, 3)
      local model, mean, sd = grouped.model(data, groups, true), grouped.exact(data, groups)
      local draws = draws_of(run(method, model, { shards = 2, correct = false }))
      assert.same(model.output_names, draws.names)
      -- Consensus has 1000 correlated draws, and the others 4000 independent ones.
      local tolerance = method == "consensus" and 0.25 or 0.1
      assert_close(draws, mean, sd, tolerance, tolerance / 1.5)
    end)
  end)
end

describe("EP on a hierarchy", function()
  local data = grouped.rows(60, 300, 4)
  local model = grouped.model(data, 60, false)

  it("has sites over the shared parameters, and resumes as it began", function()
    local scratch <close> = program.scratch_folder()
    local options = { shards = 2, iterations = 3, correct = false }
    local unbroken = run("ep", model, options)
    assert.same({ 61, 62 }, unbroken.shared:totable())
    assert.same({ 2, 62 }, { unbroken.sites[1].dimension, #unbroken:mean() })
    options.checkpoint, options.iterations = scratch.path .. "/shared.npz", 2
    run("ep", model, options)
    options.iterations, options.init = 3, nil
    assert.same(unbroken:mean():totable(), run("ep", model, options):mean():totable())

    local few = grouped.model(grouped.rows(4, 20, 4), 4, false)
    options.checkpoint, options.iterations, options.integrate = scratch.path .. "/all.npz", 1, false
    options.sampler = { warmup = 30, draws = 50 }
    run("ep", few, options)
    options.iterations, options.integrate = 2, nil
    assert.equal(6, run("ep", few, options).sites[1].dimension)
  end)

  it("gives one result for files that cut the groups, on threads and on ranks", function()
    local job = ([[
      package.path = %q
      local grouped = require("support.grouped_means")
      local data = grouped.rows(60, 300, 4)
      local model = grouped.model(function(j)
        return { g = data.g:slice(100 * j - 99, 100 * j), y = data.y:slice(100 * j - 99, 100 * j) }
      end, 60, false)
      local q = sgbl.distributed.ep(model, { shards = 3, correct = false, seed = 1 })
      if sgbl.cluster.is_root then print(table.concat(q:mean():totable(), " ")) end
    ]]):format(program.absolute("tests") .. "/?.lua")
    local output, means = mpi.output(2, job), {}
    assert.equal(program.run({ "-e", job }).stdout, output)
    for word in output:gmatch("%S+") do
      table.insert(means, tonumber(word))
    end
    local whole = run("ep", model, { shards = { 10, 40, 250 }, correct = false })
    assert.near(0, (sgbl.vector(means) - whole:mean()):ediv(whole:sd()):norm("max"), 0.05)
  end)
end)

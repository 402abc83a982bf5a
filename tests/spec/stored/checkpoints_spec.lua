-- A run that the first release left half-way resumes and finishes in this one. Results are bitwise
-- only on one build and processor, so they are compared with exact answers.
local cases = require("support.stored.cases")
local catalog = require("sgbl.help.catalog")
local drivers = require("support.stored.drivers")
local files = require("support.files")
local fixtures = require("support.stored.fixtures")
local index = require("sgbl.help.index")
local log = require("sgbl.log")
local program = require("support.program")
local sorted_keys = require("sgbl.base.sorted_keys")

local function posterior_within(draws)
  return function(result)
    local is_draws = getmetatable(result).__name == "sgbl.Draws"
    local mean = sgbl.is_array(result) and result or result:mean(is_draws and "beta" or nil)
    fixtures.assert_posterior_mean(mean, draws)
  end
end

-- Two rows make up the data, which independent pixels would give a likelihood of 1 / 16 each.
local function has_learned(rbm)
  assert.is_true(rbm:log_likelihood(cases.BITS):mean() > math.log(1 / 16) + 0.5)
end

local checks = {
  consensus = posterior_within(50),
  downpour = posterior_within(50),
  ep = posterior_within(400),
  ep_asynchronous = posterior_within(400),
  factorization_map = fixtures.assert_tastes,
  find_mode = posterior_within(1e4),
  gaussian_mixture = fixtures.assert_clusters,
  lda_gibbs = fixtures.assert_topics,
  lda_sgrld = fixtures.assert_topics,
  lda_svi = fixtures.assert_topics,
  lda_vb = fixtures.assert_topics,
  rbm_pcd = has_learned,
  rbm_tempering = has_learned,
  sample_nuts = posterior_within(50),
  sample_sgld = posterior_within(4),
  snep = posterior_within(50),
  variational_fit = posterior_within(400),
}

function checks.loop(sum)
  assert.equal(10 * 11 / 2, sum)
end

-- The two rows can have half the probability each, and independent pixels give them 2^-30.
function checks.rbm_turned(result, stored)
  assert.same({ "tempering", "trajectory" }, { stored.objects.chains.method, result.method })
  assert.is_true(result.score > -3)
end

function checks.calibrate(result, stored)
  assert.equal(4, result.ranks.rows)
  files.assert_values(stored.objects.tally.ranks, result.ranks:slice(1, 2))
end

function checks.dbm(dbm)
  assert.is_true(dbm:lower_bound(cases.BITS, { seed = 1 }):mean() > math.log(1 / 16) + 0.5)
end

function checks.dbn(dbn)
  has_learned(dbn.layers[1])
end

-- The draws of the first half are still the first.
function checks.factorization_sgld(model, stored)
  local before, now = stored.objects.run.draws, model:state().fit.draws
  assert.same({ 10, 40 }, { #before, #now })
  files.assert_values(before[10].users, now[10].users)
end

checks.factorization_gibbs = checks.factorization_sgld

function checks.net_fit(net)
  fixtures.assert_regresses(net:predict(cases.X))
end

function checks.net_sample(net)
  fixtures.assert_regresses(net.predictions:get())
end

-- Six events in four trials, and a prior of one in one.
function checks.variational_conjugate(fit)
  assert.near(7 / 5, fit.q.rate:mean(), 0.25)
end

local function copy_into(scratch, name)
  local command = ("cp %s/checkpoints/%s.*npz %s"):format(fixtures.FOLDER, name, scratch.folder)
  assert.equal(0, program.shell(command).status)
  return scratch.path(name .. ".npz"),
    scratch.path(name == "dbn" and "dbn.layer2.npz" or name .. ".npz")
end

-- Returns the result, and the iterations that on_step was called at.
local function resume(name, path)
  local seen = {}
  local result = log.quietly(drivers[name].run, {
    checkpoint = path,
    on_step = function(iteration)
      table.insert(seen, iteration)
    end,
  })
  return result, seen
end

describe("a checkpoint of the first release", function()
  for _, name in ipairs(sorted_keys(drivers)) do
    it("of " .. name .. " resumes and finishes", function()
      local scratch <close> = files.scratch()
      local path, file = copy_into(scratch, name)
      local stored = sgbl.load(file)
      local before, total = stored.iterations, drivers[name].iterations
      assert.is_true(before >= total / 2 and before < total)
      local result, seen = resume(name, path)
      assert.is_true(seen[1] > before)
      assert.equal(total, sgbl.load(file).iterations)
      checks[name](result, stored)
    end)
  end

  -- To a release with more options, today's checkpoints lack entries in just this way.
  it("resumes in a release that has gained an option with a default", function()
    for name, entry in pairs({
      consensus = "sampler.max_depth",
      downpour = "sync_every",
      ep = "family",
      factorization_map = "learning_rate",
      gaussian_mixture = "mixture.mean_weight",
      lda_svi = "local_iterations",
      rbm_pcd = "preset",
      snep = "power",
      variational_fit = "tolerance",
    }) do
      local scratch <close> = files.scratch()
      local path = copy_into(scratch, name)
      local record = sgbl.load(path)
      assert.is_string(record.identity[entry], entry)
      record.identity[entry] = nil
      sgbl.save(path, record)
      checks[name]((resume(name, path)))
    end
  end)

  it("exists for every driver", function()
    local covered = {}
    for _, case in pairs(drivers) do
      covered[case.driver] = true
    end
    covered["Model:sample_prior"] = covered["sgbl.sample"] -- which writes its checkpoints
    for _, topic in ipairs(catalog.topics) do
      for _, parameter in ipairs(topic.kind == "function" and topic.comment.parameters or {}) do
        for _, field in ipairs(index.fields_in(parameter.type, true)) do
          local advice =
            "add it to tests/support/stored/drivers.lua and run tests/fixtures/make.lua"
          local is_missing = field.name == "checkpoint" and not covered[topic.name]
          assert(not is_missing, ("%s has no fixture: %s"):format(topic.name, advice))
        end
      end
    end
  end)
end)

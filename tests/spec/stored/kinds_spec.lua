-- What the first release stored loads, whole, in this one.
local cases = require("support.stored.cases")
local files = require("support.files")
local fixtures = require("support.stored.fixtures")
local numpy = require("sgbl.native.numpy")
local oracle = require("support.rbm_oracle")
local program = require("support.program")
local values = require("support.stored.values")

local near = fixtures.assert_near
local checks = {}

function checks.array(X)
  files.assert_values({ { 0.5, 2 }, { 1.5, 1 } }, X)
  assert.same({ names = { "x", "k" }, levels = { k = { "a", "b" } } }, X:labels())
end

function checks.table(stored)
  assert.same({ count = 3, rate = 3, text = "é", list = { true, "two" } }, stored.plain)
  local types = { math.type(stored.plain.count), math.type(stored.plain.rate) }
  assert.same({ "integer", "float" }, types)
  assert.same({ least = -math.huge, bytes = "\255", map = { [0] = true } }, stored.marked)
  for _, storage in ipairs({ "float", "bits", "sparse" }) do
    assert.equal(storage, stored.arrays[storage].storage)
    files.assert_values({ { 0, 1, 1 }, { 1, 0, 0 } }, stored.arrays[storage])
  end
  local members = stored.members
  near({ 0.25, 0.75 }, { members.beta:mean(), members.gamma:mean() }, 1e-14)
  near({ 0.25, 0.5 }, members.bernoulli:mean(), 1e-14)
  near({ 0.25, 0.25, 0.5 }, members.categorical:mean_parameters().probabilities, 1e-14)
  near({ 0.125, 0.25, 0.625 }, members.dirichlet:mean(), 1e-14)
  near({ 4, 0.25 }, members.diagonal:variance(), 1e-14)
  near({ 0.5, 0.5 }, members.natural:mean(), 1e-14)
end

function checks.rng(rng)
  local fresh = sgbl.rng(7)
  fresh:uniform(3)
  files.assert_values(fresh:uniform(5), rng:uniform(5))
end

function checks.family(member)
  files.assert_values({ 1, -2 }, member:mean())
  near({ 2, 1, 1, 3 }, member:covariance():flatten(), 1e-14)
end

local function assert_rbm(units, rbm)
  for name, expected in pairs(values.RBM) do
    files.assert_values(expected, rbm[name])
  end
  assert.near(
    oracle.log_z(cases.join(values.RBM, { visible = 2, hidden = 3 }, units)),
    (rbm:log_z()),
    1e-12
  )
end

function checks.rbm(rbm)
  assert_rbm({}, rbm)
end

function checks.rbm_categorical(rbm)
  assert_rbm({ visible_units = "categorical", categories = 2, visible = 1 }, rbm)
end

function checks.rbm_gaussian(rbm)
  assert_rbm({ visible_units = "gaussian", hidden_units = "spin", visible_sd = { 0.5, 2 } }, rbm)
end

function checks.dbm(dbm)
  local state = dbm:state()
  files.assert_values({ { 1, 2, 3 }, { 4, 5, 6 } }, state.weights[1])
  files.assert_values({ { -1 }, { -2 }, { -3 } }, state.weights[2])
  files.assert_values({ 0.25, 0.5, -4, -5, -6, 0.75 }, sgbl.concat(state.biases))
end

function checks.dbn(dbn)
  assert_rbm({}, dbn.layers[1])
  files.assert_values({ { 1 }, { 2 }, { 3 } }, dbn.layers[2].weights)
  files.assert_values({ -0.5 }, dbn.layers[2].hidden_bias)
end

function checks.draws(draws)
  assert.same({ { "beta[1]", "beta[2]" }, { 100, 100 } }, { draws.names, draws.lengths })
  fixtures.assert_posterior_mean(draws:mean("beta"), 100)
  local last = draws:matrix({ unconstrained = true })[200]
  local log_density = draws.statistics:column("log_density")[200]
  assert.near(cases.regression():log_density(last), log_density, 1e-9)
end

function checks.draws_moments(draws)
  assert.equal(1000, draws.count)
  fixtures.assert_posterior_mean(draws:mean("beta"), 500)
end

function checks.draws_weighted(draws)
  assert.is_true(draws.weights[1] > draws.weights[200])
  near(draws:matrix():t() * draws.weights / draws.weights:sum(), draws:mean("beta"), 1e-12)
  fixtures.assert_posterior_mean(draws:mean("beta"), 10)
end

function checks.draws_combined(draws)
  assert.same({ 2, 200 }, { draws.combination.shards, draws.shard_draws[2].count })
  fixtures.assert_posterior_mean(draws:mean("beta"), 50)
end

function checks.posterior_ep(q)
  fixtures.assert_posterior_mean(q:mean(), 400)
  assert.same({ "ep", 4 }, { q.method, #q.history })
end

function checks.posterior_snep(q)
  fixtures.assert_posterior_mean(q:mean(), 50)
  assert.equal(5, q:draws(5, { model = cases.regression(), seed = 1 }).count)
end

function checks.posterior_variational(q)
  fixtures.assert_posterior_mean(q:mean(), 400)
  near(fixtures.SD, q:variance():sqrt(), 0.01)
end

checks.gaussian_mixture = fixtures.assert_clusters

function checks.lda(lda)
  near({ 8 / 12, 1 / 12, 3 / 12, 1 / 12, 9 / 12, 2 / 12 }, lda:topics():flatten(), 1e-14)
  assert.same({ 0.5, 0.25, "cod" }, { lda.alpha, lda.eta, lda.vocabulary[3] })
end

function checks.lda_gibbs(lda, arrays)
  fixtures.assert_topics(lda)
  near(arrays.alpha / arrays.alpha:sum(), lda:transform({ { 0, 0, 0, 0 } })[1], 1e-14)
end

function checks.lda_sgrld(lda, arrays)
  fixtures.assert_topics(lda)
  near(arrays.variance:t():sqrt():flatten(), lda:topics_sd():flatten(), 1e-14)
end

function checks.net(net, arrays)
  local p = cases.net():unpack(arrays.positions[1]:to("double"))
  local hidden = sgbl.maximum(cases.X * p.weights_1 + p.bias_1, 0)
  near((hidden * p.weights_2):flatten() + p.bias_2[1], net:predict(cases.X), 1e-5)
  fixtures.assert_regresses(net:predict(cases.X))
  assert.same({ "adam", 1, {} }, { net.method, net.seed, net.warnings })
end

-- A 1 x 1 filter of weight 2, ReLU, the largest of four pixels, then logits of 0 and that.
function checks.net_convolution(net)
  assert.near(1 / (1 + math.exp(-1)), net:predict({ { -3, 0.5, 0.25, 0 } })[1][2], 1e-6)
end

function checks.ratings(ratings)
  assert.same(cases.ratings():totable(), ratings:totable())
end

-- The first rating is that of the first user for the first item.
function checks.factorization(model, arrays)
  local ratings, total = cases.ratings(), 0
  for draw = 1, 3 do
    local user = arrays[("fit/draws/%d/users"):format(draw)][1]
    local item = arrays[("fit/draws/%d/items"):format(draw)][1]
    total = total + user[1] + item[1] + user[2] * item[2] + user[3] * item[3]
  end
  local expected = ratings.values:mean() + ratings.values:sd() * total / 3
  assert.near(expected, model:predict(ratings).mean[1], 1e-5)
end

describe("the stored kinds", function()
  for _, name in ipairs(fixtures.names("kinds")) do
    it("load " .. name .. ", and store it again", function()
      local scratch <close> = files.scratch()
      local path = fixtures.path("kinds", name)
      local check = assert(checks[name], "no check for " .. path)
      local arrays = numpy.read_npz(path)
      check(sgbl.load(path), arrays)
      check(scratch.round_trip("again.npz", sgbl.load(path)), arrays)
    end)
  end

  it("each have a fixture", function()
    local stored = { checkpoint = true, coding = true } -- see checkpoints_spec and format2_spec
    for _, name in ipairs(fixtures.names("kinds")) do
      stored[select(3, numpy.read_npz(fixtures.path("kinds", name))).kind] = true
    end
    for module in pairs(package.preload) do
      local kind = module:match("^sgbl%.kinds%.(.*)$")
      local advice = "add it to tests/support/stored/values.lua and run tests/fixtures/make.lua"
      assert(not kind or stored[kind], ("the kind %s has no fixture: %s"):format(kind, advice))
    end
    assert.is_true(stored.array and stored.table)
  end)
end)

describe("a report", function()
  it("is stored as the table that it is, in NPZ and in JSON", function()
    local scratch <close> = files.scratch()
    local net = cases.net()
    for name, report in pairs({
      iterations = cases.rbm():fit(cases.BITS, { iterations = 20, seed = 1 }),
      documents = sgbl.models
        .lda({ topics = 2, words = 4, seed = 1 })
        :fit(cases.COUNTS, { iterations = 2, seed = 1 }),
      error = select(2, cases.regression():check_gradient()),
      rmse = net:score(net:init({ seed = 1 }), cases.X, cases.y),
    }) do
      for _, file in ipairs({ "report.npz", "report.json" }) do
        local stored = scratch.round_trip(file, report)
        assert.is_nil(getmetatable(stored))
        assert.equal(assert(report[name]), stored[name])
      end
    end
  end)

  it("is what a model and a sampler are not", function()
    local scratch <close> = files.scratch()
    local model = cases.regression()
    files.assert_fails("code and data; store its draws", scratch.saved, "a.npz", model)
    files.assert_fails(
      "store its state()",
      scratch.saved,
      "a.npz",
      sgbl.mcmc.nuts(model, { seed = 1 })
    )
    assert.error_matches(function()
      scratch.saved("a.npz", sgbl.dist.normal(0, 1))
    end, "it is sgbl.Distribution$")
  end)
end)

describe("the fixtures", function()
  it("keep their bytes, and none comes or goes unrecorded", function()
    local now = program.shell(
      "find . -name '*.npz' -printf '%P\\n' | xargs sha256sum | sort | diff - <(sort SHA256SUMS)",
      { folder = fixtures.FOLDER }
    )
    local advice = "A fixture is what users have on their disks: migrate it in the code instead.\n"
    assert(now.status == 0, advice .. now.stdout .. now.stderr)
  end)
end)

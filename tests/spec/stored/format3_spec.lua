-- What was stored in format 3 loads, whole.
local format3 = require("support.stored.format3")
local program = require("support.program")

local function load(name)
  return sgbl.load(("%s/%s.npz"):format(format3.FOLDER, name))
end

describe("format 3", function()
  it("of a posterior has its correction, and the draws that it keeps", function()
    local weighed, chained = load("posterior_weights"), load("posterior_chains")
    assert.same({ "weights", "chains" }, { weighed.correction, chained.correction })
    assert.near(400, weighed:draws(4000, { model = format3.model(400), seed = 1 }):mean("rate"), 1)
    local draws = chained:draws(200, { model = format3.model(1), seed = 1 })
    assert.near(draws:get("rate"):log():mean(), chained:mean()[1], 1e-12)
    assert.is_true(chained.uncorrected:sd()[1] < chained:sd()[1])
    assert.same({ 100, 100 }, draws.lengths)
  end)

  it("of an RBM has the own parameters of its hidden units", function()
    local rbm = load("rbm_drelu")
    local own =
      { rbm.hidden_precision[1], rbm.hidden_negative_precision[1], rbm.hidden_threshold[1] }
    assert.same({ "drelu", { 2, 3, 4 } }, { rbm.hidden_units, own })
  end)

  it("of a checkpoint resumes a fit of dReLU units", function()
    local folder <close> = program.scratch_folder()
    local path = folder.path .. "/run.npz"
    program.write_file(path, program.read_file(format3.FOLDER .. "/checkpoint_drelu.npz"))
    local stored = sgbl.load(path).objects.rbm.hidden_threshold
    local rbm, fit = format3.fit_drelu(path, 11)
    assert.equal(11, fit.iterations)
    local moved = (rbm.hidden_threshold - stored):norm("max")
    assert.is_true(moved > 0 and moved < stored:norm("max"))
  end)

  it("of draws has their correction", function()
    local draws = load("draws")
    assert.same({ "sgld", "chains", 100 }, { draws.method, draws.correction, draws.count })
    assert.is_true(draws.bias.mean > 0 and draws.bias.sd > 0)
  end)

  it("is what the earlier ones become, as uncorrected", function()
    assert.equal("none", sgbl.load("tests/fixtures/format2/posterior.npz").correction)
    local q = sgbl.load("tests/fixtures/format1/kinds/posterior_variational.npz")
    assert.matches("uncorrected", tostring(q))
  end)

  it("of an RBM has its mixed columns, with their texts and numbers", function()
    local rbm = load("rbm_mixed")
    assert.same({ "car=yes", "gene=0", "gene=1", "gene=2", "age" }, rbm:input_names())
    -- The bit, the third category and x = 1 put a field of 1 + 4 + 5 on the hidden unit.
    local row = { { car = "yes", gene = 2, age = 2 } }
    assert.near(0.5 - math.log(1 + math.exp(10)), rbm:free_energy(row)[1], 1e-12)
  end)

  it("keeps its bytes", function()
    local result = program.shell("sha256sum --check SHA256SUMS", { folder = format3.FOLDER })
    assert.equal(0, result.status)
  end)

  it("of thinned draws has the summary of all", function()
    local draws = load("thinned_draws")
    local mu = draws.unthinned:get("mu")
    assert.same({ 20, 80, mu[5] }, { draws.count, #mu, draws:get("mu")[2] })
    assert.near(mu:mean(), draws:summary().mu.mean, 1e-12)
  end)
end)

-- How `fit` spends its work: sweeps by the chains' mixing, and a batch to match the chains.
local mixing = require("sgbl.rbm.mixing")
local program = require("support.program")
local sgbl = require("sgbl")

local BITS = sgbl.rng(1):bernoulli(0.2, 300, 410):to("bits")

describe("a fit", function()
  local folder, path
  before_each(function()
    folder = program.scratch_folder()
    path = folder.path .. "/run.npz"
  end)
  after_each(function()
    local _ <close> = folder
  end)

  local function fit(options)
    local rbm = sgbl.rbm.new({ visible = BITS.cols, hidden = 33, seed = 1 })
    options.seed, options.evaluate_every, options.weight_decay = 2, false, 0.1
    options.iterations = options.iterations or 40
    return rbm, rbm:fit(BITS, options)
  end

  it("takes more sweeps for slower chains, within its limits", function()
    assert.equal(5, mixing.sweeps_needed(-0.1, 25))
    assert.equal(15, mixing.sweeps_needed(math.exp(-0.5), 25)) -- the root of 200
    assert.equal(25, mixing.sweeps_needed(1, 25))
    assert.equal(3, mixing.sweeps_needed(0.5, 3))
  end)

  it("takes few sweeps on independent bits, unless it is told how many", function()
    fit({ checkpoint = path })
    -- So many would need a correlation of 0.77, six standard errors over 66 chains.
    assert.is_true(sgbl.load(path).objects.chains.gibbs_steps < 20)
    os.remove(path)
    fit({ checkpoint = path, gibbs_steps = 25 })
    assert.equal(25, sgbl.load(path).objects.chains.gibbs_steps)
  end)

  it("resumes with the same sweeps and singular vectors", function()
    fit({
      checkpoint = path,
      on_step = function(iteration)
        return iteration < 30
      end,
    })
    assert.equal(0, (fit({ checkpoint = path }).weights - fit({}).weights):norm())
  end)

  it("keeps its batch as small as the chains", function()
    local rbm, report = fit({ chains = 10, iterations = 3 })
    local matched = fit({ chains = 10, batch_size = 10, iterations = 3 })
    assert.equal(0, (rbm.weights - matched.weights):norm())
    assert.same({}, report.warnings)
  end)

  it("warns of a larger one, and resumes a run that had it", function()
    local first, report = fit({ chains = 10, batch_size = 66, iterations = 3, checkpoint = path })
    local resumed = fit({ chains = 10, iterations = 3, checkpoint = path })
    assert.equal(0, (resumed.weights - first.weights):norm())
    assert.matches("fewer chains %(10%) than rows in a batch %(66%)", report.warnings[1])
  end)
end)

local program = require("support.program")

local VISIBLE, CLUSTERS, NOISE = 60, 3, 0.05

-- Rows are a random center with some bits flipped. Returns them and their true log-likelihood.
local function clusters(count)
  local rng = sgbl.rng(1)
  local centers = rng:bernoulli(0.5, CLUSTERS, VISIBLE):to("double")
  local flips = rng:bernoulli(NOISE, count, VISIBLE):to("double")
  local flipped = flips:sum() / count
  local truth = flipped * math.log(NOISE) + (VISIBLE - flipped) * math.log(1 - NOISE)
  return sgbl.abs(centers:take(rng:integer(1, CLUSTERS, count)) - flips), truth - math.log(CLUSTERS)
end

local function fit(data, options)
  local rbm = sgbl.rbm.new({ visible = VISIBLE, hidden = 5, seed = 1 })
  options.iterations, options.seed, options.evaluate_every = 600, 2, false
  return rbm, rbm:fit(data, options)
end

describe("the default fit on separate clusters", function()
  local data, truth = clusters(2000)

  it("turns to tempering and finds the clusters' weights", function()
    local rbm, outcome = fit(data, {})
    assert.equal("tempering", outcome.method)
    -- Losing one cluster of three would cost tens of nats; weights of 2:1:1 cost 0.06.
    assert.near(truth, rbm:log_likelihood(data):mean(), 0.3)
  end)

  it("keeps to a method that was asked for", function()
    local _, outcome = fit(data, { method = "pcd" })
    assert.equal("pcd", outcome.method)
  end)

  it("resumes bit for bit after it has turned", function()
    local folder <close> = program.scratch_folder()
    local path = folder.path .. "/run.npz"
    local _, first = fit(data, {
      checkpoint = path,
      on_step = function(iteration)
        return iteration < 450
      end,
    })
    assert.equal("tempering", first.method)
    assert.same(fit(data, {}).weights:totable(), fit(data, { checkpoint = path }).weights:totable())
  end)
end)

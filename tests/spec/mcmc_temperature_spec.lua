local files = require("support.files")
local posteriors = require("support.posteriors")
local sgbl = require("sgbl")

describe("a stochastic-gradient sampler's temperature", function()
  local chains = {
    { method = "sgld", step_size = 0.05 },
    { method = "sgld", step_size = 0.03, mass = "rmsprop" },
    { method = "sghmc", step_size = 0.1 },
    { method = "sgnht", step_size = 0.1 },
  }
  for _, options in ipairs(chains) do
    it("scales the variance of a normal, for " .. (options.mass or options.method), function()
      options.temperature, options.chains, options.thin, options.seed = 0.25, 1, 20, 1
      local x = posteriors.sample(posteriors.normal(30), options):matrix()
      posteriors.assert_mean(1, (x ^ 2):mean({ over = "columns" }) / 0.25, 0.02, 0.025)
    end)
  end

  it("scales the recipe's correction too", function()
    local draws = posteriors.sample(posteriors.normal(1), {
      method = "recipe",
      D = function(z)
        return 1 + z[1] ^ 2
      end,
      correction = function(z)
        return 2 * z[1]
      end,
      step_size = 0.04,
      temperature = 0.25,
      chains = 1,
      thin = 20,
      seed = 1,
    })
    posteriors.assert_mean(1, draws:matrix():flatten() ^ 2 / 0.25, 0.1, 0.03)
  end)
end)

describe("a sampler on a model of floats", function()
  local X = sgbl.rng(1):normal(9, 30)
  local net = sgbl.models.mlp({ X = X, y = sgbl.range(9) % 2 + 1, hidden = { 3 } })
  local function new_sampler(step_size)
    return sgbl.mcmc.sgld(
      net,
      { step_size = step_size, mass = sgbl.range(net.dimension), seed = 1 }
    )
  end

  it("follows the gradient at its position, wherever that was put", function()
    local options =
      { step_size = 0.01, mass = sgbl.range(net.dimension), temperature = 1e-30, seed = 1 }
    local sgld = sgbl.mcmc.sgld(net, options)
    for step = 1, 4 do
      if step == 3 then
        sgld.position = net:init({ seed = 2 })
      end
      local x = sgld.position
      local move = 0.005 * select(2, net:log_density(x)):to("double"):ediv(options.mass)
      assert.near(0, (sgld:step().position - x - move):norm(), 1e-13)
    end
  end)

  it("resumes exactly after an odd or an even number of steps", function()
    for steps = 1, 2 do
      local resumed = new_sampler(0.01):run(1):restore(new_sampler(0.01):run(steps):state())
      files.assert_values(new_sampler(0.01):run(5).position, resumed:run(5 - steps).position)
    end
  end)

  it("stays at its last good position when it diverges", function()
    local sgld = new_sampler(1e3)
    files.assert_fails("diverged", sgld.run, sgld, 1000)
    files.assert_values(new_sampler(1e3):run(sgld.steps).position, sgld.position)
  end)
end)

-- The loops of soak.lua. Each calls `goes_on` with its iteration until that gives false.

---@type table<string, fun(goes_on: (fun(iteration: integer): boolean), checkpoint: string)>
local jobs = {}

local ENDLESS = 1000000000

function jobs.rbm(goes_on, checkpoint)
  local truth = sgbl.rbm.new({ visible = 784, hidden = 20, weight_sd = 0.2, seed = 1 })
  local train = truth:sample({ count = 5000, gibbs_steps = 50, seed = 2 })
  local validation = truth:sample({ count = 500, gibbs_steps = 50, seed = 3 })
  sgbl.rbm.new({ visible = 784, hidden = 50, seed = 4 }):fit(train, {
    iterations = ENDLESS,
    validation = validation,
    evaluate_every = 1000,
    checkpoint = checkpoint,
    checkpoint_every = 500,
    on_step = goes_on,
    seed = 5,
  })
end

---@return sgbl.Model
local function regression()
  local rng = sgbl.rng(1)
  local X = rng:normal(1000, 20)
  local dist = sgbl.dist
  return sgbl.model({
    parameters = { beta = sgbl.real(20), sigma = sgbl.positive() },
    data = { X = X, y = X * rng:normal(20) + rng:normal(1000) },
    log_prior = function(p)
      return { dist.normal(0, 10):log_pdf(p.beta), dist.half_cauchy(2.5):log_pdf(p.sigma) }
    end,
    log_likelihood = function(p, d)
      return dist.normal(d.X * p.beta, p.sigma):log_pdf(d.y)
    end,
  })
end

-- A chain that keeps its draws grows by them, so this one keeps running means and sds instead.
function jobs.chain(goes_on, checkpoint)
  local model = regression()
  sgbl.sample(model, {
    method = "nuts",
    chains = 2,
    draws = ENDLESS,
    keep = false,
    track = {
      squares = function(x)
        return x:emul(x)
      end,
    },
    checkpoint = checkpoint,
    checkpoint_every = 5000,
    on_step = goes_on,
    seed = 2,
  })
end

return jobs

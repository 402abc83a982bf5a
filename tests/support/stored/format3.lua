-- What format 3 added: corrected posteriors and draws, and thinned draws.
local correction = require("sgbl.correction")

local format3 = { FOLDER = "tests/fixtures/format3" }

-- The posterior of `rate` is Gamma(shape, 1).
function format3.model(shape)
  return sgbl.model({
    parameters = { rate = sgbl.positive() },
    log_prior = function(p)
      return sgbl.dist.gamma(shape, 1):log_pdf(p.rate)
    end,
  })
end

local function save(path, value)
  sgbl.save(path, value, { compress = true })
end

-- Stops after `last` of its 20 updates.
function format3.fit_drelu(path, last)
  local rbm = sgbl.rbm.new({ visible = 3, hidden = 2, hidden_units = "drelu", seed = 1 })
  return rbm,
    rbm:fit({ { 0, 1, 1 }, { 1, 0, 0 }, { 1, 1, 0 } }, {
      iterations = 20,
      method = "pcd",
      gibbs_steps = 2,
      batch_size = 3,
      l1_squared = 0.1,
      checkpoint = path,
      on_step = function(iteration)
        return iteration < last
      end,
      seed = 2,
    })
end

format3.writers = {
  checkpoint_drelu = function(path)
    format3.fit_drelu(path, 10)
  end,
  rbm_drelu = function(path)
    local rbm = sgbl.rbm.new({ weights = { { 1 } }, hidden_units = "drelu" })
    rbm.hidden_precision, rbm.hidden_negative_precision, rbm.hidden_threshold = { 2 }, { 3 }, { 4 }
    save(path, rbm)
  end,
  posterior_weights = function(path)
    local wide = sgbl.family.normal({ mean = { 6 }, variance = { 0.003 } })
    save(path, sgbl.variational.fit(format3.model(400), { init = wide, iterations = 0, seed = 1 }))
  end,
  posterior_chains = function(path)
    local model = format3.model(1)
    local q = sgbl.variational.fit(model, { iterations = 200, correct = false, seed = 1 })
    local target = { model = model, seed = 1, options = { chains = 2, draws = 100 } }
    save(path, correction.posterior("fixture", q, target))
  end,
  thinned_draws = function(path)
    local model = sgbl.model({
      parameters = { mu = sgbl.real(), a = sgbl.real(3) },
      data = { g = { 1, 2, 3 }, y = { 1, 2, 3 } },
      log_prior = function(p)
        return { sgbl.dist.normal(0, 1):log_pdf(p.mu), sgbl.dist.normal(0, 1):log_pdf(p.a) }
      end,
      log_likelihood = function(p, d)
        return sgbl.dist.normal(p.mu + p.a[d.g], 1):log_pdf(d.y)
      end,
    })
    save(
      path,
      sgbl.sample(model, { shards = 2, keep = "thinned", chains = 2, draws = 40, seed = 1 })
    )
  end,
  draws = function(path)
    save(path, sgbl.sample(format3.model(1), { method = "sgld", chains = 2, draws = 50, seed = 1 }))
  end,
}

function format3.writers.rbm_mixed(path)
  local rbm = sgbl.rbm.new({
    column_units = { "binary", { 0, 1, 2 }, "gaussian" },
    names = { "car", "gene", "age" },
    levels = { car = { "no", "yes" } },
    weights = sgbl.range(5):as_column(),
    visible_sd = 2,
  })
  sgbl.save(path, rbm)
end

return format3

-- Figure 2 of "Stochastic Spectral Descent for Restricted Boltzmann Machines" (Carlson, Cevher and
-- Carin, 2015): log-likelihood against updates on MNIST, for five optimizers from one start.
local Curve = require("lib.curve")
local paper = require("lib.paper")
local report = require("lib.report")

local options = paper.parse("fig2", "Trains RBMs on MNIST and draws their learning curves.", {
  hidden = { default = { 25, 100 }, paper = { 25, 100, 500 } },
  iterations = { otherwise = "1000; with --paper: 30000, or 50000 from 500 hidden units" },
})
local data = paper.dataset(options)

---The paper's recipe: batches of 2J rows, 2J persistent chains, 25 sweeps and a constant step.
---@param curve Curve
---@param checkpoint? string a stopped run goes on from here
local function train(curve, checkpoint)
  local hidden, seed = curve.hidden, options.seed
  local rbm =
    sgbl.rbm.new({ visible = data.train.cols, hidden = hidden, weight_sd = 0.1, seed = seed })
  local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = 25, chains = 2 * hidden, seed = seed })
  local optimizer = paper.new_optimizer(curve.optimizer, rbm.parameters)
  local batches = sgbl.batches(data.train, {
    batch_size = 2 * hidden,
    iterations = curve.iterations,
    drop_last = data.train.rows >= 2 * hidden,
    seed = seed,
  })

  local gradient
  sgbl.loop({
    label = curve:name(),
    iterations = curve.iterations,
    step = function(iteration)
      curve:begin_update(iteration)
      local batch = batches:next()
      gradient = chains:gradient(batch, { out = gradient })
      optimizer:step(gradient)
      curve:end_update()
    end,
    on_step = function(iteration)
      if curve:wants(iteration) then
        curve:add(iteration, paper.score(rbm, data, options))
        paper.keep_model(rbm, data, options, curve.optimizer, iteration)
      end
    end,
    checkpoint = checkpoint,
    objects = {
      rbm = rbm,
      chains = chains,
      optimizer = optimizer,
      batches = batches,
      curve = curve,
    },
    identity = { data = data.train },
  })
end

local results <close> = report.new(options, Curve.COLUMNS, #options.hidden * #options.optimizers)
local panels = {}
for _, hidden in ipairs(options.hidden) do
  local curves = {}
  for _, optimizer in ipairs(options.optimizers) do
    local curve = Curve.new(hidden, optimizer, paper.iterations(options, hidden))
    curves[#curves + 1] = curve
    results:add(curve)
    results:announce(curve:name())
    curve:resume(train, paper.run_file(data, options, hidden, optimizer, "curve"))
  end
  panels[#panels + 1] = Curve.panel(curves, "test_ll", "J = " .. hidden)
end

results:print_last_rows()
results:plot(
  panels,
  { title = "RBMs on " .. data.title, ylabel = "mean test log-likelihood (nats)" }
)

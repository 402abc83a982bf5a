-- Figure 3 of the SSD paper: log-likelihood against the number of hidden units, after a fixed
-- number of updates.
local Curve = require("lib.curve")
local paper = require("lib.paper")
local report = require("lib.report")

local options = paper.parse("fig3", "Trains RBMs of several sizes on MNIST.", {
  hidden = { default = { 25, 50, 100 }, paper = { 25, 50, 100, 200, 500 } },
  iterations = { default = 1000, paper = 10000 },
})
table.sort(options.hidden)
local data = paper.dataset(options)

local columns = { "hidden", "optimizer", "iteration", "train_ll", "test_ll", "stderr" }
local results <close> = report.new(options, columns, #options.hidden * #options.optimizers)
local series = {}
for _, optimizer in ipairs(options.optimizers) do
  local look = paper.OPTIMIZERS[optimizer]
  local train =
    { x = options.hidden, y = {}, label = look.label, color = look.color, style = "both" }
  train.dash = "solid"
  local test = { x = options.hidden, y = {}, color = look.color, dash = "dashed" }
  for index, hidden in ipairs(options.hidden) do
    local curve = Curve.new(hidden, optimizer, options.iterations)
    results:add(curve)
    results:announce(curve:name())
    curve:survive_divergence(function()
      local rbm = paper.models(data, options, hidden, optimizer, { options.iterations })[1]
      curve:add(options.iterations, paper.score(rbm, data, options))
    end)
    train.y[index], test.y[index] = curve.rows[1].train_ll, curve.rows[1].test_ll
    if curve.has_diverged then
      train.label = ("%s (diverged at J = %d)"):format(train.label, hidden)
    end
  end
  table.move({ train, test }, 1, 2, #series + 1, series)
end

results:print_last_rows()
results:plot({ { "lines", series, title = "training (solid) and test (dashed)" } }, {
  title = ("%s after %d updates"):format(data.title, options.iterations),
  xlabel = "hidden units",
  ylabel = "mean log-likelihood (nats)",
})

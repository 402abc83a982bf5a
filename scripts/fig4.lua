-- Figure 4 of the SSD paper: how much each hidden unit is used. A unit's entropy is that of a bit
-- which is on as often as the unit is over the training data; a dead unit has none.
local paper = require("lib.paper")
local report = require("lib.report")

local options = paper.parse("fig4", "Measures the entropy of each hidden unit on MNIST.", {
  hidden = { default = { 100 }, paper = { 500 } },
  iterations = { default = 3000, paper = 50000 },
  optimizers = { default = { "ssd", "sgd-0.1", "sgd-0.01" } },
})
local data = paper.dataset(options)

---In bits, from the highest down.
---@param rbm sgbl.Rbm
---@return number[]
local function entropies(rbm)
  local total = sgbl.zeros(rbm.hidden)
  for batch in sgbl.batches(data.train, { batch_size = 1000, shuffle = false }) do
    total:add_scaled(1, rbm:transform(batch):sum({ over = "rows" }))
  end
  local on = sgbl.clamp(total / data.train.rows, 1e-15, 1 - 1e-15)
  local nats = on:emul(sgbl.log(on)) + (1 - on):emul(sgbl.log(1 - on))
  local bits = (-nats:sort() / math.log(2)) --[[@as sgbl.Array]]
  return bits:totable()
end

local columns = { "hidden", "optimizer", "iteration", "rank", "entropy" }
local results <close> = report.new(options, columns, #options.hidden * #options.optimizers)
local panels, summary = {}, {}
for _, hidden in ipairs(options.hidden) do
  local series = {}
  for index, optimizer in ipairs(options.optimizers) do
    local look, values = paper.OPTIMIZERS[optimizer], { 0 / 0 }
    results:announce(("J = %d, %s"):format(hidden, optimizer))
    local survived = paper.survives(optimizer, function()
      values = entropies(paper.models(data, options, hidden, optimizer, { options.iterations })[1])
    end)
    local rows = {}
    for rank, entropy in ipairs(values) do
      rows[rank] = {
        hidden = hidden,
        optimizer = optimizer,
        iteration = options.iterations,
        rank = rank,
        entropy = entropy,
      }
    end
    results:add({ rows = rows })
    local label = look.label .. (survived and "" or " (diverged)")
    series[index] = { y = values, label = label, color = look.color }
    local mean, least = sgbl.vector(values):mean(), values[#values]
    summary[#summary + 1] = { hidden = hidden, optimizer = optimizer, mean = mean, least = least }
  end
  panels[#panels + 1] = { "lines", series, title = "J = " .. hidden, yrange = { 0, 1.05 } }
end

report.print(summary, { "hidden", "optimizer", "mean", "least" })
results:plot(panels, {
  title = ("Use of the hidden units on %s after %d updates"):format(data.title, options.iterations),
  xlabel = "hidden unit, by rank",
  ylabel = "entropy (bits)",
})

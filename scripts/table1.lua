-- Table 1 of the SSD paper: the variational bound of a deep belief net, by how long its first layer
-- was trained.
local flags = require("lib.flags")
local paper = require("lib.paper")
local report = require("lib.report")

local options = paper.parse("table1", "Trains deep belief nets on MNIST, a layer at a time.", {
  hidden = {
    value = flags.LAYERS,
    help = "Units of each layer, from below.",
    default = { 100, 200 },
  },
  iterations = {
    help = "Updates of the first layer; the others get as many, up to 10000.",
    default = 1000,
    paper = 30000,
  },
  optimizers = { default = { "ssd", "adagrad", "rmsprop", "sgd-0.1" } },
})
local data = paper.dataset(options)
local MOST_UPPER_ITERATIONS = 10000
local upper_iterations = math.min(options.iterations, MOST_UPPER_ITERATIONS)

local updates = {}
for _, iteration in ipairs(options.paper and { 1000, 5000, 10000, 20000 } or { 300 }) do
  updates[#updates + 1] = iteration < options.iterations and iteration or nil
end
updates[#updates + 1] = options.iterations

---@param first sgbl.Rbm
---@param optimizer string
---@param iteration integer
---@return sgbl.Dbn
local function stack_on(first, optimizer, iteration)
  local layers = { first }
  for level = 2, #options.hidden do
    layers[level] = paper.new_rbm(options.hidden[level - 1], options.hidden[level], options)
  end
  local dbn = sgbl.dbn.new({ layers = layers })
  if #layers > 1 then
    local part = ("%d-dbn-%s"):format(iteration, table.concat(options.hidden, "-"))
    if upper_iterations < MOST_UPPER_ITERATIONS then
      part = part .. "-upper" .. upper_iterations -- or a longer run's layers would be taken up
    end
    local checkpoint = paper.run_file(data, options, first.hidden, optimizer, part)
    local settings = paper.fit_options(options, optimizer, upper_iterations, checkpoint)
    ---@cast settings table
    settings.first_layer = 2
    dbn:fit(data.train, settings)
  end
  return dbn
end

---@param dbn sgbl.Dbn
---@param row table
local function add_bounds(dbn, row)
  local test, info = dbn:lower_bound(data.test, { seed = options.seed })
  local train =
    dbn:lower_bound(data.train, { log_z = info.log_z, draws_per_row = 2, seed = options.seed })
  row.train_bound, row.test_bound, row.stderr = train:mean(), test:mean(), info.stderr
end

local columns = { "optimizer", "iteration", "train_bound", "test_bound", "stderr" }
local results <close> = report.new(options, columns, #options.optimizers * (1 + #updates))
local series = {}
for index, optimizer in ipairs(options.optimizers) do
  local look, first_layers = paper.OPTIMIZERS[optimizer], {}
  series[index] = { x = updates, y = {}, label = look.label, color = look.color, style = "both" }
  results:announce(optimizer .. ", first layer")
  paper.survives(optimizer, function()
    first_layers = paper.models(data, options, options.hidden[1], optimizer, updates)
  end)
  for place, iteration in ipairs(updates) do
    results:announce(("%s, on the first layer of update %d"):format(optimizer, iteration))
    local row = { optimizer = optimizer, iteration = iteration }
    row.train_bound, row.test_bound, row.stderr = 0 / 0, 0 / 0, 0 / 0
    local survived = first_layers[place]
      and paper.survives(optimizer, function()
        add_bounds(stack_on(first_layers[place], optimizer, iteration), row)
      end)
    results:add({ rows = { row } })
    series[index].y[place] = row.test_bound
    series[index].label = survived and series[index].label or look.label .. " (diverged)"
  end
end

results:print_last_rows()
results:plot({ { "lines", series } }, {
  title = ("%s DBN on %s"):format(table.concat(options.hidden, "-"), data.title),
  xlabel = "updates of the first layer",
  ylabel = "bound on the test log-likelihood (nats)",
  logx = true,
})

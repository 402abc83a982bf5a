-- The talk's dense net on MNIST: SNEP against the steps between exchanges with the posterior
-- server, and against Adam on one worker and Downpour SGD.
local Curves = require("lib.server_curves")
local join = require("sgbl.mcmc.rules").join
local talk = require("lib.talk")

local options = talk.parse(
  "talk_mnist",
  "Trains a dense net on MNIST by SNEP, Adam and Downpour SGD.",
  join(Curves.FLAGS, {
    data = { "The folder of MNIST's four files (default: see sgbl.datasets.find)" },
    hidden = { "Units of each hidden layer", default = { 500, 300 } },
    workers = { "Each has a shard of the images", default = 4 },
    iterations = { "Steps of each worker, on 100 images each", default = 1000, paper = 12000 },
    sync_every = {
      "Steps between exchanges. The first is used in the comparison",
      default = { 10, 50, 200 },
      paper = { 10, 1, 5, 20, 50, 100 },
    },
    learning_rate = { "Of SNEP's sites", default = 0.02 },
    step_size = { "Of the sampler", default = 2e-3 },
    adam_rate = { "Adam's learning rate", default = 1e-3 },
    downpour_rate = { "That of Adam in Downpour's workers", default = 2e-3 },
  })
)

local PRIOR_VARIANCE = 0.5

local data = sgbl.datasets.mnist({ dir = options.data })
local train, held_out = Curves.split(
  options,
  { X = data.train, y = data.train_labels + 1 },
  { X = data.test, y = data.test_labels + 1 }
)
local net = sgbl.models.mlp({
  X = train.X,
  y = train.y,
  hidden = options.hidden,
  prior_sd = math.sqrt(PRIOR_VARIANCE),
})
local curves <close> = Curves.new(options, net, held_out, #options.sync_every + 4)

local workers, intervals = options.workers, {}
for place, every in ipairs(options.sync_every) do
  local settings = curves:snep({ shards = workers, sync_every = every })
  intervals[place] = curves:run("SNEP, sync " .. every, settings)
end

local shared = { shards = workers, sync_every = options.sync_every[1] }
local exact_noise = { sampler = { step_size = options.step_size } }
local downpour = { method = "downpour", iterations = options.iterations }
downpour.optimizer = { "adam", learning_rate = options.downpour_rate }
local adam = { method = "downpour", shards = 1, iterations = workers * options.iterations }
adam.optimizer = { "adam", learning_rate = options.adam_rate }
local methods = {
  intervals[1],
  curves:run("power SNEP", curves:snep(join(shared, { power = 1 / workers }))),
  curves:run("SNEP, full noise", curves:snep(join(shared, exact_noise))),
  curves:run("Downpour", join(shared, downpour)),
  curves:run("Adam", adam),
}

curves:show({
  curves:panel(("SNEP on %d workers"):format(workers), intervals, "iteration"),
  curves:panel("With a core for each worker", methods, "iteration"),
  curves:panel("At equal work", methods, "steps"),
})

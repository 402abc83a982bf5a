-- sgbl's side of dbm_update.py. Usage: sgbl dbm_update.lua OPTIMIZER MNIST_FOLDER
local call_as = require("sgbl.base.call_as")
local mean_field = require("sgbl.dbm.mean_field")
local model = require("sgbl.dbm.model")

local SGD_RATE, BATCH_SIZE, TIMED_UPDATES = 0.01, 1000, 4
local optimizer_name, mnist_folder = arg[1], arg[2]

local commands, case = {}, {}
local turns = 0

---Writes the model that every side starts from, as an RBM of (v, h2) against h1, a batch, and the
---means of h2 that an update finds for it.
---@param path string
---@param updates integer of the first layer, and then of both
---@return number share of the second layer that is on
function commands.prepare(path, updates)
  local train = sgbl.datasets.mnist({ dir = mnist_folder, binarize = "stochastic", seed = 1 }).train
  local dbm = sgbl.dbm.new({ visible = 784, hidden = { 500, 1000 }, seed = 1 })
  dbm:fit(train, {
    pretraining = updates,
    method = "pcd",
    evaluate_every = false,
    on_step = function(iteration)
      return iteration < updates
    end,
    seed = 1,
  })
  local state, rows = dbm:state(), train:slice(1, BATCH_SIZE)
  local own = model.new("prepare", dbm:state())
  local find_means = require("sgbl.native.dbm").means
  local means = call_as("prepare", find_means, own.flat, own.sizes, rows, mean_field.QUICK)[2]
  local parameters = own.flat.parameters
  sgbl.save(path, {
    weights = parameters.weights,
    visible_bias = parameters.visible_bias,
    hidden_bias = parameters.hidden_bias,
    rows = rows:to("float"),
    means = means,
    dbm = state,
  })
  return means:mean()
end

---@param path string
---@param sweeps integer
---@return string
function commands.load(path, sweeps)
  case = sgbl.load(path)
  case.sweeps, case.rows = sweeps, case.rows:to("bits")
  return sgbl.rbm.kernel() .. " kernel"
end

---Runs `fit` from the case's start, and saves the parameters after the first update.
---@param path string
---@return string seconds of each update
function commands.turn(path)
  turns = turns + 1
  local dbm = sgbl.dbm.new({ weights = case.dbm.weights, biases = case.dbm.biases })
  local seconds, after_first, last = {}, nil, sgbl.clock()
  local is_plain = optimizer_name == "sgd"
  dbm:fit(case.rows, {
    optimizer = is_plain and { "sgd", learning_rate = SGD_RATE } or nil,
    centered = not is_plain,
    weight_decay = is_plain and 0 or 1e-4,
    l1 = is_plain and 0 or 1e-4,
    method = "pcd",
    gibbs_steps = case.sweeps,
    evaluate_every = false,
    on_step = function(iteration)
      seconds[iteration] = sgbl.clock() - last
      after_first = after_first or dbm:state()
      last = sgbl.clock()
      return iteration <= TIMED_UPDATES
    end,
    seed = turns,
  })
  sgbl.save(path, model.new("turn", assert(after_first)).flat.parameters)
  return table.concat(seconds, " ")
end

require("sides")(commands)

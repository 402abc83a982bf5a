-- sgbl's side of rbm_update.py. Usage: sgbl rbm_update.lua OPTIMIZER MNIST_FOLDER
local SGD_RATE, SITES, SYMBOLS = 0.01, 100, 21
local optimizer_name, mnist_folder = arg[1], arg[2]

local commands, case = {}, {}
local turns = 0

---Each gives the training rows, and the number of categories if they are codes.
---@type table<string, fun(): sgbl.Array, integer?>
local DATA = {
  mnist = function()
    return sgbl.datasets.mnist({ dir = mnist_folder, binarize = "stochastic", seed = 1 }).train
  end,
  dense = function()
    local rows = sgbl.rng(1):bernoulli(0.5, 5000, 784) --[[@as sgbl.Array]]
    return rows:to("bits")
  end,
  potts = function()
    return sgbl.rng(1):integer(1, SYMBOLS, 5000, SITES), --[[@as sgbl.Array]]
      SYMBOLS
  end,
}
DATA.drelu = DATA.potts

---The same weights on dReLU units of all shapes, from those with two peaks to sparse ones.
---@param rbm sgbl.Rbm
---@param size integer
---@return sgbl.RbmChains
local function drelu_chains(rbm, size)
  local state, rng = rbm:state(), sgbl.rng(5)
  state.hidden_units, state.hidden_threshold = "drelu", rng:normal(rbm.hidden)
  state.hidden_precision = 1 + rng:uniform(rbm.hidden)
  state.hidden_negative_precision = 1 + rng:uniform(rbm.hidden)
  return sgbl.rbm.pcd(sgbl.rbm.new(state), { chains = size, seed = 3 })
end

---Writes the model and chains that every side starts from, and the rows of its batches.
---@param path string
---@param data string
---@param hidden integer
---@param size integer of a batch, and the number of chains
---@param sweeps integer
---@param updates integer by SSD, as in the paper
---@param batches integer
---@return number flips
function commands.prepare(path, data, hidden, size, sweeps, updates, batches)
  local train, categories = DATA[data]()
  local settings = { hidden = hidden, size = size, updates = updates }
  settings.sweeps, settings.categories = sweeps, categories
  local chains = require("trained_chains")(train, settings)
  chains = data == "drelu" and drelu_chains(chains.rbm, size) or chains
  local rbm = chains.rbm
  chains:run(25)
  sgbl.save(path, {
    weights = rbm.weights,
    visible_bias = rbm.visible_bias,
    hidden_bias = rbm.hidden_bias,
    hidden_precision = rbm.hidden_precision,
    hidden_negative_precision = rbm.hidden_negative_precision,
    hidden_threshold = rbm.hidden_threshold,
    chains = assert(chains.visible):to("float"),
    rows = train:slice(1, batches * size):to("float"),
  })
  return chains.flips or rbm.hidden
end

---@param path string
---@param sweeps integer
---@return string
function commands.load(path, sweeps)
  case = sgbl.load(path)
  case.sweeps = sweeps
  case.categories = case.weights.rows > case.rows.cols and SYMBOLS or nil
  if not case.categories then
    case.rows, case.chains = case.rows:to("bits"), case.chains:to("bits")
  end
  return sgbl.rbm.kernel() .. " kernel"
end

---Runs through the case's batches from its start, and saves the parameters after the first update.
---@param path string
---@return string seconds of each update
function commands.turn(path)
  turns = turns + 1
  local rbm = sgbl.rbm.new({
    weights = case.weights,
    visible_bias = case.visible_bias,
    hidden_bias = case.hidden_bias,
    hidden_precision = case.hidden_precision,
    hidden_negative_precision = case.hidden_negative_precision,
    hidden_threshold = case.hidden_threshold,
    hidden_units = case.hidden_threshold and "drelu",
    visible_units = case.categories and "categorical",
    categories = case.categories,
  })
  local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = case.sweeps, init = case.chains, seed = turns })
  local useful = not case.categories and require("sgbl.rbm.easing").useful_rank(rbm.hidden) or nil
  local rank = require("sgbl.rbm.recipe").rank(case.chains.rows, case.sweeps, useful)
  local optimizer = optimizer_name == "ssd" and sgbl.optim.ssd(rbm.parameters, { rank = rank })
    or sgbl.optim.sgd(rbm.parameters, { learning_rate = SGD_RATE })
  if case.hidden_threshold and optimizer_name == "ssd" then
    optimizer = sgbl.rbm.centered(sgbl.optim.ssd(rbm.parameters, { learning_rate = 0.25 }), chains)
  end
  local size, seconds, after_first, gradient = case.chains.rows, {}, nil, nil
  for first = 1, case.rows.rows, size do
    local batch = case.rows:slice(first, first + size - 1)
    local start = sgbl.clock()
    gradient = chains:gradient(batch, { out = gradient })
    optimizer:step(gradient)
    seconds[#seconds + 1] = sgbl.clock() - start
    after_first = after_first or rbm:state()
  end
  sgbl.save(path, after_first)
  return table.concat(seconds, " ")
end

require("sides")(commands)

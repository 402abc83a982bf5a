-- sgbl's side of rbm_update.py. Usage: sgbl rbm_update.lua OPTIMIZER [MNIST_FOLDER]
-- It reads commands, a line each with tabs between the words, and answers each with a line.
local GIBBS_STEPS, SGD_RATE = 25, 0.01
local optimizer_name, mnist_folder = arg[1], arg[2]

local commands = {}
local train, case
local turns = 0

---Writes the model and chains that every side starts from, and the rows of its batches.
---@param path string
---@param hidden integer
---@param updates integer by SSD, as in the paper
---@param batches integer
---@return string
function commands.prepare(path, hidden, updates, batches)
  train = train
    or sgbl.datasets.mnist({ dir = mnist_folder, binarize = "stochastic", seed = 1 }).train
  local size = 2 * hidden
  local rbm = sgbl.rbm.new({ visible = train.cols, hidden = hidden, weight_sd = 0.1, seed = 2 })
  local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = GIBBS_STEPS, chains = size, seed = 3 })
  local ssd = sgbl.optim.ssd(rbm.parameters)
  for batch in sgbl.batches(train, { batch_size = size, iterations = updates, seed = 4 }) do
    ssd:step(chains:gradient(batch))
  end
  chains:run(GIBBS_STEPS)
  sgbl.save(path, {
    weights = rbm.weights,
    visible_bias = rbm.visible_bias,
    hidden_bias = rbm.hidden_bias,
    chains = assert(chains.visible):to("float"),
    rows = train:slice(1, batches * size):to("float"),
  })
  return tostring(chains.flips)
end

---@param path string
---@return string
function commands.load(path)
  case = sgbl.load(path)
  case.rows = case.rows:to("bits")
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
  })
  local chains = sgbl.rbm.pcd(rbm, { gibbs_steps = GIBBS_STEPS, init = case.chains, seed = turns })
  local optimizer = optimizer_name == "ssd" and sgbl.optim.ssd(rbm.parameters)
    or sgbl.optim.sgd(rbm.parameters, { learning_rate = SGD_RATE })
  local size, seconds, after_first = case.chains.rows, {}, nil
  for first = 1, case.rows.rows, size do
    local batch = case.rows:slice(first, first + size - 1)
    local start = sgbl.clock()
    optimizer:step(chains:gradient(batch))
    seconds[#seconds + 1] = sgbl.clock() - start
    after_first = after_first or rbm:state()
  end
  sgbl.save(path, after_first)
  return table.concat(seconds, " ")
end

for line in io.lines() do
  local words = {}
  for word in line:gmatch("[^\t]+") do
    words[#words + 1] = math.tointeger(tonumber(word) or 0.5) or word
  end
  print(commands[words[1]](table.unpack(words, 2)))
  io.stdout:flush()
end

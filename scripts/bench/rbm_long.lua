-- sgbl's side of rbm_long.py. Usage: sgbl rbm_long.lua MNIST_FOLDER
local call = require("sgbl.rbm.call")
local model = require("sgbl.rbm.model")

local TEMPERATURES, PARTICLES = 10000, 100
---The shortest run, in steps of 50, that reached the target on each of three seeds.
local UPDATES = 850

local data = sgbl.datasets.mnist({ dir = arg[1], binarize = "stochastic", seed = 1 })
local commands = {}

---@param path string
---@return sgbl.Rbm
local function read_model(path)
  local stored = sgbl.load(path)
  return sgbl.rbm.new({
    weights = stored.weights:to("double"),
    visible_bias = stored.visible_bias:to("double"),
    hidden_bias = stored.hidden_bias:to("double"),
  })
end

---@param path string
---@return string
function commands.write_model(path)
  local rbm = sgbl.rbm.new({ visible = 784, hidden = 500, seed = 1 })
  rbm:fit(data.train, { iterations = 200, evaluate_every = false, seed = 1 })
  local stored = rbm:state()
  stored.means = data.train:mean({ over = "rows" })
  sgbl.save(path, stored)
  return "done"
end

---@param path string
---@param seed integer
---@return string
function commands.anneal(path, seed)
  local rbm, start = read_model(path), sgbl.clock()
  -- The peer's fixed run, where `log_z` would choose its own length and add its checks.
  local own = model.of("anneal", rbm)
  local estimates = call("anneal", "anneal", own, model.new_states(own, PARTICLES), {
    betas = sgbl.linspace(0, 1, TEMPERATURES),
    base_bias = model.independent_bias("anneal", own, data.train),
    seed = seed,
  })
  local weights, log_z = estimates:softmax(), estimates:logsumexp() - math.log(PARTICLES)
  local stderr = weights:sd({ ddof = 1 }) * math.sqrt(PARTICLES)
  return table.concat({ sgbl.clock() - start, log_z, stderr }, " ")
end

---@param path string
---@return string
function commands.write_rows(path)
  sgbl.save(path, { rows = data.train })
  return "done"
end

---@param path string
---@param seed integer
---@return string
function commands.fit(_, path, seed)
  local start = sgbl.clock()
  local rbm = sgbl.rbm.new({ visible = 784, hidden = 100, seed = seed })
  rbm:fit(data.train, { iterations = UPDATES, evaluate_every = false, seed = seed })
  local seconds = sgbl.clock() - start
  sgbl.save(path, rbm.parameters)
  return seconds .. " " .. UPDATES
end

---@param path string
---@return string
function commands.score(path)
  local rbm = read_model(path)
  local log_z, info = rbm:log_z({ method = "ais", data = data.train, seed = 1 })
  return rbm:log_likelihood(data.test, { log_z = log_z }):mean() .. " " .. info.stderr
end

require("sides")(commands)

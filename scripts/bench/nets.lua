-- sgbl's side of nets.py. It saves its start for the peer, then answers each line of its input with
-- the seconds that a run from that start took, and the log loss on test rows before and after.
--
--   sgbl scripts/bench/nets.lua DATA_FOLDER ROW STEPS START.npz
package.path = arg[0]:gsub("[^/]*$", "../validate/?.lua;") .. package.path
local nets = require("image_nets")

local folder, row, steps, start_path = arg[1], arg[2], tonumber(arg[3]), arg[4]
local SCORED_ROWS = 500

local train, test = nets.mnist(folder)
local net = (row == "convnet" and nets.convnet or nets.mlp)(train, 1)
local start = net:init({ seed = 1 })
sgbl.save(start_path, net:unpack(start))

---@param x sgbl.Array
---@return number
local function log_loss(x)
  return net:score(x, test.X:slice(1, SCORED_ROWS), test.y:slice(1, SCORED_ROWS)).log_loss
end

---@param seed integer
---@return sgbl.FittedNet
local function run(seed)
  local options = { iterations = steps, init = start, seed = seed }
  if row == "sgld" then
    options.warmup, options.thin = 0, steps
    return net:sample(options)
  end
  options.optimizer = { "adam", schedule = "constant" }
  return net:fit(options)
end

io.stdout:setvbuf("line")
print(log_loss(start))
for line in io.lines() do
  local began = sgbl.clock()
  local fitted = run(math.tointeger(tonumber(line)) --[[@as integer]])
  print(sgbl.clock() - began, log_loss(fitted.positions))
end

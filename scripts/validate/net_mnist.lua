-- A 784-500-300-10 net on MNIST: by Adam, and by preconditioned SGLD from a random start, both cold
-- and at temperature 1. With --validation it trains on the first 50,000 images and scores the other
-- 10,000, which is how settings are chosen. Otherwise it checks the targets on the test set.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local nets = require("image_nets")

local parser = require("argparse")("sgbl scripts/validate/net_mnist.lua")
parser:argument("data", "The folder that holds mnist/.")
parser:option("--epochs", "Passes over the rows, for each method.", "15"):convert(tonumber)
parser:option("--prior-sd", "For Adam and the cold chain.", "1"):convert(tonumber)
parser:option("--temperature", "Of the cold chain.", "0.01"):convert(tonumber)
parser:option("--warm-prior-sd", "For the chain at temperature 1.", "0.1"):convert(tonumber)
parser:option("--seed", "Of the start, the batches and the noise.", "1"):convert(tonumber)
parser:flag("--validation", "Leave the test set alone.")
local options = parser:parse()

local LEAST_ACCURACY, DRAWS = 0.98, 40

local train, test = nets.mnist(options.data)
if options.validation then
  train, test = nets.hold_out(train, 10000)
end
local iterations = options.epochs * (train.X.rows // 100)
io.stdout:setvbuf("line")

---@param net sgbl.Net
---@param temperature number
---@return sgbl.NetScore
local function sample(net, temperature)
  local fitted = net:sample({
    temperature = temperature,
    iterations = iterations,
    thin = math.max(iterations * 3 // 4 // DRAWS, 1),
    test = test,
    seed = options.seed,
  })
  local score = fitted.predictions:score()
  print(("SGLD at temperature %g: %s"):format(temperature, score))
  return score
end

local net = nets.mlp(train, options.prior_sd)
local adam = net:fit({ iterations = iterations, seed = options.seed }):score(test.X, test.y)
print(("Adam: %s"):format(adam))
local cold = sample(net, options.temperature)
sample(nets.mlp(train, options.warm_prior_sd), 1)

if not options.validation then
  local passed = math.min(adam.accuracy, cold.accuracy) >= LEAST_ACCURACY
    and cold.log_loss < adam.log_loss
  print(passed and "passed" or "FAILED")
  os.exit(passed)
end

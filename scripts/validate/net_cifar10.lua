-- Trains a small AlexNet-style net on a subset of CIFAR-10 by Adam, and checks its test accuracy.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local nets = require("image_nets")

local parser = require("argparse")("sgbl scripts/validate/net_cifar10.lua")
parser:argument("data", "The folder that holds cifar10/train_subset.bin.gz and test_subset.bin.gz.")
parser:option("--epochs", "Passes over the rows.", "8"):convert(tonumber)
parser:option("--seed", "Of the start and the batches.", "1"):convert(tonumber)
parser:option("--checkpoint", "A file to resume from and to write.")
local options = parser:parse()

local TARGET = 0.55

local net = nets.convnet(nets.cifar10(options.data, "train"), 1)
local fitted = net:fit({
  iterations = options.epochs * (net.rows // 100),
  seed = options.seed,
  checkpoint = options.checkpoint,
})
local test = nets.cifar10(options.data, "test")
local score = fitted:score(test.X, test.y)
print(fitted)
print(score)
print(score.accuracy >= TARGET and "passed" or "FAILED")
os.exit(score.accuracy >= TARGET)
